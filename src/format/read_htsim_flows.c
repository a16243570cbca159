/* htsim's .cm: counts, then a line for each connection and each trigger. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/array.h"
#include "base/map.h"
#include "closwork/param.h"
#include "format/flow_list.h"
#include "format/htsim.h"
#include "workload/triggers.h"

enum line_kind {
    NODES,
    CONNECTIONS,
    TRIGGERS,
    FAILURES,
    N_COUNTS,
    TRIGGER_LINE = N_COUNTS,
    FAILURE_LINE,
};

static const char *const line_names[] = {
    "Nodes", "Connections", "Triggers", "Failures", "trigger", "failure", NULL,
};

enum option {
    ID,
    SIZE,
    START,
    TRIGGER,
    SEND_DONE,
    RECV_DONE,
    PRIO,
    MSG,
    N_OPTIONS,
};

static const char *const option_names[N_OPTIONS + 1] = {
    "id", "size", "start", "trigger", "send_done_trigger", "recv_done_trigger", "prio", "msg",
};

enum trigger_kind {
    ONESHOT,
    MULTISHOT,
    BARRIER,
};

static const char *const trigger_names[] = { "oneshot", "multishot", "barrier", NULL };

static const struct htsim_range any_count = { DIM_COUNT, 1, 0, INT64_MAX };
static const struct htsim_range any_id = { DIM_COUNT, 1, 1, UINT32_MAX - 1 };

struct trigger_name {
    int64_t id;
    uint32_t index;
    uint64_t used_on, defined_on; /* lines */
};

struct matrix {
    struct table *table;
    const struct routes *routes;
    int64_t declared[N_COUNTS], found[N_COUNTS];
    struct place declared_at[N_COUNTS];

    /* Without triggers the flows go to a list, which may spill to disk. With them they stay here.
     */
    struct workload *list;
    struct triggered_flow *flows;
    struct trigger *triggers;
    struct trigger_name **names; /* as `triggers` */
    struct map names_by_id;
    size_t flow_capacity, trigger_capacity, name_capacity;
};

static bool has_triggers(const struct matrix *matrix)
{
    return matrix->declared[TRIGGERS] > 0;
}

static bool fail_undeclared(const struct matrix *matrix, enum line_kind count, struct cw_error *err)
{
    return fail_at(err, matrix->table->row.place, "the file declares no %s; add '%s N' at the top",
                   line_names[count], line_names[count]);
}

/* NULL after a failure. */
static struct trigger_name *find_trigger(struct matrix *matrix, int64_t id, struct cw_error *err)
{
    if (!has_triggers(matrix)) {
        fail_undeclared(matrix, TRIGGERS, err);
        return NULL;
    }
    struct trigger_name *name = map_find(&matrix->names_by_id, (uint64_t)id, 0);
    if (name)
        return name;
    size_t index = matrix->names_by_id.count;
    name = malloc(sizeof *name);
    if (!name || !ARRAY_RESERVE(matrix->triggers, matrix->trigger_capacity, index + 1) ||
        !ARRAY_RESERVE(matrix->names, matrix->name_capacity, index + 1) ||
        !map_add(&matrix->names_by_id, (uint64_t)id, 0, name)) {
        free(name);
        fail_no_memory(err);
        return NULL;
    }
    *name = (struct trigger_name){ id, (uint32_t)index, matrix->table->row.place.line, 0 };
    return matrix->names[index] = name;
}

static bool word_is(const struct fields *row, size_t word, const char *text)
{
    return word < row->count && strcasecmp(row->items[word], text) == 0;
}

static bool read_trigger(struct matrix *matrix, struct cw_error *err)
{
    struct table *table = matrix->table;
    const struct fields *row = &table->row;
    bool has_count = row->count == 6 && word_is(row, 4, "count");
    if (!word_is(row, 1, "id") || (word_is(row, 3, "barrier") ? !has_count : row->count != 4))
        return fail_at(err, row->place,
                       "write a trigger as 'trigger id N oneshot', 'trigger id N multishot' or "
                       "'trigger id N barrier count C'");
    int kind;
    int64_t id, count = 1;
    if (!htsim_value(table, 1, any_id, &id, err) ||
        !htsim_choose(table, 3, trigger_names, "kind of trigger", &kind, err) ||
        (has_count && !htsim_value(table, 4, any_id, &count, err)))
        return false;
    struct trigger_name *name = find_trigger(matrix, id, err);
    if (!name)
        return false;
    if (name->defined_on)
        return fail_at(err, row->place,
                       "trigger %" PRId64 " is defined on line %" PRIu64 " too; remove one", id,
                       name->defined_on);
    name->defined_on = row->place.line;
    matrix->triggers[name->index] = (struct trigger){ kind == MULTISHOT, (uint32_t)count };
    matrix->found[TRIGGERS]++;
    return true;
}

