/*
 * A busy pipe of a switch. It serves its queue in order, and takes each leg's backlog as spread
 * evenly between two dividers. New input leaves only once all backlogs have.
 */
#include "sim/fast/fluid.h"

/* A level is set to bring the queue to its target within so many ticks. */
#define SETTLING_TICKS 3
#define LEAST_BUDGET 0.05
/* A pipe sleeps until its queue has changed by this part. */
#define QUEUE_TOLERANCE 0.05
#define MIX_TOLERANCE 0.03
/* If no window or level feels it, also by so many ticks of its rate. */
#define OPEN_LOOP_TICKS 0.1
#define TARGET_TOLERANCE 0.1
/* A longer queue than so many ticks of its rate comes from more than ACKs and chance. */
#define LONG_TICKS 0.5
/* A load that would take its output so much of its capacity too high brings the step forward. */
#define URGENT_EXCESS 0.15

/* ---- Fair shares ---- */

/* Streams below the last level are held elsewhere, and keep what they have. The rest share. */
static double fair_level(const struct fluid *fluid, const struct pipe *pipe)
{
    double target = fluid->point.delay == CW_NEVER
                        ? (double)port_of_pipe(fluid, pipe)->marking.kmin * pipe->width
                        : (double)fluid->point.delay * pipe->capacity;
    double budget = fluid->point.load * pipe->capacity - pipe->replies;
    /* Chasing the target to the last byte would keep every pipe awake. */
    if (fabs(target - pipe->queue) > TARGET_TOLERANCE * target + fluid->packet)
        budget += (target - pipe->queue) / (SETTLING_TICKS * (double)fluid->tick);
    else if (!differs(pipe->load, greater(budget, 0), BALANCE_TOLERANCE))
        return pipe->level;
    budget = greater(budget, LEAST_BUDGET * pipe->capacity);
    double at_level = pipe->level * (1 - 2 * RATE_TOLERANCE);
    for (double level = 0;;) {
        double taken = 0, weight = 0;
        for (const struct leg *leg = pipe->legs; leg; leg = leg->next) {
            const struct stream *stream = leg->stream;
            if (stream->rate <= level && stream->rate < at_level)
                taken += stream->rate * leg->weight;
            else
                weight += leg->weight;
        }
        double next = weight > 0 ? (budget - taken) / weight : INFINITY;
        if (next <= level || next == INFINITY)
            return greater(next, level);
        level = next;
    }
}

/* ---- The step ---- */

double marking_chance(const struct fluid *fluid, const struct pipe *pipe, double queue)
{
    const struct marking *marking = &port_of_pipe(fluid, pipe)->marking;
    if (queue <= (double)marking->kmin * pipe->width)
        return 0;
    queue /= pipe->width;
    if (queue >= (double)marking->kmax)
        return 1;
    return marking->pmax * (queue - (double)marking->kmin) /
           (double)(marking->kmax - marking->kmin);
}

struct mixture {
    double backlog;
    struct behind behind;
    bool has_feedback; /* a longer queue would lower the load */
};

static struct mixture settle_legs(struct fluid *fluid, struct pipe *pipe)
{
    struct mixture mixture = { 0 };
    double elapsed = (double)(fluid->now - pipe->stepped_at);
    for (struct leg *leg = pipe->legs, *next; leg; leg = next) {
        next = leg->next;
        leg->backlog += (leg->in - leg->out) * elapsed;
        if (leg->backlog < 1)
            leg->backlog = 0;
        mixture.backlog += leg->backlog;
        float came = (float)(leg->came + leg->in * elapsed);
        leg->came = 0;
        for (int i = 0; i < N_DIVIDERS; i++) {
            leg->behind.of[i] += came;
            mixture.behind.of[i] += leg->behind.of[i];
        }
        mixture.has_feedback |= leg->stream->is_held && leg->in > 0;
        if (leg->in == 0 && leg->out == 0 && leg->backlog == 0 && leg->charged == 0 &&
            !leg->stream->sending)
            leg_unlist(leg);
    }
    pipe->stepped_at = fluid->now;
    return mixture;
}

/* Adds bytes to its backlog, or takes them back, if its pipe has a queue. Returns how many. */
static double join_queue(struct fluid *fluid, struct leg *leg, double bytes)
{
    struct pipe *pipe = leg->pipe;
    if (!pipe->is_busy || !leg->is_listed)
        return 0;
    pipe_advance(pipe, fluid->now);
    if (pipe->queue == 0)
        return 0;
    double backlog = leg->backlog + (leg->in - leg->out) * (double)(fluid->now - pipe->stepped_at);
    bytes = greater(bytes, -lesser(greater(backlog, 0), pipe->queue));
    pipe->queue += bytes;
    leg->backlog += bytes;
    leg->came += greater(bytes, 0);
    if (fabs(bytes) > fluid->packet)
        pipe_wake(fluid, pipe, fluid->next_tick);
    return bytes;
}

