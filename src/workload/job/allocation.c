#include "workload/job/allocation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"

/* What a list may name: the hosts of a topology, by their order, or else numbers. */
struct domain {
    const struct topology *topology;
    uint32_t size;
};

static bool look_up(struct domain domain, const char *word, uint32_t *index)
{
    if (domain.topology) {
        uint32_t node = topology_find(domain.topology, word);
        if (node == NO_NODE || domain.topology->nodes[node].is_switch)
            return false;
        *index = domain.topology->nodes[node].ordinal;
        return true;
    }
    struct cw_error ignored;
    int64_t number;
    if (!parse_quantity(word, DIM_COUNT, 0, &number, &ignored) || number >= domain.size)
        return false;
    *index = (uint32_t)number;
    return true;
}

struct range {
    uint32_t first, last, step;
};

/* A name may hold dashes itself, so each is tried. */
static bool split_range(struct domain domain, char *word, struct range *range)
{
    bool found = false;
    for (char *dash = strchr(word, '-'); dash && !found; dash = strchr(dash + 1, '-')) {
        *dash = '\0';
        found = look_up(domain, word, &range->first) && look_up(domain, dash + 1, &range->last);
        *dash = '-';
    }
    return found && range->first <= range->last;
}

static bool parse_range(struct domain domain, char *word, struct range *range)
{
    range->step = 1;
    if (look_up(domain, word, &range->first)) {
        range->last = range->first;
        return true;
    }
    char *slash = strrchr(word, '/');
    if (split_range(domain, word, range))
        return true;
    if (!slash || !look_up((struct domain){ .size = MAX_HOSTS }, slash + 1, &range->step))
        return false;
    *slash = '\0';
    bool ok = range->step && split_range(domain, word, range);
    *slash = '/';
    return ok;
}

static bool add_word(struct domain domain, char *word, bool *seen, struct number_list *list,
                     struct cw_error *err)
{
    const char *noun = domain.topology ? "host" : "rank";
    struct range range;
    if (!parse_range(domain, word, &range))
        return cw_fail(err,
                       "'%.80s' is not one of the %" PRIu32 " %ss, nor a rising range of them "
                       "such as 0-7 or 0-63/8",
                       word, domain.size, noun);
    for (uint32_t i = range.first; i <= range.last; i += range.step) {
        if (seen[i])
            return cw_fail(err, "'%.80s' repeats a %s; name each once", word, noun);
        if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
            return fail_no_memory(err);
        seen[i] = true;
        list->items[list->count++] = domain.topology ? domain.topology->hosts[i] : i;
    }
    return true;
}

static bool parse_list(const char *text, struct domain domain, struct number_list *list,
                       struct cw_error *err)
{
    char *copy = strdup(text), *rest = copy;
    bool *seen = array_aligned(domain.size, sizeof *seen);
    bool ok = copy && seen;
    if (!ok)
        fail_no_memory(err);
    while (ok && rest) {
        char *word = strsep(&rest, "+ \t");
        ok = !*word || add_word(domain, word, seen, list, err);
    }
    free(copy);
    free(seen);
    return ok;
}

bool parse_hosts(const char *text, const struct topology *topology, struct number_list *hosts,
                 struct cw_error *err)
{
    return parse_list(text, (struct domain){ topology, topology->n_hosts }, hosts, err);
}

bool parse_ranks(const char *text, uint32_t n_ranks, struct number_list *ranks,
                 struct cw_error *err)
{
    return parse_list(text, (struct domain){ .size = n_ranks }, ranks, err);
}

bool allocation_init(struct allocation *allocation, const struct routes *routes,
                     struct cw_error *err)
{
    const struct topology *topology = routes->topology;
    uint32_t n_servers = 0;
    for (uint32_t node = 0; node < topology->n_nodes; node++)
        n_servers = (uint32_t)cw_max(n_servers, topology->nodes[node].server);
    *allocation = (struct allocation){ routes, array_aligned(topology->n_nodes, sizeof(uint32_t)),
                                       array_aligned(topology->n_nodes, sizeof(bool)) };
    uint32_t *first = array_aligned((size_t)n_servers + 1, sizeof *first);
    bool ok = allocation->leader && allocation->taken && first;
    for (uint32_t i = topology->n_hosts; ok && i-- > 0;)
        first[topology->nodes[topology->hosts[i]].server] = topology->hosts[i];
    for (uint32_t i = 0; ok && i < topology->n_hosts; i++) {
        uint32_t host = topology->hosts[i], server = topology->nodes[host].server;
        allocation->leader[host] = server ? first[server] : host;
    }
    free(first);
    return ok || fail_no_memory(err);
}

