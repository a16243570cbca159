#include "sim/blueprint/host_plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/param.h"
#include "closwork/host.h"
#include "fabric/node_list.h"
#include "sim/blueprint.h"

#define SEPARATORS " \t\r\n,;"
#define MAX_CPU_STEPS 4096

/* The defaults are for a host with 100 Gb/s of links, and scale with that rate. */
#define REFERENCE_RATE 100e9
#define PCIE_RATE 112e9
#define MEMORY_RATE 375.2e9
#define CREDITS (92 * CW_LINE_BYTES)
#define BUFFER_BYTES 1e6
#define PAUSE_SHARE 0.512
#define RESUME_SHARE (480.0 / 512)

/* The memory benchmark of the hostCC paper, in bytes per nanosecond. */
static const struct {
    const char *name;
    double demand;
} named_loads[] = { { "0x", 0 }, { "1x", 16 }, { "2x", 28.7 }, { "3x", 34.8 } };

static bool fail_empty(struct cw_error *err)
{
    return cw_fail(err, "it is empty; see `closwork describe host`");
}

/* ---- Which hosts ---- */

static bool choose_hosts(struct blueprint *blueprint, struct cw_error *err)
{
    const struct topology *topology = blueprint->routes->topology;
    struct number_list hosts = { 0 };
    bool ok = parse_hosts(blueprint->config.host.nodes, topology, REPEATS_DROPPED, &hosts, err) &&
              (hosts.count || fail_empty(err));
    for (size_t i = 0; ok && i < hosts.count; i++)
        blueprint->hosts.is_modelled[topology->nodes[hosts.items[i]].ordinal] = true;
    free(hosts.items);
    return ok || fail_within(err, NO_PLACE, "host.nodes");
}

/* Notes the fastest host's rate, and returns the most that can reach one after it has paused. */
static int64_t survey_links(struct blueprint *blueprint)
{
    const struct topology *topology = blueprint->routes->topology;
    int64_t most_headroom = 0;
    for (uint32_t i = 0; i < topology->n_hosts; i++) {
        uint32_t node = topology->hosts[i];
        int64_t rate = 0, headroom = 0;
        for (uint32_t p = 0; blueprint->hosts.is_modelled[i] && p < topology->nodes[node].n_ports;
             p++) {
            const struct link *link = &topology->links[topology_port(topology, node, p)->link];
            rate += link->rate;
            headroom += blueprint_bytes_after_pause(blueprint, link, node);
        }
        blueprint->network.host_rate = cw_max(blueprint->network.host_rate, rate);
        most_headroom = cw_max(most_headroom, headroom);
    }
    return most_headroom;
}

/* ---- Sizes ---- */

static double scale_of(const struct blueprint *blueprint)
{
    return (double)cw_min(cw_max(blueprint->network.host_rate, MIN_LINK_RATE), MAX_LINK_RATE) /
           REFERENCE_RATE;
}

static void derive(int64_t *setting, double value)
{
    if (*setting == CW_AUTO)
        *setting = llround(value);
}

static bool derive_buffer(struct blueprint *blueprint, int64_t headroom, struct cw_error *err)
{
    struct host_config *host = &blueprint->config.host;
    int64_t packet = blueprint_largest_packet(blueprint);
    double usual = fmax(BUFFER_BYTES * scale_of(blueprint), 16 * (double)packet);
    derive(&host->pause, PAUSE_SHARE * (host->buffer == CW_AUTO ? usual : (double)host->buffer));
    derive(&host->resume, RESUME_SHARE * (double)host->pause);
    int64_t least = blueprint->config.pfc ? host->pause + headroom : packet;
    derive(&host->buffer, fmax(usual, (double)least));
    if (host->buffer < least)
        return cw_fail(err, "host.buffer: %s is too small: %s needs %s; raise it%s",
                       format_exact(host->buffer, DIM_BYTES).text,
                       blueprint->config.pfc ? "host.pause plus what arrives after a pause"
                                             : "one packet",
                       format_exact(least, DIM_BYTES).text,
                       blueprint->config.pfc ? ", or lower host.pause" : "");
    if (host->resume > host->pause)
        return cw_fail(err, "host.resume (%s) is above host.pause (%s); lower it",
                       format_exact(host->resume, DIM_BYTES).text,
                       format_exact(host->pause, DIM_BYTES).text);
    return true;
}

