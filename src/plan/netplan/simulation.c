#include "plan/netplan/simulation.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/suggest.h"
#include "fabric/link_name.h"

#define HOST_DELAY CW_US
#define LARGEST_BUFFER 100e9

struct builder {
    const struct netplan *plan;
    struct np_simulation *simulation;
    struct np_router router;
    uint32_t *switches; /* by node; 0 if it is left out, since the hosts come first */
    uint32_t *distances;
    cw_time round_trip;
    struct cw_error *err;
};

static uint32_t vpc_of(const struct builder *builder, const struct np_demand *demand, int end)
{
    return builder->plan->subnets[end ? demand->to : demand->from].node;
}

static bool add_job(struct builder *builder, const struct np_demand *demand,
                    const struct np_outcome *outcome)
{
    struct np_simulation *simulation = builder->simulation;
    struct topology *topology = &simulation->topology;
    uint32_t first = topology->n_nodes;
    if (!outcome->n_ways || outcome->ways[0].n_relays || demand->from == NP_INTERNET ||
        demand->to == NP_INTERNET)
        return fail_at(builder->err, demand->place,
                       "%s has a job, so it needs a path between two subnets that passes only "
                       "transit routers; see `closwork netplan check`",
                       demand->name);
    if (strpbrk(demand->name, ",;=.+/ "))
        return fail_at(builder->err, demand->place,
                       "'%s' names a job, so it may hold no blank and none of , ; = . + /",
                       demand->name);
    for (int64_t i = 0; i < 2 * demand->hosts; i++) {
        const char *name = np_format(&simulation->arena, "%s.%" PRId64, demand->name, i);
        if (!name)
            return fail_no_memory(builder->err);
        if (!topology_add_node(topology, name, false, builder->err))
            return fail_within(builder->err, demand->place, NULL);
    }
    for (int end = 0; end < 2; end++)
        builder->switches[vpc_of(builder, demand, end)] = NP_NONE;
    const char *spec =
        np_format(&simulation->arena, "%s%cname=%s,hosts=%s-%s,class=%" PRId64, demand->job,
                  strchr(demand->job, ':') ? ',' : ':', demand->name, topology->nodes[first].name,
                  topology->nodes[topology->n_nodes - 1].name, demand->traffic_class);
    simulation->jobs[simulation->n_jobs++] = spec;
    simulation->classes |= 1U << demand->traffic_class;
    builder->round_trip = cw_max(builder->round_trip, 2 * outcome->latency);
    return spec || fail_no_memory(builder->err);
}

static bool add_switches(struct builder *builder)
{
    struct topology *topology = &builder->simulation->topology;
    for (uint32_t i = 0; i < builder->plan->n_nodes; i++) {
        const struct np_node *node = &builder->plan->nodes[i];
        if (!builder->switches[i] && !(node->is_router && node->links.count))
            continue;
        builder->switches[i] = topology->n_nodes;
        if (!topology_add_node(topology, node->name, true, builder->err))
            return fail_within(builder->err, node->place, NULL);
    }
    return true;
}

static bool is_kept(const struct builder *builder, const struct np_link *link)
{
    return builder->switches[link->ends[0]] && builder->switches[link->ends[1]];
}

static bool add_links(struct builder *builder, struct notes *warnings)
{
    const struct netplan *plan = builder->plan;
    struct np_simulation *simulation = builder->simulation;
    uint32_t host = 0;
    for (const struct np_demand *demand = plan->demands; demand < plan->demands + plan->n_demands;
         demand++) {
        for (int64_t i = 0; *demand->job && i < 2 * demand->hosts; i++) {
            struct link cable = { host++,
                                  builder->switches[vpc_of(builder, demand, i >= demand->hosts)],
                                  demand->host_rate, HOST_DELAY, 0 };
            if (!topology_add_link(&simulation->topology, cable, builder->err))
                return fail_within(builder->err, demand->place, NULL);
        }
    }
    for (const struct np_link *link = plan->links; link < plan->links + plan->n_links; link++) {
        struct link cable = { builder->switches[link->ends[0]], builder->switches[link->ends[1]],
                              link->rate, link->delay, 0 };
        if (!is_kept(builder, link))
            continue;
        if (!topology_add_link(&simulation->topology, cable, builder->err))
            return fail_within(builder->err, link->place, NULL);
        double in_flight = (double)link->rate / 8 * (double)builder->round_trip / CW_SECOND;
        simulation->buffer = cw_max(simulation->buffer, (int64_t)fmin(in_flight, LARGEST_BUFFER));
        if (link->has_qos && !simulation->qos)
            simulation->qos = link;
        if (link->has_qos &&
            memcmp(link->weights, simulation->qos->weights, sizeof link->weights) != 0)
            notes_add(warnings, link->place,
                      "a simulation has one set of weights, so %s gets the `qos` of %s", link->name,
                      simulation->qos->name);
    }
    return topology_finish(&simulation->topology, builder->err);
}

static cw_time detection_of(const struct np_link *link, struct np_outage outage)
{
    return outage.without_bfd ? link->hold_time : np_detection(link);
}

