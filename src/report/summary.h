/* What a terminal shows of results. */
#ifndef REPORT_SUMMARY_H
#define REPORT_SUMMARY_H

#include "format/results.h"
#include "report/page.h"

void report_run(struct page *page, const struct results *results);
/* Runs that differ in their load balancer, side by side. The first is the baseline. */
void report_comparison(struct page *page, const struct results *const *results, size_t count);
/* Why the results are incomplete. Nothing if they are complete. */
void report_problems(struct page *page, const struct results *results);

#endif
