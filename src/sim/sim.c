#include "sim/sim.h"

#include <math.h>
#include <stdlib.h>

#include "base/cores.h"
#include "base/memory.h"
#include "sim/engine/engine.h"
#include "sim/engine/lane.h"
#include "sim/fast/fast.h"
#include "sim/model/nic_buffer.h"
#include "sim/model/pinger.h"
#include "sim/tina/tina.h"

/* Below these, the barrier costs more than another thread gains. */
#define BUSY_HOSTS_PER_THREAD 48
#define PACKETS_FOR_THREADS 100000

struct sim {
    struct blueprint blueprint;
    struct lone_model *lone;
    struct model model;
    struct tracer tracer;
    struct workload *workload;
    unsigned threads;
};

const struct cw_counter sim_counters[] = {
    [COUNT_DATA_PACKET_HOPS] = { "data_packet_hops", .help = "data packets times links crossed" },
    [COUNT_DROPS] = { "drops", .help = "packets lost, for any reason" },
    [COUNT_BUFFER_DROPS] = { "buffer_drops", .help = "packets that found no room in a switch" },
    [COUNT_LINK_LOSSES] = { "link_losses", .help = "packets lost on a lossy or dead link" },
    [COUNT_UNROUTABLE] = { "unroutable", .help = "packets that had no route" },
    [COUNT_WATCHDOG_DROPS] = { "watchdog_drops", .help = "packets dropped by the PFC watchdog" },
    [COUNT_SCHEME_DROPS] = { "scheme_drops", .help = "packets dropped by a scheme in a switch" },
    [COUNT_HOST_DROPS] = { "host_drops", .help = "packets that found no room in a NIC" },
    [COUNT_DENIED] = { "denied", .help = "packets that a tenant's ACL or VRF did not let in" },
    [COUNT_RETRANSMITS] = { "retransmits", .help = "data packets sent again" },
    [COUNT_NEEDLESS_RETRANSMITS] = { "needless_retransmits",
                                     .help = "data packets that the receiver already had" },
    [COUNT_TIMEOUTS] = { "timeouts", .help = "retransmission timeouts" },
    [COUNT_NACKS] = { "nacks", .help = "replies that reported a loss" },
    [COUNT_OUT_OF_ORDER] = { "out_of_order", .help = "data packets that came beyond a gap" },
    [COUNT_ECN_MARKS] = { "ecn_marks", .help = "marks set by switches" },
    [COUNT_CNPS] = { "cnps", .help = "congestion notifications" },
    [COUNT_PFC_PAUSES] = { "pfc_pauses", .help = "pause frames sent" },
    [COUNT_PFC_RESUMES] = { "pfc_resumes", .help = "resume frames sent" },
    [COUNT_WATCHDOG_TRIPS] = { "watchdog_trips", .help = "queues that the PFC watchdog gave up" },
    [COUNT_PATH_MOVES] = { "path_moves", .help = "changes of a flow's source port" },
    [COUNT_SAME_PATH_MOVES] = { "same_path_moves", .help = "of those, onto the very same links" },
    [COUNT_FAILED_QPS] = { "failed_qps", .help = "queue pairs that ran out of retries" },
    [COUNT_TRIMS] = { "trims", .help = "data packets that a switch cut down to their header" },
    [COUNT_SWITCH_SUMS] = { "switch_sums", .help = "sums that switches completed" },
    [COUNT_SLOT_COLLISIONS] = { "slot_collisions", .help = "fragments that found no free slot" },
    [COUNT_SUM_OVERFLOWS] = { "sum_overflows", .help = "sums that had to be resent in 64 bits" },
    [COUNT_WRONG_SUMS] = { "wrong_sums", .help = "results that were not the workers' exact sum" },
    [N_SIM_COUNTERS] = { 0 },
};

static unsigned threads_that_pay(const struct sim_setup *setup)
{
    const struct workload *workload = setup->workload;
    /* A rank cannot know how many others share its cores. */
    if (setup->ranks || workload->bytes / (double)setup->config->wire.payload < PACKETS_FOR_THREADS)
        return 1;
    int64_t busy_hosts = setup->routes->topology->n_hosts;
    if (workload->n_flows < (double)busy_hosts)
        busy_hosts = (int64_t)workload->n_flows;
    int64_t useful = cw_min(busy_hosts / BUSY_HOSTS_PER_THREAD, MAX_THREADS);
    return (unsigned)cw_max(cw_min(useful, cores_idle()), 1);
}

