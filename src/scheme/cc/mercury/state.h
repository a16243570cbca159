/* What Mercury's path choice and its window share. */
#ifndef SCHEME_CC_MERCURY_STATE_H
#define SCHEME_CC_MERCURY_STATE_H

#include "scheme/cc/sprayer.h"
#include "scheme/recovery/reorder/state.h"

/* See mercury_params. Delays are in base round trips. */
struct mercury_config {
    struct sprayer_config sprayer;
    double target;

    int64_t n_paths;
    double ecn_weight, delay_weight, late_weight;
    double gain, margin;
    int64_t late_ref;
    double half_life;

    double marked_share, fill_limit;
    double gamma, kappa, ai;

    uint64_t ring_size;
};

/* What the ACKs of one round said. */
struct mercury_round {
    double marked;    /* their share */
    double delay;     /* their mean queueing, in base round trips */
    double fill;      /* of the receiver's buffer, at its highest */
    double delivered; /* packets per base round trip */
    bool has_drop;
};

/* Also the counters of the window. */
enum mercury_rule {
    MERCURY_INCAST,
    MERCURY_CONGESTED,
    MERCURY_FILLING,
    MERCURY_SPARE_ROOM,
    MERCURY_SLOW_PATHS,
};

/* Changes the window, which the caller clamps, and returns the rule that applied. */
enum mercury_rule mercury_judge(const struct mercury_config *config,
                                const struct mercury_round *round, double *window);

#define MERCURY_READY 16

struct mercury_path {
    double cost;
    cw_time sampled_at;
};

struct mercury_paths {
    double mean_cost;
    cw_time half_life;
    uint16_t first_port;
    uint8_t ready[MERCURY_READY]; /* a ring of paths, from `oldest` */
    uint8_t oldest, n_ready;
    uint32_t cursor;
    bool has_sample;
    struct mercury_path paths[]; /* then a byte for each PSN in the ring: the path that it took */
};

double mercury_aged_cost(const struct mercury_paths *state, uint32_t path, cw_time now);

extern const struct cw_scheme mercury_path_choice;

#endif
