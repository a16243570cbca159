#include "fabric/survey.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"

struct sample {
    int64_t value;
    uint32_t node, peer;
};

struct surveyor {
    const struct topology *topology;
    struct survey *survey;
    struct tiers tiers;
    struct sample *samples; /* room for every node or every link */
    uint32_t n_samples;
    uint32_t *marks; /* by node; zero between uses */
};

struct node_ports {
    uint32_t down, up, across;
    double rate_down, rate_up;
};

static struct node_ports ports_of(const struct surveyor *surveyor, uint32_t node)
{
    const struct topology *topology = surveyor->topology;
    const uint32_t *tier = surveyor->tiers.of_node;
    struct node_ports ports = { 0 };
    for (uint32_t port = 0; port < topology->nodes[node].n_ports; port++) {
        const struct link_end *end = topology_port(topology, node, port);
        bool rises = tier[end->peer] > tier[node];
        if (tier[end->peer] == tier[node]) {
            ports.across += end->peer > node;
            continue;
        }
        ++*(rises ? &ports.up : &ports.down);
        *(rises ? &ports.rate_up : &ports.rate_down) += (double)topology->links[end->link].rate;
    }
    return ports;
}

static void measure_tier(const struct surveyor *surveyor, uint32_t tier)
{
    const struct tiers *tiers = &surveyor->tiers;
    struct tier_survey *own = &surveyor->survey->tiers[tier];
    for (uint32_t i = tiers->first[tier]; i < tiers->first[tier + 1]; i++, own->n_nodes++) {
        struct node_ports ports = ports_of(surveyor, tiers->nodes[i]);
        extent_add(&own->ports_down, ports.down, !own->n_nodes);
        extent_add(&own->ports_up, ports.up, !own->n_nodes);
        if (ports.down && ports.up)
            extent_add(&own->oversubscription, ports.rate_down / ports.rate_up,
                       own->oversubscription.max == 0);
        own->n_links_across += ports.across;
        own->rate_down += ports.rate_down;
        own->rate_up += ports.rate_up;
    }
}

static void add_sample(struct surveyor *surveyor, int64_t value, uint32_t node, uint32_t peer)
{
    surveyor->samples[surveyor->n_samples++] = (struct sample){ value, node, peer };
}

static void sample_uplinks(struct surveyor *surveyor, uint32_t node, enum asymmetry_kind kind)
{
    const struct topology *topology = surveyor->topology;
    const uint32_t *tier = surveyor->tiers.of_node;
    uint32_t first = surveyor->n_samples, *cables = surveyor->marks;
    for (uint32_t port = 0; port < topology->nodes[node].n_ports; port++) {
        const struct link_end *end = topology_port(topology, node, port);
        const struct link *link = &topology->links[end->link];
        if (tier[end->peer] > tier[node] && (kind != ASYMMETRY_CABLES || !cables[end->peer]++))
            add_sample(surveyor, kind == ASYMMETRY_UPLINK_RATE ? link->rate : link->delay, node,
                       end->peer);
    }
    for (uint32_t i = first; kind == ASYMMETRY_CABLES && i < surveyor->n_samples; i++) {
        struct sample *sample = &surveyor->samples[i];
        sample->value = cables[sample->peer];
        cables[sample->peer] = 0;
    }
}

static int by_value_then_place(const void *a, const void *b)
{
    const struct sample *x = a, *y = b;
    if (x->value != y->value)
        return x->value < y->value ? -1 : 1;
    if (x->node != y->node)
        return x->node < y->node ? -1 : 1;
    return (x->peer > y->peer) - (x->peer < y->peer);
}

