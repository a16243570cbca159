#include "workload/filter.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"

struct filter {
    struct workload base;
    struct workload *inner;
    source_test *keeps;
    const void *argument;
    struct flow *due; /* those kept by advance() */
    size_t n_taken, n_due, capacity;
};

static cw_time next_start(const struct workload *workload)
{
    const struct filter *filter = (const struct filter *)workload;
    return filter->n_taken < filter->n_due ? filter->due[filter->n_taken].start
                                           : filter->inner->ops->next_start(filter->inner);
}

static bool take(struct workload *workload, struct flow *flow, struct cw_error *err)
{
    struct filter *filter = (struct filter *)workload;
    if (filter->n_taken == filter->n_due)
        return workload_fail_empty(err);
    *flow = filter->due[filter->n_taken++];
    if (filter->n_taken == filter->n_due)
        filter->n_taken = filter->n_due = 0;
    return true;
}

static void finished(struct workload *workload, uint64_t id, cw_time known_at)
{
    struct workload *inner = ((struct filter *)workload)->inner;
    if (inner->ops->finished)
        inner->ops->finished(inner, id, known_at);
}

static void weigh(struct workload *workload, const struct flow_timing *timing)
{
    struct workload *inner = ((struct filter *)workload)->inner;
    if (inner->ops->weigh)
        inner->ops->weigh(inner, timing);
}

static bool advance(struct workload *workload, cw_time until, cw_time *last, struct cw_error *err)
{
    struct filter *filter = (struct filter *)workload;
    struct workload *inner = filter->inner;
    inner->signal_delay = workload->signal_delay;
    if (inner->ops->advance && !inner->ops->advance(inner, until, last, err))
        return false;
    while (inner->ops->next_start(inner) < until) {
        if (!ARRAY_RESERVE(filter->due, filter->capacity, filter->n_due + 1))
            return fail_no_memory(err);
        struct flow *flow = &filter->due[filter->n_due];
        if (!inner->ops->take(inner, flow, err))
            return false;
        if (filter->keeps(filter->argument, flow->src)) {
            filter->n_due++;
        } else {
            *last = cw_max(*last, flow->start);
            finished(workload, flow->id, flow->start + workload->signal_delay);
        }
    }
    return true;
}

static void free_filter(struct workload *workload)
{
    struct filter *filter = (struct filter *)workload;
    workload_free(filter->inner);
    free(filter->due);
    free(filter);
}

/* Jobs that have lost some of their flows have no outcome worth telling. */
static const struct workload_ops filter_ops = {
    .next_start = next_start,
    .take = take,
    .finished = finished,
    .free = free_filter,
    .advance = advance,
    .weigh = weigh,
};

bool workload_keep_sources(struct workload **workload, source_test *keeps, const void *argument,
                           struct cw_error *err)
{
    struct filter *filter = malloc(sizeof *filter);
    if (!filter)
        return fail_no_memory(err);
    *filter = (struct filter){
        .base = **workload, .inner = *workload, .keeps = keeps, .argument = argument
    };
    filter->base.ops = &filter_ops;
    *workload = &filter->base;
    return true;
}
