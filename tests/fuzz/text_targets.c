/* The values of options and settings. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/prefix.h"
#include "base/spec.h"
#include "base/units.h"
#include "fabric/generate.h"
#include "fabric/hostlist.h"
#include "fabric/node_list.h"
#include "format/numbers.h"
#include "format/steering.h"
#include "fuzz/fuzz.h"
#include "live/endpoint.h"
#include "sim/blueprint.h"
#include "sim/fault_list.h"
#include "sim/record/tracer.h"
#include "workload/job/job_spec.h"
#include "workload/traffic.h"

#define MAX_EXPANDED_NAMES 1000

/* Whatever is read must be written as a text that reads the same. */
static bool quantity_as(const char *text, enum dimension dimension, struct cw_error *err)
{
    struct number_style style = { .semicolons = true };
    int64_t value, again;
    bool in_table = number_quantity(&style, text, dimension, 1, &value, err);
    if (!parse_quantity(text, dimension, 0, &value, err))
        return in_table;
    REQUIRE(value >= 0 && format_rounded(value, dimension).text[0]);
    REQUIRE(parse_quantity(format_exact(value, dimension).text, dimension, 0, &again, err));
    REQUIRE(again == value);
    return true;
}

static bool quantity(const struct fuzz_input *input, struct cw_error *err)
{
    struct number_style style = { 0 };
    double real, again;
    bool on, ok = parse_bool(input->text, &on, err);
    ok |= number_real(&style, input->text, &real, err);
    for (enum dimension dimension = DIM_COUNT; dimension <= DIM_TIME; dimension++)
        ok |= quantity_as(input->text, dimension, err);
    if (!parse_real(input->text, &real, err))
        return ok;
    REQUIRE(parse_real(format_real(real).text, &again, err) && again == real);
    return true;
}

static bool prefix(const struct fuzz_input *input, struct cw_error *err)
{
    struct address address;
    struct prefix read, again;
    size_t size;
    bool is_address = parse_address(input->text, &address, &size, err);
    if (!parse_prefix(input->text, &read, err))
        return is_address;
    REQUIRE(parse_prefix(format_prefix(read).text, &again, err));
    REQUIRE(again.first == read.first && again.length == read.length);
    return true;
}

static bool endpoint(const struct fuzz_input *input, struct cw_error *err)
{
    struct endpoint_name name, again;
    char text[sizeof name.host + 16];
    if (!endpoint_split(input->text, 1, &name, err))
        return false;
    REQUIRE(name.port && *name.host && strstr(input->text, name.host));
    if (strchr(name.host, ']'))
        return true;
    snprintf(text, sizeof text, "[%s]:%u", name.host, name.port);
    REQUIRE(endpoint_split(text, 2, &again, err));
    REQUIRE(again.port == name.port && strcmp(again.host, name.host) == 0);
    return true;
}

static bool count_name(void *count, const char *name, struct cw_error *err)
{
    REQUIRE(strlen(name) <= MAX_LISTED_NAME);
    return ++*(int *)count < MAX_EXPANDED_NAMES || cw_fail(err, "too many names");
}

static bool host_list(const struct fuzz_input *input, struct cw_error *err)
{
    const struct topology *topology = &input->fabric->topology;
    struct number_list hosts = { 0 }, ranks = { 0 }, switches = { 0 };
    int count = 0;
    bool ok = hostlist_expand(input->text, count_name, &count, err);
    ok |= parse_hosts(input->text, topology, REPEATS_DROPPED, &hosts, err);
    ok |= hostlist_matches(input->text, "rack2-gpu07");
    ok |= parse_switches(input->text, topology, &switches, err);
    ok |= parse_ranks(input->text, topology->n_hosts, &ranks, err);
    for (size_t i = 0; i < hosts.count; i++)
        REQUIRE(hosts.items[i] < topology->n_hosts);
    for (size_t i = 0; i < ranks.count; i++)
        REQUIRE(ranks.items[i] < topology->n_hosts);
    free(hosts.items);
    free(ranks.items);
    free(switches.items);
    return ok;
}

static bool topology_spec(const struct fuzz_input *input, struct cw_error *err)
{
    struct topology topology = { 0 };
    free(spec_with(input->text, "rate", "1G"));
    bool ok = topology_generate(input->text, &topology, err);
    if (ok)
        check_topology(&topology);
    topology_free(&topology);
    return ok;
}

