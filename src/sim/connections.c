#include "sim/connections.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "fabric/hash_ports.h"
#include "sim/model/reception.h"

#define NS3_FIRST_SPORT 10000
#define NS3_FIRST_DPORT 100
/* Beyond it, the order of a receiver's timer would be that of one of its host's own. */
#define LAST_GENERATION (TINA_TIMER / 2 - 1)
#define PAGE_SLOTS (UINT32_C(1) << CONNECTION_PAGE_BITS)

static bool add_page(struct connections *all, unsigned rank)
{
    struct connection_table *table = &all->model->connections;
    size_t slot_size = rank == all->model->rank ? table->slot_size : table->sender_at;
    char *slots = arena_take(&all->pages, PAGE_SLOTS * slot_size);
    if (!slots || !ARRAY_RESERVE(table->pages, table->capacity, table->n_pages + 1))
        return false;
    table->pages[table->n_pages++] =
        (struct connection_page){ memset(slots, 0, PAGE_SLOTS * slot_size), slot_size };
    all->n_slots += PAGE_SLOTS;
    for (uint32_t i = 1; i <= PAGE_SLOTS; i++) {
        struct connection *connection = connection_at(table, all->n_slots - i);
        *connection = (struct connection){ .next = all->free[rank], .slot = all->n_slots - i };
        all->free[rank] = connection;
    }
    return true;
}

static unsigned rank_of(const struct model *model, uint32_t node)
{
    return model->rank_of ? model->rank_of[node] : 0;
}

/* Every rank takes the same slot, since packets name it. */
static struct connection *take_slot(struct connections *all, uint32_t src)
{
    unsigned rank = rank_of(all->model, src);
    if (!all->free)
        all->free = calloc(ranks_count(all->model->ranks), sizeof(struct connection *));
    if (!all->free || (!all->free[rank] && !add_page(all, rank)))
        return NULL;
    struct connection *connection = all->free[rank];
    uint32_t slot = connection->slot;
    all->free[rank] = connection->next;
    memset(connection, 0, all->model->connections.pages[slot / PAGE_SLOTS].slot_size);
    connection->slot = slot;
    return connection;
}

struct sender *connections_sender(const struct connections *all, uint32_t slot)
{
    const struct connection_table *table = &all->model->connections;
    bool is_here = table->pages[slot / PAGE_SLOTS].slot_size == table->slot_size;
    return is_here ? sender_of(table, connection_at(table, slot)) : NULL;
}

static void *find_or_make(struct map *map, uint64_t a, uint64_t b, size_t size)
{
    void *value = map_find(map, a, b);
    if (value)
        return value;
    value = array_aligned(size, 1);
    if (value && map_add(map, a, b, value))
        return value;
    free(value);
    return NULL;
}

static bool give_shared_state(struct connections *all, struct sender *sender, uint32_t src)
{
    const struct model *model = all->model;
    for (uint64_t role = 0; role < CW_N_ROLES; role++) {
        const struct role *facts = &model->roles[role];
        const struct cw_sender_ops *ops = &facts->sender;
        size_t size = ops->peer_state_size ? ops->peer_state_size(facts->config) : 0;
        if (size) {
            sender->peer_states[role] =
                find_or_make(&all->peers, role << 32 | src, model->edge_of_host[sender->dst], size);
            if (!sender->peer_states[role])
                return false;
        }
        if (!ops->wants_profile || !ops->wants_profile(facts->config))
            continue;
        struct port_profile *profile = find_or_make(
            &all->profiles, (uint64_t)src << 32 | sender->dst, sender->dport, sizeof *profile);
        if (!profile)
            return false;
        /* As an operator would before the run, with the routes and hashes of that time. */
        if (!profile->count)
            profile_paths(all->blueprint->routes, sim_hashing(&all->blueprint->config),
                          (struct five_tuple){ src, sender->dst, FIRST_SPORT, sender->dport },
                          profile);
        sender->qp.profiled_ports = profile->ports;
        sender->qp.n_profiled_ports = profile->count;
    }
    return true;
}

