/*
 * DRILL(2, 1) (Ghorbani et al., SIGCOMM 2017).
 *
 * For each packet, a switch compares the queues of two random next hops and of its last choice for
 * that destination. The shortest wins, and a tie keeps the last choice. Waiting ACKs count, so
 * even one of them makes a flow look elsewhere.
 */
#include "scheme/lb/least.h"

struct drill_config {
    int64_t slots;
};

enum {
    CHOICES,
    CHANGES
};

static int drill_on_packet(const struct cw_self *self, struct cw_switch *sw,
                           struct cw_packet *packet, const struct cw_next_hops *hops)
{
    if (hops->count == 1)
        return hops->ports[0];
    const struct drill_config *config = self->config;
    /* A member of the group, counted from 1. */
    uint16_t *last = (uint16_t *)self->state + packet->dst % (uint32_t)config->slots;
    uint32_t best = *last - 1U;
    int64_t least = best < hops->count ? cw_switch_backlog(sw, hops->ports[best]) : INT64_MAX;
    self->counters[CHOICES]++;
    if (least == 0)
        return hops->ports[best];

    uint32_t samples[] = { cw_random_below(&sw->random, hops->count), 0 };
    samples[1] = cw_random_below(&sw->random, hops->count - 1);
    samples[1] += samples[1] >= samples[0];
    for (int i = 0; i < 2; i++) {
        int64_t queued = cw_switch_backlog(sw, hops->ports[samples[i]]);
        best = queued < least ? samples[i] : best;
        least = cw_min(least, queued);
    }
    self->counters[CHANGES] += *last && *last != best + 1;
    *last = (uint16_t)(best + 1);
    return hops->ports[best];
}

static size_t drill_state_size(const void *untyped, const struct cw_switch *sw)
{
    (void)sw;
    const struct drill_config *config = untyped;
    return sizeof(uint16_t) * (size_t)config->slots;
}

/* clang-format off */
static const struct cw_param drill_params[] = {
    { "slots", CW_PARAM_COUNT, offsetof(struct drill_config, slots), .preset = "1024", .min = "1",
      .max = "1048576",
      .help = "last choices that a switch remembers; destinations this far apart share one" },
    { 0 },
};
/* clang-format on */

static const struct cw_counter drill_counters[] = {
    [CHOICES] = CHOICES_COUNTER,
    [CHANGES] = { "changes", CW_COUNTER_SUM, "times that a sample beat the last choice" },
    { 0 },
};

const struct cw_scheme lb_drill = {
    .abi = CW_SCHEME_ABI,
    .name = "drill",
    .role = CW_ROLE_LB,
    .traits = CW_STEERS_IN_SWITCHES | CW_SPREADS,
    .summary = "each packet takes the shortest of two random queues and the last one used",
    .description =
        "Every switch compares two random next hops with its last choice for the destination, and "
        "takes the one with the fewest bytes queued. From Ghorbani et al., SIGCOMM 2017, in the "
        "form of conweave-ns3: without the paper's grouping of paths in an asymmetric fabric. Our "
        "own: the bound on the memory.",
    .params = drill_params,
    .config_size = sizeof(struct drill_config),
    .counters = drill_counters,
    .idle_reason = NO_CHOICES,
    .in_switch = {
        .state_size = drill_state_size,
        .on_packet = drill_on_packet,
        .kinds = 1 << CW_PACKET_DATA,
    },
};
