/* What a terminal shows of the host model. Both print nothing for a run without it. */
#ifndef REPORT_HOSTS_H
#define REPORT_HOSTS_H

#include "format/results.h"
#include "report/page.h"

void report_hosts(struct page *page, const struct results *results);
/* Runs that differ in their load balancer. */
void report_hosts_compared(struct page *page, const struct results *const *results, size_t count);

#endif
