#include "run/presets.h"

#include <strings.h>

#include "base/array.h"
#include "base/suggest.h"

static const struct preset_value no_values[] = { { 0 } };

static const struct preset_value conweave_values[] = {
    { "packet.header", "48B" },
    { "packet.ack", "60B" },
    { "hash", "ns3" },
    { "switch.buffer", "9MiB" },
    { "pfc.hysteresis", "1B" },
    { "recovery", "gbn" },
    { "gbn.timeout", "4ms" },
    { "gbn.nack_interval", "4us" },
    { "irn.timeout_low", "100us" },
    { "irn.timeout_high", "320us" },
    { "letflow.gap", "100us" },
    { "conga.gap", "100us" },
    { "conga.decay", "50us" },
    { "conga.age", "500us" },
    { "conweave.reply", "4us" },
    { "conweave.ban", "8us" },
    { "conweave.flush", "32us" },
    { "conweave.wait", "500us" },
    { "conweave.expiry", "1ms" },
    { "compat.whole_ns", "on" },
    { "compat.pause_lapse", "5us" },
    { "compat.cnp_in_ack", "on" },
    { "compat.reordering_marks", "on" },
    { "compat.ns3_ports", "on" },
    { "compat.irn_resend_all", "on" },
    { "compat.free_holding", "on" },
    { 0 },
};

static const struct preset_value hpcc_values[] = {
    { "cc", "hpcc" },
    { "packet.header", "48B" },
    { "packet.ack", "60B" },
    { "hash", "ns3" },
    { "switch.buffer", "32MiB" },
    { "pfc.alpha", "1/8" },
    { "recovery", "gbn" },
    { "compat.whole_ns", "on" },
    { "compat.cnp_in_ack", "on" },
    { "compat.ns3_ports", "on" },
    { 0 },
};

static const struct preset_value uet_values[] = {
    { "packet.payload", "4086B" },
    { "packet.header", "64B" },
    { "packet.ack", "64B" },
    { "lb", "reps" },
    { "cc", "nscc" },
    { "recovery", "sack" },
    { "pfc", "off" },
    { "trim", "on" },
    { "nic.ack_every", "4" },
    { 0 },
};

/* So small a share of so large a pool is a fixed threshold: pause at 60 KB, resume at 48 KB. */
static const struct preset_value htsim_roce_values[] = {
    { "packet.payload", "4000B" }, { "packet.header", "64B" },
    { "packet.ack", "64B" },       { "cc", "none" },
    { "recovery", "gbn" },         { "ecn", "off" },
    { "switch.buffer", "3400MB" }, { "pfc.alpha", "1/65536" },
    { "pfc.hysteresis", "12KB" },  { 0 },
};

/* Their header always has room for five records, and is no longer for holding them. */
static const struct preset_value ns3_hpcc_values[] = {
    { "packet.header", "90B" },
    { "packet.ack", "94B" },
    { "packet.telemetry", "0B" },
    { "compat.hpcc_rounding", "1" },
    { 0 },
};

static const struct preset_value ns3_timely_values[] = {
    { "packet.header", "56B" },
    { "timely.t_low", "50us" },
    { "timely.t_high", "500us" },
    { "timely.min_rtt", "20us" },
    { 0 },
};

static const struct preset_variant ns3_variants[] = {
    { "hpcc", ns3_hpcc_values },
    { "timely", ns3_timely_values },
    { 0 },
};

static const struct preset presets[] = {
    { "none", "the defaults, which are physically right and derived from the fabric", no_values,
      NULL },
    { "conweave", "the settings of conweave-ns3, with the artefacts that agreement needs",
      conweave_values, ns3_variants },
    { "hpcc", "the settings of the HPCC ns-3 simulator, with the artefacts that agreement needs",
      hpcc_values, ns3_variants },
    { "uet", "Ultra Ethernet as in uet-htsim: REPS, NSCC, selective ACKs and trimming", uet_values,
      NULL },
    { "htsim-roce", "RoCE as in uet-htsim: PFC and go-back-N, with no congestion control",
      htsim_roce_values, NULL },
};

const struct preset *preset_at(size_t index)
{
    return index < ARRAY_COUNT(presets) ? &presets[index] : NULL;
}

const struct preset *preset_find(const char *name, struct cw_error *err)
{
    struct suggestion suggestion = { .typed = name };
    for (size_t i = 0; i < ARRAY_COUNT(presets); i++) {
        if (strcasecmp(presets[i].name, name) == 0)
            return &presets[i];
        suggestion_offer(&suggestion, presets[i].name);
    }
    cw_fail(err, "no preset '%.60s'%s; `closwork list` shows them", name, suggestion.hint);
    return NULL;
}
