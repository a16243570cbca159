/* From the planner's streams to the nodes' tables, slots and windows. */
#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "sim/blueprint.h"
#include "sim/tina/state.h"

#define LEAST_TIMEOUT (100 * CW_US)
#define ROUND_TRIPS_PER_TIMEOUT 4
#define BDPS_PER_WINDOW 2 /* one alone would leave no room for a queue anywhere on the way */
#define LARGEST_WINDOW 65536
#define MOST_SLOTS 1048576

#define TAKE(tina, items, count)                                                                   \
    (((items) = take((tina), (size_t)(count) * sizeof *(items))) != NULL)

struct builder {
    struct model *model;
    struct tina *tina;
    struct junction **junction_at; /* by node, of the tree in hand */
    double room;                   /* bytes of memory that slots may still take */
};

static void *take(struct tina *tina, size_t size)
{
    void *items = arena_take(&tina->arena, size + 1);
    return items ? memset(items, 0, size) : NULL;
}

static uint32_t ordinal_of(const struct builder *builder, uint32_t node)
{
    return builder->model->topology->nodes[node].ordinal;
}

static struct adder *adder_at(const struct builder *builder, const struct junction *junction)
{
    return builder->tina->adders[ordinal_of(builder, junction->node)];
}

/* ---- Nodes ---- */

static bool join_adder(struct builder *builder, const struct tree *tree,
                       const struct junction *junction)
{
    uint32_t node = junction->node;
    struct tina *tina = builder->tina;
    const struct reductions *reductions = tina->reductions;
    struct adder **adder = &tina->adders[ordinal_of(builder, node)];
    if (!*adder && !(TAKE(tina, *adder, 1) && TAKE(tina, (*adder)->tree_classes,
                                                   builder->model->topology->nodes[node].n_ports)))
        return false;
    uint8_t class_bit = (uint8_t)(1U << tree->traffic_class);
    (*adder)->tree_classes[junction->out->port] |= class_bit;
    for (const struct hop *in = junction->first_in; in; in = in->next_into)
        (*adder)->tree_classes[in->back_port] |= class_bit;
    int64_t slot_bytes = (int64_t)tina->full_length * TINA_VALUE_BYTES + TINA_SLOT_OVERHEAD;
    int64_t n_slots = reductions->config.slots;
    if (n_slots == CW_AUTO)
        n_slots = cw_min(reductions->memory[node] / slot_bytes, MOST_SLOTS);
    (*adder)->n_slots = (uint32_t)n_slots;
    (*adder)->byte_time = wire_byte_time(reductions->adder_rates[node]);
    (*adder)->n_jobs++;
    return true;
}

/* NULL without memory. */
static struct endpoint *endpoint_at(struct builder *builder, uint32_t node)
{
    struct endpoint **endpoint = &builder->tina->endpoints[ordinal_of(builder, node)];
    struct host *host = model_host(builder->model, node);
    if (*endpoint)
        return *endpoint;
    if (!host_add_timer(host) || !TAKE(builder->tina, *endpoint, 1))
        return NULL;
    int64_t rate = builder->tina->reductions->adder_rates[node];
    (*endpoint)->timer.order = TINA_TIMER;
    (*endpoint)->byte_time = rate ? wire_byte_time(rate) : 0;
    return *endpoint;
}

/* ---- Trees ---- */

static struct junction *junction_for(struct builder *builder, struct tree *tree, uint32_t node)
{
    struct junction **junction = &builder->junction_at[node];
    if (!*junction) {
        *junction = &tree->junctions[tree->n_junctions++];
        (*junction)->node = node;
    }
    return *junction;
}

