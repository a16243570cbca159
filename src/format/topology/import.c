#include "format/topology/import.h"

#include <string.h>

#include "base/param.h"
#include "fabric/servers.h"

#define USUAL_RATE INT64_C(100000000000)
#define USUAL_DELAY CW_US

#define FIELD(member) .offset = offsetof(struct import_config, member)

/* clang-format off */
const struct cw_param import_params[] = {
    { "import.rate", CW_PARAM_RATE, FIELD(rate), .preset = "auto", .min = "1M", .max = "100T",
      .help = "rate of a link for which the file has none; auto: 100G" },
    { "import.uplink_rate", CW_PARAM_RATE, FIELD(uplink_rate), .preset = "auto", .min = "1M",
      .max = "100T", .help = "the same between two switches; auto: import.rate" },
    { "import.delay", CW_PARAM_TIME, FIELD(delay), .preset = "auto", .max = "10s",
      .help = "delay of a link for which the file has none; auto: 1us" },
    { "import.oversubscription", CW_PARAM_REAL, FIELD(oversubscription), .preset = "auto",
      .min = "0.001", .max = "4096",
      .help = "of each leaf in a Slurm file, which lists no cables; auto: 1" },
    { "import.hosts", CW_PARAM_TEXT, FIELD(hosts), .preset = "",
      .help = "names of the hosts, such as gpu*,srv?; all other nodes are switches" },
    { "import.skip", CW_PARAM_TEXT, FIELD(skip), .preset = "",
      .help = "names of nodes to leave out with their links, such as *mgmt*,ufm?" },
    { "import.gpus_per_server", CW_PARAM_COUNT, FIELD(gpus_per_server), .preset = "auto",
      .min = "1", .max = "4096",
      .help = "hosts in a row that share a server, or the GPUs of each node in a Slurm file; "
              "auto: as in the file" },
    { "import.nvlink_rate", CW_PARAM_RATE, FIELD(nvlink_rate), .preset = "auto", .max = "100T",
      .help = "what a GPU can send inside its server; 0: no NVLink; auto: as in the file, or "
              DEFAULT_NVLINK_RATE },
    { "import.nvlink_delay", CW_PARAM_TIME, FIELD(nvlink_delay), .preset = "auto", .max = "10s",
      .help = "delay between two GPUs of a server; auto: as in the file, or "
              DEFAULT_NVLINK_DELAY },
    { 0 },
};
/* clang-format on */

struct import import_start(const struct import_config *config, struct topology *topology,
                           const char *path, struct notes *warnings)
{
    return (struct import){ .config = config,
                            .topology = topology,
                            .file = { .file = path },
                            .warnings = warnings,
                            .nvlink_rate = CW_AUTO,
                            .nvlink_delay = CW_AUTO };
}

int64_t import_rate(struct import *import, bool between_switches)
{
    const struct import_config *config = import->config;
    if (between_switches && config->uplink_rate != CW_AUTO) {
        import->used[IMPORT_UPLINK_RATE] = true;
        return config->uplink_rate;
    }
    import->used[IMPORT_RATE] = true;
    return config->rate == CW_AUTO ? USUAL_RATE : config->rate;
}

bool import_link(struct import *import, struct link link, struct cw_error *err)
{
    const struct import_config *config = import->config;
    const struct node *nodes = import->topology->nodes;
    if (link.rate == CW_AUTO) {
        bool is_uplink = nodes[link.a].is_switch && nodes[link.b].is_switch;
        link.rate = import_rate(import, is_uplink);
        import->n_assumed_rates +=
            config->rate == CW_AUTO && (!is_uplink || config->uplink_rate == CW_AUTO);
    }
    if (link.delay == CW_AUTO) {
        import->used[IMPORT_DELAY] = true;
        link.delay = config->delay == CW_AUTO ? USUAL_DELAY : config->delay;
        import->n_assumed_delays += config->delay == CW_AUTO;
    }
    return topology_add_link(import->topology, link, err);
}

static void tell_assumed(const struct import *import, uint32_t count, const char *what,
                         struct short_text value)
{
    if (count)
        notes_add(import->warnings, import->file,
                  "no %s for %s of %s links: assumed %s; change it with --set import.%s=VALUE",
                  what, format_rounded(count, DIM_COUNT).text,
                  format_rounded(import->topology->n_links, DIM_COUNT).text, value.text, what);
}

void import_tell_assumptions(const struct import *import)
{
    tell_assumed(import, import->n_assumed_rates, "rate", format_exact(USUAL_RATE, DIM_RATE));
    tell_assumed(import, import->n_assumed_delays, "delay", format_exact(USUAL_DELAY, DIM_TIME));
}

bool import_servers(struct import *import, struct cw_error *err)
{
    const struct import_config *config = import->config;
    if (config->gpus_per_server != CW_AUTO && !import->used[IMPORT_GPUS_PER_SERVER] &&
        !servers_group(import->topology, config->gpus_per_server, err))
        return false;
    import->used[IMPORT_GPUS_PER_SERVER] = true;
    if (!servers_count(import->topology))
        return true;

    import->used[IMPORT_NVLINK_RATE] = import->used[IMPORT_NVLINK_DELAY] = true;
    int64_t rate = config->nvlink_rate == CW_AUTO ? import->nvlink_rate : config->nvlink_rate;
    cw_time delay = config->nvlink_delay == CW_AUTO ? import->nvlink_delay : config->nvlink_delay;
    if (rate == CW_AUTO)
        notes_add(import->warnings, import->file,
                  "no NVLink rate for the servers: assumed " DEFAULT_NVLINK_RATE
                  "; change it with --set import.nvlink_rate=VALUE, or 0 for none");
    return (rate != CW_AUTO || parse_quantity(DEFAULT_NVLINK_RATE, DIM_RATE, 0, &rate, err)) &&
           (delay != CW_AUTO || parse_quantity(DEFAULT_NVLINK_DELAY, DIM_TIME, 0, &delay, err)) &&
           servers_set_nvlink(import->topology, rate, delay, err);
}

void import_tell_unused(const struct import *import)
{
    for (size_t key = 0; key < N_IMPORT_KEYS; key++) {
        const struct cw_param *param = &import_params[key];
        struct short_text scratch;
        if (!import->used[key] &&
            strcmp(param_get(param, import->config, &scratch), param->preset) != 0)
            notes_add(import->warnings, import->file, "%s has no effect on this topology",
                      param->name);
    }
}