static void derive_memory(struct blueprint *blueprint)
{
    struct host_config *host = &blueprint->config.host;
    double scale = scale_of(blueprint);
    derive(&host->pcie, PCIE_RATE * scale);
    derive(&host->memory, MEMORY_RATE * scale);
    derive(&host->credits, fmax(CREDITS * scale, CW_LINE_BYTES));
    blueprint->network.host_credits = host->credits;
    blueprint->hosts.memory = (struct memory_path){
        .pcie_rate = (double)host->pcie / BITS_PER_SECOND_IN_BYTE_PER_NS,
        .memory_rate = (double)host->memory / BITS_PER_SECOND_IN_BYTE_PER_NS,
        .credits = (double)host->credits,
        .latency = (double)host->latency / CW_NS,
        .contention = (double)host->contention / CW_NS,
        .period = host->cpu_period,
    };
}

/* ---- The CPU's load ---- */

static bool parse_load(const struct blueprint *blueprint, const char *text, double *demand,
                       struct cw_error *err)
{
    for (size_t i = 0; i < ARRAY_COUNT(named_loads); i++) {
        *demand = named_loads[i].demand * scale_of(blueprint);
        if (strcasecmp(text, named_loads[i].name) == 0)
            return true;
    }
    int64_t rate;
    if (!parse_quantity(text, DIM_RATE, 0, &rate, err))
        return cw_fail(err,
                       "'%.60s' is not a load; give 0, 1x, 2x, 3x, or bits per second, as "
                       "in 280G for 35 GB/s",
                       text);
    *demand = (double)rate / BITS_PER_SECOND_IN_BYTE_PER_NS;
    return true;
}

/* The first step is there from the start, with no load. */
static bool add_cpu_step(struct blueprint *blueprint, char *word, struct cw_error *err)
{
    struct memory_path *memory = &blueprint->hosts.memory;
    struct cpu_step step = { 0 };
    const char *load = strsep(&word, "@");
    if (!parse_load(blueprint, load, &step.demand, err) ||
        (word && !parse_quantity(word, DIM_TIME, 0, &step.from, err)))
        return false;
    if (memory->n_steps > 1 && step.from <= memory->steps[memory->n_steps - 1].from)
        return cw_fail(err, "each load must start after the one before, as in '3x 0@500us 2x@1ms'");
    if (step.from >= memory->period)
        return cw_fail(err, "a load starts at %s, which is not within host.cpu_period",
                       format_exact(step.from, DIM_TIME).text);
    if (memory->n_steps > MAX_CPU_STEPS)
        return cw_fail(err, "give at most %d loads", MAX_CPU_STEPS);
    memory->steps[memory->n_steps++] = step;
    return true;
}

static bool parse_cpu(struct blueprint *blueprint, struct cw_error *err)
{
    struct memory_path *memory = &blueprint->hosts.memory;
    memory->steps = calloc(MAX_CPU_STEPS + 1, sizeof *memory->steps);
    memory->n_steps = 1;
    char *copy = strdup(blueprint->config.host.cpu), *rest = NULL;
    if (!memory->steps || !copy) {
        free(copy);
        return fail_no_memory(err);
    }
    char *word = strtok_r(copy, SEPARATORS, &rest);
    bool ok = word || fail_empty(err);
    for (; ok && word; word = strtok_r(NULL, SEPARATORS, &rest))
        ok = add_cpu_step(blueprint, word, err);
    free(copy);
    return ok || fail_within(err, NO_PLACE, "host.cpu");
}

/* ---- The whole ---- */

static void warn_of_unused(const struct sim_config *config, struct notes *warnings)
{
    for (const struct cw_param *param = sim_params; param->name; param++) {
        struct sim_config defaults;
        struct short_text given, usual;
        struct cw_error ignored;
        if (strncmp(param->name, "host.", strlen("host.")) == 0 &&
            param_set(param, &defaults, param->preset, &ignored) &&
            strcmp(param_get(param, config, &given), param_get(param, &defaults, &usual)) != 0)
            notes_add(warnings, NO_PLACE, "%s has no effect without the host model; set host=on",
                      param->name);
    }
}

bool host_plan_derive(struct blueprint *blueprint, struct notes *warnings, struct cw_error *err)
{
    const struct sim_config *config = &blueprint->config;
    if (!config->host.on) {
        warn_of_unused(config, warnings);
        return true;
    }
    if (config->pfc && config->pause_lapse)
        return cw_fail(err, "host=on needs pauses that hold; set compat.pause_lapse=0");
    blueprint->hosts.is_modelled = calloc(blueprint->routes->topology->n_hosts, sizeof(bool));
    if (!blueprint->hosts.is_modelled)
        return fail_no_memory(err);
    if (!choose_hosts(blueprint, err) || !derive_buffer(blueprint, survey_links(blueprint), err))
        return false;
    derive_memory(blueprint);
    return parse_cpu(blueprint, err);
}

void host_plan_free(struct host_plan *plan)
{
    free(plan->is_modelled);
    free(plan->memory.steps);
}
