/* What the two ends of `reorder` share, and what its ACKs tell a congestion control. */
#ifndef SCHEME_RECOVERY_REORDER_STATE_H
#define SCHEME_RECOVERY_REORDER_STATE_H

#include "scheme/recovery/scoreboard.h"

enum reorder_drop {
    DROP_BY_PRIORITY,
    DROP_ARRIVING,
};

struct reorder_config {
    struct scoreboard_config board;
    int64_t buffer;
    int drop; /* enum reorder_drop */
    cw_time gap_timeout;

    int64_t payload;
    int64_t n_slots; /* a short packet takes a whole one */
    bool tags_acks;
};

enum reorder_counter {
    REORDER_EARLY_PACKETS,
    REORDER_PEAK_BYTES,
    REORDER_EVICTED,
    REORDER_REFUSED,
    REORDER_GAP_NACKS,
    REORDER_LATE_1,
    REORDER_LATE_8,
    REORDER_LATE_32,
    REORDER_LATE_128,
};

enum reorder_tag {
    REORDER_TAG_LATE, /* packets by which the one answered was overtaken */
    REORDER_TAG_FILL, /* of the buffer, in parts of REORDER_FULL */
};

#define REORDER_FULL 255

/* The expected packet is never dropped, so a NACK that names it reports a gap instead. */
static inline bool reorder_is_drop_notice(const struct cw_ack *ack)
{
    return (ack->flags & CW_FLAG_NACK) && ack->psn != ack->cumulative;
}

/* False for one that was overtaken by the ACK of its packet. */
static inline bool reorder_is_gap_notice(const struct cw_qp *qp, const struct cw_ack *ack)
{
    return (ack->flags & CW_FLAG_NACK) && ack->psn == ack->cumulative && ack->psn == qp->acked;
}

extern const struct cw_scheme recovery_reorder;

size_t reorder_flow_size(const void *untyped);
size_t reorder_buffer_size(const void *config);
struct cw_verdict reorder_on_packet(const struct cw_self *self, struct cw_reception *reception,
                                    const struct cw_packet *packet, uint64_t psn);
void reorder_on_reply(const struct cw_self *self, uint64_t expected, const struct cw_packet *cause,
                      struct cw_packet *ack);
void reorder_on_gap_timer(const struct cw_self *self, struct cw_reception *reception);
void reorder_on_close(const struct cw_self *self, struct cw_reception *reception);

#endif
