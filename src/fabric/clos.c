#include "fabric/clos.h"

#include "fabric/design.h"

struct layout {
    int64_t group_leaves, pods;
    int64_t hosts, leaves, spines, cores; /* in all, and numbered in this order */
};

static struct layout layout_of(const struct clos *clos)
{
    int64_t groups = divide_up(clos->servers, clos->leaf_servers);
    int64_t pods = divide_up(groups, clos->pod_groups), group_leaves = clos->rails * clos->ports;
    return (struct layout){ .group_leaves = group_leaves,
                            .pods = pods,
                            .hosts = clos->servers * clos->gpus_per_server,
                            .leaves = groups * group_leaves,
                            .spines = pods * clos->planes * clos->spines,
                            .cores = pods > 1 ? clos->planes * clos->cores : 0 };
}

static bool link_hosts(const struct clos *clos, const struct layout *layout,
                       struct topology *topology, struct cw_error *err)
{
    for (int64_t host = 0; host < layout->hosts; host++) {
        int64_t group = host / clos->gpus_per_server / clos->leaf_servers;
        int64_t leaf = group * layout->group_leaves + host % clos->rails * clos->ports;
        for (int64_t port = 0; port < clos->ports; port++)
            if (!add_cable(topology, host, layout->hosts + leaf + port, clos->rate, clos->delay,
                           err))
                return false;
    }
    return true;
}

static bool link_leaves(const struct clos *clos, const struct layout *layout,
                        struct topology *topology, struct cw_error *err)
{
    for (int64_t leaf = 0; leaf < layout->leaves; leaf++) {
        int64_t pod = leaf / layout->group_leaves / clos->pod_groups;
        int64_t first_spine = layout->hosts + layout->leaves +
                              (pod * clos->planes + leaf % clos->planes) * clos->spines;
        for (int64_t i = 0; i < clos->leaf.count; i++)
            if (!add_cable(topology, layout->hosts + leaf,
                           first_spine + i * clos->spines / clos->leaf.count, clos->leaf.rate,
                           clos->delay, err))
                return false;
    }
    return true;
}

static bool link_spines(const struct clos *clos, const struct layout *layout,
                        struct topology *topology, struct cw_error *err)
{
    int64_t first_spine = layout->hosts + layout->leaves;
    for (int64_t spine = 0; spine < layout->spines; spine++) {
        int64_t plane = spine / clos->spines % clos->planes;
        int64_t first_core = first_spine + layout->spines + plane * clos->cores +
                             spine % clos->spines * clos->spine.count % clos->cores;
        for (int64_t i = 0; i < clos->spine.count; i++)
            if (!add_cable(topology, first_spine + spine, first_core + i, clos->spine.rate,
                           clos->delay, err))
                return false;
    }
    return true;
}

bool clos_build(const struct clos *clos, struct topology *topology, struct cw_error *err)
{
    struct layout layout = layout_of(clos);
    int64_t switches = layout.leaves + layout.spines + layout.cores;
    int64_t leaf_hosts =
        cw_min(clos->leaf_servers, clos->servers) * clos->gpus_per_server / clos->rails;
    if (!topology_check_size(layout.hosts, switches, 0, err) ||
        !check_ports(leaf_hosts + clos->leaf.count, "leaf", err))
        return false;
    int64_t links = layout.hosts * clos->ports + layout.leaves * clos->leaf.count +
                    (layout.cores ? layout.spines * clos->spine.count : 0);
    return (!layout.spines ||
            check_ports(layout.leaves * clos->leaf.count / layout.spines, "spine", err)) &&
           add_numbered_nodes(topology, layout.hosts, switches, links, err) &&
           link_hosts(clos, &layout, topology, err) && link_leaves(clos, &layout, topology, err) &&
           (!layout.cores || link_spines(clos, &layout, topology, err));
}
