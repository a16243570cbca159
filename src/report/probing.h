/* What `closwork probe` prints. */
#ifndef REPORT_PROBING_H
#define REPORT_PROBING_H

#include "format/probing.h"
#include "report/page.h"

void report_probe_plan(struct page *page, const struct probe_plan *plan);

#endif
