/* What the report of one run and that of several share. */
#ifndef REPORT_PARTS_H
#define REPORT_PARTS_H

#include "format/results.h"
#include "report/page.h"

struct short_text show_count(uint64_t count);
/* From SLOWDOWN_UNIT. */
struct short_text show_slowdown(double slowdown);
/* From picoseconds; "-" for NaN. */
struct short_text show_time(double time);
struct short_text show_seconds(double seconds);
struct short_text show_percent(double share);
struct short_text show_counter(const struct cw_counter *counter, int64_t value);
/* "10 KB to 100 KB": its sizes. */
struct short_text show_sizes(const struct flow_group *group);
/* "128 hosts, 16 switches, 192 links" */
struct phrase show_topology(const struct topology *topology);

/* "host 3", or the name that the topology gives it. */
struct phrase show_node(const struct topology *topology, uint32_t node);

const char *balancer_of(const struct results *results);
/* The balancer's own count of `moves`, if it steers in switches; "-" if it keeps none. */
struct short_text show_switch_moves(const struct results *results);

/* The settings of runs that differ at most in their load balancer. */
void report_setup(struct page *page, const struct results *const *results, size_t count);
void report_slowdown_meaning(struct page *page);
/* Its counters in a line, and why it never had cause to act, if so. */
void report_scheme(struct page *page, const struct results *results, enum cw_role role);

#endif
