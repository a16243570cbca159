#include <arpa/inet.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/array.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "live/wcmp/router.h"
#include "run/keys.h"

#define OWNER "wcmp"
#define LEAST_SAMPLE (10 * CW_MS)

/* clang-format off */
static const struct cli_option
    option_router = { "--router", "ADDRESS", "an IPv4 address of this machine, other than 127.0.0.1, on which FRR listens", false },
    option_downlinks = { "--downlinks", "NAME,...", "the interfaces that face hosts (default: none, as on a spine)", false },
    option_links = { "--links", "NAME,...", "those that face switches (default: all others with an IPv4 subnet)", false },
    option_sonic = { "--sonic", "SOCKET", "read the counters from SONiC's Redis, not from Linux", false },
    option_port_rate = { "--rate", "RATE", "of interfaces that report no speed", false },
    option_queue_limit = { "--queue", "SIZE", "the limit of queues that report none (default: only their delay counts)", false },
    option_transitive = { "--transitive", NULL, "send Link Bandwidth on, so that neighbours without an agent weight by it", false },
    option_dry_run = { "--dry-run", NULL, "print the links' qualities and the weights, and change no route", false },
    option_duration = { "--duration", "TIME", "stop after this long (default: when interrupted)", false },
    option_patience = { "--timeout", "TIME", "for FRR to accept the session (default 10s)", false };

#define FIELD(member) offsetof(struct router_config, member)
static const struct {
    const struct cli_option *option;
    struct cw_param param;
} quantities[] = {
    { &option_port_rate, { "", CW_PARAM_RATE, FIELD(rate), .min = "1M", .max = "100000G" } },
    { &option_queue_limit, { "", CW_PARAM_BYTES, FIELD(queue_limit), .min = "1KB", .max = "100GB" } },
    { &option_duration, { "", CW_PARAM_TIME, FIELD(duration), .min = "1ms" } },
    { &option_patience, { "", CW_PARAM_TIME, FIELD(patience), .min = "1ms" } },
};
/* clang-format on */

/* ---- Options ---- */

static bool take_settings(const struct invocation *call, struct wcmp_config *config,
                          struct cw_error *err)
{
    static const struct cw_param params[] = { WCMP_PARAMS, { 0 } };
    struct scenario scenario = { 0 };
    bool ok = apply_options(call, &scenario, err);
    for (size_t i = 0; ok && i < scenario.given.count; i++) {
        const struct setting *setting = &scenario.given.items[i];
        ok = strncmp(setting->key, OWNER ".", strlen(OWNER ".")) == 0
                 ? key_check(&scenario.catalog, setting, err)
                 : cw_fail(err, "--set: '%.60s' is no setting of the agent, as wcmp.period is",
                           setting->key);
    }
    ok = ok && settings_apply(&scenario.given, OWNER, params, config, err) &&
         wcmp_config_finish(config, OWNER, err);
    scenario_free(&scenario);
    return ok && (config->timing.sample >= LEAST_SAMPLE ||
                  cw_fail(err, "real counters are read every 10ms at most; raise wcmp.period or "
                               "wcmp.sample"));
}

static bool take_router(const char *text, struct router_config *config, struct cw_error *err)
{
    struct in_addr address;
    if (!text)
        return config->is_dry_run ||
               cw_fail(err,
                       "give FRR's address as --router, or --dry-run to read only the counters");
    if (inet_pton(AF_INET, text, &address) != 1 || !address.s_addr)
        return cw_fail(err, "--router: '%.60s' is not an IPv4 address such as 10.1.0.1", text);
    config->address = ntohl(address.s_addr);
    return config->address != INADDR_LOOPBACK ||
           cw_fail(err, "--router: FRR holds no session on 127.0.0.1; give another address of this "
                        "machine, such as its router id");
}

static bool take_options(const struct invocation *call, struct router_config *config,
                         struct cw_error *err)
{
    for (size_t i = 0; i < ARRAY_COUNT(quantities); i++)
        if (!option_param(call, quantities[i].option, quantities[i].param, config, err))
            return false;
    config->downlinks = option_value(call, &option_downlinks);
    config->links = option_value(call, &option_links);
    config->sonic = option_value(call, &option_sonic);
    config->is_transitive = option_value(call, &option_transitive);
    config->is_dry_run = option_value(call, &option_dry_run);
    return take_settings(call, &config->agent, err) &&
           take_router(option_value(call, &option_router), config, err);
}

/* ---- The log ---- */

struct log {
    struct page *out;
    struct warnings_mark printed;
};

static struct short_text show_quality(double gigabytes)
{
    return isfinite(gigabytes)
               ? format_rounded((int64_t)(fmin(gigabytes, 1e8) * 8e9 + 0.5), DIM_RATE)
               : (struct short_text){ "nothing" };
}

