#include "plan/probe/baseline.h"

#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "fabric/hash_ports.h"
#include "plan/probe/draw.h"

#define COVER_CHANCE 0.99
#define ABNORMAL_NIC_LOSS 0.1
#define SAMPLED_PAIRS 256

/* The published alternating sum cancels badly, so follow the chances of i paths hit. */
uint32_t tuples_to_cover(uint32_t n_paths)
{
    double *chances = array_aligned((size_t)n_paths + 1, sizeof *chances);
    uint32_t count = 0, lowest = 1;
    if (!chances)
        return 0;
    for (chances[0] = 1; chances[n_paths] < COVER_CHANCE; count++) {
        for (uint32_t i = n_paths; i >= lowest; i--)
            chances[i] = (chances[i] * i + chances[i - 1] * (n_paths - i + 1)) / n_paths;
        for (chances[lowest - 1] = 0; lowest < n_paths && chances[lowest] < 1e-30; lowest++)
            chances[lowest] = 0;
    }
    free(chances);
    return count;
}

/* Hosts on the same switches. */
struct racks {
    uint32_t *hosts; /* rack by rack */
    uint32_t *first; /* in `hosts`, by the routes' set, and then their end */
    uint32_t n_hosts;
};

static bool is_racked(const struct probe_fabric *fabric, uint32_t host)
{
    return !fabric->excluded[host] && fabric->routes->targets[host].set != EMPTY_SET;
}

static bool find_racks(struct racks *racks, const struct probe_fabric *fabric)
{
    const struct topology *topology = fabric->topology;
    const struct routes *routes = fabric->routes;
    racks->hosts = array_aligned(topology->n_hosts, sizeof *racks->hosts);
    racks->first = array_aligned((size_t)routes->n_sets + 1, sizeof *racks->first);
    if (!racks->hosts || !racks->first)
        return false;
    for (uint32_t i = 0; i < topology->n_hosts; i++)
        racks->first[routes->targets[topology->hosts[i]].set] +=
            is_racked(fabric, topology->hosts[i]);
    for (uint32_t set = 0; set < routes->n_sets; set++)
        racks->first[set + 1] += racks->first[set];
    racks->n_hosts = racks->first[routes->n_sets];
    for (uint32_t i = topology->n_hosts; i-- > 0;) {
        uint32_t host = topology->hosts[i];
        if (is_racked(fabric, host))
            racks->hosts[--racks->first[routes->targets[host].set]] = host;
    }
    return true;
}

static struct five_tuple draw_tuple(const struct probe_plan *plan, uint32_t src, uint32_t dst,
                                    struct cw_random *random)
{
    return (struct five_tuple){ src, dst, cw_random_port(random), (uint16_t)plan->config.dport };
}

static struct baseline_size size_of(const struct probe_plan *plan, const struct racks *racks,
                                    struct cw_random *random)
{
    const struct probe_fabric *fabric = &plan->fabric;
    struct baseline_size size = { .n_paths = 1 };
    for (uint32_t set = 0; set < fabric->routes->n_sets; set++) {
        uint64_t count = racks->first[set + 1] - racks->first[set];
        size.n_racks += count > 0;
        size.n_mesh += count * count - count;
    }
    for (int i = 0; i < SAMPLED_PAIRS && size.n_racks > 1; i++) {
        struct fabric_path path;
        uint32_t src = racks->hosts[cw_random_below(random, racks->n_hosts)];
        uint32_t dst = racks->hosts[cw_random_below(random, racks->n_hosts)];
        hash_trace(fabric->routes, fabric->hashing, draw_tuple(plan, src, dst, random), &path);
        size.n_paths = (uint32_t)cw_max(size.n_paths, choices_along(fabric->routes, &path, dst));
    }
    size.n_tuples = size.n_racks > 1 ? tuples_to_cover(size.n_paths) : 0;
    return size;
}

