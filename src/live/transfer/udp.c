#include "live/transfer/udp.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netinet/ip.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "base/strings.h"

#define MAX_SOCKETS 512 /* beyond it, the one unused for longest is closed */
#define SOCKET_BUFFER (8 << 20)
#define ETHERNET_HEADER 14

struct port_socket {
    int fd;
    uint16_t port;
    uint64_t used_at;
};

struct udp {
    struct carrier carrier;
    struct endpoint local, peer;
    int traffic_class;
    uint64_t n_uses;
    size_t n_sockets;
    struct port_socket sockets[MAX_SOCKETS];
    uint16_t place_of[UINT16_MAX + 1]; /* by port, from 1 */
};

/* ---- Sockets ---- */

static int get_option(int fd, int level, int name)
{
    int value = 0;
    getsockopt(fd, level, name, &value, &(socklen_t){ sizeof value });
    return value;
}

/* It never fragments, since a fragment has no ports to be hashed by. */
static int open_socket(const struct endpoint *local, int traffic_class)
{
    int fd = socket(local->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return fd;
    bool is_v6 = endpoint_is_v6(local);
    int level = is_v6 ? IPPROTO_IPV6 : IPPROTO_IP;
    set_socket_option(fd, level, is_v6 ? IPV6_MTU_DISCOVER : IP_MTU_DISCOVER, IP_PMTUDISC_DO);
    set_socket_option(fd, level, is_v6 ? IPV6_RECVTCLASS : IP_RECVTOS, 1);
    set_socket_option(fd, level, is_v6 ? IPV6_TCLASS : IP_TOS, traffic_class);
    set_socket_option(fd, SOL_SOCKET, SO_TIMESTAMPNS, 1);
    if (!set_socket_option(fd, SOL_SOCKET, SO_RCVBUFFORCE, SOCKET_BUFFER))
        set_socket_option(fd, SOL_SOCKET, SO_RCVBUF, SOCKET_BUFFER);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){ .tv_usec = 100000 },
               sizeof(struct timeval));
    return fd;
}

static bool bind_to(int fd, const struct endpoint *local, uint16_t port)
{
    struct endpoint wanted = endpoint_with_port(*local, port);
    return bind(fd, &wanted.any, endpoint_size(&wanted)) == 0;
}

static const char *bind_problem(void)
{
    return errno == EADDRNOTAVAIL ? "this host has no such address" : strerror(errno);
}

/* `*mtu` is the route's. */
static bool try_route(struct endpoint *local, const struct endpoint *peer, int *mtu,
                      struct cw_error *err)
{
    if (local->any.sa_family && local->any.sa_family != peer->any.sa_family)
        return cw_fail(err, "%s and %s must both be IPv4 or both IPv6", endpoint_host(local).text,
                       endpoint_host(peer).text);
    int fd = open_socket(peer, 0);
    bool ok = fd >= 0 || cw_fail(err, "cannot open a socket: %s", strerror(errno));
    if (ok && local->any.sa_family && !bind_to(fd, local, 0))
        ok = cw_fail(err, "cannot send from %s: %s", endpoint_host(local).text, bind_problem());
    if (ok && (connect(fd, &peer->any, endpoint_size(peer)) ||
               getsockname(fd, &local->any, &(socklen_t){ sizeof *local })))
        ok = cw_fail(err, "cannot reach %s: %s", endpoint_host(peer).text, strerror(errno));
    *mtu = endpoint_is_v6(peer) ? get_option(fd, IPPROTO_IPV6, IPV6_MTU)
                                : get_option(fd, IPPROTO_IP, IP_MTU);
    if (fd >= 0)
        close(fd);
    return ok;
}

bool udp_find_route(struct endpoint *local, const struct endpoint *peer, struct cw_error *err)
{
    int mtu;
    return try_route(local, peer, &mtu, err);
}

int64_t udp_interface_rate(const struct endpoint *local)
{
    struct ifaddrs *all;
    char path[96] = "", megabits[24] = "";
    if (getifaddrs(&all))
        return 0;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
        struct endpoint its = endpoint_of(one->ifa_addr);
        if (its.any.sa_family == local->any.sa_family && endpoint_same_host(&its, local))
            snprintf(path, sizeof path, "/sys/class/net/%s/speed", one->ifa_name);
    }
    freeifaddrs(all);
    read_first_line(path, megabits, sizeof megabits);
    long speed = strtol(megabits, NULL, 10);
    return speed > 0 && speed < INT32_MAX ? speed * INT64_C(1000000) : 0;
}

