/* The plan as a whole, its VPCs and its demands. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/netplan/netplan.h"
#include "format/netplan/reader.h"

#define LABEL_KEYS "stage|level|tenant|dmz|public"
#define LONGEST_JOB (NP_MAX_TEXT - 300) /* the simulation adds its name and hosts */

static bool read_choices(struct plan_reader *reader, const struct tree_entry *entry,
                         const char *choices, unsigned *bits)
{
    const struct cw_param param = { .type = CW_PARAM_CHOICE, .choices = choices };
    if (!entry)
        return true;
    struct values values = values_of(entry);
    *bits = 0;
    for (size_t i = 0; i < values.count; i++) {
        int choice;
        if (!plan_value(reader, &values.items[i], entry->key, &param, &choice))
            return false;
        *bits |= 1U << choice;
    }
    return true;
}

static bool read_flag(struct plan_reader *reader, const struct tree_entry *entry, bool *flag)
{
    const struct cw_param param = { .type = CW_PARAM_BOOL };
    return !entry || plan_value(reader, entry, entry->key, &param, flag);
}

/* What the map leaves out stays as it is, so subnets inherit from their VPC. */
static bool read_labels(struct plan_reader *reader, const struct tree_node *map,
                        struct np_subnet *subnet)
{
    const struct tree_entry *tenant = tree_find(map, "tenant");
    return (!tenant ||
            (plan_name(reader, tenant, "tenant") &&
             (subnet->tenant = plan_declare(reader, &reader->tenants, tenant, NAME_OTHER, 0)))) &&
           read_choices(reader, tree_find(map, "stage"), NP_STAGES, &subnet->stages) &&
           read_choices(reader, tree_find(map, "level"), NP_LEVELS, &subnet->levels) &&
           read_flag(reader, tree_find(map, "dmz"), &subnet->dmz) &&
           read_flag(reader, tree_find(map, "public"), &subnet->public);
}

static bool read_subnet(struct plan_reader *reader, const struct tree_entry *item,
                        struct np_subnet subnet)
{
    struct netplan *plan = reader->plan;
    subnet.place = item->place;
    if (!plan_fields(reader, item, "name|prefix|" LABEL_KEYS, NULL, NULL) ||
        !(subnet.name = plan_declare(reader, &reader->names, plan_require(reader, item, "name"),
                                     NAME_SUBNET, plan->n_subnets)) ||
        !plan_prefix(reader, plan_require(reader, item, "prefix"), "prefix", &subnet.prefix) ||
        !read_labels(reader, item->value, &subnet))
        return false;
    plan->subnets[plan->n_subnets++] = subnet;
    return true;
}

static bool read_vpc(struct plan_reader *reader, const struct tree_entry *item)
{
    struct netplan *plan = reader->plan;
    struct np_subnet inherited = { .node = plan->n_nodes++ };
    struct np_node *vpc = &plan->nodes[inherited.node];
    struct values subnets, prefixes = values_of(tree_find(item->value, "prefix"));
    *vpc = (struct np_node){ .place = item->place, .first_subnet = plan->n_subnets };
    if (!plan_fields(reader, item, "name|region|prefix|subnets|" LABEL_KEYS, NULL, NULL) ||
        !(vpc->name = plan_declare(reader, &reader->names, plan_require(reader, item, "name"),
                                   NAME_VPC, inherited.node)) ||
        !plan_region(reader, item, &vpc->region) || !plan_require(reader, item, "prefix") ||
        !read_labels(reader, item->value, &inherited) ||
        !plan_list(reader, item->value, "subnets", &subnets))
        return false;
    if (!subnets.count)
        return fail_at(reader->err, item->place, "%s has no subnets; list at least one", vpc->name);
    if (prefixes.count > NP_MAX_PREFIXES)
        return fail_at(reader->err, item->place, "a VPC has at most %d prefixes", NP_MAX_PREFIXES);
    for (; vpc->n_prefixes < prefixes.count; vpc->n_prefixes++)
        if (!plan_prefix(reader, &prefixes.items[vpc->n_prefixes], "prefix",
                         &vpc->prefixes[vpc->n_prefixes]))
            return false;
    for (; vpc->n_subnets < subnets.count; vpc->n_subnets++)
        if (!read_subnet(reader, &subnets.items[vpc->n_subnets], inherited))
            return false;
    return true;
}