/* The contexts have no readers, so a SPEC cannot name a file. */
static bool traffic_spec(const struct fuzz_input *input, struct cw_error *err)
{
    struct traffic_context context = { .routes = &input->fabric->routes, .seed = 1 };
    struct workload *workload = NULL;
    bool ok = traffic_generate(input->text, &context, &workload, err) &&
              (workload->ops->advance || check_workload(workload, &input->fabric->topology, err));
    workload_free(workload);
    return ok;
}

static bool job_spec(const struct fuzz_input *input, struct cw_error *err)
{
    struct job_context context = { .routes = &input->fabric->routes, .seed = 1 };
    struct job_list jobs = { 0 };
    char *changed = NULL;
    bool ok = job_specs_with(input->text, "placement", "spread", &changed, err);
    ok &= job_list_parse(&jobs, input->text, &context, err) && check_jobs(input, &jobs, err);
    free(changed);
    job_list_free(&jobs);
    return ok;
}

static bool faults(const struct fuzz_input *input, struct cw_error *err)
{
    struct fault_list list = { 0 };
    bool ok = fault_list_parse(&list, input->text, &input->fabric->topology, err);
    for (size_t i = 0; ok && i < list.count; i++)
        REQUIRE(list.items[i].from >= 0 && list.items[i].from <= list.items[i].to);
    fault_list_free(&list);
    return ok;
}

/* The flows, then a line with the links. */
static bool trace_choice(const struct fuzz_input *input, struct cw_error *err)
{
    struct sim_config config = input->fabric->sim;
    struct tracer tracer = { 0 };
    char *copy = strdup(input->text), *rest = copy;
    REQUIRE(copy);
    config.trace_flows = strsep(&rest, "\n");
    config.trace_links = rest ? rest : "";
    bool ok = tracer_parse(&tracer, &config, &input->fabric->topology, err);
    tracer_free(&tracer);
    free(copy);
    return ok;
}

static void check_model_lists(const struct blueprint *blueprint)
{
    const struct memory_path *memory = &blueprint->hosts.memory;
    for (size_t i = 0; i < blueprint->n_rules; i++) {
        const struct marking *marking = &blueprint->rules[i].marking;
        REQUIRE(marking->kmin <= marking->kmax && marking->pmax >= 0 && marking->pmax <= 1);
    }
    REQUIRE(memory->n_steps > 1);
    for (size_t i = 1; i < memory->n_steps; i++)
        REQUIRE(memory->steps[i].demand >= 0 && memory->steps[i].from >= memory->steps[i - 1].from);
}

/* A line each for host.cpu, qos.weights and ecn.by_rate. */
static bool model_lists(const struct fuzz_input *input, struct cw_error *err)
{
    struct sim_config config = input->fabric->sim;
    struct scheme_set schemes = { 0 };
    struct workload workload = { .classes = 1 << DEFAULT_TRAFFIC_CLASS | 1 };
    struct sim_setup setup = { &input->fabric->routes, &config, &schemes, .workload = &workload };
    struct blueprint blueprint;
    struct lone_model *lone = lone_model_new(setup.routes, config.wire, false);
    char *copy = strdup(input->text), *rest = copy;
    REQUIRE(lone && copy);
    REQUIRE(scheme_set_choose(&schemes, &(struct scheme_catalog){ 0 }, &input->fabric->settings,
                              NULL, err));
    config.host.on = config.qos = true;
    config.host.cpu = strsep(&rest, "\n");
    config.qos_weights = rest ? strsep(&rest, "\n") : "";
    config.ecn_by_rate = rest ? rest : "";
    bool ok = blueprint_derive(&blueprint, &setup, lone, input->warnings, err);
    if (ok)
        check_model_lists(&blueprint);
    blueprint_free(&blueprint);
    scheme_set_free(&schemes);
    lone_model_free(lone);
    free(copy);
    return ok;
}

const struct fuzz_target text_targets[] = {
    { "quantity", quantity, { 0 } },
    { "prefix", prefix, { 0 } },
    { "endpoint", endpoint, { 0 } },
    { "host-list", host_list, { 0 } },
    { "topology-spec", topology_spec, { 0 } },
    { "traffic-spec", traffic_spec, { 0 } },
    { "job-spec", job_spec, { 0 } },
    { "faults", faults, { 0 } },
    { "trace-choice", trace_choice, { 0 } },
    { "model-lists", model_lists, { 0 } },
    { 0 },
};
