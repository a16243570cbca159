/*
 * What a sender knows of each packet from `acked` to `sent`: it is in flight, sacked, lost and
 * waiting to be resent, or refused for want of room. A refused packet is not resent until it is
 * released, and meanwhile no new one goes, since that would find no room either.
 *
 * The recovery decides when a packet is lost, and ends each hook with scoreboard_decide().
 */
#ifndef SCHEME_RECOVERY_SCOREBOARD_H
#define SCHEME_RECOVERY_SCOREBOARD_H

#include "closwork/scheme.h"
#include "scheme/recovery/psn_set.h"

#define SCOREBOARD_MAX_RANGE "1048576"
#define SCOREBOARD_TIMEOUT_HELP                                                                    \
    "silence after which all in flight is resent; auto: 20 round trips, or 480 if nothing is lost"

struct scoreboard_config {
    cw_time timeout;
    int64_t range; /* packets by which the sender may be ahead of the first gap */
    uint64_t ring_size;
};

struct scoreboard {
    const struct scoreboard_config *config;
    uint64_t *words;
    uint32_t n_sacked, n_lost, n_refused;
    uint32_t ever_lost;
    uint64_t first_lost; /* none is lower */
    uint64_t highest_sacked;
};

/* Four bandwidth-delay products, rounded up to a power of two. */
uint64_t scoreboard_default_range(const struct cw_network *network);
/* Derives what is CW_AUTO. `name` is the scheme's. */
bool scoreboard_configure(struct scoreboard_config *config, const char *name,
                          const struct cw_network *network, struct cw_error *err);
/* In bytes. */
size_t scoreboard_words_size(const struct scoreboard_config *config);

void scoreboard_start(struct scoreboard *board, const struct scoreboard_config *config,
                      uint64_t *words, struct cw_qp *qp);
void scoreboard_forget_acked(struct scoreboard *board, const struct cw_qp *qp,
                             const struct cw_ack *ack);
/* False if it was sacked already. */
bool scoreboard_sack(struct scoreboard *board, uint64_t psn);
/* Those two, for an ACK that names one packet. True if it tells of a packet beyond a gap for the
 * first time. */
bool scoreboard_ack(struct scoreboard *board, const struct cw_qp *qp, const struct cw_ack *ack);
/* Unless it is sacked. True if it was in flight. */
bool scoreboard_lose(struct scoreboard *board, uint64_t psn);
/* The packet at `acked`, whatever was known of it, and all below `end` that are not sacked. */
void scoreboard_lose_below(struct scoreboard *board, const struct cw_qp *qp, uint64_t end);
/* Withdraws any selective acknowledgement of it. */
void scoreboard_refuse(struct scoreboard *board, uint64_t psn);
/* Refused packets become lost ones. */
void scoreboard_release(struct scoreboard *board, const struct cw_qp *qp);
/* Sets `next`, `limit`, `in_flight` and `lost`. */
void scoreboard_decide(struct scoreboard *board, struct cw_qp *qp);

/* Whole hooks, for a recovery whose state begins with its scoreboard. */
void scoreboard_on_send(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet);
void scoreboard_on_timeout(const struct cw_self *self, struct cw_qp *qp);

static inline struct psn_set scoreboard_sacked(struct scoreboard *board)
{
    return (struct psn_set){ board->words, &board->n_sacked, board->config->ring_size };
}

static inline struct psn_set scoreboard_lost(struct scoreboard *board)
{
    uint64_t size = board->config->ring_size;
    return (struct psn_set){ board->words + size / 64, &board->n_lost, size };
}

#endif
