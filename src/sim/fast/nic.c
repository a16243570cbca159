/*
 * A NIC takes its ready queue pairs in turn, which gives them max-min shares of its link. One that
 * is paced gets less, since the wait for its turn adds to its gaps.
 */
#include "sim/fast/fluid.h"

#define MOST_UNCROWDED 2
#define MOST_NEWTON_STEPS 20

struct demands {
    double total, least, n_ready;
    bool are_paced; /* some are */
};

void nic_advance(struct fluid *fluid, struct pipe *nic)
{
    double elapsed = (double)(fluid->now - nic->stepped_at);
    nic->stepped_at = fluid->now;
    for (const struct leg *leg = nic->legs; leg; leg = leg->next) {
        leg->stream->left -= leg->stream->rate * elapsed;
        leg->stream->sent += leg->stream->rate * elapsed;
    }
}

/* Returns what it would send now. */
static double attend(struct fluid *fluid, struct stream *stream)
{
    while (stream->sending && stream->left <= 0) {
        struct batch *sent = stream->sending;
        stream_take_up(stream, sent->next);
        sent->sent_at = fluid->now;
        if (stream->sending && stream->sending->window != sent->window)
            stream_set_cap(fluid, stream);
        batch_follow_tail(fluid, sent);
    }
    if (!stream->sending || stream->starts_at > fluid->now)
        return 0;
    if (stream->control_due <= fluid->now || stream->retry_at <= fluid->now)
        stream_run_clocks(fluid, stream);
    return stream->cap;
}

static double water_level(const struct pipe *nic, double n_ready)
{
    for (double level = nic->service / n_ready;;) {
        double taken = 0, n_above = 0;
        for (const struct leg *leg = nic->legs; leg; leg = leg->next) {
            if (leg->stream->demand <= level)
                taken += leg->stream->demand;
            else
                n_above++;
        }
        if (n_above == 0)
            return INFINITY;
        double next = (nic->service - taken) / n_above;
        if (next <= level)
            return level;
        level = next;
    }
}

/*
 * Every stream that is due waits equally long in the NIC's list: for half of another's packet if
 * one is being sent, or else for as long as it takes to bring the sum of the rates down to the
 * link.
 */
static double wait_for_turn(const struct pipe *nic, struct demands demands)
{
    if (demands.n_ready < 2 || nic->service == 0)
        return 0;
    double busy = lesser(demands.total * nic->open / nic->service, 1);
    double turn = busy * (1 - 1 / demands.n_ready) / 2 / nic->capacity;
    for (int step = 0; busy == 1 && step < MOST_NEWTON_STEPS; step++) {
        double sum = 0, slope = 0;
        for (const struct leg *leg = nic->legs; leg; leg = leg->next) {
            double rate = nic->open / (greater(leg->stream->gap, 1 / nic->capacity) + turn);
            sum += lesser(rate, leg->stream->demand);
            slope += rate < leg->stream->demand ? rate * rate / nic->open : 0;
        }
        if (sum <= nic->service * (1 + RATE_TOLERANCE) || slope == 0)
            break;
        turn += (sum / nic->service - 1) * sum / slope;
    }
    return turn;
}

static void add_demand(struct demands *demands, const struct stream *stream)
{
    if (stream->demand == 0)
        return;
    demands->total += stream->demand;
    demands->least = lesser(demands->least, stream->demand);
    demands->n_ready++;
    demands->are_paced |= stream->gap > 0;
}

static struct demands gather_demands(struct fluid *fluid, struct pipe *nic)
{
    struct demands demands = { .least = INFINITY }, paced = demands;
    for (const struct leg *leg = nic->legs; leg; leg = leg->next) {
        leg->stream->demand = attend(fluid, leg->stream);
        add_demand(&demands, leg->stream);
    }
    nic->turn = demands.are_paced ? wait_for_turn(nic, demands) : 0;
    if (!demands.are_paced)
        return demands;
    for (const struct leg *leg = nic->legs; leg; leg = leg->next) {
        leg->stream->demand = nic_paced(nic, leg->stream, leg->stream->demand);
        add_demand(&paced, leg->stream);
    }
    return paced;
}

void nic_step(struct fluid *fluid, struct pipe *nic)
{
    nic_advance(fluid, nic);
    struct demands demands = gather_demands(fluid, nic);
    nic->is_crowded = demands.n_ready > MOST_UNCROWDED;
    if (demands.total <= nic->service)
        nic->level = INFINITY;
    else if (demands.least * demands.n_ready >= nic->service)
        nic->level = nic->service / demands.n_ready;
    else
        nic->level = water_level(nic, demands.n_ready);

    cw_time due = CW_NEVER, clocks = CW_NEVER;
    double first_end = INFINITY;
    for (struct leg *leg = nic->legs, *next; leg; leg = next) {
        struct stream *stream = leg->stream;
        next = leg->next;
        double rate = lesser(stream->demand, nic->level);
        if (differs(rate, stream->rate, RATE_TOLERANCE / 2) || stream->must_pour) {
            stream->rate = rate;
            stream_pour(fluid, stream);
        }
        if (!stream->sending) {
            leg_unlist(leg);
        } else if (stream->starts_at > fluid->now) {
            due = cw_min(due, stream->starts_at);
        } else {
            clocks = cw_min(clocks, stream->retry_at);
            /* A rise of its pace means nothing to a stream that something else holds back. */
            if (stream->expects_cut || (!stream->is_held && stream->demand <= nic->level) ||
                fluid->model->config.window == WINDOW_SCALED)
                clocks = cw_min(clocks, stream->control_due);
            if (stream->left < first_end * stream->rate)
                first_end = stream->left / stream->rate;
        }
    }
    due = cw_min(due, nic_time_for(fluid, nic, clocks));
    pipe_wake(fluid, nic, cw_min(due, time_after(fluid->now, first_end)));
}