static struct port_socket *take_place(struct udp *udp)
{
    if (udp->n_sockets < MAX_SOCKETS)
        return &udp->sockets[udp->n_sockets++];
    struct port_socket *oldest = udp->sockets;
    for (size_t i = 1; i < MAX_SOCKETS; i++)
        oldest = udp->sockets[i].used_at < oldest->used_at ? &udp->sockets[i] : oldest;
    close(oldest->fd);
    udp->place_of[oldest->port] = 0;
    return oldest;
}

static bool open_port(struct udp *udp, uint16_t port, struct cw_error *err)
{
    struct port_socket *place = take_place(udp);
    *place =
        (struct port_socket){ .fd = open_socket(&udp->local, udp->traffic_class), .port = port };
    udp->place_of[port] = (uint16_t)(place - udp->sockets + 1);
    bool ok = place->fd >= 0 && bind_to(place->fd, &udp->local, port > SPARE_PORTS ? port : 0);
    if (!ok && errno == EADDRINUSE) {
        udp->carrier.busy_ports++;
        ok = bind_to(place->fd, &udp->local, 0);
    }
    struct epoll_event event = { .events = EPOLLIN, .data.ptr = place };
    return (ok && connect(place->fd, &udp->peer.any, endpoint_size(&udp->peer)) == 0 &&
            epoll_ctl(udp->carrier.fd, EPOLL_CTL_ADD, place->fd, &event) == 0) ||
           cw_fail(err, "cannot send from port %u: %s", port, strerror(errno));
}

/* ---- Batches ---- */

static void note_error(struct carrier *carrier)
{
    if (errno == ECONNREFUSED)
        carrier->refused = true;
    else if (errno != EAGAIN && errno != EINTR)
        carrier->last_error = errno;
}

/* A datagram that the kernel will not take is lost, as it might be further on. */
static void send_run(struct carrier *carrier, int fd, struct datagram *items, size_t count,
                     bool addressed)
{
    struct mmsghdr headers[BATCH_SIZE];
    struct iovec parts[BATCH_SIZE];
    for (size_t i = 0; i < count; i++) {
        parts[i] = (struct iovec){ items[i].bytes, items[i].size };
        headers[i].msg_hdr =
            (struct msghdr){ .msg_name = addressed ? &items[i].peer : NULL,
                             .msg_namelen = addressed ? endpoint_size(&items[i].peer) : 0,
                             .msg_iov = &parts[i],
                             .msg_iovlen = 1 };
    }
    for (size_t done = 0; done < count;) {
        int sent = sendmmsg(fd, headers + done, (unsigned)(count - done), 0);
        if (sent < 0 && errno == EAGAIN)
            return;
        if (sent < 0)
            note_error(carrier);
        done += (size_t)cw_max(sent, 1);
    }
}

/* The kernel stamps by the time of day, so only a stamp's age is of use. */
static void read_control(struct msghdr *header, const struct timespec *today,
                         struct datagram *datagram)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(header); part; part = CMSG_NXTHDR(header, part)) {
        struct timespec stamp;
        int traffic_class = 0;
        if (part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_TIMESTAMPNS) {
            memcpy(&stamp, CMSG_DATA(part), sizeof stamp);
            datagram->arrived_ns -= cw_max((today->tv_sec - stamp.tv_sec) * INT64_C(1000000000) +
                                               today->tv_nsec - stamp.tv_nsec,
                                           0);
        } else if (part->cmsg_level == IPPROTO_IP && part->cmsg_type == IP_TOS) {
            traffic_class = *CMSG_DATA(part);
        } else if (part->cmsg_level == IPPROTO_IPV6 && part->cmsg_type == IPV6_TCLASS) {
            memcpy(&traffic_class, CMSG_DATA(part), sizeof traffic_class);
        }
        datagram->marked |= IPTOS_ECN(traffic_class) == IPTOS_ECN_CE;
    }
}

static void receive_from(struct carrier *carrier, int fd, struct batch *batch)
{
    struct mmsghdr headers[BATCH_SIZE];
    struct iovec parts[BATCH_SIZE];
    _Alignas(struct cmsghdr) char
        controls[BATCH_SIZE][CMSG_SPACE(sizeof(struct timespec)) + CMSG_SPACE(sizeof(int))];
    struct datagram *items = batch->items + batch->count;
    size_t room = BATCH_SIZE - batch->count;
    for (size_t i = 0; i < room; i++) {
        parts[i] = (struct iovec){ items[i].bytes, sizeof items[i].bytes };
        headers[i].msg_hdr = (struct msghdr){ .msg_name = &items[i].peer,
                                              .msg_namelen = sizeof items[i].peer,
                                              .msg_iov = &parts[i],
                                              .msg_iovlen = 1,
                                              .msg_control = controls[i],
                                              .msg_controllen = sizeof controls[i] };
    }
    int count = recvmmsg(fd, headers, (unsigned)room, MSG_DONTWAIT, NULL);
    if (count < 0) {
        note_error(carrier);
        return;
    }
    struct timespec today;
    clock_gettime(CLOCK_REALTIME, &today);
    int64_t now = monotonic_ns();
    for (int i = 0; i < count; i++) {
        items[i].size = headers[i].msg_len;
        items[i].arrived_ns = now;
        items[i].marked = false;
        read_control(&headers[i].msg_hdr, &today, &items[i]);
    }
    batch->count += (size_t)count;
}