static void begin_line(FILE *file, const struct live_router *router)
{
    fprintf(file, "%8.1f s  ", (double)router->now_ms / 1000);
}

static void print_period(void *argument, const struct live_router *router)
{
    struct log *log = argument;
    print_new_warnings(&router->table.warnings, &log->printed);
    for (uint32_t i = 0; router->config->is_dry_run && i < router->ports.count; i++) {
        const struct cw_port_sample *sample = &router->samples[i];
        const struct router_port *port = &router->ports.items[i];
        begin_line(log->out->file, router);
        if (sample->rate)
            fprintf(log->out->file, "%s: quality %s of %s, %.0f%% busy, %s queued\n", port->name,
                    show_quality(wcmp_port_quality(router->table.agent, i)).text,
                    format_rounded(sample->rate, DIM_RATE).text, 100 * sample->utilisation,
                    format_rounded(port->reading.queued, DIM_BYTES).text);
        else
            fprintf(log->out->file, "%s: down\n", port->name);
    }
    page_flush(log->out);
}

static void print_weights(void *argument, const struct live_router *router, uint32_t destination)
{
    struct log *log = argument;
    const struct destination *own = &router->table.items[destination];
    FILE *file = log->out->file;
    begin_line(file, router);
    fprintf(file, "%s: ", format_prefix(own->prefix).text);
    if (own->n_chosen)
        fprintf(file, "%s %s, weights",
                router->config->is_dry_run ? "would advertise" : "advertises",
                show_quality(wcmp_advertise(router->table.agent, destination)).text);
    else
        fputs("left to the router", file);
    for (uint32_t i = 0; i < router->ports.count; i++)
        if (own->told[i].weight)
            fprintf(file, " %s=%d", router->ports.items[i].name, own->told[i].weight);
        else if (wcmp_path(router->table.agent, destination, i).removed)
            fprintf(file, " %s=removed", router->ports.items[i].name);
    fputc('\n', file);
    page_flush(log->out);
}

static enum status serve(struct page *out, struct live_router *router)
{
    struct cw_error err;
    if (router->config->address)
        page_text(out, 0, "In session with %s, AS %" PRIu32 ", for %" PRIu32 " interface%s.",
                  format_ipv4(router->config->address).text, router->session.as_number,
                  router->ports.count, plural(router->ports.count));
    page_flush(out);
    if (!live_router_run(router, &err)) {
        print_failure("%s", err.message);
        return STATUS_INCOMPLETE;
    }
    if (router->config->address)
        page_text(out, 0,
                  "Reweightings: %" PRId64 ". Paths removed: %" PRId64 ", restored: %" PRId64 ".",
                  router->counters[WCMP_REWEIGHTINGS], router->counters[WCMP_REMOVALS],
                  router->counters[WCMP_RESTORATIONS]);
    return router->config->duration && interrupted() ? STATUS_INTERRUPTED : STATUS_DONE;
}

static enum status run_wcmp(const struct invocation *call, struct cw_error *err)
{
    struct log log = { .out = call->out };
    struct live_router *router = NULL;
    struct router_config config = { .patience = 10 * CW_SECOND,
                                    .interrupted = interrupted,
                                    .on_period = print_period,
                                    .on_weights = print_weights,
                                    .argument = &log };
    catch_interruptions();
    bool ok = take_options(call, &config, err) && live_router_open(&config, &router, err);
    enum status status = ok ? serve(call->out, router) : STATUS_REFUSED;
    live_router_close(router);
    return status;
}

const struct command command_wcmp = {
    .name = "wcmp",
    .summary = "weight a real router's paths by their quality",
    .description =
        "Runs the agent of the scheme wcmp beside FRR. It reads the counters of interfaces and "
        "queues, and holds an internal BGP session from 127.0.0.2, over which it hears its "
        "neighbours, advertises path quality and sets the weights. When it stops, for any cause, "
        "the router returns to plain ECMP. --set takes the keys of `closwork describe wcmp`. The "
        "exit status is 1 if the session or the counters were lost.",
    .examples = "closwork wcmp --dry-run --duration 5s\n"
                "closwork wcmp --router 10.1.0.1 --downlinks eth0,eth1 --set wcmp.combine=min\n"
                "closwork wcmp --router 10.1.0.1 --sonic /var/run/redis/redis.sock --links "
                "Ethernet0,Ethernet8",
    .options = OPTIONS(&option_router, &option_downlinks, &option_links, &option_sonic,
                       &option_port_rate, &option_queue_limit, &option_set, &option_dry_run,
                       &option_duration, &option_patience, &option_transitive),
    .run = run_wcmp,
};
