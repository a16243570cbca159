/* Streams open and close, and messages go through them. */
#include <inttypes.h>

#include "base/random.h"
#include "sim/fast/fluid.h"

#define FLOWS_NAMED 5
/* A tail that has been paused for long looks again after this part of that time. */
#define PATIENCE 32
/* A link on which replies leave less than this part of the capacity counts as flooded. */
#define STEADY_SERVICE 0.8

/* ---- Opening and closing ---- */

static struct stream *open_stream(struct fluid *fluid, const struct flow *flow,
                                  const struct lone_times *alone)
{
    const struct model *model = fluid->model;
    struct stream *stream = pool_take(&fluid->stream_pool, fluid->stream_size);
    if (!stream || !ARRAY_RESERVE(fluid->streams, fluid->stream_capacity, fluid->n_streams + 1))
        return NULL;
    memset(stream, 0, fluid->stream_size);
    stream->place = (uint32_t)fluid->n_streams;
    fluid->streams[fluid->n_streams++] = stream;
    stream->generation = ++fluid->generation;
    stream->is_persistent = flow->queue_pair;
    stream->random = random_stream((uint64_t)model->config.seed, RANDOM_MARKING,
                                   (uint64_t)model->config.ecn_draw << 32 | stream->generation);
    stream->qp = connections_new_qp(model, flow, alone, &stream->tuple.dport);
    stream->tuple =
        (struct five_tuple){ flow->src, flow->dst, stream->qp.port, stream->tuple.dport };
    model_host(model, flow->src)->next_sport++;
    model_host(model, flow->dst)->next_dport++;
    stream->is_barred = model->config.tenants && tuple_is_barred(model, stream->tuple);
    stream_start_control(fluid, stream);
    return stream;
}

static struct stream *stream_for(struct fluid *fluid, const struct flow *flow,
                                 const struct lone_times *alone)
{
    uint64_t pair = (uint64_t)flow->src << 32 | flow->dst;
    struct stream *stream =
        flow->queue_pair ? map_find(&fluid->shared, pair, flow->queue_pair) : NULL;
    if (stream)
        return stream;
    stream = open_stream(fluid, flow, alone);
    return stream && (!flow->queue_pair || map_add(&fluid->shared, pair, flow->queue_pair, stream))
               ? stream
               : NULL;
}

/* Only an event closes one, so none is stale. Its other events see that its generation is gone. */
static void close_stream(struct fluid *fluid, struct stream *stream)
{
    stream_withdraw(fluid, stream);
    stream->generation = 0;
    fluid->streams[stream->place] = fluid->streams[--fluid->n_streams];
    fluid->streams[stream->place]->place = stream->place;
    pool_return(&fluid->stream_pool, stream);
}

/* It has something to send from `start` on. */
static bool activate(struct fluid *fluid, struct stream *stream, cw_time start)
{
    if (stream->epoch != fluid->epoch && !stream_route(fluid, stream))
        return false;
    if (stream->loss >= 1 && !stream->is_stopped)
        stream->retry_at = start;
    stream_set_cap(fluid, stream);
    if (!stream->legs->is_listed)
        leg_list(stream->legs);
    pipe_wake(fluid, stream->legs->pipe, start);
    return !fluid->is_sampled || stream_start_samples(fluid, stream, start);
}

void streams_reroute(struct fluid *fluid)
{
    fluid->epoch++;
    for (size_t i = 0; i < fluid->n_streams; i++)
        if (fluid->streams[i]->sending && !activate(fluid, fluid->streams[i], fluid->now))
            fluid_exhaust(fluid);
}

/* ---- Messages that end ---- */

static void count_hops(struct fluid *fluid, const struct stream *stream, double bytes)
{
    fluid->packet_hops +=
        ceil(bytes / fluid->packet) * (stream->legs[stream->n_legs - 1].stage + 1);
}

static void record_batch(struct fluid *fluid, struct batch *batch)
{
    struct ledger *ledger = fluid->ledger;
    struct stream *stream = batch->stream;
    batch->record.timeouts = stream->timeouts;
    stream->timeouts = 0;
    if (!ledger->failed)
        ledger->failed =
            !ledger->observer->on_flow(ledger->observer->argument, &batch->record, ledger->err);
}

static void end_batch(struct fluid *fluid, struct batch *batch)
{
    struct ledger *ledger = fluid->ledger;
    ledger->n_open--;
    fluid->must_report = true;
    ledger->last_end = cw_max(ledger->last_end, fluid->now);
    record_batch(fluid, batch);
    pool_return(&fluid->batch_pool, batch);
}