/*
 * The difference has left unnoticed, or has not left after all. It goes straight to the next queue,
 * so that no byte is lost and the pipes between get no burst that no link could have sent.
 */
static void settle_backlog(struct fluid *fluid, struct leg *leg, double backlog)
{
    const struct stream *stream = leg->stream;
    double sent = leg->backlog - backlog, queued = 0;
    leg->backlog = backlog;
    for (struct leg *after = leg + 1; after < stream->legs + stream->n_legs; after++) {
        if (after->stage == leg->stage)
            continue;
        after->pipe->arrivals += sent * after->portion;
        queued += join_queue(fluid, after, sent * after->portion);
        if (after->ends_stage) {
            sent -= queued;
            queued = 0;
        }
    }
}

/* The backlogs stray from the queue before the first step, and when the load changes after one. */
static void match_queue(struct fluid *fluid, struct pipe *pipe, struct mixture *mixture)
{
    double missing = pipe->queue - mixture->backlog;
    if (fabs(missing) <= (pipe->queue > 0 ? fluid->packet : 0))
        return;
    double of_load = missing > 0 && pipe->load > 0 ? missing / pipe->load : 0;
    double kept = of_load > 0 || mixture->backlog == 0 ? 1 : pipe->queue / mixture->backlog;
    mixture->backlog = 0;
    for (struct leg *leg = pipe->legs; leg; leg = leg->next) {
        settle_backlog(fluid, leg, leg->backlog * kept + leg->in * of_load);
        mixture->backlog += leg->backlog;
    }
}

/* Rounding leaves some load even without. */
static bool has_input(const struct pipe *pipe)
{
    const struct leg *leg = pipe->legs;
    while (leg && leg->in == 0)
        leg = leg->next;
    return leg != NULL;
}

/* Whether each leg's part of the queue is its part of the load. */
static bool is_even(const struct fluid *fluid, const struct pipe *pipe, double backlog)
{
    double allowed = MIX_TOLERANCE * (backlog + pipe->load * (double)fluid->tick / 2);
    for (const struct leg *leg = pipe->legs; leg; leg = leg->next)
        if (fabs(leg->backlog * pipe->load - leg->in * backlog) > allowed * leg->in)
            return false;
    return has_input(pipe);
}

/* For how long the outputs may stay as they are; less than two ticks if they may not. */
static double time_at_rest(const struct fluid *fluid, const struct pipe *pipe,
                           const struct mixture *mixture)
{
    double leeway = QUEUE_TOLERANCE * pipe->queue + fluid->packet * pipe->width;
    if (!mixture->has_feedback)
        leeway = greater(leeway, OPEN_LOOP_TICKS * (double)fluid->tick * pipe->capacity);
    double excess = pipe->load - pipe->service, rest = INFINITY;
    if (excess > 0)
        rest = leeway / excess;
    else if (excess < 0 && pipe->queue > 0)
        rest = lesser(leeway, pipe->queue) / -excess;
    if (rest < 2 * (double)fluid->tick || (pipe->service == 0 && !has_input(pipe)))
        return rest;
    return is_even(fluid, pipe, mixture->backlog) ? rest : 0;
}

static void make_stale(struct fluid *fluid, struct stream *stream)
{
    if (stream->is_stale)
        return;
    stream->is_stale = true;
    stream->next_stale = fluid->stale;
    fluid->stale = stream;
}

/* False if the legs need not hear of it. */
static bool set_level(const struct fluid *fluid, struct pipe *pipe)
{
    double level = fluid->is_fair ? fair_level(fluid, pipe) : INFINITY;
    if (!differs(level, pipe->level, RATE_TOLERANCE))
        return false;
    pipe->level = level;
    return true;
}

/* ---- The order in the queue ---- */

static void drop_divider(struct pipe *pipe, unsigned place)
{
    uint8_t slot = pipe->dividers[place];
    for (; place + 1 < pipe->n_dividers; place++)
        pipe->dividers[place] = pipe->dividers[place + 1];
    pipe->dividers[--pipe->n_dividers] = slot;
}

/* Puts one at the tail. If none is free, it takes the one that parts the fewest bytes. */
static void place_divider(struct pipe *pipe, struct mixture *mixture)
{
    const float *behind = mixture->behind.of;
    while (pipe->n_dividers && behind[pipe->dividers[0]] >= mixture->backlog)
        drop_divider(pipe, 0);
    if (pipe->n_dividers == N_DIVIDERS) {
        unsigned chosen = 0;
        double least = INFINITY, before = mixture->backlog;
        for (unsigned i = 0; i < N_DIVIDERS; before = behind[pipe->dividers[i++]]) {
            double parted = before - (i + 1 < N_DIVIDERS ? behind[pipe->dividers[i + 1]] : 0);
            chosen = parted < least ? i : chosen;
            least = lesser(least, parted);
        }
        drop_divider(pipe, chosen);
    }
    mixture->behind.of[pipe->dividers[pipe->n_dividers++]] = 0;
}

