/* Hosts with the same neighbours form a group, and one search serves all of a group's pairs. */
#include "fabric/path_census.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/intern.h"

struct group {
    uint32_t first, second, size; /* hosts */
};

/* What the search knows of a node, from the source. */
struct reach {
    uint32_t links; /* 0 if it has not been reached */
    double paths;
};

struct counter {
    const struct topology *topology;
    struct path_census *census;
    struct intern_pool neighbours; /* a sorted list for each group */
    struct group *groups;
    struct reach *reach; /* by node */
    uint32_t *queue;
    uint32_t *first_peer, *peers; /* the links between switches, by ordinal, packed for speed */
};

/* A host that is cabled to a host lists itself too, and so is alone in its group. */
static bool group_hosts(struct counter *counter)
{
    const struct topology *topology = counter->topology;
    for (uint32_t i = 0; i < topology->n_hosts; i++) {
        uint32_t host = topology->hosts[i], list[MAX_PORTS + 1], count = 0;
        bool meets_host = false;
        for (; count < topology->nodes[host].n_ports; count++) {
            list[count] = topology_port(topology, host, count)->peer;
            meets_host |= !topology->nodes[list[count]].is_switch;
        }
        qsort(list, count, sizeof *list, compare_uint32);
        list[count] = meets_host ? host : NO_NODE;
        uint32_t number = intern_add(&counter->neighbours, list, (count + 1) * sizeof *list);
        if (number == NOT_INTERNED)
            return false;
        struct group *group = &counter->groups[number];
        if (group->size < 2)
            *(group->size ? &group->second : &group->first) = host;
        group->size++;
    }
    return true;
}

static void pack_links(struct counter *counter)
{
    const struct topology *topology = counter->topology;
    for (uint32_t i = 0, count = 0; i < topology->n_switches; i++) {
        uint32_t node = topology->switches[i];
        for (uint32_t port = 0; port < topology->nodes[node].n_ports; port++) {
            uint32_t peer = topology_port(topology, node, port)->peer;
            if (topology->nodes[peer].is_switch)
                counter->peers[count++] = peer;
        }
        counter->first_peer[i + 1] = count;
    }
}

static const uint32_t *neighbours_of(const struct counter *counter, uint32_t group, size_t *count)
{
    *count = counter->neighbours.items[group].size / sizeof(uint32_t) - 1;
    return intern_bytes(&counter->neighbours, group);
}

/* Returns how many nodes it has queued. */
static uint32_t search_from(struct counter *counter, uint32_t group)
{
    struct reach *reach = counter->reach;
    uint32_t end = 0, *queue = counter->queue;
    size_t count;
    const uint32_t *neighbours = neighbours_of(counter, group, &count);
    for (size_t i = 0; i < count; i++) {
        if (!reach[neighbours[i]].links)
            queue[end++] = neighbours[i];
        reach[neighbours[i]] = (struct reach){ 1, reach[neighbours[i]].paths + 1 };
    }
    for (uint32_t i = 0; i < end; i++) {
        const struct node *node = &counter->topology->nodes[queue[i]];
        if (!node->is_switch)
            continue;
        struct reach next = { reach[queue[i]].links + 1, reach[queue[i]].paths };
        const uint32_t *stop = counter->peers + counter->first_peer[node->ordinal + 1];
        for (const uint32_t *peer = counter->peers + counter->first_peer[node->ordinal];
             peer < stop; peer++) {
            if (reach[*peer].links == next.links) {
                reach[*peer].paths += next.paths;
            } else if (!reach[*peer].links) {
                reach[*peer] = next;
                queue[end++] = *peer;
            }
        }
    }
    return end;
}

static struct reach reach_of(const struct counter *counter, uint32_t group)
{
    struct reach best = counter->reach[counter->groups[group].first];
    size_t count;
    const uint32_t *neighbours = neighbours_of(counter, group, &count);
    bool meets_host = neighbours[count] != NO_NODE;
    for (size_t i = 0; i < count; i++) {
        struct reach last = counter->reach[neighbours[i]];
        if (!last.links++ || (meets_host && !counter->topology->nodes[neighbours[i]].is_switch))
            continue;
        if (last.links == best.links)
            best.paths += last.paths;
        else if (!best.links || last.links < best.links)
            best = last;
    }
    return best;
}

static void count_from(struct counter *counter, uint32_t source)
{
    const struct group *from = &counter->groups[source];
    uint32_t n_queued = search_from(counter, source);
    for (uint32_t target = 0; target < counter->neighbours.count; target++) {
        const struct group *to = &counter->groups[target];
        uint64_t n_pairs = (uint64_t)from->size * (to->size - (to == from));
        if (!n_pairs)
            continue;
        struct reach reach = reach_of(counter, target);
        struct path_class *class = &counter->census->classes[cw_min(reach.links, MAX_CENSUS_LINKS)];
        double paths = reach.paths < MAX_PATH_COUNT ? reach.paths : MAX_PATH_COUNT;
        if (!class->n_pairs || paths < class->paths.min) {
            class->src = from->first;
            class->dst = to == from ? to->second : to->first;
        }
        extent_add(&class->paths, paths, !class->n_pairs);
        class->n_pairs += n_pairs;
    }
    while (n_queued)
        counter->reach[counter->queue[--n_queued]] = (struct reach){ 0 };
    counter->census->n_sources += from->size;
}

/* A sample takes one group from each stretch, at a varying place, so as to meet every rail. */
static void count_all(struct counter *counter, uint64_t budget)
{
    uint64_t n_groups = counter->neighbours.count, n_switches = counter->topology->n_switches;
    uint64_t cost = counter->first_peer[n_switches] + n_switches + 4 * counter->neighbours.n_words;
    uint64_t n_searches = (uint64_t)cw_min((int64_t)n_groups, (int64_t)(budget / (cost + 1) + 1));
    for (uint64_t i = 0; i < n_searches; i++) {
        uint64_t first = i * n_groups / n_searches, end = (i + 1) * n_groups / n_searches;
        count_from(counter,
                   (uint32_t)(first + cw_mix64(i) % (uint64_t)cw_max((int64_t)(end - first), 1)));
    }
}

bool path_census_take(const struct topology *topology, uint64_t budget, struct path_census *census,
                      struct cw_error *err)
{
    *census = (struct path_census){ 0 };
    struct counter counter = {
        .topology = topology,
        .census = census,
        .groups = array_aligned(topology->n_hosts, sizeof *counter.groups),
        .reach = array_aligned(topology->n_nodes, sizeof *counter.reach),
        .queue = array_aligned(topology->n_nodes, sizeof *counter.queue),
        .first_peer = array_aligned(topology->n_switches + 1U, sizeof *counter.first_peer),
        .peers = array_aligned(2 * (size_t)topology->n_links, sizeof *counter.peers),
    };
    bool ok = counter.groups && counter.reach && counter.queue && counter.first_peer &&
              counter.peers && group_hosts(&counter);
    if (ok) {
        pack_links(&counter);
        count_all(&counter, budget);
    }
    intern_free(&counter.neighbours);
    free(counter.groups);
    free(counter.reach);
    free(counter.queue);
    free(counter.first_peer);
    free(counter.peers);
    return ok || fail_no_memory(err);
}
