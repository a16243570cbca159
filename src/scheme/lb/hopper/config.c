#include "scheme/lb/hopper/state.h"

#define SMALL_PROBE_BYTES 64

#define FIELD(member) .offset = offsetof(struct hopper_config, member)

/* clang-format off */
const struct cw_param hopper_params[] = {
    { "th_probe", CW_PARAM_REAL, FIELD(th_probe), .preset = "1.5", .min = "1", .max = "1000",
      .help = "probe other paths when the average RTT is above this, in base RTTs" },
    { "th_cong", CW_PARAM_REAL, FIELD(th_cong), .preset = "2.5", .min = "1", .max = "1000",
      .help = "try to move when it is above this, in base RTTs" },
    { "ttl_probe", CW_PARAM_REAL, FIELD(ttl_probe), .preset = "4", .min = "0.01", .max = "1000",
      .help = "how long a probe's result is fresh, in base RTTs" },
    { "delta", CW_PARAM_REAL, FIELD(delta), .preset = "0.8", .min = "0.01", .max = "1",
      .help = "move only to a path whose RTT is under this share of the average" },
    { "probes", CW_PARAM_COUNT, FIELD(probes), .preset = "2", .min = "1", .max = "8",
      .help = "ports probed at a time" },
    { "alpha", CW_PARAM_REAL, FIELD(alpha), .preset = "1", .min = "1/1024", .max = "1",
      .help = "weight of a new sample in the average RTT" },
    { "hold_gain", CW_PARAM_REAL, FIELD(hold_gain), .preset = "1", .min = "0", .max = "100",
      .help = "pause before a move, as a multiple of the gap between the two paths' RTTs" },
    { "probe_bytes", CW_PARAM_BYTES, FIELD(probe_bytes), .preset = "auto", .min = "1B",
      .max = "1MB", .help = "payload of a probe; auto: 64 B, or 10 KB with chunks" },
    { "qp_setup", CW_PARAM_TIME, FIELD(qp_setup), .preset = "0", .max = "100s",
      .help = "time to make a probe's queue pair, before the probe can leave" },
    HOST_PARAMS(FIELD),
    { "adaptive_thresholds", CW_PARAM_BOOL, FIELD(adaptive_thresholds), .preset = "off",
      .help = "learn the base RTT and both thresholds, for each destination switch" },
    { "more_probes", CW_PARAM_BOOL, FIELD(more_probes), .preset = "off",
      .help = "double the probes after a refused move; pause them if all paths are alike" },
    { "ecn_fusion", CW_PARAM_BOOL, FIELD(ecn_fusion), .preset = "off",
      .help = "also probe and move on ECN marks, and discard probes that return marked" },
    { "map_repair", CW_PARAM_BOOL, FIELD(map_repair), .preset = "off",
      .help = "with ports=profiled, replace a port that loses probes or keeps disappointing" },
    { "coordinate", CW_PARAM_BOOL, FIELD(coordinate), .preset = "off",
      .help = "with ports=profiled, a collective's queue pairs between two leaves share a table" },
    { 0 },
};
/* clang-format on */

const struct cw_counter hopper_counters[] = {
    [PROBES] = { "probes", CW_COUNTER_SUM, "probes asked for" },
    [PROBE_REPLIES] = { "probe_replies", CW_COUNTER_SUM, "probes answered while their flow lived" },
    [MOVES] = { "moves", CW_COUNTER_SUM, "moves to a path that a probe found better" },
    [REFUSED_MOVES] = { "refused_moves", CW_COUNTER_SUM, "times that no path was enough better" },
    [TIMEOUT_MOVES] = { "timeout_moves", CW_COUNTER_SUM, "moves after a timeout" },
    [HOLD_TIME] = { "hold_time", CW_COUNTER_TIME, "spent waiting to move, by all flows" },
    [PREDICTIONS] = { "predictions", CW_COUNTER_SUM,
                      "RTTs predicted for a path's last packet, and later measured" },
    [PREDICTION_ERROR] = { "prediction_error", CW_COUNTER_TIME, "their absolute errors, summed" },
    [LOW_PREDICTIONS] = { "low_predictions", CW_COUNTER_SUM,
                          "those below the true RTT, which risk reordering" },
    [PROBE_PAUSES] = { "probe_pauses", CW_COUNTER_SUM, "more_probes: all paths looked alike" },
    [MARKED_PROBES] = { "marked_probes", CW_COUNTER_SUM, "ecn_fusion: probes discarded" },
    [REPAIRED_PORTS] = { "repaired_ports", CW_COUNTER_SUM, "map_repair: ports replaced" },
    { 0 },
};

bool hopper_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    struct hopper_config *config = untyped;
    if (config->ecn_fusion && !network->ecn)
        return cw_fail(err, "hopper.ecn_fusion needs switches that mark packets; set ecn=on");
    if (config->map_repair && config->ports != PORTS_PROFILED)
        return cw_fail(err, "hopper.map_repair has no map to repair; set hopper.ports=profiled");
    if (config->coordinate && config->ports != PORTS_PROFILED)
        return cw_fail(err, "hopper.coordinate must know which ports share a path; set "
                            "hopper.ports=profiled");
    if (config->coordinate && config->map_repair)
        return cw_fail(err, "hopper.map_repair draws ports whose paths hopper.coordinate cannot "
                            "know; turn one of them off");
    if (config->probe_bytes == CW_AUTO)
        config->probe_bytes = config->chunk.bytes ? CHUNK_PROBE_BYTES : SMALL_PROBE_BYTES;
    chunks_configure(&config->chunk, config->probe_bytes, network);
    config->extended = config->adaptive_thresholds || config->more_probes || config->ecn_fusion ||
                       config->map_repair || config->coordinate;
    return true;
}