void allocation_free(struct allocation *allocation)
{
    free(allocation->leader);
    free(allocation->taken);
}

static bool is_free(const struct allocation *allocation, uint32_t host)
{
    return !allocation->taken[allocation->leader[host]] &&
           routes_live_rate(allocation->routes, host);
}

uint32_t allocation_share(const struct allocation *allocation, size_t n_jobs)
{
    const struct topology *topology = allocation->routes->topology;
    uint64_t n_hosts = 0, n_servers = 0;
    for (uint32_t i = 0; i < topology->n_hosts; i++) {
        uint32_t host = topology->hosts[i];
        n_hosts += is_free(allocation, host);
        n_servers += allocation->leader[host] == host && is_free(allocation, host);
    }
    return (uint32_t)(n_servers < n_jobs ? n_hosts : n_hosts * (n_servers / n_jobs) / n_servers);
}

void allocation_reserve(struct allocation *allocation, const struct number_list *hosts)
{
    for (size_t i = 0; i < hosts->count; i++)
        allocation->taken[allocation->leader[hosts->items[i]]] = true;
}

struct candidate {
    uint64_t turn;
    uint32_t leader, host;
};

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->turn != b->turn)
        return a->turn < b->turn ? -1 : 1;
    if (a->leader != b->leader)
        return a->leader < b->leader ? -1 : 1;
    return (a->host > b->host) - (a->host < b->host);
}

/* `turns` is by node: for a leaf the servers seen under it, and for a leader its server's turn. */
static void list_candidates(const struct allocation *allocation, enum placement placement,
                            uint64_t salt, uint64_t *turns, struct candidate *candidates)
{
    const struct topology *topology = allocation->routes->topology;
    size_t count = 0;
    for (uint32_t i = 0; i < topology->n_hosts; i++) {
        uint32_t host = topology->hosts[i], leader = allocation->leader[host];
        if (!is_free(allocation, host))
            continue;
        if (placement == PLACEMENT_RANDOM)
            turns[leader] = cw_mix64(salt + cw_mix64(leader));
        if (placement == PLACEMENT_SPREAD && host == leader)
            turns[leader] = turns[topology_port(topology, host, 0)->peer]++;
        candidates[count++] = (struct candidate){ turns[leader], leader, host };
    }
    qsort(candidates, count, sizeof *candidates, compare_candidates);
}

/* Of a server that is wider than a rank, keeps only the first `width` hosts. Returns how many stay.
 */
static uint32_t one_rank_per_server(struct candidate *candidates, uint32_t count, uint32_t width)
{
    uint32_t n_kept = 0, leader = NO_NODE;
    for (uint32_t i = 0, place = 0; i < count; i++) {
        place = candidates[i].leader == leader ? place + 1 : 0;
        leader = candidates[i].leader;
        if (place < width)
            candidates[n_kept++] = candidates[i];
    }
    return n_kept;
}

bool allocation_choose(struct allocation *allocation, enum placement placement, uint64_t salt,
                       uint64_t count, uint32_t gpus_per_rank, struct number_list *hosts,
                       struct cw_error *err)
{
    const struct topology *topology = allocation->routes->topology;
    uint32_t n_free = allocation_share(allocation, 1);
    if (count > n_free)
        return cw_fail(err,
                       "it needs %s GPUs, but the topology has %s%s; make the job smaller or the "
                       "topology larger",
                       format_rounded((int64_t)count, DIM_COUNT).text,
                       format_rounded(n_free, DIM_COUNT).text,
                       n_free < topology->n_hosts ? " left in free servers" : "");
    uint64_t *turns = array_aligned(topology->n_nodes, sizeof *turns);
    struct candidate *candidates = array_aligned(n_free, sizeof *candidates);
    bool ok = turns && candidates && ARRAY_RESERVE(hosts->items, hosts->capacity, count);
    if (ok)
        list_candidates(allocation, placement, salt, turns, candidates);
    else
        fail_no_memory(err);
    if (ok && gpus_per_rank > 1 && one_rank_per_server(candidates, n_free, gpus_per_rank) < count)
        ok = cw_fail(err,
                     "each of its %" PRIu64 " ranks is a server, and too few are free; use a "
                     "larger topology, or let ranks share servers by giving hosts",
                     count / gpus_per_rank);
    if (ok) {
        for (hosts->count = 0; hosts->count < count; hosts->count++)
            hosts->items[hosts->count] = candidates[hosts->count].host;
        allocation_reserve(allocation, hosts);
    }
    free(turns);
    free(candidates);
    return ok;
}
