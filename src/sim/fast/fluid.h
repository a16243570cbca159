/*
 * The fabric as a fluid. A stream (a connection) pours into the pipes (ports) of its paths, and a
 * leg is one stream in one pipe. Rates are constant between events, so the rest has closed forms.
 *
 *     nic.c     a NIC shares its link among its streams, each up to its cap
 *     legs.c    a new rate runs down the legs, and that of the ACKs comes back
 *     queue.c   a pipe that gets more than it can send turns busy. It then steps once a tick while
 *               anything moves: it divides its output, marks, pauses and sets its level
 *     caps.c    a stream's cap follows from its control, its windows and those levels
 *
 * So work is done only where something changes. A change crosses the fabric at once; the round trip
 * is added where it matters: to feedback, to windows and to the end of each message.
 *
 * A tick is the longest base round trip, or half of it. Rates are bytes on the wire per picosecond.
 */
#ifndef SIM_FAST_FLUID_H
#define SIM_FAST_FLUID_H

#include <math.h>

#include "base/hints.h"
#include "sim/ledger.h"
#include "workload/job/agenda.h"
#include "workload/job/pool.h"

/* Smaller changes of a rate are not passed on. */
#define RATE_TOLERANCE 0.002
/* Those errors add up, so a load this near to the service counts as equal to it. */
#define BALANCE_TOLERANCE 0.005

enum fluid_event {
    FLUID_PIPE,
    FLUID_TICK,
    FLUID_STORE,
    FLUID_SAMPLE,
    FLUID_MARK,
    FLUID_CNP,
    FLUID_TAIL,
    FLUID_END,
    FLUID_SWITCH,
};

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
    double replies, other_arrivals;
    double service; /* what replies and pauses leave of the capacity */

    double capacity;
    double ceiling; /* the load, replies included, above which it must set a level */
    double queue;
    double urgent_load; /* above which it cannot wait for the tick, while it is busy */
    double open;        /* the part of the time in which it is not paused */
    cw_time since;      /* the queue and its totals are those of this time */
    cw_time due, stepped_at;
    cw_time alarm; /* its next event; that sets another if it is not yet due */
    bool is_nic, is_last, is_busy;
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
    double limit;        /* the recovery's, in bytes on the wire */
    cw_time timeouts[8]; /* by the packets that are outstanding, from 1 */
    double packet_hops;
};

static inline double per_picosecond(int64_t bits_per_second)
{
    return (double)bits_per_second / (8 * (double)CW_SECOND);
}

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

/* Neither is negative. */
static inline bool differs(double a, double b, double tolerance)
{
    return a * (1 - tolerance) > b || b * (1 - tolerance) > a;
}

/* Rounded up; CW_NEVER if no run gets there. */
static inline cw_time time_after(cw_time start, double span)
{
    return span < (double)TIME_LIMIT ? start + (cw_time)span + 1 : CW_NEVER;
}

static inline void fluid_plan(struct fluid *fluid, cw_time time, enum fluid_event kind,
                              void *subject, uint32_t detail)
{
    agenda_add(&fluid->agenda, (struct event){ time, subject, detail, kind });
}

/* The run stops before its next event. */
static inline void fluid_exhaust(struct fluid *fluid)
{
    fluid->agenda.exhausted = true;
}

static inline void fluid_set_time(struct fluid *fluid, cw_time now)
{
    fluid->now = now;
    if (now >= fluid->next_tick)
        fluid->next_tick = now - now % fluid->tick + fluid->tick;
}

/* The run does not count as stalled before that. */
static inline void fluid_progress_until(const struct fluid *fluid, cw_time time)
{
    struct ledger *ledger = fluid->ledger;
    ledger->last_progress = cw_max(ledger->last_progress, cw_min(time, 2 * TIME_LIMIT));
}

/* When a NIC acts on a control's clock. One with many streams saves those up for the ticks. */
static inline cw_time nic_time_for(const struct fluid *fluid, const struct pipe *nic, cw_time time)
{
    if (!nic->is_crowded || time == CW_NEVER)
        return time;
    return time <= fluid->next_tick ? fluid->next_tick : time + fluid->tick - time % fluid->tick;
}

/* A paced packet is due a gap after the last one left, so no wait or pause is ever made up for. */
static inline double nic_paced(const struct pipe *nic, const struct stream *stream, double cap)
{
    return stream->gap > 0 ? lesser(cap, nic->open / (stream->gap + nic->turn)) : cap;
}

static inline void pipe_list_due(struct fluid *fluid, struct pipe *pipe)
{
    pipe->next_due = fluid->due[pipe->is_nic];
    fluid->due[pipe->is_nic] = pipe;
    pipe->is_due = true;
}

static inline void pipe_list_on_tick(struct fluid *fluid, struct pipe *pipe)
{
    if (pipe->is_on_tick)
        return;
    if (!fluid->on_tick)
        fluid_plan(fluid, fluid->listed_tick = pipe->due, FLUID_TICK, NULL, 0);
    pipe->next_on_tick = fluid->on_tick;
    fluid->on_tick = pipe;
    pipe->is_on_tick = true;
}

static inline void pipe_set_alarm(struct fluid *fluid, struct pipe *pipe)
{
    if (pipe->due < pipe->alarm)
        fluid_plan(fluid, pipe->alarm = pipe->due, FLUID_PIPE, pipe, 0);
}

/* What is due after a tick is often overtaken at that, and so gets its alarm only then. */
static inline void pipe_wake(struct fluid *fluid, struct pipe *pipe, cw_time time)
{
    if (time >= pipe->due)
        return;
    pipe->due = time;
    if (time == fluid->now)
        pipe_list_due(fluid, pipe);
    else if (fluid->on_tick ? time >= fluid->listed_tick : time == fluid->next_tick)
        pipe_list_on_tick(fluid, pipe);
    else
        pipe_set_alarm(fluid, pipe);
}

