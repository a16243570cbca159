#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "cli/terminal.h"
#include "cli/transfer.h"
#include "format/lab_folder.h"
#include "format/read_stored.h"
#include "format/write_json.h"
#include "format/write_results.h"
#include "live/transfer/wire.h"
#include "report/parts.h"
#include "run/transfer.h"

/* clang-format off */
static const struct cli_option
    option_to = { "--to", "ADDRESS[:PORT]", "where `closwork recv` listens (port 4791 by default)", false },
    option_from = { "--from", "ADDRESS", "this host's address (default: the route's)", false },
    option_name = { "--name", "NAME", "the file's name there (default: its name here)", false },
    option_one_lb = { "--lb", "NAME", "load balancer that runs in hosts (default ecmp)", true },
    option_lab = { "--lab", "DIR", "take the fabric and its switches' counters from this lab", false },
    option_port_file = { "--ports", "FILE", "take the first source port from `closwork steer`", true },
    option_qp = { "--qp", "N", "with --ports: the row of this queue pair", false },
    option_flow = { "--flow", "N", "with --ports: the row of this flow", false },
    option_sport = { "--sport", "PORT", "the first source port (default: random)", false },
    option_port_seed = { "--seed", "N", "decides the ports that are drawn (default: random)", false },
    option_rate = { "--rate", "RATE", "the line rate (default: the fabric's or the interface's)", false },
    option_burst = { "--burst", "SIZE", "send this much at a time, as a job would", false },
    option_gap = { "--gap", "TIME", "from a burst's last ACK to the next burst (default 0)", false },
    option_mark_delay = { "--mark-delay", "TIME", "count this much queueing as an ECN mark (default never)", false },
    option_min_rto = { "--min-rto", "TIME", "the least retransmission timeout (default 50ms)", false };
/* clang-format on */

#define PARAM(kind, ...)                                                                           \
    (struct cw_param)                                                                              \
    {                                                                                              \
        .type = CW_PARAM_##kind, __VA_ARGS__                                                       \
    }

static bool read_options(const struct invocation *call, struct send_setup *setup,
                         struct cw_error *err)
{
    struct send_config *config = &setup->config;
    const char *name = option_value(call, &option_name), *slash = strrchr(call->operands[0], '/');
    int64_t port = 0;
    config->path = call->operands[0];
    config->name = name ? name : slash ? slash + 1 : call->operands[0];
    config->seed = setup->queue_pair = setup->flow = CW_AUTO;
    setup->lab_folder = option_value(call, &option_lab);
    bool ok = option_endpoint(call, &option_to, &config->peer, err) &&
              (!option_value(call, &option_from) ||
               option_endpoint(call, &option_from, &config->end.local, err)) &&
              read_shared_options(call, &config->peer, &config->end, err) &&
              option_count(call, &option_sport, "1024", "65535", &port, err) &&
              option_count(call, &option_port_seed, "0", NULL, &config->seed, err) &&
              option_count(call, &option_qp, "0", "4294967295", &setup->queue_pair, err) &&
              option_count(call, &option_flow, "0", NULL, &setup->flow, err) &&
              option_param(call, &option_rate,
                           PARAM(RATE, .preset = "auto", .min = "100K", .max = "100000G"),
                           &config->rate, err) &&
              option_param(call, &option_burst, PARAM(BYTES, .preset = "0"), &config->burst, err) &&
              option_param(call, &option_gap, PARAM(TIME, .preset = "0", .max = "100000s"),
                           &config->gap, err) &&
              option_param(call, &option_mark_delay, PARAM(TIME, .preset = "never"),
                           &config->mark_delay, err) &&
              option_param(call, &option_min_rto, PARAM(TIME, .preset = "50ms", .max = "1000s"),
                           &config->min_timeout, err);
    config->port = (uint16_t)port;
    return ok && (config->burst || !config->gap ||
                  cw_fail(err, "--gap is the pause between bursts; give --burst too"));
}

/* A lab's fabric wins over any other. */
static bool gather_settings(const struct invocation *call, struct scenario *scenario,
                            struct cw_error *err)
{
    const char *lab = option_value(call, &option_lab);
    return scenario_set_live_defaults(scenario, err) && load_scenario(call, scenario, err) &&
           (!lab || scenario_load(scenario, stored_path(lab, LAB_SCENARIO).text, err));
}

/* ---- Results ---- */

static json_t *json_of_schemes(const struct scheme_set *schemes, const struct qp_counts *counts)
{
    json_t *all = json_object();
    FOR_CHOSEN_ROLES (role, schemes) {
        const struct cw_scheme *scheme = schemes->schemes[role];
        all = json_with(all, role_key(role),
                        json_pack("{ss so}", "name", scheme->name, "counters",
                                  json_of_counters(scheme->counters, counts->of_schemes[role])));
    }
    return all;
}

static json_t *json_of_outcome(const struct send_config *config, const struct send_outcome *outcome)
{
    const struct qp_counts *counts = &outcome->counts;
    const struct cw_network *network = &outcome->network;
    const struct {
        const char *key;
        int64_t value;
    } figures[] = {
        { "bytes", outcome->bytes },
        { "fct_ns", outcome->fct / CW_NS },
        { "base_rtt_ns", network->base_rtt / CW_NS },
        { "line_rate_bps", network->line_rate },
        { "payload_bytes", network->payload },
        { "bdp_bytes", network->bdp },
        { "first_sport", outcome->first_port },
        { "last_sport", outcome->last_port },
        { "packets", counts->packets },
        { "retransmits", counts->retransmits },
        { "timeouts", counts->timeouts },
        { "path_moves", counts->path_moves },
        { "ecn_marks", counts->ecn_marks },
        { "malformed", outcome->malformed },
        { "busy_ports", outcome->busy_ports },
    };
    json_t *result =
        json_pack("{si so so}", "format", TRANSFER_FORMAT, "name", json_of_text(config->name),
                  "checksum", json_sprintf("%016" PRIx64, outcome->sum));
    for (size_t i = 0; i < ARRAY_COUNT(figures); i++)
        result = json_with(result, figures[i].key, json_integer(figures[i].value));
    return json_with(result, "schemes", json_of_schemes(config->schemes, counts));
}

