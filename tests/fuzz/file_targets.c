/* The files that users write, or take from other programs. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/param.h"
#include "format/aggregation.h"
#include "format/device_hash.h"
#include "format/input.h"
#include "format/nccl_tests.h"
#include "format/netplan/netplan.h"
#include "format/steering.h"
#include "format/sweep.h"
#include "format/tenants.h"
#include "format/text.h"
#include "format/trace/trace.h"
#include "format/utf8.h"
#include "fuzz/fuzz.h"
#include "support/files.h"

/* UTF-8, with no control character of ASCII but tabs. */
static bool is_clean_line(const char *line, size_t length)
{
    uint32_t code;
    for (size_t at = 0, size; at < length; at += size)
        if (!(size = utf8_decode(line + at, &code)) || (code < ' ' && code != '\t'))
            return false;
    return !line[length];
}

static bool lines(const struct fuzz_input *input, struct cw_error *err)
{
    struct text text;
    bool ok = text_open(&text, input->path, err);
    while (ok && (ok = text_next_line(&text, err)) && !text.at_end)
        REQUIRE(is_clean_line(text.line, text.length));
    text_close(&text);
    return ok;
}

static bool scenario(const struct fuzz_input *input, struct cw_error *err)
{
    struct settings settings = { 0 };
    bool ok = read_scenario(input->path, &settings, input->warnings, err) &&
              check_settings(&settings, input->warnings, err);
    settings_free(&settings);
    return ok;
}

static bool sweep(const struct fuzz_input *input, struct cw_error *err)
{
    struct sweep_design design = { 0 };
    struct settings layers[2] = { 0 };
    struct path option = path_in(input->folder, "vary");
    char *list = access(option.text, F_OK) == 0 ? file_text(option.text) : NULL;
    bool ok = read_sweep(input->path, NULL, &design, layers, input->warnings, err) &&
              (!list || design_vary(&design, "scheme", list, NO_PLACE, err)) &&
              design_finish(&design, err);
    if (ok) {
        REQUIRE(design.n_seeds && design.n_combinations * design.n_seeds <= MAX_SWEEP_RUNS);
        REQUIRE(design_baseline(&design, 0) < design.n_combinations);
        design_name(&design, design.n_combinations - 1, MAX_AXES);
    }
    settings_free(&layers[0]);
    settings_free(&layers[1]);
    design_free(&design);
    free(list);
    return ok;
}

static bool topology(const struct fuzz_input *input, struct cw_error *err)
{
    struct topology read = { 0 };
    bool ok = read_topology(input->path, &read, input->warnings, err);
    if (ok)
        check_topology(&read);
    topology_free(&read);
    return ok;
}

static bool flows(const struct fuzz_input *input, struct cw_error *err)
{
    struct workload *workload = NULL;
    bool ok = read_flows(input->path, &input->fabric->routes, &workload, input->warnings, err) &&
              check_workload(workload, &input->fabric->topology, err);
    workload_free(workload);
    return ok;
}

static bool sizes(const struct fuzz_input *input, struct cw_error *err)
{
    struct size_distribution read = { 0 };
    bool ok = read_sizes(input->path, &read, input->warnings, err);
    if (ok)
        REQUIRE(sizes_mean(&read) > 0 && sizes_quantile(&read, 0) <= sizes_quantile(&read, 1));
    sizes_free(&read);
    return ok;
}

static bool trace(const struct fuzz_input *input, struct cw_error *err)
{
    struct job_list jobs = { 0 };
    struct trace_facts facts = { 0 };
    uint32_t n_gpus = input->fabric->topology.n_hosts;
    bool ok = read_trace(input->path, n_gpus, &jobs, &facts, input->warnings, err);
    if (ok)
        REQUIRE(jobs.count == 1 && job_gpus(jobs.items) <= n_gpus);
    ok = ok && check_jobs(input, &jobs, err);
    trace_facts_free(&facts);
    job_list_free(&jobs);
    return ok;
}

static bool nccl_log(const struct fuzz_input *input, struct cw_error *err)
{
    struct nccl_table table = { 0 };
    bool ok = read_nccl_tests(input->path, &table, input->warnings, err);
    for (size_t i = 0; ok && i < table.count; i++)
        REQUIRE(table.rows[i].bytes > 0 && table.rows[i].microseconds > 0);
    free(table.rows);
    return ok;
}

static bool tenants(const struct fuzz_input *input, struct cw_error *err)
{
    struct tenants read = { 0 };
    bool ok = read_tenants(input->path, &input->fabric->topology, &read, err);
    for (size_t i = 0; ok && i < read.count; i++)
        for (size_t k = 0; k < read.items[i].n_hosts; k++)
            REQUIRE(read.of_node[read.items[i].hosts[k]].tenant == i);
    tenants_free(&read);
    return ok;
}

static bool netplan(const struct fuzz_input *input, struct cw_error *err)
{
    struct netplan plan = { 0 };
    struct np_report report = { 0 };
    bool ok = read_netplan(input->path, &plan, err) && netplan_check(&plan, 0, &report, err);
    arena_free(&report.arena);
    arena_free(&plan.arena);
    return ok;
}