/* Hosts whose lowest neighbours differ are in different sets of the routes. */
static double least_route_bytes(const struct topology *topology)
{
    struct bitset seen;
    double n_sets = 0;
    if (!bitset_init(&seen, topology->n_nodes))
        return 0;
    for (uint32_t i = 0; i < topology->n_hosts; i++) {
        uint32_t host = topology->hosts[i], lowest = NO_NODE;
        for (uint32_t k = 0; k < topology->nodes[host].n_ports; k++) {
            uint32_t peer = topology_port(topology, host, k)->peer;
            lowest = topology->nodes[peer].is_switch && peer < lowest ? peer : lowest;
        }
        if (lowest != NO_NODE && bitset_next(&seen, lowest) != lowest) {
            bitset_add(&seen, lowest);
            n_sets++;
        }
    }
    bitset_free(&seen);
    return n_sets * topology->n_switches * 2 * sizeof(uint16_t);
}

/* Every rank has the whole topology and the routes, and its share of the nodes and of `traffic`. */
static bool check_memory(const struct topology *topology, unsigned n_classes, double traffic,
                         const struct ranks *ranks, struct cw_error *err)
{
    double n_ports = 2.0 * topology->n_links;
    size_t port_on_each = sizeof(struct link_end) + sizeof(struct link) / 2 +
                          sizeof(struct cw_port_facts) + sizeof(struct port_record);
    size_t port_on_one = sizeof(struct port) + sizeof(struct collision) +
                         n_classes * (sizeof(struct class_queue) + sizeof(struct ready_list));
    size_t per_host = sizeof(struct node) + sizeof(struct host) + N_SLOTS * sizeof(struct inbox);
    double needed = least_route_bytes(topology) + n_ports * (double)port_on_each +
                    (double)topology->n_hosts * (double)per_host +
                    (n_ports * (double)port_on_one + traffic) / ranks_count(ranks);
    int64_t available = memory_available();
    if (needed <= (double)available)
        return true;
    return cw_fail(err,
                   "this run needs at least %.0f MB of memory, but may use only %s; use a smaller "
                   "fabric%s, or raise the limit",
                   needed / 1e6, format_rounded(available, DIM_BYTES).text,
                   traffic > 0 ? " or larger packets" : "");
}

bool sim_check_fabric_fits(const struct topology *topology, const struct ranks *ranks,
                           struct cw_error *err)
{
    return check_memory(topology, 1, 0, ranks, err);
}

/* With one flow in flight from each host that has one. Queues come on top. */
static bool check_traffic_fits(const struct sim *sim, struct cw_error *err)
{
    const struct blueprint *blueprint = &sim->blueprint;
    const struct topology *topology = blueprint->routes->topology;
    double senders = fmin(sim->workload->n_flows, topology->n_hosts);
    double in_flight = fmin(senders * (double)blueprint->network.bdp, sim->workload->bytes);
    double packets = in_flight / (double)blueprint->network.payload;
    return check_memory(topology, blueprint->n_classes, packets * sizeof(struct parcel),
                        blueprint->ranks, err);
}

static void check_until(const struct sim_setup *setup, struct notes *warnings)
{
    cw_time first_start = setup->workload->ops->next_start(setup->workload);
    if (first_start != CW_NEVER && setup->config->until <= first_start)
        notes_add(warnings, NO_PLACE,
                  "until: the run stops at %s, but its first flow starts at %s; both count from 0",
                  format_exact(setup->config->until, DIM_TIME).text,
                  format_exact(first_start, DIM_TIME).text);
}

static bool share_among_ranks(struct blueprint *blueprint, struct cw_error *err)
{
    if (!blueprint->ranks)
        return true;
    if (blueprint->config.tuner_trains)
        return cw_fail(err, "tuner.train: all switches train one model, which ranks cannot share; "
                            "train it without mpirun");
    blueprint->rank_of = partition_among_ranks(blueprint);
    return blueprint->rank_of || fail_no_memory(err);
}

