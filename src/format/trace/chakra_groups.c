/* Process groups may overlap, so each is put in the first family where its ranks are free. */
#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "fabric/topology.h"
#include "format/read_json.h"
#include "format/trace/chakra.h"

#define GROUPS_EXAMPLE "a file of groups looks like {\"1\": [0, 1], \"2\": [2, 3]}"

struct process_group {
    uint32_t *ranks; /* ascending */
    size_t n_ranks;  /* 0 for all */
    uint32_t family; /* NO_NUMBER until it is used */
};

uint32_t chakra_group_number(struct chakra_groups *groups, const char *name)
{
    struct name_key key = name_key(name);
    uint32_t number = number_of(&groups->numbers, key);
    if (number != NO_NUMBER || !ARRAY_RESERVE(groups->names, groups->capacity, groups->count + 1))
        return number;
    number = (uint32_t)groups->count++;
    groups->names[number] = (struct group_name){ .text = strdup(name) };
    return groups->names[number].text && give_number(&groups->numbers, key, number) ? number
                                                                                    : NO_NUMBER;
}

bool chakra_lacks_groups(const struct chakra_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++)
        if (*groups->names[i].text && !groups->names[i].n_groups)
            return true;
    return false;
}

/* Takes over `ranks`, which is NULL for all. */
static bool add_group(struct group_name *name, uint32_t *ranks, size_t n, struct cw_error *err)
{
    for (size_t i = 0; i < name->n_groups; i++)
        if (name->groups[i].n_ranks == n &&
            (!n || memcmp(name->groups[i].ranks, ranks, n * sizeof *ranks) == 0)) {
            free(ranks);
            return true;
        }
    if (!ARRAY_RESERVE(name->groups, name->group_capacity, name->n_groups + 1)) {
        free(ranks);
        return fail_no_memory(err);
    }
    name->groups[name->n_groups++] = (struct process_group){ ranks, n, NO_NUMBER };
    return true;
}

static bool read_ranks(const json_t *list, uint32_t *ranks, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        int64_t rank = count_of_json(json_array_get(list, i));
        if (rank < 0 || rank >= MAX_HOSTS)
            return false;
        ranks[i] = (uint32_t)rank;
    }
    qsort(ranks, n, sizeof *ranks, compare_uint32);
    for (size_t i = 1; i < n; i++)
        if (ranks[i] == ranks[i - 1])
            return false;
    return json_is_array(list);
}

static bool define(struct chakra_groups *groups, const char *name, const json_t *list,
                   struct cw_error *err)
{
    size_t n = json_array_size(list);
    uint32_t number = chakra_group_number(groups, name);
    uint32_t *ranks = number == NO_NUMBER ? NULL : calloc(n + 1, sizeof *ranks);
    if (!ranks)
        return fail_no_memory(err);
    if (read_ranks(list, ranks, n))
        return add_group(&groups->names[number], ranks, n, err);
    free(ranks);
    return cw_fail(err, "the group '%.60s' is not a list of different ranks, such as [0, 1, 2, 3]",
                   name);
}

static bool define_all(struct chakra_groups *groups, json_t *root, struct cw_error *err)
{
    if (!json_is_object(root))
        return cw_fail(err, GROUPS_EXAMPLE);
    for (void *i = json_object_iter(root); i; i = json_object_iter_next(root, i))
        if (!define(groups, json_object_iter_key(i), json_object_iter_value(i), err))
            return false;
    return true;
}

bool chakra_read_groups(struct chakra_groups *groups, const char *path, struct cw_error *err)
{
    json_t *root;
    bool ok =
        parse_json_file(path, JSON_REJECT_DUPLICATES, GROUPS_EXAMPLE, &root, err) &&
        (define_all(groups, root, err) || fail_within(err, (struct place){ .file = path }, NULL));
    json_decref(root);
    return ok;
}

static bool define_from_object(struct chakra_groups *groups, const json_t *object,
                               struct cw_error *err)
{
    const char *name = json_string_value(json_object_get(object, "pg_name"));
    json_t *ranks = json_object_get(object, "ranks");
    if (!name || !ranks)
        return true;
    json_t *list =
        json_is_string(ranks) ? json_loads(json_string_value(ranks), 0, NULL) : json_incref(ranks);
    bool ok = define(groups, name, list, err);
    json_decref(list);
    return ok;
}

/* PyTorch's JSON comes inside the text of a Python list, so the objects are picked out singly. */
bool chakra_scan_groups(struct chakra_groups *groups, struct proto_bytes text, struct cw_error *err)
{
    if (!text.size || !memmem(text.at, text.size, "pg_name", strlen("pg_name")))
        return true;
    const char *at = (const char *)text.at, *end = at + text.size;
    while ((at = memchr(at, '{', (size_t)(end - at)))) {
        json_error_t error;
        json_t *object = json_loadb(at, (size_t)(end - at), JSON_DISABLE_EOF_CHECK, &error);
        if (!object)
            return cw_fail(err, "its process groups are not valid JSON: %s", error.text);
        bool ok = define_from_object(groups, object, err);
        json_decref(object);
        if (!ok)
            return false;
        at += error.position;
    }
    return true;
}

