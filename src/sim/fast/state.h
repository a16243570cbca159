/* The parts of the fluid. fluid.h says how they work together. */
#ifndef SIM_FAST_STATE_H
#define SIM_FAST_STATE_H

#include "sim/ledger.h"
#include "workload/job/agenda.h"
#include "workload/job/pool.h"

/* Dividers move through a queue with its bytes, and so tell whose those are. */
#define N_DIVIDERS 8

/* The bytes that have come since each was placed. */
struct behind {
    float of[N_DIVIDERS];
};

struct pipe {
    double load;      /* of data coming in */
    double calm_load; /* up to which nothing else changes with it; negative if it has a queue */
    double arrivals;  /* the bytes of data so far, less `load` times the time */
    double passes;    /* the part of new input that leaves at once */
    double chance;    /* that it marks a packet, if controls hear of marks through CNPs */
    double replies, reply_arrivals;
    double service; /* what replies and pauses leave of the capacity */

    double capacity;
    double ceiling; /* the load, replies included, above which it must set a level */
    double queue;
    double urgent_load; /* above which it cannot wait for the tick, while it is busy */
    double open;        /* the part of the time in which it is not paused */
    cw_time since;      /* the queue and its totals are those of this time */
    cw_time due, stepped_at;
    cw_time alarm; /* its next event; that sets another if it is not yet due */
    bool is_nic, is_busy;
    bool is_balanced; /* its queue stays as it is */
    bool is_crowded, is_due, is_on_tick;

    double level; /* the most that it lets a stream send */
    double turn;  /* of a NIC: how long a stream that is due waits for it, for each byte */
    struct pipe *next_due, *next_on_tick, *next_early;
    struct leg *legs; /* those that carry something, and some that did */
    uint8_t n_dividers;
    uint8_t dividers[N_DIVIDERS]; /* from the head on, and then the free ones */
    uint32_t node, peer, opposite;
    struct pipe *bundle; /* itself, or the one that carries its load */
    double width;        /* the ports that it stands for */
    bool has_news;       /* of its queue or its pauses, for the model's ports */

    double held, held_growth;      /* by the next switch, while that is being reviewed */
    double counted, counted_ahead; /* in its own switch's store */
    double area, peak, paused;
    double loss, lost, counted_bytes; /* the link's, and the packets lost of those bytes */
    double marking, marks;            /* packets per picosecond, and so far */
    double capture_after;    /* the delay beyond which it captures; infinite if it does not */
    struct capture captured; /* in bytes, since it was last published */
};

/* A switch's shared buffer. */
struct store {
    double bytes, ahead; /* now, and a tick later */
    cw_time due, reviewed_at;
    struct store *next_stale;
    uint32_t n_others; /* the switches that it stands for too */
    bool is_stale, is_pausing;
};

struct leg {
    struct pipe *pipe;
    double in, out;
    double share;   /* of the output of the stage before */
    double drain;   /* the output that comes from its backlog */
    double backlog; /* at the pipe's last step, had `in` and `out` been the same since */
    double came;    /* likewise, its input since that step, less what `in` would have brought */
    struct behind behind;
    uint16_t stage; /* links before it */
    bool is_listed;
    bool ends_stage;
    struct stream *stream;
    struct leg *next, *previous;
    double weight;                  /* its bytes for each that the sender sends */
    double merge;                   /* its part of the stream's input to the next switch */
    double reach;                   /* the stream's bytes that a byte of its backlog holds up */
    double portion;                 /* its part of its stage */
    double charged;                 /* the backlog that windows know of */
    uint32_t first_input, n_inputs; /* the legs into its switch, which begin so many before it */
};

struct reply_leg {
    struct pipe *pipe;
    double weight;
};

/* A message. */
struct batch {
    struct batch *next;
    struct stream *stream;
    double bytes;    /* on the wire */
    cw_time latency; /* from its last byte's leaving to its end, without queues */
    double window;   /* of a merged one: the bytes that its parts may have in flight; else 0 */
    cw_time window_time;
    cw_time sent_at;
    struct pipe *waits_in; /* its last byte does, until so much has left that pipe: */
    double ticket;
    uint32_t n_turns;
    uint16_t stage;
    bool has_arrived;
    struct flow_record record;
};