static bool check_mode(const struct sim *sim, struct notes *warnings, struct cw_error *err)
{
    if (!sim->blueprint.config.fast)
        return true;
    if (!fast_check(&sim->blueprint, sim->workload, err))
        return false;
    fast_warn_of_settings(&sim->blueprint, warnings);
    return true;
}

bool sim_new(const struct sim_setup *setup, struct sim **made, struct notes *warnings,
             struct cw_error *err)
{
    struct sim *sim = *made = calloc(1, sizeof *sim);
    if (!sim)
        return fail_no_memory(err);
    check_until(setup, warnings);
    sim->workload = setup->workload;
    sim->threads =
        setup->threads ? (unsigned)cw_min(setup->threads, MAX_THREADS) : threads_that_pay(setup);
    sim->lone = lone_model_new(setup->routes, setup->config->wire, setup->config->ack_every > 1);
    if ((sim->lone || fail_no_memory(err)) &&
        blueprint_derive(&sim->blueprint, setup, sim->lone, warnings, err) &&
        check_mode(sim, warnings, err) &&
        tracer_parse(&sim->tracer, setup->config, setup->routes->topology, err) &&
        fairness_check(setup->config, setup->workload, err) && check_traffic_fits(sim, err) &&
        share_among_ranks(&sim->blueprint, err) && model_build(&sim->model, &sim->blueprint, err) &&
        tina_build(&sim->model, &sim->blueprint, setup->workload->reductions, err))
        return true;
    sim_free(sim);
    *made = NULL;
    return false;
}

const struct cw_network *sim_network(const struct sim *sim)
{
    return &sim->blueprint.network;
}

static void add_counters(const struct cw_counter *table, int64_t *totals, const int64_t *part)
{
    for (size_t i = 0; table && table[i].name; i++)
        totals[i] =
            table[i].type == CW_COUNTER_PEAK ? cw_max(totals[i], part[i]) : totals[i] + part[i];
}

static void add_other_ranks(const struct sim *sim, struct sim_result *result)
{
    size_t count = 1;
    const struct sim_result *all = ranks_gather(sim->model.ranks, result, &count, sizeof *result);
    for (size_t rank = 0; rank < count; rank++) {
        if (all == result || rank == sim->model.rank)
            continue;
        add_counters(sim_counters, result->counters, all[rank].counters);
        FOR_CHOSEN_ROLES (role, sim->blueprint.schemes)
            add_counters(sim->blueprint.schemes->schemes[role]->counters,
                         result->scheme_counters[role], all[rank].scheme_counters[role]);
    }
}

static void collect_counters(const struct sim *sim, struct sim_result *result)
{
    for (unsigned i = 0; i < sim->model.n_workers; i++) {
        const struct worker *worker = sim->model.workers[i];
        add_counters(sim_counters, result->counters, worker->counters);
        FOR_CHOSEN_ROLES (role, sim->blueprint.schemes)
            add_counters(sim->blueprint.schemes->schemes[role]->counters,
                         result->scheme_counters[role], worker->scheme_counters[role]);
    }
    add_other_ranks(sim, result);
    int64_t *counters = result->counters;
    counters[COUNT_DROPS] = counters[COUNT_BUFFER_DROPS] + counters[COUNT_LINK_LOSSES] +
                            counters[COUNT_UNROUTABLE] + counters[COUNT_WATCHDOG_DROPS] +
                            counters[COUNT_SCHEME_DROPS] + counters[COUNT_HOST_DROPS] +
                            counters[COUNT_DENIED];
    result->threads = sim->model.n_workers;
}