static bool add_probe(struct probe_set *set, const struct probe_plan *plan, uint32_t src,
                      uint32_t dst, struct cw_random *random, struct cw_error *err)
{
    struct traced_probe traced;
    return !probe_trace(&plan->fabric, draw_tuple(plan, src, dst, random), &traced) ||
           probe_set_add(set, &traced, set->next_id, err);
}

static bool add_probes(struct baseline *baseline, const struct probe_plan *plan,
                       const struct racks *racks, struct cw_random *random, struct cw_error *err)
{
    const struct routes *routes = plan->fabric.routes;
    bool ok = true;
    for (uint32_t i = 0; ok && i < racks->n_hosts; i++) {
        uint32_t set = routes->targets[racks->hosts[i]].set;
        for (uint32_t j = racks->first[set]; ok && j < racks->first[set + 1]; j++)
            ok = add_probe(&baseline->set, plan, racks->hosts[i], racks->hosts[j], random, err);
    }
    for (uint32_t set = 0; ok && set < routes->n_sets; set++) {
        uint32_t first = racks->first[set], count = racks->first[set + 1] - first;
        for (uint32_t i = 0; ok && count && i < baseline->size.n_tuples; i++) {
            uint32_t src = first + cw_random_below(random, count);
            uint32_t dst = cw_random_below(random, racks->n_hosts - count);
            dst += dst < first ? 0 : count;
            ok = add_probe(&baseline->set, plan, racks->hosts[src], racks->hosts[dst], random, err);
        }
    }
    return ok &&
           probe_columns_build(&baseline->columns, &baseline->set, plan->fabric.n_edges, NULL, err);
}

bool baseline_plan(struct baseline *baseline, const struct probe_plan *plan, struct cw_error *err)
{
    struct racks racks = { 0 };
    struct baseline_size *size = &baseline->size;
    struct cw_random random = { cw_mix64(~plan->fabric.hashing.seed) };
    bool ok = find_racks(&racks, &plan->fabric);
    if (ok)
        *size = size_of(plan, &racks, &random);
    if (!ok || (size->n_racks > 1 && !size->n_tuples))
        ok = fail_no_memory(err);
    else if (size->n_mesh + (uint64_t)size->n_racks * size->n_tuples <= MAX_PROBES)
        ok = add_probes(baseline, plan, &racks, &random, err);
    free(racks.hosts);
    free(racks.first);
    return ok;
}

void baseline_free(struct baseline *baseline)
{
    probe_set_free(&baseline->set);
    probe_columns_free(&baseline->columns);
}

/* ---- Voting ---- */

struct ballot {
    const struct baseline *baseline;
    const struct probe_fabric *fabric;
    const struct probe_result *results;
    bool *open;      /* by probe: anomalous, and not yet explained */
    uint32_t *votes; /* by edge */
    bool *blamed;
    bool *abnormal;      /* by node */
    double *sent, *lost; /* by node: of the mesh's probes to it from normal hosts */
};

static void close_probes(struct ballot *ballot, uint32_t edge)
{
    struct crossings column = probe_column(&ballot->baseline->columns, edge);
    for (const struct crossing *at = column.items; at < column.items + column.count; at++) {
        if (!ballot->open[at->index])
            continue;
        struct crossings row = probe_row(&ballot->baseline->set, at->index);
        for (uint32_t i = 0; i < row.count; i++)
            ballot->votes[row.items[i].index]--;
        ballot->open[at->index] = false;
    }
}

static uint32_t find_worst_nic(struct ballot *ballot)
{
    const struct topology *topology = ballot->fabric->topology;
    const struct baseline *baseline = ballot->baseline;
    uint32_t worst = NO_NODE;
    double worst_loss = ABNORMAL_NIC_LOSS;
    for (uint32_t i = 0; i < baseline->size.n_mesh; i++) {
        struct five_tuple tuple = baseline->set.probes[i].tuple;
        if (ballot->abnormal[tuple.src] || ballot->abnormal[tuple.dst])
            continue;
        ballot->sent[tuple.dst] += (double)ballot->results[i].sent;
        ballot->lost[tuple.dst] += (double)ballot->results[i].lost;
    }
    for (uint32_t node = 0; node < topology->n_nodes; node++) {
        if (ballot->lost[node] > worst_loss * ballot->sent[node]) {
            worst = node;
            worst_loss = ballot->lost[node] / ballot->sent[node];
        }
        ballot->sent[node] = ballot->lost[node] = 0;
    }
    return worst;
}

