/* Jobs and adders, from YAML or CSV. Both come down to the same named values. */
#include <stdlib.h>
#include <string.h>

#include "fabric/node_list.h"
#include "format/aggregation.h"
#include "format/recognize.h"
#include "format/yaml_tree.h"

enum {
    NAME,
    PS,
    WORKERS,
    SIZE,
    ITERATIONS,
    COMPUTE
};
enum {
    SWITCH,
    CAPACITY,
    MEMORY
};

const struct column job_columns[] = {
    [NAME] = { "name", .aliases = "job|id", .optional = true },
    [PS] = { "ps", .aliases = "parameter_server" },
    [WORKERS] = { "workers", .aliases = "hosts" },
    [SIZE] = { "size", .dimension = DIM_BYTES, .optional = true },
    [ITERATIONS] = { "iterations", .optional = true },
    [COMPUTE] = { "compute", .dimension = DIM_TIME, .optional = true },
    { 0 },
};

const struct column adder_columns[] = {
    [SWITCH] = { "switch", .aliases = "name|node" },
    [CAPACITY] = { "capacity", .dimension = DIM_RATE, .optional = true },
    [MEMORY] = { "memory", .dimension = DIM_BYTES, .optional = true },
    { 0 },
};

/* A row of a table, or else a YAML map. */
struct record {
    const struct column *columns;
    struct table *table;
    const struct tree_node *map;
    struct place place;
    uint8_t *adder_parts; /* by node: a bit for each of its columns that the file has given */
};

static bool add_nodes(const struct record *record, const struct topology *topology,
                      const char *text, struct number_list *list, struct cw_error *err)
{
    if (record->columns == adder_columns)
        return parse_switches(text, topology, list, err);
    return parse_hosts(text, topology, REPEATS_REFUSED, list, err) &&
           (list->count <= AGG_MAX_WORKERS ||
            cw_fail(err, "the list passes the limit of %d nodes", AGG_MAX_WORKERS));
}

static bool get_nodes(const struct record *record, size_t column, const struct topology *topology,
                      struct number_list *list, struct cw_error *err)
{
    const char *key = record->columns[column].name;
    const struct tree_entry *entry = record->table ? NULL : tree_find(record->map, key);
    bool ok = true;
    if (record->table)
        ok = add_nodes(record, topology, table_text(record->table, column), list, err);
    else if (entry && entry->value->kind == TREE_LIST)
        for (size_t i = 0; ok && i < entry->value->count; i++)
            ok = entry->value->entries[i].value->kind == TREE_SCALAR
                     ? add_nodes(record, topology, entry->value->entries[i].value->text, list, err)
                     : cw_fail(err, "item %zu is not the name of a node", i + 1);
    else if (entry)
        ok = add_nodes(record, topology, entry->value->text, list, err);
    ok = ok && (list->count || cw_fail(err, "give a node or a list of them, such as [6, 8, 9]"));
    return ok || fail_within(err, NO_PLACE, key);
}

/* Leaves `*value` alone if there is none. */
static bool get_quantity(const struct record *record, size_t column, int64_t *value,
                         struct cw_error *err)
{
    const struct column *own = &record->columns[column];
    if (record->table)
        return table_quantity(record->table, column, value, err);
    const struct tree_entry *entry = tree_find(record->map, own->name);
    return !entry || (tree_check_scalar(entry, own->name, err) &&
                      (parse_quantity(entry->value->text, own->dimension,
                                      own->dimension == DIM_COUNT, value, err) ||
                       fail_within(err, entry->place, own->name)));
}

/* A job with several servers is a job for each, with its part of the gradient. */
static bool read_job(const struct record *record, struct agg_problem *problem, struct cw_error *err)
{
    struct number_list servers = { 0 }, workers = { 0 };
    struct agg_job job = { .place = record->place, .size = 1000000000, .iterations = 1 };
    struct short_text number = format_decimal(problem->n_jobs, 1);
    const struct tree_entry *named = record->table ? NULL : tree_find(record->map, "name");
    const char *name = record->table ? table_text(record->table, NAME)
                       : named       ? named->value->text
                                     : "";
    char label[160];
    name = *name ? name : number.text;
    snprintf(label, sizeof label, "job %.60s", name);
    bool ok = (!named || tree_check_scalar(named, "name", err)) &&
              ((get_nodes(record, PS, problem->topology, &servers, err) &&
                get_nodes(record, WORKERS, problem->topology, &workers, err)) ||
               fail_within(err, record->place, label)) &&
              get_quantity(record, SIZE, &job.size, err) &&
              get_quantity(record, ITERATIONS, &job.iterations, err) &&
              get_quantity(record, COMPUTE, &job.compute, err);
    job.workers = workers.items;
    job.n_workers = (uint32_t)workers.count;
    int64_t size = job.size, n_parts = (int64_t)servers.count;
    for (int64_t i = 0; ok && i < n_parts; i++) {
        snprintf(label, sizeof label, "%.120s/%d", name, (int)i);
        job.name = n_parts > 1 ? label : name;
        job.size = size / n_parts + (i < size % n_parts);
        job.ps = servers.items[i];
        ok = agg_add_job(problem, job, err);
    }
    free(servers.items);
    free(workers.items);
    return ok;
}

