#include "live/wcmp/router.h"

#include <poll.h>
#include <stdlib.h>

#include "base/clock.h"

#define LONGEST_WAIT_MS 200

static bool take_samples(struct live_router *router, struct cw_error *err)
{
    struct router_ports *ports = &router->ports;
    if (!(router->sonic ? sonic_read(router->sonic, ports, err) : ports_read_linux(ports, err)))
        return false;
    cw_time elapsed = cw_min(router->now_ms - router->sampled_ms, TIME_LIMIT / CW_MS) * CW_MS;
    for (uint32_t i = 0; i < ports->count; i++) {
        struct router_port *port = &ports->items[i];
        router->samples[i] = port_sample(port, &router->sampling, elapsed);
        if (port->reading.is_up && !router->samples[i].rate)
            return cw_fail(err, "%s reports no speed; give --rate, or leave it out of --links",
                           port->name);
    }
    router->sampled_ms = router->now_ms;
    wcmp_take_samples(router->table.agent, router->samples);
    return true;
}

static bool send_packet(void *argument, const struct bgp_packet *packet, struct cw_error *err)
{
    struct live_router *router = argument;
    return router->config->is_dry_run || session_queue(&router->session, packet, err);
}

static bool start_agent(struct live_router *router, struct cw_error *err)
{
    struct cw_router_port ports[MAX_ROUTER_PORTS];
    for (uint32_t i = 0; i < router->ports.count; i++)
        ports[i] = (struct cw_router_port){ i, router->ports.items[i].faces_host };
    struct cw_router shape = { ports, router->ports.count, MAX_PREFIXES };
    struct route_table *table = &router->table;
    table->ports = &router->ports;
    table->is_transitive = router->config->is_transitive;
    table->send = send_packet;
    table->argument = router;
    if (!(table->agent = calloc(1, wcmp_agent_size(&router->config->agent, &shape))))
        return fail_no_memory(err);
    wcmp_start(table->agent, &router->config->agent, &shape, router->counters);
    return true;
}

static void read_clock(struct live_router *router)
{
    router->now_ms = monotonic_ms() - router->started_ms;
}

bool live_router_open(const struct router_config *config, struct live_router **opened,
                      struct cw_error *err)
{
    struct live_router *router = *opened = calloc(1, sizeof *router);
    if (!router)
        return fail_no_memory(err);
    router->config = config;
    router->session.fd = -1;
    router->started_ms = monotonic_ms();
    router->sampling = (struct sampling){ .timing = config->agent.timing,
                                          .rate = config->rate,
                                          .queue_limit = config->queue_limit };
    if (config->address && !is_own_address(config->address))
        return cw_fail(err,
                       "%s is not an address of this machine; the agent runs beside its router, "
                       "so give one of those that `ip address` lists",
                       format_ipv4(config->address).text);
    bool ok = ports_find(&router->ports, config->downlinks, config->links, err) &&
              (!config->sonic || sonic_open(config->sonic, &router->ports, &router->sonic,
                                            &router->sampling.refresh, err)) &&
              start_agent(router, err) && take_samples(router, err) &&
              (!config->address || session_open(&router->session, config->address, config->patience,
                                                config->interrupted, err));
    router->table.as_number = router->session.as_number;
    return ok;
}

static bool listen_until(struct live_router *router, int64_t until_ms, struct cw_error *err)
{
    int64_t wait_ms = cw_max(0, cw_min(until_ms - router->now_ms, LONGEST_WAIT_MS));
    if (!router->config->address) {
        poll(NULL, 0, (int)wait_ms);
        return true;
    }
    return session_exchange(&router->session, wait_ms, err);
}

static bool take_updates(struct live_router *router, struct cw_error *err)
{
    struct bgp_message message;
    while (session_next_update(&router->session, &message, err)) {
        if (message.type == BGP_INCOMPLETE)
            return true;
        if (!table_take_update(&router->table, &message.update, err))
            break;
    }
    return false;
}

static bool settle(struct live_router *router, bool is_due, bool updates, struct cw_error *err)
{
    const struct router_config *config = router->config;
    for (uint32_t i = 0; i < router->table.count; i++) {
        bool has_new_weights;
        bool is_moving = updates && wcmp_update(router->table.agent, i);
        router->table.items[i].is_due = is_due || is_moving;
        if (!table_settle(&router->table, i, &has_new_weights, err))
            return false;
        if (has_new_weights)
            config->on_weights(config->argument, router, i);
    }
    return true;
}

/* Whether `*next` has come. It then moves on, past whatever a stall has made it miss. */
static bool has_come(int64_t *next, int64_t interval, int64_t now)
{
    if (now < *next)
        return false;
    *next += ((now - *next) / interval + 1) * interval;
    return true;
}

bool live_router_run(struct live_router *router, struct cw_error *err)
{
    const struct router_config *config = router->config;
    read_clock(router);
    int64_t sample = config->agent.timing.sample / CW_MS,
            period = config->agent.timing.period / CW_MS;
    int64_t end = config->duration ? router->now_ms + config->duration / CW_MS : INT64_MAX;
    int64_t next_sample = router->now_ms + sample, next_period = router->now_ms + period;
    int64_t next_update = next_period + sample;
    while (!config->interrupted() && router->now_ms < end) {
        if (!take_updates(router, err) || !settle(router, false, false, err) ||
            !listen_until(router, cw_min(next_sample, cw_min(next_period, next_update)), err))
            return false;
        read_clock(router);
        if (has_come(&next_sample, sample, router->now_ms) && !take_samples(router, err))
            return false;
        bool is_due = has_come(&next_period, period, router->now_ms);
        bool updates = has_come(&next_update, period, router->now_ms);
        if ((is_due || updates) && !settle(router, is_due, updates, err))
            return false;
        if (is_due)
            config->on_period(config->argument, router);
    }
    return true;
}

void live_router_close(struct live_router *router)
{
    if (!router)
        return;
    session_close(&router->session);
    sonic_close(router->sonic);
    table_free(&router->table);
    free(router->table.agent);
    free(router);
}