/* Lets the first bytes leave within a tick, so that `kept` of the backlogs are left. */
static void serve_in_order(struct pipe *pipe, struct mixture *mixture, double kept, double tick)
{
    place_divider(pipe, mixture);
    const float *behind = mixture->behind.of;
    unsigned place = 0;
    while (behind[pipe->dividers[place]] > kept)
        place++;
    unsigned newest = pipe->dividers[pipe->n_dividers - 1], after = pipe->dividers[place];
    unsigned before = place ? pipe->dividers[place - 1] : 0;
    double part =
        (kept - behind[after]) / ((place ? behind[before] : mixture->backlog) - behind[after]);
    for (struct leg *leg = pipe->legs; leg; leg = leg->next) {
        leg->behind.of[newest] = 0;
        double most = place ? leg->behind.of[before] : leg->backlog, least = leg->behind.of[after];
        leg->drain = greater(leg->backlog - least - (most - least) * part, 0) * (1 / tick);
    }
}

/* While the queue lasts, a change of the input leaves the output as it is. */
static void divide_output(struct pipe *pipe, struct mixture *mixture, double ahead, double tick)
{
    double served = pipe->service * tick;
    pipe->passes = ahead == 0;
    if (ahead > 0 && served < mixture->backlog) {
        serve_in_order(pipe, mixture, mixture->backlog - served, tick);
        return;
    }
    pipe->n_dividers = 0;
    double of_input = ahead > 0 && pipe->load > 0 ? (served - mixture->backlog) / pipe->load : 0;
    for (struct leg *leg = pipe->legs; leg; leg = leg->next)
        leg->drain = (leg->backlog + leg->in * of_input) * (1 / tick);
}

void queue_step(struct fluid *fluid, struct pipe *pipe)
{
    pipe_advance(pipe, fluid->now);
    struct mixture mixture = settle_legs(fluid, pipe);
    match_queue(fluid, pipe, &mixture);
    bool level_moves = set_level(fluid, pipe);

    double tick = (double)fluid->tick, rest = level_moves ? 0 : time_at_rest(fluid, pipe, &mixture);
    double ahead = greater(pipe->queue + (pipe->load - pipe->service) * tick, 0);
    pipe->is_busy = ahead > 0 || mixture.backlog > 0 || pipe->level < INFINITY;
    pipe->calm_load = -1;
    bool rests = rest >= 2 * tick;
    pipe->is_balanced =
        rests && pipe->queue > 0 && !differs(pipe->load, pipe->service, BALANCE_TOLERANCE);
    /* Levels would ring for ever if a new rate had to wait its turn in the queues before them. */
    if (fluid->is_fair)
        pipe->n_dividers = 0;
    if (!rests)
        divide_output(pipe, &mixture, ahead, tick);
    else if (pipe->is_balanced || ahead == 0)
        pipe->passes = 1;
    else
        pipe->passes = pipe->load > 0 ? pipe->service / pipe->load : 0;

    cw_time next = rests ? time_after(fluid->now, rest) : fluid->next_tick;
    if (!pipe->is_busy || pipe->is_balanced)
        next = CW_NEVER;
    pipe_wake(fluid, pipe, next == CW_NEVER ? next : next - next % fluid->tick);
    store_note_queue(fluid, pipe, ahead);

    double middle = (pipe->queue + ahead) / 2;
    if (rests && next != CW_NEVER)
        middle = pipe->queue + (pipe->load - pipe->service) * rest / 2;
    double chance = pipe->is_busy ? marking_chance(fluid, pipe, middle) : 0;
    bool marks = fluid->is_notified && (chance > 0 || pipe->chance > 0);
    pipe->chance = marks ? chance : 0;
    pipe->marking = chance * pipe->service / fluid->packet;
    bool is_long = chance > 0 || pipe->queue > LONG_TICKS * tick * pipe->capacity;
    double drained = rests ? 0 : mixture.backlog / tick;
    pipe->urgent_load =
        pipe->passes > 0 ? (pipe->service + URGENT_EXCESS * pipe->capacity - drained) / pipe->passes
                         : INFINITY;
    for (struct leg *leg = pipe->legs; leg; leg = leg->next) {
        if (rests)
            leg->drain = 0;
        double out = leg->in * pipe->passes + leg->drain;
        bool pours = out != leg->out || marks;
        if (pours || leg->backlog != leg->charged || level_moves)
            make_stale(fluid, leg->stream);
        leg->stream->must_pour |= pours;
        if (is_long)
            leg->stream->queued_at = fluid->now;
        leg->out = out;
        leg->charged = leg->backlog;
    }
}
