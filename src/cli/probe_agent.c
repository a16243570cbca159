#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/options.h"
#include "cli/terminal.h"
#include "format/agent_files.h"
#include "format/whole_file.h"
#include "live/agent/agent.h"
#include "live/agent/scrape.h"

#define METRICS_PORT 9791
#define DEFAULT_LISTEN "127.0.0.1:9791"
#define BUSY_TICK_NS INT64_C(250000)
#define BUSY_FOR_NS (NS_PER_SECOND / 4)

/* clang-format off */
static const struct cli_option
    option_results = { "--results", "FILE", "keep the last window's results there", false },
    option_listen = { "--listen", "ADDRESS[:PORT]|none",
                      "serve /metrics there (default " DEFAULT_LISTEN ")", false };
/* clang-format on */

struct service {
    const char *folder, *results; /* `results` may be NULL */
    struct agent agent;
    struct scrape_server server;
    struct pollfd fds[1 + SCRAPE_FDS]; /* signals first */
    bool last_write_failed;
};

/* ---- Options ---- */

static bool take_settings(const struct invocation *call, struct agent_config *config,
                          struct cw_error *err)
{
    struct settings own = { 0 };
    bool ok =
        take_own_settings(call, &own, err) && settings_apply(&own, NULL, agent_params, config, err);
    settings_free(&own);
    return ok && (config->window >= 4 * config->interval ||
                  cw_fail(err, "a window must last 4 intervals at least; raise window"));
}

static bool parse_listen(const char *text, struct endpoint *endpoint, struct cw_error *err)
{
    return endpoint_parse(text, METRICS_PORT, endpoint, err) ||
           fail_within(err, (struct place){ .file = option_listen.name }, NULL);
}

/* ---- Serving ---- */

static bool load_plan(struct service *service, struct cw_error *err)
{
    struct local_addresses local = { 0 };
    struct share share = { 0 };
    struct notes warnings = { 0 };
    bool ok = find_local_addresses(&local, err) &&
              read_share(service->folder, &local, &share, &warnings, err) &&
              agent_load(&service->agent, &share, err);
    print_warnings(&warnings);
    size_t n_own = 0;
    for (size_t i = 0; i < share.count; i++)
        n_own += share.items[i].is_sender;
    if (ok)
        fprintf(stderr, "closwork: this host sends %zu probe%s and receives %zu\n", n_own,
                plural(n_own), share.count - n_own);
    notes_free(&warnings);
    free(share.items);
    free(local.items);
    return ok;
}

static void reload(struct service *service)
{
    struct cw_error cause;
    bool ok = load_plan(service, &cause);
    service->agent.counters[ok ? AGENT_RELOADS : AGENT_RELOAD_ERRORS]++;
    if (!ok)
        print_failure("warning: going on with the earlier plan: %s", cause.message);
}

static void store_results(struct service *service)
{
    struct cw_error cause;
    bool ok = !service->results ||
              write_whole_file(service->results, write_agent_results, &service->agent, &cause);
    if (!ok && !service->last_write_failed)
        print_failure("warning: results are lost until this is mended: %s", cause.message);
    service->agent.counters[AGENT_WRITE_ERRORS] += !ok;
    service->last_write_failed = !ok;
}

/* Returns the signal that came, or 0. */
static uint32_t wait_until(struct service *service, int64_t deadline)
{
    struct signalfd_siginfo signal;
    for (int64_t now = monotonic_ns(); now < deadline; scrape_server_step(&service->server, now)) {
        int n_ready = ppoll(service->fds, 1 + SCRAPE_FDS,
                            &(struct timespec){ .tv_nsec = deadline - now }, NULL);
        now = monotonic_ns();
        if (n_ready > 0 && service->fds[0].revents &&
            read(service->fds[0].fd, &signal, sizeof signal) == sizeof signal)
            return signal.ssi_signo;
    }
    return 0;
}

static enum status serve(struct service *service)
{
    struct agent *agent = &service->agent;
    int64_t now = monotonic_ns(), busy_until = 0;
    agent_start(agent, now);
    for (; !agent_is_done(agent, now); now = monotonic_ns()) {
        if (agent_tick(agent, now))
            busy_until = now + BUSY_FOR_NS;
        if (agent_close_window(agent, now))
            store_results(service);
        uint32_t signal = wait_until(
            service, monotonic_ns() + (now < busy_until ? BUSY_TICK_NS : agent->roster.tick_ns));
        if (signal == SIGHUP)
            reload(service);
        else if (signal)
            return agent->config.windows ? STATUS_INTERRUPTED : STATUS_DONE;
    }
    return service->last_write_failed ? STATUS_INCOMPLETE : STATUS_DONE;
}

static bool catch_signals(struct pollfd *polled, struct cw_error *err)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    *polled = (struct pollfd){ signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC), POLLIN, 0 };
    return polled->fd >= 0 || cw_fail(err, "cannot wait for signals: %s", strerror(errno));
}

static enum status run_agent(const struct invocation *call, struct cw_error *err)
{
    const char *listen = option_value(call, &option_listen);
    bool listens = !listen || strcasecmp(listen, "none") != 0;
    struct service service = { .folder = call->operands[0],
                               .results = option_value(call, &option_results),
                               .server.write_metrics = write_agent_metrics };
    struct endpoint endpoint = { 0 };
    enum status status = STATUS_REFUSED;
    service.server.fds = service.fds + 1;
    service.server.source = &service.agent;
    if (!take_settings(call, &service.agent.config, err) ||
        (listens && !parse_listen(listen ? listen : DEFAULT_LISTEN, &endpoint, err)) ||
        (service.results && !check_results_file(service.results, err)) ||
        !catch_signals(&service.fds[0], err))
        return status;
    if (scrape_server_open(&service.server, listens ? &endpoint : NULL, err) &&
        load_plan(&service, err))
        status = serve(&service);
    scrape_server_close(&service.server);
    agent_free(&service.agent);
    close(service.fds[0].fd);
    return status;
}

const struct command action_agent = {
    .name = "probe agent",
    .operands = "DIR",
    .summary = "send and answer them, on each host",
    .description = "Sends and answers this host's share of the plan's probes, and reads the plan "
                   "again on SIGHUP. Ports and traffic class are the plan's.",
    .examples = "closwork probe agent plan --results results.csv\n"
                "closwork probe agent plan --results results.csv --set windows=1 --listen none",
    .options = OPTIONS(&option_results, &option_listen, &option_set),
    .settings = SETTINGS(agent_params),
    .run = run_agent,
};