struct cw_qp connections_new_qp(const struct model *model, const struct flow *flow,
                                const struct lone_times *alone, uint16_t *dport)
{
    const struct host *host = model_host(model, flow->src);
    struct cw_qp qp = {
        .base_rtt = alone->rtt,
        .path_rate = alone->path_rate,
        .unmanaged = flow->unmanaged,
        .limit = UINT64_MAX,
        .timeout = CW_NEVER,
        .window = model->config.window == WINDOW_NONE ? INT64_MAX : model->config.bdp,
        .random = random_stream((uint64_t)model->config.seed, RANDOM_CONNECTION, flow->id),
        .probes = &host->worker->services.probes,
    };
    const struct cw_port_facts *ports = &model->port_facts[host->ports - model->ports];
    for (uint32_t i = 0; i < host->n_ports; i++)
        qp.line_rate = cw_max(qp.line_rate, ports[i].rate);
    qp.rate = qp.line_rate;

    qp.port = cw_random_port(&qp.random);
    *dport = ROCE_PORT;
    if (model->config.ns3_ports) {
        qp.port = (uint16_t)(NS3_FIRST_SPORT + host->next_sport);
        *dport = (uint16_t)(NS3_FIRST_DPORT + model_host(model, flow->dst)->next_dport);
    }
    if (flow->sport)
        qp.port = flow->sport;
    if (flow->dport)
        *dport = flow->dport;
    return qp;
}

static void open_sender(struct connections *all, struct connection *connection,
                        const struct flow *flow, const struct lone_times *alone)
{
    const struct model *model = all->model;
    const struct host *host = model_host(model, flow->src);
    struct sender *sender = sender_of(&model->connections, connection);
    *sender = (struct sender){
        .generation = all->generation,
        .slot = connection->slot,
        .dst = flow->dst,
        .traffic_class = all->blueprint->class_index[flow->traffic_class],
        .persistent = flow->queue_pair,
        .timer.order = 2 * all->generation,
        .timeout_at = CW_NEVER,
        .routes_epoch = model->routes_epoch,
    };
    for (int role = 0; role < CW_N_ROLES; role++)
        sender->scheme_timers[role] = CW_NEVER;
    sender->qp = connections_new_qp(model, flow, alone, &sender->dport);
    sender->port_in_use = sender->qp.port;
    sender->nic_port = host_pick_port(
        host, (struct five_tuple){ flow->src, flow->dst, sender->qp.port, sender->dport });
}

static bool add_end(struct host *host)
{
    return !model_holds(host->model, host->node) || host_add_timer(host);
}

static void remove_end(struct host *host)
{
    host->n_timers -= model_holds(host->model, host->node);
}

struct connection *connections_for(struct connections *all, const struct flow *flow,
                                   const struct lone_times *alone)
{
    const struct model *model = all->model;
    uint64_t pair = (uint64_t)flow->src << 32 | flow->dst;
    struct connection *connection =
        flow->queue_pair ? map_find(&all->shared, pair, flow->queue_pair) : NULL;
    if (connection)
        return connection;

    connection = take_slot(all, flow->src);
    if (!connection || !add_end(model_host(model, flow->src)) ||
        !add_end(model_host(model, flow->dst)))
        return NULL;
    all->generation = all->generation == LAST_GENERATION ? 1 : all->generation + 1;
    connection->src = flow->src;
    connection->dst = flow->dst;
    connection->in_use = true;
    connection->persistent = flow->queue_pair;
    *receiver_of(connection) =
        (struct receiver){ .generation = all->generation,
                           .closes_at = CW_NEVER,
                           .timer.order = 2 * all->generation + RECEIVER_TIMER };
    if (model_holds(model, flow->src)) {
        open_sender(all, connection, flow, alone);
        if (!give_shared_state(all, sender_of(&model->connections, connection), flow->src) ||
            (flow->collective && !teams_join(&all->teams, model, connection, flow->collective)))
            return NULL;
    }
    model_host(model, flow->src)->next_sport++;
    model_host(model, flow->dst)->next_dport++;
    if (flow->queue_pair && !map_add(&all->shared, pair, flow->queue_pair, connection))
        return NULL;
    return connection;
}

struct five_tuple reply_of(const struct model *model, struct five_tuple tuple)
{
    return model->config.ns3_ports
               ? (struct five_tuple){ tuple.dst, tuple.src, tuple.dport, tuple.sport }
               : (struct five_tuple){ tuple.dst, tuple.src, tuple.sport, tuple.dport };
}

bool tuple_is_barred(const struct model *model, struct five_tuple data)
{
    return !tenants_admit(model->config.tenants, data) ||
           !tenants_admit(model->config.tenants, reply_of(model, data));
}

bool connection_is_barred(const struct model *model, struct connection *connection)
{
    if (!model_holds(model, connection->src))
        return false;
    const struct sender *sender = sender_of(&model->connections, connection);
    struct five_tuple data = { connection->src, connection->dst, sender->qp.port, sender->dport };
    return tuple_is_barred(model, data);
}