static void link_streams(struct builder *builder, struct tree *tree)
{
    const struct topology *topology = builder->model->topology;
    const struct reduction *reduction = tree->reduction;
    uint32_t bytes = (uint32_t)tina_wire_bytes(&builder->model->config.wire, reduction->n_workers);
    struct junction *source = NULL;
    for (uint32_t i = 0; i < reduction->n_hops; i++) {
        uint32_t port = reduction->hops[i].port, node = topology_owner(topology, port);
        const struct link *link = &topology->links[topology->ports[port].link];
        struct hop *hop = &tree->hops[i];
        if (!source) {
            source = hop->from = junction_for(builder, tree, node);
            source->out = hop;
        }
        hop->port = (uint16_t)(port - topology->nodes[node].first_port);
        hop->back_port = topology->ports[port].peer_port;
        hop->source = source;
        source->delay += link->delay + wire_time(wire_byte_time(link->rate), bytes, false);
        if (!reduction->hops[i].ends_stream)
            continue;
        source->parent = hop->to = junction_for(builder, tree, topology->ports[port].peer);
        hop->next_into = hop->to->first_in;
        hop->to->first_in = hop;
        source = NULL;
    }
}

static bool lay_out(struct builder *builder, struct tree *tree)
{
    struct tina *tina = builder->tina;
    const struct reduction *reduction = tree->reduction;
    uint32_t n_streams = 0, n_workers = reduction->n_workers, n_words = tina_words(n_workers);
    for (uint32_t i = 0; i < reduction->n_hops; i++)
        n_streams += reduction->hops[i].ends_stream;
    uint64_t *needs; /* of the PS, then of each adder */
    if (!TAKE(tina, tree->hops, reduction->n_hops) || !TAKE(tina, tree->junctions, n_streams + 1) ||
        !TAKE(tina, needs, (size_t)(n_streams + 1 - n_workers) * n_words))
        return false;
    for (uint32_t i = 0; i <= n_workers; i++)
        junction_for(builder, tree, i < n_workers ? reduction->workers[i] : reduction->ps);
    link_streams(builder, tree);
    for (uint32_t i = 0; i < n_workers; i++)
        for (struct junction *at = &tree->junctions[i]; at->parent; at = at->parent) {
            at->some_worker = reduction->workers[i];
            tina_set_bit(needs + (at->parent - root_of(tree)) * n_words, i);
        }
    for (uint32_t i = 0; i < tree->n_junctions; i++) {
        struct junction *junction = &tree->junctions[i];
        builder->junction_at[junction->node] = NULL;
        if (i >= n_workers)
            junction->rule.need = needs + (size_t)(i - n_workers) * n_words;
        if (i > n_workers && !join_adder(builder, tree, junction))
            return false;
    }
    return true;
}

/* Without queues, except that each adder first serves its other jobs once. */
static cw_time round_trip(const struct builder *builder, const struct tree *tree, uint32_t bytes)
{
    cw_time longest = 0;
    for (uint32_t i = 0; i < tree->reduction->n_workers; i++) {
        cw_time time = 2 * tree->junctions[i].delay;
        for (const struct junction *at = tree->junctions[i].parent; at->parent; at = at->parent) {
            const struct adder *adder = adder_at(builder, at);
            time += 2 * at->delay + adder->n_jobs * wire_time(adder->byte_time, bytes, false);
        }
        longest = cw_max(longest, time);
    }
    return longest;
}

/* Of a packet on the tree's slowest link. */
static cw_time slowest_wire_time(const struct topology *topology, const struct reduction *reduction,
                                 uint32_t bytes)
{
    int64_t rate = INT64_MAX;
    for (uint32_t i = 0; i < reduction->n_hops; i++)
        rate = cw_min(rate, topology->links[topology->ports[reduction->hops[i].port].link].rate);
    return wire_time(wire_byte_time(rate), bytes, false);
}

static uint32_t choose_window(const struct builder *builder, const struct tree *tree, double bdp)
{
    const struct tina_config *config = &builder->tina->reductions->config;
    if (config->window != CW_AUTO)
        return (uint32_t)config->window;
    int64_t window = (int64_t)fmin(ceil(BDPS_PER_WINDOW * bdp), LARGEST_WINDOW);
    for (const struct junction *at = root_of(tree) + 1; at < tree->junctions + tree->n_junctions;
         at++) {
        const struct adder *adder = adder_at(builder, at);
        if (config->pool == TINA_POOL_RESERVED && adder->n_slots >= adder->n_jobs)
            window = cw_min(window, adder->n_slots / adder->n_jobs);
    }
    return (uint32_t)window;
}

