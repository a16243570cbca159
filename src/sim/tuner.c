#include "sim/tuner.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "closwork/tuner.h"

/* A port's counters when its last interval ended. */
struct reading {
    int64_t sent, marked;
    byte_picoseconds area;
    bool was_busy;
};

struct tuned_switch {
    void *state; /* made when it is first needed, since it may be large */
    struct cw_random random;
};

struct tuner {
    const struct model *model;
    const struct cw_tuner_ops *ops;
    const void *config;
    cw_time interval, next;
    struct tuned_switch *switches;
    struct reading *readings; /* as the model's ports */
    char *port_states;
    size_t port_state_size;
};

static struct cw_self self_of(const struct tuner *tuner, void *state)
{
    return (struct cw_self){ .config = tuner->config,
                             .state = state,
                             .counters = tuner->model->workers[0]->scheme_counters[CW_ROLE_TUNER],
                             .now = tuner->next };
}

static struct cw_tuned_port view_of(struct tuner *tuner, uint32_t ordinal, size_t index)
{
    const struct port *port = &tuner->model->ports[index];
    return (struct cw_tuned_port){ .rate = tuner->model->port_facts[index].rate,
                                   .state = tuner->port_states + index * tuner->port_state_size,
                                   .random = &tuner->switches[ordinal].random,
                                   .queue = port->queued,
                                   .kmin = port->marking.kmin,
                                   .kmax = port->marking.kmax,
                                   .pmax = port->marking.pmax };
}

static void carry_out(const struct model *model, size_t index, const struct cw_tuned_port *view)
{
    int64_t kmin = cw_max(view->kmin, 0);
    if (model->config.ecn)
        port_set_marking(model, &model->ports[index],
                         (struct marking){ kmin, cw_max(view->kmax, kmin), view->pmax });
}

static size_t first_port_of(const struct model *model, uint32_t ordinal)
{
    return (size_t)(model->switches[ordinal].ports - model->ports);
}

static void start_ports(struct tuner *tuner, uint32_t ordinal)
{
    const struct model *model = tuner->model;
    struct cw_self self = self_of(tuner, NULL);
    tuner->switches[ordinal].random =
        random_stream((uint64_t)model->config.seed, RANDOM_TUNER, ordinal);
    for (uint32_t i = 0; tuner->ops->on_port_start && i < model->switches[ordinal].view.n_ports;
         i++) {
        size_t index = first_port_of(model, ordinal) + i;
        struct cw_tuned_port view = view_of(tuner, ordinal, index);
        tuner->ops->on_port_start(&self, &view);
        carry_out(model, index, &view);
    }
}

bool tuner_new(const struct model *model, const struct scheme_set *schemes, struct tuner **made,
               struct cw_error *err)
{
    *made = NULL;
    if (!schemes->schemes[CW_ROLE_TUNER])
        return true;
    struct tuner *tuner = *made = calloc(1, sizeof *tuner);
    if (!tuner)
        return fail_no_memory(err);
    const struct cw_tuner_ops *ops = tuner->ops = &schemes->schemes[CW_ROLE_TUNER]->tuner;
    size_t n_ports = 2 * (size_t)model->topology->n_links;
    tuner->model = model;
    tuner->config = schemes->configs[CW_ROLE_TUNER];
    if (ops->port_state_size)
        tuner->port_state_size =
            size_rounded_up(ops->port_state_size(tuner->config), _Alignof(max_align_t));
    tuner->switches = array_aligned(model->topology->n_switches, sizeof *tuner->switches);
    tuner->readings = array_sparse(n_ports, sizeof *tuner->readings);
    tuner->port_states = array_sparse(n_ports, tuner->port_state_size);
    if (!tuner->switches || !tuner->readings || !tuner->port_states)
        return fail_no_memory(err);
    for (uint32_t i = 0; i < model->topology->n_switches; i++)
        if (model_holds(model, model->topology->switches[i]))
            start_ports(tuner, i);
    tuner->interval = on_grid(model->config.tuner_interval, model->window);
    tuner->next = tuner->interval;
    return true;
}

/* NULL without memory. */
static void *state_of(struct tuner *tuner, uint32_t ordinal)
{
    const struct sim_config *config = &tuner->model->config;
    const struct cw_tuner_ops *ops = tuner->ops;
    struct tuned_switch *owner = &tuner->switches[config->tuner_trains ? 0 : ordinal];
    if (owner->state)
        return owner->state;
    owner->state = array_aligned(ops->state_size ? ops->state_size(tuner->config) : 0, 1);
    struct cw_self self = self_of(tuner, owner->state);
    if (owner->state && ops->on_start)
        ops->on_start(&self, &owner->random, config->tuner_model);
    return owner->state;
}

/* Sets `*any_busy` if the port was. False without memory. */
static bool end_interval(struct tuner *tuner, uint32_t ordinal, size_t index, bool *any_busy)
{
    const struct port *port = &tuner->model->ports[index];
    struct reading last = tuner->readings[index];
    struct reading now = { port->bytes_sent, port->marked_bytes, port_exact_area(port, tuner->next),
                           port->bytes_sent != last.sent || port->queued };
    tuner->readings[index] = now;
    *any_busy |= now.was_busy;
    if (!now.was_busy && !last.was_busy)
        return true;
    struct cw_self self = self_of(tuner, state_of(tuner, ordinal));
    if (!self.state)
        return false;
    struct cw_tuned_port view = view_of(tuner, ordinal, index);
    double capacity = (double)view.rate * (double)tuner->interval / (8 * (double)CW_SECOND);
    view.sent_share = fmin((double)(now.sent - last.sent) / capacity, 1);
    view.marked_share = fmin((double)(now.marked - last.marked) / capacity, 1);
    view.mean_queue = (double)(now.area - last.area) / (double)tuner->interval;
    tuner->ops->on_interval(&self, &view);
    carry_out(tuner->model, index, &view);
    return true;
}

bool tuner_catch_up(struct tuner *tuner, cw_time now, struct cw_error *err)
{
    const struct model *model = tuner->model;
    for (; tuner->next <= now; tuner->next += tuner->interval) {
        bool any_busy = false;
        for (uint32_t s = 0; s < model->topology->n_switches; s++)
            for (uint32_t i = 0; model->switches[s].worker && i < model->switches[s].view.n_ports;
                 i++)
                if (!end_interval(tuner, s, first_port_of(model, s) + i, &any_busy))
                    return fail_no_memory(err);
        if (!any_busy)
            tuner->next = now - now % tuner->interval;
    }
    return true;
}

bool tuner_finish(struct tuner *tuner, struct sim_result *result, struct cw_error *err)
{
    const struct model *model = tuner->model;
    if (!tuner_catch_up(tuner, result->end - 1, err))
        return false;
    if (!model->config.tuner_trains || !tuner->ops->save || !model->topology->n_switches ||
        !tuner->switches[0].state)
        return true;
    struct cw_model_shape shape;
    tuner->ops->model_shape(tuner->config, &shape);
    result->tuner_model = array_aligned(shape.n_values, sizeof *result->tuner_model);
    if (!result->tuner_model)
        return fail_no_memory(err);
    struct cw_self self = self_of(tuner, tuner->switches[0].state);
    tuner->ops->save(&self, result->tuner_model);
    return true;
}

void tuner_free(struct tuner *tuner)
{
    if (!tuner)
        return;
    for (uint32_t i = 0; tuner->switches && i < tuner->model->topology->n_switches; i++)
        free(tuner->switches[i].state);
    free(tuner->switches);
    free(tuner->readings);
    free(tuner->port_states);
    free(tuner);
}
