#include "workload/job/outcome.h"

#include <stdlib.h>

void job_outcomes_free(struct job_outcomes *outcomes)
{
    for (size_t i = 0; i < outcomes->count; i++) {
        free(outcomes->items[i].name);
        free(outcomes->items[i].iteration_ends);
        free(outcomes->items[i].collectives);
    }
    free(outcomes->items);
    *outcomes = (struct job_outcomes){ 0 };
}
