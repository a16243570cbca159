/* What a terminal shows of jobs. Both print nothing for a run without any. */
#ifndef REPORT_JOBS_H
#define REPORT_JOBS_H

#include "format/results.h"
#include "report/page.h"

void report_jobs(struct page *page, const struct results *results);
/* Runs that differ in their load balancer. The first is the baseline. */
void report_jobs_compared(struct page *page, const struct results *const *results, size_t count);

#endif
