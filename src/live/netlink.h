/* Asks the kernel about its links, queues and routes. */
#ifndef LIVE_NETLINK_H
#define LIVE_NETLINK_H

#include "live/netlink_wire.h"

enum netlink_topic {
    NETLINK_LINKS,
    NETLINK_QUEUES,
    NETLINK_ROUTES,
};

/* A socket for this thread's namespace, or -1 on failure. */
int netlink_open(struct cw_error *err);
/* About all of them, or only the link with that `name`. */
bool netlink_ask(int fd, enum netlink_topic topic, const char *name,
                 const struct netlink_listener *listener, struct cw_error *err) CW_CHECKED;
/* About all of them, with a socket of its own. */
bool netlink_list(enum netlink_topic topic, const struct netlink_listener *listener,
                  struct cw_error *err) CW_CHECKED;

#endif
