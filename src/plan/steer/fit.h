/* The two ways to fit a rule to the rows of one next-hop group. */
#ifndef PLAN_STEER_FIT_H
#define PLAN_STEER_FIT_H

#include "fabric/hash_model.h"

#define NO_MEMBER UINT16_MAX

struct sample {
    union hash_key key;
    uint16_t member; /* its out port's place in the group */
};

struct lesson {
    const struct hash_model *model;
    uint32_t node;
    struct cw_next_hops group;
    const struct sample *samples;
    uint32_t count;
    bool in_port_varies;
    int64_t seed;                 /* or CW_AUTO */
    const struct hash_rule *hint; /* what fitted another group, or NULL */
};

/*
 * `rule` comes with room for the group's `members`. Both set `*found`, and return false without
 * memory.
 */
bool fit_catalogue(const struct lesson *lesson, struct hash_rule *rule, bool *found) CW_CHECKED;
/* With the `symmetric` and `reads_in_port` that the rule has. */
bool fit_linear(const struct lesson *lesson, struct hash_rule *rule, bool *found) CW_CHECKED;

#endif
