#include "live/transfer/lab_counters.h"

#include <unistd.h>

#include "live/netlink.h"

struct reading {
    int interface;
    struct cw_hop *record;
};

static void take_link(void *argument, const struct kernel_link *link)
{
    struct reading *reading = argument;
    reading->interface = link->index;
    reading->record->bytes_sent = (int64_t)link->bytes_sent;
    reading->record->queued = 0;
}

static void take_queue(void *argument, const struct kernel_queue *queue)
{
    struct reading *reading = argument;
    if (queue->link == reading->interface)
        reading->record->queued = queue->queued;
}

static bool open_socket(void *place, struct cw_error *err)
{
    int fd = netlink_open(err);
    *(int *)place = fd + 1;
    return fd >= 0;
}

bool lab_counters_read(void *counters, uint32_t link, struct cw_hop *record, struct cw_error *err)
{
    struct lab_counters *all = counters;
    uint32_t node = topology_owner(all->lab->topology, link);
    struct netns_name space = lab_namespace(all->lab, node);
    if (!all->sockets[node] && !netns_visit(space.text, open_socket, &all->sockets[node], err))
        return false;
    struct short_text name = lab_interface(all->lab->topology, link);
    struct reading reading = { .record = record };
    struct netlink_listener listener = { take_link, take_queue, .argument = &reading };
    int fd = all->sockets[node] - 1;
    return (netlink_ask(fd, NETLINK_LINKS, name.text, &listener, err) &&
            netlink_ask(fd, NETLINK_QUEUES, NULL, &listener, err)) ||
           fail_within(err, (struct place){ .file = space.text }, name.text);
}

void lab_counters_close(struct lab_counters *counters)
{
    for (size_t i = 0; i < MAX_LAB_NODES; i++)
        if (counters->sockets[i])
            close(counters->sockets[i] - 1);
}
