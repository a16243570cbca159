/* What a sweep varies, as its file and the options give it. */
#ifndef FORMAT_SWEEP_H
#define FORMAT_SWEEP_H

#include "base/settings.h"

#define MAX_AXES 8
#define MAX_AXIS_VALUES 10000
#define MAX_SWEEP_RUNS 100000
#define DEFAULT_SEEDS 5

/* The keys whose values may be SPECs, with commas of their own. */
#define SPEC_KEYS "topology|traffic|jobs|background|faults"

struct axis_value {
    char *name;
    struct settings settings;
};

struct sweep_axis {
    char *name;   /* lower case */
    bool bundles; /* its name is the user's own, not a key */
    struct axis_value *values;
    size_t count, capacity;
};

/* Zero is empty. The caller frees it, also after a failure. */
struct sweep_design {
    struct sweep_axis axes[MAX_AXES];
    size_t n_axes;
    struct settings wishes; /* `seeds`, `baseline` and `size`, as text */

    /* From design_finish(). Without axes there is one combination, and no baseline. */
    size_t n_combinations, n_seeds;
    size_t baseline_axis, baseline_value;
};

/*
 * A scenario with or without a `sweep` section. `size` may be NULL for the first. The keys of the
 * scenario and of the size go to `layers`, which the caller frees, also after a failure.
 */
bool read_sweep(const char *path, const char *size, struct sweep_design *design,
                struct settings layers[2], struct notes *warnings, struct cw_error *err) CW_CHECKED;

/* An axis without values, in the place of any of that name. NULL on failure. */
struct sweep_axis *design_new_axis(struct sweep_design *design, const char *name,
                                   struct place place, struct cw_error *err);
/* Returns the new value's settings, to be filled. NULL on failure. */
struct settings *axis_add_value(struct sweep_axis *axis, const char *name, struct place place,
                                struct cw_error *err);
/* `list` is "A,B,C": values of the key `name`, or names of bundles to keep on that axis. */
bool design_vary(struct sweep_design *design, const char *name, const char *list,
                 struct place place, struct cw_error *err) CW_CHECKED;
/* Whether a value on some axis sets the key. */
bool design_sets(const struct sweep_design *design, const char *key);
/* Takes a key off the axes, since an option has fixed it. */
void design_fix(struct sweep_design *design, const struct setting *option, struct notes *warnings);
/* Checks the axes against each other and the limits, and settles the seeds and the baseline. */
bool design_finish(struct sweep_design *design, struct cw_error *err) CW_CHECKED;
void design_free(struct sweep_design *design);

/* Combinations are numbered with the last axis changing fastest. */
size_t design_position(const struct sweep_design *design, size_t combination, size_t axis);
/* The combination that differs only in having that position on that axis. */
size_t design_moved(const struct sweep_design *design, size_t combination, size_t axis,
                    size_t position);

static inline const struct axis_value *design_value(const struct sweep_design *design,
                                                    size_t combination, size_t axis)
{
    return &design->axes[axis].values[design_position(design, combination, axis)];
}

static inline size_t design_baseline(const struct sweep_design *design, size_t combination)
{
    return design->n_axes
               ? design_moved(design, combination, design->baseline_axis, design->baseline_value)
               : combination;
}

struct combination_name {
    char text[1024];
};

/* "lb=ecmp traffic.load=0.5", without the axis `omitted`; MAX_AXES omits none. */
struct combination_name design_name(const struct sweep_design *design, size_t combination,
                                    size_t omitted);

#endif
