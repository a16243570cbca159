/*
 * ConWeave (Song et al., SIGCOMM 2023): reroute at any time, and restore the order in the network.
 *
 * The source leaf times one packet of a flow per epoch, the INIT. If its REPLY is late, the next
 * packet is the TAIL of the old path, and the rest are REROUTED. The destination leaf holds those
 * until the TAIL has come, and answers it with CLEAR. So a flow is on at most two paths.
 *
 *     STABLE --INIT--> AWAITS_REPLY --deadline: TAIL--> AWAITS_CLEAR
 *       ^-----REPLY---------'                                |
 *       '-----CLEAR, or none for `expiry`--------------------'
 */
#include "scheme/lb/conweave/state.h"

/* A leaf's other tables, as shares of that of departures: their leases are short. */
#define DEPARTURES_PER_ARRIVAL 4
#define DEPARTURES_PER_BAN 16

enum stage {
    STABLE,
    AWAITS_REPLY,
    AWAITS_CLEAR,
};

/* A flow at its source leaf. */
struct departure {
    struct lease lease;
    cw_time time; /* the deadline of the REPLY, then when the TAIL left */
    uint32_t epoch;
    uint16_t path;
    uint8_t stage;
};

static uint64_t ban_key(uint32_t edge, uint32_t path)
{
    return cw_mix64(((uint64_t)edge << 16 | path) + 1);
}

/* The first of two random paths that is not banned; else `fallback`, or without one the first. */
static NOT_INLINED uint16_t pick_path(const struct cw_self *self, struct cw_switch *sw,
                                      uint32_t edge, const uint16_t *fallback)
{
    const struct conweave_leaf *leaf = self->state;
    uint16_t paths[2];
    for (int i = 0; i < 2; i++) {
        paths[i] = (uint16_t)cw_random_below(&sw->random, leaf->routes[edge].n_paths);
        const struct lease *ban = table_find(&leaf->bans, ban_key(edge, paths[i]));
        if (!ban || ban->ends_at <= self->now)
            return paths[i];
    }
    return fallback ? *fallback : paths[0];
}

static uint16_t hashed_path(const struct route *route, uint64_t key)
{
    return (uint16_t)((uint32_t)(key >> 16) % route->n_paths);
}

/* The flow is new, or has been idle for so long that nothing of it is on its way. */
static void restart(const struct cw_self *self, struct cw_switch *sw, struct departure *flow,
                    uint32_t edge)
{
    const struct conweave_leaf *leaf = self->state;
    bool is_new = !flow->lease.ends_at;
    flow->stage = STABLE;
    if (is_new && self->now < leaf->untracked_until)
        flow->path = hashed_path(&leaf->routes[edge], flow->lease.key);
    else
        flow->path = pick_path(self, sw, edge, is_new ? NULL : &flow->path);
}

/* Moves the flow on by one packet, and says what that packet is. A TAIL leaves the new path. */
static enum message advance(const struct cw_self *self, struct cw_switch *sw,
                            struct departure *flow, uint32_t edge)
{
    const struct conweave_config *config = self->config;
    struct conweave_leaf *leaf = self->state;
    if (flow->stage == AWAITS_REPLY) {
        if (LIKELY(self->now <= flow->time))
            return PLAIN;
        uint16_t path = pick_path(self, sw, edge, &flow->path);
        self->counters[MOVES] += path != flow->path;
        flow->path = path;
        flow->stage = AWAITS_CLEAR;
        flow->time = self->now;
        return TAIL;
    }
    if (flow->stage == AWAITS_CLEAR) {
        if (LIKELY(self->now - flow->time <= config->expiry))
            return REROUTED;
        self->counters[LOST_CLEARS]++;
    }
    flow->stage = AWAITS_REPLY;
    flow->epoch = leaf->epoch += EPOCH_STEP;
    flow->time = self->now + 2 * leaf->routes[edge].delay + config->reply;
    self->counters[EPOCHS]++;
    return INIT;
}

static void write_header(const struct cw_self *self, struct cw_switch *sw, struct cw_packet *packet,
                         const struct cw_next_hops *hops)
{
    const struct conweave_config *config = self->config;
    struct conweave_leaf *leaf = self->state;
    uint32_t edge = sw->edge_of_host[packet->dst];
    struct route *route = &leaf->routes[edge];
    route_refresh(route, sw, packet->dst, hops);
    uint64_t key = flow_key_of(packet);
    /* In a full table, a flow that has been idle for a quarter of `expiry` makes room. */
    struct departure *flow = table_claim(&leaf->departures, key, self->now, config->expiry / 4 * 3);
    if (UNLIKELY(!flow)) {
        self->counters[NO_ENTRY]++;
        leaf->untracked_until = self->now + config->expiry;
        path_write(packet, route, hashed_path(route, key), key);
        return;
    }
    if (UNLIKELY(self->now >= flow->lease.ends_at))
        restart(self, sw, flow, edge);
    flow->lease.ends_at = self->now + config->expiry;
    path_write(packet, route, flow->path, key);
    enum message message = advance(self, sw, flow, edge);
    packet->tag[1] = stamp_at(message == REROUTED ? flow->time : self->now);
    packet->tag[2] = flow->epoch + message;
}

