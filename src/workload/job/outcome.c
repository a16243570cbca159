#include "workload/job/outcome.h"

#include <stdlib.h>

void job_outcome_free(struct job_outcome *outcome)
{
    free(outcome->name);
    free(outcome->iteration_ends);
    free(outcome->collectives);
}

void job_outcomes_free(struct job_outcomes *outcomes)
{
    for (size_t i = 0; i < outcomes->count; i++)
        job_outcome_free(&outcomes->items[i]);
    free(outcomes->items);
    *outcomes = (struct job_outcomes){ 0 };
}
