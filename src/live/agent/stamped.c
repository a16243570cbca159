#include "live/agent/stamped.h"

#include <errno.h>
#include <linux/net_tstamp.h>
#include <linux/sock_diag.h>
#include <stdalign.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

/* Room for what a flood brings between two looks. The kernel grants up to net.core.rmem_max. */
#define RECEIVE_BUFFER (2 << 20)
#define CONTROL_BYTES 192

/* Closes the socket unless all went well, and keeps errno. */
static int keep_if(bool ok, int fd)
{
    int code = errno;
    if (!ok && fd >= 0)
        close(fd);
    errno = code;
    return ok ? fd : -1;
}

static int open_bound(const struct endpoint *local)
{
    int fd = socket(local->any.sa_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return keep_if(fd >= 0 && bind(fd, &local->any, endpoint_size(local)) == 0, fd);
}

int stamped_open(const struct endpoint *local)
{
    int stamps = SOF_TIMESTAMPING_SOFTWARE | SOF_TIMESTAMPING_RX_SOFTWARE;
    int fd = open_bound(local);
    /* Switches may hash on the flow label, of which the plan knows nothing. */
    return keep_if(fd >= 0 && set_socket_option(fd, SOL_SOCKET, SO_TIMESTAMPING, stamps) &&
                       set_socket_option(fd, SOL_SOCKET, SO_RCVBUF, RECEIVE_BUFFER) &&
                       (!endpoint_is_v6(local)
                            ? set_socket_option(fd, IPPROTO_IP, IP_RECVTOS, 1)
                            : set_socket_option(fd, IPPROTO_IPV6, IPV6_RECVTCLASS, 1) &&
                                  set_socket_option(fd, IPPROTO_IPV6, IPV6_AUTOFLOWLABEL, 0)),
                   fd);
}

bool has_route(const struct endpoint *from, const struct endpoint *to)
{
    struct endpoint any_port = endpoint_with_port(*from, 0);
    int fd = open_bound(&any_port);
    bool ok = fd >= 0 && connect(fd, &to->any, endpoint_size(to)) == 0;
    keep_if(false, fd);
    return ok;
}

static void add_control(struct msghdr *message, int level, int type, int value)
{
    struct cmsghdr *header = (void *)((char *)message->msg_control + message->msg_controllen);
    *header = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof value),
                                .cmsg_level = level,
                                .cmsg_type = type };
    memcpy(CMSG_DATA(header), &value, sizeof value);
    message->msg_controllen += CMSG_SPACE(sizeof value);
}

bool stamped_send(int fd, const struct endpoint *to, uint8_t traffic_class, bool is_stamped,
                  const void *bytes, size_t size)
{
    alignas(struct cmsghdr) char control[2 * CMSG_SPACE(sizeof(int))] = { 0 };
    struct msghdr message = { .msg_name = (void *)to,
                              .msg_namelen = endpoint_size(to),
                              .msg_iov = &(struct iovec){ (void *)bytes, size },
                              .msg_iovlen = 1,
                              .msg_control = control };
    if (!endpoint_is_v6(to))
        add_control(&message, IPPROTO_IP, IP_TOS, traffic_class);
    else
        add_control(&message, IPPROTO_IPV6, IPV6_TCLASS, traffic_class);
    if (is_stamped)
        add_control(&message, SOL_SOCKET, SO_TIMESTAMPING, SOF_TIMESTAMPING_TX_SOFTWARE);
    return sendmsg(fd, &message, 0) == (ssize_t)size;
}

static void read_control(struct msghdr *message, struct stamped_datagram *datagram)
{
    datagram->stamp = 0;
    datagram->traffic_class = 0;
    for (struct cmsghdr *at = CMSG_FIRSTHDR(message); at; at = CMSG_NXTHDR(message, at)) {
        if (at->cmsg_level == SOL_SOCKET && at->cmsg_type == SCM_TIMESTAMPING) {
            struct timespec stamp;
            memcpy(&stamp, CMSG_DATA(at), sizeof stamp);
            datagram->stamp = stamp.tv_sec * NS_PER_SECOND + stamp.tv_nsec;
        } else if (at->cmsg_level == IPPROTO_IP && at->cmsg_type == IP_TOS) {
            datagram->traffic_class = *CMSG_DATA(at);
        } else if (at->cmsg_level == IPPROTO_IPV6 && at->cmsg_type == IPV6_TCLASS) {
            int value;
            memcpy(&value, CMSG_DATA(at), sizeof value);
            datagram->traffic_class = (uint8_t)value;
        }
    }
}

size_t stamped_read(int fd, enum stamped_queue queue, struct stamped_datagram batch[STAMPED_BATCH])
{
    alignas(struct cmsghdr) char controls[STAMPED_BATCH][CONTROL_BYTES];
    struct iovec buffers[STAMPED_BATCH];
    struct mmsghdr messages[STAMPED_BATCH];
    for (size_t i = 0; i < STAMPED_BATCH; i++) {
        batch[i].from = endpoint_of(NULL);
        buffers[i] = (struct iovec){ batch[i].bytes, sizeof batch[i].bytes };
        messages[i].msg_hdr = (struct msghdr){ .msg_name = &batch[i].from,
                                               .msg_namelen = sizeof batch[i].from,
                                               .msg_iov = &buffers[i],
                                               .msg_iovlen = 1,
                                               .msg_control = controls[i],
                                               .msg_controllen = CONTROL_BYTES };
    }
    int count = recvmmsg(fd, messages, STAMPED_BATCH, queue == DEPARTED ? MSG_ERRQUEUE : 0, NULL);
    for (int i = 0; i < count; i++) {
        batch[i].size = messages[i].msg_hdr.msg_flags & MSG_TRUNC ? 0 : messages[i].msg_len;
        read_control(&messages[i].msg_hdr, &batch[i]);
    }
    return count > 0 ? (size_t)count : 0;
}

uint32_t stamped_drops(int fd)
{
    uint32_t figures[SK_MEMINFO_VARS] = { 0 };
    getsockopt(fd, SOL_SOCKET, SO_MEMINFO, figures, &(socklen_t){ sizeof figures });
    return figures[SK_MEMINFO_DROPS];
}
