#include "scheme/lb/chunks.h"

void chunks_configure(struct chunk_config *config, int64_t probe_bytes,
                      const struct cw_network *network)
{
    config->n_packets = (config->bytes + network->payload - 1) / network->payload;
    config->n_probe_packets = (probe_bytes + network->payload - 1) / network->payload;
    config->packet_bytes = network->payload + network->header;
}

/* Once all of a chunk has left, only retransmissions may follow. */
static void set_gate(const struct chunk *chunk, struct cw_qp *qp)
{
    if (qp->sent == chunk->end && qp->acked < chunk->end)
        qp->hold_until = qp->next < qp->sent ? 0 : CW_NEVER;
}

void chunk_on_send(struct chunk *chunk, const struct chunk_config *config,
                   const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    if (qp->next == chunk->end) {
        chunk->first = qp->next;
        chunk->end += (uint64_t)cw_min(config->n_packets, (int64_t)(qp->posted - qp->next));
        chunk->started_at = self->now;
    }
    bool resending_at_gate = qp->sent == chunk->end;
    if (resending_at_gate || qp->next + 1 == chunk->end) {
        packet->flags |= CW_FLAG_ANSWER;
        qp->hold_until = CW_NEVER;
    }
    /* The recovery has yet to say whether another retransmission follows. */
    if (resending_at_gate)
        *self->timer = self->now + 1;
}

bool chunk_on_ack(const struct chunk *chunk, const struct chunk_config *config, cw_time now,
                  struct cw_qp *qp, const struct cw_ack *ack)
{
    if (qp->acked < chunk->end || ack->newly_acked == 0) {
        set_gate(chunk, qp);
        return false;
    }
    qp->hold_until = now + config->overhead;
    return true;
}

void chunk_on_timeout(struct cw_qp *qp)
{
    qp->hold_until = 0;
}

void chunk_on_timer(const struct chunk *chunk, struct cw_qp *qp)
{
    set_gate(chunk, qp);
}

static cw_time unloaded_time(const struct chunk_config *config, const struct cw_qp *qp,
                             int64_t n_packets)
{
    int64_t rate = qp->path_rate ? qp->path_rate : qp->line_rate;
    return (cw_time)((double)(8 * n_packets * config->packet_bytes) * CW_SECOND / (double)rate);
}

cw_time chunk_base_rtt(const struct chunk_config *config, const struct cw_qp *qp)
{
    return qp->base_rtt + unloaded_time(config, qp, config->n_probe_packets - 1);
}

/* A train of n packets takes one round trip and n - 1 gaps. */
cw_time chunk_rtt(const struct chunk *chunk, const struct chunk_config *config, cw_time now,
                  const struct cw_qp *qp)
{
    int64_t n_packets = (int64_t)(chunk->end - chunk->first);
    cw_time took = now - chunk->started_at;
    if (n_packets <= config->n_probe_packets)
        return took + unloaded_time(config, qp, config->n_probe_packets - n_packets);
    double gap = (double)(took - qp->base_rtt) / (double)(n_packets - 1);
    return qp->base_rtt + (cw_time)(gap * (double)(config->n_probe_packets - 1));
}
