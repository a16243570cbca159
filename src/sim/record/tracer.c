#include "sim/record/tracer.h"

#include <stdlib.h>
#include <string.h>

#include "fabric/link_name.h"

typedef bool item_parser(struct tracer *tracer, char *item, const struct topology *topology,
                         struct cw_error *err);

static bool parse_flows(struct tracer *tracer, char *item, const struct topology *topology,
                        struct cw_error *err)
{
    (void)topology;
    const char *first_text = strsep(&item, "-");
    int64_t first, last;
    if (!parse_quantity(first_text, DIM_COUNT, 0, &first, err) ||
        !parse_quantity(item ? item : first_text, DIM_COUNT, 0, &last, err))
        return false;
    if (last < first)
        return cw_fail(err, "a range of ids must rise, as in 10-19");
    if (!ARRAY_RESERVE(tracer->flows, tracer->flow_capacity, tracer->n_flows + 1))
        return fail_no_memory(err);
    tracer->flows[tracer->n_flows++] = (struct id_range){ (uint64_t)first, (uint64_t)last };
    return true;
}

static bool add_port(struct tracer *tracer, uint32_t index)
{
    for (size_t i = 0; i < tracer->n_ports; i++)
        if (tracer->ports[i].index == index)
            return true;
    if (!ARRAY_RESERVE(tracer->ports, tracer->port_capacity, tracer->n_ports + 1))
        return false;
    tracer->ports[tracer->n_ports++] = (struct traced_port){ index, 0, { -1, -1, -1 } };
    return true;
}

static bool parse_link(struct tracer *tracer, char *item, const struct topology *topology,
                       struct cw_error *err)
{
    struct named_link link;
    if (!link_name_parse(topology, item, &link, err))
        return false;
    const struct node *node = &topology->nodes[link.from];
    for (uint32_t i = 0; i < node->n_ports; i++)
        if (named_link_has(topology, link, i) && !add_port(tracer, node->first_port + i))
            return fail_no_memory(err);
    return true;
}

static bool parse_list(struct tracer *tracer, const char *key, const char *text, item_parser *parse,
                       const struct topology *topology, struct cw_error *err)
{
    char *copy = strdup(text ? text : "");
    bool ok = copy || fail_no_memory(err);
    for (char *rest = copy; ok && rest;) {
        char *item = strsep(&rest, ",;");
        item += strspn(item, " \t");
        for (size_t n = strlen(item); n && strchr(" \t", item[n - 1]); n--)
            item[n - 1] = '\0';
        ok = !*item || parse(tracer, item, topology, err) || fail_within(err, NO_PLACE, key);
    }
    free(copy);
    return ok;
}

bool tracer_parse(struct tracer *tracer, const struct sim_config *config,
                  const struct topology *topology, struct cw_error *err)
{
    return parse_list(tracer, "trace.flows", config->trace_flows, parse_flows, topology, err) &&
           parse_list(tracer, "trace.links", config->trace_links, parse_link, topology, err) &&
           ((tracer->readings = array_aligned(tracer->n_ports, sizeof *tracer->readings)) ||
            fail_no_memory(err));
}

bool tracer_follows(const struct tracer *tracer, uint64_t flow)
{
    for (size_t i = 0; i < tracer->n_flows; i++)
        if (flow >= tracer->flows[i].first && flow <= tracer->flows[i].last)
            return true;
    return false;
}

void tracer_start(struct tracer *tracer, const struct model *model, cw_time now)
{
    tracer->next = now;
    tracer->interval = on_grid(model->config.trace_interval, model->window);
}

static int by_time(const void *left, const void *right)
{
    const struct trace_event *a = left, *b = right;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->subject != b->subject)
        return a->subject < b->subject ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static bool pass_on_flows(struct tracer *tracer, const struct model *model,
                          const struct sim_observer *observer, struct cw_error *err)
{
    struct trace_buffer *all = &tracer->merged;
    all->count = 0;
    for (unsigned i = 0; i < model->n_workers; i++) {
        struct trace_buffer *part = &model->workers[i]->trace;
        if (!ARRAY_RESERVE(all->events, all->capacity, all->count + part->count))
            return fail_no_memory(err);
        for (; part->count; part->count--)
            all->events[all->count++] = part->events[part->count - 1];
    }
    size_t count = all->count;
    struct trace_event *events = ranks_gather(model->ranks, all->events, &count, sizeof *events);
    if (count)
        qsort(events, count, sizeof *events, by_time);
    for (size_t i = 0; i < count; i++) {
        events[i].sequence = 0;
        if (!observer->on_trace(observer->argument, &events[i], err))
            return false;
    }
    return true;
}

/* Lowers `*quiet_until` to the time from which a sample could differ though no node has run. */
static bool sample_port(struct tracer *tracer, struct traced_port *traced,
                        const struct traced_state *port, cw_time *quiet_until,
                        const struct sim_observer *observer, struct cw_error *err)
{
    double bits = 8.0 * (double)(port->bytes_sent - traced->bytes_sent);
    int64_t values[] = { (int64_t)(bits * (double)CW_SECOND / (double)tracer->interval),
                         port->queued, port->paused_until > tracer->next };
    traced->bytes_sent = port->bytes_sent;
    if (values[0] || values[2])
        *quiet_until = cw_min(*quiet_until, values[0] ? 0 : port->paused_until);
    for (uint32_t i = 0; i < ARRAY_COUNT(values); i++) {
        struct trace_event event = { tracer->next, traced->index, values[i], TRACE_LINK_RATE + i,
                                     0 };
        if (values[i] != traced->values[i] && !observer->on_trace(observer->argument, &event, err))
            return false;
        traced->values[i] = values[i];
    }
    return true;
}

static void read_ports(struct tracer *tracer, const struct model *model)
{
    for (size_t i = 0; i < tracer->n_ports; i++) {
        uint32_t index = tracer->ports[i].index;
        const struct port *port = &model->ports[index];
        tracer->readings[i] =
            (struct traced_state){ port->bytes_sent, port->queued, port->paused_until };
    }
    ranks_merge(model->ranks, tracer->readings, tracer->n_ports, sizeof *tracer->readings);
}

bool tracer_catch_up(struct tracer *tracer, const struct model *model, cw_time now,
                     const struct sim_observer *observer, struct cw_error *err)
{
    if (!observer->on_trace || !tracer->interval)
        return true;
    if (tracer->n_flows && !pass_on_flows(tracer, model, observer, err))
        return false;
    while (tracer->n_ports && tracer->next <= now) {
        cw_time quiet_until = now;
        read_ports(tracer, model);
        for (size_t i = 0; i < tracer->n_ports; i++)
            if (!sample_port(tracer, &tracer->ports[i], &tracer->readings[i], &quiet_until,
                             observer, err))
                return false;
        tracer->next +=
            tracer->interval * cw_max((quiet_until - tracer->next) / tracer->interval, 1);
    }
    return true;
}

void tracer_free(struct tracer *tracer)
{
    free(tracer->flows);
    free(tracer->ports);
    free(tracer->readings);
    free(tracer->merged.events);
}
