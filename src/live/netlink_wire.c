#include "live/netlink_wire.h"

#include <errno.h>
#include <linux/gen_stats.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <string.h>
#include <sys/socket.h>

#define LAST_ERRNO 4095

struct span {
    const uint8_t *bytes;
    size_t size;
};

/* Copies as much as both have. */
static void copy_start(struct span from, void *value, size_t size)
{
    if (from.size)
        memcpy(value, from.bytes, from.size < size ? from.size : size);
}

/* Everything is padded to four bytes. */
static struct span after(struct span whole, size_t size)
{
    size = NLMSG_ALIGN(size);
    return size < whole.size ? (struct span){ whole.bytes + size, whole.size - size }
                             : (struct span){ 0 };
}

/* Takes an item whose `length` counts its header. False if that length cannot be right. */
static bool take_item(struct span *list, size_t length, size_t header_size, struct span *body)
{
    if (length < header_size || length > list->size)
        return false;
    *body = after((struct span){ list->bytes, length }, header_size);
    *list = after(*list, length);
    return true;
}

/* Empty if there is none. */
static struct span find_attribute(struct span list, uint16_t type)
{
    for (struct span value;;) {
        struct rtattr header = { 0 };
        copy_start(list, &header, sizeof header);
        if (!take_item(&list, header.rta_len, sizeof header, &value))
            return (struct span){ 0 };
        if ((header.rta_type & NLA_TYPE_MASK) == type)
            return value;
    }
}

static void copy_attribute(struct span list, uint16_t type, void *value, size_t size)
{
    copy_start(find_attribute(list, type), value, size);
}

static void decode_link(struct span body, const struct netlink_listener *listener)
{
    struct ifinfomsg header = { 0 };
    struct rtnl_link_stats64 counters = { 0 };
    struct span attributes = after(body, sizeof header);
    copy_start(body, &header, sizeof header);
    copy_attribute(attributes, IFLA_STATS64, &counters, sizeof counters);
    struct kernel_link link = { .index = header.ifi_index,
                                .is_up = header.ifi_flags & IFF_RUNNING,
                                .bytes_sent = counters.tx_bytes };
    copy_attribute(attributes, IFLA_IFNAME, link.name, sizeof link.name - 1);
    listener->on_link(listener->argument, &link);
}

static void decode_bucket(struct span options, struct kernel_queue *queue)
{
    struct tc_tbf_qopt bucket = { 0 };
    copy_attribute(options, TCA_TBF_PARMS, &bucket, sizeof bucket);
    uint64_t bytes_per_second = bucket.rate.rate;
    copy_attribute(options, TCA_TBF_RATE64, &bytes_per_second, sizeof bytes_per_second);
    queue->rate = bytes_per_second < INT64_MAX / 8 ? 8 * (int64_t)bytes_per_second : INT64_MAX;
    queue->limit = bucket.limit;
}

static void decode_queue(struct span body, const struct netlink_listener *listener)
{
    struct tcmsg header = { 0 };
    struct gnet_stats_queue counters = { 0 };
    struct span attributes = after(body, sizeof header);
    char kind[16] = "";
    copy_start(body, &header, sizeof header);
    if (header.tcm_parent != TC_H_ROOT)
        return;
    copy_attribute(attributes, TCA_KIND, kind, sizeof kind - 1);
    copy_attribute(find_attribute(attributes, TCA_STATS2), TCA_STATS_QUEUE, &counters,
                   sizeof counters);
    struct kernel_queue queue = { .link = header.tcm_ifindex, .queued = counters.backlog };
    if (strcmp(kind, "tbf") == 0)
        decode_bucket(find_attribute(attributes, TCA_OPTIONS), &queue);
    listener->on_queue(listener->argument, &queue);
}

/* A route with one next hop has no list of them. */
static size_t count_next_hops(struct span list)
{
    for (size_t count = 0;; count++) {
        struct rtnexthop hop = { 0 };
        struct span attributes;
        copy_start(list, &hop, sizeof hop);
        if (!take_item(&list, hop.rtnh_len, sizeof hop, &attributes))
            return count ? count : 1;
    }
}

static void decode_route(struct span body, const struct netlink_listener *listener)
{
    struct rtmsg header = { 0 };
    struct span hops = find_attribute(after(body, sizeof header), RTA_MULTIPATH);
    copy_start(body, &header, sizeof header);
    if (header.rtm_family == AF_INET && header.rtm_table == RT_TABLE_MAIN)
        listener->on_route(listener->argument,
                           &(struct kernel_route){ header.rtm_dst_len, count_next_hops(hops) });
}

static int decode_ending(struct span body)
{
    int code = 0;
    copy_start(body, &code, sizeof code);
    return code <= 0 && code >= -LAST_ERRNO ? -code : EBADMSG;
}

int netlink_decode(const uint8_t *bytes, size_t size, const struct netlink_listener *listener)
{
    struct span rest = { bytes, size }, body;
    do {
        struct nlmsghdr header = { 0 };
        copy_start(rest, &header, sizeof header);
        if (!take_item(&rest, header.nlmsg_len, sizeof header, &body))
            return EBADMSG;
        if (header.nlmsg_type == NLMSG_DONE || header.nlmsg_type == NLMSG_ERROR)
            return decode_ending(body);
        if (header.nlmsg_type == RTM_NEWLINK && listener->on_link)
            decode_link(body, listener);
        else if (header.nlmsg_type == RTM_NEWQDISC && listener->on_queue)
            decode_queue(body, listener);
        else if (header.nlmsg_type == RTM_NEWROUTE && listener->on_route)
            decode_route(body, listener);
        if (!(header.nlmsg_flags & NLM_F_MULTI))
            return 0;
    } while (rest.size);
    return NETLINK_MORE;
}
