/* Both ends of one connection, with no simulator: a test plays the network and the clock. */
#ifndef SUPPORT_RIG_H
#define SUPPORT_RIG_H

#include "scheme/registry.h"
#include "support/check.h"

#define RIG_FIRST_PORT 50000
#define RIG_GBPS INT64_C(1000000000)

struct rig {
    cw_time now;
    struct cw_qp qp;
    struct cw_probe_list probes; /* all that were asked for; the test empties it */
    uint64_t expected;           /* the receiver's */

    struct settings settings;
    struct notes warnings;
    struct scheme_set set;
    void *states[CW_N_ROLES], *peer_states[CW_N_ROLES], *receiver_state;
    int64_t counters[CW_N_ROLES][CW_MAX_COUNTERS];
    cw_time timers[CW_N_ROLES];
};

/* 100 Gb/s, a round trip of 8 us, 100 packets of 1000 B in flight, ECN and no PFC. */
struct cw_network rig_network(void);

/* `settings` is like "lb=hopper hopper.alpha=0.5". Close the rig after a failure too. */
bool rig_try_open(struct rig *rig, struct cw_network network, const char *settings,
                  struct cw_error *err);
/* On rig_network(), with more packets posted than a test will send. */
void rig_open(struct rig *rig, const char *settings);
void rig_close(struct rig *rig);

cw_time rig_next_timer(const struct rig *rig);
/* Moves the clock, and fires the timers on the way. */
void rig_advance(struct rig *rig, cw_time now);

void rig_post(struct rig *rig, uint64_t n_packets);
/* All that a NIC checks but its pacer. */
bool rig_may_send(const struct rig *rig);
struct cw_packet rig_send(struct rig *rig);
/* The receiver's verdict, and the ACK that would carry it. */
struct cw_verdict rig_receive(struct rig *rig, const struct cw_packet *packet, struct cw_ack *ack);
/* Fills in `rtt` and `newly_acked`. */
void rig_ack(struct rig *rig, struct cw_ack ack);
void rig_cnp(struct rig *rig);
void rig_notice(struct rig *rig, struct cw_notice notice);
void rig_timeout(struct rig *rig);
void rig_probe_reply(struct rig *rig, uint16_t port, cw_time rtt, bool marked);

int64_t rig_counter(const struct rig *rig, enum cw_role role, const char *name);
/* As it would be stored with a result. It lasts until the next call. */
const char *rig_setting(struct rig *rig, const char *key);

#endif
