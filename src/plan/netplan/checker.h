/* What the parts of the check share. */
#ifndef PLAN_NETPLAN_CHECKER_H
#define PLAN_NETPLAN_CHECKER_H

#include "plan/netplan/check.h"

/* A lack of memory or time is noted here, and the parts stop when they next look. */
struct np_checker {
    const struct netplan *plan;
    struct np_report *report;
    struct arena *arena;
    struct np_router router;
    struct np_filters filters;
    bool *routable; /* n_nodes x n_nodes */
    uint32_t ignored;
    bool no_memory;
    struct np_finding *last[NP_CODES];
};

#define NP_CHECKER_TAKE(checker, items, count)                                                     \
    (ARENA_TAKE((checker)->arena, items, count) || np_out_of_memory(checker))

static inline bool np_out_of_memory(struct np_checker *checker)
{
    checker->no_memory = true;
    return false;
}

static inline bool np_has_route(const struct np_checker *checker, uint32_t from, uint32_t to)
{
    return checker->routable[(size_t)from * checker->plan->n_nodes + to];
}

bool np_goes_on(const struct np_checker *checker);

/* Counts it. NULL if it will not be listed; otherwise the caller gives it a witness and a fix. */
struct np_finding *np_find(struct np_checker *checker, enum np_code code, struct place place,
                           const char *format, ...) CW_PRINTF(4, 5);
void np_fix(struct np_checker *checker, struct np_finding *finding, const char *format, ...)
    CW_PRINTF(3, 4);

void np_path_add(struct np_checker *checker, struct np_path *path, const char *name);
/* The slowest branch of the route, without its first node. Nothing if there is no route. */
void np_path_add_route(struct np_checker *checker, struct np_path *path, uint32_t from, uint32_t to,
                       bool peering);
/* The way under the router's present failure, as far as there is a route. */
struct np_path np_path_of(struct np_checker *checker, const struct np_way *way);
/* Likewise, but by a branch that has this link, if any does. */
struct np_path np_path_over(struct np_checker *checker, const struct np_way *way, uint32_t link);

/* " (and 2 more NOUNs)", or nothing for a count of 1. */
struct np_words np_and_more(uint64_t count, const char *noun);

void np_check_addresses(struct np_checker *checker);
void np_check_policy(struct np_checker *checker);
/* Finds each demand's ways, which np_check_loads() needs. */
void np_check_demands(struct np_checker *checker);
void np_check_loads(struct np_checker *checker);

#endif
