/* Jobs and adders, from YAML or CSV. Both come down to the same named values. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/aggregation.h"
#include "format/nodes.h"
#include "format/table.h"
#include "format/topology/hostlist.h"
#include "format/yaml_tree.h"

#define MOST_TITLE_LINES 8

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

static const struct column job_columns[] = {
    [NAME] = { "name", .aliases = "job|id", .optional = true },
    [PS] = { "ps", .aliases = "parameter_server" },
    [WORKERS] = { "workers", .aliases = "hosts" },
    [SIZE] = { "size", .dimension = DIM_BYTES, .optional = true },
    [ITERATIONS] = { "iterations", .optional = true },
    [COMPUTE] = { "compute", .dimension = DIM_TIME, .optional = true },
    { 0 },
};

static const struct column adder_columns[] = {
    [SWITCH] = { "switch", .aliases = "name|node" },
    [CAPACITY] = { "capacity", .dimension = DIM_RATE, .optional = true },
    [MEMORY] = { "memory", .dimension = DIM_BYTES, .optional = true },
    { 0 },
};

struct node_list {
    const struct topology *topology;
    uint32_t *items;
    size_t count, capacity;
};

/* A row of a table, or else a YAML map. */
struct record {
    const struct column *columns;
    struct table *table;
    const struct tree_node *map;
    struct place place;
};

static bool add_node(void *argument, const char *name, struct cw_error *err)
{
    struct node_list *list = argument;
    if (list->count == AGG_MAX_WORKERS)
        return cw_fail(err, "the list passes the limit of %d nodes", AGG_MAX_WORKERS);
    if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
        return fail_no_memory(err);
    return find_node(list->topology, name, &list->items[list->count++], err);
}

/* One name, or several with blanks, commas or semicolons between; gpu[01-08] is a range. */
static bool add_nodes(struct node_list *list, const char *text, struct cw_error *err)
{
    if (topology_find(list->topology, text) != NO_NODE)
        return add_node(list, text, err);
    char *copy = strdup(text), *rest = NULL;
    if (!copy)
        return fail_no_memory(err);
    bool ok = true;
    for (char *word = strtok_r(copy, " \t\n;", &rest); ok && word;
         word = strtok_r(NULL, " \t\n;", &rest)) {
        if (word[strlen(word) - 1] == ',')
            word[strlen(word) - 1] = '\0';
        ok = !*word || hostlist_expand(word, add_node, list, err);
    }
    free(copy);
    return ok;
}

static bool get_nodes(const struct record *record, size_t column, struct node_list *list,
                      struct cw_error *err)
{
    const char *key = record->columns[column].name;
    const struct tree_entry *entry = record->table ? NULL : tree_find(record->map, key);
    bool ok = true;
    if (record->table)
        ok = add_nodes(list, table_text(record->table, column), err);
    else if (entry && entry->value->kind == TREE_LIST)
        for (size_t i = 0; ok && i < entry->value->count; i++)
            ok = entry->value->entries[i].value->kind == TREE_SCALAR
                     ? add_nodes(list, entry->value->entries[i].value->text, err)
                     : cw_fail(err, "item %zu is not the name of a node", i + 1);
    else if (entry)
        ok = add_nodes(list, entry->value->text, err);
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
    struct node_list servers = { .topology = problem->topology }, workers = servers;
    struct agg_job job = { .place = record->place, .size = 1000000000, .iterations = 1 };
    struct short_text number = format_decimal(problem->n_jobs, 1);
    const struct tree_entry *named = record->table ? NULL : tree_find(record->map, "name");
    const char *name = record->table ? table_text(record->table, NAME)
                       : named       ? named->value->text
                                     : "";
    char label[160];
    name = *name ? name : number.text;
    snprintf(label, sizeof label, "job %.60s", name);
    bool ok =
        (!named || tree_check_scalar(named, "name", err)) &&
        ((get_nodes(record, PS, &servers, err) && get_nodes(record, WORKERS, &workers, err)) ||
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
    struct node_list switches = { .topology = problem->topology };
    int64_t capacity = -1, memory = -1;
    bool ok =
        (get_nodes(record, SWITCH, &switches, err) || fail_within(err, record->place, NULL)) &&
        get_quantity(record, CAPACITY, &capacity, err) &&
        get_quantity(record, MEMORY, &memory, err) &&
        (capacity >= 0 || memory >= 0 ||
         fail_at(err, record->place, "give the switch a capacity, a memory or both"));
    for (size_t i = 0; ok && i < switches.count; i++) {
        uint32_t node = switches.items[i];
        struct short_text scratch;
        if (!problem->topology->nodes[node].is_switch)
            ok = fail_at(err, record->place, "%.60s is a host; only switches have adders",
                         topology_name(problem->topology, node, &scratch));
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
                      struct agg_problem *problem, struct cw_error *err)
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
            !read_record(&(struct record){ columns, NULL, item->value, item->place }, problem, err))
            return false;
    }
    return true;
}