bool connection_post(const struct model *model, struct connection *connection,
                     const struct message *draft)
{
    const struct wire_format *wire = &model->config.wire;
    int64_t bytes = draft->record.bytes;
    uint64_t n_packets = wire_packets(wire, bytes);
    connection->packets += n_packets;
    connection->bytes += bytes;
    connection->n_open++;
    if (!model_holds(model, connection->src))
        return true;

    struct message *message = malloc(sizeof *message);
    if (!message)
        return false;
    *message = *draft;
    message->first_psn = connection->packets - n_packets;
    message->end_psn = connection->packets;
    message->last_payload = (uint32_t)(bytes - (int64_t)(n_packets - 1) * wire->payload);
    message->connection = connection;
    struct host *host = model_host(model, connection->src);
    sender_add_message(host, sender_of(&model->connections, connection), message);
    host->worker->driver->wake(host->worker, connection->src);
    return true;
}

bool connections_list_open(const struct connections *all, struct blob *records)
{
    for (uint32_t slot = 0; slot < all->n_slots; slot++) {
        const struct sender *sender = connections_sender(all, slot);
        for (struct message *message = sender ? sender->oldest : NULL; message;
             message = message->next) {
            if (message == sender->oldest)
                sender_fill_record(sender, &message->record);
            if (!blob_add(records, &message->record, sizeof message->record))
                return false;
        }
    }
    return true;
}

void connections_close(struct connections *all, struct connection *connection, cw_time ended_at)
{
    receiver_of(connection)->closes_at = ended_at + all->model->config.signal_delay;
    connection->next = NULL;
    *(all->closing ? &all->last_closing->next : &all->closing) = connection;
    all->last_closing = connection;
}

static bool overran(const char *state, size_t (*size_of)(const void *), const void *config,
                    size_t guard)
{
    const char *end = state + (size_of ? size_of(config) : 0);
    for (size_t i = 0; i < guard; i++)
        if (end[i])
            return true;
    return false;
}

static void check_guards(struct connections *all, struct connection *connection)
{
    const char *sender = (const char *)connections_sender(all, connection->slot);
    const char *receiver_end = (const char *)(receiver_of(connection) + 1);
    size_t guard = all->blueprint->state_guard;
    for (int role = 0; role < CW_N_ROLES; role++) {
        const struct role *facts = &all->model->roles[role];
        const struct cw_scheme *scheme = all->blueprint->schemes->schemes[role];
        all->sender_overran[role] |=
            sender && overran(sender + facts->sender_state_at, scheme->sender.state_size,
                              facts->config, guard);
        all->receiver_overran[role] |= overran(receiver_end + facts->receiver_state_at,
                                               scheme->receiver.state_size, facts->config, guard);
    }
}

static void audit(struct connections *all, struct connection *connection)
{
    if (all->blueprint->state_guard)
        check_guards(all, connection);
    const struct receiver *receiver = receiver_of(connection);
    int64_t missing = (int64_t)connection->packets - receiver->packets;
    if (connection->failed || connection->n_open)
        all->misdelivered += missing < 0 || receiver->bytes > connection->bytes;
    else
        all->misdelivered += missing != 0 || receiver->bytes != connection->bytes;
}

void connections_reclaim(struct connections *all, cw_time now)
{
    while (all->closing && receiver_of(all->closing)->closes_at <= now) {
        struct connection *connection = all->closing;
        struct host *dst = model_host(all->model, connection->dst);
        all->closing = connection->next;
        if (model_holds(all->model, connection->dst)) {
            audit(all, connection);
            reception_close(dst, receiver_of(connection));
        }
        if (receiver_of(connection)->timer.position)
            timers_set(&dst->timers, &receiver_of(connection)->timer, CW_NEVER);
        remove_end(dst);
        remove_end(model_host(all->model, connection->src));
        connection->in_use = false;
        struct connection **list = &all->free[rank_of(all->model, connection->src)];
        connection->next = *list;
        *list = connection;
    }
}

void connections_audit(struct connections *all)
{
    for (uint32_t slot = 0; slot < all->n_slots; slot++) {
        struct connection *connection = connection_at(&all->model->connections, slot);
        if (connection->in_use && model_holds(all->model, connection->dst))
            audit(all, connection);
    }
    ranks_sum(all->model->ranks, &all->misdelivered);
}

void connections_free(struct connections *all)
{
    struct connection_table *table = &all->model->connections;
    for (uint32_t slot = 0; slot < all->n_slots; slot++) {
        struct sender *sender = connections_sender(all, slot);
        while (sender && sender->oldest) {
            struct message *message = sender->oldest;
            sender->oldest = message->next;
            free(message);
        }
    }
    arena_free(&all->pages);
    free(table->pages);
    free(all->free);
    map_free(&all->shared, NULL);
    map_free(&all->peers, free);
    map_free(&all->profiles, free);
    teams_free(&all->teams);
}
