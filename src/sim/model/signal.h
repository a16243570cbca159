/* Reports to a scheme's controller, and its orders, while they are under way. */
#ifndef SIM_MODEL_SIGNAL_H
#define SIM_MODEL_SIGNAL_H

#include "base/timers.h"
#include "closwork/controller.h"

struct host;

/* Release it with free(). */
struct signal {
    struct timer timer;
    struct signal *next;       /* among a worker's reports */
    struct cw_report contents; /* of an order too, whose node and connection are its target */
    max_align_t body[];
};

/* What a cw_arrival is part of. */
struct delivery {
    struct cw_arrival view;
    struct host *host;
};

/* Copies the body, and raises the delay to `least_delay`. NULL without memory. */
struct signal *signal_new(struct cw_report contents, cw_time least_delay);

static inline cw_time signal_arrival(const struct signal *signal)
{
    return signal->contents.sent_at + signal->contents.signal.delay;
}

#endif