struct demand_fields {
    struct np_demand demand;
    int protocol;
    int64_t port;
};

#define FIELD(member) .offset = offsetof(struct demand_fields, member)

/* clang-format off */
static const struct cw_param demand_params[] = {
    { "protocol", CW_PARAM_CHOICE, FIELD(protocol), .preset = "tcp", .choices = "tcp|udp|icmp" },
    { "port", CW_PARAM_COUNT, FIELD(port), .preset = "0", .max = "65535" },
    { "peak", CW_PARAM_RATE, FIELD(demand.peak), .preset = "0", .max = "1000T" },
    { "return_peak", CW_PARAM_RATE, FIELD(demand.return_peak), .preset = "0", .max = "1000T" },
    { "connections", CW_PARAM_COUNT, FIELD(demand.connections), .preset = "0", .max = "1e12" },
    { "class", CW_PARAM_COUNT, FIELD(demand.traffic_class), .preset = "3", .max = "7" },
    { "latency", CW_PARAM_TIME, FIELD(demand.latency), .preset = "0", .max = "100000s" },
    { "failover", CW_PARAM_TIME, FIELD(demand.failover), .preset = "0", .max = "100000s" },
    { "protected", CW_PARAM_BOOL, FIELD(demand.protected), .preset = "true" },
    { "job", CW_PARAM_TEXT, FIELD(demand.job), .preset = "" },
    { "hosts", CW_PARAM_COUNT, FIELD(demand.hosts), .preset = "1", .min = "1", .max = "4096" },
    { "host_rate", CW_PARAM_RATE, FIELD(demand.host_rate), .preset = "100G", .min = "1M", .max = "100T" },
    { 0 },
};
/* clang-format on */

static bool read_end(struct plan_reader *reader, const struct tree_entry *item, const char *key,
                     uint32_t *subnet)
{
    const struct named *end = plan_find(reader, &reader->names, plan_require(reader, item, key),
                                        key, NAME_INTERNET | NAME_SUBNET);
    if (end)
        *subnet = end->index;
    return end;
}

static bool read_demand(struct plan_reader *reader, const struct tree_entry *item)
{
    struct netplan *plan = reader->plan;
    struct demand_fields fields = { .demand.place = item->place };
    struct np_demand *demand = &fields.demand;
    struct values via = values_of(tree_find(item->value, "via"));
    if (!plan_fields(reader, item,
                     "name|from|to|via|protocol|port|peak|return_peak|connections|class|latency|"
                     "failover|protected|job|hosts|host_rate",
                     demand_params, &fields) ||
        !(demand->name = plan_declare(reader, &reader->demands, plan_require(reader, item, "name"),
                                      NAME_OTHER, 0)) ||
        !read_end(reader, item, "from", &demand->from) ||
        !read_end(reader, item, "to", &demand->to))
        return false;
    if (demand->from == demand->to)
        return fail_at(reader->err, item->place, "%s ends where it starts; change `from` or `to`",
                       demand->name);
    if ((fields.protocol == NP_ICMP) != !fields.port)
        return fail_at(reader->err, item->place, "%s: tcp and udp need a `port`, and icmp has none",
                       demand->name);
    for (size_t i = 0; i < via.count; i++) {
        const struct named *relay =
            plan_find(reader, &reader->names, &via.items[i], "via", NAME_RELAY);
        if (!relay || !plan_add(reader, &demand->via, relay->index, item->place))
            return false;
    }
    demand->service = NP_SERVICE(fields.protocol, fields.port);
    if (strlen(demand->job) > LONGEST_JOB)
        return fail_at(reader->err, item->place, "job: give at most %d bytes", LONGEST_JOB);
    if (!(demand->job = np_format(&plan->arena, "%s", demand->job)))
        return fail_no_memory(reader->err);
    plan->demands[plan->n_demands++] = *demand;
    return true;
}

struct sections {
    struct values vpcs, gateways, links, demands;
};

