/* The kernel's answers about links, queues and routes. Decoding takes any bytes. */
#ifndef LIVE_NETLINK_WIRE_H
#define LIVE_NETLINK_WIRE_H

#include <net/if.h>
#include <stddef.h>

#include "closwork/types.h"

#define NETLINK_MORE (-1)

struct kernel_link {
    int index;
    char name[IF_NAMESIZE];
    bool is_up;
    uint64_t bytes_sent;
};

/* A link's outermost queue. Only a token bucket has a rate and a limit. */
struct kernel_queue {
    int link;
    uint32_t queued, limit; /* bytes */
    int64_t rate;           /* bits per second */
};

/* Of IPv4, in the main table. */
struct kernel_route {
    uint8_t prefix_length;
    size_t n_next_hops;
};

/* Any of the functions may be NULL. */
struct netlink_listener {
    void (*on_link)(void *argument, const struct kernel_link *link);
    void (*on_queue)(void *argument, const struct kernel_queue *queue);
    void (*on_route)(void *argument, const struct kernel_route *route);
    void *argument;
};

/* One datagram. Returns 0 if it ends the answer, NETLINK_MORE if it does not, or an errno. */
int netlink_decode(const uint8_t *bytes, size_t size, const struct netlink_listener *listener);

#endif
