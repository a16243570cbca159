#include "format/flow_list.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/spill.h"
#include "base/units.h"

#define MEMORY ((size_t)1 << 20)

struct record {
    uint64_t start;
    struct flow flow;
};

struct flow_list {
    struct workload workload;
    struct spill *spill;
    const struct record *next;
};

static bool advance(struct flow_list *list, struct cw_error *err)
{
    const void *record;
    bool ok = spill_next(list->spill, &record, err);
    list->next = record;
    return ok;
}

static cw_time list_next_start(const struct workload *workload)
{
    const struct flow_list *list = (const struct flow_list *)workload;
    return list->next ? list->next->flow.start : CW_NEVER;
}

static bool list_take(struct workload *workload, struct flow *flow, struct cw_error *err)
{
    struct flow_list *list = (struct flow_list *)workload;
    if (!list->next)
        return workload_fail_empty(err);
    *flow = list->next->flow;
    return advance(list, err);
}

static void list_free(struct workload *workload)
{
    spill_free(((struct flow_list *)workload)->spill);
    free(workload);
}

static const struct workload_ops list_ops = {
    .next_start = list_next_start,
    .take = list_take,
    .free = list_free,
};

struct workload *flow_list_new(void)
{
    struct flow_list *list = calloc(1, sizeof *list);
    struct spill *spill = spill_new(sizeof(struct record), MEMORY);
    if (!list || !spill) {
        free(list);
        spill_free(spill);
        return NULL;
    }
    list->workload.ops = &list_ops;
    list->spill = spill;
    return &list->workload;
}

bool flow_list_add(struct workload *workload, const struct flow *flow, struct cw_error *err)
{
    workload->classes |= (uint8_t)(1U << flow->traffic_class);
    workload->n_flows++;
    workload->bytes += (double)flow->bytes;
    struct record record = { (uint64_t)flow->start, *flow };
    return spill_add(((struct flow_list *)workload)->spill, &record, err);
}

void flow_list_describe(struct workload *workload, const char *source)
{
    int64_t n_flows = (int64_t)workload->n_flows;
    int64_t bytes = workload->bytes < 0x1p62 ? (int64_t)workload->bytes : INT64_C(1) << 62;
    snprintf(workload->summary, sizeof workload->summary, "%s flow%s, %s, from %.100s",
             format_rounded(n_flows, DIM_COUNT).text, n_flows == 1 ? "" : "s",
             format_rounded(bytes, DIM_BYTES).text, source);
}

bool flow_list_finish(struct workload *workload, const char *source, struct cw_error *err)
{
    struct flow_list *list = (struct flow_list *)workload;
    flow_list_describe(workload, source);
    return spill_rewind(list->spill, err) && advance(list, err);
}
