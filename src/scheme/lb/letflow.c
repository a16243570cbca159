/*
 * LetFlow (Vanini et al., NSDI 2017).
 *
 * A flow keeps its path while its packets follow closely, and draws a new one after a pause.
 * Congested paths cause more pauses, so load drifts away from them although nothing is measured.
 * Paced RDMA senders seldom pause: expect results close to ECMP.
 */
#include "scheme/lb/flowlets.h"

struct letflow {
    uint32_t n_slots;
    struct flowlet slots[];
};

enum {
    MOVES
};

static int letflow_on_packet(const struct cw_self *self, struct cw_switch *sw,
                             struct cw_packet *packet, const struct cw_next_hops *hops)
{
    if (!comes_from_host(sw, packet))
        return path_follow(packet, hops);
    if (leads_to_host(sw, hops))
        return CW_BY_HASH;

    const struct flowlet_config *config = self->config;
    struct letflow *leaf = self->state;
    uint64_t key = flow_key_of(packet);
    struct flowlet *flowlet = &leaf->slots[slot_of_key(key, leaf->n_slots)];
    enum flowlet_event event = flowlet_note(self, flowlet, key, config->gap);
    if (event != FLOWLET_GOES_ON) {
        /* Random digits are a random choice at every hop, so the paths need no counting. */
        uint16_t path = (uint16_t)cw_random_bits(&sw->random);
        self->counters[MOVES] +=
            event == FLOWLET_AFTER_PAUSE && path % hops->count != flowlet->path % hops->count;
        flowlet->path = path;
    }
    packet->tag[0] = flowlet->path;
    return path_follow(packet, hops);
}

static size_t letflow_state_size(const void *untyped, const struct cw_switch *sw)
{
    const struct flowlet_config *config = untyped;
    return sizeof(struct letflow) + leaf_table_size(sw, config->slots) * sizeof(struct flowlet);
}

static void letflow_on_start(const struct cw_self *self, struct cw_switch *sw)
{
    const struct flowlet_config *config = self->config;
    struct letflow *leaf = self->state;
    leaf->n_slots = leaf_table_size(sw, config->slots);
}

static bool letflow_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    (void)err;
    struct flowlet_config *config = untyped;
    derive_time(&config->gap, FLOWLET_GAP_RTTS, network);
    return true;
}

static const struct cw_param letflow_params[] = {
    FLOWLET_PARAMS(0),
    { 0 },
};

static const struct cw_counter letflow_counters[] = {
    [MOVES] = { "moves", CW_COUNTER_SUM, "times that a flow changed its uplink after a pause" },
    FLOWLET_COUNTERS,
    { 0 },
};

const struct cw_scheme lb_letflow = {
    .abi = CW_SCHEME_ABI,
    .name = "letflow",
    .role = CW_ROLE_LB,
    .traits = CW_STEERS_IN_SWITCHES,
    .summary = "leaves draw a new random path after each pause in a flow",
    .description =
        "A leaf keeps a flow on one path until the flow pauses for longer than the gap, and then "
        "draws another. From Vanini et al., NSDI 2017; as in conweave-ns3, the source leaf picks "
        "the whole path. Our own: a gap derived from the round trip, and the table's size.",
    .params = letflow_params,
    .config_size = sizeof(struct flowlet_config),
    .configure = letflow_configure,
    .counters = letflow_counters,
    .idle_reason = "no flow moved: each keeps its first random path unless it pauses for "
                   "letflow.gap, which RDMA senders seldom do",
    .in_switch = {
        .state_size = letflow_state_size,
        .on_start = letflow_on_start,
        .on_packet = letflow_on_packet,
        .kinds = 1 << CW_PACKET_DATA,
    },
};
