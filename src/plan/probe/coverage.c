#include "plan/probe/coverage.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "fabric/hash_model.h"

/* No probe reaches a tier beyond this. */
#define N_TIERS MAX_PATH_LINKS

struct tier_demand {
    uint64_t n_crossings, n_classes;
    uint32_t most_per_probe;
};

static uint32_t divide_up(uint64_t a, uint64_t b)
{
    return (uint32_t)((a + b - 1) / b);
}

/* Up and down, on each path; only at a host with one cable must both paths use the same. */
static void find_most_per_probe(const struct probe_fabric *fabric, const struct probe_set *set,
                                struct tier_demand *tiers)
{
    const struct topology *topology = fabric->topology;
    uint32_t usual = fabric->mode == PROBE_ROUND_TRIP ? 4 : 2;
    for (uint32_t tier = 0; tier < N_TIERS; tier++)
        tiers[tier].most_per_probe = tier ? usual : 2;
    for (uint32_t i = 0; i < topology->n_hosts; i++)
        if (topology->nodes[topology->hosts[i]].n_ports > 1)
            tiers[0].most_per_probe = usual;
    for (uint32_t probe = 0; probe < set->count; probe++) {
        struct crossings row = probe_row(set, probe);
        uint8_t counts[N_TIERS] = { 0 };
        for (uint32_t i = 0; i < row.count; i++) {
            uint32_t tier = edge_tier(fabric, row.items[i].index);
            if (++counts[tier] > tiers[tier].most_per_probe)
                tiers[tier].most_per_probe = counts[tier];
        }
    }
}

/* Of m probes with L edges each, m classes at most have one probe, and the rest need two. */
static void find_bounds(const struct tier_demand *tiers, struct probe_coverage *coverage)
{
    uint64_t n_classes = 0, longest = 0;
    int64_t to_cover = 0, to_identify = 0;
    for (const struct tier_demand *tier = tiers; tier < tiers + N_TIERS; tier++) {
        to_cover = cw_max(to_cover, divide_up(tier->n_crossings, tier->most_per_probe));
        to_identify = cw_max(to_identify, divide_up(2 * tier->n_classes, tier->most_per_probe + 1));
        n_classes += tier->n_classes;
        longest += tier->n_crossings ? tier->most_per_probe : 0;
    }
    to_identify = cw_max(to_identify, divide_up(2 * n_classes, longest + 1));
    while (to_identify < 32 && n_classes >> to_identify)
        to_identify++;
    coverage->to_cover = (uint32_t)to_cover;
    coverage->to_identify = (uint32_t)to_identify;
}

static bool find_coverage(const struct probe_fabric *fabric, const struct probe_set *set,
                          const struct probe_columns *columns, uint32_t redundancy,
                          struct probe_coverage *coverage, struct cw_error *err)
{
    struct tier_demand tiers[N_TIERS] = { 0 };
    uint32_t *loads = array_aligned(fabric->topology->n_nodes, sizeof *loads);
    if (!loads)
        return fail_no_memory(err);
    *coverage = (struct probe_coverage){ 0 };
    for (uint32_t i = 0; i < set->count; i++) {
        const struct probe *probe = &set->probes[i];
        int64_t load = cw_max(++loads[probe->tuple.src], ++loads[probe->tuple.dst]);
        coverage->most_per_host = (uint32_t)cw_max(coverage->most_per_host, load);
        coverage->certainty = (enum hash_certainty)cw_max(coverage->certainty, probe->certainty);
    }
    free(loads);
    for (uint32_t edge = 0; edge < fabric->n_edges; edge++) {
        uint32_t count = probe_column(columns, edge).count;
        coverage->n_excluded += edge_is_excluded(fabric, edge);
        if (!count)
            continue;
        bool leads = columns->leader[edge] == edge;
        coverage->n_covered++;
        coverage->n_thin += count < redundancy;
        coverage->n_distinct += leads && columns->next_alike[edge] == NO_EDGE;
        tiers[edge_tier(fabric, edge)].n_crossings += cw_min(count, redundancy);
        tiers[edge_tier(fabric, edge)].n_classes += leads;
    }
    find_most_per_probe(fabric, set, tiers);
    find_bounds(tiers, coverage);
    return true;
}

bool probe_plan_verify(struct probe_plan *plan, struct cw_error *err)
{
    probe_columns_free(&plan->columns);
    return probe_columns_build(&plan->columns, &plan->set, plan->fabric.n_edges, NULL, err) &&
           find_coverage(&plan->fabric, &plan->set, &plan->columns,
                         (uint32_t)plan->config.redundancy, &plan->coverage, err);
}

void probe_plan_free(struct probe_plan *plan)
{
    probe_fabric_free(&plan->fabric);
    probe_set_free(&plan->set);
    probe_columns_free(&plan->columns);
}

struct address probe_address(const struct probe_fabric *fabric, uint32_t host, size_t *size)
{
    const struct hash_model *model = fabric->hashing.model;
    *size = model ? model->address_size : IPV4_SIZE;
    return model ? model->addresses[host] : address_of_number(host);
}

static uint64_t absorb(uint64_t digest, uint64_t high, uint32_t low)
{
    return cw_random_bits(&(struct cw_random){ digest ^ (high << 32 | low) });
}

static uint32_t digest_of_fabric(const struct probe_fabric *fabric)
{
    const struct topology *topology = fabric->topology;
    uint64_t digest = 0;
    for (uint32_t node = 0; node < topology->n_nodes; node++) {
        struct short_text scratch;
        size_t size;
        struct address address = probe_address(fabric, node, &size);
        for (const char *at = topology_name(topology, node, &scratch); *at; at++)
            digest = absorb(digest, node, (uint8_t)*at);
        for (size_t i = 0; i < size && !topology->nodes[node].is_switch; i++)
            digest = absorb(digest, node, address.bytes[i]);
    }
    for (uint32_t i = 0; i < topology->n_links; i++)
        digest = absorb(digest, topology->links[i].a, topology->links[i].b);
    return (uint32_t)digest;
}

struct probe_digest probe_digest_of(const struct probe_fabric *fabric, const struct probe_set *set)
{
    struct probe_digest digest = { .fabric = digest_of_fabric(fabric) };
    for (uint32_t i = 0; i < set->count; i++) {
        struct five_tuple tuple = set->probes[i].tuple;
        struct crossings row = probe_row(set, i);
        uint64_t word = absorb(0, set->probes[i].id, (uint32_t)tuple.sport << 16 | tuple.dport);
        word = absorb(word, tuple.src, tuple.dst);
        digest.tuples += (uint32_t)word;
        for (uint32_t j = 0; j < row.count; j++)
            word = absorb(word, row.items[j].times, row.items[j].index);
        digest.paths += (uint32_t)word;
    }
    return digest;
}