static bool read_ends(const struct matrix *matrix, struct flow *flow, struct cw_error *err)
{
    const struct fields *row = &matrix->table->row;
    const struct topology *topology = matrix->routes->topology;
    const char *text = row->items[0];
    int64_t src, dst;
    size_t length = read_digits(text, &src);
    if (strncmp(text + length, "->", 2) != 0 || !read_plain_count(text + length + 2, &dst))
        return fail_at(err, row->place,
                       "'%.60s' is no pair of hosts; write it as 0->1, without blanks", text);
    if (cw_max(src, dst) >= matrix->declared[NODES])
        return fail_at(err, row->place,
                       "no host %" PRId64 ": the file declares %" PRId64 " nodes, numbered from 0",
                       cw_max(src, dst), matrix->declared[NODES]);
    flow->src = topology->hosts[src];
    flow->dst = topology->hosts[dst];
    return routes_check_pair(matrix->routes, flow->src, flow->dst, err) ||
           fail_within(err, row->place, NULL);
}

static struct htsim_range range_of(enum option option)
{
    if (option == SIZE)
        return (struct htsim_range){ DIM_BYTES, 1, 0, INT64_MAX };
    if (option == START)
        return (struct htsim_range){ DIM_TIME, CW_US, 0, TIME_LIMIT };
    return option >= PRIO ? any_count : any_id;
}

/* What is not given is CW_AUTO. */
static bool read_options(struct table *table, int64_t *values, struct cw_error *err)
{
    const struct fields *row = &table->row;
    for (int option = 0; option < N_OPTIONS; option++)
        values[option] = CW_AUTO;
    for (size_t word = 1; word < row->count; word++) {
        int option;
        if (!htsim_choose(table, word, option_names, "option of a connection", &option, err))
            return false;
        if (values[option] != CW_AUTO)
            return fail_at(err, row->place, "%s is given twice; remove one", option_names[option]);
        values[option] = 0;
        if (option == MSG && (word + 1 == row->count || !is_digit(*row->items[word + 1])))
            continue;
        if (!htsim_value(table, word++, range_of(option), &values[option], err))
            return false;
    }
    if (values[SIZE] == CW_AUTO)
        return fail_at(err, row->place, "the connection has no size; add 'size BYTES'");
    if ((values[START] == CW_AUTO) == (values[TRIGGER] == CW_AUTO))
        return fail_at(err, row->place,
                       "give the connection either 'start MICROSECONDS' or 'trigger N'");
    if (values[MSG] != CW_AUTO && values[ID] == CW_AUTO)
        return fail_at(err, row->place, "msg needs the id of its connection; add 'id N'");
    if (values[PRIO] != CW_AUTO)
        notes_add(table->warnings, text_file(&table->text), "prio is ignored");
    return true;
}

static bool index_trigger(struct matrix *matrix, int64_t id, uint32_t *index, struct cw_error *err)
{
    const struct trigger_name *name = id == CW_AUTO ? NULL : find_trigger(matrix, id, err);
    *index = name ? name->index : NO_TRIGGER;
    return name || id == CW_AUTO;
}

static bool read_connection(struct matrix *matrix, struct cw_error *err)
{
    for (enum line_kind count = NODES; count <= CONNECTIONS; count++)
        if (matrix->declared[count] == CW_AUTO)
            return fail_undeclared(matrix, count, err);
    size_t index = (size_t)matrix->found[CONNECTIONS]++;
    struct triggered_flow item = { .flow = { .id = index,
                                             .traffic_class = DEFAULT_TRAFFIC_CLASS } };
    int64_t values[N_OPTIONS];
    if (!read_ends(matrix, &item.flow, err) || !read_options(matrix->table, values, err) ||
        !index_trigger(matrix, values[TRIGGER], &item.waits_for, err) ||
        !index_trigger(matrix, values[SEND_DONE], &item.activates[0], err) ||
        !index_trigger(matrix, values[RECV_DONE], &item.activates[1], err))
        return false;
    item.flow.bytes = values[SIZE];
    item.flow.start = cw_max(values[START], 0);
    item.flow.queue_pair = values[MSG] == CW_AUTO ? 0 : (uint32_t)values[ID];
    if (!has_triggers(matrix))
        return flow_list_add(matrix->list, &item.flow, err);
    if (index >= UINT32_MAX - 1 || !ARRAY_RESERVE(matrix->flows, matrix->flow_capacity, index + 1))
        return fail_no_memory(err);
    matrix->flows[index] = item;
    return true;
}

