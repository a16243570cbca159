/*
 * A scheduled cell fabric with virtual output queues.
 *
 *   host -> ingress leaf: a queue per host and class -- request -->  egress leaf -> host
 *                                                    <-- grant ---   (cell/credits.c)
 *           (cell/ingress.c)                         === cells ==>   (cell/reassembly.c)
 *
 * Data waits at the ingress until its last port has room for it, so an incast fills no queue that
 * others share, and PFC pauses only the hosts that feed it. Every switch deals the cells out over
 * its live links. ACKs and CNPs bypass all this and go by the hash.
 */
#include "scheme/lb/cell/state.h"

int cell_next_link(const struct visit *at, uint32_t host, struct cw_next_hops hops)
{
    uint32_t *turn = &at->state->turns[at->sw->edge_of_host[host]];
    return hops.count ? hops.ports[(*turn)++ % hops.count] : CW_BY_HASH;
}

/* At random: it must not disturb the cells' turns, nor meet the same dead link every time. */
static int any_link(const struct visit *at, struct cw_next_hops hops)
{
    return hops.count ? hops.ports[cw_random_below(&at->sw->random, hops.count)] : CW_BY_HASH;
}

static void take_message(const struct visit *at, const struct cw_packet *packet)
{
    if (packet->tag[TAG_MESSAGE] == MESSAGE_GRANT)
        ingress_take_grant(at, packet);
    else
        credits_take_request(at, packet);
}

void cell_tell(const struct visit *at, struct cw_packet address, enum message message,
               int64_t total)
{
    struct cw_packet packet = { .src = address.src,
                                .dst = address.dst,
                                .traffic_class = address.traffic_class,
                                .kind = CW_PACKET_SWITCH_CONTROL,
                                .bytes = (uint16_t)at->config->control_bytes,
                                .tag[TAG_MESSAGE] = message };
    set_wide_tag(&packet, total);
    if (is_local(at, packet.dst))
        take_message(at, &packet);
    else
        cw_switch_send(at->sw, &packet, any_link(at, cw_switch_next_hops(at->sw, packet.dst)));
}

static struct visit visit_of(const struct cw_self *self, struct cw_switch *sw)
{
    return (struct visit){ self->config, self->state, sw, self->counters, self->now };
}

static void set_timer(const struct cw_self *self)
{
    const struct cell_switch *state = self->state;
    cw_time ingress = first_due(&state->retry_alarms);
    cw_time credits = cw_min(state->grant_timers.next, first_due(&state->credit_alarms));
    cw_time reassembly = cw_min(first_due(&state->gap_alarms), first_due(&state->delay_line));
    *self->timer = cw_min(ingress, cw_min(credits, reassembly));
}

static int cell_on_packet(const struct cw_self *self, struct cw_switch *sw,
                          struct cw_packet *packet, const struct cw_next_hops *hops)
{
    struct visit at = visit_of(self, sw);
    bool is_cell = packet->kind == CW_PACKET_SWITCH_DATA;
    if (packet->kind == CW_PACKET_DATA) {
        ingress_take_packet(&at, packet);
    } else if (!is_local(&at, packet->dst)) {
        return is_cell ? cell_next_link(&at, packet->dst, *hops) : any_link(&at, *hops);
    } else if (is_cell) {
        struct source *source = credits_source_of(&at, packet);
        reassembly_take_cell(&at, source, packet);
        credits_take_cell(&at, source, packet);
    } else {
        take_message(&at, packet);
    }
    set_timer(self);
    return CW_TAKEN;
}

static void cell_on_timer(const struct cw_self *self, struct cw_switch *sw)
{
    struct visit at = visit_of(self, sw);
    reassembly_on_timer(&at);
    credits_on_timer(&at);
    ingress_on_timer(&at);
    set_timer(self);
}

/* ---- State ---- */

/* Hands out the memory after a struct cell_switch. Without `start` it only measures. */
struct carver {
    char *start;
    size_t used;
};

static void *carve(struct carver *carver, size_t count, size_t item_size)
{
    void *items = carver->start ? carver->start + carver->used : NULL;
    carver->used += (count * item_size + sizeof(int64_t) - 1) / sizeof(int64_t) * sizeof(int64_t);
    return items;
}

static size_t lay_out(struct cell_switch *state, void *memory, const struct cell_config *config,
                      const struct cw_switch *sw)
{
    struct carver carver = { memory, sizeof *state };
    state->turns = carve(&carver, config->n_edges, sizeof *state->turns);
    if (sw->edge == CW_NO_EDGE)
        return carver.used;
    size_t n_hosts = 0;
    for (uint32_t i = 0; i < sw->n_ports; i++)
        n_hosts += sw->ports[i].faces_host;
    state->voqs = carve(&carver, (size_t)config->n_nodes * config->n_classes, sizeof *state->voqs);
    state->outlet_of = carve(&carver, config->n_nodes, sizeof *state->outlet_of);
    state->outlets = carve(&carver, n_hosts, sizeof *state->outlets);
    state->sources = carve(&carver, n_hosts * sources_per_outlet(config), sizeof *state->sources);
    state->n_buckets = (uint32_t)n_hosts * BUCKETS_PER_OUTLET;
    state->buckets = carve(&carver, state->n_buckets, sizeof *state->buckets);
    state->grant_timers = TIMERS_EMPTY;
    state->grant_timers.heap = carve(&carver, n_hosts + 1, sizeof(struct timer_entry));
    return carver.used;
}

static size_t cell_state_size(const void *config, const struct cw_switch *sw)
{
    return lay_out(&(struct cell_switch){ 0 }, NULL, config, sw);
}

static void cell_on_start(const struct cw_self *self, struct cw_switch *sw)
{
    const struct cell_config *config = self->config;
    struct cell_switch *state = self->state;
    lay_out(state, state, config, sw);
    state->gap_wait = config->reassembly_timeout;
    for (uint32_t i = 0; i < config->n_edges; i++)
        state->turns[i] = cw_random_below(&sw->random, UINT16_MAX);
}

static cw_time cell_added_rtt(const void *untyped)
{
    const struct cell_config *config = untyped;
    return config->added_rtt;
}

const struct cw_scheme lb_cell = {
    .abi = CW_SCHEME_ABI,
    .name = "cell",
    .role = CW_ROLE_LB,
    .traits = CW_STEERS_IN_SWITCHES | CW_SPREADS | CW_RESTORES_ORDER | CW_CUTS_PACKETS,
    .summary = "virtual output queues, credits from the last port, and cells over every link",
    .description =
        "The ingress leaf keeps a queue per destination host and class, and asks that host's port "
        "for credit. Granted packets are cut into cells, which take the live links in turn at every "
        "tier. The egress leaf puts them together in order. Cells, virtual output queues and a fixed "
        "latency are how vendors describe scheduled fabrics. The protocol and all figures are our "
        "own: the pacing and window of credits, the timeouts, and ECN marks at the ingress queues.",
    .params = cell_params,
    .config_size = sizeof(struct cell_config),
    .configure = cell_configure,
    .counters = cell_counters,
    .idle_reason = "no packet went from one leaf to another",
    .in_switch = {
        .state_size = cell_state_size,
        .on_start = cell_on_start,
        .on_packet = cell_on_packet,
        .on_timer = cell_on_timer,
        .kinds = 1 << CW_PACKET_DATA | 1 << CW_PACKET_SWITCH_DATA | 1 << CW_PACKET_SWITCH_CONTROL,
        .added_rtt = cell_added_rtt,
    },
};
