/* Fabrics whose owners have published their design. Smaller ones keep the ratios between tiers. */
#include <math.h>

#include "fabric/clos.h"
#include "fabric/design.h"

#define GBPS INT64_C(1000000000)
#define LINE_RATE (400 * GBPS)
#define RATIO_TOLERANCE 0.02

/* clang-format off */
#define COMMON_KEYS                                                                                \
    { DELAY_KEY(delay), .preset = "1us", .help = "delay of every link" }, SERVER_KEYS("8")
/* clang-format on */
#define COMMON_ASSUMPTIONS "Link delays and NVLink are this program's defaults."

/* Whole cables at the line rate if they come close to `capacity`, or else slower ones. */
static struct uplinks uplinks_of(double capacity)
{
    double exact = capacity / LINE_RATE;
    if (fabs(round(exact) - exact) <= RATIO_TOLERANCE * exact)
        return (struct uplinks){ llround(exact), LINE_RATE };
    return (struct uplinks){ llround(ceil(exact)),
                             llround(capacity / ceil(exact) / 1e6) * 1000000 };
}

static struct clos clos_of(const struct design *design)
{
    return (struct clos){ .gpus_per_server = design->gpus_per_server,
                          .rails = design->gpus_per_server,
                          .ports = 1,
                          .planes = 1,
                          .rate = LINE_RATE,
                          .delay = design->delay };
}

static const struct cw_param meta_params[] = {
    { PORTS_KEY(pods), .preset = "8", .help = "pods, oversubscribed 7:1 between them" },
    { PORTS_KEY(racks), .preset = "192", .help = "racks in a pod, each with 2 servers" },
    COMMON_KEYS,
    { 0 },
};

static bool build_meta(const struct design *design, struct topology *topology, struct cw_error *err)
{
    struct clos clos = clos_of(design);
    clos.rails = 1;
    clos.leaf_servers = 2;
    clos.servers = design->pods * design->racks * clos.leaf_servers;
    clos.pod_groups = design->racks;
    clos.spines = clos.leaf_servers * clos.gpus_per_server;
    clos.leaf = (struct uplinks){ clos.spines, LINE_RATE };
    clos.spine = uplinks_of((double)(design->racks * LINE_RATE) / 7);
    clos.cores = clos.spine.count;
    return clos_build(&clos, topology, err);
}

static const struct cw_param hpn_params[] = {
    { PORTS_KEY(pods), .preset = "1", .help = "pods, oversubscribed 15:1 at the spines" },
    { PORTS_KEY(segments), .preset = "15", .help = "segments in a pod" },
    { PORTS_KEY(leaf_servers), .preset = "128", .help = "servers in a segment" },
    COMMON_KEYS,
    { 0 },
};

static bool build_hpn(const struct design *design, struct topology *topology, struct cw_error *err)
{
    struct clos clos = clos_of(design);
    clos.ports = clos.planes = 2;
    clos.rate = LINE_RATE / 2;
    clos.leaf_servers = design->leaf_servers;
    clos.servers = design->pods * design->segments * clos.leaf_servers;
    clos.pod_groups = design->segments;
    clos.leaf = uplinks_of((double)(clos.leaf_servers * LINE_RATE) * 60 / 128);
    clos.spines = clos.leaf.count;
    clos.spine = uplinks_of((double)(design->segments * clos.rails) * (double)clos.leaf.rate / 15);
    clos.cores = clos.spine.count;
    return clos_build(&clos, topology, err);
}

static const struct cw_param superpod_params[] = {
    { KEY(servers, CW_PARAM_COUNT), .preset = "128", .min = "1", .max = "1048576",
      .help = "servers in all" },
    { PORTS_KEY(leaf_servers), .preset = "32",
      .help = "servers in a unit, and half the ports of a switch; a power of two" },
    COMMON_KEYS,
    { 0 },
};

static int64_t power_of_two_from(int64_t count)
{
    int64_t power = 1;
    while (power < count)
        power *= 2;
    return power;
}

static bool build_superpod(const struct design *design, struct topology *topology,
                           struct cw_error *err)
{
    struct clos clos = clos_of(design);
    int64_t half = clos.leaf_servers = design->leaf_servers;
    if (half != power_of_two_from(half) || half < clos.rails)
        return cw_fail(err, "leaf_servers must be a power of two, and at least gpus_per_server");
    int64_t units = divide_up(design->servers, half), leaves = units * clos.rails;
    clos.servers = design->servers;
    clos.leaf = clos.spine = (struct uplinks){ half, LINE_RATE };
    /* Two tiers do while a spine has a port for every leaf. */
    bool has_cores = leaves > 2 * half;
    clos.pod_groups = has_cores ? half / clos.rails : units;
    clos.spines = has_cores ? half : power_of_two_from(divide_up(leaves, 2));
    clos.cores = half * power_of_two_from(divide_up(units, 2 * clos.pod_groups));
    if (clos.cores > half * half)
        return cw_fail(err, "three tiers of such switches cannot join so many servers; raise "
                            "leaf_servers");
    return clos_build(&clos, topology, err);
}

const struct generator generator_meta_24k = {
    { "meta-24k", "Meta's RoCE cluster of 24,576 GPUs: three tiers, 7:1 between pods",
      "meta-24k:pods=2,racks=7", meta_params },
    build_meta,
    "A pod has a spine for each GPU of a rack, and each spine has one cable to every core. "
    "Where 400G cables miss 7:1 by over 2%, they are slowed to meet it. The spines' deep "
    "buffers are not part of the topology. " COMMON_ASSUMPTIONS,
};

const struct generator generator_alibaba_hpn = {
    { "alibaba-hpn", "Alibaba's HPN pod of 15,360 GPUs: 8 rails, 2 planes, 2 x 200G NICs",
      "alibaba-hpn:segments=2,leaf_servers=8", hpn_params },
    build_hpn,
    "The spare servers are left out. Cores exist only between several pods; each spine has one "
    "cable to every core of its plane. Where 400G cables miss a published ratio by over 2%, "
    "they are slowed to meet it. " COMMON_ASSUMPTIONS,
};

const struct generator generator_dgx_superpod = {
    { "dgx-superpod", "NVIDIA's DGX SuperPOD: 8 rails at 400G, non-blocking",
      "dgx-superpod:servers=64", superpod_params },
    build_superpod,
    "With three tiers, a pod has as many leaves and spines as a switch has uplinks, and its "
    "spines take the cores in turn. Sizes between the published ones get the spines or cores "
    "of the next larger. Its InfiniBand links are simulated as Ethernet. " COMMON_ASSUMPTIONS,
};
