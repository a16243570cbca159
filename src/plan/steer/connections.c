#include "plan/steer/connections.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/intern.h"
#include "workload/job/runtime.h"

/* Flows on shared queue pairs need not end, and they add no connection. */
#define MOST_FLOWS (UINT64_C(1) << 26)

bool steered_add(struct steered_list *list, struct steered connection, struct cw_error *err)
{
    if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
        return fail_no_memory(err);
    list->items[list->count++] = connection;
    return true;
}

static struct steered connection_of(const struct flow *flow)
{
    return (struct steered){ flow->src,
                             flow->dst,
                             flow->queue_pair,
                             flow->sport,
                             flow->dport ? flow->dport : ROCE_PORT,
                             flow->queue_pair ? ANY_FLOW : flow->id,
                             (double)flow->bytes,
                             false };
}

/* Flows that wait for each other come in turn, so those of one host pair can share a port. */
static bool add_flow(struct steered_list *list, struct intern_pool *seen, const struct flow *flow,
                     bool in_turn, struct cw_error *err)
{
    struct steered connection = connection_of(flow);
    if (in_turn)
        connection.flow = ANY_FLOW;
    const uint64_t name[] = { flow->src, flow->dst, flow->queue_pair, connection.flow };
    uint32_t number = intern_add(seen, name, sizeof name);
    if (number == NOT_INTERNED)
        return fail_no_memory(err);
    if (number >= list->count)
        return steered_add(list, connection, err);
    list->items[number].bytes += connection.bytes;
    return true;
}

/* Each flow ends as soon as it starts, which lets out those that wait for it. */
static bool list_flows(struct workload *workload, struct steered_list *list, struct cw_error *err)
{
    const struct workload_ops *ops = workload->ops;
    struct intern_pool seen = { 0 };
    bool ok = true;
    for (uint64_t n_flows = 0;
         ok && list->count <= MAX_STEERED && ops->next_start(workload) != CW_NEVER; n_flows++) {
        struct flow flow;
        if (n_flows == MOST_FLOWS) {
            ok = cw_fail(err, "steering looks at 67,108,864 flows at most; shorten the traffic");
            break;
        }
        ok = ops->take(workload, &flow, err) && add_flow(list, &seen, &flow, ops->finished, err);
        if (ok && ops->finished)
            ops->finished(workload, flow.id, flow.start);
    }
    intern_free(&seen);
    return ok;
}

bool list_connections(struct workload *workload, struct steered_list *list, struct cw_error *err)
{
    if (!workload_has_jobs(workload))
        return list_flows(workload, list, err);
    struct job_connection *all = NULL;
    size_t count = 0;
    bool ok = job_workload_connections(workload, &all, &count, err);
    for (size_t i = 0; ok && i < count && list->count <= MAX_STEERED; i++)
        ok = steered_add(list,
                         (struct steered){ all[i].src, all[i].dst, all[i].queue_pair, all[i].sport,
                                           ROCE_PORT, ANY_FLOW, (double)all[i].bytes,
                                           all[i].unmanaged },
                         err);
    free(all);
    return ok;
}

/* ---- Tables ---- */

static uint64_t pair_of(const struct steered *connection)
{
    return (uint64_t)connection->src << 32 | connection->dst;
}

/* 0 for the whole host pair. */
static uint64_t place_in_pair(const struct steered *connection)
{
    return connection->flow == ANY_FLOW ? connection->queue_pair
                                        : connection->flow | UINT64_C(1) << 63;
}

bool port_table_index(struct port_table *table, const struct steered **repeated,
                      struct cw_error *err)
{
    *repeated = NULL;
    for (size_t i = 0; i < table->rows.count; i++) {
        struct steered *row = &table->rows.items[i];
        const struct steered *earlier = map_find(&table->index, pair_of(row), place_in_pair(row));
        if (earlier && earlier->sport != row->sport && !*repeated)
            *repeated = row;
        if (!earlier && !map_add(&table->index, pair_of(row), place_in_pair(row), row))
            return fail_no_memory(err);
    }
    return true;
}

const struct steered *port_table_find(const struct port_table *table,
                                      const struct steered *connection)
{
    const struct steered *row =
        map_find(&table->index, pair_of(connection), place_in_pair(connection));
    return row ? row : map_find(&table->index, pair_of(connection), 0);
}

void port_table_free(struct port_table *table)
{
    free(table->rows.items);
    free(table->paths);
    map_free(&table->index, NULL);
    *table = (struct port_table){ 0 };
}

/* ---- Using a table ---- */

struct ported_flows {
    struct workload workload;
    struct workload_ops ops;
    struct workload *inner;
    struct port_table table;
};

static cw_time ported_next_start(const struct workload *workload)
{
    const struct workload *inner = ((const struct ported_flows *)workload)->inner;
    return inner->ops->next_start(inner);
}

static bool ported_take(struct workload *workload, struct flow *flow, struct cw_error *err)
{
    struct ported_flows *self = (struct ported_flows *)workload;
    if (!self->inner->ops->take(self->inner, flow, err))
        return false;
    struct steered connection = connection_of(flow);
    const struct steered *row = port_table_find(&self->table, &connection);
    if (row) {
        flow->sport = row->sport;
        flow->dport = connection.dport; /* as planned, even where NICs count theirs up */
    }
    return true;
}

static void ported_finished(struct workload *workload, uint64_t id, cw_time known_at)
{
    struct workload *inner = ((struct ported_flows *)workload)->inner;
    inner->ops->finished(inner, id, known_at);
}

static void ported_abandon(struct workload *workload, cw_time now)
{
    struct workload *inner = ((struct ported_flows *)workload)->inner;
    inner->ops->abandon(inner, now);
}

static void ported_free(struct workload *workload)
{
    struct ported_flows *self = (struct ported_flows *)workload;
    workload_free(self->inner);
    port_table_free(&self->table);
    free(self);
}

static bool set_job_ports(struct workload *workload, const struct port_table *table,
                          struct cw_error *err)
{
    struct steered_list list = { 0 };
    bool ok = list_connections(workload, &list, err);
    for (size_t i = 0; ok && i < list.count; i++) {
        const struct steered *own = &list.items[i], *row = port_table_find(table, own);
        ok = !row || own->pinned ||
             job_workload_set_port(workload, own->src, own->dst, own->queue_pair, row->sport, err);
    }
    free(list.items);
    return ok;
}

bool workload_use_ports(struct workload **workload, struct port_table *table, struct cw_error *err)
{
    struct workload *inner = *workload;
    if (workload_has_jobs(inner))
        return set_job_ports(inner, table, err);
    struct ported_flows *self = malloc(sizeof *self);
    if (!self)
        return fail_no_memory(err);
    *self =
        (struct ported_flows){ .workload = *inner,
                               .ops = { .next_start = ported_next_start,
                                        .take = ported_take,
                                        .finished = inner->ops->finished ? ported_finished : NULL,
                                        .free = ported_free,
                                        .abandon = inner->ops->abandon ? ported_abandon : NULL },
                               .inner = inner,
                               .table = *table };
    self->workload.ops = &self->ops;
    *table = (struct port_table){ 0 };
    *workload = &self->workload;
    return true;
}