struct stream {
    struct stream *next_stale;
    struct leg *legs; /* by stage; the first is its NIC's */
    struct batch *sending;
    double rate, cap;
    double gap;        /* that its pace leaves, for each byte; 0 at the line rate */
    double demand;     /* its cap, or 0 while it has nothing to send */
    double left;       /* of `sending`, at the NIC's last step */
    double sent;       /* until then */
    cw_time starts_at; /* `sending` does */
    cw_time control_due;
    int64_t paced_for; /* the control's rate, as of which... */
    double pace;       /* ...this is, and stays after a rise until... */
    cw_time gap_ends;  /* ...the next packet is due */
    uint32_t n_legs, n_replies;

    struct reply_leg *replies;
    double last_weight; /* of the legs into the receiver */
    double delivery;    /* the rate at the receiver */
    double answered;    /* the delivery for which replies flow */
    double loss;        /* the chance that a packet or its reply is lost */
    cw_time queued_at;  /* last in a long queue */
    cw_time retry_at;   /* CW_NEVER unless it waits for a timeout */
    bool is_stale, must_pour, is_stopped, is_persistent, is_barred, has_failed;
    bool expects_cut; /* since a CNP */
    bool is_held;     /* by a window or a level */
    uint32_t epoch;

    double chance;         /* of a mark, for each packet */
    double marking;        /* marked packets per picosecond */
    double until_mark;     /* how many of those must add up before the next one... */
    cw_time marking_since; /* ...counted from here */
    cw_time marking_until; /* the next step of a pipe that marks */
    cw_time mark_due;
    struct cw_random random;

    struct batch *oldest, *newest;
    struct five_tuple tuple;
    uint32_t generation, place;
    cw_time sampled_at; /* when a sample last stood for a packet, or began */
    uint32_t timeouts, timeouts_in_a_row, n_samples;
    struct cw_qp qp;
    max_align_t control[]; /* the congestion control's state */
};

/* A port's part in the paths that are being traced. */
struct part_of_path {
    uint32_t port, peer;
    uint16_t stage;
    double weight;
};

struct path_draft {
    struct part_of_path *parts;
    size_t count, capacity;
    uint32_t *place_of; /* by port: in `parts`, from 1 */
    void *lb_state;
    size_t lb_state_size;
};

/* With more packets outstanding than this, a recovery's timeout is taken to stay the same. */
#define N_TIMEOUTS 8

struct fluid {
    struct worker worker;
    struct worker *workers[1];
    struct model *model;
    const struct blueprint *blueprint;
    struct ledger *ledger;
    struct agenda agenda;
    cw_time now, tick, next_tick;

    struct pipe *pipes; /* as `topology->ports` */
    size_t n_pipes;
    struct store *stores; /* by node */
    struct stream **streams;
    size_t n_streams, stream_capacity, stream_size;
    struct stream *stale;
    struct store *stale_stores;
    struct pipe *due[2];  /* now: those of switches, and NICs */
    struct pipe *on_tick; /* due at `listed_tick`, for which they share one event */
    struct pipe *early;   /* were among those, and not yet due */
    cw_time listed_tick;
    bool must_report;  /* to the ledger, at the end of this window */
    struct map shared; /* queue pairs that carry several messages */
    struct pool stream_pool, batch_pool, sample_pool;
    struct path_draft draft;
    uint32_t generation, epoch;
    size_t n_flowing; /* streams that send, plus those that deliver */
    bool must_reroute;
    bool owes_sample;        /* to routing agents: something has flowed since their last */
    uint64_t n_bucket_moves; /* that the streams have followed */

    const struct cw_scheme *lb, *cc;
    bool is_fair, is_notified, is_sampled;
    struct cw_operating_point point;
    double packet, record_bytes;
    double limit;                 /* the recovery's, in bytes on the wire */
    cw_time timeouts[N_TIMEOUTS]; /* by the packets that are outstanding, from 1 */
    double packet_hops;
};

#endif
