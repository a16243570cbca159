#include "scheme/recovery/scoreboard.h"

#include <inttypes.h>

#include "scheme/recovery/timeouts.h"

#define N_SETS 3
#define RANGE_BDPS 4
#define MAX_BDP_PACKETS (INT64_C(1) << 18)
#define TIMEOUT_RTTS 20

static struct psn_set refused_set(struct scoreboard *board)
{
    uint64_t size = board->config->ring_size;
    return (struct psn_set){ board->words + 2 * size / 64, &board->n_refused, size };
}

static int64_t bdp_packets(const struct cw_network *network)
{
    return (network->bdp + network->payload - 1) / network->payload;
}

uint64_t scoreboard_default_range(const struct cw_network *network)
{
    return psn_ring_size((uint64_t)(RANGE_BDPS * cw_min(bdp_packets(network), MAX_BDP_PACKETS)));
}

bool scoreboard_configure(struct scoreboard_config *config, const char *name,
                          const struct cw_network *network, struct cw_error *err)
{
    if (bdp_packets(network) > MAX_BDP_PACKETS)
        return cw_fail(err,
                       "%s: a bandwidth-delay product of %" PRId64 " packets is over the limit of "
                       "%" PRId64 "; lower nic.bdp or raise packet.payload",
                       name, bdp_packets(network), MAX_BDP_PACKETS);
    if (config->range == CW_AUTO)
        config->range = (int64_t)scoreboard_default_range(network);
    if (config->timeout == CW_AUTO)
        config->timeout = default_timeout(network, TIMEOUT_RTTS);
    config->ring_size = psn_ring_size((uint64_t)config->range);
    return true;
}

size_t scoreboard_words_size(const struct scoreboard_config *config)
{
    return N_SETS * config->ring_size / 8;
}

static inline void decide(struct scoreboard *board, struct cw_qp *qp, uint64_t sent)
{
    qp->next = sent;
    qp->lost = board->ever_lost;
    qp->limit = board->n_refused ? sent : qp->acked + (uint64_t)board->config->range;
    qp->in_flight =
        (int64_t)(sent - qp->acked - board->n_sacked - board->n_lost - board->n_refused);
    if (board->n_lost == 0)
        return;
    if (board->first_lost < qp->acked)
        board->first_lost = qp->acked;
    uint64_t bits;
    while (!(bits = psn_set_bits(scoreboard_lost(board), board->first_lost)))
        board->first_lost += 64;
    qp->next = board->first_lost += (uint64_t)__builtin_ctzll(bits);
}

void scoreboard_decide(struct scoreboard *board, struct cw_qp *qp)
{
    decide(board, qp, qp->sent);
}

void scoreboard_start(struct scoreboard *board, const struct scoreboard_config *config,
                      uint64_t *words, struct cw_qp *qp)
{
    board->config = config;
    board->words = words;
    qp->timeout = config->timeout;
    scoreboard_decide(board, qp);
}

void scoreboard_on_send(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    (void)packet;
    struct scoreboard *board = self->state;
    bool is_resent = qp->next < qp->sent;
    if (is_resent)
        psn_set_remove(scoreboard_lost(board), qp->next);
    decide(board, qp, qp->sent + !is_resent);
}

static inline void cancel_resending(struct scoreboard *board, uint64_t psn)
{
    if (board->n_lost)
        psn_set_remove(scoreboard_lost(board), psn);
    if (board->n_refused)
        psn_set_remove(refused_set(board), psn);
}

void scoreboard_forget_acked(struct scoreboard *board, const struct cw_qp *qp,
                             const struct cw_ack *ack)
{
    for (uint64_t psn = qp->acked - ack->newly_acked; psn < qp->acked; psn++)
        if (!psn_set_remove(scoreboard_sacked(board), psn))
            cancel_resending(board, psn);
}

bool scoreboard_sack(struct scoreboard *board, uint64_t psn)
{
    if (!psn_set_add(scoreboard_sacked(board), psn))
        return false;
    cancel_resending(board, psn);
    if (psn > board->highest_sacked)
        board->highest_sacked = psn;
    return true;
}

bool scoreboard_ack(struct scoreboard *board, const struct cw_qp *qp, const struct cw_ack *ack)
{
    scoreboard_forget_acked(board, qp, ack);
    return ack->flags & CW_FLAG_SELECTIVE && ack->psn > qp->acked &&
           scoreboard_sack(board, ack->psn);
}

bool scoreboard_lose(struct scoreboard *board, uint64_t psn)
{
    if (psn_set_has(scoreboard_sacked(board), psn) || !psn_set_add(scoreboard_lost(board), psn))
        return false;
    board->ever_lost++;
    if (board->n_lost == 1 || psn < board->first_lost)
        board->first_lost = psn;
    return !psn_set_remove(refused_set(board), psn);
}

void scoreboard_lose_below(struct scoreboard *board, const struct cw_qp *qp, uint64_t end)
{
    psn_set_remove(scoreboard_sacked(board), qp->acked);
    scoreboard_lose(board, qp->acked);
    for (uint64_t psn = qp->acked + 1; psn < end; psn++)
        scoreboard_lose(board, psn);
}

void scoreboard_on_timeout(const struct cw_self *self, struct cw_qp *qp)
{
    scoreboard_lose_below(self->state, qp, qp->sent);
    scoreboard_decide(self->state, qp);
}

void scoreboard_refuse(struct scoreboard *board, uint64_t psn)
{
    psn_set_remove(scoreboard_sacked(board), psn);
    if (!psn_set_has(scoreboard_lost(board), psn))
        psn_set_add(refused_set(board), psn);
}

void scoreboard_release(struct scoreboard *board, const struct cw_qp *qp)
{
    for (uint64_t psn = qp->acked; board->n_refused; psn++)
        if (psn_set_has(refused_set(board), psn))
            scoreboard_lose(board, psn);
}