static void print_counters(struct page *page, const struct cw_scheme *scheme, const int64_t *values)
{
    struct phrase line = { 0 };
    for (size_t i = 0; scheme->counters && scheme->counters[i].name; i++)
        if (values[i])
            phrase_add(&line, ", ", "%s=%s", scheme->counters[i].name,
                       show_counter(&scheme->counters[i], values[i]).text);
    page_field(page, scheme->name, "%s", line.text[0] ? line.text : "nothing counted");
}

static void print_outcome(struct page *page, const struct send_config *config,
                          const struct send_outcome *outcome)
{
    const struct qp_counts *counts = &outcome->counts;
    const struct cw_network *network = &outcome->network;
    double rate = (double)outcome->bytes * 8 * CW_SECOND / (double)cw_max(outcome->fct, 1);
    page_heading(page, "Sent %s to %s, and verified", config->name,
                 endpoint_format(&config->peer).text);
    page_field(page, "Data", "%s in %s, at %s", format_rounded(outcome->bytes, DIM_BYTES).text,
               format_rounded(outcome->fct, DIM_TIME).text,
               format_rounded((int64_t)rate, DIM_RATE).text);
    page_field(page, "Path", "base RTT %s, window %s, payload %s",
               format_rounded(network->base_rtt, DIM_TIME).text,
               format_rounded(network->bdp, DIM_BYTES).text,
               format_rounded(network->payload, DIM_BYTES).text);
    page_field(page, "Source port", "%u first, %u last; moves %" PRId64, outcome->first_port,
               outcome->last_port, counts->path_moves);
    page_field(page, "Packets",
               "%s; resent %" PRId64 ", marked %" PRId64 ", timeouts %" PRId64
               ", malformed answers %" PRId64,
               format_rounded(counts->packets, DIM_COUNT).text, counts->retransmits,
               counts->ecn_marks, counts->timeouts, outcome->malformed);
    FOR_CHOSEN_ROLES (role, config->schemes)
        if (config->schemes->schemes[role]->counters)
            print_counters(page, config->schemes->schemes[role], counts->of_schemes[role]);
}

static enum status send_and_report(const struct invocation *call, const struct send_config *config,
                                   struct cw_error *err)
{
    struct send_outcome outcome;
    catch_interruptions();
    enum send_end end = send_file(config, &outcome, err);
    if (end == SEND_UNFIT)
        return STATUS_REFUSED;
    if (end != SEND_DONE) {
        print_failure("%.300s was not delivered: %s", config->name, err->message);
        return end == SEND_INTERRUPTED ? STATUS_INTERRUPTED : STATUS_INCOMPLETE;
    }
    if (outcome.busy_ports && (config->port || config->fabric))
        print_failure(
            "warning: %" PRId64
            " of the chosen source ports were in use, and others stood in, perhaps on other paths",
            outcome.busy_ports);
    if (option_value(call, &option_json))
        print_json(call->out, json_of_outcome(config, &outcome));
    else
        print_outcome(call->out, config, &outcome);
    return STATUS_DONE;
}

static enum status run_send(const struct invocation *call, struct cw_error *err)
{
    struct send_setup setup = { 0 };
    struct scenario scenario = { 0 };
    struct notes warnings = { 0 };
    bool ok = read_options(call, &setup, err) && gather_settings(call, &scenario, err) &&
              send_setup_load(&setup, &scenario, &warnings, err);
    print_warnings(&warnings);
    enum status status = ok ? send_and_report(call, &setup.config, err) : STATUS_REFUSED;
    send_setup_free(&setup);
    scenario_free(&scenario);
    notes_free(&warnings);
    return status;
}

const struct command command_send = {
    .name = "send",
    .operands = "FILE",
    .summary = "send a file over a real network, under a load balancer",
    .description = "Sends the file to `closwork recv`, with the same load balancers, congestion "
                   "controls and loss "
                   "recoveries that are simulated. The load balancer changes the path by changing "
                   "the UDP source port. "
                   "The exit status is 0 once the receiver has verified the file and named it, and "
                   "1 if the transfer failed.",
    .examples = "closwork send model.bin --to 10.0.0.5 --lb hopper\n"
                "closwork send model.bin --to 10.0.0.5 --lb plb --mark-delay 2ms --json\n"
                "closwork send model.bin --to 10.0.0.5 --scenario job.yaml --ports ports.csv\n"
                "closwork send model.bin --to 10.0.0.5:7000 --backend verbs --lb hopper",
    .options = OPTIONS(&option_to, &option_from, &option_name, &option_backend, &option_dscp,
                       &option_one_lb, &option_cc, &option_recovery, &option_plugin, &option_set,
                       &option_scenario, &option_lab, &option_port_file, &option_qp, &option_flow,
                       &option_sport, &option_port_seed, &option_rate, &option_burst, &option_gap,
                       &option_mark_delay, &option_min_rto, &option_timeout, &option_json),
    .run = run_send,
};
