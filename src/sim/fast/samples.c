/*
 * A congestion control that works on ACKs gets a few in each round trip. Each tells what one packet
 * would have met, and stands for those sent since the one before. An ACK that comes sends the next
 * sample, so that the control's rounds are as long as with packets.
 */
#include "sim/fast/fluid.h"

#define MOST_SAMPLES 3 /* in flight */
/* A slow stream has fewer, so that each stands for about so many packets or more. */
#define LEAST_PACKETS 12
/* Telemetry means something only beside the record before, so it must come more often. */
#define LEAST_ECHOED_PACKETS 4
/* A stream that has sent no packet for long is looked at again after this part of that time. */
#define PATIENCE 64

enum sample_phase {
    SAMPLE_SENT,
    SAMPLE_DEQUEUED,
    SAMPLE_ANSWERED,
};

struct sample {
    struct stream *stream;
    uint32_t generation;
    uint32_t n_hops;
    cw_time sent_at;
    int64_t n_packets;
    double unmarked; /* the chance */
    struct cw_hop hops[CW_MAX_HOPS];
};

/* Of the legs of one stage, by their weights. Moves `*leg` on to the next stage. */
static struct pipe *draw_pipe(struct stream *stream, const struct leg **leg)
{
    const struct leg *end = stream->legs + stream->n_legs, *chosen = (*leg)++;
    for (double weight = chosen->weight; *leg < end && (*leg)->stage == chosen->stage; ++*leg) {
        weight += (*leg)->weight;
        if (cw_random_unit(&stream->random) * weight < (*leg)->weight)
            chosen = *leg;
    }
    return chosen->pipe;
}

/* Returns the time in queues. */
static double read_path(const struct fluid *fluid, struct sample *sample)
{
    struct stream *stream = sample->stream;
    double wait = 0;
    sample->unmarked = 1;
    sample->n_hops = 0;
    for (const struct leg *leg = stream->legs + 1; leg < stream->legs + stream->n_legs;) {
        struct pipe *pipe = draw_pipe(stream, &leg);
        pipe_advance(pipe, fluid->now);
        if (pipe->queue > 0) {
            wait += pipe->queue / greater(pipe->service, pipe->capacity / 100);
            sample->unmarked *= 1 - marking_chance(fluid, pipe, pipe->queue);
        }
        if (fluid->model->traits & CW_NEEDS_ECHO && sample->n_hops < CW_MAX_HOPS)
            sample->hops[sample->n_hops++] =
                (struct cw_hop){ .time = fluid->now,
                                 .bytes_sent = port_bytes_sent(pipe, fluid->now),
                                 .rate = fluid->model->port_facts[pipe - fluid->pipes].rate,
                                 .queued = (uint32_t)lesser(pipe->queue, UINT32_MAX),
                                 .link = (uint32_t)(pipe - fluid->pipes) };
    }
    return wait;
}

static uint32_t samples_wanted(const struct fluid *fluid, const struct stream *stream)
{
    double packets = (double)(stream->qp.sent - stream->qp.acked);
    packets = greater(packets, stream->cap * (double)stream->qp.base_rtt / fluid->packet *
                                   !stream->legs->pipe->is_crowded);
    double least = fluid->model->traits & CW_NEEDS_ECHO ? LEAST_ECHOED_PACKETS : LEAST_PACKETS;
    return (uint32_t)lesser(1 + packets / least / 2, MOST_SAMPLES);
}

/* Switches mark and write their records when a packet leaves, so a long wait needs a second look.
 */