static void take_control(const struct cw_self *self, const struct cw_switch *sw,
                         const struct cw_packet *packet)
{
    const struct conweave_config *config = self->config;
    struct conweave_leaf *leaf = self->state;
    if (message_of(packet) == NOTIFY) {
        uint64_t key = ban_key(sw->edge_of_host[packet->src], path_of(packet));
        struct lease *ban = table_claim(&leaf->bans, key, self->now, config->ban);
        ban->ends_at = self->now + config->ban;
        self->counters[NOTIFIES]++;
        return;
    }
    struct departure *flow =
        table_find(&leaf->departures, flow_key(packet->dst, packet->src, packet->dport,
                                               packet->sport, packet->traffic_class));
    if (flow && flow->epoch == epoch_of(packet) &&
        (message_of(packet) == CLEAR || (flow->stage == AWAITS_REPLY && self->now < flow->time)))
        flow->stage = STABLE;
}

static int conweave_on_packet(const struct cw_self *self, struct cw_switch *sw,
                              struct cw_packet *packet, const struct cw_next_hops *hops)
{
    bool is_last = leads_to_host(sw, hops);
    if (UNLIKELY(packet->kind == CW_PACKET_SWITCH_CONTROL)) {
        if (is_last)
            take_control(self, sw, packet);
        return is_last ? CW_TAKEN : CW_BY_HASH;
    }
    if (is_last)
        return conweave_arrive(self, sw, packet);
    if (comes_from_host(sw, packet))
        write_header(self, sw, packet, hops);
    return path_follow(packet, hops);
}

/* ---- The table ---- */

/* A leaf with its tables sized, but not placed. */
static struct conweave_leaf plan_leaf(const struct conweave_config *config,
                                      const struct cw_switch *sw)
{
    uint32_t slots = leaf_table_size(sw, config->slots);
    return (struct conweave_leaf){
        .departures = { NULL, slots, sizeof(struct departure) },
        .bans = { NULL, slots / DEPARTURES_PER_BAN + 1, sizeof(struct lease) },
        .arrivals = { NULL, slots / DEPARTURES_PER_ARRIVAL + 1, sizeof(struct arrival) },
        .n_queues = leaf_table_size(sw, config->queues),
    };
}

static size_t table_bytes(const struct table *table)
{
    return (size_t)table->count * table->entry_size;
}

static size_t conweave_state_size(const void *untyped, const struct cw_switch *sw)
{
    const struct conweave_config *config = untyped;
    if (sw->edge == CW_NO_EDGE)
        return 0;
    struct conweave_leaf leaf = plan_leaf(config, sw);
    return sizeof leaf + table_bytes(&leaf.departures) + table_bytes(&leaf.arrivals) +
           table_bytes(&leaf.bans) + config->n_edges * sizeof *leaf.routes +
           leaf.n_queues * sizeof *leaf.queues;
}

static void conweave_on_start(const struct cw_self *self, struct cw_switch *sw)
{
    const struct conweave_config *config = self->config;
    struct conweave_leaf *leaf = self->state;
    if (sw->edge == CW_NO_EDGE)
        return;
    *leaf = plan_leaf(config, sw);
    leaf->departures.entries = (char *)(leaf + 1);
    leaf->arrivals.entries = leaf->departures.entries + table_bytes(&leaf->departures);
    leaf->bans.entries = leaf->arrivals.entries + table_bytes(&leaf->arrivals);
    leaf->routes = (struct route *)(leaf->bans.entries + table_bytes(&leaf->bans));
    leaf->queues = (struct reorder_queue *)(leaf->routes + config->n_edges);
}

static bool conweave_configure(void *untyped, const struct cw_network *network,
                               struct cw_error *err)
{
    struct conweave_config *config = untyped;
    bool is_deep = network->max_links > 4, pauses_spread = is_deep && network->lossless;
    config->n_edges = network->n_edges;
    derive_time(&config->reply, 0.5, network);
    derive_time(&config->ban, 2, network);
    derive_time(&config->flush, pauses_spread ? 5 : 2, network);
    derive_time(&config->wait, pauses_spread ? 48 : 24, network);
    if (config->expiry == CW_AUTO) {
        derive_time(&config->expiry, is_deep ? 80 : 36, network);
        config->expiry = cw_max(config->expiry, config->wait + config->flush + config->reply);
    }
    return require_one_leaf_per_host("conweave", network, err);
}

