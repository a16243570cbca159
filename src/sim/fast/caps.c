/* What holds a stream back, apart from its NIC: congestion control, windows, levels and losses. */
#include "sim/fast/fluid.h"

#define MAX_BACKOFF_BITS 3
/* A window with less room than this part of a packet is shut. */
#define LEAST_ROOM 0.02
/* A smaller change that an ACK asks for waits for the next tick. */
#define URGENT_CHANGE 0.05

/* ---- The congestion control ---- */

struct cw_self stream_control(struct fluid *fluid, struct stream *stream, cw_time *timer)
{
    return (struct cw_self){ .config = fluid->model->roles[CW_ROLE_CC].config,
                             .state = stream->control,
                             .counters = fluid->worker.scheme_counters[CW_ROLE_CC],
                             .timer = timer,
                             .now = fluid->now };
}

static void catch_up(struct fluid *fluid, struct stream *stream)
{
    cw_time timer;
    struct cw_self self = stream_control(fluid, stream, &timer);
    int64_t rate = stream->qp.rate;
    cw_time due = stream->control_due;
    stream->control_due =
        fluid->cc->fluid.catch_up ? fluid->cc->fluid.catch_up(&self, &stream->qp) : CW_NEVER;
    stream->expects_cut &= stream->qp.rate >= rate;
    /* The packet that is next was given its time when the last one left. */
    if (stream->qp.rate > rate && stream->rate > 0 && !stream->is_held) {
        double gap = fluid->packet * stream->gap;
        if (gap > (double)fluid->tick / 8)
            stream->gap_ends = time_after(due, gap * cw_random_unit(&stream->random));
    }
    if (stream->gap_ends > fluid->now)
        stream->control_due = cw_min(stream->control_due, stream->gap_ends);
}

void stream_start_control(struct fluid *fluid, struct stream *stream)
{
    cw_time timer;
    struct cw_self self = stream_control(fluid, stream, &timer);
    if (fluid->cc->sender.on_start)
        fluid->cc->sender.on_start(&self, &stream->qp);
    stream->control_due = stream->retry_at = CW_NEVER;
    stream_start_marks(stream);
}

void stream_on_cnp(struct fluid *fluid, struct stream *stream)
{
    cw_time timer;
    struct cw_self self = stream_control(fluid, stream, &timer);
    int64_t rate = stream->qp.rate;
    fluid->cc->sender.on_cnp(&self, &stream->qp);
    catch_up(fluid, stream);
    stream->expects_cut = true;
    if (stream->qp.rate != rate)
        stream->control_due = fluid->now;
    if (stream->sending)
        pipe_wake(fluid, stream->legs->pipe,
                  nic_time_for(fluid, stream->legs->pipe, stream->control_due));
}

/* ---- Dead paths ---- */

static void plan_retry(const struct fluid *fluid, struct stream *stream)
{
    int backoff = (int)cw_min(stream->timeouts_in_a_row, MAX_BACKOFF_BITS);
    double bytes = stream->left, most = N_TIMEOUTS;
    for (const struct batch *batch = stream->sending->next; batch && bytes < most * fluid->packet;
         batch = batch->next)
        bytes += batch->bytes;
    cw_time timeout = fluid->timeouts[(size_t)lesser(ceil(bytes / fluid->packet), most) - 1];
    stream->retry_at = time_after(fluid->now, ldexp((double)timeout, backoff));
}

static void time_out(struct fluid *fluid, struct stream *stream)
{
    stream->retry_at = CW_NEVER;
    if (stream->is_stopped) {
        stream->timeouts++;
        fluid->worker.counters[COUNT_TIMEOUTS]++;
        if (stream->timeouts_in_a_row++ == fluid->model->config.retries) {
            stream_fail(fluid, stream);
            return;
        }
    }
    stream->is_stopped = stream->loss >= 1;
    if (stream->is_stopped)
        plan_retry(fluid, stream);
    else
        stream->timeouts_in_a_row = 0;
}

void stream_run_clocks(struct fluid *fluid, struct stream *stream)
{
    if (stream->control_due <= fluid->now)
        catch_up(fluid, stream);
    if (stream->retry_at <= fluid->now)
        time_out(fluid, stream);
    stream_set_cap(fluid, stream);
}

