/*
 * A round ends with the first ACK of a packet that was sent during it. Going by the time of sending
 * and not by the cumulative ACK, rounds keep their length while a loss is being repaired.
 */
#ifndef SCHEME_CC_ROUND_H
#define SCHEME_CC_ROUND_H

#include "closwork/scheme.h"

/* Zero ends with the first ACK. */
struct round {
    cw_time first_send; /* no earlier packet belongs to it */
};

static inline void round_begin(struct round *round, const struct cw_qp *qp)
{
    round->first_send = qp->last_send + 1;
}

static inline bool round_has_begun(const struct round *round)
{
    return round->first_send > 0;
}

static inline bool round_includes(const struct round *round, const struct cw_ack *ack)
{
    return ack->sent_at >= round->first_send;
}

/* A trimmed packet has jumped the queue, so it tells no round trip. */
static inline bool round_ends(const struct round *round, const struct cw_ack *ack)
{
    return round_includes(round, ack) && !(ack->flags & CW_FLAG_TRIMMED);
}

#endif