static void fail_link(struct builder *builder, uint32_t index, struct np_outage outage)
{
    const struct np_link *links = builder->plan->links, *link = &links[index];
    uint32_t a = link->ends[0], b = link->ends[1], cable = 0;
    for (uint32_t i = 0; i < index; i++)
        cable += (links[i].ends[0] == a && links[i].ends[1] == b) ||
                 (links[i].ends[0] == b && links[i].ends[1] == a);
    builder->router.failure = (struct np_failure){ NP_LINK_DOWN, index };
    builder->simulation->detection = detection_of(link, outage);
    const struct topology *topology = &builder->simulation->topology;
    struct named_link cables = { builder->switches[a], builder->switches[b], ANY_CABLE };
    for (uint32_t i = 0; i < topology->nodes[cables.from].n_ports; i++)
        if (named_link_has(topology, cables, i) && cable-- == 0)
            builder->simulation->fault =
                np_format(&builder->simulation->arena, "link-down:link=%s,at=%s",
                          link_name_of(topology, topology->nodes[cables.from].first_port + i).text,
                          format_exact(outage.at, DIM_TIME).text);
}

static void fail_router(struct builder *builder, uint32_t index, struct np_outage outage)
{
    const struct np_node *node = &builder->plan->nodes[index];
    struct np_simulation *simulation = builder->simulation;
    for (uint32_t i = 0; i < node->links.count; i++) {
        const struct np_link *link = &builder->plan->links[node->links.items[i]];
        if (is_kept(builder, link))
            simulation->detection = cw_max(simulation->detection, detection_of(link, outage));
    }
    builder->router.failure = (struct np_failure){ NP_ROUTER_DOWN, index };
    simulation->fault = np_format(&simulation->arena, "switch-down:switch=%s,at=%s", node->name,
                                  format_exact(outage.at, DIM_TIME).text);
}

static bool add_fault(struct builder *builder, struct np_outage outage)
{
    const struct netplan *plan = builder->plan;
    struct suggestion suggestion = { .typed = outage.name };
    for (uint32_t i = 0; i < plan->n_links + plan->n_nodes; i++) {
        bool is_link = i < plan->n_links;
        uint32_t index = is_link ? i : i - plan->n_links;
        if (is_link ? !is_kept(builder, &plan->links[index])
                    : !plan->nodes[index].is_router || !builder->switches[index])
            continue;
        const char *name = is_link ? plan->links[index].name : plan->nodes[index].name;
        suggestion_offer(&suggestion, name);
        if (strcmp(name, outage.name) == 0) {
            (is_link ? fail_link : fail_router)(builder, index, outage);
            return builder->simulation->fault || fail_no_memory(builder->err);
        }
    }
    return cw_fail(builder->err,
                   "--fail: the simulated network has no link or transit router '%.80s'%s",
                   outage.name, suggestion.hint);
}

/*
 * A switch forwards for anyone, and a VPC does not. This finds a VPC on a shortest path between
 * the two, which the simulator would use and the plan would not; or NP_NONE.
 */
static uint32_t find_shortcut(const struct builder *builder, uint32_t from, uint32_t to)
{
    const struct netplan *plan = builder->plan;
    uint32_t *distance = builder->distances, *through = distance + plan->n_nodes;
    uint32_t *queue = through + plan->n_nodes, count = 0;
    memset(distance, 0xff, 2 * (size_t)plan->n_nodes * sizeof *distance);
    distance[queue[count++] = from] = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct np_node *node = &plan->nodes[queue[i]];
        uint32_t vpc = i && !node->is_router ? queue[i] : through[queue[i]];
        for (uint32_t j = 0; j < node->links.count; j++) {
            uint32_t next = np_across(&builder->router, node->links.items[j], queue[i]);
            if (next == NP_NONE || !builder->switches[next])
                continue;
            if (distance[next] == NP_NONE)
                distance[queue[count++] = next] = distance[queue[i]] + 1;
            if (distance[next] > distance[queue[i]] && vpc != NP_NONE)
                through[next] = vpc;
        }
    }
    return through[to];
}

static bool check_routes(const struct builder *builder)
{
    const struct netplan *plan = builder->plan;
    for (const struct np_demand *demand = plan->demands; demand < plan->demands + plan->n_demands;
         demand++) {
        uint32_t vpc = *demand->job ? find_shortcut(builder, vpc_of(builder, demand, 0),
                                                    vpc_of(builder, demand, 1))
                                    : NP_NONE;
        if (vpc != NP_NONE)
            return fail_at(
                builder->err, demand->place,
                "a simulation would route %s through %s, which as a VPC forwards nothing; "
                "simulate the jobs of that VPC apart",
                demand->name, plan->nodes[vpc].name);
    }
    return true;
}

bool np_simulation_of(const struct netplan *plan, const struct np_report *report,
                      struct np_outage outage, struct np_simulation *simulation,
                      struct notes *warnings, struct cw_error *err)
{
    struct builder builder = { plan, simulation, .router.plan = plan, .err = err };
    *simulation = (struct np_simulation){ 0 };
    if (!ARENA_TAKE(&simulation->arena, simulation->jobs, plan->n_demands) ||
        !ARENA_TAKE(&simulation->arena, builder.switches, plan->n_nodes) ||
        !ARENA_TAKE(&simulation->arena, builder.distances, 3 * plan->n_nodes))
        return fail_no_memory(err);
    for (uint32_t i = 0; i < plan->n_demands; i++)
        if (*plan->demands[i].job && !add_job(&builder, &plan->demands[i], &report->outcomes[i]))
            return false;
    if (!simulation->n_jobs)
        return fail_at(err, (struct place){ .file = plan->file },
                       "no demand has a job to simulate; give one `job: all-reduce:size=64MB`");
    return add_switches(&builder) && add_links(&builder, warnings) && check_routes(&builder) &&
           (!outage.name || (add_fault(&builder, outage) && check_routes(&builder)));
}
