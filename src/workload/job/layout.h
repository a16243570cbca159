/* How the members of a group lie in servers, and the rings and trees that follow from that. */
#ifndef WORKLOAD_JOB_LAYOUT_H
#define WORKLOAD_JOB_LAYOUT_H

#include "closwork/param.h"

#define NO_MEMBER UINT32_MAX
#define MAX_CHANNELS 64
#define MAX_CHILDREN 3

/* Servers count from 0, in the order of their first members. A GPU without NVLink is a server. */
struct group_layout {
    uint32_t n_members, n_servers;
    uint32_t widest;     /* the most members in a server */
    uint32_t n_rings;    /* that differ */
    uint32_t *server_of; /* by member */
    uint32_t *place_of;  /* by member: in `by_server` */
    uint32_t *by_server; /* members */
    uint32_t *first;     /* by server, and one more: in `by_server` */
    uint32_t *rings;     /* by ring, then position: members */
};

/* `setting` is nccl.channels. */
static inline uint32_t most_channels(int64_t setting, uint32_t widest)
{
    return (uint32_t)(setting == CW_AUTO ? cw_min(2 * (int64_t)widest, MAX_CHANNELS) : setting);
}

/* `servers` is by member, as in struct node. False without memory. The caller frees it anyway. */
bool layout_of_group(struct group_layout *layout, const uint32_t *servers, uint32_t n_members)
    CW_CHECKED;
void group_layout_free(struct group_layout *layout);

static inline const uint32_t *layout_ring(const struct group_layout *layout, uint32_t channel)
{
    return layout->rings + (size_t)(channel % layout->n_rings) * layout->n_members;
}

uint32_t layout_ring_position(const struct group_layout *layout, uint32_t channel, uint32_t member);

/* NO_MEMBER where there is none. */
struct tree_links {
    uint32_t parent, children[MAX_CHILDREN];
};

struct tree_links layout_tree(const struct group_layout *layout, uint32_t channel, uint32_t member);

#endif
