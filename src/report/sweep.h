/* A sweep on the terminal. */
#ifndef REPORT_SWEEP_H
#define REPORT_SWEEP_H

#include "format/sweep_results.h"
#include "report/page.h"

/* The main figures of all flows, and their gains over the baseline. */
void report_sweep(struct page *page, const struct sweep_results *results);
/* The runs that failed or left flows unfinished, with their causes. */
void report_sweep_problems(struct page *page, const struct sweep_results *results);

#endif
