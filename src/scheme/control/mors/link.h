/* What the planner knows of one direction of a link: its past by telemetry, and its bookings. */
#ifndef SCHEME_CONTROL_MORS_LINK_H
#define SCHEME_CONTROL_MORS_LINK_H

#include "scheme/control/mors/period.h"
#include "scheme/lb/mors/protocol.h"

#define MORS_WHOLE_LINK 65536

/* One cell of the ring serves a past slot and a future one. */
struct mors_cell {
    float load;   /* measured less the planner's own flows, as a share of capacity */
    float delay;  /* picoseconds in the queue */
    bool has_own; /* one of the planner's flows was sending */
    uint16_t n_booked;
    uint32_t booked; /* of MORS_WHOLE_LINK; whole numbers, so that cancelling leaves nothing */
};

struct mors_link {
    const struct mors_config *config;
    uint32_t number;
    uint32_t n_users; /* candidate paths; a link with none is neither advanced nor told anything */
    double capacity;  /* bytes per picosecond */
    cw_time propagation;

    int64_t slot;  /* the present one */
    int64_t first; /* of its history */
    bool has_record;
    struct cw_hop record; /* the latest */
    uint32_t n_records;   /* in that one's slot */
    int64_t period;       /* slots; 0 if none */

    cw_time seen_at, probed_at;
    uint32_t probes_lost; /* in a row */

    int64_t checked_slot; /* a forecast waits to be compared with it; 0 if none */
    double checked_load;

    struct mors_cell cells[];
};

/* Others' traffic. */
struct mors_load {
    double share, delay;
};

/* A link's forecast, as of one moment. */
struct mors_outlook {
    const struct mors_link *link;
    int64_t first, end; /* the slots observed */
    int64_t period;
    struct mors_load recent;
};

/* Release it with free(). NULL without memory. */
struct mors_link *mors_link_new(const struct mors_config *config, uint32_t number,
                                const struct cw_link *facts, int64_t slot);
/* After a long time without users, it forgets its history. */
void mors_link_advance(struct mors_link *link, int64_t slot);
void mors_link_measure(struct mors_link *link, const struct cw_hop *record);
void mors_link_count_own(struct mors_link *link, int64_t slot, int64_t bytes);
void mors_link_find_period(struct mors_link *link, cw_time now, const struct mors_series *scratch);

struct mors_outlook mors_link_outlook(const struct mors_link *link, cw_time now);
struct mors_load mors_observed(const struct mors_link *link, int64_t slot);
/* The slot lies after those observed. */
struct mors_load mors_forecast(const struct mors_outlook *outlook, int64_t slot);

static inline size_t mors_ring_index(const struct mors_config *config, int64_t slot)
{
    return (size_t)(slot % config->history);
}

/* The senders' reports for all slots before this one have come. */
static inline int64_t mors_settled_slot(const struct mors_config *config, cw_time now)
{
    return cw_max(now - config->report_lag - 1, 0) / config->slot;
}

static inline bool mors_link_is_excluded(const struct mors_link *link)
{
    return link->probes_lost >= 3;
}

#endif
