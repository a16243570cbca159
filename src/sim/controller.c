#include "sim/controller.h"

#include <stdlib.h>
#include <string.h>

static struct cw_self self_at(struct controller *controller, cw_time now)
{
    const struct model *model = controller->model;
    controller->now = now;
    return (struct cw_self){ .config = model->roles[CW_ROLE_LB].config,
                             .state = controller->state,
                             .counters = controller->counters,
                             .timer = &controller->timer,
                             .now = now };
}

/* ---- Signals under way ---- */

/* Takes over `signal`. */
static void enqueue(struct controller *controller, struct timers *queue, struct signal *signal,
                    cw_time arrival)
{
    if (!timers_reserve(queue, queue->count + 1)) {
        free(signal);
        controller->exhausted = true;
        return;
    }
    signal->timer.order = controller->n_signals++;
    timers_set(queue, &signal->timer, arrival);
}

static struct signal *dequeue(struct timers *queue)
{
    return CONTAINER_OF(timers_take_first(queue), struct signal, timer);
}

/* One node's reports are in one worker's list, the newest first. */
static int by_origin(const void *left, const void *right)
{
    const struct signal *a = *(struct signal *const *)left, *b = *(struct signal *const *)right;
    if (a->contents.sent_at != b->contents.sent_at)
        return a->contents.sent_at < b->contents.sent_at ? -1 : 1;
    if (a->contents.node != b->contents.node)
        return a->contents.node < b->contents.node ? -1 : 1;
    return (a->timer.order < b->timer.order) - (a->timer.order > b->timer.order);
}

/* Adds the other ranks' reports to the `*count` fresh ones. False without memory. */
static bool share_reports(struct controller *controller, size_t *count)
{
    struct blob *own = &controller->outgoing;
    own->size = 0;
    for (size_t i = 0; i < *count; i++) {
        const struct cw_report *report = &controller->fresh[i]->contents;
        if (!blob_add(own, report, sizeof *report) ||
            !blob_add(own, report->signal.body, report->signal.size))
            return false;
    }
    size_t size = own->size;
    const char *all = ranks_gather(controller->model->ranks, own->bytes, &size, 1);
    struct cw_report report;
    for (size_t at = 0; at < size; at += sizeof report + report.signal.size) {
        memcpy(&report, all + at, sizeof report);
        if (model_holds(controller->model, report.node))
            continue;
        report.signal.body = all + at + sizeof report;
        if (!ARRAY_RESERVE(controller->fresh, controller->fresh_capacity, *count + 1) ||
            !(controller->fresh[*count] = signal_new(report, 0)))
            return false;
        controller->fresh[*count]->timer.order = (uint32_t)*count;
        ++*count;
    }
    return true;
}

bool controller_collect(struct controller *controller, cw_time *next_event, struct cw_error *err)
{
    size_t count = 0;
    for (unsigned i = 0; i < controller->model->n_workers; i++) {
        struct worker *worker = controller->model->workers[i];
        for (; worker->reports; worker->reports = worker->reports->next) {
            if (!ARRAY_RESERVE(controller->fresh, controller->fresh_capacity, count + 1)) {
                controller->exhausted = true;
                break;
            }
            worker->reports->timer.order = (uint32_t)count;
            controller->fresh[count++] = worker->reports;
        }
    }
    if (controller->model->ranks && !share_reports(controller, &count))
        controller->exhausted = true;
    if (count > 1)
        qsort(controller->fresh, count, sizeof(struct signal *), by_origin);
    for (size_t i = 0; i < count; i++)
        enqueue(controller, &controller->reports, controller->fresh[i],
                signal_arrival(controller->fresh[i]));
    cw_time next_signal = cw_min(controller->reports.next, controller->orders.next);
    *next_event = cw_min(*next_event, cw_min(next_signal, controller->timer));
    return !controller->exhausted || fail_no_memory(err);
}

/* ---- Orders ---- */

static void give_order(struct controller_services *services, struct cw_report contents)
{
    struct controller *controller = CONTAINER_OF(services, struct controller, services);
    contents.sent_at = controller->now;
    struct signal *order = signal_new(contents, controller->model->config.signal_delay);
    if (order)
        enqueue(controller, &controller->orders, order,
                on_grid(signal_arrival(order), controller->model->window));
    else
        controller->exhausted = true;
}

static void deliver_to_sender(const struct model *model, const struct cw_report *order, cw_time now)
{
    const struct connection_table *table = &model->connections;
    struct connection *connection = connection_at(table, order->connection.index);
    if (!model_holds(model, connection->src))
        return;
    struct sender *sender = sender_of(table, connection);
    if (sender->generation != order->connection.generation || sender->closed)
        return;
    struct host *host = model_host(model, connection->src);
    sender_take_order(host, sender, &order->signal, now);
    host->worker->driver->wake(host->worker, host->node);
}