/* ---- The cap ---- */

/* What is neither queued nor on the links may go within a round trip. */
static double window_cap(const struct fluid *fluid, const struct stream *stream, double room,
                         cw_time round_trip)
{
    if (room < LEAST_ROOM * fluid->packet)
        return 0;
    if (round_trip >= fluid->tick)
        return room / (double)round_trip;
    return (room + stream->delivery * (double)(fluid->tick - round_trip)) / (double)fluid->tick;
}

static double control_window(const struct fluid *fluid, const struct stream *stream)
{
    const struct model *model = fluid->model;
    double payload = (double)stream->qp.window;
    if (model->config.window == WINDOW_SCALED && !(model->traits & CW_SETS_WINDOW))
        payload =
            (double)model->config.bdp * (double)stream->qp.rate / (double)stream->qp.line_rate;
    return greater(payload / (double)model->config.wire.payload, 1) * fluid->packet;
}

void stream_set_cap(const struct fluid *fluid, struct stream *stream)
{
    /* A limit on sequence numbers waits for the slowest path, as if all packets took that. */
    double queued = 0, behind = 0, slowest = 0, level = INFINITY;
    for (const struct leg *leg = stream->legs + 1; leg < stream->legs + stream->n_legs; leg++) {
        if (leg->charged > 0) {
            queued += leg->charged;
            slowest = greater(slowest, leg->charged * leg->reach);
        }
        if (leg->ends_stage) {
            behind += slowest;
            slowest = 0;
        }
    }
    for (uint32_t i = 1; fluid->is_fair && i < stream->n_legs; i++)
        level = lesser(level, stream->legs[i].pipe->level);

    cw_time round_trip = stream->qp.base_rtt;
    double room = lesser(control_window(fluid, stream) - queued, fluid->limit - behind);
    double held = lesser(level, window_cap(fluid, stream, room, round_trip));
    const struct batch *batch = stream->sending;
    if (batch && batch->window > 0)
        held = lesser(held, window_cap(fluid, stream, batch->window - behind, batch->window_time));
    if (stream->paced_for != stream->qp.rate && stream->gap_ends <= fluid->now) {
        stream->paced_for = stream->qp.rate;
        stream->pace = per_picosecond(stream->qp.rate);
        stream->gap = stream->qp.rate < stream->qp.line_rate ? 1 / stream->pace : 0;
    }
    stream->is_held = held < stream->pace && held <= stream->legs->pipe->level;
    stream->cap = stream->is_stopped ? 0 : lesser(held, stream->pace);
    /* Each loss costs about a round trip. */
    if (stream->loss > 0 && stream->cap > 0)
        stream->cap = 1 / (1 / stream->cap + stream->loss * (double)round_trip / fluid->packet);
}

void stream_check_cap(struct fluid *fluid, struct stream *stream)
{
    if (!stream->sending)
        return;
    struct pipe *nic = stream->legs->pipe;
    if (stream->control_due <= fluid->now)
        catch_up(fluid, stream);
    bool was_held = stream->is_held;
    stream_set_cap(fluid, stream);
    if (was_held && !stream->is_held)
        pipe_wake(fluid, nic, nic_time_for(fluid, nic, stream->control_due));
    if (nic->due == fluid->now)
        return;
    double rate = lesser(nic_paced(nic, stream, stream->cap), nic->level);
    if (differs(rate, stream->rate, stream->is_stale ? RATE_TOLERANCE : URGENT_CHANGE))
        pipe_wake(fluid, nic, fluid->now);
    else if (differs(rate, stream->rate, RATE_TOLERANCE))
        pipe_wake(fluid, nic, fluid->next_tick);
}

void fluid_review(struct fluid *fluid)
{
    while (fluid->stale) {
        struct stream *stream = fluid->stale;
        fluid->stale = stream->next_stale;
        stream_check_cap(fluid, stream);
        stream->is_stale = false;
        if (stream->must_pour && !(stream->sending && stream->legs->pipe->is_due))
            stream_pour(fluid, stream);
    }
}
