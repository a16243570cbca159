/*
 * hostCC (Agarwal et al., SIGCOMM 2023).
 *
 * A receiver throttles the CPU while the I/O controller is congested and the NIC is short of its
 * target, and relents only when neither is so. While congested it also marks packets, so that the
 * senders' own congestion control reacts.
 */
#include "scheme/host/throttle.h"

/* Of the target. Below it, with an empty buffer, the host is idle and sampling stops. */
#define IDLE_RATE 0.001

struct hostcc_config {
    bool throttle, mark;
    cw_time sample, release;
    double threshold, target, occupancy_gain, rate_gain;
};

struct hostcc {
    struct throttle cpu;
    cw_time next_release;
};

enum {
    MARKS = N_THROTTLE_COUNTERS
};

static void hostcc_on_packet(const struct cw_self *self, struct cw_host *host,
                             struct cw_packet *packet, cw_time previous)
{
    (void)host, (void)previous;
    const struct hostcc_config *config = self->config;
    const struct hostcc *hostcc = self->state;
    if (*self->timer == CW_NEVER)
        *self->timer = self->now + config->sample;
    if (config->mark && hostcc->cpu.occupancy > config->threshold) {
        packet->flags |= CW_FLAG_MARKED;
        self->counters[MARKS]++;
    }
}

static void adjust_cpu(const struct cw_self *self, struct cw_host *host, double target)
{
    const struct hostcc_config *config = self->config;
    struct hostcc *hostcc = self->state;
    struct throttle *cpu = &hostcc->cpu;
    if (cpu->occupancy > config->threshold && cpu->rate < target && cpu->level < TOP_LEVEL) {
        throttle_step(cpu, self, host, 1);
        /* The top level stops the program altogether. */
        if (cpu->level == TOP_LEVEL)
            host->cpu_share = 0;
    } else if (cpu->occupancy < config->threshold && cpu->rate > target && cpu->level > 0 &&
               self->now >= hostcc->next_release) {
        throttle_step(cpu, self, host, -1);
        hostcc->next_release = self->now + config->release;
    }
}

static void hostcc_on_timer(const struct cw_self *self, struct cw_host *host)
{
    const struct hostcc_config *config = self->config;
    struct throttle *cpu = &((struct hostcc *)self->state)->cpu;
    double target = config->target * (double)host->line_rate;
    throttle_sample(cpu, self, host, config->occupancy_gain, config->rate_gain);
    if (config->throttle && !host->throttling)
        adjust_cpu(self, host, target);
    if (host->buffered || cpu->rate > IDLE_RATE * target)
        *self->timer = self->now + config->sample;
    else
        cpu->occupancy = cpu->rate = 0;
}

static size_t hostcc_state_size(const void *config)
{
    (void)config;
    return sizeof(struct hostcc);
}

static bool hostcc_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    (void)err;
    struct hostcc_config *config = untyped;
    derive_lines(&config->threshold, 70, network);
    return true;
}

#define FIELD(member) .offset = offsetof(struct hostcc_config, member)

/* clang-format off */
static const struct cw_param hostcc_params[] = {
    { "throttle", CW_PARAM_BOOL, FIELD(throttle), .preset = "on",
      .help = "throttle the CPU's memory traffic" },
    { "mark", CW_PARAM_BOOL, FIELD(mark), .preset = "on",
      .help = "give packets an ECN mark while the occupancy is above the threshold" },
    { "sample", CW_PARAM_TIME, FIELD(sample), .preset = "1us", .min = "10ns", .max = "1s",
      .help = "time between samples of the occupancy and the drained rate" },
    { "threshold", CW_PARAM_REAL, FIELD(threshold), .preset = "auto", .min = "0",
      .help = "occupancy, in lines, above which the host is congested; auto: 70/92 of the credits" },
    { "target", CW_PARAM_REAL, FIELD(target), .preset = "0.84", .min = "0.01", .max = "1",
      .help = "share of the line rate that the NIC is due" },
    { "occupancy_gain", CW_PARAM_REAL, FIELD(occupancy_gain), .preset = "1/8", .min = "1/65536",
      .max = "1", .help = "weight of a sample in the average occupancy" },
    { "rate_gain", CW_PARAM_REAL, FIELD(rate_gain), .preset = "1/256", .min = "1/65536",
      .max = "1", .help = "weight of a sample in the average rate" },
    { "release", CW_PARAM_TIME, FIELD(release), .preset = "150us", .max = "100s",
      .help = "least time between two levels that the CPU gets back" },
    { 0 },
};
/* clang-format on */

static const struct cw_counter hostcc_counters[] = {
    THROTTLE_COUNTERS,
    [MARKS] = { "marks", CW_COUNTER_SUM, "packets that a receiver marked" },
    { 0 },
};

const struct cw_scheme host_hostcc = {
    .abi = CW_SCHEME_ABI,
    .name = "hostcc",
    .role = CW_ROLE_HOST,
    .summary = "throttle the CPU, and mark packets while the host is congested",
    .description =
        "While its I/O controller's occupancy is above a threshold, a receiver gives packets ECN "
        "marks; if the NIC is also short of its target rate, it throttles the CPU's memory traffic, "
        "and at the top level stops it. The CPU gets a level back only when the occupancy is low "
        "and the target is met. From Agarwal et al., SIGCOMM 2023, which is for TCP; the thresholds "
        "and gains are those of its code. The sampling interval, the share that each level takes, "
        "and the use with RDMA are our own.",
    .params = hostcc_params,
    .config_size = sizeof(struct hostcc_config),
    .configure = hostcc_configure,
    .counters = hostcc_counters,
    .in_host = {
        .state_size = hostcc_state_size,
        .on_packet = hostcc_on_packet,
        .on_timer = hostcc_on_timer,
    },
};
