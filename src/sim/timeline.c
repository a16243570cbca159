#include "sim/timeline.h"

#include <stdlib.h>
#include <string.h>

#include "sim/causes.h"
#include "sim/model/nic_buffer.h"

/* Reading every port of a large fabric costs as much as a light window. */
#define LARGE_FABRIC_WINDOWS 8
#define PACKETS_INSPECTED 256
#define MAX_COLLIDERS 64
/* Shorter queues come and go by chance on any busy link, and have no cause worth naming. */
#define STANDING_QUEUE_PACKETS 16

static size_t n_ports_of(const struct topology *topology)
{
    return 2 * (size_t)topology->n_links;
}

struct timeline *timeline_new(const struct topology *topology)
{
    struct timeline *timeline = calloc(1, sizeof *timeline);
    if (!timeline)
        return NULL;
    size_t n_ports = n_ports_of(topology);
    timeline->collisions = calloc(n_ports, sizeof *timeline->collisions);
    if (n_ports <= MAX_TIMELINE_PORTS)
        timeline->ports = calloc(ARRAY_COUNT(timeline->samples) * n_ports, sizeof *timeline->ports);
    if (timeline->collisions && (timeline->ports || n_ports > MAX_TIMELINE_PORTS))
        return timeline;
    timeline_free(timeline);
    return NULL;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline)
        return;
    free(timeline->ports);
    free(timeline->collisions);
    free(timeline);
}

static void inspect_queue(const struct model *model, const struct port *port, cw_time now,
                          struct collision *collision)
{
    uint32_t seen[MAX_COLLIDERS] = { 0 };
    *collision = (struct collision){ .time = now, .queue = port->queued };
    for (unsigned i = 0; i < model->n_classes; i++) {
        const struct parcel *parcel = port->classes[i].packets.head;
        for (int n = 0; parcel && n < PACKETS_INSPECTED; n++, parcel = parcel->next) {
            uint32_t flow = 0;
            while (flow < collision->n_flows && seen[flow] != parcel->packet.generation)
                flow++;
            if (flow < collision->n_flows || flow == MAX_COLLIDERS)
                continue;
            seen[collision->n_flows++] = parcel->packet.generation;
            if (flow < COLLIDERS_NAMED) {
                collision->src[flow] = parcel->packet.src;
                collision->dst[flow] = parcel->packet.dst;
            }
        }
    }
}

/* The queue is taken to have stood since the sample before. */
static void blame_queue(struct timeline *timeline, const struct model *model, uint32_t port,
                        struct timeline_sample *sample, cw_time elapsed)
{
    struct culprit root;
    enum queue_cause cause = cause_of_queue(model, port, sample->time, &root);
    sample->area_by_cause[cause] += (double)model->ports[port].queued * (double)elapsed;
    if (root.queue > timeline->worst[cause].queue)
        timeline->worst[cause] = root;
}

static void take_sample(const struct sampler *sampler, const struct model *model, cw_time now,
                        int64_t open_messages)
{
    struct timeline *timeline = sampler->timeline;
    size_t n_ports = n_ports_of(model->topology);
    struct timeline_sample sample = { .time = now, .open_messages = open_messages };
    const struct timeline_sample *last =
        timeline->count ? &timeline->samples[timeline->count - 1] : &sample;
    memmove(sample.area_by_cause, last->area_by_cause, sizeof sample.area_by_cause);
    for (unsigned i = 0; i < model->n_workers; i++)
        sample.bytes_delivered += model->workers[i]->bytes_delivered;
    for (size_t i = 0; i < n_ports; i++) {
        const struct port *port = &model->ports[i];
        if (!port->bytes_sent && !port->queued && !port->paused_until && !port->drops)
            continue;
        if (port->queued > STANDING_QUEUE_PACKETS * model->config.wire.payload)
            blame_queue(timeline, model, (uint32_t)i, &sample, now - last->time);
        struct port_totals totals = { port->bytes_sent, port_queue_area(port, now),
                                      port_time_paused(port, model->n_classes, now) };
        if (timeline->ports)
            timeline->ports[timeline->count * n_ports + i] = totals;
        /* A longer queue by a quarter is news; looking at every new record would be slow. */
        if (port->queued > timeline->collisions[i].queue + timeline->collisions[i].queue / 4)
            inspect_queue(model, port, now, &timeline->collisions[i]);
        sample.all_ports.bytes += totals.bytes;
        sample.all_ports.queue_area += totals.queue_area;
        if (__builtin_add_overflow(sample.all_ports.paused, totals.paused,
                                   &sample.all_ports.paused))
            sample.all_ports.paused = INT64_MAX;
        sample.marks += port->marks;
        sample.drops += port->drops;
        sample.longest_queue = cw_max(sample.longest_queue, port->queued);
    }
    if (sampler->meter.result)
        sample.fairness = fairness_totals_at(&sampler->meter, now);
    sample.all_hosts = nic_buffer_totals(model, now);
    timeline->samples[timeline->count++] = sample;
}

static void keep_every_other(struct timeline *timeline, size_t n_ports)
{
    timeline->count /= 2;
    for (size_t i = 1; i < timeline->count; i++) {
        timeline->samples[i] = timeline->samples[2 * i];
        if (timeline->ports)
            memcpy(&timeline->ports[i * n_ports], &timeline->ports[2 * i * n_ports],
                   n_ports * sizeof *timeline->ports);
    }
}

void sampler_start(struct sampler *sampler, const struct model *model, cw_time now)
{
    if (!sampler->timeline)
        return;
    sampler->next = now;
    sampler->interval = model->window * (sampler->timeline->ports ? 1 : LARGE_FABRIC_WINDOWS);
}

static void sample_until(struct sampler *sampler, const struct model *model, cw_time now,
                         int64_t open_messages)
{
    for (; sampler->next <= now; sampler->next += sampler->interval) {
        if (sampler->timeline->count == MAX_TIMELINE_SAMPLES) {
            keep_every_other(sampler->timeline, n_ports_of(model->topology));
            sampler->interval *= 2;
        }
        take_sample(sampler, model, sampler->next, open_messages);
    }
}

void sampler_catch_up(struct sampler *sampler, const struct model *model, cw_time now,
                      int64_t open_messages)
{
    while (sampler->meter.next <= now) {
        sample_until(sampler, model, sampler->meter.next - 1, open_messages);
        fairness_end_interval(&sampler->meter, now);
    }
    sample_until(sampler, model, now, open_messages);
}

void sampler_finish(struct sampler *sampler, const struct model *model, cw_time end,
                    int64_t open_messages)
{
    if (sampler->next != CW_NEVER) {
        sampler_catch_up(sampler, model, end - 1, open_messages);
        take_sample(sampler, model, end, open_messages);
    }
    if (sampler->meter.result)
        fairness_finish(&sampler->meter, end);
}
