/* The verdict on a run's congestion, from the causes that its timeline gives to the queues. */
#ifndef RUN_CONGESTION_H
#define RUN_CONGESTION_H

#include "format/results.h"

void congestion_of(const struct results *results, struct congestion *congestion);

#endif