uint32_t chakra_common_group_size(const struct chakra_groups *groups, const struct program *program)
{
    size_t size = 0;
    for (size_t i = 0; i < program->n_ops; i++) {
        if (program->ops[i].kind != OP_COLLECTIVE)
            continue;
        const struct group_name *name = &groups->names[program->ops[i].family];
        size_t n = name->n_groups ? name->groups[0].n_ranks : 0;
        if (n && (name->groups[0].ranks[n - 1] != n - 1 || (size && size != n)))
            return 0;
        size = n ? n : size;
    }
    return (uint32_t)size;
}

/* -1 if it is no member. */
static int64_t place_in(const struct process_group *group, uint32_t rank)
{
    if (!group->n_ranks)
        return rank;
    const uint32_t *at = bsearch(&rank, group->ranks, group->n_ranks, sizeof rank, compare_uint32);
    return at ? at - group->ranks : -1;
}

static size_t size_of(const struct process_group *group, const struct job *job)
{
    return group->n_ranks ? group->n_ranks : job->n_ranks;
}

static uint32_t member(const struct process_group *group, size_t place)
{
    return group->n_ranks ? group->ranks[place] : (uint32_t)place;
}

static bool is_free(const struct job *job, size_t family, const struct process_group *group)
{
    for (size_t i = 0; i < size_of(group, job); i++)
        if (job->families[family].group_of_rank[member(group, i)] != NO_GROUP_OF_RANK)
            return false;
    return true;
}

static bool find_family(struct process_group *group, const char *name, struct job *job,
                        struct cw_error *err)
{
    size_t size = size_of(group, job), family = 0;
    if (member(group, size - 1) >= job->n_ranks)
        return cw_fail(err,
                       "its group '%.60s' has rank %" PRIu32 ", which has no file; put the files "
                       "of all ranks in one folder",
                       name, member(group, size - 1));
    while (family < job->n_families && !is_free(job, family, group))
        family++;
    if (family == job->n_families && !job_add_family(job))
        return fail_no_memory(err);
    for (size_t i = 0; i < size; i++)
        job->families[family].group_of_rank[member(group, i)] = member(group, 0);
    group->family = (uint32_t)family;
    return true;
}

/* Sets `last_used`. */
static bool find_group(struct group_name *name, uint32_t rank, struct job *job,
                       struct cw_error *err)
{
    if (name->last_used && place_in(name->last_used, rank) >= 0)
        return true;
    bool is_default = !*name->text || strcmp(name->text, "0") == 0;
    if (!name->n_groups && is_default && !add_group(name, NULL, 0, err))
        return false;
    for (size_t i = 0; i < name->n_groups; i++) {
        struct process_group *group = &name->groups[i];
        if (place_in(group, rank) >= 0) {
            name->last_used = group;
            return group->family != NO_NUMBER || find_family(group, name->text, job, err);
        }
    }
    if (name->n_groups)
        return cw_fail(err, "rank %" PRIu32 " is not in its group '%.60s'", rank, name->text);
    return cw_fail(err,
                   "nothing says which ranks are in its group '%.60s'; put a file comm_group.json "
                   "such as {\"%.60s\": [0, 1]} beside the trace",
                   name->text, name->text);
}

static bool bind(struct chakra_groups *groups, struct job *job, uint32_t rank, struct op *op,
                 struct cw_error *err)
{
    struct group_name *name = &groups->names[op->family];
    if (!find_group(name, rank, job, err))
        return false;
    const struct process_group *group = name->last_used;
    int64_t size = (int64_t)size_of(group, job);
    int64_t root = op->peer == ANY_RANK ? 0 : place_in(group, (uint32_t)op->peer);
    if (root < 0 || root >= size)
        return cw_fail(err, "its root, rank %" PRId32 ", is not in its group", op->peer);
    if (op->collective == ALL_GATHER || op->collective == GATHER) {
        if (op->bytes > MAX_TRACE_BYTES / size)
            return cw_fail(err, "it gathers more than the limit of 1 PiB");
        op->bytes *= size;
    }
    op->peer = (int32_t)root;
    op->family = group->family;
    return true;
}

bool chakra_bind_groups(struct chakra_groups *groups, struct job *job, struct cw_error *err)
{
    for (uint32_t rank = 0; rank < job->n_programs; rank++) {
        const struct program *program = &job->programs[rank];
        for (size_t i = 0; i < program->n_ops; i++) {
            struct op *op = &program->ops[i];
            if (op->kind == OP_COLLECTIVE && !bind(groups, job, rank, op, err))
                return fail_in_node(err, program->file, op->origin);
        }
    }
    return true;
}

void chakra_groups_free(struct chakra_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        struct group_name *name = &groups->names[i];
        for (size_t g = 0; g < name->n_groups; g++)
            free(name->groups[g].ranks);
        free(name->groups);
        free(name->text);
    }
    free(groups->names);
    map_free(&groups->numbers, NULL);
}
