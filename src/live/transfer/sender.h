/* A sender's state, and the calls between its parts. */
#ifndef LIVE_TRANSFER_SENDER_H
#define LIVE_TRANSFER_SENDER_H

#include "fabric/hash_ports.h"
#include "live/transfer/carrier.h"
#include "live/transfer/files.h"
#include "live/transfer/send.h"

struct file_sender {
    const struct send_config *config;
    struct send_outcome *outcome;
    enum send_end failure; /* what an error means at this stage */
    uint64_t id;
    int64_t origin_ns;
    struct cw_random random; /* for ports that the load balancer does not choose */
    struct carrier *carrier;
    bool is_welcome; /* the receiver has taken the offer */

    struct outbox file;
    struct port_profile profile;
    struct live_qp live;
    struct live_planner planner; /* in use if it has a `fabric` */
    struct batch in, out;
    union wire_scratch scratch;
};

/* Never 0, which schemes take for "not yet". */
static inline cw_time sender_time_of(const struct file_sender *sender, int64_t ns)
{
    return cw_max(ns - sender->origin_ns, 1) * CW_NS;
}

static inline cw_time sender_now(const struct file_sender *sender)
{
    return sender_time_of(sender, monotonic_ns());
}

static inline uint16_t sender_spare_port(struct file_sender *sender)
{
    return (uint16_t)(1 + cw_random_below(&sender->random, SPARE_PORTS));
}

/* ---- exchange.c: datagrams to and from the receiver ---- */

/* Into `out`, which has room. */
void sender_queue(struct file_sender *sender, struct wire_message *message);
/* False, and counted, if it is not this transfer's. */
bool sender_decode(struct file_sender *sender, const struct datagram *datagram,
                   struct wire_message *message);
/* Fails if it is a refusal. */
bool sender_check_answer(const struct wire_message *answer, struct cw_error *err) CW_CHECKED;
/* Fails on an interruption, or if the receiver has gone or has been awaited for too long. */
bool sender_check_patience(struct file_sender *sender, cw_time waited, struct cw_error *err)
    CW_CHECKED;
void sender_wait(struct file_sender *sender, cw_time until);
/* Repeats a request, from `n_ports` source ports at a time, until its answer comes. */
bool sender_ask(struct file_sender *sender, struct wire_message request, int n_ports,
                struct wire_message *answer, cw_time *rtt, struct cw_error *err) CW_CHECKED;

/* ---- handshake.c ---- */

/* Opens the back end, measures the path, configures the schemes and has the file accepted. */
bool sender_shake_hands(struct file_sender *sender, struct cw_error *err) CW_CHECKED;

#endif
