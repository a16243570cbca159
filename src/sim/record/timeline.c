#include "sim/record/timeline.h"

#include <stdlib.h>
#include <string.h>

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
    free(timeline->weights);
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

/* One rank's part of a sample. Its sums are integers, so that their order does not matter. */
struct part {
    byte_picoseconds queue_area, paused;
    int64_t bytes_delivered, bytes, marks, drops, longest_queue;
    struct blame {
        int64_t queued;
        struct culprit worst;
        uint32_t found_from; /* a port; of equal culprits, the one found from the lowest counts */
    } by_cause[N_QUEUE_CAUSES];
};

static void add_blame(struct blame *all, struct blame more)
{
    more.queued += all->queued;
    if (more.worst.queue > all->worst.queue ||
        (more.worst.queue == all->worst.queue && more.found_from < all->found_from))
        *all = more;
    all->queued = more.queued;
}

static void add_port(struct sampler *sampler, const struct model *model, uint32_t index,
                     struct part *part)
{
    struct timeline *timeline = sampler->timeline;
    const struct port *port = &model->ports[index];
    cw_time now = sampler->snapshot.now;
    if (port->queued > STANDING_QUEUE_PACKETS * model->config.wire.payload) {
        struct blame blame = { .queued = port->queued, .found_from = index };
        enum queue_cause cause = cause_of_queue(&sampler->snapshot, index, &blame.worst);
        add_blame(&part->by_cause[cause], blame);
    }
    cw_time paused =
        port->paused_until ? port_time_paused(port, model->n_classes, now) : port->time_paused;
    byte_picoseconds area = port_exact_area(port, now);
    if (timeline->ports) /* a wide number is converted by a slow call */
        timeline->ports[timeline->count * n_ports_of(model->topology) + index] =
            (struct port_totals){ port->bytes_sent,
                                  area == (int64_t)area ? (double)(int64_t)area : (double)area,
                                  paused };
    /* A longer queue by a quarter is news; looking at every new record would be slow. */
    struct collision *collision = &timeline->collisions[index];
    if (port->queued > collision->queue + collision->queue / 4)
        inspect_queue(model, port, now, collision);
    part->queue_area += area;
    part->paused += paused;
    part->bytes += port->bytes_sent;
    part->marks += port->marks;
    part->drops += port->drops;
    part->longest_queue = cw_max(part->longest_queue, port->queued);
}

static struct part sum_over_ranks(struct ranks *ranks, struct part own)
{
    size_t count = 1;
    const struct part *parts = ranks_gather(ranks, &own, &count, sizeof own);
    struct part all = parts[0];
    for (const struct part *part = parts + 1; part < parts + count; part++) {
        all.queue_area += part->queue_area;
        all.paused += part->paused;
        all.bytes_delivered += part->bytes_delivered;
        all.bytes += part->bytes;
        all.marks += part->marks;
        all.drops += part->drops;
        all.longest_queue = cw_max(all.longest_queue, part->longest_queue);
        for (int cause = 0; cause < N_QUEUE_CAUSES; cause++)
            add_blame(&all.by_cause[cause], part->by_cause[cause]);
    }
    return all;
}

static struct part read_fabric(struct sampler *sampler, const struct model *model, cw_time now)
{
    struct part part = { 0 };
    sampler->snapshot.model = model;
    if (!snapshot_take(&sampler->snapshot, now)) {
        ranks_fail_no_memory(model->ranks);
        return part;
    }
    for (unsigned i = 0; i < model->n_workers; i++)
        part.bytes_delivered += model->workers[i]->bytes_delivered;
    for (struct port_run run = { 0 }; model_next_ports(model, &run);) {
        for (uint32_t i = run.first; i < run.end; i++) {
            const struct port *port = &model->ports[i];
            if (port->bytes_sent || port->queued || port->paused_until || port->drops)
                add_port(sampler, model, i, &part);
        }
    }
    return sum_over_ranks(model->ranks, part);
}

static void take_sample(struct sampler *sampler, const struct model *model, cw_time now)
{
    struct timeline *timeline = sampler->timeline;
    struct part all = read_fabric(sampler, model, now);
    struct timeline_sample sample = {
        .time = now,
        .bytes_delivered = all.bytes_delivered,
        .marks = all.marks,
        .drops = all.drops,
        .all_ports = { all.bytes, (double)all.queue_area,
                       all.paused < INT64_MAX ? (cw_time)all.paused : INT64_MAX },
        .longest_queue = all.longest_queue,
    };
    /* A queue is taken to have stood since the sample before. */
    const struct timeline_sample *last =
        timeline->count ? &timeline->samples[timeline->count - 1] : &sample;
    for (int cause = 0; cause < N_QUEUE_CAUSES; cause++) {
        const struct blame *blame = &all.by_cause[cause];
        sample.area_by_cause[cause] =
            last->area_by_cause[cause] + (double)blame->queued * (double)(now - last->time);
        if (blame->worst.queue > timeline->worst[cause].queue)
            timeline->worst[cause] = blame->worst;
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

static void sample_until(struct sampler *sampler, const struct model *model, cw_time now)
{
    for (; sampler->next <= now; sampler->next += sampler->interval) {
        if (sampler->timeline->count == MAX_TIMELINE_SAMPLES) {
            keep_every_other(sampler->timeline, n_ports_of(model->topology));
            sampler->interval *= 2;
        }
        take_sample(sampler, model, sampler->next);
    }
}

void sampler_catch_up(struct sampler *sampler, const struct model *model, cw_time now)
{
    while (sampler->meter.next <= now) {
        sample_until(sampler, model, sampler->meter.next - 1);
        fairness_end_interval(&sampler->meter, now);
    }
    sample_until(sampler, model, now);
}

void sampler_finish(struct sampler *sampler, const struct model *model, cw_time end)
{
    if (sampler->next != CW_NEVER) {
        sampler_catch_up(sampler, model, end - 1);
        take_sample(sampler, model, end);
    }
    if (sampler->meter.result)
        fairness_finish(&sampler->meter, end);
    struct timeline *timeline = sampler->timeline;
    size_t n_ports = n_ports_of(model->topology);
    if (timeline)
        ranks_merge_at_first(model->ranks, timeline->collisions, n_ports,
                             sizeof *timeline->collisions);
    if (timeline && timeline->ports)
        ranks_merge_at_first(model->ranks, timeline->ports, timeline->count * n_ports,
                             sizeof *timeline->ports);
}

void sampler_free(struct sampler *sampler)
{
    fairness_free(&sampler->meter);
    snapshot_free(&sampler->snapshot);
}
