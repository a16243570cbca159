#include "live/wcmp/ports.h"

#include <arpa/inet.h>
#include <errno.h>
#include <ifaddrs.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "live/endpoint.h"
#include "live/netlink.h"

/* ---- Names and addresses ---- */

static struct router_port *port_named(struct router_ports *ports, const char *name)
{
    for (uint32_t i = 0; i < ports->count; i++)
        if (strcmp(ports->items[i].name, name) == 0)
            return &ports->items[i];
    return NULL;
}

static bool add_port(struct router_ports *ports, const char *name, size_t length, bool faces_host,
                     struct cw_error *err)
{
    struct router_port port = { .faces_host = faces_host };
    if (!length || length >= sizeof port.name)
        return cw_fail(err, "'%.*s' is no interface's name; give a list such as eth0,eth1",
                       (int)cw_min((int64_t)length, 60), name);
    memcpy(port.name, name, length);
    if (port_named(ports, port.name))
        return cw_fail(err, "the interface %s is named twice", port.name);
    if (ports->count == MAX_ROUTER_PORTS)
        return cw_fail(err, "an agent reads %d interfaces at most; name fewer with --links",
                       MAX_ROUTER_PORTS);
    ports->items[ports->count++] = port;
    return true;
}

static bool add_list(struct router_ports *ports, const char *list, bool faces_host,
                     struct cw_error *err)
{
    while (list) {
        list += strspn(list, " ");
        const char *comma = strchr(list, ',');
        if (!add_port(ports, list, comma ? (size_t)(comma - list) : strlen(list), faces_host, err))
            return false;
        list = comma ? comma + 1 : NULL;
    }
    return true;
}

/* 0 unless it is IPv4. */
static uint32_t ipv4_of(const struct sockaddr *address)
{
    struct endpoint endpoint = endpoint_of(address);
    return endpoint_is_v6(&endpoint) ? 0 : ntohl(endpoint.v4.sin_addr.s_addr);
}

bool ports_find(struct router_ports *ports, const char *downlinks, const char *links,
                struct cw_error *err)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return cw_fail(err, "cannot list the interfaces: %s", strerror(errno));
    bool ok = add_list(ports, downlinks, true, err) && add_list(ports, links, false, err);
    for (const struct ifaddrs *one = all; ok && one; one = one->ifa_next) {
        uint32_t address = ipv4_of(one->ifa_addr), mask = ipv4_of(one->ifa_netmask);
        if (!address || mask == UINT32_MAX || (one->ifa_flags & IFF_LOOPBACK) ||
            strchr(one->ifa_name, ':'))
            continue;
        if (!links && !port_named(ports, one->ifa_name))
            ok = add_port(ports, one->ifa_name, strlen(one->ifa_name), false, err);
        struct router_port *port = port_named(ports, one->ifa_name);
        if (port && !port->subnet.length)
            port->subnet = (struct prefix){ address & mask, (uint8_t)__builtin_popcount(mask) };
    }
    freeifaddrs(all);
    return ok && (ports->count ||
                  cw_fail(err, "no interface has an IPv4 subnet; name some with --links"));
}

uint32_t ports_toward(const struct router_ports *ports, uint32_t address)
{
    uint32_t i = 0;
    while (i < ports->count &&
           !(ports->items[i].subnet.length && prefix_holds(ports->items[i].subnet, address)))
        i++;
    return i;
}

bool is_own_address(uint32_t address)
{
    struct ifaddrs *all;
    bool found = false;
    if (!address || getifaddrs(&all) != 0)
        return false;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next)
        found |= ipv4_of(one->ifa_addr) == address;
    freeifaddrs(all);
    return found;
}

/* ---- Linux's counters ---- */

struct kernel_view {
    struct router_ports *ports;
    int indexes[MAX_ROUTER_PORTS];
};

static int64_t ask_speed(const char *name)
{
    struct ethtool_cmd command = { .cmd = ETHTOOL_GSET };
    struct ifreq request = { .ifr_data = (void *)&command };
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return 0;
    bool knows = ioctl(fd, SIOCETHTOOL, &request) == 0;
    close(fd);
    uint32_t megabits = (uint32_t)command.speed_hi << 16 | command.speed;
    return knows && megabits != (uint32_t)SPEED_UNKNOWN ? megabits * INT64_C(1000000) : 0;
}

