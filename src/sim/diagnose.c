#include "sim/diagnose.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FLOWS_NAMED 5
#define FUTILE_RESENDS 100 /* of each packet sent */
#define NO_QUEUE UINT32_MAX

struct phrase {
    char text[200];
};

static struct phrase name_flow(const struct model *model, const struct flow_record *record)
{
    struct phrase phrase;
    struct short_text src, dst;
    snprintf(phrase.text, sizeof phrase.text, "flow %" PRIu64 " (%.60s to %.60s)", record->id,
             topology_name(model->topology, record->src, &src),
             topology_name(model->topology, record->dst, &dst));
    return phrase;
}

void diagnose_failed_flow(const struct model *model, const struct message *message,
                          uint64_t n_before, struct notes *diagnosis)
{
    if (n_before < FLOWS_NAMED && message->record.is_barred)
        notes_add(diagnosis, NO_PLACE, "%s was denied by its tenant's rules",
                  name_flow(model, &message->record).text);
    else if (n_before < FLOWS_NAMED)
        notes_add(diagnosis, NO_PLACE,
                  "%s failed at %s: its queue pair got no answer in %" PRId64
                  " retries (nic.retries)",
                  name_flow(model, &message->record).text,
                  format_rounded(message->ended_at, DIM_TIME).text, model->config.retries);
}

static struct phrase what_it_waits_for(const struct model *model, const struct sender *sender,
                                       cw_time now)
{
    struct phrase phrase;
    struct short_text scratch;
    uint32_t src = sender->oldest->record.src;
    const struct port *port = &model_host(model, src)->ports[sender->nic_port];
    uint32_t peer = topology_port(model->topology, src, sender->nic_port)->peer;
    if (port->classes[sender->traffic_class].paused_until > now)
        snprintf(phrase.text, sizeof phrase.text, "its NIC is paused by %.60s",
                 topology_name(model->topology, peer, &scratch));
    else if (sender->retransmits > FUTILE_RESENDS * (sender->qp.sent - sender->oldest->first_psn))
        snprintf(phrase.text, sizeof phrase.text,
                 "it has resent %s packets, and keeps losing the one that is needed; if queues "
                 "overflow, slow the senders (cc, nic.window) or turn pfc on",
                 format_rounded(sender->retransmits, DIM_COUNT).text);
    else if (sender->timeouts_in_a_row)
        snprintf(phrase.text, sizeof phrase.text, "it has timed out %u times in a row",
                 sender->timeouts_in_a_row);
    else if (sender->qp.hold_until > now)
        snprintf(phrase.text, sizeof phrase.text, "its load balancer holds it back");
    else if (sender->is_ready || sender->due > now)
        snprintf(phrase.text, sizeof phrase.text, "it is sending at up to %s",
                 format_rounded(sender->qp.rate, DIM_RATE).text);
    else
        snprintf(phrase.text, sizeof phrase.text, "it waits for an ACK%s",
                 sender->qp.timeout == CW_NEVER ? ", and its recovery has no timeout" : "");
    return phrase;
}

/* Keeps the senders of the lowest flow ids, since slots depend on the engine's timing. */
static void keep_if_early(const struct sender **first, const struct sender *sender)
{
    for (size_t i = 0; sender && i < FLOWS_NAMED; i++) {
        if (first[i] && first[i]->oldest->record.id < sender->oldest->record.id)
            continue;
        const struct sender *displaced = first[i];
        first[i] = sender;
        sender = displaced;
    }
}

struct open_flow {
    uint64_t id; /* first, to be sorted by */
    char text[2 * sizeof(struct phrase) + 100];
};

static void name_open_flows(const struct connections *connections, cw_time now,
                            struct notes *diagnosis)
{
    const struct model *model = connections->model;
    const struct sender *first[FLOWS_NAMED] = { 0 };
    for (uint32_t slot = 0; slot < connections->n_slots; slot++) {
        const struct sender *sender = connections_sender(connections, slot);
        if (sender && sender->oldest)
            keep_if_early(first, sender);
    }
    struct open_flow own[FLOWS_NAMED] = { 0 };
    size_t count = 0;
    for (; count < FLOWS_NAMED && first[count]; count++) {
        const struct message *message = first[count]->oldest;
        own[count].id = message->record.id;
        snprintf(own[count].text, sizeof own->text,
                 "%s has %" PRIu64 " of %" PRIu64 " packets acknowledged; %s",
                 name_flow(model, &message->record).text,
                 first[count]->qp.acked - message->first_psn, message->end_psn - message->first_psn,
                 what_it_waits_for(model, first[count], now).text);
    }
    struct open_flow *all = ranks_gather(model->ranks, own, &count, sizeof *own);
    qsort(all, count, sizeof *all, compare_uint64);
    for (size_t i = 0; i < FLOWS_NAMED && i < count; i++)
        notes_add(diagnosis, NO_PLACE, "%s", all[i].text);
}

