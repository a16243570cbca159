/*
 * CONGA (Alizadeh et al., SIGCOMM 2014).
 *
 * Each port between switches grades its load, and a data packet carries the highest level on its
 * path. The destination leaf stores that, and returns the stored levels in turn on packets that go
 * the other way. A new flowlet takes the path with the lowest level.
 *
 * tag[0] is the path, tag[1] its level so far, and tag[2] a returned report.
 */
#include "scheme/lb/flowlets.h"

#define DECAY 0.8 /* of a port's byte count, in each period */
#define PERIODS_TO_FORGET 128
#define LEVELS_AT_LINE_RATE 8
#define MAX_LEVEL 255
#define MAX_REPORTS 64 /* per peer: the bits of `stored` */
#define REPORTS_PER_LEAF 8192
#define MIN_CANDIDATES 64
#define HAS_REPORT (UINT32_C(1) << 24)
#define REPORT_TIME_BITS 40

struct conga_config {
    struct flowlet_config flowlets;
    cw_time decay, age;
    int64_t reports;

    uint32_t n_edges;
};

struct port_load {
    double bytes;
    double levels_per_byte;
};

/* A path's level, as of some time. Eight bytes, since there are many. Zero is none. */
struct report {
    __extension__ uint64_t ends_at_us : REPORT_TIME_BITS, path : 16, level : 8;
};

/* Another leaf. */
struct peer {
    struct route route;
    uint64_t stored; /* a bit for each report on the paths from it that may be in date */
    uint64_t unsent; /* those that have not had their turn */
};

struct conga {
    cw_time next_decay;
    uint32_t n_slots;
    struct peer *peers;
    struct report *reports; /* for each peer: of the paths to it, then of those from it */
    struct flowlet *slots;
    struct port_load loads[];
};

enum {
    INFORMED_PICKS,
    REPORTS_RETURNED = FLOWLET_COLLISIONS + 1,
    REPORTS_DISPLACED,
    MOVES
};

/* ---- Port loads ---- */

static NOT_INLINED void decay_loads(const struct cw_self *self, const struct cw_switch *sw)
{
    const struct conga_config *config = self->config;
    struct conga *conga = self->state;
    int64_t periods = (self->now - conga->next_decay) / config->decay + 1;
    conga->next_decay += periods * config->decay;
    double factor = periods < PERIODS_TO_FORGET;
    for (int64_t i = 0; i < cw_min(periods, PERIODS_TO_FORGET); i++)
        factor *= DECAY;
    for (uint32_t i = 0; i < sw->n_ports; i++) {
        double left = conga->loads[i].bytes * factor;
        conga->loads[i].bytes = left < 1 ? 0 : left;
    }
}

static uint32_t level_of(const struct port_load *load)
{
    return (uint32_t)cw_min((int64_t)(load->bytes * load->levels_per_byte), MAX_LEVEL);
}

static int forward(struct conga *conga, struct cw_packet *packet, const struct cw_next_hops *hops)
{
    uint16_t port = path_follow(packet, hops);
    conga->loads[port].bytes += packet->bytes;
    packet->tag[1] = (uint32_t)cw_max(packet->tag[1], level_of(&conga->loads[port]));
    return port;
}

/* ---- Reports ---- */

static struct report *reports_to(const struct cw_self *self, uint32_t edge)
{
    const struct conga_config *config = self->config;
    const struct conga *conga = self->state;
    return &conga->reports[2 * (size_t)config->reports * edge];
}

static struct report *reports_from(const struct cw_self *self, uint32_t edge)
{
    return reports_to(self, edge) + ((const struct conga_config *)self->config)->reports;
}

static uint32_t slot_of_path(const struct conga_config *config, uint32_t path)
{
    return LIKELY(path < config->reports) ? path : path % (uint32_t)config->reports;
}

static bool is_in_date(struct report report, cw_time now)
{
    return now < (cw_time)report.ends_at_us * CW_US;
}

static inline void store(const struct cw_self *self, struct report *slot, uint16_t path,
                         uint8_t level)
{
    const struct conga_config *config = self->config;
    if (UNLIKELY(slot->path != path))
        self->counters[REPORTS_DISPLACED] += is_in_date(*slot, self->now);
    uint64_t ends_at_us = (uint64_t)(self->now + config->age + CW_US - 1) / CW_US;
    *slot = (struct report){ ends_at_us & ((UINT64_C(1) << REPORT_TIME_BITS) - 1), path, level };
}

