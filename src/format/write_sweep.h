/* The tables of a sweep. A failed write is left for ferror() to tell. */
#ifndef FORMAT_WRITE_SWEEP_H
#define FORMAT_WRITE_SWEEP_H

#include "format/sweep_results.h"
#include "format/write_json.h"

void write_sweep_runs(FILE *file, const struct sweep_results *results);
void write_sweep_comparison(FILE *file, const struct sweep_results *results);

/* The content of sweep.json but for `files`, and the comparison's rows. NULL without memory. */
json_t *json_of_sweep(const struct sweep_results *results);
json_t *json_of_sweep_comparison(const struct sweep_results *results);

#endif
