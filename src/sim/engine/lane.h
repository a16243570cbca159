/* A lane is one thread's share of the nodes, with their inboxes. */
#ifndef SIM_ENGINE_LANE_H
#define SIM_ENGINE_LANE_H

#include "base/bitset.h"
#include "sim/engine/arrivals.h"
#include "sim/engine/partition.h"
#include "sim/ledger.h"

/* The open window and those ahead. */
#define N_SLOTS (WINDOWS_AHEAD + 1)
#define NO_GROUP UINT32_MAX

/* A node of this lane. The members of a group lie next to each other. */
struct station {
    void *node;
    struct timer wake;     /* for a window beyond the slots */
    struct timer in_group; /* for the open window */
    uint32_t group;
    bool is_switch;
    bool has_one_link;
};

/* A neighbour in another lane. It has an inbox here, which is handed over whole. */
struct ghost {
    uint32_t lane, station; /* or ON_OTHER_RANK, and its node */
};

struct handover {
    struct chunk *last;
    uint32_t station;
};

struct outbox {
    _Alignas(CACHE_LINE) struct handover *items;
    size_t count, capacity;
};

struct slot {
    struct inbox *inboxes; /* of the stations, then the ghosts */
    struct bitset due;     /* which have packets or other work */
};

/* Nodes joined by short links cannot run alone, so they share a small event queue. */
struct group_queue {
    struct group_arrival *heap;
    size_t count, capacity;
    struct timers members;
};

/* Packets that will arrive beyond the slots wait at the port that sent them. */
struct delay_lines {
    struct delay_line *all;
    size_t count;
    struct timers heads;
};

struct lane {
    _Alignas(CACHE_LINE) struct worker worker;

    unsigned index, n_lanes;
    unsigned turn; /* counts the windows opened; slots and outboxes rotate with it */
    bool prefetches;
    struct span span;
    cw_time next_event; /* a lower bound, between windows */

    struct station *stations;
    struct ghost *ghosts;
    uint32_t n_stations, n_ghosts;
    const uint32_t *station_of; /* by node, in its own lane */
    struct slot slots[N_SLOTS];
    struct outbox *outboxes;        /* by lane, then the parity of `turn` */
    const struct outbox **incoming; /* likewise: the other lanes' outboxes to this one */
    struct timers wakes;
    struct group_queue group;
    struct delay_lines lines;
    struct arrivals arrivals;
    struct chunk_cache chunks;

    /* NULL in one process. */
    struct blob *letters;        /* by rank: what this lane sends there */
    const struct blob *received; /* by rank, for all lanes */
    const uint16_t *lane_of;     /* by node */
};

extern const struct driver_ops lane_ops;

void lane_run_window(struct lane *lane, struct span span);

static inline void lane_note_no_memory(struct lane *lane)
{
    worker_note_no_memory(&lane->worker);
}

/* Runs a station up to and including `until`, and returns the time of its next event. */
static inline cw_time station_run(struct station *station, const struct parcel *const *arrivals,
                                  size_t n_arrivals, cw_time until)
{
    if (station->is_switch) {
        switch_run(station->node, arrivals, n_arrivals, until);
        return switch_next_event(station->node);
    }
    host_run(station->node, arrivals, n_arrivals, until);
    return host_next_event(station->node);
}

/* Makes sure that a station runs in the window of `time`, which is after the open one. */
void lane_schedule(struct lane *lane, uint32_t station, cw_time time);

/* A station that is due, with the sealed inbox of the open window. */
struct visit {
    uint32_t station;
    struct chunk *last;
};

#define VISIT_BATCH 8

/* prefetch.c */
void lane_prefetch(const struct lane *lane, const struct visit *visits, size_t n_visits);

/* border.c */
/* Takes over the sealed inbox of another rank's node. */
void border_pack(struct lane *lane, uint32_t node, struct chunk *last);
/* Between windows. */
void border_exchange(struct lane *lanes, struct blob *received);
void border_unpack(struct lane *lane, struct slot *slot);

/* group.c */
void group_add_arrival(struct lane *lane, uint32_t station, const struct parcel *parcel);
/* The station is due in the open window. */
void group_add_member(struct lane *lane, uint32_t station, const struct chunk *last);
void group_run(struct lane *lane);
void group_free(struct group_queue *group);

/* delay_line.c */
void delay_lines_add(struct lane *lane, struct port *port, const struct parcel *parcel);
/* Moves the packets whose windows now have a slot to their inboxes. */
void delay_lines_release(struct lane *lane);
void delay_lines_free(struct delay_lines *lines);

#endif