/* Of two values that are as common, the larger is the usual one: faults take away. */
static void judge_samples(struct surveyor *surveyor, uint32_t tier, enum asymmetry_kind kind)
{
    struct sample *samples = surveyor->samples;
    uint32_t count = surveyor->n_samples, n_alike = 0;
    while (n_alike < count && samples[n_alike].value == samples[0].value)
        n_alike++;
    if (n_alike == count)
        return;
    qsort(samples, count, sizeof *samples, by_value_then_place);
    uint32_t n_usual = 0, run = 0;
    int64_t usual = 0;
    for (uint32_t i = 0; i < count; i++) {
        run = samples[i].value == samples[run].value ? run : i;
        if (i + 1 - run >= n_usual) {
            n_usual = i + 1 - run;
            usual = samples[i].value;
        }
    }
    struct sample odd = samples[usual - samples[0].value >= samples[run].value - usual ? 0 : run];
    struct survey *survey = surveyor->survey;
    survey->asymmetries[survey->n_asymmetries++] = (struct asymmetry){
        kind, tier, count - n_usual, count, usual, odd.value, odd.node, odd.peer
    };
}

static void compare_within(struct surveyor *surveyor, uint32_t tier, enum asymmetry_kind kind)
{
    const struct tiers *tiers = &surveyor->tiers;
    surveyor->n_samples = 0;
    for (uint32_t i = tiers->first[tier]; i < tiers->first[tier + 1]; i++) {
        uint32_t node = tiers->nodes[i];
        if (kind == ASYMMETRY_UPLINKS)
            add_sample(surveyor, ports_of(surveyor, node).up, node, NO_NODE);
        else if (kind == ASYMMETRY_DOWNLINKS)
            add_sample(surveyor, ports_of(surveyor, node).down, node, NO_NODE);
        else
            sample_uplinks(surveyor, node, kind);
    }
    judge_samples(surveyor, tier, kind);
}

/* Leaves the switches marked. The samples serve as a stack. */
static uint32_t count_planes(struct surveyor *surveyor)
{
    const struct topology *topology = surveyor->topology;
    const struct tiers *tiers = &surveyor->tiers;
    uint32_t count = 0;
    for (uint32_t i = topology->n_hosts; i < tiers->first[tiers->count + 1]; i++) {
        if (surveyor->marks[tiers->nodes[i]]++)
            continue;
        count++;
        surveyor->n_samples = 0;
        for (add_sample(surveyor, 0, tiers->nodes[i], NO_NODE); surveyor->n_samples;) {
            uint32_t node = surveyor->samples[--surveyor->n_samples].node;
            for (uint32_t port = 0; port < topology->nodes[node].n_ports; port++) {
                uint32_t peer = topology_port(topology, node, port)->peer;
                if (topology->nodes[peer].is_switch && !surveyor->marks[peer]++)
                    add_sample(surveyor, 0, peer, NO_NODE);
            }
        }
    }
    return count;
}

static void survey_tiers(struct surveyor *surveyor)
{
    struct survey *survey = surveyor->survey;
    const struct tiers *tiers = &surveyor->tiers;
    *survey = (struct survey){ .n_tiers = tiers->count,
                               .n_idle_switches =
                                   surveyor->topology->n_nodes - tiers->first[tiers->count + 1] };
    for (uint32_t tier = 0; tier <= cw_min(tiers->count, MAX_SURVEYED_TIERS); tier++) {
        measure_tier(surveyor, tier);
        for (enum asymmetry_kind kind = 0; kind < N_ASYMMETRY_KINDS; kind++)
            compare_within(surveyor, tier, kind);
    }
    survey->n_planes = count_planes(surveyor);
}

bool survey_topology(const struct topology *topology, struct survey *survey, struct cw_error *err)
{
    size_t most_samples = (size_t)cw_max(topology->n_nodes, topology->n_links);
    struct surveyor surveyor = { .topology = topology,
                                 .survey = survey,
                                 .samples = array_aligned(most_samples, sizeof *surveyor.samples),
                                 .marks =
                                     array_aligned(topology->n_nodes, sizeof *surveyor.marks) };
    bool has_room = surveyor.samples && surveyor.marks;
    bool ok = has_room && tiers_find(&surveyor.tiers, topology, err);
    if (ok)
        survey_tiers(&surveyor);
    tiers_free(&surveyor.tiers);
    free(surveyor.samples);
    free(surveyor.marks);
    return has_room ? ok : fail_no_memory(err);
}