/* A job never uses more than a window of its share. */
static void give_slots(const struct builder *builder, struct tree *tree, uint32_t window)
{
    for (struct junction *at = root_of(tree) + 1; at < tree->junctions + tree->n_junctions; at++) {
        struct adder *adder = adder_at(builder, at);
        at->rule.window = window;
        at->rule.is_hashed = builder->tina->reductions->config.pool == TINA_POOL_SHARED;
        if (at->rule.is_hashed) {
            at->rule.n_slots = adder->n_given = adder->n_slots;
        } else {
            at->rule.first_slot = adder->n_given;
            at->rule.n_slots = (uint32_t)cw_min(adder->n_slots / adder->n_jobs, window);
            adder->n_given += at->rule.n_slots;
        }
    }
}

static void add_own_gradient(const void *owner, struct tina_packet *sum)
{
    const struct tree *tree = owner;
    gradient_add(tree, tree->reduction->n_workers, sum);
}

static bool take_large(struct builder *builder, char **memory, size_t size)
{
    builder->room -= (double)size;
    return builder->room > 0 && TAKE(builder->tina, *memory, size);
}

static struct tina_limits choose_limits(const struct builder *builder, const struct tree *tree)
{
    const struct model *model = builder->model;
    const struct tina_config *config = &builder->tina->reductions->config;
    uint32_t bytes = (uint32_t)tina_wire_bytes(&model->config.wire, tree->reduction->n_workers);
    cw_time rtt = round_trip(builder, tree, bytes),
            each = slowest_wire_time(model->topology, tree->reduction, bytes);
    return (struct tina_limits){
        .window = choose_window(builder, tree, (double)rtt / (double)each),
        .timeout = config->timeout == CW_AUTO ? cw_max(ROUND_TRIPS_PER_TIMEOUT * rtt, LEAST_TIMEOUT)
                                              : config->timeout,
        .target = config->signal == TINA_BY_DELAY ? config->target : 0,
        .wire_time = each,
    };
}

static bool equip(struct builder *builder, struct tree *tree)
{
    struct tina *tina = builder->tina;
    const struct reduction *reduction = tree->reduction;
    struct tina_limits limits = choose_limits(builder, tree);
    uint32_t window = limits.window;
    give_slots(builder, tree, window);
    tree->server = (struct tina_server){
        .everyone = root_of(tree)->rule.need,
        .window = window,
        .n_words = tina_words(reduction->n_workers),
        .n_values = tina->most_values,
        .add_own = reduction->ps_has_gradient ? add_own_gradient : NULL,
        .owner = tree,
    };
    struct member *members;
    if (model_holds(builder->model, reduction->ps) &&
        (!take_large(builder, &tree->server.memory, tina_server_size(&tree->server)) ||
         !endpoint_at(builder, reduction->ps)))
        return false;
    if (!TAKE(tina, members, reduction->n_workers))
        return false;
    for (uint32_t i = 0; i < reduction->n_workers; i++) {
        if (!model_holds(builder->model, reduction->workers[i]))
            continue;
        struct endpoint *endpoint = endpoint_at(builder, reduction->workers[i]);
        struct tina_fragment *fragments;
        if (!endpoint || !TAKE(tina, fragments, window))
            return false;
        members[i] =
            (struct member){ .protocol = tina_worker_new(fragments, limits, tree->salt ^ i),
                             .tree = tree,
                             .next = endpoint->members,
                             .starts_at = CW_NEVER,
                             .number = i };
        endpoint->members = &members[i];
    }
    return true;
}

