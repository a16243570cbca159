#include "fabric/design.h"

#include <math.h>

/* Loose enough for a ratio typed as 1.333. */
static bool about_equal(double a, double b)
{
    return fabs(a - b) <= 5e-4 * b;
}

bool derive_count(double exact, const char *what, int64_t *count, struct cw_error *err)
{
    if (exact > MAX_PORTS || !about_equal(round(exact), exact))
        return cw_fail(err,
                       "that oversubscription needs %.6g %s; choose one that gives a whole number "
                       "from 1 to %d",
                       exact, what, MAX_PORTS);
    *count = llround(exact);
    return true;
}

bool check_ratio(const struct design *design, double ratio, struct cw_error *err)
{
    return design->oversubscription == CW_AUTO || about_equal(design->oversubscription, ratio) ||
           cw_fail(err,
                   "these spines and rates give an oversubscription of %.6g, not %.6g; drop "
                   "one of the keys",
                   ratio, design->oversubscription);
}

bool check_ports(int64_t n_ports, const char *where, struct cw_error *err)
{
    return n_ports <= MAX_PORTS ||
           cw_fail(err, "too many ports on each %s: %s, and the limit is %s; use a smaller fabric",
                   where, format_rounded(n_ports, DIM_COUNT).text,
                   format_rounded(MAX_PORTS, DIM_COUNT).text);
}

bool add_cable(struct topology *topology, int64_t a, int64_t b, int64_t rate, cw_time delay,
               struct cw_error *err)
{
    return topology_add_link(topology, (struct link){ (uint32_t)a, (uint32_t)b, rate, delay, 0 },
                             err);
}

bool add_numbered_nodes(struct topology *topology, int64_t n_hosts, int64_t n_switches,
                        int64_t n_links, struct cw_error *err)
{
    if (!topology_check_size(n_hosts, n_switches, n_links, err))
        return false;
    for (int64_t node = 0; node < n_hosts + n_switches; node++)
        if (!topology_add_node(topology, NULL, node >= n_hosts, err))
            return false;
    return true;
}
