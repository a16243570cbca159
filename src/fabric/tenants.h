/*
 * Tenants of one fabric. Each has a VRF with its hosts' addresses, which other tenants may use too,
 * and an ACL on the switch ports that face its hosts. Beyond the first switch all share the routes.
 */
#ifndef FABRIC_TENANTS_H
#define FABRIC_TENANTS_H

#include "base/error.h"
#include "base/prefix.h"
#include "fabric/hash.h"
#include "fabric/hash_functions.h"

#define MAX_TENANTS 1024
#define MAX_TENANT_NAME 60
#define MAX_ACL_RULES 4096 /* of one tenant */
#define NO_TENANT UINT32_MAX
#define ANY_PROTOCOL 0

struct port_range {
    uint16_t first, last;
};

struct acl_rule {
    bool permits;
    uint8_t protocol;
    struct prefix src, dst;
    struct port_range sport, dport;
    uint32_t *hosts; /* by whose ports the packet enters, rising; none for any */
    size_t n_hosts;
};

struct tenant {
    char *name;
    char *traffic;      /* a SPEC, or NULL */
    int traffic_class;  /* of all that it sends; negative if each flow keeps its own */
    struct place place; /* in its file */
    uint32_t *hosts;    /* they take the addresses of the subnets in this order */
    struct prefix *subnets;
    struct acl_rule *rules;
    size_t n_hosts, n_subnets, n_rules;
    struct vrf_route *routes; /* one for each host, by address */
};

struct membership {
    uint32_t tenant, address;
};

/* Start from zero, fill `items`, then finish it. After that it never changes. */
struct tenants {
    struct tenant *items;
    size_t count;
    struct membership *of_node;
};

/* Gives out the addresses and builds the VRFs. */
bool tenants_finish(struct tenants *tenants, const struct topology *topology, struct cw_error *err)
    CW_CHECKED;
void tenants_free(struct tenants *tenants);

/* Whether the first switch lets a RoCE packet in, which came by a link of `tuple.src`. */
bool tenants_admit(const struct tenants *tenants, struct five_tuple tuple);

/* Whether some rule treats the source ports that a NIC may choose differently. NULL has none. */
bool tenants_filter_sports(const struct tenants *tenants);
/* Fails unless one tenant has both hosts. `tenants` may be NULL. */
bool tenants_check_pair(const struct tenants *tenants, const struct topology *topology, uint32_t a,
                        uint32_t b, struct cw_error *err) CW_CHECKED;

/* The class in which a host sends traffic that asks for `wanted`. `tenants` may be NULL. */
uint8_t tenants_class(const struct tenants *tenants, uint32_t host, uint8_t wanted);
/* Likewise for the whole fabric, with a bit for each class. */
uint8_t tenants_classes(const struct tenants *tenants, const struct topology *topology,
                        uint8_t wanted);

#endif