static bool addresses(const struct fuzz_input *input, struct cw_error *err)
{
    struct address *read = NULL;
    size_t size;
    bool ok =
        read_addresses(input->path, &input->fabric->topology, &read, &size, input->warnings, err);
    for (uint32_t host = 0; ok && host < input->fabric->topology.n_hosts; host++)
        for (uint32_t other = 0; other < host; other++)
            REQUIRE(memcmp(&read[host], &read[other], size) != 0);
    free(read);
    return ok;
}

static bool ports(const struct fuzz_input *input, struct cw_error *err)
{
    struct port_table table = { 0 };
    bool ok = read_ports(input->path, &input->fabric->routes, &table, input->warnings, err);
    uint32_t n_hosts = input->fabric->topology.n_hosts;
    for (size_t i = 0; ok && i < table.rows.count; i++) {
        const struct steered *row = &table.rows.items[i];
        REQUIRE(row->src < n_hosts && row->dst < n_hosts && row->sport);
    }
    port_table_free(&table);
    return ok;
}

static bool hash_rules(const struct fuzz_input *input, struct cw_error *err)
{
    const struct hash_recipe *usual = &input->fabric->sim.hash;
    struct hash_model model = { 0 };
    bool ok = hash_model_init(&model, &input->fabric->routes, usual, 1, NULL, 0, err) &&
              read_hash_rules(input->path, usual, &model, input->warnings, err);
    if (ok) {
        struct sim_config config = input->fabric->sim;
        config.hash_model = &model;
        json_decref(json_of_route(&input->fabric->routes, sim_hashing(&config),
                                  (struct five_tuple){ 0, 7, 50000, 4791 }));
    }
    hash_model_free(&model);
    return ok;
}

static bool observations(const struct fuzz_input *input, struct cw_error *err)
{
    struct observations read = { 0 };
    bool ok =
        read_observations(input->path, &input->fabric->hash_model, &read, input->warnings, err);
    for (size_t i = 0; ok && i < read.count; i++) {
        const struct node *node = &input->fabric->topology.nodes[read.items[i].node];
        REQUIRE(node->is_switch && read.items[i].out_port < node->n_ports);
    }
    free(read.items);
    return ok;
}

static bool device_hash(const struct fuzz_input *input, struct cw_error *err)
{
    struct device_hash hash;
    if (!read_device_hash(input->path, &hash, input->warnings, err))
        return false;
    REQUIRE(hash.profile && hash.algorithm && *hash.fields);
    REQUIRE(hash.seed >= 0 && hash.seed <= UINT32_MAX);
    return true;
}

static bool aggregation(const struct fuzz_input *input, struct cw_error *err)
{
    struct path adders = path_in(input->folder, "adders"), plan = path_in(input->folder, "plan");
    struct agg_problem problem = { .routes = &input->fabric->routes,
                                   .hashing = sim_hashing(&input->fabric->sim) };
    struct agg_route *routes = NULL;
    bool ok = params_reset(agg_params, &problem.config, err) &&
              params_reset(adder_params, &problem.config, err) && agg_start(&problem, err) &&
              read_aggregation_jobs(input->path, &problem, input->warnings, err) &&
              (access(adders.text, F_OK) != 0 ||
               read_adders(adders.text, &problem, input->warnings, err)) &&
              agg_prepare(&problem, err) &&
              (access(plan.text, F_OK) != 0 ||
               read_running_plan(plan.text, &problem, &routes, input->warnings, err));
    agg_free(&problem);
    return ok;
}

/* A reader tells its formats apart by content, so targets that share one differ in their seeds. */
const struct fuzz_target file_targets[] = {
    { "encodings", lines, { "text" } },
    { "scenario", scenario, { "scenario" } },
    { "ns3-config", scenario, { "scenario" } },
    { "sweep", sweep, { "sweep", "vary" } },
    { "topology-csv", topology, { "topology" } },
    { "topology-yaml", topology, { "topology" } },
    { "topology-ns3", topology, { "topology" } },
    { "topology-htsim", topology, { "topology" } },
    { "topology-dot", topology, { "topology" } },
    { "topology-containerlab", topology, { "topology" } },
    { "topology-ibnetdiscover", topology, { "topology" } },
    { "topology-slurm", topology, { "topology" } },
    { "flows", flows, { "flows" } },
    { "flows-htsim", flows, { "flows" } },
    { "sizes", sizes, { "sizes" } },
    { "trace-goal", trace, { "trace" } },
    { "trace-simai", trace, { "trace" } },
    { "trace-chakra", trace, { "trace.0.et", "trace.1.et", "trace.json" } },
    { "nccl-log", nccl_log, { "log" } },
    { "tenants", tenants, { "tenants" } },
    { "netplan", netplan, { "plan" } },
    { "addresses", addresses, { "addresses" } },
    { "ports", ports, { "ports" } },
    { "hash-rules", hash_rules, { "rules" } },
    { "observations", observations, { "observations" } },
    { "device-hash", device_hash, { "settings" } },
    { "aggregation", aggregation, { "jobs", "adders", "plan" } },
    { 0 },
};
