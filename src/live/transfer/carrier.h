/* A back end: it carries batches of datagrams, each on the path of a source port, and may lose any.
 */
#ifndef LIVE_TRANSFER_CARRIER_H
#define LIVE_TRANSFER_CARRIER_H

#include <poll.h>

#include "base/clock.h"
#include "live/endpoint.h"
#include "live/transfer/wire.h"

#define BATCH_SIZE 32
#define SPARE_PORTS 64 /* ports 1 to this each stand for any that is free */

/* What both ends of a transfer are told. */
struct end_config {
    struct endpoint local;
    bool verbs;
    int64_t dscp;
    cw_time timeout;           /* for a silent peer */
    bool (*interrupted)(void); /* may be NULL */
};

struct datagram {
    size_t size;
    uint16_t port;                    /* the sender's source port, in either direction */
    struct endpoint peer;             /* in a receiver: the sender */
    int64_t arrived_ns;               /* by monotonic_ns() */
    bool marked;                      /* by ECN */
    uint8_t bytes[WIRE_MAX_SIZE + 1]; /* the last shows that one was too long */
};

struct batch {
    size_t count;
    struct datagram items[BATCH_SIZE];
};

struct carrier {
    /* Leaves the batch empty. */
    bool (*send)(struct carrier *carrier, struct batch *batch, struct cw_error *err);
    /* Never waits. Once it has given an empty batch, `fd` is readable when there may be more. */
    bool (*receive)(struct carrier *carrier, struct batch *batch, struct cw_error *err);
    void (*close)(struct carrier *carrier);
    int fd;

    size_t max_size;                    /* of a datagram; a receiver's is not set */
    int64_t overhead;                   /* bytes of the headers below ours, Ethernet's included */
    int64_t room_bytes, room_datagrams; /* limits on what can wait to be received */

    bool refused;       /* the peer's host has said that nothing listens */
    int last_error;     /* the errno with which a datagram was last lost, or 0 */
    int64_t busy_ports; /* source ports that were in use, so that another stood in */
};

/* Until one is readable, a signal comes or the time has passed. */
void carrier_wait(struct pollfd *fds, size_t count, int64_t ns);

static inline void carrier_close(struct carrier *carrier)
{
    if (carrier)
        carrier->close(carrier);
}

#endif
