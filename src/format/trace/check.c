/* A depth-first walk from each operation to those that it waits for. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "format/trace/reader.h"

#define MAX_SHOWN 8

enum visit {
    UNSEEN,
    ON_PATH,
    DONE,
};

struct walk {
    const struct program *program;
    size_t *first, *next; /* by operation, into `awaited` */
    uint32_t *awaited, *path;
    uint8_t *visit;
    size_t depth, n_done;
};

static void index_dependencies(struct walk *walk)
{
    const struct program *program = walk->program;
    for (size_t i = 0; i < program->n_dependencies; i++)
        walk->first[program->dependencies[i].after + 1]++;
    for (size_t op = 0; op < program->n_ops; op++)
        walk->next[op] = walk->first[op + 1] += walk->first[op];
    for (size_t i = program->n_dependencies; i-- > 0;)
        walk->awaited[--walk->next[program->dependencies[i].after]] =
            program->dependencies[i].before;
}

static bool fail_cycle(const struct walk *walk, uint32_t start, struct cw_error *err)
{
    const struct program *program = walk->program;
    const char *word = program->origin_word;
    size_t from = walk->depth - 1, used = 0;
    while (walk->path[from] != start)
        from--;
    char others[64 * (MAX_SHOWN + 1)] = "";
    size_t end = walk->depth - from > MAX_SHOWN ? from + MAX_SHOWN : walk->depth;
    for (size_t i = from + 1; i < end; i++)
        used += (size_t)snprintf(others + used, sizeof others - used,
                                 "%s %" PRIu64 ", which waits for ", word,
                                 program->ops[walk->path[i]].origin);
    if (end < walk->depth)
        snprintf(others + used, sizeof others - used, "%zu more, and the last for ",
                 walk->depth - end);
    uint64_t origin = program->ops[start].origin;
    return fail_at(err, (struct place){ .file = program->file },
                   "the dependencies form a cycle: %s %" PRIu64 " waits for %s%s %" PRIu64
                   "; remove one of them",
                   word, origin, others, word, origin);
}

static void enter(struct walk *walk, uint32_t op)
{
    walk->path[walk->depth++] = op;
    walk->visit[op] = ON_PATH;
}

static bool walk_from(struct walk *walk, uint32_t root, uint32_t *order, struct cw_error *err)
{
    for (enter(walk, root); walk->depth;) {
        uint32_t op = walk->path[walk->depth - 1];
        if (walk->next[op] == walk->first[op + 1]) {
            walk->visit[op] = DONE;
            walk->depth--;
            if (order)
                order[walk->n_done++] = op;
            continue;
        }
        uint32_t before = walk->awaited[walk->next[op]++];
        if (walk->visit[before] == ON_PATH)
            return fail_cycle(walk, before, err);
        if (walk->visit[before] == UNSEEN)
            enter(walk, before);
    }
    return true;
}

static bool check_durations(const struct program *program, struct cw_error *err)
{
    cw_time sum = 0;
    for (const struct op *op = program->ops; op != program->ops + program->n_ops; op++) {
        sum += op->kind == OP_COMPUTE ? op->duration : 0;
        if (sum > TIME_LIMIT)
            return fail_at(err, (struct place){ .file = program->file },
                           "%s %" PRIu64 ": the rank's computations add up to more than the limit "
                           "of 11 days; check their unit",
                           program->origin_word, op->origin);
    }
    return true;
}

bool program_check(const struct program *program, uint32_t *order, struct cw_error *err)
{
    size_t n = program->n_ops;
    if (!n)
        return true;
    struct walk walk = { .program = program,
                         .first = calloc(n + 1, sizeof *walk.first),
                         .next = calloc(n, sizeof *walk.next),
                         .awaited = calloc(program->n_dependencies + 1, sizeof *walk.awaited),
                         .path = calloc(n, sizeof *walk.path),
                         .visit = calloc(n, sizeof *walk.visit) };
    bool ok = walk.first && walk.next && walk.awaited && walk.path && walk.visit;
    if (ok)
        index_dependencies(&walk);
    else
        fail_no_memory(err);
    for (uint32_t op = 0; ok && op < n; op++)
        ok = walk.visit[op] == DONE || walk_from(&walk, op, order, err);
    free(walk.first);
    free(walk.next);
    free(walk.awaited);
    free(walk.path);
    free(walk.visit);
    return ok && check_durations(program, err);
}
