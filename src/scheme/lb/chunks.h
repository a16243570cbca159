/*
 * Sending in chunks, as software above a stock NIC must if it wants to change paths: a chunk goes
 * only when the one before is acknowledged, and all of it takes one path.
 *
 * The gate is `hold_until`. It opens for retransmissions, so the owner must pass on its sends,
 * ACKs, timeouts and timer.
 */
#ifndef SCHEME_LB_CHUNKS_H
#define SCHEME_LB_CHUNKS_H

#include "closwork/scheme.h"

/* A smaller probe cannot tell an idle slow link from a fast one. */
#define CHUNK_PROBE_BYTES 10000

struct chunk_config {
    int64_t bytes; /* 0: no chunks */
    cw_time overhead;

    int64_t n_packets, n_probe_packets;
    int64_t packet_bytes; /* on the wire */
};

struct chunk {
    uint64_t first, end; /* PSNs */
    cw_time started_at;
};

void chunks_configure(struct chunk_config *config, int64_t probe_bytes,
                      const struct cw_network *network);

void chunk_on_send(struct chunk *chunk, const struct chunk_config *config,
                   const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet);
/* True if this ACK completes the chunk. The next may then go after the overhead. */
bool chunk_on_ack(const struct chunk *chunk, const struct chunk_config *config, cw_time now,
                  struct cw_qp *qp, const struct cw_ack *ack);
void chunk_on_timeout(struct cw_qp *qp);
void chunk_on_timer(const struct chunk *chunk, struct cw_qp *qp);

/* The round trip of a probe on the fastest path, unloaded. */
cw_time chunk_base_rtt(const struct chunk_config *config, const struct cw_qp *qp);
/* What a probe would have taken at the pace of the chunk just completed. */
cw_time chunk_rtt(const struct chunk *chunk, const struct chunk_config *config, cw_time now,
                  const struct cw_qp *qp);

#endif