static bool read_count(struct matrix *matrix, enum line_kind count, struct cw_error *err)
{
    struct place place = matrix->declared_at[count] = matrix->table->row.place;
    uint32_t n_hosts = matrix->routes->topology->n_hosts;
    int64_t *value = &matrix->declared[count];
    if (matrix->found[CONNECTIONS])
        return fail_at(err, place, "%s comes after a connection; move it to the top",
                       line_names[count]);
    if (!htsim_setting(matrix->table, any_count, value, err))
        return false;
    if (count != NODES || *value == n_hosts)
        return true;
    if (*value > n_hosts)
        return fail_at(err, place,
                       "the file is for %" PRId64 " nodes, but the topology has %" PRIu32
                       " hosts; give its .topo file with --topology",
                       *value, n_hosts);
    notes_add(matrix->table->warnings, place,
              "the file is for %" PRId64 " nodes, so it uses the first of the topology's %" PRIu32
              " hosts",
              *value, n_hosts);
    return true;
}

static bool read_line(struct matrix *matrix, struct cw_error *err)
{
    const struct fields *row = &matrix->table->row;
    int kind;
    if (is_digit(*row->items[0]))
        return read_connection(matrix, err);
    if (!htsim_choose(matrix->table, 0, line_names, "keyword of a .cm file", &kind, err))
        return false;
    if (kind == FAILURE_LINE)
        return fail_at(err, row->place,
                       "failure lines are not supported; remove them, and break links with --set "
                       "faults=link-down:link=A-B,at=0");
    return kind == TRIGGER_LINE ? read_trigger(matrix, err) : read_count(matrix, kind, err);
}

static bool check_complete(const struct matrix *matrix, struct cw_error *err)
{
    struct place place = text_file(&matrix->table->text);
    for (enum line_kind count = CONNECTIONS; count < N_COUNTS; count++)
        if (matrix->found[count] != cw_max(matrix->declared[count], 0))
            return fail_at(err, matrix->declared_at[count],
                           "the file declares %" PRId64 " %s, but has %" PRId64
                           "; correct the count, or restore the missing lines",
                           matrix->declared[count], line_names[count], matrix->found[count]);
    for (size_t i = 0; i < matrix->names_by_id.count; i++) {
        const struct trigger_name *name = matrix->names[i];
        if (!name->defined_on)
            return fail_at(err, (struct place){ place.file, name->used_on, 0 },
                           "trigger %" PRId64 " is not defined; add 'trigger id %" PRId64
                           " oneshot'",
                           name->id, name->id);
    }
    return matrix->found[CONNECTIONS] || fail_at(err, place, "the file has no flows");
}

static bool link_triggers(struct matrix *matrix, const char *source, struct cw_error *err)
{
    struct triggered_flow *flows = matrix->flows;
    uint32_t n_flows = (uint32_t)matrix->found[CONNECTIONS], stuck;
    matrix->flows = NULL;
    workload_free(matrix->list);
    if (!workload_with_triggers(flows, n_flows, matrix->triggers, (uint32_t)matrix->found[TRIGGERS],
                                &matrix->list, &stuck, err))
        return false;
    flow_list_describe(matrix->list, source);
    if (stuck == n_flows)
        return true;
    const struct trigger_name *name = matrix->names[flows[stuck].waits_for];
    return fail_at(
        err, (struct place){ matrix->table->text.place.file, name->defined_on, 0 },
        "trigger %" PRId64 " is not activated often enough, so connection %" PRIu32
        " of the file would never start; look for a cycle or a missing send_done_trigger",
        name->id, stuck + 1);
}

static bool read_matrix(struct matrix *matrix, const char *source, struct cw_error *err)
{
    struct table *table = matrix->table;
    do {
        if (!fields_next(&table->row, &table->text, SPLIT_AT_BLANKS, err) ||
            (table->row.count && !read_line(matrix, err)))
            return false;
    } while (table->row.count);
    if (!check_complete(matrix, err))
        return false;
    return has_triggers(matrix) ? link_triggers(matrix, source, err)
                                : flow_list_finish(matrix->list, source, err);
}

bool read_htsim_flows(struct table *table, const struct routes *routes, const char *source,
                      struct workload **workload, struct cw_error *err)
{
    struct matrix matrix = { .table = table,
                             .routes = routes,
                             .declared = { CW_AUTO, CW_AUTO, CW_AUTO, CW_AUTO },
                             .list = flow_list_new() };
    bool ok = matrix.list ? read_matrix(&matrix, source, err) : fail_no_memory(err);
    *workload = matrix.list;
    free(matrix.flows);
    free(matrix.triggers);
    free(matrix.names);
    map_free(&matrix.names_by_id, free);
    return ok;
}