/* One at a time, or a dead NIC would make the others of a small rack abnormal too. */
static void blame_nics(struct ballot *ballot)
{
    const struct probe_fabric *fabric = ballot->fabric;
    for (uint32_t host; (host = find_worst_nic(ballot)) != NO_NODE;) {
        const struct node *own = &fabric->topology->nodes[host];
        ballot->abnormal[host] = true;
        for (uint32_t port = own->first_port; port < own->first_port + own->n_ports; port++) {
            /* The mesh counts the probes to a NIC. */
            uint32_t edge = edge_of_port(fabric, port) ^ (fabric->mode == PROBE_DIRECTED);
            ballot->blamed[edge] = true;
            close_probes(ballot, edge);
        }
    }
}

/* All ties are blamed. False if there was no vote. */
static bool blame_top(struct ballot *ballot)
{
    uint32_t n_edges = ballot->fabric->n_edges, top = 0;
    for (uint32_t edge = 0; edge < n_edges; edge++)
        top = (uint32_t)cw_max(top, ballot->votes[edge]);
    for (uint32_t edge = 0; top && edge < n_edges; edge++)
        ballot->blamed[edge] |= ballot->votes[edge] == top;
    for (uint32_t edge = 0; top && edge < n_edges; edge++)
        if (ballot->blamed[edge] && ballot->votes[edge])
            close_probes(ballot, edge);
    return top;
}

/* The fairer voting has the same evidence of queues as locate, but it judges each probe alone. */
static bool is_anomalous(const struct probe_config *config, struct probe_result result,
                         double excess_delay, bool is_fairer)
{
    double loss = result.lost ? (double)result.lost / (double)result.sent : 0;
    return probe_is_dead(config, result) ||
           (is_fairer &&
            ((loss >= config->loss_threshold && !queues_may_lose(config, result, loss)) ||
             probe_is_late(config, result, excess_delay)));
}

bool baseline_vote(const struct baseline *baseline, const struct probe_plan *plan,
                   const struct probe_result *results, bool is_fairer, bool *blamed,
                   struct cw_error *err)
{
    uint32_t n_nodes = plan->fabric.topology->n_nodes;
    double *excesses = array_aligned(baseline->set.count, sizeof *excesses), sigma;
    struct ballot ballot = {
        .baseline = baseline,
        .fabric = &plan->fabric,
        .results = results,
        .open = array_aligned(baseline->set.count, sizeof *ballot.open),
        .votes = array_aligned(plan->fabric.n_edges, sizeof *ballot.votes),
        .abnormal = array_aligned(n_nodes, sizeof *ballot.abnormal),
        .sent = array_aligned(n_nodes, sizeof *ballot.sent),
        .lost = array_aligned(n_nodes, sizeof *ballot.lost),
    };
    ballot.blamed = blamed;
    bool ok = ballot.open && ballot.votes && ballot.abnormal && ballot.sent && ballot.lost &&
              excesses &&
              (!is_fairer || find_excess_delays(plan, &baseline->set, results, excesses, &sigma));
    for (uint32_t probe = 0; ok && probe < baseline->set.count; probe++) {
        if (!is_anomalous(&plan->config, results[probe], excesses[probe], is_fairer))
            continue;
        struct crossings row = probe_row(&baseline->set, probe);
        ballot.open[probe] = true;
        for (uint32_t i = 0; i < row.count; i++)
            ballot.votes[row.items[i].index]++;
    }
    if (ok)
        blame_nics(&ballot);
    for (bool again = ok; again;)
        again = blame_top(&ballot) && is_fairer;
    free(excesses);
    free(ballot.open);
    free(ballot.votes);
    free(ballot.abnormal);
    free(ballot.sent);
    free(ballot.lost);
    return ok || fail_no_memory(err);
}
