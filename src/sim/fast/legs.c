/* Rates run down a stream's legs. A pipe's queue is the integral of its load less its service. */
#include <stdlib.h>

#include "sim/fast/fluid.h"

#define LEG_TOLERANCE (RATE_TOLERANCE / 2)
/* Replies are a small part of a link's load, so they may be coarser: of the line rate. */
#define REPLY_TOLERANCE 0.02
/* A shorter queue delays messages, but is not divided among them: in ticks, and in packets. */
#define CALM_TICKS 0.1
#define CALM_PACKETS 2
/* A NIC that sends more than replies leave it by this part does not wait for the tick. */
#define URGENT_EXCESS 0.05

void pipe_integrate_queue(struct pipe *pipe, double elapsed)
{
    pipe->has_news = true;
    pipe->paused += (1 - pipe->open) * elapsed;
    if (pipe->is_nic)
        return;
    double growth = pipe->is_balanced ? 0 : pipe->load - pipe->service;
    double queue = pipe->queue + growth * elapsed;
    if (queue < 0) {
        elapsed = pipe->queue / -growth;
        queue = 0;
    }
    double mean = (pipe->queue + queue) / 2;
    pipe->area += mean * elapsed;
    if (mean > pipe->capture_after * pipe->service) {
        pipe->captured.count += pipe->service * elapsed;
        pipe->captured.delay += mean * elapsed;
    }
    pipe->marks += pipe->marking * elapsed;
    pipe->peak = greater(pipe->peak, queue);
    pipe->queue = queue;
}

/* Wakes a pipe that is not busy when it will have a queue to speak of. */
static void pipe_watch(struct fluid *fluid, struct pipe *pipe)
{
    if (pipe->load + pipe->replies > pipe->ceiling)
        pipe_wake(fluid, pipe, fluid->next_tick);
    if (pipe->load <= pipe->service)
        return;
    double unmarked = (double)port_of_pipe(fluid, pipe)->marking.kmin * pipe->width;
    double calm = greater(CALM_PACKETS * fluid->packet,
                          lesser(CALM_TICKS * (double)fluid->tick * pipe->service, unmarked));
    double span = greater(calm - pipe->queue, 0) / (pipe->load - pipe->service);
    pipe_wake(fluid, pipe, time_after(fluid->now, span));
}

static inline double calm_load_of(const struct pipe *pipe)
{
    return lesser(pipe->service, pipe->ceiling - pipe->replies);
}

static inline void note_change(struct fluid *fluid, struct pipe *pipe)
{
    if (pipe->is_busy) {
        pipe->is_balanced =
            pipe->is_balanced && !differs(pipe->load, pipe->service, BALANCE_TOLERANCE);
        if (!pipe->is_balanced)
            pipe_wake(fluid, pipe, pipe->load > pipe->urgent_load ? fluid->now : fluid->next_tick);
    } else if (pipe->load > calm_load_of(pipe)) {
        pipe->calm_load = -1;
        pipe_watch(fluid, pipe);
    } else {
        pipe->calm_load = pipe_is_still(pipe) ? calm_load_of(pipe) : -1;
    }
}

void pipe_set_service(struct fluid *fluid, struct pipe *pipe)
{
    pipe->service = greater(pipe->capacity - pipe->replies, 0) * pipe->open;
    if (!pipe->is_nic) {
        note_change(fluid, pipe);
    } else if (pipe->legs && (pipe->level < INFINITY || pipe->load > pipe->service) &&
               differs(pipe->load, pipe->service, RATE_TOLERANCE)) {
        bool is_urgent = !pipe->is_crowded && pipe->load * (1 - URGENT_EXCESS) > pipe->service;
        pipe_wake(fluid, pipe, is_urgent ? fluid->now : fluid->next_tick);
    }
}

void leg_list(struct leg *leg)
{
    struct pipe *pipe = leg->pipe;
    leg->is_listed = true;
    leg->behind = (struct behind){ 0 };
    leg->previous = NULL;
    leg->next = pipe->legs;
    if (pipe->legs)
        pipe->legs->previous = leg;
    pipe->legs = leg;
}

void leg_unlist(struct leg *leg)
{
    leg->is_listed = false;
    *(leg->previous ? &leg->previous->next : &leg->pipe->legs) = leg->next;
    if (leg->next)
        leg->next->previous = leg->previous;
}

static inline void set_load(struct pipe *pipe, double load, cw_time now)
{
    pipe->arrivals += (pipe->load - load) * (double)now;
    pipe->load = load;
}

