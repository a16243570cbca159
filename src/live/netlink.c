#include "live/netlink.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const struct {
    uint16_t type, body_size;
} requests[] = {
    [NETLINK_LINKS] = { RTM_GETLINK, sizeof(struct ifinfomsg) },
    [NETLINK_QUEUES] = { RTM_GETQDISC, sizeof(struct tcmsg) },
    [NETLINK_ROUTES] = { RTM_GETROUTE, sizeof(struct rtmsg) },
};

static bool fail_asking(int code, struct cw_error *err)
{
    return cw_fail(err, "cannot ask the kernel over netlink: %s", strerror(code));
}

int netlink_open(struct cw_error *err)
{
    int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (fd < 0)
        fail_asking(errno, err);
    return fd;
}

static bool send_request(int fd, enum netlink_topic topic, const char *name)
{
    /* Without a name all of it after the header is zero, which is the body of any request. */
    struct {
        struct nlmsghdr header;
        struct ifinfomsg link;
        struct rtattr attribute;
        char name[IF_NAMESIZE];
    } request = { .header = { NLMSG_LENGTH(requests[topic].body_size), requests[topic].type,
                              .nlmsg_flags = NLM_F_REQUEST | (name ? 0 : NLM_F_DUMP) } };
    if (name) {
        request.header.nlmsg_len = sizeof request;
        request.attribute = (struct rtattr){ RTA_LENGTH(sizeof request.name), IFLA_IFNAME };
        memcpy(request.name, name, strnlen(name, sizeof request.name - 1));
    }
    return send(fd, &request, request.header.nlmsg_len, 0) >= 0;
}

/* The kernel answers during the calls, so nothing here waits. */
bool netlink_ask(int fd, enum netlink_topic topic, const char *name,
                 const struct netlink_listener *listener, struct cw_error *err)
{
    int code = send_request(fd, topic, name) ? NETLINK_MORE : errno;
    while (code == NETLINK_MORE) {
        uint8_t answer[1 << 15];
        ssize_t size = recv(fd, answer, sizeof answer, MSG_DONTWAIT);
        code = size < 0 ? errno : netlink_decode(answer, (size_t)size, listener);
    }
    return !code || fail_asking(code, err);
}

bool netlink_list(enum netlink_topic topic, const struct netlink_listener *listener,
                  struct cw_error *err)
{
    int fd = netlink_open(err);
    if (fd < 0)
        return false;
    bool ok = netlink_ask(fd, topic, NULL, listener, err);
    close(fd);
    return ok;
}