/* A paused port waits for the paused ports of its neighbour that hold its packets. */
struct cycle_search {
    const struct topology *topology;
    const uint64_t *holds; /* rising; each is a paused port, and an input whose packet it holds */
    size_t n_holds;
    uint32_t *path, *tried; /* ports, and how many of its neighbour's each has tried */
    uint8_t *state;         /* by port */
};

enum {
    DONE, /* or not stuck */
    UNSEEN,
    ON_PATH,
};

static uint64_t hold_of(uint32_t port, uint16_t input)
{
    return (uint64_t)port << 32 | input;
}

static bool list_holds(const struct model *model, unsigned traffic_class, cw_time now,
                       struct blob *holds)
{
    uint32_t listed_for[MAX_PORTS] = { 0 }; /* by input: a port, plus 1 */
    for (uint32_t port = 0; port < 2 * model->topology->n_links; port++) {
        if (!model_holds_port(model, port))
            continue;
        const struct class_queue *queue = &model->ports[port].classes[traffic_class];
        for (const struct parcel *parcel = queue->packets.head; parcel && queue->paused_until > now;
             parcel = parcel->next) {
            uint16_t input = parcel->packet.in_port;
            uint64_t hold = hold_of(port, input);
            if (listed_for[input % MAX_PORTS] != port + 1 && !blob_add(holds, &hold, sizeof hold))
                return false;
            listed_for[input % MAX_PORTS] = port + 1;
        }
    }
    return true;
}

static uint32_t next_blocker(const struct cycle_search *search, uint32_t port, uint32_t *tried)
{
    const struct link_end *end = &search->topology->ports[port];
    const struct node *peer = &search->topology->nodes[end->peer];
    while (peer->is_switch && *tried < peer->n_ports) {
        uint32_t other = peer->first_port + (*tried)++;
        uint64_t hold = hold_of(other, end->peer_port);
        if (search->state[other] != DONE &&
            bsearch(&hold, search->holds, search->n_holds, sizeof hold, compare_uint64))
            return other;
    }
    return NO_QUEUE;
}

static void name_cycle(const struct topology *topology, const uint32_t *ports, size_t count,
                       struct notes *diagnosis)
{
    char text[800] = "";
    for (size_t i = 0; i <= count; i++) {
        struct short_text scratch;
        size_t used = strlen(text);
        snprintf(text + used, sizeof text - used, "%s%.60s", i ? " > " : "",
                 topology_name(topology, topology->ports[ports[i < count ? i : 0]].peer, &scratch));
    }
    notes_add(diagnosis, NO_PLACE, "a cycle of pauses, each switch held by the next: %s", text);
}

static bool find_cycle_from(struct cycle_search *search, uint32_t start, struct notes *diagnosis)
{
    size_t depth = 0;
    for (uint32_t next = start;;) {
        if (next == NO_QUEUE) {
            search->state[search->path[--depth]] = DONE;
            if (!depth)
                return false;
        } else if (search->state[next] == ON_PATH) {
            size_t from = 0;
            while (search->path[from] != next)
                from++;
            name_cycle(search->topology, search->path + from, depth - from, diagnosis);
            return true;
        } else {
            search->state[next] = ON_PATH;
            search->tried[depth] = 0;
            search->path[depth++] = next;
        }
        next = next_blocker(search, search->path[depth - 1], &search->tried[depth - 1]);
    }
}

static void find_cycle(const struct topology *topology, uint64_t *holds, size_t count,
                       struct notes *diagnosis)
{
    uint32_t n_ports = 2 * topology->n_links;
    qsort(holds, count, sizeof *holds, compare_uint64);
    struct cycle_search search = { topology,
                                   holds,
                                   count,
                                   calloc(n_ports, sizeof *search.path),
                                   calloc(n_ports, sizeof *search.tried),
                                   calloc(n_ports, sizeof *search.state) };
    bool ok = search.path && search.tried && search.state;
    for (size_t i = 0; ok && i < count; i++)
        search.state[holds[i] >> 32] = UNSEEN;
    for (uint32_t port = 0; ok && port < n_ports; port++)
        if (search.state[port] == UNSEEN && find_cycle_from(&search, port, diagnosis))
            break;
    free(search.path);
    free(search.tried);
    free(search.state);
}

static void name_pause_cycle(const struct model *model, unsigned traffic_class, cw_time now,
                             struct notes *diagnosis)
{
    struct blob own = { 0 };
    size_t count = list_holds(model, traffic_class, now, &own) ? own.size / sizeof(uint64_t) : 0;
    uint64_t *holds = ranks_gather(model->ranks, own.bytes, &count, sizeof *holds);
    if (count)
        find_cycle(model->topology, holds, count, diagnosis);
    free(own.bytes);
}

void diagnose_open_flows(const struct connections *connections, cw_time now,
                         struct notes *diagnosis)
{
    name_open_flows(connections, now, diagnosis);
    for (unsigned i = 0; diagnosis->count && i < connections->model->n_classes; i++)
        name_pause_cycle(connections->model, i, now, diagnosis);
}
