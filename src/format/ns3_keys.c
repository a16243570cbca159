#include "format/ns3_keys.h"

#include <strings.h>

static const char *const on_off[NS3_N_MODES] = { "off", "on" };
static const char *const recoveries[NS3_N_MODES] = { "gbn", "irn" };
static const char *const congestion_controls[NS3_N_MODES] = {
    [1] = "dcqcn",
    [3] = "hpcc",
    [7] = "timely",
    [8] = "dctcp",
};
static const char *const load_balancers[NS3_N_MODES] = {
    [0] = "ecmp", [2] = "drill", [3] = "conga", [6] = "letflow", [9] = "conweave",
};

/* clang-format off */
#define MICROSECONDS .dimension = DIM_TIME, .unit = CW_US
#define RATE .dimension = DIM_RATE, .unit = 1
#define COUNT .dimension = DIM_COUNT
#define CONWEAVE .conweave_only = true
#define WHEN(setting, values) .when = { setting, values }
#define WITH_DCQCN WHEN("cc", "dcqcn")
#define WITH_HPCC WHEN("cc", "hpcc")
#define WITH_TIMELY WHEN("cc", "timely")
#define WITH_DCTCP WHEN("cc", "dctcp")
#define WITH_CONWEAVE WHEN("lb", "conweave"), CONWEAVE