static bool make_room(struct plan_reader *reader, const struct sections *sections)
{
    struct netplan *plan = reader->plan;
    size_t n_subnets = 0, n_nodes = sections->vpcs.count + sections->gateways.count;
    for (size_t i = 0; i < sections->vpcs.count; i++)
        n_subnets += values_of(tree_find(sections->vpcs.items[i].value, "subnets")).count;
    if (n_nodes > NP_MAX_NODES || n_subnets > NP_MAX_SUBNETS)
        return fail_at(reader->err, (struct place){ .file = plan->file },
                       "the plan has %zu VPCs and gateways and %zu subnets, and the limits are %d "
                       "and %d; split it",
                       n_nodes, n_subnets, NP_MAX_NODES, NP_MAX_SUBNETS);
    struct name_set *names = &reader->names;
    if (!ARENA_TAKE(&plan->arena, plan->nodes, 1 + n_nodes) ||
        !ARENA_TAKE(&plan->arena, plan->subnets, 1 + n_subnets) ||
        !ARENA_TAKE(&plan->arena, plan->relays, sections->gateways.count) ||
        !ARENA_TAKE(&plan->arena, plan->links, sections->gateways.count + sections->links.count) ||
        !ARENA_TAKE(&plan->arena, plan->demands, sections->demands.count) ||
        !ARRAY_RESERVE(names->items, names->capacity, 1) ||
        intern_add(&names->pool, "internet", strlen("internet")) == NOT_INTERNED)
        return fail_no_memory(reader->err);
    names->items[0] = (struct named){ .name = "internet", .kind = NAME_INTERNET };
    plan->nodes[plan->n_nodes++] =
        (struct np_node){ .name = "internet", .region = "", .n_subnets = 1 };
    plan->subnets[plan->n_subnets++] = (struct np_subnet){ .name = "internet" };
    return true;
}

static bool read_root(struct plan_reader *reader, const struct tree_node *root)
{
    struct netplan *plan = reader->plan;
    struct tree_entry whole = { .place.file = plan->file, .value = root };
    const struct tree_entry *ports = tree_find(root, "ephemeral_ports");
    struct values regions = values_of(tree_find(root, "regions"));
    struct sections sections;
    if (!plan_fields(reader, &whole,
                     "regions|vpcs|gateways|links|security_groups|acls|demands|ephemeral_ports",
                     NULL, NULL) ||
        !plan_list(reader, root, "vpcs", &sections.vpcs) ||
        !plan_list(reader, root, "gateways", &sections.gateways) ||
        !plan_list(reader, root, "links", &sections.links) ||
        !plan_list(reader, root, "demands", &sections.demands) || !make_room(reader, &sections) ||
        (ports && !plan_ports(reader, ports, ports->key, &plan->ephemeral_ports)))
        return false;
    if (!sections.vpcs.count)
        return fail_at(reader->err, whole.place, "the plan has no `vpcs`; see docs/netplan.md");
    bool ok = true;
    for (size_t i = 0; ok && i < regions.count; i++)
        ok = plan_declare(reader, &reader->regions, &regions.items[i], NAME_OTHER, 0);
    for (size_t i = 0; ok && i < sections.vpcs.count; i++)
        ok = read_vpc(reader, &sections.vpcs.items[i]);
    ok = ok && plan_read_gateways(reader, sections.gateways) &&
         plan_read_links(reader, sections.links) && plan_read_filters(reader, root);
    for (size_t i = 0; ok && i < sections.demands.count; i++)
        ok = read_demand(reader, &sections.demands.items[i]);
    return ok;
}

static void free_names(struct name_set *set)
{
    intern_free(&set->pool);
    free(set->items);
}

bool read_netplan(const char *path, struct netplan *plan, struct cw_error *err)
{
    struct plan_reader reader = { .plan = plan, .err = err };
    struct yaml_tree tree = { 0 };
    struct text text;
    *plan = (struct netplan){ .file = path, .ephemeral_ports = { 1024, 65535 } };
    bool ok = text_open(&text, path, err) && yaml_tree_read(&tree, &text, NETPLAN_FORMAT, err) &&
              read_root(&reader, tree.root);
    text_close(&text);
    yaml_tree_free(&tree);
    free_names(&reader.names);
    free_names(&reader.regions);
    free_names(&reader.tenants);
    free_names(&reader.demands);
    free(reader.rules);
    return ok;
}