/* ---- The two carriers ---- */

static bool send_by_port(struct carrier *carrier, struct batch *batch, struct cw_error *err)
{
    struct udp *udp = (struct udp *)carrier;
    size_t count = batch->count;
    batch->count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint16_t port = batch->items[first].port;
        while (end < count && batch->items[end].port == port)
            end++;
        if (!udp->place_of[port] && !open_port(udp, port, err))
            return false;
        struct port_socket *place = &udp->sockets[udp->place_of[port] - 1];
        place->used_at = ++udp->n_uses;
        send_run(carrier, place->fd, batch->items + first, end - first, false);
    }
    return carrier->last_error != EMSGSIZE ||
           cw_fail(
               err,
               "a link on the way to %s cannot carry datagrams of this size; lower packet.payload",
               endpoint_host(&udp->peer).text);
}

static bool receive_by_port(struct carrier *carrier, struct batch *batch, struct cw_error *err)
{
    struct epoll_event events[BATCH_SIZE];
    int count = epoll_wait(carrier->fd, events, BATCH_SIZE, 0);
    batch->count = 0;
    for (int i = 0; i < count && batch->count < BATCH_SIZE; i++)
        receive_from(carrier, ((const struct port_socket *)events[i].data.ptr)->fd, batch);
    return count >= 0 || errno == EINTR || cw_fail(err, "cannot receive: %s", strerror(errno));
}

static bool send_answers(struct carrier *carrier, struct batch *batch, struct cw_error *err)
{
    (void)err;
    send_run(carrier, carrier->fd, batch->items, batch->count, true);
    batch->count = 0;
    return true;
}

static bool receive_requests(struct carrier *carrier, struct batch *batch, struct cw_error *err)
{
    (void)err;
    batch->count = 0;
    receive_from(carrier, carrier->fd, batch);
    return true;
}

static void close_udp(struct carrier *carrier)
{
    struct udp *udp = (struct udp *)carrier;
    for (size_t i = 0; i < udp->n_sockets; i++)
        if (udp->sockets[i].fd >= 0)
            close(udp->sockets[i].fd);
    if (carrier->fd >= 0)
        close(carrier->fd);
    free(udp);
}

bool udp_connect(const struct end_config *end, const struct endpoint *peer, bool ecn,
                 struct carrier **carrier, struct cw_error *err)
{
    struct udp *udp = calloc(1, sizeof *udp);
    *carrier = (struct carrier *)udp;
    if (!udp)
        return fail_no_memory(err);
    int headers = endpoint_is_v6(peer) ? 48 : 28, mtu = 0;
    udp->carrier =
        (struct carrier){ send_by_port, receive_by_port, close_udp, epoll_create1(EPOLL_CLOEXEC),
                          .overhead = ETHERNET_HEADER + headers };
    udp->local = end->local;
    udp->peer = *peer;
    udp->traffic_class = (int)end->dscp << 2 | (ecn ? IPTOS_ECN_ECT0 : 0);
    if (udp->carrier.fd < 0)
        return cw_fail(err, "cannot wait for sockets: %s", strerror(errno));
    bool ok = try_route(&udp->local, peer, &mtu, err);
    udp->carrier.max_size = (size_t)cw_min(cw_max(mtu - headers, 0), WIRE_MAX_SIZE);
    return ok;
}

bool udp_listen(const struct end_config *end, struct carrier **carrier, struct cw_error *err)
{
    struct udp *udp = calloc(1, sizeof *udp);
    *carrier = (struct carrier *)udp;
    if (!udp)
        return fail_no_memory(err);
    const struct endpoint *local = &end->local;
    int fd = open_socket(local, (int)end->dscp << 2);
    udp->carrier = (struct carrier){ send_answers, receive_requests, close_udp, .fd = fd };
    if (fd < 0 || !bind_to(fd, local, endpoint_port(local)))
        return cw_fail(err, "cannot listen on %s: %s", endpoint_format(local).text, bind_problem());
    /* The kernel charges up to twice a datagram's size, and some 700 bytes for a small one. */
    udp->carrier.room_bytes = get_option(fd, SOL_SOCKET, SO_RCVBUF) / 2;
    udp->carrier.room_datagrams = udp->carrier.room_bytes / 1024;
    return true;
}
