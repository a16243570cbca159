/*
 * An internal BGP session with the routing daemon of this machine. It listens on no port: it
 * connects from a loopback address, which can reach no other machine.
 */
#ifndef LIVE_WCMP_SESSION_H
#define LIVE_WCMP_SESSION_H

#include "live/wcmp/bgp_wire.h"

#define SESSION_ADDRESS UINT32_C(0x7f000002)
#define SESSION_HOLD_SECONDS 3

struct session {
    int fd; /* -1 unless it is open */
    uint32_t router, as_number;
    bool is_established;
    int64_t heard_ms, spoke_ms;
    size_t n_used, n_received, n_unsent;
    uint8_t received[4 * BGP_MAX_SIZE], unsent[4 * BGP_MAX_SIZE];
};

/* Tries until `patience` is over, since a daemon refuses for a while after a start or a reset. */
bool session_open(struct session *session, uint32_t router, cw_time patience,
                  bool (*interrupted)(void), struct cw_error *err) CW_CHECKED;
/* The daemon then drops all that it was told. */
void session_close(struct session *session);

bool session_queue(struct session *session, const struct bgp_packet *packet, struct cw_error *err)
    CW_CHECKED;
/* Sends what is queued, keeps the session alive, and waits for bytes, `wait_ms` at most. */
bool session_exchange(struct session *session, int64_t wait_ms, struct cw_error *err) CW_CHECKED;
/* The next update among those bytes, or BGP_INCOMPLETE. It is valid until the next exchange. */
bool session_next_update(struct session *session, struct bgp_message *message, struct cw_error *err)
    CW_CHECKED;

#endif
