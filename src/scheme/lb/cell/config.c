/* The parameters and counters of the cell fabric. */
#include "base/units.h"
#include "scheme/lb/cell/state.h"
#include "scheme/recovery/timeouts.h"

#define MAX_STATE_BYTES 1e9

/* In base round trips. A gap must close before a NIC's timeout, and a pause must not close it. */
enum {
    RETRY_RTTS = 1,
    CREDIT_RTTS = 4,
    LOSSY_GAP_RTTS = 2,
    LOSSLESS_GAP_RTTS = 32,
};

static void derive(cw_time *setting, cw_time value)
{
    if (*setting == CW_AUTO)
        *setting = value;
}

bool cell_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    struct cell_config *config = untyped;
    if (network->multi_homed)
        return cw_fail(err,
                       "cell schedules each host's traffic at its one leaf, and some host here "
                       "is linked to several nodes; use another --lb or topology");
    double streams = (double)network->n_edges * network->n_classes;
    double bytes = streams * ((double)network->n_nodes * sizeof(struct voq) +
                              (double)network->n_hosts * sizeof(struct source));
    if (bytes > MAX_STATE_BYTES)
        return cw_fail(err,
                       "cell keeps a queue per leaf, host and class: %s here, over its limit of "
                       "1 GB; use fewer leaves, hosts or classes",
                       format_rounded((int64_t)bytes, DIM_BYTES).text);

    /* A packet waits for a request and a grant to cross all links but the two hosts'. */
    if (network->max_links > 2)
        config->added_rtt =
            config->latency + network->base_rtt / network->max_links * (network->max_links - 2);
    config->full_packet = network->payload + network->header;
    config->n_nodes = network->n_nodes;
    config->n_edges = network->n_edges;
    config->n_classes = network->n_classes;
    derive(&config->window, round_trips(network, 1));
    derive(&config->queue, round_trips(network, 1) / 2);
    derive(&config->retry, round_trips(network, RETRY_RTTS));
    derive(&config->credit_timeout, round_trips(network, CREDIT_RTTS));
    derive(&config->reassembly_timeout,
           round_trips(network, network->lossless ? LOSSLESS_GAP_RTTS : LOSSY_GAP_RTTS));
    return true;
}

#define FIELD(member) .offset = offsetof(struct cell_config, member)

/* clang-format off */
const struct cw_param cell_params[] = {
    { "size", CW_PARAM_BYTES, FIELD(size), .preset = "256B", .min = "16B", .max = "32KiB",
      .help = "most bytes of a packet in one cell" },
    { "header", CW_PARAM_BYTES, FIELD(header), .preset = "16B", .max = "1KiB",
      .help = "what each cell adds on the wire" },
    { "latency", CW_PARAM_TIME, FIELD(latency), .preset = "1us", .max = "1s",
      .help = "added to each packet that crosses the fabric, for cutting and reassembly" },
    { "credit", CW_PARAM_BYTES, FIELD(credit), .preset = "4KB", .min = "256B", .max = "1MiB",
      .help = "bytes of packets that one grant lets go" },
    { "speedup", CW_PARAM_REAL, FIELD(speedup), .preset = "1.05", .min = "0.1", .max = "16",
      .help = "a port grants credit at this multiple of its rate" },
    { "queue", CW_PARAM_TIME, FIELD(queue), .preset = "auto", .max = "100000s",
      .help = "grants slow at this backlog of a port and stop at twice it; auto: half a round trip" },
    { "window", CW_PARAM_TIME, FIELD(window), .preset = "auto", .max = "100000s",
      .help = "most credit that a port has out, as time at its rate; auto: a round trip" },
    { "control_bytes", CW_PARAM_BYTES, FIELD(control_bytes), .preset = "16B", .min = "1B",
      .max = "1KiB", .help = "a request or grant on the wire" },
    { "retry", CW_PARAM_TIME, FIELD(retry), .preset = "auto", .min = "1ns", .max = "100000s",
      .help = "a queue asks again after this long without a grant; auto: a round trip" },
    { "retries", CW_PARAM_COUNT, FIELD(retries), .preset = "32", .min = "1", .max = "10000",
      .help = "unanswered repeats after which a queue's packets are dropped" },
    { "credit_timeout", CW_PARAM_TIME, FIELD(credit_timeout), .preset = "auto", .min = "1ns",
      .max = "100000s",
      .help = "credit that brought no cells leaves the window after this; auto: 4 round trips" },
    { "reassembly_timeout", CW_PARAM_TIME, FIELD(reassembly_timeout), .preset = "auto",
      .min = "1ns", .max = "100000s",
      .help = "wait for a missing cell, which late ones double; auto: 2 round trips, or 32 if "
              "nothing is lost" },
    { 0 },
};

const struct cw_counter cell_counters[] = {
    [CELLS] = { "cells", CW_COUNTER_SUM, "cells that left an ingress leaf" },
    [REQUESTS] = { "requests", CW_COUNTER_SUM, "requests for credit" },
    [GRANTS] = { "grants", CW_COUNTER_SUM, "credits granted" },
    [REPEATED_REQUESTS] = { "repeated_requests", CW_COUNTER_SUM, "requests sent again" },
    [EXPIRED_CREDITS] = { "expired_credits", CW_COUNTER_SUM, "credits whose cells were overdue" },
    [INCOMPLETE_PACKETS] = { "incomplete_packets", CW_COUNTER_SUM,
                             "packets dropped for a cell that was lost or late" },
    [LATE_CELLS] = { "late_cells", CW_COUNTER_SUM, "cells of a packet that had been dropped" },
    [FLUSHED_PACKETS] = { "flushed_packets", CW_COUNTER_SUM,
                          "packets dropped because their egress leaf did not answer" },
    [PEAK_VOQ] = { "peak_voq_bytes", CW_COUNTER_PEAK, "most bytes in one virtual output queue" },
    [PEAK_REASSEMBLY] = { "peak_reassembly_bytes", CW_COUNTER_PEAK,
                          "most bytes in reassembly for one host" },
    { 0 },
};
/* clang-format on */