#define FIELD(member) .offset = offsetof(struct conweave_config, member)
#define TIMER(member) CW_PARAM_TIME, FIELD(member), .preset = "auto"

/* clang-format off */
static const struct cw_param conweave_params[] = {
    { "reply", TIMER(reply), .max = "1000s",
      .help = "a flow moves if a reply takes this much longer than the propagation between the "
              "leaves; auto: half a round trip" },
    { "ban", TIMER(ban), .max = "1000s",
      .help = "how long a path is avoided after a mark on it; auto: 2 round trips" },
    { "flush", TIMER(flush), .min = "1ns", .max = "1000s",
      .help = "how long after the old path's last packet is due the held ones go anyway; auto: 2 "
              "round trips, or 5 in three lossless tiers" },
    { "wait", TIMER(wait), .max = "1000s",
      .help = "when that packet is due if the old path has not been timed; auto: 24 round trips, "
              "or 48 in three lossless tiers" },
    { "expiry", TIMER(expiry), .min = "1ns", .max = "3000s",
      .help = "idle time after which a flow starts afresh; auto: 36 round trips, or 80 in three "
              "tiers, and more than wait + flush" },
    { "slots", CW_PARAM_COUNT, FIELD(slots), .preset = "256", .min = "1", .max = "65536",
      .help = "outgoing flows that a leaf tracks, per host port; a quarter as many incoming" },
    { "queues", CW_PARAM_COUNT, FIELD(queues), .preset = "32", .max = "4096",
      .help = "reordering queues in a leaf, per host port; its ports share them" },
    { "compat.free_holding", CW_PARAM_BOOL, FIELD(free_holding), .preset = "off",
      .help = "ns-3: packets in ConWeave's reordering queues take no buffer" },
    { 0 },
};

static const struct cw_counter conweave_counters[] = {
    [MOVES] = { "moves", CW_COUNTER_SUM, "moves to another path after a late reply" },
    [EPOCHS] = { "epochs", CW_COUNTER_SUM, "times that a flow's path was timed" },
    [NOTIFIES] = { "bans", CW_COUNTER_SUM, "bans of a path begun or renewed by a mark" },
    [PACKETS_HELD] = { "packets_held", CW_COUNTER_SUM, "packets that waited in a reordering queue" },
    [PEAK_BYTES_HELD] = { "peak_bytes_held", CW_COUNTER_PEAK, "most bytes held in one leaf" },
    [PEAK_QUEUES] = { "peak_queues", CW_COUNTER_PEAK, "most reordering queues in use in one leaf" },
    [TAIL_FLUSHES] = { "tail_flushes", CW_COUNTER_SUM, "queues released in order" },
    [TIMER_FLUSHES] = { "timer_flushes", CW_COUNTER_SUM,
                        "queues released because the old path's last packet was late or lost" },
    [LOST_CLEARS] = { "lost_clears", CW_COUNTER_SUM, "moves that were never confirmed" },
    [NO_ENTRY] = { "no_entry", CW_COUNTER_SUM, "packets that found a table full; raise slots" },
    [NO_QUEUE] = { "no_queue", CW_COUNTER_SUM,
                   "moves that reached the host out of order for want of a queue or of buffer" },
    { 0 },
};
/* clang-format on */

const struct cw_scheme lb_conweave = {
    .abi = CW_SCHEME_ABI,
    .name = "conweave",
    .role = CW_ROLE_LB,
    .traits = CW_STEERS_IN_SWITCHES,
    .summary = "leaves move a flow off a slow path at once, and put its packets back in order",
    .description =
        "The source leaf times each flow's path once per round trip, and moves the flow if the "
        "reply is late, avoiding paths with recent marks. The destination leaf holds packets of "
        "the new path until the last of the old has come. From Song et al., SIGCOMM 2023, by the "
        "rules of conweave-ns3. Our own: timers derived from the round trip, bounded tables and "
        "queues, and a new epoch when a move is never confirmed.",
    .params = conweave_params,
    .config_size = sizeof(struct conweave_config),
    .configure = conweave_configure,
    .counters = conweave_counters,
    .idle_reason = "no flow with a choice of paths met a delay of over conweave.reply between its "
                   "leaves, so each kept its first random path",
    .in_switch = {
        .state_size = conweave_state_size,
        .on_start = conweave_on_start,
        .on_packet = conweave_on_packet,
        .on_timer = conweave_on_timer,
        .kinds = 1 << CW_PACKET_DATA | 1 << CW_PACKET_SWITCH_CONTROL,
    },
};
