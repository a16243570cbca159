/*
 * RHCC (APNet 2024), reconstructed from its abstract: every rule and value is our own.
 *
 * Each receiver runs two loops. One throttles the CPU's memory traffic while the I/O controller
 * is nearly full and the NIC falls short of its rate. The other tells each sender its share of
 * what the host can take, before the NIC's buffer fills.
 */
#include "scheme/host/throttle.h"

/* A flow is active if it was seen in the last so many rate intervals. */
#define ACTIVE_INTERVALS 4

struct rhcc_config {
    bool throttle, pace;
    cw_time sample, release, drain, lifetime;
    int64_t samples_per_rate, queue, min_rate;
    double gain, high, low, early, target, eta, step;
};

struct rhcc {
    struct throttle cpu;
    cw_time calm_since; /* under `low` */
    int64_t n_samples;  /* in this rate interval */
    double rate_sum;
    /* This rate interval and those before: their starts, and the flows last seen in each. */
    cw_time starts[ACTIVE_INTERVALS];
    int64_t flows[ACTIVE_INTERVALS];
};

enum {
    RATE_CUTS = N_THROTTLE_COUNTERS
};

static void wake(const struct cw_self *self, struct cw_host *host)
{
    const struct rhcc_config *config = self->config;
    struct rhcc *rhcc = self->state;
    *rhcc = (struct rhcc){ .calm_since = self->now };
    for (int i = 0; i < ACTIVE_INTERVALS; i++)
        rhcc->starts[i] = self->now;
    host->flow_rate = host->line_rate;
    host->news_lifetime = config->pace ? config->lifetime : 0;
    *self->timer = self->now + config->sample;
}

static void rhcc_on_packet(const struct cw_self *self, struct cw_host *host,
                           struct cw_packet *packet, cw_time previous)
{
    (void)packet;
    struct rhcc *rhcc = self->state;
    if (*self->timer == CW_NEVER)
        wake(self, host);
    int age = 0;
    while (age < ACTIVE_INTERVALS && previous < rhcc->starts[age])
        age++;
    if (age < ACTIVE_INTERVALS)
        rhcc->flows[age]--;
    rhcc->flows[0]++;
}

static void adjust_cpu(const struct cw_self *self, struct cw_host *host)
{
    const struct rhcc_config *config = self->config;
    struct rhcc *rhcc = self->state;
    struct throttle *cpu = &rhcc->cpu;
    if (cpu->occupancy >= config->low)
        rhcc->calm_since = self->now;
    if (host->throttling)
        return;
    if (cpu->occupancy > config->high && cpu->rate < config->target * (double)host->line_rate &&
        cpu->level < TOP_LEVEL) {
        throttle_step(cpu, self, host, 1);
    } else if (self->now - rhcc->calm_since >= config->release && cpu->level > 0) {
        throttle_step(cpu, self, host, -1);
        rhcc->calm_since = self->now;
    }
}

/* A cut sets a share of what was drained, not of the last rate, so late feedback cannot compound.
 */
static void adjust_rate(const struct cw_self *self, struct cw_host *host, double n_flows)
{
    const struct rhcc_config *config = self->config;
    const struct rhcc *rhcc = self->state;
    int64_t rate;
    if (host->buffered > config->queue || rhcc->cpu.occupancy > config->early) {
        double drained = rhcc->rate_sum / (double)rhcc->n_samples;
        double to_empty = (double)host->buffered * 8 * CW_SECOND / (double)config->drain;
        double spare = config->eta * drained - to_empty;
        rate = cw_max(spare > 0 ? (int64_t)(spare / n_flows) : 0, config->min_rate);
        self->counters[RATE_CUTS]++;
    } else {
        rate = host->flow_rate + (int64_t)(config->step * (double)host->line_rate / n_flows);
    }
    host->flow_rate = cw_min(rate, host->line_rate);
}

/* False if the host is idle. */
static bool end_rate_interval(const struct cw_self *self, struct cw_host *host)
{
    const struct rhcc_config *config = self->config;
    struct rhcc *rhcc = self->state;
    int64_t n_flows = rhcc->flows[0];
    for (int i = ACTIVE_INTERVALS - 1; i > 0; i--) {
        n_flows += rhcc->flows[i];
        rhcc->flows[i] = rhcc->flows[i - 1];
        rhcc->starts[i] = rhcc->starts[i - 1];
    }
    if (config->pace)
        adjust_rate(self, host, (double)cw_max(n_flows, 1));
    rhcc->flows[0] = rhcc->n_samples = 0;
    /* A packet at this very instant has come before the timer. */
    rhcc->starts[0] = self->now + 1;
    rhcc->rate_sum = 0;
    return n_flows || host->buffered || host->throttling || rhcc->cpu.level;
}

static void rhcc_on_timer(const struct cw_self *self, struct cw_host *host)
{
    const struct rhcc_config *config = self->config;
    struct rhcc *rhcc = self->state;
    throttle_sample(&rhcc->cpu, self, host, config->gain, config->gain);
    if (config->throttle)
        adjust_cpu(self, host);
    rhcc->rate_sum += host->drain_rate;
    if (++rhcc->n_samples < config->samples_per_rate || end_rate_interval(self, host))
        *self->timer = self->now + config->sample;
}