static bool build(struct builder *builder, const struct blueprint *blueprint)
{
    struct model *model = builder->model;
    struct tina *tina = builder->tina;
    const struct reductions *reductions = tina->reductions;
    bool ok = TAKE(tina, tina->endpoints, model->topology->n_hosts) &&
              TAKE(tina, tina->adders, model->topology->n_switches) &&
              TAKE(tina, tina->trees, reductions->count) &&
              TAKE(tina, builder->junction_at, model->topology->n_nodes);
    tina->n_hosts = ok ? model->topology->n_hosts : 0;
    for (uint32_t i = 0; ok && i < reductions->count; i++) {
        const struct reduction *reduction = &reductions->items[i];
        uint8_t traffic_class =
            tenants_class(model->config.tenants, reduction->ps, reduction->traffic_class);
        tina->trees[i] = (struct tree){ .tina = tina,
                                        .reduction = reduction,
                                        .number = (uint16_t)i,
                                        .traffic_class = blueprint->class_index[traffic_class] };
        tina->most_words = (uint32_t)cw_max(tina->most_words, tina_words(reduction->n_workers));
        gradient_prepare(&tina->trees[i], (uint64_t)model->config.seed);
        ok = lay_out(builder, &tina->trees[i]);
    }
    for (uint32_t i = 0; ok && i < reductions->count; i++)
        ok = equip(builder, &tina->trees[i]);
    for (uint32_t i = 0; ok && i < model->topology->n_switches; i++) {
        struct adder *adder = tina->adders[i];
        model->switches[i].scheme_kinds |= 1U << CW_PACKET_TINA;
        if (!adder || !model_holds(model, model->topology->switches[i]))
            continue;
        adder->slots.slot_size = tina_slot_size(tina->most_words, tina->most_values);
        adder->slots.timeout = reductions->config.slot_timeout;
        ok = take_large(builder, &adder->slots.memory, adder->n_given * adder->slots.slot_size);
    }
    model->trails.least_records =
        trail_records_for(tina_packet_size(tina->most_words, tina->most_values));
    return ok;
}

/* Switches copy a result, so the first one's ACL does not see every worker that it is for. */
static bool check_acls(const struct model *model, struct cw_error *err)
{
    const struct tenants *tenants = model->config.tenants;
    for (uint32_t i = 0; tenants && i < model->tina->reductions->count; i++) {
        const struct tree *tree = &model->tina->trees[i];
        const struct reduction *reduction = tree->reduction;
        for (uint32_t k = 0; k < reduction->n_workers; k++) {
            struct five_tuple up = { reduction->workers[k], reduction->ps, tree->sport, ROCE_PORT };
            struct five_tuple down = { up.dst, up.src, up.sport, up.dport };
            struct short_text worker, ps;
            if (!tenants_admit(tenants, up) || !tenants_admit(tenants, down))
                return cw_fail(err,
                               "%s: tina cannot sum for host %.60s, since its tenant's ACL denies "
                               "packets to or from the PS, host %.60s; permit both ways",
                               reduction->name, topology_name(model->topology, up.src, &worker),
                               topology_name(model->topology, up.dst, &ps));
        }
    }
    return true;
}

bool tina_build(struct model *model, const struct blueprint *blueprint,
                const struct reductions *reductions, struct cw_error *err)
{
    const struct wire_format *wire = &model->config.wire;
    if (!reductions)
        return true;
    if (!reductions->memory)
        return cw_fail(err, "the trees of tina have not been planned");
    if (wire->payload < TINA_VALUE_BYTES)
        return cw_fail(err, "packet.payload: tina needs at least %dB, for one value",
                       TINA_VALUE_BYTES);
    if (tina_largest_packet(reductions, wire) > UINT16_MAX)
        return cw_fail(err, "packet.payload: after an overflow tina's values are twice as long, "
                            "and a packet may have 64 KiB; give at most 30KiB");
    struct tina *tina = model->tina = calloc(1, sizeof *tina);
    if (!tina)
        return fail_no_memory(err);
    tina->reductions = reductions;
    tina->full_length = (uint32_t)(wire->payload / TINA_VALUE_BYTES);
    tina->most_values = reductions->config.values == TINA_ALL_VALUES ? tina->full_length : 1;
    struct builder builder = { .model = model, .tina = tina, .room = (double)memory_available() };
    if (build(&builder, blueprint))
        return check_acls(model, err);
    return builder.room > 0 ? fail_no_memory(err)
                            : cw_fail(err, "tina's slots do not fit in memory; lower tina.slots or "
                                           "tina.window, or set tina.values=one");
}

void tina_free(struct tina *tina)
{
    if (!tina)
        return;
    for (uint32_t i = 0; i < tina->n_hosts; i++) {
        const struct endpoint *endpoint = tina->endpoints[i];
        if (!endpoint)
            continue;
        free(endpoint->arrivals.items);
        for (const struct member *member = endpoint->members; member; member = member->next)
            free(member->message);
    }
    arena_free(&tina->arena);
    free(tina);
}
