/*
 * htsim's .topo: a fat tree of two or three tiers, given by its radixes. Hosts come first, then
 * each tier's switches, pod by pod.
 */
#include <inttypes.h>
#include <strings.h>

#include "fabric/design.h"
#include "format/htsim.h"

#define MAX_TIERS 3
#define GBPS INT64_C(1000000000)

enum key {
    NODES,
    TIERS,
    PODSIZE,
    TIER,
    /* The rest belong to a tier, and these first ones are required. */
    SPEED,
    LATENCY,
    RADIX_DOWN,
    RADIX_UP,
    SWITCH_LATENCY,
    BUNDLE,
    OVERSUBSCRIBED,
    QUEUE_UP,
    QUEUE_DOWN,
    N_KEYS,
};

static const char *const names[N_KEYS + 1] = {
    "Nodes",
    "Tiers",
    "Podsize",
    "Tier",
    "Downlink_speed_Gbps",
    "Downlink_Latency_ns",
    "Radix_Down",
    "Radix_Up",
    "Switch_Latency_ns",
    "Bundle",
    "Oversubscribed",
    "Queue_Up",
    "Queue_Down",
};

static const struct htsim_range ranges[N_KEYS] = {
    [NODES] = { DIM_COUNT, 1, 1, MAX_HOSTS },
    [TIERS] = { DIM_COUNT, 1, 2, MAX_TIERS },
    [PODSIZE] = { DIM_COUNT, 1, 1, MAX_HOSTS },
    [TIER] = { DIM_COUNT, 1, 0, MAX_TIERS - 1 },
    [SPEED] = { DIM_RATE, GBPS, MIN_LINK_RATE, MAX_LINK_RATE },
    [LATENCY] = { DIM_TIME, CW_NS, 0, CW_SECOND },
    [RADIX_DOWN] = { DIM_COUNT, 1, 1, MAX_PORTS },
    [RADIX_UP] = { DIM_COUNT, 1, 0, MAX_PORTS },
    [SWITCH_LATENCY] = { DIM_TIME, CW_NS, 0, CW_SECOND },
    [BUNDLE] = { DIM_COUNT, 1, 1, MAX_PORTS },
    [OVERSUBSCRIBED] = { DIM_COUNT, 1, 1, MAX_PORTS },
    [QUEUE_UP] = { DIM_BYTES, 1, 0, INT64_MAX },
    [QUEUE_DOWN] = { DIM_BYTES, 1, 0, INT64_MAX },
};

/* The header, or a tier. What is not given is CW_AUTO. */
struct block {
    int64_t values[N_KEYS];
    struct place places[N_KEYS];
};

struct tree {
    struct block header, tiers[MAX_TIERS];
    struct place file;
    int64_t n_tiers, n_pods, pod_tors, pod_aggs, agg_cores;
};

static bool read_blocks(struct table *table, struct tree *tree, struct cw_error *err)
{
    const struct fields *row = &table->row;
    struct block *tier = NULL;
    while (fields_next(&table->row, &table->text, SPLIT_AT_BLANKS, err)) {
        int key;
        int64_t number = CW_AUTO;
        if (!row->count)
            return true;
        if (!htsim_choose(table, 0, names, "key of a .topo file", &key, err) ||
            (key == TIER && !htsim_setting(table, ranges[TIER], &number, err)))
            return false;
        if (key == TIER)
            tier = &tree->tiers[number];
        struct block *block = key < TIER ? &tree->header : tier;
        if (!block)
            return fail_at(err, row->place, "%s belongs to a tier; put 'Tier 0' above it",
                           names[key]);
        if (!htsim_setting(table, ranges[key], &block->values[key], err))
            return false;
        block->places[key] = row->place;
    }
    return false;
}

static bool complete_tier(struct tree *tree, int index, struct notes *warnings,
                          struct cw_error *err)
{
    struct block *tier = &tree->tiers[index];
    if (tier->values[TIER] == CW_AUTO)
        return fail_at(err, tree->header.places[TIERS],
                       "there are %" PRId64 " tiers, but no block 'Tier %d'; add it", tree->n_tiers,
                       index);
    int last_required = index + 1 < tree->n_tiers ? RADIX_UP : RADIX_DOWN;
    for (int key = SPEED; key <= last_required; key++)
        if (tier->values[key] == CW_AUTO || (key == RADIX_UP && !tier->values[key]))
            return fail_at(err, tier->places[TIER], "tier %d has no %s; add it", index, names[key]);
    tier->values[SWITCH_LATENCY] = given_or(tier->values[SWITCH_LATENCY], 0);
    tier->values[BUNDLE] = given_or(tier->values[BUNDLE], 1);
    if (tier->values[QUEUE_UP] != CW_AUTO || tier->values[QUEUE_DOWN] != CW_AUTO)
        notes_add(warnings, tree->file,
                  "Queue_Up and Queue_Down are ignored; set trim.queue or switch.buffer");
    return index > 0 || tier->values[BUNDLE] == 1 ||
           fail_at(err, tier->places[BUNDLE], "a host has one link; give tier 0 a Bundle of 1");
}

static bool complete(struct tree *tree, struct notes *warnings, struct cw_error *err)
{
    for (int key = NODES; key < TIER; key++)
        if (tree->header.values[key] == CW_AUTO)
            return fail_at(err, tree->file, "the file does not give %s; add it at the top",
                           names[key]);
    tree->n_tiers = tree->header.values[TIERS];
    if (tree->n_tiers == 2 && tree->tiers[2].values[TIER] != CW_AUTO)
        return fail_at(
            err, tree->tiers[2].places[TIER],
            "the file declares 2 tiers, numbered from 0; remove this one, or give 'Tiers 3'");
    for (int i = 0; i < tree->n_tiers; i++)
        if (!complete_tier(tree, i, warnings, err))
            return false;
    return true;
}