static void attach_report(const struct cw_self *self, uint32_t edge, struct cw_packet *packet)
{
    struct peer *peer = &((struct conga *)self->state)->peers[edge];
    while (peer->stored) {
        uint64_t turn = peer->unsent ? peer->unsent : peer->stored;
        int slot = __builtin_ctzll(turn);
        peer->unsent = turn & (turn - 1);
        struct report report = reports_from(self, edge)[slot];
        if (is_in_date(report, self->now)) {
            packet->tag[2] = HAS_REPORT | (uint32_t)report.level << 16 | (uint32_t)report.path;
            return;
        }
        peer->stored &= ~(UINT64_C(1) << slot);
    }
}

static void take_reports(const struct cw_self *self, uint32_t edge, const struct cw_packet *packet)
{
    if (packet->tag[2]) {
        uint16_t path = (uint16_t)packet->tag[2];
        store(self, &reports_to(self, edge)[slot_of_path(self->config, path)], path,
              (uint8_t)(packet->tag[2] >> 16));
        self->counters[REPORTS_RETURNED]++;
    }
    if (packet->kind == CW_PACKET_DATA) {
        uint32_t slot = slot_of_path(self->config, path_of(packet));
        store(self, &reports_from(self, edge)[slot], path_of(packet), (uint8_t)packet->tag[1]);
        ((struct conga *)self->state)->peers[edge].stored |= UINT64_C(1) << slot;
    }
}

/* ---- The source leaf ---- */

static uint32_t path_cost(const struct cw_self *self, uint32_t edge,
                          const struct cw_next_hops *hops, uint32_t path)
{
    const struct conga *conga = self->state;
    struct report report = reports_to(self, edge)[slot_of_path(self->config, path)];
    uint32_t remote = report.path == path && is_in_date(report, self->now) ? report.level : 0;
    return (uint32_t)cw_max(remote, level_of(&conga->loads[hops->ports[path % hops->count]]));
}

/* Consecutive path numbers go round the uplinks, so the candidates include each. */
static NOT_INLINED uint16_t pick_path(const struct cw_self *self, struct cw_switch *sw,
                                      uint32_t edge, const struct cw_next_hops *hops)
{
    uint32_t n_paths = ((const struct conga *)self->state)->peers[edge].route.n_paths;
    uint32_t n_candidates = (uint32_t)cw_min(n_paths, cw_max(MIN_CANDIDATES, hops->count));
    uint32_t first = cw_random_below(&sw->random, n_paths);
    uint32_t best = 0, least = UINT32_MAX, n_ties = 0;
    for (uint32_t i = 0; i < n_candidates; i++) {
        uint32_t path = (first + i) % n_paths, cost = path_cost(self, edge, hops, path);
        if (cost < least) {
            least = cost;
            n_ties = 0;
        }
        if (cost == least && cw_random_below(&sw->random, ++n_ties) == 0)
            best = path;
    }
    self->counters[INFORMED_PICKS] += n_ties < n_candidates;
    return (uint16_t)best;
}

static void write_path(const struct cw_self *self, struct cw_switch *sw, struct cw_packet *packet,
                       const struct cw_next_hops *hops)
{
    const struct conga_config *config = self->config;
    struct conga *conga = self->state;
    uint32_t edge = sw->edge_of_host[packet->dst];
    struct route *route = &conga->peers[edge].route;
    route_refresh(route, sw, packet->dst, hops);
    uint64_t key = flow_key_of(packet);
    struct flowlet *flowlet = &conga->slots[slot_of_key(key, conga->n_slots)];
    enum flowlet_event event = flowlet_note(self, flowlet, key, config->flowlets.gap);
    if (event != FLOWLET_GOES_ON) {
        uint16_t path = pick_path(self, sw, edge, hops);
        self->counters[MOVES] += event == FLOWLET_AFTER_PAUSE && path != flowlet->path;
        flowlet->path = path;
    }
    path_write(packet, route, flowlet->path, key);
}

static int conga_on_packet(const struct cw_self *self, struct cw_switch *sw,
                           struct cw_packet *packet, const struct cw_next_hops *hops)
{
    struct conga *conga = self->state;
    bool is_source = comes_from_host(sw, packet);
    if (leads_to_host(sw, hops)) {
        if (!is_source)
            take_reports(self, sw->edge_of_host[packet->src], packet);
        return CW_BY_HASH;
    }
    if (is_source)
        attach_report(self, sw->edge_of_host[packet->dst], packet);
    if (packet->kind != CW_PACKET_DATA)
        return CW_BY_HASH;
    if (UNLIKELY(self->now >= conga->next_decay))
        decay_loads(self, sw);
    if (is_source)
        write_path(self, sw, packet, hops);
    return forward(conga, packet, hops);
}

/* ---- The table ---- */

static size_t count_peers(const struct conga_config *config, const struct cw_switch *sw)
{
    return sw->edge == CW_NO_EDGE ? 0 : config->n_edges;
}

