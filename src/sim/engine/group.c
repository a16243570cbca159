/* Runs the nodes of a group event by event, since they can reach each other within a window. */
#include <stdlib.h>

#include "sim/engine/lane.h"

struct group_arrival {
    cw_time time;
    uint32_t station;
    uint16_t port;
    struct parcel *parcel;
};

/* Stations need no order among themselves: what one sends always arrives later. */
static bool comes_before(const struct group_arrival *a, const struct group_arrival *b)
{
    return a->time != b->time ? a->time < b->time : a->port < b->port;
}

void group_add_arrival(struct lane *lane, uint32_t station, const struct parcel *parcel)
{
    struct group_queue *group = &lane->group;
    struct group_arrival arrival = { parcel->time, station, parcel->packet.in_port,
                                     parcel_new(&lane->worker.parcels, &parcel->packet) };
    if (!arrival.parcel || !ARRAY_RESERVE(group->heap, group->capacity, group->count + 1)) {
        lane_note_no_memory(lane);
        return;
    }
    arrival.parcel->time = parcel->time;
    size_t hole = group->count++;
    for (; hole && comes_before(&arrival, &group->heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        group->heap[hole] = group->heap[(hole - 1) / 2];
    group->heap[hole] = arrival;
}

static struct group_arrival take_first(struct group_queue *group)
{
    struct group_arrival *heap = group->heap, first = heap[0], last = heap[--group->count];
    size_t hole = 0;
    for (size_t child = 1; child < group->count; hole = child, child = 2 * hole + 1) {
        child += child + 1 < group->count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &last))
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = last;
    return first;
}

void group_add_member(struct lane *lane, uint32_t station, const struct chunk *last)
{
    timers_set(&lane->group.members, &lane->stations[station].in_group, lane->span.start);
    for (const struct chunk *chunk = last; chunk; chunk = chunk->next == last ? NULL : chunk->next)
        for (uint32_t i = 0; i < chunk->count; i++)
            if (chunk->parcels[i].time < lane->span.end)
                group_add_arrival(lane, station, &chunk->parcels[i]);
}

static void step(struct lane *lane, struct station *station, const struct parcel *parcel,
                 cw_time now)
{
    cw_time next = station_run(station, &parcel, parcel != NULL, now);
    if (next >= lane->span.end) {
        lane_schedule(lane, (uint32_t)(station - lane->stations), next);
        next = CW_NEVER;
    }
    timers_set(&lane->group.members, &station->in_group, next);
}

void group_run(struct lane *lane)
{
    struct group_queue *group = &lane->group;
    while (group->count || group->members.count) {
        if (group->count && group->heap[0].time <= group->members.next) {
            struct group_arrival arrival = take_first(group);
            step(lane, &lane->stations[arrival.station], arrival.parcel, arrival.time);
            parcel_release(&lane->worker.parcels, arrival.parcel);
        } else {
            step(lane, CONTAINER_OF(timers_first(&group->members), struct station, in_group), NULL,
                 group->members.next);
        }
    }
}

void group_free(struct group_queue *group)
{
    free(group->heap);
    timers_free(&group->members);
}
