#include "workload/list.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/units.h"

struct list {
    struct workload base;
    struct flow *flows;
    size_t count, next;
};

static cw_time list_next_start(const struct workload *workload)
{
    const struct list *list = (const struct list *)workload;
    return list->next < list->count ? list->flows[list->next].start : CW_NEVER;
}

static bool list_take(struct workload *workload, struct flow *flow, struct cw_error *err)
{
    struct list *list = (struct list *)workload;
    if (list->next == list->count)
        return workload_fail_empty(err);
    *flow = list->flows[list->next++];
    return true;
}

static void list_free(struct workload *workload)
{
    free(((struct list *)workload)->flows);
    free(workload);
}

static const struct workload_ops list_ops = {
    .next_start = list_next_start,
    .take = list_take,
    .free = list_free,
};

static int by_start_and_id(const void *a, const void *b)
{
    const struct flow *x = a, *y = b;
    if (x->start != y->start)
        return x->start < y->start ? -1 : 1;
    return (x->id > y->id) - (x->id < y->id);
}

static bool add_up(struct list *list, struct cw_error *err)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct flow *flow = &list->flows[i];
        if (flow->traffic_class > 7 || flow->bytes < 0 || flow->start < 0 ||
            flow->start > TIME_LIMIT)
            return cw_fail(err,
                           "flow %" PRIu64 " is out of range; give a class of 0 to 7, a size of 0 "
                           "or more and a start of 0 to %s",
                           flow->id, format_exact(TIME_LIMIT, DIM_TIME).text);
        list->base.classes |= (uint8_t)(1U << flow->traffic_class);
        list->base.bytes += (double)flow->bytes;
    }
    list->base.n_flows = (double)list->count;
    snprintf(list->base.summary, sizeof list->base.summary, "a list of %s flow%s",
             format_rounded((int64_t)list->count, DIM_COUNT).text, list->count == 1 ? "" : "s");
    return true;
}

bool workload_adopt_list(struct flow *flows, size_t n, struct workload **workload,
                         struct cw_error *err)
{
    *workload = NULL;
    struct list *list = malloc(sizeof *list);
    if (!list) {
        free(flows);
        return fail_no_memory(err);
    }
    *list = (struct list){ .base.ops = &list_ops, .flows = flows, .count = n };
    if (!add_up(list, err)) {
        list_free(&list->base);
        return false;
    }
    qsort(flows, n, sizeof *flows, by_start_and_id);
    *workload = &list->base;
    return true;
}

bool workload_from_list(const struct flow *flows, size_t n, struct workload **workload,
                        struct cw_error *err)
{
    *workload = NULL;
    struct flow *copy = array_aligned(n, sizeof *copy);
    if (!copy)
        return fail_no_memory(err);
    for (size_t i = 0; i < n; i++)
        copy[i] = flows[i];
    return workload_adopt_list(copy, n, workload, err);
}