static size_t conga_state_size(const void *untyped, const struct cw_switch *sw)
{
    const struct conga_config *config = untyped;
    size_t per_peer = sizeof(struct peer) + 2 * (size_t)config->reports * sizeof(struct report);
    return sizeof(struct conga) + sw->n_ports * sizeof(struct port_load) +
           count_peers(config, sw) * per_peer +
           leaf_table_size(sw, config->flowlets.slots) * sizeof(struct flowlet);
}

static void conga_on_start(const struct cw_self *self, struct cw_switch *sw)
{
    const struct conga_config *config = self->config;
    struct conga *conga = self->state;
    conga->n_slots = leaf_table_size(sw, config->flowlets.slots);
    conga->slots = (struct flowlet *)(conga->loads + sw->n_ports);
    conga->peers = (struct peer *)(conga->slots + conga->n_slots);
    conga->reports = (struct report *)(conga->peers + count_peers(config, sw));
    /* At a steady rate, the count tends to the bytes of this long. */
    double seconds = (double)config->decay / (1 - DECAY) / CW_SECOND;
    for (uint32_t i = 0; i < sw->n_ports; i++)
        conga->loads[i].levels_per_byte =
            LEVELS_AT_LINE_RATE / (seconds * (double)sw->ports[i].rate / 8);
}

static bool conga_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    struct conga_config *config = untyped;
    derive_time(&config->flowlets.gap, FLOWLET_GAP_RTTS, network);
    derive_time(&config->decay, 6, network);
    derive_time(&config->age, 60, network);
    config->n_edges = network->n_edges;
    if (config->reports == CW_AUTO)
        config->reports =
            cw_max(1, cw_min(REPORTS_PER_LEAF / cw_max(network->n_edges, 1), MAX_REPORTS));
    return require_one_leaf_per_host("conga", network, err);
}

#define FIELD(member) .offset = offsetof(struct conga_config, member)

/* clang-format off */
static const struct cw_param conga_params[] = {
    FLOWLET_PARAMS(offsetof(struct conga_config, flowlets)),
    { "decay", CW_PARAM_TIME, FIELD(decay), .preset = "auto", .min = "1ns", .max = "1000s",
      .help = "period in which a port's byte count loses a fifth; auto: 6 round trips" },
    { "age", CW_PARAM_TIME, FIELD(age), .preset = "auto", .min = "1ns", .max = "1000s",
      .help = "after which a path's level is forgotten; auto: 60 round trips" },
    { "reports", CW_PARAM_COUNT, FIELD(reports), .preset = "auto", .min = "1", .max = "64",
      .help = "paths to each other leaf whose level is kept; auto: 8,192 / leaves, at most 64" },
    { 0 },
};
/* clang-format on */

static const struct cw_counter conga_counters[] = {
    [INFORMED_PICKS] = { "informed_picks", CW_COUNTER_SUM, "picks among paths of unequal level" },
    FLOWLET_COUNTERS,
    [REPORTS_RETURNED] = { "reports_returned", CW_COUNTER_SUM,
                           "levels that reached a source leaf" },
    [REPORTS_DISPLACED] = { "reports_displaced", CW_COUNTER_SUM,
                            "levels overwritten by another path's, for want of room" },
    [MOVES] = { "moves", CW_COUNTER_SUM, "times that a flow changed its path after a pause" },
    { 0 },
};

const struct cw_scheme lb_conga = {
    .abi = CW_SCHEME_ABI,
    .name = "conga",
    .role = CW_ROLE_LB,
    .traits = CW_STEERS_IN_SWITCHES,
    .summary = "leaves give each flowlet the path that they know to be least loaded",
    .description =
        "Packets carry the load of the busiest link on their path, and the destination leaf "
        "returns it on data and ACKs. Each new flowlet takes the least loaded path. From Alizadeh "
        "et al., SIGCOMM 2014; as in conweave-ns3, the source leaf picks the whole path, so three "
        "tiers work too. Our own: timers derived from the round trip, the tables' sizes, and "
        "comparing only 64 paths, or one per uplink, where there are more.",
    .params = conga_params,
    .config_size = sizeof(struct conga_config),
    .configure = conga_configure,
    .counters = conga_counters,
    .idle_reason = "all paths looked equally loaded whenever a flowlet began, so each took a "
                   "random one; a flow moves only after a pause of conga.gap",
    .in_switch = {
        .state_size = conga_state_size,
        .on_start = conga_on_start,
        .on_packet = conga_on_packet,
        .kinds = 1 << CW_PACKET_DATA | 1 << CW_PACKET_ACK,
    },
};
