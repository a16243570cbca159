/* Means of small samples, with 95% confidence intervals by Student's t. */
#ifndef BASE_INTERVALS_H
#define BASE_INTERVALS_H

#include "closwork/types.h"

/* Zero is empty. */
struct moments {
    uint64_t count;
    double mean, squares; /* the sum of the squared distances from the mean */
};

/* The mean is NaN without values, and the bounds are NaN with fewer than two. */
struct interval {
    double mean, low, high;
};

void moments_add(struct moments *moments, double value);
struct interval interval_of(const struct moments *moments);
/* The t for which 95% of the distribution lies between -t and t. `degrees` is at least 1. */
double student_t95(uint64_t degrees);

#endif
