/*
 * The egress leaf: cells become packets again, in the order in which their stream sent them.
 *
 * A packet's record is one of its cells, whose `bytes` count what has come so far. Records take no
 * shared buffer: a pause could hold back the very cell that they wait for. Credit bounds them.
 */
#include "scheme/lb/cell/state.h"

#define MAX_WAIT_GROWTH 32

static uint32_t number_of(const struct visit *at, const struct source *source)
{
    return (uint32_t)(source - at->state->sources);
}

static struct cw_hold *bucket_of(const struct visit *at, uint32_t source, uint32_t sequence)
{
    return &at->state->buckets[((uint32_t)cw_mix64(source) + sequence) % at->state->n_buckets];
}

/* Turns the bucket until the record is at its head. NULL if no cell of that packet is here. */
static struct cw_hold *find(const struct visit *at, uint32_t source, uint32_t sequence)
{
    struct cw_hold *bucket = bucket_of(at, source, sequence);
    for (int64_t unseen = bucket->bytes; unseen > 0;) {
        const struct cw_packet *head = cw_hold_peek(bucket);
        if (head->tag[TAG_SOURCE] == source && head->tag[TAG_SEQUENCE] == sequence)
            return bucket;
        struct cw_packet other = cw_switch_unhold(at->sw, bucket, false);
        cw_switch_hold(at->sw, bucket, &other, false);
        unseen -= other.bytes;
    }
    return NULL;
}

static bool is_whole(const struct cw_packet *record)
{
    return record->bytes == record->tag[TAG_PACKET_BYTES];
}

static bool is_past(const struct source *source, uint32_t sequence)
{
    return (int32_t)(sequence - source->next_sequence) < 0;
}

/* Moves on from the packet whose turn it is. Unless `forced`, only if it is whole. */
static bool pass_next(const struct visit *at, struct source *source, bool forced)
{
    struct cw_hold *bucket = find(at, number_of(at, source), source->next_sequence);
    bool whole = bucket && is_whole(cw_hold_peek(bucket));
    if (!whole && !forced)
        return false;
    source->next_sequence++;
    if (!whole) {
        at->counters[INCOMPLETE_PACKETS]++;
        cw_switch_count_drop(at->sw);
    }
    if (bucket) {
        struct cw_packet record = cw_switch_unhold(at->sw, bucket, false);
        outlet_of_source(at, source)->reassembling -= record.bytes;
        if (whole)
            hold_for(at, &at->state->delay_line, record, at->config->latency);
    }
    return true;
}

static void pass_whole_packets(const struct visit *at, struct source *source)
{
    while (pass_next(at, source, false))
        continue;
}

/* Takes the alarms that are due, and those whose packet has gone. */
static void close_gaps(const struct visit *at)
{
    struct cw_hold *alarms = &at->state->gap_alarms;
    while (alarms->head) {
        const struct cw_packet *alarm = cw_hold_peek(alarms);
        struct source *source = &at->state->sources[alarm->tag[TAG_SOURCE]];
        if (is_past(source, alarm->psn)) {
            cw_switch_unhold(at->sw, alarms, false);
        } else if (wide_tag(alarm) <= at->now) {
            pass_next(at, source, true);
            pass_whole_packets(at, source);
        } else {
            return;
        }
    }
}

/* Paths that differ by more than the wait would otherwise lose every packet, for ever. */
static void note_late_cell(const struct visit *at)
{
    struct cell_switch *state = at->state;
    at->counters[LATE_CELLS]++;
    if (at->now - state->gap_wait_grew_at < state->gap_wait ||
        state->gap_wait >= MAX_WAIT_GROWTH * at->config->reassembly_timeout)
        return;
    state->gap_wait *= 2;
    state->gap_wait_grew_at = at->now;
}

void reassembly_take_cell(const struct visit *at, struct source *source,
                          const struct cw_packet *cell)
{
    uint32_t number = number_of(at, source), sequence = cell->tag[TAG_SEQUENCE];
    if (is_past(source, sequence)) {
        note_late_cell(at);
        return;
    }
    /* The packet keeps the last cell's ECN mark; taking any cell's would multiply the chance. */
    struct cw_packet record = *cell;
    record.bytes = (uint16_t)(cell->bytes - at->config->header);
    record.tag[TAG_SOURCE] = number;
    struct outlet *outlet = outlet_of_source(at, source);
    outlet->reassembling += record.bytes;
    at->counters[PEAK_REASSEMBLY] = cw_max(at->counters[PEAK_REASSEMBLY], outlet->reassembling);

    struct cw_hold *bucket = bucket_of(at, number, sequence);
    if (find(at, number, sequence))
        record.bytes = (uint16_t)(record.bytes + cw_switch_unhold(at->sw, bucket, false).bytes);
    else
        hold_for(at, &at->state->gap_alarms,
                 (struct cw_packet){ .psn = sequence, .tag[TAG_SOURCE] = number },
                 at->state->gap_wait);
    cw_switch_hold(at->sw, bucket, &record, false);
    if (is_whole(&record) && sequence == source->next_sequence) {
        pass_whole_packets(at, source);
        close_gaps(at);
    }
}

void reassembly_on_timer(const struct visit *at)
{
    close_gaps(at);
    while (first_due(&at->state->delay_line) <= at->now) {
        struct cw_packet packet = cw_switch_unhold(at->sw, &at->state->delay_line, false);
        packet.kind = CW_PACKET_DATA;
        packet.tag[0] = packet.tag[1] = packet.tag[2] = 0;
        cw_switch_send(at->sw, &packet, CW_BY_HASH);
    }
}
