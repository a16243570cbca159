/*
 * A stream's packets get ECN marks at random, at a rate that is constant between its pours. A mark
 * has no effect for a round trip, so it is enough to find it afterwards.
 */
#include "sim/fast/fluid.h"

/* No control reacts to notices that follow each other more closely. */
#define LEAST_CNP_INTERVAL CW_US
/* Below this chance it makes no difference that packets are whole. */
#define SMALL_CHANCE 0.05

/* In expected marks, so that its mean is 1 even if the chance changes. */
static double draw_wait(struct stream *stream, double chance)
{
    if (chance >= 1)
        return 1;
    double wait = -log(1 - cw_random_unit(&stream->random));
    return chance < SMALL_CHANCE ? wait : chance * ceil(wait / -log(1 - chance));
}

void stream_start_marks(struct stream *stream)
{
    stream->mark_due = CW_NEVER;
    stream->until_mark = draw_wait(stream, 0);
}

/* A new rate reaches the queue at once, so the notice takes the whole round trip. */
static cw_time notice_delay(const struct fluid *fluid, const struct stream *stream)
{
    cw_time delay = stream->qp.base_rtt + fluid->model->config.reaction_delay;
    return stream->legs->pipe->is_crowded ? cw_max(delay - fluid->tick / 2, 0) : delay;
}

static cw_time next_mark(const struct stream *stream)
{
    return time_after(stream->marking_since, greater(stream->until_mark, 0) / stream->marking);
}

static void notify(struct fluid *fluid, struct stream *stream, cw_time marked_at)
{
    const struct sim_config *config = &fluid->model->config;
    double quiet =
        (double)cw_max(config->cnp_in_ack ? 0 : config->cnp_interval, LEAST_CNP_INTERVAL);
    /* Packets on one path come evenly. Paths with queues of their own shuffle them. */
    bool is_even = stream->n_legs == stream->legs[stream->n_legs - 1].stage + 1U;
    double chance = is_even ? stream->chance : 0, gap = chance / stream->marking;
    stream->until_mark = draw_wait(stream, chance);
    /* The wait counts a whole gap for the first packet, which comes after half of one. */
    stream->marking_since = marked_at + (cw_time)greater(quiet - gap / 2, 0);
    fluid->worker.counters[COUNT_CNPS]++;
    fluid_plan(fluid, cw_max(marked_at + notice_delay(fluid, stream), fluid->now), FLUID_CNP,
               stream, stream->generation);
}

static void find_marks(struct fluid *fluid, struct stream *stream)
{
    while (stream->marking_since < fluid->now) {
        double expected = stream->marking * (double)(fluid->now - stream->marking_since);
        if (expected > stream->until_mark) {
            notify(fluid, stream, next_mark(stream));
        } else {
            stream->until_mark -= expected;
            stream->marking_since = fluid->now;
        }
    }
}

/* A mark whose notice would come after the next pour is left to that. */
static void plan_look(struct fluid *fluid, struct stream *stream)
{
    if (stream->marking == 0 || stream->marking_until - fluid->now <= stream->qp.base_rtt)
        return;
    cw_time marked_at = next_mark(stream);
    cw_time due = marked_at == CW_NEVER ? CW_NEVER : marked_at + notice_delay(fluid, stream);
    if (due < stream->marking_until && due < stream->mark_due) {
        stream->mark_due = due;
        fluid_plan(fluid, due, FLUID_MARK, stream, stream->generation);
    }
}

void stream_set_marking(struct fluid *fluid, struct stream *stream, double chance, cw_time until)
{
    find_marks(fluid, stream);
    stream->chance = chance;
    stream->marking = chance * stream->delivery / fluid->packet;
    stream->marking_until = until;
    plan_look(fluid, stream);
}

void stream_look_for_marks(struct fluid *fluid, struct stream *stream)
{
    stream->mark_due = CW_NEVER;
    find_marks(fluid, stream);
    plan_look(fluid, stream);
}