static void tell_workload(const struct fluid *fluid, const struct batch *batch)
{
    struct workload *workload = fluid->ledger->workload;
    const struct stream *stream = batch->stream;
    if (workload->ops->weigh)
        workload->ops->weigh(workload, &(struct flow_timing){ .id = batch->record.id,
                                                              .start = batch->record.start,
                                                              .end = fluid->now,
                                                              .ideal = batch->record.ideal,
                                                              .round_trip = stream->qp.base_rtt,
                                                              .sport = stream->tuple.sport,
                                                              .dport = stream->tuple.dport,
                                                              .met_queue = stream->queued_at >
                                                                           batch->record.start });
    if (workload->ops->finished)
        workload->ops->finished(workload, batch->record.id,
                                fluid->now + fluid->model->config.signal_delay);
}

void batch_arrive(struct fluid *fluid, struct batch *batch)
{
    struct stream *stream = batch->stream;
    batch->has_arrived = true;
    while (stream->oldest && stream->oldest->has_arrived) {
        batch = stream->oldest;
        stream->oldest = batch->next;
        batch->record.fct = fluid->now - batch->record.start;
        count_hops(fluid, stream, batch->bytes);
        tell_workload(fluid, batch);
        end_batch(fluid, batch);
    }
    if (!stream->oldest && !stream->is_persistent)
        close_stream(fluid, stream);
}

static void name_flow(const struct fluid *fluid, const struct batch *batch, const char *what)
{
    const struct topology *topology = fluid->model->topology;
    struct short_text src, dst;
    notes_add(&fluid->ledger->result->diagnosis, NO_PLACE, "flow %" PRIu64 " (host %s -> %s) %s",
              batch->record.id, topology_name(topology, batch->record.src, &src),
              topology_name(topology, batch->record.dst, &dst), what);
}

/* Messages that had left the NIC before the path died still arrive. */
void stream_fail(struct fluid *fluid, struct stream *stream)
{
    struct batch **rest = &stream->oldest;
    while (*rest != stream->sending)
        rest = &(*rest)->next;
    *rest = NULL;
    count_hops(fluid, stream, stream->sending->bytes - stream->left);
    stream->has_failed = true;
    fluid->worker.counters[COUNT_FAILED_QPS]++;
    while (stream->sending) {
        struct batch *batch = stream->sending;
        stream->sending = batch->next;
        if (fluid->ledger->n_failed++ < FLOWS_NAMED)
            name_flow(fluid, batch,
                      stream->is_barred ? "was denied by its tenant's rules"
                                        : "ran out of retries on a dead path");
        end_batch(fluid, batch);
    }
}

static void count_open_hops(struct fluid *fluid, const struct stream *stream)
{
    const struct batch *batch = stream->oldest;
    for (; batch && batch != stream->sending; batch = batch->next)
        count_hops(fluid, stream, batch->bytes);
    if (stream->sending) {
        nic_advance(fluid, stream->legs->pipe);
        count_hops(fluid, stream, stream->sending->bytes - greater(stream->left, 0));
    }
}

void streams_record_open(struct fluid *fluid)
{
    size_t n_named = fluid->ledger->result->ending == END_INTERRUPTED ? FLOWS_NAMED : 0;
    for (size_t i = 0; i < fluid->n_streams; i++) {
        const struct stream *stream = fluid->streams[i];
        if (stream->oldest && n_named++ < FLOWS_NAMED)
            name_flow(fluid, stream->oldest,
                      stream->is_stopped     ? "waits on a dead path"
                      : stream->delivery > 0 ? "is still sending"
                                             : "waits for a queue or a pause, or for its last ACK");
        count_open_hops(fluid, stream);
        for (struct batch *batch = stream->oldest; batch; batch = batch->next)
            record_batch(fluid, batch);
    }
}

/* ---- A message's last byte waits its turn in each queue ---- */

/* Of the stage's pipes, the one that would keep a packet longest; NULL if none has a queue. */
static struct pipe *slowest_pipe(const struct fluid *fluid, const struct leg **leg,
                                 const struct leg *end)
{
    struct pipe *slowest = NULL;
    for (uint16_t stage = (*leg)->stage; *leg < end && (*leg)->stage == stage; ++*leg) {
        struct pipe *pipe = (*leg)->pipe;
        if (pipe->queue == 0 && pipe->load <= pipe->service)
            continue;
        pipe_advance(pipe, fluid->now);
        if (pipe->queue > 0 &&
            (!slowest || pipe->queue * slowest->service > slowest->queue * pipe->service))
            slowest = pipe;
    }
    return slowest;
}