static void deliver_to_switch(const struct model *model, const struct cw_report *order, cw_time now)
{
    if (order->node >= model->topology->n_nodes || !model_is_switch(model, order->node) ||
        !model->in_switch.on_order || !model_holds(model, order->node))
        return;
    struct switch_node *sw = model_switch(model, order->node);
    struct cw_self self = switch_scheme_self(sw, now);
    model->in_switch.on_order(&self, &sw->view, &order->signal);
    sw->worker->driver->wake(sw->worker, order->node);
}

/* ---- Events. At equal times the timer comes first ---- */

static bool fire_timer(struct controller *controller)
{
    struct cw_self self = self_at(controller, controller->timer);
    controller->timer = CW_NEVER;
    bool ok =
        !controller->ops->on_timer || controller->ops->on_timer(&self, &controller->services.view);
    controller->timer = cw_max(controller->timer, self.now + 1);
    return ok;
}

static bool take_report(struct controller *controller)
{
    struct signal *report = dequeue(&controller->reports);
    struct cw_self self = self_at(controller, signal_arrival(report));
    bool ok = controller->ops->on_report(&self, &controller->services.view, &report->contents);
    controller->timer = cw_max(controller->timer, self.now);
    free(report);
    return ok;
}

bool controller_run(struct controller *controller, cw_time start, cw_time end, struct cw_error *err)
{
    while (controller->orders.next <= start) {
        struct signal *order = dequeue(&controller->orders);
        if (order->contents.connection.generation)
            deliver_to_sender(controller->model, &order->contents, start);
        else
            deliver_to_switch(controller->model, &order->contents, start);
        free(order);
    }
    controller->window_start = start;
    bool ok = true;
    while (ok && cw_min(controller->timer, controller->reports.next) < end)
        ok = controller->timer <= controller->reports.next ? fire_timer(controller)
                                                           : take_report(controller);
    return (ok && !controller->exhausted) || fail_no_memory(err);
}

/* ---- Start and end ---- */

static bool read_link(const struct controller_services *services, uint32_t link,
                      struct cw_hop *record)
{
    const struct controller *whole = (const struct controller *)services;
    const struct model *model = whole->model;
    if (link >= services->view.n_links || !whole->ops->wants_oracle ||
        !whole->ops->wants_oracle(model->roles[CW_ROLE_LB].config))
        return false;
    int64_t reading[] = { model->ports[link].bytes_sent, model->ports[link].queued };
    ranks_merge(model->ranks, reading, 1, sizeof reading);
    *record = (struct cw_hop){ .time = whole->window_start,
                               .bytes_sent = reading[0],
                               .rate = services->view.links[link].rate,
                               .queued = (uint32_t)cw_min(reading[1], UINT32_MAX),
                               .link = link };
    return true;
}

bool controller_new(const struct model *model, const struct blueprint *blueprint,
                    struct controller **made, struct cw_error *err)
{
    const struct cw_controller_ops *ops = &blueprint->schemes->schemes[CW_ROLE_LB]->controller;
    *made = NULL;
    if (!ops->on_start && !ops->on_report)
        return true;
    struct controller *controller = *made = malloc(sizeof *controller);
    if (!controller)
        return fail_no_memory(err);
    size_t size = ops->state_size ? ops->state_size(model->roles[CW_ROLE_LB].config) : 0;
    *controller = (struct controller){ .services = { .routes = blueprint->routes,
                                                     .hashing = sim_hashing(&blueprint->config),
                                                     .order = give_order,
                                                     .read_link = read_link },
                                       .ops = ops,
                                       .model = model,
                                       .state = array_aligned(size, 1),
                                       .timer = CW_NEVER,
                                       .reports = TIMERS_EMPTY,
                                       .orders = TIMERS_EMPTY };
    controller->counters = ranks_is_first(model->ranks)
                               ? model->workers[0]->scheme_counters[CW_ROLE_LB]
                               : controller->uncounted;
    struct cw_self self = self_at(controller, 0);
    return (controller->state && controller_view_make(&controller->services) &&
            (!ops->on_start || ops->on_start(&self, &controller->services.view))) ||
           fail_no_memory(err);
}

static void discard(struct timers *queue)
{
    while (queue->count)
        free(dequeue(queue));
    timers_free(queue);
}

void controller_free(struct controller *controller)
{
    if (!controller)
        return;
    for (unsigned i = 0; i < controller->model->n_workers; i++) {
        struct worker *worker = controller->model->workers[i];
        while (worker->reports) {
            struct signal *report = worker->reports;
            worker->reports = report->next;
            free(report);
        }
    }
    if (controller->state && controller->ops->release)
        controller->ops->release(controller->state);
    discard(&controller->reports);
    discard(&controller->orders);
    free(controller->state);
    free(controller->outgoing.bytes);
    free((void *)controller->fresh);
    controller_view_free(&controller->services);
    free(controller);
}
