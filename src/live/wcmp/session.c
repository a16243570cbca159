#include "live/wcmp/session.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"

#define BGP_PORT 179
#define HOLD_MS (SESSION_HOLD_SECONDS * INT64_C(1000))
#define KEEPALIVE_MS (HOLD_MS / 4)
#define RETRY_MS 200

static bool fail_session(const struct session *session, struct cw_error *err)
{
    char context[80];
    snprintf(context, sizeof context, "%s the BGP session with %s",
             session->is_established ? "lost" : "cannot open", format_ipv4(session->router).text);
    return fail_within(err, NO_PLACE, context);
}

static bool fail_with(const struct session *session, const char *cause, struct cw_error *err)
{
    cw_fail(err, "%s", cause);
    return fail_session(session, err);
}

static bool flush(struct session *session, struct cw_error *err)
{
    for (size_t at = 0; at < session->n_unsent;) {
        ssize_t size =
            send(session->fd, session->unsent + at, session->n_unsent - at, MSG_NOSIGNAL);
        if (size < 0 && errno != EINTR)
            return fail_with(session, errno == EAGAIN ? "it reads nothing" : strerror(errno), err);
        at += (size_t)cw_max(size, 0);
        session->spoke_ms = monotonic_ms();
    }
    session->n_unsent = 0;
    return true;
}

bool session_queue(struct session *session, const struct bgp_packet *packet, struct cw_error *err)
{
    if (session->n_unsent + packet->size > sizeof session->unsent && !flush(session, err))
        return false;
    memcpy(session->unsent + session->n_unsent, packet->bytes, packet->size);
    session->n_unsent += packet->size;
    return true;
}

static bool queue_keepalive(struct session *session, struct cw_error *err)
{
    struct bgp_packet packet;
    bgp_encode_keepalive(&packet);
    return session_queue(session, &packet, err);
}

bool session_exchange(struct session *session, int64_t wait_ms, struct cw_error *err)
{
    bool is_due = session->is_established && monotonic_ms() - session->spoke_ms >= KEEPALIVE_MS;
    if ((is_due && !queue_keepalive(session, err)) || !flush(session, err))
        return false;
    session->n_received -= session->n_used;
    memmove(session->received, session->received + session->n_used, session->n_received);
    session->n_used = 0;
    poll(&(struct pollfd){ .fd = session->fd, .events = POLLIN }, 1,
         (int)cw_max(0, cw_min(wait_ms, KEEPALIVE_MS / 2)));
    ssize_t size = recv(session->fd, session->received + session->n_received,
                        sizeof session->received - session->n_received, MSG_DONTWAIT);
    if (!size || (size < 0 && errno != EAGAIN))
        return fail_with(session, size ? strerror(errno) : "it hung up", err);
    if (size < 0)
        return monotonic_ms() - session->heard_ms < HOLD_MS ||
               fail_with(session, "it has fallen silent", err);
    session->n_received += (size_t)size;
    session->heard_ms = monotonic_ms();
    return true;
}

static bool next_message(struct session *session, struct bgp_message *message, struct cw_error *err)
{
    static const char *const causes[] = {
        "no cause",     "a bad header",           "a bad OPEN",
        "a bad UPDATE", "its hold timer ran out", "a message out of turn",
        "it ceased",
    };
    struct bgp_span stream = { session->received + session->n_used,
                               session->n_received - session->n_used };
    if (!bgp_decode(stream, message, err))
        return fail_session(session, err);
    session->n_used += message->size;
    if (message->type != BGP_NOTIFICATION)
        return true;
    cw_fail(err, "%s (notification %d/%d)",
            causes[message->code < sizeof causes / sizeof *causes ? message->code : 0],
            message->code, message->subcode);
    return fail_session(session, err);
}

bool session_next_update(struct session *session, struct bgp_message *message, struct cw_error *err)
{
    do {
        if (!next_message(session, message, err))
            return false;
    } while (message->type == BGP_KEEPALIVE);
    return message->type != BGP_OPEN || fail_with(session, "it sent a second OPEN", err);
}

/* ---- Opening ---- */

static bool connect_to_router(struct session *session, struct cw_error *err)
{
    struct sockaddr_in own = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(SESSION_ADDRESS) };
    struct sockaddr_in router = { .sin_family = AF_INET,
                                  .sin_port = htons(BGP_PORT),
                                  .sin_addr.s_addr = htonl(session->router) };
    struct timeval limit = { .tv_sec = SESSION_HOLD_SECONDS };
    int fd = session->fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    session->n_used = session->n_received = session->n_unsent = 0;
    session->heard_ms = monotonic_ms();
    return (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
            setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) == 0 &&
            bind(fd, (struct sockaddr *)&own, sizeof own) == 0 &&
            connect(fd, (struct sockaddr *)&router, sizeof router) == 0) ||
           fail_with(session, strerror(errno), err);
}

static bool expect(struct session *session, enum bgp_type type, struct bgp_message *message,
                   struct cw_error *err)
{
    while (next_message(session, message, err)) {
        if (message->type != BGP_INCOMPLETE)
            return message->type == type || fail_with(session, "it spoke out of turn", err);
        if (!session_exchange(session, HOLD_MS, err))
            break;
    }
    return false;
}

/* The router speaks first, and so tells its AS number. */
static bool greet(struct session *session, const struct bgp_open *theirs, struct cw_error *err)
{
    struct bgp_packet packet;
    struct bgp_message answer;
    session->as_number = theirs->as_number;
    bgp_encode_open(&packet, &(struct bgp_open){ .as_number = theirs->as_number,
                                                 .identifier = SESSION_ADDRESS,
                                                 .hold_seconds = SESSION_HOLD_SECONDS });
    return session->is_established = session_queue(session, &packet, err) &&
                                     queue_keepalive(session, err) &&
                                     expect(session, BGP_KEEPALIVE, &answer, err);
}

/* NULL if it is fit. */
static const char *flaw_of(const struct bgp_open *open)
{
    if (!open->has_wide_as || !open->takes_paths || !open->sends_paths)
        return "it will not exchange all paths; give it `neighbor 127.0.0.2 addpath-tx-all-paths`";
    if (!open->hold_seconds)
        return "it has no hold timer, and would keep the weights of an agent that hangs; give it "
               "`neighbor 127.0.0.2 timers 1 3`";
    return NULL;
}

bool session_open(struct session *session, uint32_t router, cw_time patience,
                  bool (*interrupted)(void), struct cw_error *err)
{
    int64_t end_ms = monotonic_ms() + patience / CW_MS;
    session->router = router;
    session->is_established = false;
    do {
        struct bgp_message first;
        if (connect_to_router(session, err) && expect(session, BGP_OPEN, &first, err)) {
            if (flaw_of(&first.open))
                return fail_with(session, flaw_of(&first.open), err);
            if (greet(session, &first.open, err))
                return true;
        }
        session_close(session);
        poll(NULL, 0, RETRY_MS);
    } while (monotonic_ms() < end_ms && !interrupted());
    struct cw_error cause = *err;
    return cw_fail(err,
                   "%.300s; FRR (the package frr) must run here, with 127.0.0.2 as an internal "
                   "neighbour and no other agent",
                   cause.message);
}

void session_close(struct session *session)
{
    struct bgp_packet packet;
    if (session->fd < 0)
        return;
    bgp_encode_cease(&packet);
    if (session->is_established && !session->n_unsent)
        send(session->fd, packet.bytes, packet.size, MSG_NOSIGNAL | MSG_DONTWAIT);
    close(session->fd);
    session->fd = -1;
}