/*
 * False if its turn has come. A pause or a flood of replies may end at any time, so it then looks
 * more often. A fault may change the link's rate.
 */
static bool keep_waiting(struct fluid *fluid, struct batch *batch)
{
    struct pipe *pipe = batch->waits_in;
    pipe_advance(pipe, fluid->now);
    double ahead =
        lesser(batch->ticket - (pipe_arrived(pipe, fluid->now) - pipe->queue), pipe->queue);
    if (ahead < fluid->packet / 2)
        return false;
    double wait = ahead / pipe->service;
    if (pipe->open < 1 || pipe->service < STEADY_SERVICE * pipe->capacity) {
        cw_time patience = cw_max(fluid->tick, (fluid->now - batch->sent_at) / PATIENCE);
        wait = lesser(wait, greater(ahead / pipe->capacity, (double)patience));
    }
    cw_time look = time_after(fluid->now, lesser(wait, (double)CW_SECOND));
    fluid_plan(fluid, cw_min(look, fluid->ledger->faults.next), FLUID_TAIL, batch, 0);
    return true;
}

void batch_follow_tail(struct fluid *fluid, struct batch *batch)
{
    if (batch->waits_in && keep_waiting(fluid, batch))
        return;
    const struct leg *leg = batch->stream->legs, *end = leg + batch->stream->n_legs;
    while (leg < end && leg->stage <= batch->stage)
        leg++;
    while (leg < end) {
        batch->stage = leg->stage;
        struct pipe *pipe = slowest_pipe(fluid, &leg, end);
        if (!pipe)
            continue;
        if (pipe->queue < pipe->service * (double)fluid->tick / 2) {
            batch->latency += (cw_time)(pipe->queue / pipe->service);
            continue;
        }
        batch->waits_in = pipe;
        batch->ticket = pipe_arrived(pipe, fluid->now);
        if (keep_waiting(fluid, batch))
            return;
    }
    cw_time journey = fluid->now - batch->sent_at + batch->latency;
    double other_turns =
        (batch->n_turns - 1.0) * (double)(journey + fluid->model->config.signal_delay);
    cw_time ends = fluid->now + batch->latency + (cw_time)lesser(other_turns, (double)TIME_LIMIT);
    ends = cw_max(ends, batch->record.start + batch->record.ideal);
    fluid_progress_until(fluid, ends);
    fluid_plan(fluid, ends, FLUID_END, batch, 0);
}

/* ---- Messages that start ---- */

static void describe_batch(const struct fluid *fluid, struct batch *batch, const struct flow *flow,
                           const struct lone_times *alone)
{
    const struct sim_config *config = &fluid->model->config;
    batch->bytes = (double)flow->bytes +
                   (double)wire_packets(&config->wire, flow->bytes) * (double)config->wire.header;
    double sending = batch->bytes / per_picosecond(alone->path_rate);
    batch->latency = cw_max(alone->one_path - (cw_time)sending - 1, 0);
    /* The turns of a merged message already allow for the round trips that its window costs. */
    batch->window = (double)flow->window * fluid->packet / (double)config->wire.payload;
    batch->window_time = flow->n_turns ? 0 : alone->rtt + config->signal_delay;
    batch->n_turns = (uint32_t)cw_max(flow->n_turns, 1);
    batch->record.ideal +=
        (cw_time)lesser((batch->n_turns - 1.0) * (double)(batch->latency + config->signal_delay),
                        (double)TIME_LIMIT);
}

bool streams_carry(struct fluid *fluid, const struct flow *flow, const struct lone_times *alone,
                   const struct flow_record *record)
{
    struct stream *stream = stream_for(fluid, flow, alone);
    struct batch *batch = stream ? pool_take(&fluid->batch_pool, sizeof *batch) : NULL;
    if (!batch)
        return false;
    *batch = (struct batch){ .stream = stream, .record = *record };
    batch->record.is_barred = stream->is_barred;
    describe_batch(fluid, batch, flow, alone);
    fluid->ledger->n_open++;
    if (stream->has_failed) {
        fluid->ledger->n_failed++;
        end_batch(fluid, batch);
        return true;
    }
    *(stream->oldest ? &stream->newest->next : &stream->oldest) = batch;
    stream->newest = batch;
    if (stream->sending)
        return true;
    stream_take_up(stream, batch);
    return activate(fluid, stream, flow->start);
}
