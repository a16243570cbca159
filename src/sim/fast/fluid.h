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
#include "sim/fast/state.h"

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
    double replies = pipe->reply_arrivals + pipe->replies * (double)now;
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