static void take_link(void *argument, const struct kernel_link *link)
{
    struct kernel_view *view = argument;
    struct router_port *port = port_named(view->ports, link->name);
    if (!port)
        return;
    view->indexes[port - view->ports->items] = link->index;
    /* A driver may ask its firmware for the speed, so that is read only as the link comes up. */
    int64_t speed = port->reading.is_up ? port->reading.speed : ask_speed(link->name);
    port->reading = (struct port_reading){ .is_up = link->is_up,
                                           .speed = speed,
                                           .bytes_sent = link->bytes_sent };
}

static void take_queue(void *argument, const struct kernel_queue *queue)
{
    struct kernel_view *view = argument;
    for (uint32_t i = 0; i < view->ports->count; i++) {
        struct port_reading *reading = &view->ports->items[i].reading;
        if (view->indexes[i] != queue->link)
            continue;
        reading->queued = queue->queued;
        reading->shaped_rate = queue->rate;
        reading->queue_limit = queue->limit;
    }
}

bool ports_read_linux(struct router_ports *ports, struct cw_error *err)
{
    struct kernel_view view = { .ports = ports };
    struct netlink_listener listener = { take_link, take_queue, .argument = &view };
    if (!netlink_list(NETLINK_LINKS, &listener, err) ||
        !netlink_list(NETLINK_QUEUES, &listener, err))
        return false;
    for (uint32_t i = 0; i < ports->count; i++) {
        struct router_port *port = &ports->items[i];
        if (!view.indexes[i] && !port->was_read)
            return cw_fail(err, "there is no interface %s; `ip link` lists them", port->name);
        port->reading.is_up &= view.indexes[i] != 0;
    }
    return true;
}

/* ---- Samples ---- */

/* A counter that stands still between the source's own readings does not mean an idle link. */
static void measure_throughput(struct router_port *port, cw_time refresh, cw_time elapsed)
{
    uint64_t bytes = port->reading.bytes_sent;
    port->age += elapsed;
    if (port->was_read && bytes == port->bytes_before && port->bits_per_second > 0 &&
        port->age < refresh + refresh / 2)
        return;
    bool counts_on = port->was_read && bytes > port->bytes_before;
    port->bits_per_second = counts_on ? 8 * (double)(bytes - port->bytes_before) * CW_SECOND /
                                            (double)cw_max(cw_max(port->age, refresh), 1)
                                      : 0;
    port->bytes_before = bytes;
    port->age = 0;
}

static int64_t rate_of(struct router_port *port, const struct sampling *sampling)
{
    const struct port_reading *reading = &port->reading;
    if (!port->was_read)
        port->first_shaped_rate = reading->shaped_rate;
    int64_t speed = reading->speed ? reading->speed : sampling->rate;
    int64_t shaped =
        sampling->timing.sees_slowdowns ? reading->shaped_rate : port->first_shaped_rate;
    return shaped && (!speed || shaped < speed) ? shaped : speed;
}

struct cw_port_sample port_sample(struct router_port *port, const struct sampling *sampling,
                                  cw_time elapsed)
{
    const struct port_reading *reading = &port->reading;
    int64_t rate = rate_of(port, sampling);
    measure_throughput(port, sampling->refresh, elapsed);
    port->was_read = true;
    if (!reading->is_up || !rate)
        return (struct cw_port_sample){ 0 };
    int64_t limit = reading->queue_limit ? reading->queue_limit : sampling->queue_limit;
    /* No packet's delay is captured here, so Little's law stands in: the queue over its drain. */
    double drain = port->bits_per_second > 0 ? port->bits_per_second : (double)rate;
    cw_time delay = (cw_time)(fmin(8 * (double)reading->queued / drain, 1000) * CW_SECOND);
    return (struct cw_port_sample){
        .rate = rate,
        .utilisation = fmin(1, port->bits_per_second / (double)rate),
        .queue_share = limit ? fmin(1, (double)reading->queued / (double)limit) : 0,
        .captured_delay = delay > sampling->timing.capture ? delay : 0,
    };
}
