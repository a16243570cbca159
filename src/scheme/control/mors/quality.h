/* Temporal quality: how soon a path would deliver a burst, given forecasts and bookings. */
#ifndef SCHEME_CONTROL_MORS_QUALITY_H
#define SCHEME_CONTROL_MORS_QUALITY_H

#include "scheme/control/mors/link.h"
#include "scheme/control/mors/rhythm.h"

#define MORS_MAX_LINKS (CW_MAX_HOPS + 1)

struct mors_path {
    uint16_t port;
    bool is_mute; /* its flow got no replies on it */
    uint32_t n_links;
    struct mors_link *links[MORS_MAX_LINKS]; /* the sender's own first */
};

struct mors_estimate {
    double sending, total; /* picoseconds; the total adds propagation and queues */
    double crowding;       /* others' bytes on its links meanwhile */
};

/* Slots from `first` up to but not including `end`. */
struct mors_booking {
    int64_t first, end;
    double rate; /* bytes per picosecond */
};

/* The burst starts at `now` or later, and the links have been advanced to `now`. */
struct mors_estimate mors_estimate(const struct mors_path *path, struct mors_burst burst,
                                   cw_time now);
/* The best of the paths on an empty network. */
double mors_ideal_time(const struct mors_path *paths, size_t n_paths, int64_t bytes);
bool mors_path_is_excluded(const struct mors_path *path);
/* Returns `current` unless another is better by the hysteresis. */
size_t mors_choose(const struct mors_path *paths, size_t n_paths, size_t current,
                   struct mors_burst burst, cw_time now);

/* At the burst's mean rate, for as long as it should last, and at least until `until`. */
struct mors_booking mors_book(const struct mors_path *path, struct mors_burst burst, cw_time until,
                              cw_time now);
void mors_cancel(const struct mors_path *path, struct mors_booking booking);

#endif
