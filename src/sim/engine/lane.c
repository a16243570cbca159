#include "sim/engine/lane.h"

static struct lane *lane_of(struct worker *worker)
{
    return CONTAINER_OF(worker, struct lane, worker);
}

/* 0 is the open window, or between windows the last one. */
static struct slot *slot_at(struct lane *lane, unsigned windows_on)
{
    return &lane->slots[(lane->turn + windows_on) % N_SLOTS];
}

static bool extend(struct worker *worker, unsigned ahead, uint32_t index)
{
    struct lane *lane = lane_of(worker);
    bitset_add(&slot_at(lane, ahead + 1)->due, index);
    if (LIKELY(inbox_extend(&worker->inboxes[ahead][index], &lane->chunks)))
        return true;
    lane_note_no_memory(lane);
    return false;
}

static void detour(struct worker *worker, struct port *port, const struct cw_packet *packet,
                   cw_time arrival)
{
    struct lane *lane = lane_of(worker);
    if (port_loses(worker, port, packet))
        return;
    struct parcel parcel;
    parcel_address(&parcel, port, packet, arrival);
    if (arrival < lane->span.end) {
        group_add_arrival(lane, port->inbox, &parcel);
    } else if (arrival >= worker->ends[WINDOWS_AHEAD - 1]) {
        delay_lines_add(lane, port, &parcel);
    } else {
        struct parcel *room = inbox_slot(worker, port->inbox, arrival);
        if (room)
            *room = parcel;
    }
}

static void wake(struct worker *worker, uint32_t node)
{
    struct lane *lane = lane_of(worker);
    bitset_add(&slot_at(lane, 1)->due, lane->station_of[node]);
    lane->next_event = 0;
}

const struct driver_ops lane_ops = { .detour = detour, .extend = extend, .wake = wake };

void lane_schedule(struct lane *lane, uint32_t station, cw_time time)
{
    const cw_time *ends = lane->worker.ends;
    if (time < ends[WINDOWS_AHEAD - 1])
        bitset_add(&slot_at(lane, 1U + (time >= ends[0]) + (time >= ends[1]))->due, station);
    else
        timers_no_later(&lane->wakes, &lane->stations[station].wake, time);
}

static struct outbox *outbox_to(const struct lane *lane, unsigned other, unsigned turn)
{
    return &lane->outboxes[2 * other + turn % 2];
}

static void take_handovers(struct lane *lane, struct slot *slot)
{
    for (unsigned other = 0; other < lane->n_lanes; other++) {
        if (other == lane->index)
            continue;
        const struct outbox *outbox = lane->incoming[2 * other + (lane->turn - 1) % 2];
        for (size_t i = 0; i < outbox->count; i++)
            prefetch_to_write(&outbox->items[i].last->next);
        for (size_t i = 0; i < outbox->count; i++) {
            inbox_adopt(&slot->inboxes[outbox->items[i].station], outbox->items[i].last);
            bitset_add(&slot->due, outbox->items[i].station);
        }
    }
}

/* True if there were any. An outbox has room for all the ghosts of its lane. */
static bool make_handovers(struct lane *lane, struct slot *slot)
{
    bool any = false;
    for (unsigned other = 0; other < lane->n_lanes; other++)
        outbox_to(lane, other, lane->turn)->count = 0;
    for (uint32_t i = lane->n_stations; (i = bitset_next(&slot->due, i)) != BITSET_END;) {
        const struct ghost *ghost = &lane->ghosts[i - lane->n_stations];
        struct chunk *last = inbox_seal(&slot->inboxes[i]);
        bitset_remove(&slot->due, i);
        if (last && ghost->lane == ON_OTHER_RANK) {
            border_pack(lane, ghost->station, last);
        } else if (last) {
            struct outbox *outbox = outbox_to(lane, ghost->lane, lane->turn);
            outbox->items[outbox->count++] = (struct handover){ last, ghost->station };
        }
        any = true;
    }
    return any;
}

static void open_window(struct lane *lane, struct span span)
{
    cw_time window = lane->worker.model->window;
    lane->turn++;
    lane->span = span;
    for (unsigned i = 0; i < WINDOWS_AHEAD; i++) {
        lane->worker.inboxes[i] = slot_at(lane, i + 1)->inboxes;
        lane->worker.ends[i] = span.start + (i + 2) * window;
    }
    struct slot *slot = slot_at(lane, 0);
    if (lane->received)
        border_unpack(lane, slot);
    take_handovers(lane, slot);
    delay_lines_release(lane);
    while (lane->wakes.next < span.end) {
        struct timer *timer = timers_take_first(&lane->wakes);
        bitset_add(&slot->due,
                   (uint32_t)(CONTAINER_OF(timer, struct station, wake) - lane->stations));
    }
}

static void run_alone(struct lane *lane, uint32_t index, const struct chunk *last)
{
    struct station *station = &lane->stations[index];
    struct arrivals *arrivals = &lane->arrivals;
    size_t count = 0;
    if (last) {
        bool ok = station->has_one_link
                      ? arrivals_list(arrivals, last)
                      : arrivals_sort(arrivals, last, lane->span.start, lane->worker.model->window);
        if (UNLIKELY(!ok))
            lane_note_no_memory(lane);
        count = ok ? arrivals->count : 0;
    }
    /* Only the run's last window is cut short. */
    while (count && UNLIKELY(arrivals->ordered[count - 1]->time >= lane->span.end))
        count--;
    lane_schedule(lane, index, station_run(station, arrivals->ordered, count, lane->span.end - 1));
}

static size_t next_visits(struct slot *slot, uint32_t *from, struct visit *visits)
{
    size_t count = 0;
    for (uint32_t i; count < VISIT_BATCH && (i = bitset_next(&slot->due, *from)) != BITSET_END;) {
        bitset_remove(&slot->due, i);
        visits[count++] = (struct visit){ i, inbox_seal(&slot->inboxes[i]) };
        *from = i;
    }
    return count;
}

static void run_stations(struct lane *lane)
{
    struct visit visits[VISIT_BATCH];
    uint32_t from = 0, open_group = NO_GROUP;
    for (size_t count; (count = next_visits(slot_at(lane, 0), &from, visits));) {
        if (lane->prefetches)
            lane_prefetch(lane, visits, count);
        for (const struct visit *visit = visits; visit < visits + count; visit++) {
            uint32_t group = lane->stations[visit->station].group;
            if (UNLIKELY(group != open_group)) {
                group_run(lane);
                open_group = group;
            }
            if (LIKELY(group == NO_GROUP))
                run_alone(lane, visit->station, visit->last);
            else
                group_add_member(lane, visit->station, visit->last);
            if (visit->last)
                chunks_release(&lane->chunks, visit->last);
        }
    }
    group_run(lane);
}

static void close_window(struct lane *lane)
{
    bool busy = make_handovers(lane, slot_at(lane, 1));
    for (unsigned i = 1; i <= WINDOWS_AHEAD; i++)
        busy = busy || bitset_next(&slot_at(lane, i)->due, 0) != BITSET_END;
    /* A packet must leave its delay line a window early, in case it is for another lane. */
    cw_time release = lane->lines.heads.next - lane->worker.model->window;
    lane->next_event = busy ? 0 : cw_min(lane->wakes.next, release);
}

void lane_run_window(struct lane *lane, struct span span)
{
    open_window(lane, span);
    run_stations(lane);
    close_window(lane);
}