static size_t rhcc_state_size(const void *config)
{
    (void)config;
    return sizeof(struct rhcc);
}

static bool rhcc_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    struct rhcc_config *config = untyped;
    derive_lines(&config->high, 85, network);
    derive_lines(&config->low, 72, network);
    derive_lines(&config->early, 88, network);
    /* The packet that is crossing counts too, and is no sign of trouble. */
    if (config->queue == CW_AUTO)
        config->queue = cw_max((int64_t)(16e3 * (double)network->host_rate / REFERENCE_HOST_RATE),
                               2 * (network->payload + network->header));
    return config->low <= config->high ||
           cw_fail(err, "rhcc.low (%g lines) is above rhcc.high (%g); lower it", config->low,
                   config->high);
}

#define FIELD(member) .offset = offsetof(struct rhcc_config, member)

/* clang-format off */
static const struct cw_param rhcc_params[] = {
    { "throttle", CW_PARAM_BOOL, FIELD(throttle), .preset = "on",
      .help = "the first loop: throttle the CPU's memory traffic" },
    { "pace", CW_PARAM_BOOL, FIELD(pace), .preset = "on",
      .help = "the second loop: tell the senders a rate, and the time spent in the host" },
    { "sample", CW_PARAM_TIME, FIELD(sample), .preset = "1us", .min = "10ns", .max = "1s",
      .help = "time between samples of the occupancy and the drained rate" },
    { "gain", CW_PARAM_REAL, FIELD(gain), .preset = "1/8", .min = "1/65536", .max = "1",
      .help = "weight of a sample in their averages" },
    { "high", CW_PARAM_REAL, FIELD(high), .preset = "auto", .min = "0",
      .help = "occupancy, in lines, above which the CPU is throttled; auto: 85/92 of the credits" },
    { "low", CW_PARAM_REAL, FIELD(low), .preset = "auto", .min = "0",
      .help = "occupancy below which it gets bandwidth back; auto: 72/92 of the credits" },
    { "target", CW_PARAM_REAL, FIELD(target), .preset = "0.95", .min = "0", .max = "1",
      .help = "no throttling while the NIC drains this share of its line rate" },
    { "release", CW_PARAM_TIME, FIELD(release), .preset = "150us", .max = "100s",
      .help = "time below `low` for each level that the CPU gets back" },
    { "rate_samples", CW_PARAM_COUNT, FIELD(samples_per_rate), .preset = "8", .min = "1",
      .max = "100000", .help = "samples in a rate interval; a flow counts as active for four intervals" },
    { "queue", CW_PARAM_BYTES, FIELD(queue), .preset = "auto", .max = "100GB",
      .help = "NIC buffer above which the rate is cut; auto: 16 KB per 100G, or two packets" },
    { "early", CW_PARAM_REAL, FIELD(early), .preset = "auto", .min = "0",
      .help = "occupancy above which it is cut too; auto: 88/92 of the credits" },
    { "eta", CW_PARAM_REAL, FIELD(eta), .preset = "0.95", .min = "0.01", .max = "1",
      .help = "a cut shares out this much of the drained rate" },
    { "drain", CW_PARAM_TIME, FIELD(drain), .preset = "32us", .min = "1ns", .max = "100s",
      .help = "less what empties the buffer in this time" },
    { "step", CW_PARAM_REAL, FIELD(step), .preset = "0.05", .min = "0.0001", .max = "1",
      .help = "share of the line rate that all flows together gain in a calm rate interval" },
    { "min_rate", CW_PARAM_RATE, FIELD(min_rate), .preset = "100M", .min = "1M", .max = "100000G",
      .help = "no cut goes below this" },
    { "lifetime", CW_PARAM_TIME, FIELD(lifetime), .preset = "1ms", .min = "1ns", .max = "100s",
      .help = "a sender forgets a rate that is this old" },
    { 0 },
};
/* clang-format on */

static const struct cw_counter rhcc_counters[] = {
    THROTTLE_COUNTERS,
    [RATE_CUTS] = { "rate_cuts", CW_COUNTER_SUM, "rate intervals that ended with a cut" },
    { 0 },
};

const struct cw_scheme host_rhcc = {
    .abi = CW_SCHEME_ABI,
    .name = "rhcc",
    .role = CW_ROLE_HOST,
    .summary = "throttle the CPU, and cap the senders before the NIC's buffer fills",
    .description =
        "A receiver watches the occupancy of its I/O controller. While that is nearly full and the "
        "NIC falls short of its rate, it throttles the CPU's memory traffic, a fifth at a time. Its "
        "ACKs also carry each flow's share of what the host can take, which caps any congestion "
        "control, and the time spent in the NIC's buffer, which is taken off the RTT. This is our "
        "reconstruction from the abstract of RHCC (APNet 2024), which names only the two loops: "
        "every rule and value is our own.",
    .params = rhcc_params,
    .config_size = sizeof(struct rhcc_config),
    .configure = rhcc_configure,
    .counters = rhcc_counters,
    .in_host = {
        .state_size = rhcc_state_size,
        .on_packet = rhcc_on_packet,
        .on_timer = rhcc_on_timer,
    },
};