static bool read_yaml(struct text *text, struct agg_problem *problem, struct cw_error *err)
{
    static const char *const keys[] = { "jobs", "switches", NULL };
    struct yaml_tree tree = { 0 };
    bool ok = text_rewind(text, err) && yaml_tree_read(&tree, text, AGG_JOBS_FORMAT, err) &&
              tree_check_keys(tree.root, keys, err) &&
              read_list(tree_find(tree.root, "jobs"), job_columns, problem, err) &&
              read_list(tree_find(tree.root, "switches"), adder_columns, problem, err);
    yaml_tree_free(&tree);
    return ok;
}

/* Stops after the header, or at a line that only YAML would have. */
static bool find_header(struct table *table, const struct column *columns, bool *is_yaml,
                        struct cw_error *err)
{
    for (int n_titles = 0; n_titles < MOST_TITLE_LINES;) {
        if (!text_next_line(&table->text, err))
            return false;
        if (table->text.at_end)
            break;
        const char *line = table->text.line + strspn(table->text.line, " \t");
        if (!*line || comment_of(line))
            continue;
        if ((*is_yaml =
                 columns == job_columns && (strcasestr(line, "jobs:") ||
                                            strcasestr(line, "switches:") || strchr("{-", *line))))
            return true;
        if (!header_find(&table->header, columns, table->text.line, &table->row, err))
            return false;
        if (!table->header.missing && table->header.repeated)
            return fail_at(err, table->text.place, "two columns give the %s; keep one",
                           table->header.repeated->name);
        if (!table->header.missing) {
            table->row.place = table->text.place;
            table->numbers.semicolons = table->header.separator == ';';
            header_warn_of_typos(&table->header, &table->row, table->warnings);
            return true;
        }
        n_titles++;
    }
    return fail_at(err, text_file(&table->text), "expected %s",
                   columns == job_columns
                       ? "YAML with a list `jobs:`, or CSV with the columns ps and workers"
                       : "CSV with the column switch, and capacity or memory");
}

static bool read_file(const char *path, const struct column *columns, struct agg_problem *problem,
                      struct notes *warnings, struct cw_error *err)
{
    struct table table = { .warnings = warnings };
    bool is_yaml = false;
    bool ok = text_open(&table.text, path, err) && find_header(&table, columns, &is_yaml, err) &&
              (!is_yaml || read_yaml(&table.text, problem, err));
    while (ok && !is_yaml && (ok = table_next(&table, err)) && table.row.count)
        ok = read_record(&(struct record){ columns, &table, NULL, table.row.place }, problem, err);
    ok = ok && (is_yaml || table.n_rows ||
                fail_at(err, text_file(&table.text), "the file has a header and no rows"));
    table_close(&table);
    return ok;
}

bool read_aggregation_jobs(const char *path, struct agg_problem *problem, struct notes *warnings,
                           struct cw_error *err)
{
    return read_file(path, job_columns, problem, warnings, err) &&
           (problem->n_jobs ||
            fail_at(err, (struct place){ .file = path }, "the file has no jobs"));
}

bool read_adders(const char *path, struct agg_problem *problem, struct notes *warnings,
                 struct cw_error *err)
{
    return read_file(path, adder_columns, problem, warnings, err);
}
