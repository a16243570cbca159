#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/param.h"
#include "fabric/lone.h"
#include "live/transfer/sender.h"
#include "live/transfer/udp.h"
#include "live/transfer/verbs.h"

#define UNKNOWN_RATE INT64_C(100000000000)
#define PING_ROUNDS 4
#define PING_PORTS 4
#define PROCESS_DELAY (2 * CW_MS)
#define LEAST_WINDOW 8 /* packets, like the next */
#define MOST_FOR_PROCESSES 64
#define VERBS_PATHS 16
#define SMALLEST_DATAGRAM 1024 /* that a back end must carry: any offer or card fits */

/* ---- What is known beforehand ---- */

/*
 * Two senders on one host cannot share a port, so each starts its profile at a random one. A
 * planner starts at the first, and its ports need queue pairs.
 */
static bool profile_ports(struct file_sender *sender, struct cw_error *err)
{
    const struct live_fabric *fabric = sender->config->fabric;
    const struct cw_scheme *lb = sender->config->schemes->schemes[CW_ROLE_LB];
    bool is_planned = scheme_needs_planner(lb);
    if (is_planned && !(fabric && fabric->read_counters))
        return cw_fail(err,
                       "%s plans by the counters of switches, which only a lab has; give --lab",
                       lb->name);
    if (!is_planned && !(lb->sender.wants_profile &&
                         lb->sender.wants_profile(sender->config->schemes->configs[CW_ROLE_LB])))
        return true;
    if (!fabric)
        return cw_fail(err,
                       "%s needs to know each port's path; give --scenario or --lab, or leave "
                       "%s.ports at random",
                       lb->name, lb->name);
    struct five_tuple tuple = fabric->tuple;
    tuple.sport =
        (uint16_t)(FIRST_SPORT + (is_planned ? 0 : cw_random_below(&sender->random, N_SPORTS / 2)));
    profile_paths(fabric->routes, fabric->hashing, tuple, &sender->profile);
    sender->live.qp.profiled_ports = sender->profile.ports;
    sender->live.qp.n_profiled_ports = sender->profile.count;
    return true;
}

static bool survey_fabric(struct file_sender *sender, struct cw_error *err)
{
    const struct live_fabric *fabric = sender->config->fabric;
    const struct topology *topology = fabric->routes->topology;
    struct cw_network *network = &sender->live.setup.network;
    struct wire_format format = { .payload = network->payload,
                                  .header = network->header,
                                  .ack = network->header };
    struct lone_model *lone = lone_model_new(fabric->routes, format, false);
    struct lone_times times = { 0 };
    bool ok = lone ? lone_flow(lone, fabric->tuple.src, fabric->tuple.dst, 1, &times, err)
                   : fail_no_memory(err);
    lone_model_free(lone);
    if (!ok)
        return false;
    uint32_t first_link;
    network->max_links = hash_path(fabric->routes, fabric->hashing, fabric->tuple, &first_link, 1);
    network->line_rate = topology->links[topology->ports[first_link].link].rate;
    network->n_hosts = topology->n_hosts;
    network->n_nodes = topology->n_nodes;
    sender->live.qp.path_rate = times.path_rate;
    return true;
}

static bool describe_network(struct file_sender *sender, struct cw_error *err)
{
    const struct send_config *config = sender->config;
    int64_t most = (int64_t)sender->carrier->max_size - WIRE_HEADER;
    struct cw_network *network = &sender->live.setup.network;
    if (sender->carrier->max_size < SMALLEST_DATAGRAM)
        return cw_fail(err, "the MTU leaves %zu bytes for a datagram, and %d are needed; raise it",
                       sender->carrier->max_size, SMALLEST_DATAGRAM);
    if (config->payload > most)
        return cw_fail(err, "packet.payload can be at most %" PRId64 "B on this route; lower it",
                       most);
    *network = (struct cw_network){ .line_rate = udp_interface_rate(&config->end.local),
                                    .payload = config->payload == CW_AUTO ? most : config->payload,
                                    .header = sender->carrier->overhead + WIRE_HEADER,
                                    .n_hosts = 2,
                                    .n_edges = 2,
                                    .max_links = 2,
                                    .traits = config->schemes->traits,
                                    .ecn = config->ecn,
                                    .n_nodes = 2,
                                    .n_classes = 1 };
    if (config->fabric && !survey_fabric(sender, err))
        return false;
    if (config->rate != CW_AUTO || !network->line_rate)
        network->line_rate = config->rate == CW_AUTO ? UNKNOWN_RATE : config->rate;
    sender->live.qp.path_rate = cw_min(sender->live.qp.path_rate, network->line_rate);
    return true;
}

/* ---- With the receiver ---- */

/* A second queue pair for one port would never be used. */
static void add_path(struct wire_card *card, uint16_t port)
{
    for (uint32_t i = 0; i < card->n_paths; i++)
        if (card->ports[i] == port)
            return;
    card->ports[card->n_paths++] = port;
}