static bool divide(const struct block *whole, enum key whole_key, const struct block *part,
                   enum key part_key, int64_t *count, struct cw_error *err)
{
    int64_t total = whole->values[whole_key], each = part->values[part_key];
    *count = total / each;
    return total % each == 0 ||
           fail_at(err, whole->places[whole_key],
                   "%s %" PRId64 " is no multiple of %s %" PRId64 " on line %" PRIu64
                   "; change one",
                   names[whole_key], total, names[part_key], each, part->places[part_key].line);
}

static bool check_radix_down(const struct block *tier, int64_t count, const char *what,
                             struct cw_error *err)
{
    int64_t needed = count * tier->values[BUNDLE];
    return tier->values[RADIX_DOWN] == needed ||
           fail_at(err, tier->places[RADIX_DOWN],
                   "Radix_Down is %" PRId64 ", but %" PRId64 " %s with a Bundle of %" PRId64
                   " need %" PRId64 "; change it",
                   tier->values[RADIX_DOWN], count, what, tier->values[BUNDLE], needed);
}

static bool count_switches(struct tree *tree, struct cw_error *err)
{
    const struct block *header = &tree->header, *tiers = tree->tiers;
    if (!divide(header, NODES, header, PODSIZE, &tree->n_pods, err) ||
        !divide(header, PODSIZE, &tiers[0], RADIX_DOWN, &tree->pod_tors, err) ||
        !divide(&tiers[0], RADIX_UP, &tiers[1], BUNDLE, &tree->pod_aggs, err))
        return false;
    if (tree->n_tiers == 2 && tree->n_pods != 1)
        return fail_at(err, header->places[PODSIZE],
                       "two tiers make one pod; give 'Podsize %" PRId64 "'", header->values[NODES]);
    return check_radix_down(&tiers[1], tree->pod_tors, "ToRs in a pod", err) &&
           (tree->n_tiers == 2 ||
            (divide(&tiers[1], RADIX_UP, &tiers[2], BUNDLE, &tree->agg_cores, err) &&
             check_radix_down(&tiers[2], tree->n_pods, "pods", err)));
}

static void check_oversubscription(const struct tree *tree, struct notes *warnings)
{
    for (int i = 0; i + 1 < tree->n_tiers; i++) {
        const int64_t *tier = tree->tiers[i].values, *above = tree->tiers[i + 1].values;
        double ratio =
            (double)(tier[RADIX_DOWN] * tier[SPEED]) / (double)(tier[RADIX_UP] * above[SPEED]);
        if (tier[OVERSUBSCRIBED] != CW_AUTO && (double)tier[OVERSUBSCRIBED] != ratio)
            notes_add(warnings, tree->tiers[i].places[OVERSUBSCRIBED],
                      "Oversubscribed is ignored: the radixes and speeds make it %g", ratio);
    }
}

/* A path through a switch takes two of its links, so each gets half of the switch's latency. */
static bool join(const struct tree *tree, int upper_tier, int64_t lower, int64_t upper,
                 struct topology *topology, struct cw_error *err)
{
    const int64_t *tier = tree->tiers[upper_tier].values;
    cw_time below = upper_tier ? tree->tiers[upper_tier - 1].values[SWITCH_LATENCY] : 0;
    cw_time delay = tier[LATENCY] + (tier[SWITCH_LATENCY] + below) / 2;
    for (int64_t i = 0; i < tier[BUNDLE]; i++)
        if (!add_cable(topology, lower, upper, tier[SPEED], delay, err))
            return false;
    return true;
}

static bool build(const struct tree *tree, struct topology *topology, struct cw_error *err)
{
    int64_t n_hosts = tree->header.values[NODES], n_tors = tree->n_pods * tree->pod_tors;
    int64_t n_aggs = tree->n_pods * tree->pod_aggs, n_cores = tree->pod_aggs * tree->agg_cores;
    int64_t first_agg = n_hosts + n_tors, first_core = first_agg + n_aggs;
    int64_t n_links = n_hosts + n_tors * tree->tiers[0].values[RADIX_UP] +
                      (n_cores ? n_aggs * tree->tiers[1].values[RADIX_UP] : 0);
    bool ok = add_numbered_nodes(topology, n_hosts, n_tors + n_aggs + n_cores, n_links, err);
    for (int64_t host = 0; ok && host < n_hosts; host++)
        ok = join(tree, 0, host, n_hosts + host / tree->tiers[0].values[RADIX_DOWN], topology, err);
    for (int64_t tor = 0; ok && tor < n_tors; tor++)
        for (int64_t i = 0; ok && i < tree->pod_aggs; i++)
            ok = join(tree, 1, n_hosts + tor, first_agg + tor / tree->pod_tors * tree->pod_aggs + i,
                      topology, err);
    for (int64_t agg = 0; ok && agg < n_aggs; agg++)
        for (int64_t i = 0; ok && i < tree->agg_cores; i++)
            ok = join(tree, 2, first_agg + agg,
                      first_core + agg % tree->pod_aggs + tree->pod_aggs * i, topology, err);
    return ok || fail_within(err, tree->file, NULL);
}

bool read_htsim_topology(struct table *table, struct topology *topology, struct cw_error *err)
{
    struct tree tree = { .file = text_file(&table->text) };
    for (int key = 0; key < N_KEYS; key++)
        tree.header.values[key] = CW_AUTO;
    for (int i = 0; i < MAX_TIERS; i++)
        tree.tiers[i] = tree.header;
    if (!read_blocks(table, &tree, err) || !complete(&tree, table->warnings, err) ||
        !count_switches(&tree, err))
        return false;
    check_oversubscription(&tree, table->warnings);
    return build(&tree, topology, err);
}
