/*
 * Sends and answers one host's share of a probe plan.
 *
 * The first packets after a sleep cost several times as much as the rest, so the agent works in
 * ticks. That does not blur delays: all four times of a round trip are the kernel's, and the time
 * at the responder is subtracted.
 *
 * A reply keeps both ports of its probe. So each end sends from the source port, and listens at the
 * destination port.
 */
#ifndef LIVE_AGENT_AGENT_H
#define LIVE_AGENT_AGENT_H

#include "base/clock.h"
#include "closwork/param.h"
#include "live/agent/stamped.h"
#include "live/agent/tally.h"

#define LONGEST_TICK_NS INT64_C(50000000)
/* After a longer stall, packets are left out and not sent in a burst. */
#define AGENT_BACKLOG_NS (4 * LONGEST_TICK_NS)

/* See the table for what each means. */
struct agent_config {
    cw_time interval, window, timeout, grace;
    int64_t windows, max_rate;
};

extern const struct cw_param agent_params[];

/* ---- What it is to do ---- */

/* A probe of the plan, as this end sees it. */
struct assignment {
    uint32_t id;
    bool is_sender, is_one_way;
    uint8_t dscp;
    struct endpoint own, peer; /* both with the source port */
    uint16_t dport;
};

/* In order of the ids. Zero is empty. */
struct share {
    struct assignment *items;
    size_t count, capacity;
};

/* Zero is empty. */
struct local_addresses {
    struct endpoint *items; /* with port 0 */
    size_t count, capacity;
};

/* The caller frees `items`, also after a failure. */
bool find_local_addresses(struct local_addresses *local, struct cw_error *err) CW_CHECKED;
bool is_local(const struct local_addresses *local, struct endpoint endpoint);

/* ---- Its state ---- */

struct agent_socket {
    struct endpoint local;
    int fd;
    bool listens;
    int64_t n_unstamped; /* datagrams sent whose stamps have not been read */
    uint32_t n_drops;    /* that have been counted */
};

struct duty {
    struct assignment task;
    size_t sender; /* in `sockets`, unless this end sends nothing */
    struct tally tally;

    /* At the source. */
    uint32_t session;
    int64_t next_due;
    struct flights flights;

    /* At the destination. */
    struct arrivals arrivals;
    struct allowance allowance;
    struct probe_message last_timed; /* with the `held_` fields of the next reply */
    int64_t last_stamp;
};

/* Duties and their sockets. Zero is empty. */
struct roster {
    struct duty *duties;
    struct agent_socket *sockets;
    size_t n_duties, n_sockets;
    int64_t tick_ns;
    int64_t answer_spacing; /* between two replies to one probe */
};

enum agent_counter {
    AGENT_SENT,
    AGENT_ANSWERED,
    AGENT_MALFORMED,
    AGENT_UNPLANNED,
    AGENT_LATE,
    AGENT_OVER_RATE,
    AGENT_OVERFLOWED,
    AGENT_OTHER_CLASS,
    AGENT_SEND_ERRORS,
    AGENT_WINDOWS,
    AGENT_WRITE_ERRORS,
    AGENT_RELOADS,
    AGENT_RELOAD_ERRORS,
    N_AGENT_COUNTERS,
};

/* Set `config`, load a share, then start it. Times are monotonic nanoseconds. */
struct agent {
    struct agent_config config;
    struct roster roster;
    int64_t counters[N_AGENT_COUNTERS];
    int64_t first_send, last_send; /* it sends in between */
    int64_t window_start, window_end;
    int64_t last_window_end; /* by the real-time clock */
};

/* Whether this end has the probe's result. */
static inline bool reports(const struct assignment *task)
{
    return task->is_sender != task->is_one_way;
}

static inline int64_t in_ns(cw_time time)
{
    return time / CW_NS;
}

/* NULL if it is none of this host's. */
struct duty *roster_find(const struct roster *roster, uint32_t id);

/*
 * Fails unless it can send all as planned, and then goes on as before. A probe that is the same as
 * before keeps its counts, its sockets and its packets in flight.
 */
bool agent_load(struct agent *agent, const struct share *share, struct cw_error *err) CW_CHECKED;
void agent_free(struct agent *agent);

void agent_start(struct agent *agent, int64_t now);
/* Reads, answers and sends. True if much came, so that it should not sleep for a whole tick. */
bool agent_tick(struct agent *agent, int64_t now);
/* True if a window has ended, whose results are now each tally's `last`. */
bool agent_close_window(struct agent *agent, int64_t now);
/* Never, without a number of windows. */
bool agent_is_done(const struct agent *agent, int64_t now);

#endif