/* The first port and those of the profile get queue pairs; without a profile, random ones do. */
static void list_paths(struct file_sender *sender, struct wire_card *card)
{
    const struct port_profile *profile = &sender->profile;
    add_path(card, sender->live.qp.port);
    for (uint32_t i = 0; i < profile->count && card->n_paths < WIRE_MAX_PATHS; i++)
        add_path(card, profile->ports[i]);
    bool moves = sender->config->schemes->traits & (CW_MOVES_FLOWS | CW_SPREADS);
    while (moves && !profile->count && card->n_paths < VERBS_PATHS)
        add_path(card, cw_random_port(&sender->live.qp.random));
}

/* The cards go by UDP, and all else by the queue pairs. */
static bool switch_to_verbs(struct file_sender *sender, struct cw_error *err)
{
    struct wire_card card = { 0 };
    struct wire_message answer;
    struct carrier *verbs = NULL;
    cw_time rtt;
    list_paths(sender, &card);
    bool ok = (card.ports[0] >= FIRST_SPORT ||
               cw_fail(err, "no flow label gives source port %u; choose one from %d on",
                       card.ports[0], FIRST_SPORT)) &&
              verbs_open(&sender->config->end, &card, &verbs, err);
    if (ok)
        sender->failure = SEND_FAILED;
    ok = ok &&
         sender_ask(sender, (struct wire_message){ .kind = WIRE_JOIN, .card = &card }, 1, &answer,
                    &rtt, err) &&
         verbs_connect(verbs, &sender->config->peer, answer.card, err);
    carrier_close(ok ? sender->carrier : verbs);
    if (ok) {
        sender->carrier = verbs;
        sender->failure = SEND_UNFIT;
    }
    return ok;
}

/* A process is far less punctual than a NIC, so the window also covers its delay, up to a point. */
static int64_t derive_bdp(const struct cw_network *network, uint64_t room_in_packets)
{
    double rate = (double)network->line_rate / 8 / CW_SECOND;
    int64_t slack = cw_min((int64_t)(rate * PROCESS_DELAY), MOST_FOR_PROCESSES * network->payload);
    int64_t bdp = cw_max((int64_t)(rate * (double)network->base_rtt) + slack,
                         LEAST_WINDOW * network->payload);
    return cw_min(bdp, cw_max((int64_t)(room_in_packets & UINT16_MAX), 1) * network->payload);
}

/* Each round ends with its first answer, so a slow or dead path delays nothing. */
static bool measure_path(struct file_sender *sender, struct cw_error *err)
{
    struct cw_network *network = &sender->live.setup.network;
    struct wire_message answer, ping = { .kind = WIRE_PING, .size = (size_t)network->payload };
    network->base_rtt = CW_NEVER;
    for (int i = 0; i < PING_ROUNDS; i++) {
        cw_time rtt;
        if (!sender_ask(sender, ping, PING_PORTS, &answer, &rtt, err))
            return false;
        network->base_rtt = cw_min(network->base_rtt, rtt);
    }
    network->bdp =
        sender->config->bdp == CW_AUTO ? derive_bdp(network, answer.value) : sender->config->bdp;
    return true;
}

/* The receiver configures the same recovery, from its settings as they now stand. */
static bool make_offer(const struct file_sender *sender, struct wire_offer *offer,
                       struct cw_error *err)
{
    const struct cw_network *network = &sender->live.setup.network;
    const struct scheme_set *schemes = sender->config->schemes;
    const struct cw_scheme *recovery = schemes->schemes[CW_ROLE_RECOVERY];
    *offer = (struct wire_offer){
        sender->file.facts.st_size, network->payload,  network->bdp,
        network->line_rate,         network->base_rtt, .traits = network->traits
    };
    snprintf(offer->name, sizeof offer->name, "%s", sender->config->name);
    size_t length = (size_t)snprintf(offer->recovery, sizeof offer->recovery, "%s", recovery->name);
    for (const struct cw_param *param = recovery->params;
         param && param->name && length <= WIRE_MAX_TEXT; param++) {
        struct short_text scratch;
        length += (size_t)snprintf(offer->recovery + length, sizeof offer->recovery - length,
                                   "\n%s=%s", param->name,
                                   param_get(param, schemes->configs[CW_ROLE_RECOVERY], &scratch));
    }
    if (network->bdp > WIRE_MAX_BDP)
        return cw_fail(err, "nic.bdp can be at most 4GiB in a transfer; lower it");
    return length <= WIRE_MAX_TEXT ||
           cw_fail(err,
                   "the settings of %s take over %d bytes, which is all that the receiver is told",
                   recovery->name, WIRE_MAX_TEXT);
}

bool sender_shake_hands(struct file_sender *sender, struct cw_error *err)
{
    const struct send_config *config = sender->config;
    struct wire_offer offer;
    struct wire_message answer;
    cw_time rtt;
    if (!profile_ports(sender, err) ||
        !udp_connect(&config->end, &config->peer, config->ecn, &sender->carrier, err) ||
        (config->end.verbs && !switch_to_verbs(sender, err)) || !describe_network(sender, err))
        return false;
    sender->failure = SEND_FAILED;
    if (!measure_path(sender, err))
        return false;
    if (!scheme_set_configure(config->schemes, &sender->live.setup.network, err) ||
        !make_offer(sender, &offer, err)) {
        sender->failure = SEND_UNFIT;
        return false;
    }
    return sender->is_welcome =
               sender_ask(sender, (struct wire_message){ .kind = WIRE_HELLO, .offer = &offer }, 1,
                          &answer, &rtt, err);
}
