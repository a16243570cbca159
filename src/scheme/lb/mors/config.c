#include "base/units.h"
#include "scheme/lb/mors/protocol.h"

#define FIELD(member) .offset = offsetof(struct mors_config, member)

/* clang-format off */
const struct cw_param mors_params[] = {
    { "slot", CW_PARAM_TIME, FIELD(slot), .preset = "100us", .min = "1us", .max = "1s",
      .help = "time resolution; a period should span from 20 slots to a third of the history" },
    { "history", CW_PARAM_COUNT, FIELD(history), .preset = "1024", .min = "16", .max = "16384",
      .help = "slots remembered, and slots forecast" },
    { "analysis", CW_PARAM_COUNT, FIELD(analysis), .preset = "64", .min = "1", .max = "1e6",
      .help = "slots from one search for periods to the next" },
    { "r_min", CW_PARAM_REAL, FIELD(r_min), .preset = "0.6", .min = "0", .max = "1",
      .help = "autocorrelation that counts as periodic" },
    { "int_gap", CW_PARAM_TIME, FIELD(int_gap), .preset = "auto", .max = "100s",
      .help = "least time between a flow's packets with telemetry; auto: half a slot" },
    { "probe_gap", CW_PARAM_TIME, FIELD(probe_gap), .preset = "auto", .min = "1us", .max = "100s",
      .help = "a link unseen for so long is probed; auto: 2 slots" },
    { "burst_gap", CW_PARAM_TIME, FIELD(burst_gap), .preset = "auto", .max = "100s",
      .help = "silence that ends a burst; auto: 2 slots" },
    { "min_bytes", CW_PARAM_BYTES, FIELD(min_bytes), .preset = "256KB",
      .help = "smaller bursts are not planned" },
    { "t_report", CW_PARAM_TIME, FIELD(t_report), .preset = "20us", .max = "100s",
      .help = "from a host to the planner, if above signal_delay" },
    { "t_ctl", CW_PARAM_TIME, FIELD(t_ctl), .preset = "20us", .max = "100s",
      .help = "from the planner to a host, likewise" },
    { "max_paths", CW_PARAM_COUNT, FIELD(max_paths), .preset = "64", .min = "2", .max = "1024",
      .help = "candidates for each flow" },
    { "hysteresis", CW_PARAM_REAL, FIELD(hysteresis), .preset = "0.05", .min = "0", .max = "100",
      .help = "relative gain in quality that a move needs" },
    { "learn", CW_PARAM_BOOL, FIELD(learn), .preset = "off",
      .help = "find each port's path with probes instead of computing the switches' hash" },
    { "forecast", CW_PARAM_CHOICE, FIELD(forecast), .preset = "periodic",
      .choices = "periodic|snapshot",
      .help = "ablation: with snapshot, a link's future is its last observed slot" },
    { "predict", CW_PARAM_BOOL, FIELD(predict), .preset = "on",
      .help = "ablation: if off, a burst is planned only once it has begun" },
    { "oracle", CW_PARAM_BOOL, FIELD(oracle), .preset = "off",
      .help = "read the links' counters directly in every slot, as no real planner can" },
    { 0 },
};

const struct cw_counter mors_counters[] = {
    [MORS_BURSTS] = { "bursts", .help = "bursts of at least min_bytes" },
    [MORS_PREDICTED_BURSTS] = { "predicted_bursts", .help = "those that had been forecast" },
    [MORS_PERIODS] = { "periods", CW_COUNTER_TIME, "their flows' periods, summed" },
    [MORS_START_ERROR] = { "start_error", CW_COUNTER_TIME,
                           "the absolute errors of their forecast starts, summed" },
    [MORS_MOVES] = { "moves", .help = "changes of port ordered" },
    [MORS_DRAINS] = { "drains", .help = "those that waited for packets in flight" },
    [MORS_DRAIN_TIME] = { "drain_time", CW_COUNTER_TIME, "spent on that, by all flows" },
    [MORS_LINK_PERIODS] = { "link_periods", CW_COUNTER_PEAK,
                            "the most links with a periodic background at one time" },
    [MORS_BACKGROUND_BYTES] = { "background_bytes",
                                .help = "others' traffic, in the slots of links where a forecast was checked" },
    [MORS_FORECAST_ERROR_BYTES] = { "forecast_error_bytes",
                                    .help = "the absolute errors of those forecasts, made 10 slots ahead" },
    [MORS_PROBES] = { "probes", .help = "probes sent" },
    [MORS_DATA_BYTES] = { "data_bytes", .help = "sent by the flows that it manages, with headers" },
    [MORS_TELEMETRY_BYTES] = { "telemetry_bytes", .help = "probes sent, and records delivered" },
    [MORS_SIGNAL_BYTES] = { "signal_bytes", .help = "bodies of reports and orders, which use no link" },
    [MORS_REBUILDS] = { "rebuilds", .help = "tables of ports that telemetry proved wrong" },
    [MORS_EXCLUSIONS] = { "exclusions", .help = "times that a link lost three probes in a row" },
    { 0 },
};
/* clang-format on */

bool mors_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    struct mors_config *config = untyped;
    if (config->int_gap == CW_AUTO)
        config->int_gap = config->slot / 2;
    if (config->probe_gap == CW_AUTO)
        config->probe_gap = 2 * config->slot;
    if (config->burst_gap == CW_AUTO)
        config->burst_gap = 2 * config->slot;
    config->report_lag = cw_max(config->t_report, network->signal_delay);
    config->order_lag = cw_max(config->t_ctl, network->signal_delay);
    config->probe_trip = config->order_lag + network->base_rtt + config->report_lag;
    config->payload = network->payload;
    config->header = network->header;
    config->record_bytes = network->record_bytes;
    if (config->report_lag > config->slot * config->history / 2)
        return cw_fail(err,
                       "mors: reports take %s, over half of the history; raise mors.slot or "
                       "mors.history, or lower mors.t_report and signal_delay",
                       format_exact(config->report_lag, DIM_TIME).text);
    return true;
}
