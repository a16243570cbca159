/* Finds the period of a series by its autocorrelation. */
#ifndef SCHEME_CONTROL_MORS_PERIOD_H
#define SCHEME_CONTROL_MORS_PERIOD_H

#include "closwork/types.h"

/* Room for the work on one series. Its values are shares of a link's capacity. */
struct mors_series {
    float *values;       /* the caller fills these; the search overwrites them */
    float *correlations; /* by lag, up to a third of the series and one more */
};

/* For up to `capacity` values. The caller frees it, also after a failure. */
bool mors_series_init(struct mors_series *series, int64_t capacity) CW_CHECKED;
void mors_series_free(struct mors_series *series);

/* In slots; 0 if the first `n` values are constant or have none. */
int64_t mors_find_period(const struct mors_series *series, int64_t n, double r_min);

#endif
