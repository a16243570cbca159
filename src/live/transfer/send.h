/* Sends a file to `closwork recv`, under the schemes that the simulator runs. */
#ifndef LIVE_TRANSFER_SEND_H
#define LIVE_TRANSFER_SEND_H

#include "live/transfer/carrier.h"
#include "live/transfer/planner.h"

/* What may be CW_AUTO is derived from the route, the fabric or the first round trips. */
struct send_config {
    const char *path, *name;
    struct end_config end;
    struct endpoint peer;
    struct scheme_set *schemes;       /* chosen; they are configured once the path is measured */
    const struct live_fabric *fabric; /* may be NULL */
    uint16_t port;                    /* the first source port; 0 for a random one */
    int64_t seed, payload, bdp, rate; /* may be CW_AUTO */
    int64_t burst;                    /* bytes between two pauses; 0 for no pause */
    cw_time gap, min_timeout, mark_delay, cnp_interval;
    bool ecn;
};

enum send_end {
    SEND_DONE,
    SEND_UNFIT, /* the file or the settings are at fault */
    SEND_FAILED,
    SEND_INTERRUPTED,
};

struct send_outcome {
    int64_t bytes;
    cw_time fct; /* from the first packet of data to the last ACK */
    uint64_t sum;
    struct cw_network network;
    struct qp_counts counts;
    int64_t malformed, busy_ports;
    uint16_t first_port, last_port;
};

/* Done means that the receiver has verified the file and named it. Otherwise `err` says why not. */
enum send_end send_file(const struct send_config *config, struct send_outcome *outcome,
                        struct cw_error *err);

#endif