static ALWAYS_INLINE void set_input(struct fluid *fluid, struct leg *leg, double in)
{
    struct pipe *pipe = leg->pipe;
    double was = leg->in, load = greater(pipe->load + in - was, 0);
    if (differs(in, was, LEG_TOLERANCE)) {
        leg->in = in;
        if (UNLIKELY(!leg->is_listed))
            leg_list(leg);
        if (load <= pipe->calm_load) {
            set_load(pipe, load, fluid->now);
            leg->out = in;
            return;
        }
        pipe_advance(pipe, fluid->now);
        set_load(pipe, load, fluid->now);
        if (pipe->is_balanced && differs(in, was, 4 * BALANCE_TOLERANCE))
            pipe->is_balanced = false;
        note_change(fluid, pipe);
        double elapsed = (double)(fluid->now - pipe->stepped_at);
        if (in < leg->drain && pipe->passes == 0) {
            double backlog = greater(leg->backlog + (was - leg->out) * elapsed, 0);
            leg->drain = lesser(leg->drain, in + backlog / (double)(fluid->next_tick - fluid->now));
        }
        double out = in * pipe->passes + leg->drain;
        if (pipe->is_busy) {
            leg->came += (was - in) * elapsed;
            leg->backlog += (was - in + out - leg->out) * elapsed;
        }
        leg->out = out;
    }
}

static void answer(struct fluid *fluid, struct stream *stream, double delivery)
{
    double change = delivery - stream->answered;
    fluid->n_flowing += (size_t)((delivery > 0) - (stream->answered > 0));
    stream->answered = delivery;
    for (uint32_t i = 0; i < stream->n_replies; i++) {
        struct pipe *pipe = stream->replies[i].pipe;
        double replies = greater(pipe->replies + change * stream->replies[i].weight, 0);
        pipe->reply_arrivals += (pipe->replies - replies) * (double)fluid->now;
        pipe->replies = replies;
        if (pipe->calm_load >= 0 && pipe->load + replies < lesser(pipe->capacity, pipe->ceiling)) {
            pipe->service = pipe->capacity - replies;
            pipe->calm_load = calm_load_of(pipe);
        } else {
            pipe_advance(pipe, fluid->now);
            pipe_set_service(fluid, pipe);
        }
    }
}

static void follow_marks(struct fluid *fluid, struct stream *stream)
{
    double unmarked = 1, marked = 0;
    cw_time until = CW_NEVER;
    for (const struct leg *leg = stream->legs + 1; leg < stream->legs + stream->n_legs; leg++) {
        if (leg->pipe->chance > 0 && leg->is_listed) {
            marked += leg->pipe->chance * leg->portion;
            until = cw_min(until, leg->pipe->due);
        }
        if (leg->ends_stage) {
            unmarked *= 1 - marked;
            marked = 0;
        }
    }
    stream_set_marking(fluid, stream, 1 - unmarked, until);
}

void stream_pour(struct fluid *fluid, struct stream *stream)
{
    struct leg *leg = stream->legs, *end = leg + stream->n_legs;
    if (leg->in != stream->rate) {
        set_load(leg->pipe, greater(leg->pipe->load + stream->rate - leg->in, 0), fluid->now);
        fluid->n_flowing += (size_t)((stream->rate > 0) - (leg->in > 0));
        leg->in = leg->out = stream->rate;
    }
    double input = stream->rate, output = 0, chances = stream->chance;
    for (leg++; leg < end; leg++) {
        set_input(fluid, leg, input * leg->share);
        output += leg->out;
        chances += leg->pipe->chance;
        if (leg->ends_stage) {
            input = output;
            output = 0;
        }
    }
    stream->delivery = input / stream->last_weight;
    stream->must_pour = false;
    if (chances > 0)
        follow_marks(fluid, stream);
    if (fabs(stream->delivery - stream->answered) >
            REPLY_TOLERANCE * stream->legs->pipe->capacity ||
        (stream->delivery > 0) != (stream->answered > 0))
        answer(fluid, stream, stream->delivery);
}

void stream_withdraw(struct fluid *fluid, struct stream *stream)
{
    if (!stream->legs)
        return;
    stream->rate = stream->demand = 0;
    stream_pour(fluid, stream);
    answer(fluid, stream, 0);
    stream_set_marking(fluid, stream, 0, CW_NEVER);
    for (struct leg *leg = stream->legs; leg < stream->legs + stream->n_legs; leg++) {
        if (leg->stage)
            set_input(fluid, leg, 0);
        if (leg->is_listed)
            leg_unlist(leg);
    }
    free(stream->legs);
    stream->legs = NULL;
    stream->n_legs = stream->n_replies = 0;
}
