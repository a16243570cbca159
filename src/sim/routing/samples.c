/* From the ports' counters to what an agent is told of them. */
#include <math.h>
#include <string.h>

#include "sim/routing/state.h"

static struct reading read_port(const struct port *port, cw_time now)
{
    return (struct reading){ port->bytes_sent, port_exact_area(port, now) };
}

static struct cw_port_sample sample_port(struct routing *routing, const struct agent *agent,
                                         uint32_t index)
{
    const struct model *model = routing->model;
    const struct port *port = &model->ports[index];
    struct reading last = routing->readings[index];
    struct reading now = routing->readings[index] = read_port(port, routing->now);
    struct capture captured = model->captures ? model->captures[index] : (struct capture){ 0 };
    if (model->captures)
        model->captures[index] = (struct capture){ 0 };
    if (port->is_down)
        return (struct cw_port_sample){ 0 };

    double rate = (double)model->port_facts[index].rate, span = (double)routing->timing.sample;
    double queue_limit = agent->queue_limit_per_rate * rate;
    if (routing->timing.sees_slowdowns)
        rate *= (double)wire_byte_time(model->port_facts[index].rate) / (double)port->byte_time;
    return (struct cw_port_sample){
        .rate = llround(rate),
        .utilisation = fmin((double)(now.sent - last.sent) * 8 * CW_SECOND / span / rate, 1),
        .queue_share = fmin((double)(now.area - last.area) / span / queue_limit, 1),
        .captured_delay = captured.count > 0 ? (cw_time)(captured.delay / captured.count) : 0,
    };
}

void agents_sample(struct routing *routing)
{
    const struct model *model = routing->model;
    size_t n_ports = 2 * (size_t)model->topology->n_links;
    memset(routing->samples, 0, n_ports * sizeof *routing->samples);
    for (uint32_t s = 0; s < routing->n_switches; s++) {
        const struct node *node = node_at(routing, s);
        if (model_holds(model, model->topology->switches[s]))
            for (uint32_t i = node->first_port; i < node->first_port + node->n_ports; i++)
                routing->samples[i] = sample_port(routing, &routing->agents[s], i);
    }
    ranks_merge(model->ranks, routing->samples, n_ports, sizeof *routing->samples);
    for (uint32_t s = 0; s < routing->n_switches; s++) {
        struct cw_self self = self_of(routing, s);
        if (routing->ops->on_samples(&self, &routing->samples[node_at(routing, s)->first_port]))
            routing->last_change = routing->now;
    }
}

void agents_skip_samples(struct routing *routing, cw_time time)
{
    for (size_t i = 0; i < 2 * (size_t)routing->model->topology->n_links; i++)
        routing->readings[i] = read_port(&routing->model->ports[i], time);
}
