#include "workload/job/job.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "workload/workload.h"

struct job *job_list_add(struct job_list *list, const char *name, uint32_t n_ranks)
{
    if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
        return NULL;
    struct job *job = &list->items[list->count++];
    *job = (struct job){ .name = strdup(name),
                         .n_ranks = n_ranks,
                         .program_of_rank = array_aligned(n_ranks, sizeof *job->program_of_rank),
                         .traffic_class = DEFAULT_TRAFFIC_CLASS };
    return job->name && job->program_of_rank ? job : NULL;
}

struct program *job_add_program(struct job *job)
{
    if (!ARRAY_RESERVE(job->programs, job->program_capacity, job->n_programs + 1))
        return NULL;
    job->programs[job->n_programs] = (struct program){ 0 };
    return &job->programs[job->n_programs++];
}

struct group_family *job_add_family(struct job *job)
{
    if (!ARRAY_RESERVE(job->families, job->family_capacity, job->n_families + 1))
        return NULL;
    uint32_t *group_of_rank = array_aligned(job->n_ranks, sizeof *group_of_rank);
    if (!group_of_rank)
        return NULL;
    for (uint32_t rank = 0; rank < job->n_ranks; rank++)
        group_of_rank[rank] = NO_GROUP_OF_RANK;
    job->families[job->n_families] = (struct group_family){ group_of_rank };
    return &job->families[job->n_families++];
}

bool program_add_op(struct program *program, struct op op)
{
    if (program->n_ops == UINT32_MAX ||
        !ARRAY_RESERVE(program->ops, program->op_capacity, program->n_ops + 1))
        return false;
    program->ops[program->n_ops++] = op;
    return true;
}

bool program_add_dependency(struct program *program, struct dependency dependency)
{
    if (!ARRAY_RESERVE(program->dependencies, program->dependency_capacity,
                       program->n_dependencies + 1))
        return false;
    program->dependencies[program->n_dependencies++] = dependency;
    return true;
}

static void job_free(struct job *job)
{
    for (size_t i = 0; i < job->n_programs; i++) {
        free(job->programs[i].file);
        free(job->programs[i].ops);
        free(job->programs[i].dependencies);
    }
    for (size_t i = 0; i < job->n_families; i++)
        free(job->families[i].group_of_rank);
    free(job->name);
    free(job->program_of_rank);
    free(job->programs);
    free(job->families);
    free(job->hosts);
    free(job->slowness);
}

void job_list_free(struct job_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        job_free(&list->items[i]);
    free(list->items);
    *list = (struct job_list){ 0 };
}
