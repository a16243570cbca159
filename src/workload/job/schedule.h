/*
 * What each member of a collective sends and receives. A member works in a few lanes at once, as
 * NCCL's kernel does in its channels. A lane is a list of steps, done in order, of which any can be
 * computed from its index: no list is ever stored.
 */
#ifndef WORKLOAD_JOB_SCHEDULE_H
#define WORKLOAD_JOB_SCHEDULE_H

#include "workload/job/layout.h"
#include "workload/job/runtime.h"

#define DIRECT_CHUNK (INT64_C(128) << 10)

struct range {
    int64_t offset, bytes;
};

/* A length cut into parts of which the first `n_longer` have one byte more. */
struct even_cut {
    int64_t bytes, n_longer;
};

enum step_kind {
    STEP_END,
    STEP_NONE, /* a gap in the numbering */
    STEP_SEND,
    STEP_COPY, /* waits for the peer's next message to this lane */
    STEP_ADD,  /* likewise, and reduces it into the buffer */
};

struct step {
    enum step_kind kind;
    uint32_t peer, peer_lane;
    struct range range; /* in the whole buffer */
    uint32_t n_turns;   /* of a merged ring: the messages that it stands for; else 0 */
};

/* One lane of one member. */
struct course {
    uint32_t member, lane;
    uint32_t channel;   /* of its connections */
    uint32_t only_peer; /* to which all its sends go, or NO_MEMBER if they may differ */
    union {
        struct {
            const uint32_t *ring;
            uint32_t position, previous;
        };
        struct {
            struct tree_links tree; /* its children come first */
            uint32_t n_children;
        };
    };
};

struct schedule_request {
    enum collective_kind collective;
    int64_t bytes;
    uint32_t root;
    bool unchunked; /* an all-to-all sends each share as one message */
    /* To choose an algorithm: a message's time to a far server, the next one and the next GPU. */
    cw_time fabric_latency, ring_latency, nvlink_latency;
    int64_t nic_rate;
    bool keeps_hops;      /* a ring is not merged */
    bool starts_on_trial; /* or only after some hops, which show whether it meets queues */
};

/* Of a ring whose loops and hops have become one list of turns. Zero for any other schedule. */
struct merging {
    uint32_t n_turns;
    uint32_t first, count; /* the rounds that are merged */
    uint32_t n_saved;      /* their turns less their count */
    uint32_t n_planned;
    uint32_t lead;         /* the merged rounds by which one member can be ahead of another */
    struct even_cut turns; /* those from `first` on into the planned rounds */
    double bytes_per_turn;
};

/* No lane may have begun the rounds that it takes away. */
void merging_set_count(struct merging *merging, uint32_t count);

struct schedule {
    const struct group_layout *layout;
    struct step (*step)(const struct schedule *schedule, const struct course *course,
                        uint64_t index);
    enum collective_kind collective;
    enum collective_algorithm algorithm;
    uint32_t root;
    uint32_t n_channels, n_lanes;
    uint32_t n_hops;   /* of a ring: messages of which each waits for the one before */
    uint32_t n_slices; /* of a ring: 1 or 2 messages per hop */
    uint64_t n_chunks; /* messages in which a lane sends its part of a block */
    bool merges_sends; /* those to one peer, which does nothing until it has them all */
    int64_t bytes, chunk;
    struct even_cut blocks;    /* the buffer into a block per member, or into one */
    struct even_cut pieces[2]; /* a short and a long block into messages */
    struct merging merging;
};

struct schedule schedule_of(const struct group_layout *layout, const struct nccl_config *nccl,
                            const struct schedule_request *request);
struct course schedule_course(const struct schedule *schedule, uint32_t member, uint32_t lane);
/* With `merges_sends`: the sends in a row from this one on, which all go to one peer. */
int64_t schedule_sends_left(const struct schedule *schedule, const struct course *course,
                            uint64_t index);

/* Of a ring or an all-to-all, in which all members do alike. Zero for any other. */
struct even_load {
    int64_t bytes;   /* sent by all members */
    int64_t message; /* a typical one's bytes */
    uint64_t n_hops; /* messages of which each waits for the one before */
};

struct even_load schedule_even_load(const struct schedule *schedule);

/* All that one lane of a ring sends. */
struct lane_load {
    int64_t bytes, n_messages, largest;
};

/* False if it is no ring. */
bool schedule_ring_load(const struct schedule *schedule, const struct course *course,
                        struct lane_load *load);

static inline struct step schedule_step(const struct schedule *schedule,
                                        const struct course *course, uint64_t index)
{
    return schedule->step(schedule, course, index);
}

#endif
