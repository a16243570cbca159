/* Faults may overlap, so the state of a link is worked out afresh from all those in force. */
#include "sim/faults.h"

#include <stdlib.h>

#include "base/random.h"

#define FAULTS_NAMED 5

static bool is_in_force(const struct fault *fault, cw_time time)
{
    return fault->from <= time && time < fault->to;
}

static cw_time next_change(const struct faults *faults)
{
    const struct fault_list *list = &faults->blueprint->faults;
    cw_time next = CW_NEVER, window = faults->model->window;
    for (const struct fault *fault = list->items; fault != list->items + list->count; fault++) {
        cw_time lag = fault->silent ? 0 : faults->model->config.convergence;
        cw_time ends = fault->to == CW_NEVER ? fault->from : fault->to;
        cw_time times[] = { fault->from, fault->from + lag, ends, ends + lag };
        for (size_t i = 0; i < ARRAY_COUNT(times); i++)
            if (times[i] > faults->done)
                next = cw_min(next, on_grid(times[i], window));
    }
    return next;
}

struct faults faults_begin(struct model *model, const struct blueprint *blueprint)
{
    struct faults faults = { .model = model, .blueprint = blueprint, .done = -1 };
    faults.next = faults.blueprint->faults.count ? next_change(&faults) : CW_NEVER;
    return faults;
}

static void set_cable(struct faults *faults, const struct link_end *end, uint64_t byte_time,
                      double loss, bool is_down)
{
    const struct topology *topology = faults->model->topology;
    const struct link_end *ends[] = { end, topology_port(topology, end->peer, end->peer_port) };
    for (size_t i = 0; i < ARRAY_COUNT(ends); i++) {
        struct port *port = &faults->model->ports[ends[i] - topology->ports];
        port->byte_time = byte_time;
        port->is_down = is_down;
        port_set_loss(port, loss);
    }
}

static void restore_cables(struct faults *faults, const struct fault *fault)
{
    const struct topology *topology = faults->model->topology;
    struct cable_walk walk = { 0 };
    for (const struct link_end *end; (end = fault_next_cable(topology, fault, &walk));) {
        const struct link *link = &topology->links[end->link];
        set_cable(faults, end, wire_byte_time(link->rate), blueprint_loss(faults->blueprint, link),
                  false);
    }
}

static void harm_cables(struct faults *faults, const struct fault *fault)
{
    const struct topology *topology = faults->model->topology;
    struct cable_walk walk = { 0 };
    for (const struct link_end *end; (end = fault_next_cable(topology, fault, &walk));) {
        const struct port *port = &faults->model->ports[end - topology->ports];
        uint64_t byte_time = fault->effect == FAULT_SLOW ? wire_byte_time(fault->rate) : 0;
        double loss = fault->effect == FAULT_DOWN ? 1 : fault->loss;
        set_cable(faults, end, byte_time > port->byte_time ? byte_time : port->byte_time,
                  loss > port->loss ? loss : port->loss,
                  port->is_down || (fault->effect == FAULT_DOWN && !fault->silent));
    }
}

/* All switches converge at the same moment, so there are no passing loops. */
static bool converge(struct faults *faults, cw_time now, struct cw_error *err)
{
    struct model *model = faults->model;
    const struct topology *topology = model->topology;
    const struct fault_list *list = &faults->blueprint->faults;
    bool *withdrawn = calloc(topology->n_links, sizeof *withdrawn), changed = false;
    if (!withdrawn)
        return fail_no_memory(err);
    for (const struct fault *fault = list->items; fault != list->items + list->count; fault++) {
        struct cable_walk walk = { 0 };
        if (!fault->silent && is_in_force(fault, now - model->config.convergence))
            for (const struct link_end *end; (end = fault_next_cable(topology, fault, &walk));)
                withdrawn[end->link] = true;
    }
    for (uint32_t i = 0; i < topology->n_links; i++)
        changed |= withdrawn[i] != (faults->withdrawn && faults->withdrawn[i]);
    free(faults->withdrawn);
    faults->withdrawn = withdrawn;
    if (!changed)
        return true;

    routes_free(&faults->routes);
    if (!routes_build(&faults->routes, topology, withdrawn, err))
        return false;
    model_set_forwarding(model, &faults->routes, model->hashing);
    return true;
}

static bool rehash(struct faults *faults)
{
    struct model *model = faults->model;
    struct cw_random random =
        random_stream((uint64_t)model->config.seed, RANDOM_REHASH, faults->n_rehashes++);
    struct hashing hashing = { HASH_IDEAL, cw_random_bits(&random), NULL };
    const struct hash_model *first = sim_hashing(&model->config).model;
    if (first && !hash_model_reseed(&faults->reseeded, first, hashing.seed))
        return false;
    hashing.model = first ? &faults->reseeded : NULL;
    model_set_forwarding(model, model->routes, hashing);
    return true;
}

static bool storms(const struct fault_list *list, uint32_t host, cw_time time)
{
    for (const struct fault *fault = list->items; fault != list->items + list->count; fault++)
        if (fault->effect == FAULT_STORM && fault->node == host && is_in_force(fault, time))
            return true;
    return false;
}

bool faults_apply(struct faults *faults, struct cw_error *err)
{
    const struct fault_list *list = &faults->blueprint->faults;
    const struct fault *last = list->items + list->count;
    cw_time now = faults->next;
    for (const struct fault *fault = list->items; fault != last; fault++)
        restore_cables(faults, fault);
    for (const struct fault *fault = list->items; fault != last; fault++) {
        if (is_in_force(fault, now))
            harm_cables(faults, fault);
        if (fault->effect == FAULT_REHASH && fault->from > faults->done && fault->from <= now &&
            !rehash(faults))
            return fail_no_memory(err);
        if (fault->effect == FAULT_STORM && model_holds(faults->model, fault->node))
            host_set_storming(model_host(faults->model, fault->node),
                              storms(list, fault->node, now), now);
    }
    faults->done = now;
    faults->next = next_change(faults);
    return converge(faults, now, err);
}

void faults_note_unfelt(const struct blueprint *blueprint, cw_time first_start, cw_time end,
                        struct notes *warnings)
{
    const struct fault_list *list = &blueprint->faults;
    for (size_t i = 0, n_named = 0; i < list->count && n_named < FAULTS_NAMED; i++) {
        const struct fault *fault = &list->items[i];
        cw_time from = on_grid(fault->from, blueprint->window);
        cw_time to = on_grid(fault->to, blueprint->window);
        cw_time lag = fault->silent ? 0 : blueprint->config.convergence;
        bool is_brief = fault->silent && from == to;
        if (fault->effect == FAULT_REPAIR || (!is_brief && from < end && to > first_start - lag))
            continue;
        n_named++;
        if (is_brief)
            notes_add(warnings, NO_PLACE,
                      "faults: item %zu had no effect, since times are rounded up to %s; make it "
                      "last longer",
                      i + 1, format_exact(blueprint->window, DIM_TIME).text);
        else
            notes_add(warnings, NO_PLACE,
                      "faults: item %zu, at %s, had no effect: the flows ran from %s to %s", i + 1,
                      format_exact(fault->from, DIM_TIME).text,
                      format_exact(first_start, DIM_TIME).text, format_exact(end, DIM_TIME).text);
    }
}

void faults_free(struct faults *faults)
{
    free(faults->withdrawn);
    free(faults->reseeded.nodes);
    routes_free(&faults->routes);
}