static bool read_adder(const struct record *record, struct agg_problem *problem,
                       struct cw_error *err)
{
    struct number_list switches = { 0 };
    int64_t capacity = -1, memory = -1;
    bool ok = (get_nodes(record, SWITCH, problem->topology, &switches, err) ||
               fail_within(err, record->place, NULL)) &&
              get_quantity(record, CAPACITY, &capacity, err) &&
              get_quantity(record, MEMORY, &memory, err) &&
              (capacity >= 0 || memory >= 0 ||
               fail_at(err, record->place, "give the switch a capacity, a memory or both"));
    for (size_t i = 0; ok && i < switches.count; i++) {
        uint32_t node = switches.items[i];
        unsigned parts = (capacity >= 0) << CAPACITY | (memory >= 0) << MEMORY;
        struct short_text scratch;
        ok = !(record->adder_parts[node] & parts) ||
             fail_at(err, record->place, "switch %.60s has been given a %s already; keep one",
                     topology_name(problem->topology, node, &scratch),
                     record->adder_parts[node] & parts & 1 << CAPACITY ? "capacity" : "memory");
        record->adder_parts[node] |= (uint8_t)parts;
        if (capacity >= 0)
            problem->capacity[agg_adder(problem, node)] = (double)capacity / 1e9;
        if (memory >= 0)
            problem->memory[node] = memory;
    }
    free(switches.items);
    return ok;
}

static bool read_record(const struct record *record, struct agg_problem *problem,
                        struct cw_error *err)
{
    return (record->columns == job_columns ? read_job : read_adder)(record, problem, err);
}

static bool read_list(const struct tree_entry *list, const struct column *columns,
                      uint8_t *adder_parts, struct agg_problem *problem, struct cw_error *err)
{
    const char *example = columns == job_columns ? "- {ps: 24, workers: [6, 8, 9]}"
                                                 : "- {switch: 64, capacity: 100G}";
    const char *keys[MAX_COLUMNS] = { 0 };
    if (!list)
        return true;
    for (size_t i = 0; columns[i].name; i++)
        keys[i] = columns[i].name;
    if (list->value->kind != TREE_LIST)
        return fail_at(err, list->place, "%s is a list, with lines such as `%s`", list->key,
                       example);
    for (size_t i = 0; i < list->value->count; i++) {
        const struct tree_entry *item = &list->value->entries[i];
        if (item->value->kind != TREE_MAP)
            return fail_at(err, item->place, "an item of %s looks like `%s`", list->key, example);
        if (!tree_check_keys(item->value, keys, err) ||
            !read_record(&(struct record){ columns, NULL, item->value, item->place, adder_parts },
                         problem, err))
            return false;
    }
    return true;
}

static bool read_yaml(struct text *text, uint8_t *adder_parts, struct agg_problem *problem,
                      struct cw_error *err)
{
    static const char *const keys[] = { "jobs", "switches", NULL };
    struct yaml_tree tree = { 0 };
    bool ok = yaml_tree_read(&tree, text, AGG_JOBS_FORMAT, err) &&
              tree_check_keys(tree.root, keys, err) &&
              read_list(tree_find(tree.root, "jobs"), job_columns, adder_parts, problem, err) &&
              read_list(tree_find(tree.root, "switches"), adder_columns, adder_parts, problem, err);
    yaml_tree_free(&tree);
    return ok;
}

static bool read_file(const char *path, enum input_kind kind, struct agg_problem *problem,
                      struct notes *warnings, struct cw_error *err)
{
    const struct column *columns = kind == INPUT_JOBS ? job_columns : adder_columns;
    struct table table;
    enum input_form form;
    uint8_t *adder_parts = calloc(problem->topology->n_nodes, sizeof *adder_parts);
    if (!adder_parts)
        return fail_no_memory(err);
    bool ok = open_input(&table, path, kind, &form, warnings, err);
    bool is_yaml = ok && form == FORM_YAML;
    ok = ok && (!is_yaml || read_yaml(&table.text, adder_parts, problem, err));
    while (ok && !is_yaml && (ok = table_next(&table, err)) && table.row.count)
        ok = read_record(&(struct record){ columns, &table, NULL, table.row.place, adder_parts },
                         problem, err);
    ok = ok && (is_yaml || table.n_rows ||
                fail_at(err, text_file(&table.text), "the file has a header and no rows"));
    table_close(&table);
    free(adder_parts);
    return ok;
}

bool read_aggregation_jobs(const char *path, struct agg_problem *problem, struct notes *warnings,
                           struct cw_error *err)
{
    return read_file(path, INPUT_JOBS, problem, warnings, err) &&
           (problem->n_jobs ||
            fail_at(err, (struct place){ .file = path }, "the file has no jobs"));
}

bool read_adders(const char *path, struct agg_problem *problem, struct notes *warnings,
                 struct cw_error *err)
{
    return read_file(path, INPUT_ADDERS, problem, warnings, err);
}
