/* UDP sockets whose datagrams the kernel stamps as they leave and arrive. None of them blocks. */
#ifndef LIVE_AGENT_STAMPED_H
#define LIVE_AGENT_STAMPED_H

#include "base/error.h"
#include "live/endpoint.h"

#define STAMPED_BATCH 32
/* A datagram that has left comes back with its headers. */
#define STAMPED_BYTES 192

struct stamped_datagram {
    struct endpoint from;
    int64_t stamp; /* nanoseconds of the real-time clock; 0 if there is none */
    uint8_t traffic_class;
    size_t size; /* 0 if it was too long */
    uint8_t bytes[STAMPED_BYTES];
};

/* Returns the socket, or -1 with errno set. */
int stamped_open(const struct endpoint *local);
/* Whether this host has a route; nothing is sent. Sets errno. */
bool has_route(const struct endpoint *from, const struct endpoint *to);
/* If it `is_stamped`, it comes back as DEPARTED. Sets errno. */
bool stamped_send(int fd, const struct endpoint *to, uint8_t traffic_class, bool is_stamped,
                  const void *bytes, size_t size);

enum stamped_queue {
    ARRIVED,
    DEPARTED,
};

size_t stamped_read(int fd, enum stamped_queue queue, struct stamped_datagram batch[STAMPED_BATCH]);
/* Datagrams that the kernel dropped at this socket, modulo 2^32. */
uint32_t stamped_drops(int fd);

#endif