static void send_sample(struct fluid *fluid, struct sample *sample)
{
    struct stream *stream = sample->stream;
    double sent =
        stream->sent + stream->rate * (double)(fluid->now - stream->legs->pipe->stepped_at);
    sample->n_packets = (int64_t)(sent / fluid->packet) - (int64_t)stream->qp.sent;
    if (stream->sending ? stream->n_samples > samples_wanted(fluid, stream) : !sample->n_packets) {
        stream->n_samples--;
        pool_return(&fluid->sample_pool, sample);
        return;
    }
    if (sample->n_packets)
        stream->sampled_at = fluid->now;
    cw_time rest = (fluid->now - stream->sampled_at) / PATIENCE;
    if (UNLIKELY(rest > stream->qp.base_rtt)) {
        fluid_plan(fluid, fluid->now + rest, FLUID_SAMPLE, sample, SAMPLE_SENT);
        return;
    }
    stream->qp.sent += (uint64_t)sample->n_packets;
    sample->sent_at = fluid->now;
    cw_time wait = (cw_time)lesser(read_path(fluid, sample), (double)CW_SECOND);
    if (wait > stream->qp.base_rtt / 8)
        fluid_plan(fluid, fluid->now + wait, FLUID_SAMPLE, sample, SAMPLE_DEQUEUED);
    else
        fluid_plan(fluid, fluid->now + wait + stream->qp.base_rtt, FLUID_SAMPLE, sample,
                   SAMPLE_ANSWERED);
}

static void acknowledge(struct fluid *fluid, const struct sample *sample)
{
    struct stream *stream = sample->stream;
    const struct cw_sender_ops *ops = &fluid->cc->sender;
    struct cw_qp *qp = &stream->qp;
    cw_time timer;
    struct cw_self self = stream_control(fluid, stream, &timer);
    struct cw_ack ack = { .sent_at = sample->sent_at,
                          .rtt = fluid->now - sample->sent_at,
                          .port = qp->port,
                          .n_hops = sample->n_hops,
                          .hops = sample->hops,
                          .n_links = (uint8_t)(stream->legs[stream->n_legs - 1].stage + 1),
                          .tag = (const uint32_t[3]){ 0 } };
    bool repeats = fluid->cc->fluid.kind == CW_FLUID_EVERY_ACK;
    int64_t each = repeats ? fluid->model->config.ack_every : sample->n_packets;
    int64_t in_flight = repeats ? (int64_t)(qp->sent - qp->acked) : stream->n_samples;
    qp->last_send = fluid->now - 1;
    for (int64_t left = sample->n_packets; left > 0; left -= each) {
        ack.newly_acked = (uint64_t)cw_min(each, left);
        ack.cumulative = qp->acked += ack.newly_acked;
        ack.psn = qp->acked - 1;
        bool is_marked =
            sample->unmarked < 1 && cw_random_unit(&stream->random) >= sample->unmarked;
        ack.flags = is_marked ? CW_FLAG_MARKED : 0;
        qp->in_flight = in_flight - 1;
        if (repeats && ops->on_send)
            ops->on_send(&self, qp, &(struct cw_packet){ 0 });
        qp->in_flight = in_flight - (repeats ? (int64_t)ack.newly_acked : 1);
        ops->on_ack(&self, qp, &ack);
    }
    stream_check_cap(fluid, stream);
}

void sample_go_on(struct fluid *fluid, struct sample *sample, uint32_t phase)
{
    if (sample->stream->generation != sample->generation) {
        pool_return(&fluid->sample_pool, sample);
    } else if (phase == SAMPLE_DEQUEUED) {
        read_path(fluid, sample);
        fluid_plan(fluid, fluid->now + sample->stream->qp.base_rtt, FLUID_SAMPLE, sample,
                   SAMPLE_ANSWERED);
    } else {
        struct stream *stream = sample->stream;
        if (phase == SAMPLE_ANSWERED)
            acknowledge(fluid, sample);
        if (stream->sending && !stream_start_samples(fluid, stream, fluid->now))
            fluid_exhaust(fluid);
        send_sample(fluid, sample);
    }
}

bool stream_start_samples(struct fluid *fluid, struct stream *stream, cw_time start)
{
    for (; stream->n_samples < samples_wanted(fluid, stream); stream->n_samples++) {
        struct sample *sample = pool_take(&fluid->sample_pool, sizeof *sample);
        if (!sample)
            return false;
        stream->sampled_at = start;
        sample->stream = stream;
        sample->generation = stream->generation;
        start += stream->n_samples ? stream->qp.base_rtt / MOST_SAMPLES
                                   : (cw_time)(2 * fluid->packet / stream->legs->pipe->capacity);
        fluid_plan(fluid, start, FLUID_SAMPLE, sample, SAMPLE_SENT);
    }
    return true;
}
