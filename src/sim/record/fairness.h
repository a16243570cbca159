/*
 * Sets what each busy connection delivers beside its max-min fair share, between windows.
 *
 * A phase lasts from one change in the set of busy connections to the next, and is cut into equal
 * intervals. Each interval gives a Jain's index, and says whether all were near their shares.
 */
#ifndef SIM_RECORD_FAIRNESS_H
#define SIM_RECORD_FAIRNESS_H

#include "sim/model/model.h"
#include "sim/record/fair_shares.h"

#define MAX_FAIRNESS_FLOWS 1024

struct contender {
    struct connection *connection;
    size_t number;                 /* in order of arrival */
    int64_t at_start, at_interval; /* bytes that its receiver had then */
    double share, due;             /* payload per picosecond; its integral up to `shared_at` */
    cw_time shared_at;
};

/* Of a contender's two ends, which other ranks may hold. */
struct contender_reading {
    int64_t received;
    uint16_t sport, dport;
};

struct fairness_meter {
    struct fairness *result; /* NULL if the run is not measured */
    const struct model *model;
    cw_time base_rtt;
    struct shared_link *links;
    struct contender *contenders;
    struct claim *claims;               /* as `contenders` */
    struct contender_reading *readings; /* likewise */
    size_t count, capacity, claim_capacity, reading_capacity;
    bool has_changed, has_joined, was_contended;

    struct phase phase;
    cw_time interval, next; /* `next` ends an interval, and is CW_NEVER between phases */
    int64_t fair_intervals; /* in a row */
    struct fairness_totals totals;
};

bool fairness_check(const struct sim_config *config, const struct workload *workload,
                    struct cw_error *err) CW_CHECKED;
/* `timeline` may be NULL. False without memory. The caller frees the meter even then. */
bool fairness_begin(struct fairness_meter *meter, const struct model *model, cw_time base_rtt,
                    const struct workload *workload, struct timeline *timeline) CW_CHECKED;
void fairness_free(struct fairness_meter *meter);

/* The rest is only for a meter with a `result`. Nothing has happened since `now`. */

/* False without memory. */
bool fairness_join(struct fairness_meter *meter, struct connection *connection, uint64_t flow)
    CW_CHECKED;
void fairness_leave(struct fairness_meter *meter, const struct connection *connection, cw_time now);
/* After all the joins, or all the leaves, of one moment. */
void fairness_note_changes(struct fairness_meter *meter, cw_time now);
/* Ends the interval that `next` ends, which is not after `now`. */
void fairness_end_interval(struct fairness_meter *meter, cw_time now);
struct fairness_totals fairness_totals_at(const struct fairness_meter *meter, cw_time now);
void fairness_finish(struct fairness_meter *meter, cw_time end);

#endif
