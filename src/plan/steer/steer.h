/*
 * Source ports that spread connections over a fabric, so that its busiest link carries least.
 *
 * A link's load is the time that it takes to send the bytes of all its connections.
 */
#ifndef PLAN_STEER_STEER_H
#define PLAN_STEER_STEER_H

#include "fabric/hash.h"

#define MAX_STEERED (UINT32_C(1) << 22)
#define ANY_FLOW UINT64_MAX

struct steered {
    uint32_t src, dst, queue_pair; /* as in struct flow */
    uint16_t sport, dport;         /* `sport` is 0 while the NIC chooses it */
    uint64_t flow;                 /* ANY_FLOW, unless it has no `queue_pair` and only this one */
    double bytes;
    bool pinned; /* it keeps its port, and the others avoid it */
};

/* Zero is empty. */
struct steered_list {
    struct steered *items;
    size_t count, capacity;
};

enum link_scope {
    ALL_LINKS,
    SWITCH_LINKS, /* those between two switches */
    N_LINK_SCOPES,
};

/* Loads are in seconds. All is zero if no link of the scope is used. */
struct busiest_link {
    double load;
    double bound;     /* no choice of shortest paths gives less */
    double unsteered; /* with the ports that were given, and the mean over random ones elsewhere */
    uint32_t port;    /* in `topology->ports` */
    uint32_t most_connections; /* on any one link */
};

struct steer_outcome {
    struct busiest_link busiest[N_LINK_SCOPES];
    size_t by_certainty[HASH_UNKNOWN + 1]; /* connections, by their least sure hop */
};

/* Sets each `sport`. The same input gives the same ports. */
bool steer(const struct routes *routes, struct hashing hashing, struct steered_list *connections,
           struct steer_outcome *outcome, struct cw_error *err) CW_CHECKED;

/* The least sure of all its paths. */
enum hash_certainty steer_certainty(const struct steer_outcome *outcome);

static inline struct five_tuple steered_tuple(const struct steered *connection)
{
    return (struct five_tuple){ connection->src, connection->dst, connection->sport,
                                connection->dport };
}

#endif
