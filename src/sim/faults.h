/* Carries out the faults. Each change takes effect at the start of the next window. */
#ifndef SIM_FAULTS_H
#define SIM_FAULTS_H

#include "fabric/hash_model.h"
#include "sim/blueprint.h"
#include "sim/model/model.h"

struct faults {
    struct model *model;
    const struct blueprint *blueprint;
    cw_time next; /* change; on the grid of windows, or CW_NEVER */
    cw_time done; /* changes up to and including this time are in force */
    uint64_t n_rehashes;
    struct hash_model reseeded;
    bool *withdrawn;      /* by link: routes avoid it */
    struct routes routes; /* once they differ from the first */
};

struct faults faults_begin(struct model *model, const struct blueprint *blueprint);
/* Between windows, when `next` has come. */
bool faults_apply(struct faults *faults, struct cw_error *err) CW_CHECKED;
/* Warns of faults that were not in force at any time from `first_start` to `end`. */
void faults_note_unfelt(const struct blueprint *blueprint, cw_time first_start, cw_time end,
                        struct notes *warnings);
void faults_free(struct faults *faults);

#endif
