#include "scheme/control/mors/period.h"

#include <stdlib.h>
#include <string.h>

#define CONSTANT_DEVIATION 0.01
#define NEAR_HIGHEST 0.9
#define LAGS_AT_ONCE 8 /* so that the compiler uses vectors, without reordering any sum */

bool mors_series_init(struct mors_series *series, int64_t capacity)
{
    series->values = calloc((size_t)capacity + LAGS_AT_ONCE, sizeof(float));
    series->correlations = calloc((size_t)capacity + LAGS_AT_ONCE, sizeof(float));
    return series->values && series->correlations;
}

void mors_series_free(struct mors_series *series)
{
    free(series->values);
    free(series->correlations);
}

/* Subtracts the mean, and returns the variance. */
static double centre(float *x, int64_t n)
{
    double sum = 0, squares = 0;
    for (int64_t i = 0; i < n; i++)
        sum += x[i];
    float mean = (float)(sum / (double)n);
    for (int64_t i = 0; i < n; i++) {
        x[i] -= mean;
        squares += (double)x[i] * x[i];
    }
    return squares / (double)n;
}

/* r(t) = sum of x[i] x[i + t] / ((n - t) variance) */
static void correlate(const struct mors_series *series, int64_t n, double variance)
{
    float *x = series->values;
    memset(x + n, 0, LAGS_AT_ONCE * sizeof *x);
    for (int64_t lag = 1; lag <= n / 3 + 1; lag += LAGS_AT_ONCE) {
        float sums[LAGS_AT_ONCE] = { 0 };
        for (int64_t i = 0; i + lag < n; i++)
            for (int j = 0; j < LAGS_AT_ONCE; j++)
                sums[j] += x[i] * x[i + lag + j];
        for (int j = 0; j < LAGS_AT_ONCE && lag + j < n; j++)
            series->correlations[lag + j] = (float)(sums[j] / ((double)(n - lag - j) * variance));
    }
}

static bool is_peak(const float *r, int64_t lag)
{
    return r[lag] > r[lag - 1] && r[lag] >= r[lag + 1];
}

/* The first peak that comes near the highest, so that a period wins over its multiples. */
int64_t mors_find_period(const struct mors_series *series, int64_t n, double r_min)
{
    double variance = n > 0 ? centre(series->values, n) : 0;
    if (variance < CONSTANT_DEVIATION * CONSTANT_DEVIATION)
        return 0;
    correlate(series, n, variance);
    const float *r = series->correlations;
    float highest = 0;
    for (int64_t lag = 2; lag <= n / 3; lag++)
        if (is_peak(r, lag) && r[lag] > highest)
            highest = r[lag];
    for (int64_t lag = 2; lag <= n / 3; lag++)
        if (is_peak(r, lag) && r[lag] >= r_min && r[lag] >= NEAR_HIGHEST * highest)
            return lag;
    return 0;
}