static bool collect_ports(const struct model *model, struct sim_result *result,
                          struct cw_error *err)
{
    size_t n_ports = 2 * (size_t)model->topology->n_links;
    result->ports = calloc(n_ports, sizeof *result->ports);
    if (!result->ports)
        return fail_no_memory(err);
    double span = (double)cw_max(result->end - result->first_start, 1);
    for (size_t i = 0; i < n_ports; i++) {
        if (!model_holds_port(model, i))
            continue;
        const struct port *port = &model->ports[i];
        result->ports[i] = (struct port_record){
            .bytes = port->bytes_sent,
            .peak_queue = port->peak_queue,
            .mean_queue = port_queue_area(port, result->end) / span,
            .marks = port->marks,
            .drops = port->drops,
            .paused = port_time_paused(port, model->n_classes, result->end),
        };
    }
    ranks_merge_at_first(model->ranks, result->ports, n_ports, sizeof *result->ports);
    return true;
}

bool sim_run_driven(struct sim *sim, const struct driver *driver,
                    const struct sim_observer *observer, struct sim_result *result,
                    struct cw_error *err)
{
    *result = (struct sim_result){ 0 };
    if (observer->wants_timeline) {
        result->timeline = timeline_new(sim->model.topology);
        if (!result->timeline)
            return ranks_agree(sim->model.ranks, fail_no_memory(err), err);
    }
    struct ledger ledger = { .model = &sim->model,
                             .workload = sim->workload,
                             .lone = sim->lone,
                             .observer = observer,
                             .result = result,
                             .err = err,
                             .tracer = &sim->tracer,
                             .sampler = { .timeline = result->timeline, .next = CW_NEVER },
                             .faults = faults_begin(&sim->model, &sim->blueprint),
                             .connections = { .model = &sim->model,
                                              .blueprint = &sim->blueprint } };
    ledger.last_end = pinging_end(&sim->blueprint);
    sim->workload->signal_delay = sim->model.config.signal_delay;
    void *state = NULL;
    bool ok = (fairness_begin(&ledger.sampler.meter, &sim->model, sim->blueprint.network.base_rtt,
                              sim->workload, result->timeline) ||
               fail_no_memory(err)) &&
              driver->start(&sim->model, sim->threads, &state, err) &&
              controller_new(&sim->model, &sim->blueprint, &ledger.controller, err) &&
              tuner_new(&sim->model, sim->blueprint.schemes, &ledger.tuner, err) &&
              routing_new(&sim->model, &sim->blueprint, result->timeline, &ledger.routing, err) &&
              driver->run(state, &ledger, err) && !ledger.failed && ledger_close(&ledger) &&
              collect_ports(&sim->model, result, err) &&
              ((nic_buffer_collect(&sim->model, result) && tina_collect(&sim->model, result) &&
                !result->failed_checks.exhausted && !result->diagnosis.exhausted) ||
               fail_no_memory(err));
    if (ok) {
        collect_counters(sim, result);
        pinging_collect(&sim->model, result);
    }
    result->windows = ledger.n_windows - 1;
    ledger_free(&ledger);
    driver->stop(state);
    return ranks_agree(sim->model.ranks, ok, err);
}

bool sim_run(struct sim *sim, const struct sim_observer *observer, struct sim_result *result,
             struct cw_error *err)
{
    const struct driver *driver = sim->model.config.fast ? &fast_driver : &engine_driver;
    return sim_run_driven(sim, driver, observer, result, err);
}

void sim_note_unused(const struct sim *sim, const struct sim_result *result, struct notes *warnings)
{
    if (result->is_approximate && result->ending != END_INTERRUPTED)
        fast_warn_of_result(&sim->blueprint, sim->workload, result, warnings);
    if (result->ending != END_INTERRUPTED && result->counters[COUNT_DATA_PACKET_HOPS])
        faults_note_unfelt(&sim->blueprint, result->first_start, result->end, warnings);
}

void sim_free(struct sim *sim)
{
    if (!sim)
        return;
    tina_free(sim->model.tina);
    model_free(&sim->model);
    tracer_free(&sim->tracer);
    blueprint_free(&sim->blueprint);
    if (sim->lone)
        lone_model_free(sim->lone);
    free(sim);
}

void sim_result_free(struct sim_result *result)
{
    free(result->ports);
    free(result->hosts);
    free(result->pings);
    free(result->summed);
    free(result->tuner_model);
    timeline_free(result->timeline);
    notes_free(&result->failed_checks);
    notes_free(&result->diagnosis);
    job_outcomes_free(&result->jobs);
    *result = (struct sim_result){ 0 };
}
