/*
 * A network plan: VPCs and their subnets, gateways, links, filters and demands.
 *
 * It has two levels. Links join nodes, which are VPCs, transit routers and the internet; only
 * transit routers forward (routes.h). A connection runs between two subnets and passes their
 * filters (filters.h). Relays, such as a balancer, end one connection and open another (ways.h).
 * The internet is both node 0 and subnet 0.
 */
#ifndef PLAN_NETPLAN_NETPLAN_H
#define PLAN_NETPLAN_NETPLAN_H

#include "base/arena.h"
#include "base/error.h"
#include "base/param.h"
#include "base/prefix.h"

#define NP_NONE UINT32_MAX
#define NP_INTERNET 0

#define NP_MAX_NODES 4096
#define NP_MAX_SUBNETS 16384
#define NP_MAX_RULES 1000000 /* with every list of peers, ports or subnets written out */
#define NP_MAX_PREFIXES 8
#define NP_MAX_TEXT 1000 /* bytes that np_format() keeps */
#define NP_CLASSES 8
#define NP_PORTS_PER_ADDRESS 64512

#define NP_STAGES "collection|preprocessing|storage|training|inference"
#define NP_LEVELS "high|medium|low"
#define NP_PROTOCOLS "tcp|udp|icmp|any"
#define NP_GATEWAYS "nat|proxy|balancer|private-link|accelerator|transit|internet"

/* Bits, in the order of NP_STAGES and NP_LEVELS. */
#define NP_COLLECTION 1U
#define NP_INFERENCE 16U
#define NP_HIGH 1U

enum np_protocol {
    NP_TCP,
    NP_UDP,
    NP_ICMP,
    NP_ANY_PROTOCOL,
};

/* A service is a protocol and a port in one number, so that a rule covers one range of them. */
#define NP_SERVICE(protocol, port) ((uint32_t)(protocol) << 16 | (uint32_t)(port))
#define NP_LAST_SERVICE NP_SERVICE(NP_ICMP, 0)

struct np_range {
    uint32_t first, last;
};

struct np_list {
    uint32_t *items;
    uint32_t count;
};

struct np_node {
    const char *name, *region;
    struct place place;
    bool is_router, redundant;
    struct prefix prefixes[NP_MAX_PREFIXES];
    uint32_t n_prefixes;
    uint32_t first_subnet, n_subnets;
    struct np_list links, router_links; /* all, and those whose other end is a router */
};

enum np_direction {
    NP_IN,
    NP_OUT,
};

struct np_subnet {
    const char *name;
    struct place place;
    uint32_t node;
    struct prefix prefix;
    unsigned stages, levels;
    const char *tenant; /* equal names share a pointer; NULL if it serves all */
    bool dmz, public;
    bool limits_outbound;             /* otherwise its groups let everything out */
    const char *acl_name;             /* NULL if it has no ACL */
    struct np_list groups[2], acl[2]; /* rules, by direction */
};

struct np_rule {
    const char *owner; /* its security group or ACL */
    struct place place;
    bool is_acl, allows;
    enum np_direction direction;
    const char *peer_name;
    /* The peer is a run of subnets or, if there are none, a prefix. */
    uint32_t first_subnet, n_subnets;
    struct prefix prefix;
    struct np_range services;
};

/* An internet gateway is a link from its VPC to the internet. */
struct np_link {
    const char *name;
    struct place place;
    uint32_t ends[2];
    int64_t rate; /* each way; 0: unlimited */
    cw_time delay;
    cw_time bfd_time; /* interval x multiplier; 0 without BFD */
    cw_time hold_time;
    bool redundant, has_qos;
    int64_t weights[NP_CLASSES];
};

/* In the order of NP_GATEWAYS. The last two are stored as a node and a link. */
enum np_gateway_kind {
    NP_NAT,
    NP_PROXY,
    NP_BALANCER,
    NP_PRIVATE_LINK,
    NP_ACCELERATOR,
    NP_TRANSIT,
    NP_INTERNET_GATEWAY,
};

struct np_relay {
    const char *name;
    struct place place;
    enum np_gateway_kind kind;
    uint32_t subnet;
    int64_t port, target_port, addresses, rate;
    cw_time delay, detection;
    bool redundant;
    struct np_list subnets; /* those that a NAT or proxy serves; else its targets */
    struct np_list relays;  /* further targets */
};

struct np_demand {
    const char *name;
    struct place place;
    uint32_t from, to, service;
    struct np_list via; /* it passes one of these relays */
    int64_t peak, return_peak, connections, traffic_class;
    cw_time latency, failover; /* bounds; 0: none */
    bool protected;
    const char *job; /* a SPEC that stands for it in a simulation, or "" */
    int64_t hosts, host_rate;
};

/* All of it lies in the arena. Zero is empty. */
struct netplan {
    const char *file;
    struct np_range ephemeral_ports;
    struct np_node *nodes;
    struct np_subnet *subnets;
    struct np_link *links;
    struct np_relay *relays;
    struct np_rule *rules;
    struct np_demand *demands;
    uint32_t n_nodes, n_subnets, n_links, n_relays, n_rules, n_demands;
    struct arena arena;
};

const char *np_format(struct arena *arena, const char *format, ...) CW_PRINTF(2, 3);
/* False without memory. */
bool np_list_add(struct arena *arena, struct np_list *list, uint32_t item) CW_CHECKED;
bool np_list_has(struct np_list list, uint32_t item);

/* Those whose bits are set, joined by commas. */
struct np_words {
    char text[80];
};
struct np_words np_words_of(const char *words, unsigned bits);
/* tcp/443, udp/1024-65535, icmp or any. */
struct short_text np_format_services(struct np_range services);

static inline bool np_is_egress(const struct np_relay *relay)
{
    return relay->kind == NP_NAT || relay->kind == NP_PROXY;
}

static inline uint32_t np_other_end(const struct np_link *link, uint32_t node)
{
    return link->ends[link->ends[0] == node];
}

static inline cw_time np_detection(const struct np_link *link)
{
    return link->bfd_time ? link->bfd_time : link->hold_time;
}

#endif
