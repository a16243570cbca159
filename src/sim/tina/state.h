/* The trees as tables, and what each node keeps for them. A node writes only its own part. */
#ifndef SIM_TINA_STATE_H
#define SIM_TINA_STATE_H

#include "scheme/tina/server.h"
#include "scheme/tina/slots.h"
#include "scheme/tina/worker.h"
#include "sim/model/timed_queue.h"
#include "sim/tina/tina.h"

/*
 * In a cw_packet, `connection` is the tree, `psn` is one of these, and `generation` is the hop that
 * it crosses. That stands for the switch's look-up by job and source. `sent_at` is when it joined
 * its last queue, and `tag[0]` its longest wait since its cargo was last opened, in nanoseconds.
 */
enum way {
    WAY_UP,
    WAY_DOWN,
    WAY_ROUTED, /* to its `dst`, as any packet */
};

struct hop {
    uint16_t port, back_port;      /* as their nodes number them */
    struct junction *from, *to;    /* NULL in the middle of a stream */
    const struct hop *next_into;   /* the same junction */
    const struct junction *source; /* where its stream starts */
};

/* A worker, an adder or the PS. */
struct junction {
    _Alignas(CACHE_LINE) uint32_t node;
    uint32_t some_worker; /* a host at or below it, to which results are addressed */
    const struct hop *out, *first_in;
    struct junction *parent;
    cw_time delay; /* of a full packet, to the parent */

    struct tina_rule rule;
    struct fifo sums; /* that wait for the adder */
    int64_t waiting;  /* their bytes */
    struct junction *next_turn;
};

struct tree {
    const struct tina *tina;
    const struct reduction *reduction;
    struct hop *hops;
    struct junction *junctions; /* the workers, the PS, then the adders */
    uint32_t n_junctions;
    uint16_t number, sport;
    uint8_t traffic_class;
    uint64_t salt;                      /* of its gradients */
    int64_t total_weight, total_offset; /* likewise */
    struct tina_server server;

    /* The PS's. */
    _Alignas(CACHE_LINE) int64_t summed;
    struct health {
        uint32_t routes_epoch;
        bool is_broken;
    } health;
};

struct member {
    _Alignas(CACHE_LINE) struct tina_worker protocol;
    const struct tree *tree;
    struct member *next; /* of the same host */
    struct message *message;
    cw_time starts_at; /* CW_NEVER once it has */
    uint32_t number;
    struct health health;
};

struct adder {
    _Alignas(CACHE_LINE) struct tina_slots slots;
    uint64_t byte_time;
    cw_time free_at;
    struct junction *first_turn, *last_turn; /* the jobs whose sums wait */
    uint32_t n_jobs, n_slots, n_given;       /* the last counts slots */
    uint8_t *tree_classes;                   /* by port: a bit for each that its trees use there */
};

struct endpoint {
    _Alignas(CACHE_LINE) struct timer timer;
    struct member *members;
    /* A PS of limited speed. */
    uint64_t byte_time;
    cw_time free_at;
    struct timed_queue arrivals; /* with the time at which each is added */
};

struct tina {
    const struct reductions *reductions;
    struct tree *trees;
    struct adder **adders;       /* by ordinal; NULL where it adds nothing */
    struct endpoint **endpoints; /* likewise */
    uint32_t n_hosts;
    uint32_t full_length; /* values in a packet */
    uint32_t most_words, most_values;
    struct arena arena;
};

static inline struct junction *root_of(const struct tree *tree)
{
    return &tree->junctions[tree->reduction->n_workers];
}

/* ---- wire.c ---- */

static inline struct tina_packet *cargo_of(const struct model *model,
                                           const struct cw_packet *packet)
{
    return (void *)trail_at(&model->trails, packet->cumulative)->hops;
}

/* Of a full packet on its way up. */
int64_t tina_wire_bytes(const struct wire_format *wire, uint32_t n_workers);
/* Gives the packet an empty trail. NULL without memory, which ends the run. */
struct tina_packet *cargo_new(struct worker *worker, struct cw_packet *packet);
/* Likewise, with a copy of `cargo`. */
bool cargo_copy(struct worker *worker, struct cw_packet *packet, const struct tina_packet *cargo);
/* On arrival: notes what the sender's port would have stamped as the packet left. */
void note_last_wait(struct cw_packet *packet, const struct port *ports, cw_time now);
/* Moves its mark and its longest wait into the header, where a sum keeps them. */
struct tina_packet *cargo_open(const struct model *model, struct cw_packet *packet);
/* After the cargo has changed: sets the packet's size. */
void cargo_seal(const struct model *model, struct cw_packet *packet);

/* Sends on a port of the node, which is a switch or a host. */
typedef void send_function(void *node, const struct cw_packet *packet, uint16_t port, cw_time now);

/* Sends a result to each input of a junction. */
void send_down(const struct junction *junction, struct worker *worker, struct cw_packet result,
               send_function *send, void *node, cw_time now);

/* ---- gradient.c ---- */

void gradient_prepare(struct tree *tree, uint64_t seed);
/* Adds one worker's values to the packet's. The PS is the worker after the last. */
void gradient_add(const struct tree *tree, uint32_t worker, struct tina_packet *packet);
bool gradient_is_sum(const struct tree *tree, const struct tina_packet *result);

#endif
