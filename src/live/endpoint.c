#include "live/endpoint.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool parse_port(const char *text, uint16_t *port, struct cw_error *err)
{
    size_t digits = strspn(text, "0123456789");
    unsigned long value = digits && !text[digits] ? strtoul(text, NULL, 10) : 0;
    *port = (uint16_t)value;
    return (value && value <= UINT16_MAX) ||
           cw_fail(err, "'%.60s' is no port; give a number from 1 to 65535", text);
}

/* The resolver would read 4791 as 0.0.18.183, 10.0.2 as 10.0.0.2, and 010 as 8. */
static bool is_mistyped_address(const char *host)
{
    struct in_addr address;
    return !host[strspn(host, "0123456789.")] && inet_pton(AF_INET, host, &address) != 1;
}

bool endpoint_split(const char *text, uint16_t usual_port, struct endpoint_name *name,
                    struct cw_error *err)
{
    const char *colon = strchr(text, ':'), *bracket = text[0] == '[' ? strchr(text, ']') : NULL;
    const char *end = bracket                            ? bracket
                      : colon && !strchr(colon + 1, ':') ? colon
                                                         : strchr(text, 0);
    const char *start = bracket ? text + 1 : text, *rest = bracket ? end + 1 : end;
    *name = (struct endpoint_name){ .port = usual_port };
    if (end - start < (ptrdiff_t)sizeof name->host)
        memcpy(name->host, start, (size_t)(end - start));
    if (is_mistyped_address(name->host) || (*rest && *rest != ':'))
        return cw_fail(err, "'%.200s' is no address; write 10.0.0.2, 10.0.0.2:%u or [fd00::2]:%u",
                       text, usual_port, usual_port);
    return !*rest || parse_port(rest + 1, &name->port, err);
}

bool endpoint_parse(const char *text, uint16_t usual_port, struct endpoint *endpoint,
                    struct cw_error *err)
{
    struct endpoint_name name;
    if (!endpoint_split(text, usual_port, &name, err))
        return false;
    struct addrinfo *found, hints = { .ai_socktype = SOCK_DGRAM };
    int status = getaddrinfo(name.host, NULL, &hints, &found);
    if (status)
        return cw_fail(err, "no address for '%.200s': %s", name.host, gai_strerror(status));
    *endpoint = endpoint_with_port(endpoint_of(found->ai_addr), name.port);
    freeaddrinfo(found);
    return true;
}

bool endpoint_check_single(const struct endpoint *endpoint, struct cw_error *err)
{
    struct in6_addr address = endpoint_address(endpoint);
    bool is_wildcard = IN6_IS_ADDR_UNSPECIFIED(&address) ||
                       (IN6_IS_ADDR_V4MAPPED(&address) && !address.s6_addr32[3]);
    return !is_wildcard ||
           cw_fail(err, "%s stands for every address; give one, since paths depend on it",
                   endpoint_host(endpoint).text);
}

struct endpoint endpoint_at(struct address address, size_t size, uint16_t port)
{
    struct endpoint endpoint = { .v6.sin6_family = size == IPV4_SIZE ? AF_INET : AF_INET6 };
    void *v4 = &endpoint.v4.sin_addr, *v6 = &endpoint.v6.sin6_addr;
    memcpy(size == IPV4_SIZE ? v4 : v6, address.bytes, size);
    return endpoint_with_port(endpoint, port);
}

struct endpoint endpoint_of(const struct sockaddr *address)
{
    struct endpoint endpoint = { .v6.sin6_family = AF_UNSPEC };
    if (address && address->sa_family == AF_INET)
        memcpy(&endpoint.v4, address, sizeof endpoint.v4);
    else if (address && address->sa_family == AF_INET6)
        memcpy(&endpoint.v6, address, sizeof endpoint.v6);
    return endpoint;
}

struct endpoint_text endpoint_host(const struct endpoint *endpoint)
{
    struct endpoint_text host = { "" };
    const void *v4 = &endpoint->v4.sin_addr, *v6 = &endpoint->v6.sin6_addr;
    inet_ntop(endpoint->any.sa_family, endpoint_is_v6(endpoint) ? v6 : v4, host.text,
              sizeof host.text);
    return host;
}

struct endpoint_text endpoint_format(const struct endpoint *endpoint)
{
    struct endpoint_text whole;
    bool is_v6 = endpoint_is_v6(endpoint);
    snprintf(whole.text, sizeof whole.text, "%s%.46s%s:%u", is_v6 ? "[" : "",
             endpoint_host(endpoint).text, is_v6 ? "]" : "", endpoint_port(endpoint));
    return whole;
}

struct in6_addr endpoint_address(const struct endpoint *endpoint)
{
    if (endpoint_is_v6(endpoint))
        return endpoint->v6.sin6_addr;
    struct in6_addr mapped = { 0 };
    mapped.s6_addr16[5] = 0xffff;
    mapped.s6_addr32[3] = endpoint->v4.sin_addr.s_addr;
    return mapped;
}

bool endpoint_same_host(const struct endpoint *a, const struct endpoint *b)
{
    struct in6_addr first = endpoint_address(a), second = endpoint_address(b);
    return IN6_ARE_ADDR_EQUAL(&first, &second);
}

bool endpoint_equals(const struct endpoint *a, const struct endpoint *b)
{
    return a->any.sa_family == b->any.sa_family && endpoint_port(a) == endpoint_port(b) &&
           endpoint_same_host(a, b);
}
