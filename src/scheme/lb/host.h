/* What the load balancers in hosts share: parameters, drawing ports, and counting marks. */
#ifndef SCHEME_LB_HOST_H
#define SCHEME_LB_HOST_H

#include "closwork/scheme.h"
#include "scheme/lb/chunks.h"

enum {
    PORTS_RANDOM,
    PORTS_PROFILED
};

/* Parameters that must mean the same in every scheme of a comparison. */
/* clang-format off */
#define HOST_PARAMS(FIELD) \
    { "base_rtt", CW_PARAM_TIME, FIELD(base_rtt), .preset = "auto", .min = "1ns", .max = "100s", \
      .help = "the unit of the thresholds; auto: each flow's unloaded RTT" }, \
    { "ports", CW_PARAM_CHOICE, FIELD(ports), .preset = "random", .choices = "random|profiled", \
      .help = "draw from all source ports, or from one per path, found before the run" }, \
    { "rtt_noise", CW_PARAM_TIME, FIELD(rtt_noise), .preset = "0", .max = "1s", \
      .help = "each RTT sample errs uniformly by up to this, either way" }, \
    { "chunk", CW_PARAM_BYTES, FIELD(chunk.bytes), .preset = "0", .max = "1000GB", \
      .help = "send this much at a time, and move only in between; 0: send without a break" }, \
    { "chunk_overhead", CW_PARAM_TIME, FIELD(chunk.overhead), .preset = "0", .max = "100s", \
      .help = "software's time from a chunk's last ACK to the next chunk" }
/* clang-format on */

static inline cw_time chosen_base_rtt(cw_time setting, const struct chunk_config *chunks,
                                      const struct cw_qp *qp)
{
    if (setting != CW_AUTO)
        return setting;
    return chunks->bytes ? chunk_base_rtt(chunks, qp) : qp->base_rtt;
}

/* One of the profiled ports if there is a choice among them, else any. */
static inline uint16_t draw_port(struct cw_qp *qp)
{
    if (qp->n_profiled_ports < 2)
        return cw_random_port(&qp->random);
    return qp->profiled_ports[cw_random_below(&qp->random, qp->n_profiled_ports)];
}

static inline void move_at_random(struct cw_qp *qp)
{
    uint16_t old = qp->port;
    while (qp->port == old)
        qp->port = draw_port(qp);
}

/* As a clock would read it that errs uniformly by up to `noise` either way. */
static inline cw_time measured_rtt(struct cw_qp *qp, cw_time rtt, cw_time noise)
{
    if (noise == 0)
        return rtt;
    return cw_max(rtt + (cw_time)((2 * cw_random_unit(&qp->random) - 1) * (double)noise), 1);
}

static inline cw_time scale_time(double factor, cw_time time)
{
    return (cw_time)(factor * (double)time + 0.5);
}

/* A round begins with an ACK, and ends with the first ACK of a packet sent since. */
struct round {
    cw_time start;     /* 0 until the first ACK */
    uint64_t seen_end; /* one past the highest PSN answered */
    uint32_t n_packets, n_marked;
};

/* Counts the packets that an ACK answers, and returns how many: several if it was coalesced. */
static inline uint32_t round_count(struct round *round, const struct cw_ack *ack)
{
    uint32_t n_packets = 1;
    if (ack->psn >= round->seen_end) {
        if (ack->newly_acked > 1)
            n_packets = (uint32_t)cw_min(ack->newly_acked, ack->psn + 1 - round->seen_end);
        round->seen_end = ack->psn + 1;
    }
    round->n_packets += n_packets;
    return n_packets;
}

/* For signals by ECN. A marked packet is answered at once, so an ACK never hides a second mark. */
static inline void round_count_marks(struct round *round, const struct cw_ack *ack)
{
    round_count(round, ack);
    round->n_marked += (ack->flags & CW_FLAG_MARKED) != 0;
}

static inline bool round_is_over(struct round *round, const struct cw_ack *ack, cw_time now)
{
    if (ack->sent_at < round->start)
        return false;
    if (round->start > 0)
        return true;
    round->start = now;
    return false;
}

/* Returns the marked share, and begins the next round. */
static inline double round_close(struct round *round, cw_time now)
{
    double share = round->n_packets ? (double)round->n_marked / round->n_packets : 0;
    *round = (struct round){ .start = now, .seen_end = round->seen_end };
    return share;
}

#endif
