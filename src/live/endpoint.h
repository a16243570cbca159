/* An IPv4 or IPv6 address with a port. */
#ifndef LIVE_ENDPOINT_H
#define LIVE_ENDPOINT_H

#include <netinet/in.h>

#include "fabric/hash_functions.h"

/* Zero is none. */
struct endpoint {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
};

struct endpoint_text {
    char text[64];
};

/* `size` is IPV4_SIZE or IPV6_SIZE. */
struct endpoint endpoint_at(struct address address, size_t size, uint16_t port);
/* None for NULL, or for another family. */
struct endpoint endpoint_of(const struct sockaddr *address);

struct endpoint_name {
    char host[256];
    uint16_t port;
};

/* HOST, HOST:PORT or [HOST]:PORT. The messages of these have no place. */
bool endpoint_split(const char *text, uint16_t usual_port, struct endpoint_name *name,
                    struct cw_error *err) CW_CHECKED;
/* The same, and it looks the host up. */
bool endpoint_parse(const char *text, uint16_t usual_port, struct endpoint *endpoint,
                    struct cw_error *err) CW_CHECKED;
/* Fails if it stands for every address. */
bool endpoint_check_single(const struct endpoint *endpoint, struct cw_error *err) CW_CHECKED;

struct endpoint_text endpoint_host(const struct endpoint *endpoint);
struct endpoint_text endpoint_format(const struct endpoint *endpoint);
/* IPv4 as it is mapped into IPv6, which is also its RoCE GID. */
struct in6_addr endpoint_address(const struct endpoint *endpoint);
bool endpoint_same_host(const struct endpoint *a, const struct endpoint *b);
bool endpoint_equals(const struct endpoint *a, const struct endpoint *b);

static inline bool endpoint_is_v6(const struct endpoint *endpoint)
{
    return endpoint->any.sa_family == AF_INET6;
}

static inline socklen_t endpoint_size(const struct endpoint *endpoint)
{
    return endpoint_is_v6(endpoint) ? sizeof endpoint->v6 : sizeof endpoint->v4;
}

static inline uint16_t endpoint_port(const struct endpoint *endpoint)
{
    return ntohs(endpoint_is_v6(endpoint) ? endpoint->v6.sin6_port : endpoint->v4.sin_port);
}

static inline struct endpoint endpoint_with_port(struct endpoint endpoint, uint16_t port)
{
    *(endpoint_is_v6(&endpoint) ? &endpoint.v6.sin6_port : &endpoint.v4.sin_port) = htons(port);
    return endpoint;
}

static inline bool set_socket_option(int fd, int level, int name, int value)
{
    return setsockopt(fd, level, name, &value, sizeof value) == 0;
}

#endif