const struct ns3_key ns3_keys[] = {
    { "TOPOLOGY_FILE", NS3_FILE, .setting = "topology" },
    { "FLOW_FILE", NS3_FILE, .setting = "flows" },
    { "RANDOM_SEED", NS3_QUANTITY, "seed", COUNT, CONWEAVE },
    { "SIMULATOR_STOP_TIME", NS3_QUANTITY, "until", DIM_TIME, CW_SECOND, WHEN("preset", "hpcc") },
    { "SIMULATOR_STOP_TIME", NS3_NO_EFFECT, WHEN("preset", "conweave") },
    { "CC_MODE", NS3_MODE, "cc", .names = congestion_controls, .if_absent = "dcqcn" },
    { "LB_MODE", NS3_MODE, "lb", .names = load_balancers, CONWEAVE },
    { "ENABLE_PFC", NS3_MODE, "pfc", .names = on_off, CONWEAVE },
    { "ENABLE_IRN", NS3_IRN, "recovery", .names = recoveries, CONWEAVE },

    { "PACKET_PAYLOAD_SIZE", NS3_QUANTITY, "packet.payload", DIM_BYTES, .unit = 1 },
    { "ERROR_RATE_PER_LINK", NS3_REAL, .setting = "link.loss" },
    { "LINK_DOWN", NS3_LINK_DOWN, .setting = "faults" },
    { "FLOWGEN_START_TIME", NS3_READ_ALONG, CONWEAVE },

    { "BUFFER_SIZE", NS3_BUFFER, "switch.buffer", DIM_BYTES, .unit = 1 << 20 },
    { "PAUSE_TIME", NS3_QUANTITY, "compat.pause_lapse", MICROSECONDS, WHEN("preset", "conweave") },
    { "PAUSE_TIME", NS3_NO_EFFECT, WHEN("preset", "hpcc") },
    { "ENABLE_QCN", NS3_MODE, "ecn", .names = on_off },
    { "KMIN_MAP", NS3_ECN_MAP, .setting = "ecn.kmin" },
    { "KMAX_MAP", NS3_ECN_MAP, .setting = "ecn.kmax" },
    { "PMAX_MAP", NS3_ECN_MAP, .setting = "ecn.pmax" },

    { "HAS_WIN", NS3_WINDOW, .setting = "nic.window" },
    { "VAR_WIN", NS3_WINDOW, .setting = "nic.window" },
    { "L2_ACK_INTERVAL", NS3_ACK_INTERVAL, "nic.ack_every", DIM_BYTES, .unit = 1 },
    { "GLOBAL_T", NS3_FIXED, .text = "1" },
    { "RATE_BOUND", NS3_FIXED, .text = "1" },
    { "L2_BACK_TO_ZERO", NS3_FIXED, .text = "0" },
    { "ACK_HIGH_PRIO", NS3_FIXED, .text = "1", WHEN("preset", "hpcc") },
    { "ACK_HIGH_PRIO", NS3_NO_EFFECT, WHEN("preset", "conweave") },

    { "RATE_AI", NS3_QUANTITY, "dcqcn.ai", RATE, WITH_DCQCN },
    { "RATE_HAI", NS3_QUANTITY, "dcqcn.hai", RATE, WITH_DCQCN },
    { "MIN_RATE", NS3_QUANTITY, "dcqcn.min_rate", RATE, WITH_DCQCN },
    { "EWMA_GAIN", NS3_REAL, "dcqcn.g", WITH_DCQCN },
    { "ALPHA_RESUME_INTERVAL", NS3_QUANTITY, "dcqcn.alpha_period", MICROSECONDS, WITH_DCQCN },
    { "RATE_DECREASE_INTERVAL", NS3_QUANTITY, "dcqcn.cut_period", MICROSECONDS, WITH_DCQCN },
    { "RP_TIMER", NS3_QUANTITY, "dcqcn.increase_period", MICROSECONDS, WITH_DCQCN },
    { "FAST_RECOVERY_TIMES", NS3_QUANTITY, "dcqcn.fast_recovery", COUNT, WITH_DCQCN },
    { "CLAMP_TARGET_RATE", NS3_MODE, "dcqcn.clamp_target", .names = on_off, WITH_DCQCN },

    { "RATE_AI", NS3_QUANTITY, "hpcc.ai", RATE, WITH_HPCC },
    { "MIN_RATE", NS3_QUANTITY, "hpcc.min_rate", RATE, WITH_HPCC },
    { "U_TARGET", NS3_REAL, "hpcc.target", WITH_HPCC },
    { "MI_THRESH", NS3_QUANTITY, "hpcc.additive_rounds", COUNT, WITH_HPCC },
    { "INT_MULTI", NS3_QUANTITY, "compat.hpcc_rounding", COUNT, WITH_HPCC },
    { "FAST_REACT", NS3_MODE, "hpcc.fast_react", .names = on_off, WITH_HPCC },
    { "HAS_WIN", NS3_WINDOW, "hpcc.window", WITH_HPCC },
    { "VAR_WIN", NS3_WINDOW, "hpcc.window", WITH_HPCC },
    { "MULTI_RATE", NS3_FIXED, .text = "0", WITH_HPCC },
    { "SAMPLE_FEEDBACK", NS3_FIXED, .text = "0", WITH_HPCC },

    { "RATE_AI", NS3_QUANTITY, "timely.ai", RATE, WITH_TIMELY },
    { "RATE_HAI", NS3_QUANTITY, "timely.hai", RATE, WITH_TIMELY },
    { "MIN_RATE", NS3_QUANTITY, "timely.min_rate", RATE, WITH_TIMELY },

    { "DCTCP_RATE_AI", NS3_QUANTITY, "dctcp.ai", RATE, WITH_DCTCP },
    { "MIN_RATE", NS3_QUANTITY, "dctcp.min_rate", RATE, WITH_DCTCP },
    { "EWMA_GAIN", NS3_REAL, "dctcp.g", WITH_DCTCP },
    { "HAS_WIN", NS3_WINDOW, "dctcp.window", WITH_DCTCP },
    { "VAR_WIN", NS3_WINDOW, "dctcp.window", WITH_DCTCP },

    { "CONWEAVE_REPLY_TIMEOUT_EXTRA", NS3_QUANTITY, "conweave.reply", MICROSECONDS, WITH_CONWEAVE },
    { "CONWEAVE_PATH_PAUSE_TIME", NS3_QUANTITY, "conweave.ban", MICROSECONDS, WITH_CONWEAVE },
    { "CONWEAVE_EXTRA_VOQ_FLUSH_TIME", NS3_QUANTITY, "conweave.flush", MICROSECONDS,
      WITH_CONWEAVE },
    { "CONWEAVE_DEFAULT_VOQ_WAITING_TIME", NS3_QUANTITY, "conweave.wait", MICROSECONDS,
      WITH_CONWEAVE },
    { "CONWEAVE_TX_EXPIRY_TIME", NS3_QUANTITY, "conweave.expiry", MICROSECONDS, WITH_CONWEAVE },

    { "USE_DYNAMIC_PFC_THRESHOLD", .use = NS3_NO_EFFECT },
    { "L2_CHUNK_SIZE", .use = NS3_NO_EFFECT },
    { "PINT_LOG_BASE", .use = NS3_NO_EFFECT },
    { "PINT_PROB", .use = NS3_NO_EFFECT },
    { "ENABLE_TRACE", .use = NS3_NO_EFFECT },
    { "TRACE_FILE", .use = NS3_NO_EFFECT },
    { "TRACE_OUTPUT_FILE", .use = NS3_NO_EFFECT },
    { "FCT_OUTPUT_FILE", .use = NS3_NO_EFFECT },
    { "PFC_OUTPUT_FILE", .use = NS3_NO_EFFECT },
    { "QLEN_MON_FILE", .use = NS3_NO_EFFECT },
    { "QLEN_MON_START", .use = NS3_NO_EFFECT },
    { "QLEN_MON_END", .use = NS3_NO_EFFECT },
    { "LOAD", NS3_NO_EFFECT, CONWEAVE },
    { "FLOWGEN_STOP_TIME", NS3_NO_EFFECT, CONWEAVE },
    { "FLOW_INPUT_FILE", NS3_NO_EFFECT, CONWEAVE },
    { "CNP_OUTPUT_FILE", NS3_NO_EFFECT, CONWEAVE },
    { "UPLINK_MON_FILE", NS3_NO_EFFECT, CONWEAVE },
    { "CONN_MON_FILE", NS3_NO_EFFECT, CONWEAVE },
    { "VOQ_MON_FILE", NS3_NO_EFFECT, CONWEAVE },
    { "VOQ_MON_DETAIL_FILE", NS3_NO_EFFECT, CONWEAVE },
    { "EST_ERROR_MON_FILE", NS3_NO_EFFECT, CONWEAVE },
    { "SW_MONITORING_INTERVAL", NS3_NO_EFFECT, CONWEAVE },
    { 0 },
};
/* clang-format on */

const struct ns3_key *ns3_key_find(const char *name)
{
    for (const struct ns3_key *key = ns3_keys; key->name; key++)
        if (strcasecmp(key->name, name) == 0)
            return key;
    return NULL;
}
