#include "run/steering.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "format/steering.h"

/* Such NICs count their destination ports up, and only a flow can be given its own. */
static bool check_nics(const struct inputs *inputs, struct cw_error *err)
{
    return !inputs->sim.ns3_ports || !workload_has_jobs(inputs->workload) ||
           cw_fail(err, "jobs cannot be steered with compat.ns3_ports; turn it off");
}

bool inputs_steer(struct inputs *inputs, struct steered_list *connections,
                  struct steer_outcome *outcome, struct cw_error *err)
{
    if (tenants_filter_sports(inputs->sim.tenants))
        return fail_at(err, (struct place){ .file = inputs->run.tenants },
                       "steering may choose any source port from 49152 on, but an ACL here tells "
                       "them apart; widen its sport");
    return check_nics(inputs, err) && list_connections(inputs->workload, connections, err) &&
           steer(&inputs->routes, sim_hashing(&inputs->sim), connections, outcome, err);
}

static bool has_piped_flows(const struct inputs *inputs)
{
    struct stat status;
    return stat(inputs->run.flows, &status) == 0 && !S_ISREG(status.st_mode);
}

/* After its connections were listed. */
static bool restart_workload(struct inputs *inputs, struct cw_error *err)
{
    return workload_has_jobs(inputs->workload) || inputs_load_workload(inputs, err);
}

static bool plan_ports(struct inputs *inputs, struct port_table *ports, struct cw_error *err)
{
    struct steer_outcome outcome;
    const struct steered *repeated;
    if (has_piped_flows(inputs))
        return fail_at(err, place_of_key(&inputs->settings, "ports"),
                       "steering reads the flows twice, which a pipe cannot give; save them first");
    return inputs_steer(inputs, &ports->rows, &outcome, err) &&
           port_table_index(ports, &repeated, err) && restart_workload(inputs, err) &&
           settings_put(&inputs->sources, "ports", "auto", NO_PLACE, err);
}

/* With another hash, seed or wiring, planned ports are no better than random ones. */
static bool check_paths(const struct inputs *inputs, const struct port_table *ports,
                        const struct steered_list *connections, struct cw_error *err)
{
    int64_t n_astray = 0;
    for (size_t i = 0; i < connections->count; i++) {
        struct five_tuple tuple = steered_tuple(&connections->items[i]);
        const struct steered *row = port_table_find(ports, &connections->items[i]);
        uint32_t planned = row ? ports->paths[row - ports->rows.items] : 0;
        if (!planned || connections->items[i].pinned)
            continue;
        struct fabric_path path;
        tuple.sport = row->sport;
        hash_trace(&inputs->routes, sim_hashing(&inputs->sim), tuple, &path);
        char *text = format_path(&inputs->topology, &path);
        if (!text)
            return fail_no_memory(err);
        n_astray += path_checksum(text) != planned;
        free(text);
    }
    if (n_astray)
        notes_add(inputs->warnings, (struct place){ .file = inputs->run.ports },
                  "%s of the %s connections will not take the path given here; steer with the "
                  "same topology, hash and seed, or give --ports auto",
                  format_rounded(n_astray, DIM_COUNT).text,
                  format_rounded((int64_t)connections->count, DIM_COUNT).text);
    return true;
}

/* Ports that were planned for other traffic would otherwise do nothing, unnoticed. */
static bool check_fit(struct inputs *inputs, const struct port_table *ports, struct cw_error *err)
{
    struct place file = { .file = inputs->run.ports };
    struct steered_list connections = { 0 };
    size_t n_served = 0;
    bool ok = list_connections(inputs->workload, &connections, err) &&
              check_paths(inputs, ports, &connections, err);
    for (size_t i = 0; i < connections.count; i++)
        n_served += connections.items[i].pinned || port_table_find(ports, &connections.items[i]);
    free(connections.items);
    if (!ok || connections.count > MAX_STEERED)
        return ok && restart_workload(inputs, err);
    if (!n_served)
        return fail_at(
            err, file,
            "no row names a connection of this run; steer with the same topology, traffic "
            "and seed, or give --ports auto");
    if (n_served < connections.count)
        notes_add(inputs->warnings, file,
                  "%s of the %s connections have no row here, and are not steered",
                  format_rounded((int64_t)(connections.count - n_served), DIM_COUNT).text,
                  format_rounded((int64_t)connections.count, DIM_COUNT).text);
    return restart_workload(inputs, err);
}

static bool load_ports(struct inputs *inputs, struct port_table *ports, struct cw_error *err)
{
    const char *path = inputs->run.ports;
    if (!read_ports(path, &inputs->routes, ports, inputs->warnings, err))
        return fail_reading(inputs, "ports", path, err);
    if (inputs->only_job)
        return true; /* the run of all jobs has checked it */
    return check_nics(inputs, err) && (has_piped_flows(inputs) || check_fit(inputs, ports, err)) &&
           note_source_file(inputs, "ports", path, err);
}

bool inputs_use_ports(struct inputs *inputs, struct cw_error *err)
{
    if (!*inputs->run.ports || is_listed(inputs->run.ports, "none"))
        return true;
    struct port_table ports = { 0 };
    bool ok =
        (is_listed(inputs->run.ports, "auto") ? plan_ports : load_ports)(inputs, &ports, err) &&
        workload_use_ports(&inputs->workload, &ports, err);
    port_table_free(&ports);
    return ok;
}

void inputs_warn_of_other_seeds(const struct inputs *inputs, struct notes *warnings)
{
    const char *path = inputs->run.ports;
    const struct hash_recipe *hash = &inputs->sim.hash;
    bool is_drawn = hash->seed == CW_AUTO && !*inputs->run.hash_switches &&
                    (hash->profile == HASH_IDEAL || hash->profile == HASH_LINUX);
    if (is_drawn && *path && !is_listed(path, "none|auto"))
        notes_add(warnings, (struct place){ .file = path },
                  "each seed draws other hashes, so these ports steer one seed at most; give "
                  "--ports auto or --seeds 1");
}
