/* Two-tier fabrics of GPU servers. They are one design, and differ in their defaults. */
#include <inttypes.h>
#include <math.h>

#include "fabric/clos.h"
#include "fabric/design.h"

/* clang-format off */
#define TWO_TIER_KEYS(servers_on_leaf, port_rate)                                                  \
    { KEY(servers, CW_PARAM_COUNT), .preset = "16", .min = "1", .max = "1048576",                  \
      .help = "servers in all" },                                                                  \
    { PORTS_KEY(leaf_servers), .preset = (servers_on_leaf),                                        \
      .help = "servers that share a set of leaves" },                                              \
    { KEY(spines, CW_PARAM_COUNT), .preset = "auto", .max = "4096",                                \
      .help = "spines in each plane; 0: none; auto: as oversubscription implies" },                \
    { PORTS_KEY(cables), .preset = "1", .help = "parallel cables from a leaf to each spine" },     \
    { RATE_KEY(rate), .preset = (port_rate), .help = "rate of each port of a NIC" },               \
    { RATE_KEY(uplink_rate), .preset = "auto",                                                     \
      .help = "rate from leaf to spine; auto: as spines and oversubscription imply, or else rate" },\
    { OVERSUBSCRIPTION_KEY, .preset = "auto",                                                      \
      .help = "capacity of a leaf's hosts over that of its uplinks; auto: 1, unless spines is set" },\
    { DELAY_KEY(delay), .preset = "1us", .help = "delay of every link" },                          \
    SERVER_KEYS("8")
/* clang-format on */

static const struct cw_param rail_params[] = {
    TWO_TIER_KEYS("32", "400G"),
    { PORTS_KEY(rails), .preset = "auto",
      .help = "leaves over which a server's GPUs are spread; auto: one for each GPU" },
    { 0 },
};

static const struct cw_param multi_plane_params[] = {
    TWO_TIER_KEYS("4", "200G"),
    { PORTS_KEY(planes), .preset = "2", .help = "networks that share no switch" },
    { PORTS_KEY(ports), .preset = "auto",
      .help = "ports of a NIC, each in another plane; auto: one in every plane" },
    { PORTS_KEY(rails), .preset = "auto",
      .help = "sets of leaves over which a server's GPUs are spread; auto: planes / ports" },
    { 0 },
};

static const struct cw_param dual_homed_params[] = {
    TWO_TIER_KEYS("4", "200G"),
    { PORTS_KEY(rails), .preset = "1",
      .help = "pairs of leaves over which a server's GPUs are spread" },
    { 0 },
};

static bool choose_spines(const struct design *design, struct clos *clos, struct cw_error *err)
{
    int64_t leaf_hosts =
        cw_min(design->leaf_servers, design->servers) * design->gpus_per_server / clos->rails;
    double demand = (double)leaf_hosts * (double)design->rate / (double)design->cables;
    bool has_ratio = design->oversubscription != CW_AUTO;
    double capacity = has_ratio ? demand / design->oversubscription : demand;
    clos->leaf.rate = given_or(design->uplink_rate, design->rate);
    clos->spines = design->spines;
    if (design->spines == CW_AUTO &&
        !derive_count(capacity / (double)clos->leaf.rate, "spines", &clos->spines, err))
        return false;
    if (!clos->spines)
        return !has_ratio || cw_fail(err, "spines=0 leaves no uplinks; drop oversubscription");
    if (has_ratio && design->spines != CW_AUTO && design->uplink_rate == CW_AUTO)
        clos->leaf.rate = llround(fmin(capacity / (double)clos->spines, 0x1p62));
    clos->leaf.count = clos->spines * design->cables;
    return check_ratio(design, demand / ((double)clos->spines * (double)clos->leaf.rate), err);
}

/* `clos` has its rails, ports and planes. */
static bool build_two_tiers(const struct design *design, struct clos clos,
                            struct topology *topology, struct cw_error *err)
{
    if (design->gpus_per_server % clos.rails)
        return cw_fail(err,
                       "%" PRId64 " GPUs do not spread evenly over %" PRId64
                       " rails; make gpus_per_server a multiple of that",
                       design->gpus_per_server, clos.rails);
    clos.servers = clos.pod_groups = design->servers;
    clos.gpus_per_server = design->gpus_per_server;
    clos.leaf_servers = design->leaf_servers;
    clos.rate = design->rate;
    clos.delay = design->delay;
    return choose_spines(design, &clos, err) && clos_build(&clos, topology, err);
}

static bool build_rail(const struct design *design, struct topology *topology, struct cw_error *err)
{
    int64_t rails = given_or(design->rails, design->gpus_per_server);
    return build_two_tiers(design, (struct clos){ .rails = rails, .ports = 1, .planes = 1 },
                           topology, err);
}

static bool build_multi_plane(const struct design *design, struct topology *topology,
                              struct cw_error *err)
{
    struct clos clos = { .ports = given_or(design->ports, design->planes),
                         .planes = design->planes };
    if (clos.planes % clos.ports)
        return cw_fail(err, "ports=%" PRId64 " does not divide planes=%" PRId64 "; change one",
                       clos.ports, clos.planes);
    int64_t least_rails = clos.planes / clos.ports;
    clos.rails = given_or(design->rails, least_rails);
    if (clos.rails % least_rails)
        return cw_fail(err,
                       "these rails do not fill the planes evenly; give a multiple of %" PRId64,
                       least_rails);
    return build_two_tiers(design, clos, topology, err);
}

static bool build_dual_homed(const struct design *design, struct topology *topology,
                             struct cw_error *err)
{
    return build_two_tiers(design, (struct clos){ .rails = design->rails, .ports = 2, .planes = 1 },
                           topology, err);
}

const struct generator generator_rail = {
    { "rail", "rail-optimised: GPU i of every server is on leaf i; spines=0 is rail-only",
      "rail:servers=16,gpus_per_server=8", rail_params },
    build_rail,
    NULL,
};

const struct generator generator_multi_plane = {
    { "multi-plane", "GPU servers on several leaf-spine networks that share no switch",
      "multi-plane:servers=16,planes=4,rate=100G", multi_plane_params },
    build_multi_plane,
    NULL,
};

const struct generator generator_dual_homed = {
    { "dual-homed", "GPU servers with each NIC on two leaves, under common spines",
      "dual-homed:servers=16", dual_homed_params },
    build_dual_homed,
    NULL,
};