/* `batch` may be NULL. */
static inline void stream_take_up(struct stream *stream, struct batch *batch)
{
    stream->sending = batch;
    stream->left = batch ? batch->bytes : 0;
    stream->starts_at = batch ? batch->record.start : 0;
}

static inline double pipe_arrived(const struct pipe *pipe, cw_time now)
{
    return pipe->arrivals + pipe->load * (double)now;
}

/* By each of its ports. It must have advanced to `now`. */
static inline int64_t port_bytes_sent(const struct pipe *pipe, cw_time now)
{
    double replies = pipe->other_arrivals + pipe->replies * (double)now;
    return (int64_t)((pipe_arrived(pipe, now) - pipe->queue + replies) / pipe->width + 0.5);
}

static inline struct port *port_of_pipe(const struct fluid *fluid, const struct pipe *pipe)
{
    return &fluid->model->ports[pipe - fluid->pipes];
}

/* ---- bundles.c ---- */

/* Comes before the pipes get their capacities. False without memory. */
bool bundle_pipes(struct fluid *fluid) CW_CHECKED;

/* ---- events.c ---- */

void fluid_run_events(struct fluid *fluid, cw_time until);

/* ---- legs.c ---- */

void pipe_integrate_queue(struct pipe *pipe, double elapsed);

/* Time changes nothing in it but the bytes that have arrived. */
static inline bool pipe_is_still(const struct pipe *pipe)
{
    return pipe->queue == 0 && pipe->load <= pipe->service && pipe->open == 1;
}

/* Comes before any change to a pipe that is not calm. */
static inline void pipe_advance(struct pipe *pipe, cw_time now)
{
    if (now > pipe->since && !pipe_is_still(pipe))
        pipe_integrate_queue(pipe, (double)(now - pipe->since));
    pipe->since = now;
}

/* After a change of its capacity, its replies or its pauses. */
void pipe_set_service(struct fluid *fluid, struct pipe *pipe);
void leg_list(struct leg *leg);
void leg_unlist(struct leg *leg);
/* Passes the stream's rate, and what each pipe makes of it, on to the receiver and back. */
void stream_pour(struct fluid *fluid, struct stream *stream);
/* Takes it out of all pipes, and frees its legs. What it has queued still takes its time. */
void stream_withdraw(struct fluid *fluid, struct stream *stream);

/* ---- queue.c ---- */

void queue_step(struct fluid *fluid, struct pipe *pipe);
double marking_chance(const struct fluid *fluid, const struct pipe *pipe, double queue);

/* ---- pauses.c ---- */

void pipe_set_open(struct fluid *fluid, struct pipe *pipe, double open);
/* The pipe has stepped, and expects this queue at its next step. */
void store_note_queue(struct fluid *fluid, struct pipe *pipe, double queue);
void store_make_stale(struct fluid *fluid, struct store *store);
/* Pauses and resumes the switch's inputs. */
void store_review(struct fluid *fluid, struct store *store);

/* ---- samples.c ---- */

struct sample;

bool stream_start_samples(struct fluid *fluid, struct stream *stream, cw_time start) CW_CHECKED;
void sample_go_on(struct fluid *fluid, struct sample *sample, uint32_t phase);

/* ---- nic.c ---- */

void nic_step(struct fluid *fluid, struct pipe *nic);
/* Brings its streams' `left` up to now. */
void nic_advance(struct fluid *fluid, struct pipe *nic);

/* ---- caps.c ---- */

struct cw_self stream_control(struct fluid *fluid, struct stream *stream, cw_time *timer);
void stream_start_control(struct fluid *fluid, struct stream *stream);
/* Does what its congestion control and its timeout have due, and sets its cap. */
void stream_run_clocks(struct fluid *fluid, struct stream *stream);
void stream_set_cap(const struct fluid *fluid, struct stream *stream);
/* Sets it, and wakes the NIC if that makes a difference. */
void stream_check_cap(struct fluid *fluid, struct stream *stream);
/* Caps the stale streams anew, and pours those that must. */
void fluid_review(struct fluid *fluid);
void stream_on_cnp(struct fluid *fluid, struct stream *stream);

/* ---- marks.c ---- */

void stream_start_marks(struct stream *stream);
/* Of each packet that it delivers. It is set again by `until`. */
void stream_set_marking(struct fluid *fluid, struct stream *stream, double chance, cw_time until);
void stream_look_for_marks(struct fluid *fluid, struct stream *stream);

/* ---- paths.c ---- */

struct five_tuple reply_of(const struct model *model, struct five_tuple tuple);
/* Gives it the legs and the loss of the present routes and faults. False without memory. */
bool stream_route(struct fluid *fluid, struct stream *stream) CW_CHECKED;

/* ---- streams.c ---- */

bool streams_carry(struct fluid *fluid, const struct flow *flow, const struct lone_times *alone,
                   const struct flow_record *record) CW_CHECKED;
/* Its last byte has left the NIC, or may have left the pipe in which it waited. */
void batch_follow_tail(struct fluid *fluid, struct batch *batch);
void batch_arrive(struct fluid *fluid, struct batch *batch);
/* It has run out of retries. */
void stream_fail(struct fluid *fluid, struct stream *stream);
void streams_reroute(struct fluid *fluid);
/* When the run ends. */
void streams_record_open(struct fluid *fluid);

/* ---- counters.c ---- */

/* Writes the pipe's totals into the model's port, where schemes and results read them. */
void counters_publish_port(struct fluid *fluid, struct pipe *pipe);
/* All ports, with a stand-in packet for each stream that is queued, and the run's counters. */
void counters_publish(struct fluid *fluid);

#endif
