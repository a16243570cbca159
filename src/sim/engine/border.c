/*
 * Packets for the nodes of other ranks. An inbox travels as a label and its parcels, each followed
 * by its trail if it has one. The lanes pack and unpack; one exchange lies between.
 */
#include <string.h>

#include "sim/engine/lane.h"
#include "sim/model/telemetry.h"

struct label {
    uint64_t node, size;
};

static size_t size_of_trail(const struct trail *trail)
{
    return sizeof *trail + trail->n_hops * sizeof *trail->hops;
}

static bool pack_with_trails(struct worker *worker, struct blob *letter, const struct chunk *chunk)
{
    for (const struct parcel *parcel = chunk->parcels; parcel < chunk->parcels + chunk->count;
         parcel++) {
        if (!blob_add(letter, parcel, sizeof *parcel))
            return false;
        if (!has_trail(&parcel->packet))
            continue;
        const struct trail *trail = trail_at(&worker->model->trails, parcel->packet.cumulative);
        if (!blob_add(letter, trail, size_of_trail(trail)))
            return false;
        telemetry_discard(worker, &parcel->packet);
    }
    return true;
}

void border_pack(struct lane *lane, uint32_t node, struct chunk *last)
{
    const struct model *model = lane->worker.model;
    struct blob *letter = &lane->letters[model->rank_of[node]];
    struct label label = { node, 0 };
    size_t start = letter->size;
    bool ok = blob_add(letter, &label, sizeof label);
    for (const struct chunk *chunk = last->next; ok; chunk = chunk->next) {
        ok = model->trails.pages
                 ? pack_with_trails(&lane->worker, letter, chunk)
                 : blob_add(letter, chunk->parcels, chunk->count * sizeof *chunk->parcels);
        if (chunk == last)
            break;
    }
    chunks_release(&lane->chunks, last);
    if (ok) {
        label.size = letter->size - start - sizeof label;
        memcpy(letter->bytes + start, &label, sizeof label);
    } else {
        letter->size = start;
        lane_note_no_memory(lane);
    }
}

/* Returns the bytes that it took. */
static size_t unpack_trail(struct worker *worker, struct cw_packet *packet, const char *bytes)
{
    struct trail head;
    memcpy(&head, bytes, sizeof head);
    packet->cumulative = telemetry_new_trail(worker);
    if (packet->cumulative != NO_TRAIL)
        memcpy(trail_at(&worker->model->trails, packet->cumulative), bytes, size_of_trail(&head));
    else /* out of memory: the packet must not name a trail */
        packet->flags &= (uint8_t)~CW_FLAG_TELEMETRY;
    return size_of_trail(&head);
}

static void unpack_inbox(struct lane *lane, struct inbox *inbox, const char *bytes, size_t size)
{
    bool has_trails = lane->worker.model->trails.pages;
    for (const char *end = bytes + size; bytes < end;) {
        if (inbox->cursor == inbox->end && !inbox_extend(inbox, &lane->chunks)) {
            lane_note_no_memory(lane);
            return;
        }
        struct parcel *parcel = inbox->cursor++;
        memcpy(parcel, bytes, sizeof *parcel);
        bytes += sizeof *parcel;
        if (has_trails && has_trail(&parcel->packet))
            bytes += unpack_trail(&lane->worker, &parcel->packet, bytes);
    }
}

void border_unpack(struct lane *lane, struct slot *slot)
{
    for (unsigned rank = 0; rank < ranks_count(lane->worker.model->ranks); rank++) {
        const struct blob *letter = &lane->received[rank];
        struct label label;
        for (size_t at = 0; at < letter->size; at += sizeof label + label.size) {
            memcpy(&label, letter->bytes + at, sizeof label);
            if (lane->lane_of[label.node] != lane->index)
                continue;
            uint32_t station = lane->station_of[label.node];
            bitset_add(&slot->due, station);
            unpack_inbox(lane, &slot->inboxes[station], letter->bytes + at + sizeof label,
                         label.size);
        }
    }
}

void border_exchange(struct lane *lanes, struct blob *received)
{
    struct ranks *ranks = lanes->worker.model->ranks;
    struct blob *all = lanes->letters;
    for (unsigned i = 1; i < lanes->n_lanes; i++) {
        for (unsigned rank = 0; rank < ranks_count(ranks); rank++) {
            struct blob *part = &lanes[i].letters[rank];
            if (!blob_add(&all[rank], part->bytes, part->size))
                lane_note_no_memory(lanes);
            part->size = 0;
        }
    }
    ranks_exchange(ranks, all, received);
    for (unsigned rank = 0; rank < ranks_count(ranks); rank++)
        all[rank].size = 0;
}
