#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "cli/terminal.h"
#include "format/lab_folder.h"
#include "format/nodes.h"
#include "format/read_stored.h"
#include "report/parts.h"
#include "run/lab.h"
#include "run/lab_faults.h"

#define DEFAULT_TUPLES 1000
#define LAB_TOPOLOGY "leaf-spine:leaves=4,spines=4,hosts=4"

/* clang-format off */
static const struct cli_option
    option_lab_topology = { "--topology", "SPEC|FILE", "the fabric (default " LAB_TOPOLOGY ")", true },
    option_routing = { "--routing", LAB_ROUTINGS,
                       "external leaves the routes between switches to a daemon", false },
    option_queue = { "--queue", "SIZE",
                     "the queue at a rate limit (default 20 ms, and 64KiB at least)", false },
    option_mtu = { "--mtu", "N", "of every link, in bytes (default 9000)", false },
    option_tuples = { "--tuples", "N", "random five-tuples to send (default 1000)", false },
    option_hops = { "--hops", NULL, "print each hop as CSV, for `hash calibrate`", false },
    option_one_way = { "--one-way", NULL, "only what the node named first sends", false };
/* clang-format on */

static bool take_queue(const struct invocation *call, int64_t *queue, struct cw_error *err)
{
    const struct cw_param size = {
        .type = CW_PARAM_BYTES, .preset = "auto", .min = "10KB", .max = "1GB"
    };
    return !option_value(call, &option_queue) ||
           option_param(call, &option_queue, size, queue, err);
}

static enum status close_lab(struct open_lab *opened, enum status status)
{
    print_warnings(&opened->warnings);
    lab_close(opened);
    return status;
}

/* ---- up and down ---- */

static bool set_default(struct scenario *scenario, const char *key, const char *value,
                        struct cw_error *err)
{
    return settings_find(&scenario->given, key) ||
           scenario_set(scenario, key, value, NO_PLACE, err);
}

static void report_lab(struct page *out, const char *folder, const struct lab *lab)
{
    const struct topology *topology = lab->topology;
    page_heading(out, "The lab is up");
    page_field(out, "Fabric", "%s", show_topology(topology).text);
    page_field(out, "Routes", "%s",
               lab->routing == LAB_ECMP ? "all shortest paths, by the kernel's hash"
                                        : "none between switches; start a routing daemon");
    page_field(out, "Namespaces", "%s to %s", lab_namespace(lab, 0).text,
               lab_namespace(lab, topology->n_nodes - 1).text);
    page_field(out, "Scenario", "%s, for the other commands",
               stored_path(folder, LAB_SCENARIO).text);
}

static enum status run_up(const struct invocation *call, struct cw_error *err)
{
    const char *folder = call->operands[0];
    struct open_lab opened = { 0 };
    struct scenario scenario = { 0 };
    int routing = LAB_ECMP;
    opened.lab.queue = CW_AUTO;
    opened.lab.mtu = DEFAULT_LAB_MTU;
    bool ok = option_count(call, &option_mtu, "576", "9216", &opened.lab.mtu, err) &&
              take_queue(call, &opened.lab.queue, err) &&
              option_choice(call, &option_routing, &routing, err) &&
              set_default(&scenario, "topology", LAB_TOPOLOGY, err) &&
              load_scenario(call, &scenario, err) && set_default(&scenario, "hash", "linux", err);
    opened.lab.routing = (enum lab_routing)routing;
    ok = ok && lab_up(folder, &scenario, &opened, err);
    scenario_free(&scenario);
    if (ok)
        report_lab(call->out, folder, &opened.lab);
    return close_lab(&opened, ok ? STATUS_DONE : STATUS_REFUSED);
}

static enum status run_down(const struct invocation *call, struct cw_error *err)
{
    const char *folder = call->operands[0];
    size_t n_removed, n_ended;
    if (!lab_down(folder, &n_removed, &n_ended, err))
        return STATUS_REFUSED;
    if (n_removed)
        page_text(call->out, 0, "Removed %zu namespace%s, and ended %zu process%s in them.",
                  n_removed, plural(n_removed), n_ended, n_ended == 1 ? "" : "es");
    else
        page_text(call->out, 0, "No lab of %s is up.", folder);
    return STATUS_DONE;
}

/* ---- exec ---- */

static enum status run_exec(const struct invocation *call, struct cw_error *err)
{
    const char *folder = call->operands[0];
    struct open_lab opened = { 0 };
    uint32_t node;
    if (lab_open(folder, &opened, err) &&
        find_node(opened.lab.topology, call->operands[1], &node, err)) {
        signal(SIGXFSZ, SIG_DFL); /* The program would inherit that it is ignored. */
        netns_exec(lab_namespace(&opened.lab, node).text, call->operands + 2, err);
    }
    return close_lab(&opened, STATUS_REFUSED);
}

/* ---- fault ---- */

static enum status run_fault(const struct invocation *call, struct cw_error *err)
{
    struct open_lab opened = { 0 };
    struct lab_changes changes = { 0 };
    const struct lab *lab = &opened.lab;
    bool ok = lab_open(call->operands[0], &opened, err);
    for (size_t i = 1; ok && i < call->n_operands; i++)
        ok = lab_add_fault(lab, call->operands[i], !option_value(call, &option_one_way), &changes,
                           err);
    for (uint32_t port = 0; ok && port < 2 * lab->topology->n_links; port++) {
        struct link_condition *condition = &changes.conditions[port];
        if (changes.is_changed[port])
            ok = take_queue(call, &condition->queue, err) &&
                 (condition->rate || !option_value(call, &option_queue) ||
                  cw_fail(err, "--queue: only a link with a rate limit has one; use link-slow")) &&
                 lab_set_condition(lab, port, *condition, &opened.warnings, err);
    }
    return close_lab(&opened, ok ? STATUS_DONE : STATUS_REFUSED);
}

/* ---- trace ---- */

struct trace_tally {
    uint32_t count, n_right, n_lost;
    const struct traced_packet *stray; /* the first that is not right, or NULL */
};

static struct trace_tally tally_of(const struct lab *lab, const struct traced_packet *packets,
                                   uint32_t count)
{
    struct trace_tally tally = { .count = count };
    for (uint32_t i = 0; i < count; i++) {
        bool is_right = is_as_predicted(lab, &packets[i]);
        tally.n_right += is_right;
        tally.n_lost += !packets[i].arrived;
        tally.stray = tally.stray || is_right ? tally.stray : &packets[i];
    }
    return tally;
}

static void report_trace(struct page *page, const struct lab *lab, struct trace_tally tally)
{
    page_heading(page, "%s of %s five-tuples took the predicted path",
                 show_count(tally.n_right).text, show_count(tally.count).text);
    if (!tally.stray)
        return;
    struct five_tuple tuple = tally.stray->tuple;
    struct short_text src, dst;
    page_field(page, "Another path", "%s",
               show_count(tally.count - tally.n_right - tally.n_lost).text);
    page_field(page, "Lost", "%s", show_count(tally.n_lost).text);
    page_field(page, "The first", "from %s to %s, source port %u",
               topology_name(lab->topology, tuple.src, &src),
               topology_name(lab->topology, tuple.dst, &dst), tuple.sport);
}

static enum status print_trace(const struct invocation *call, const struct lab *lab,
                               const struct traced_packet *packets, uint32_t count)
{
    struct trace_tally tally = tally_of(lab, packets, count);
    if (option_value(call, &option_json)) {
        print_json(call->out,
                   json_pack("{si si si si}", "format", LAB_FORMAT, "tuples", (int)count,
                             "as_predicted", (int)tally.n_right, "lost", (int)tally.n_lost));
    } else if (option_value(call, &option_hops)) {
        write_lab_observations(call->out->file, lab, packets, count);
        struct page messages = begin_messages(call->out, false);
        report_trace(&messages, lab, tally);
    } else {
        report_trace(call->out, lab, tally);
    }
    return tally.stray ? STATUS_INCOMPLETE : STATUS_DONE;
}

static enum status run_trace(const struct invocation *call, struct cw_error *err)
{
    const char *folder = call->operands[0];
    struct open_lab opened = { 0 };
    int64_t count = DEFAULT_TUPLES, seed = 1;
    enum status status = STATUS_REFUSED;
    if (option_value(call, &option_hops) && option_value(call, &option_json)) {
        cw_fail(err, "--hops and --json both go to standard output; give one");
        return status;
    }
    if (!option_count(call, &option_tuples, "1", "100000", &count, err) ||
        !option_count(call, &option_seed, "0", NULL, &seed, err) || !lab_open(folder, &opened, err))
        return close_lab(&opened, status);
    struct traced_packet *packets = calloc((size_t)count, sizeof *packets);
    if (!packets)
        fail_no_memory(err);
    else if (lab_trace(&opened.lab, (uint64_t)seed, packets, (uint32_t)count, err))
        status = print_trace(call, &opened.lab, packets, (uint32_t)count);
    free(packets);
    return close_lab(&opened, status);
}

/* ---- bgp ---- */

static enum status run_bgp(const struct invocation *call, struct cw_error *err)
{
    const char *folder = call->operands[0];
    struct open_lab opened = { 0 };
    if (!lab_open(folder, &opened, err) || !lab_start_bgp(folder, &opened.lab, err))
        return close_lab(&opened, STATUS_REFUSED);
    page_heading(call->out, "FRR runs on every switch, and has found all shortest paths");
    page_field(call->out, "Its files", "%s/N, where N ends the name of the namespace",
               stored_path(folder, "frr").text);
    page_field(call->out, "WCMP", "give `closwork wcmp` the options in wcmp.options there");
    return close_lab(&opened, STATUS_DONE);
}

/* ---- The command ---- */

#define UP_EXAMPLE "closwork lab up lab --topology fat-tree:k=4\n"
#define EXEC_EXAMPLE "closwork lab exec lab 16 -- ip route\n"
#define FAULT_EXAMPLE "closwork lab fault lab link-loss:link=16-24,loss=3%\n"
#define TRACE_EXAMPLE "closwork lab trace lab\n"
#define DOWN_EXAMPLE "closwork lab down lab\n"

static const struct command action_up = {
    .name = "lab up",
    .operands = "DIR",
    .summary = "build the lab",
    .description = "Builds the topology on this machine's kernel, with multipath routes and known "
                   "hash seeds, and describes it in DIR. Links under 10 Gb/s get their rates, and "
                   "all their loss; none gets its delay.",
    .examples = UP_EXAMPLE,
    .options = OPTIONS(&option_scenario, &option_preset, &option_lab_topology, &option_seed,
                       &option_set, &option_routing, &option_queue, &option_mtu),
    .run = run_up,
};

static const struct command action_exec = {
    .name = "lab exec",
    .operands = "DIR NODE -- PROGRAM...",
    .summary = "run a program on a node",
    .description = "Becomes that program, in the node's namespace.",
    .examples = EXEC_EXAMPLE,
    .options = NO_OPTIONS,
    .run = run_exec,
};

static const struct command action_fault = {
    .name = "lab fault",
    .operands = "DIR SPEC...",
    .summary = "break or mend links",
    .description = "Each SPEC is a fault of a link or a switch, as a run's `faults` has them; see "
                   "`closwork list`. They begin at once, and routes never hear of them. Together "
                   "they replace any earlier condition of their links.",
    .examples = FAULT_EXAMPLE "closwork lab fault lab link-slow:link=16-24,rate=100M --one-way\n"
                              "closwork lab fault lab switch-down:switch=25 link-up:link=16-24",
    .options = OPTIONS(&option_queue, &option_one_way),
    .run = run_fault,
};

static const struct command action_trace = {
    .name = "lab trace",
    .operands = "DIR",
    .summary = "check that packets take the predicted paths",
    .description = "Sends packets, and captures them at every node. The exit status is 1 unless "
                   "all take the paths that `closwork path` predicts.",
    .examples = TRACE_EXAMPLE "closwork lab trace lab --tuples 5000 --hops > seen.csv",
    .options = OPTIONS(&option_tuples, &option_seed, &option_hops, &option_json),
    .run = run_trace,
};

static const struct command action_bgp = {
    .name = "lab bgp",
    .operands = "DIR",
    .summary = "start FRR on each switch",
    .description = "Starts FRR on each switch of a lab that was built with --routing external, and "
                   "waits until it has found all shortest paths.",
    .examples = "closwork lab up lab --routing external\n"
                "closwork lab bgp lab",
    .options = NO_OPTIONS,
    .run = run_bgp,
};

static const struct command action_down = {
    .name = "lab down",
    .operands = "DIR",
    .summary = "remove the lab",
    .description = "Ends the programs in the lab, and removes its namespaces. Its files stay.",
    .examples = DOWN_EXAMPLE,
    .options = NO_OPTIONS,
    .run = run_down,
};

const struct command command_lab = {
    .name = "lab",
    .summary = "build a small fabric from network namespaces",
    .description = "A lab is a fabric of network namespaces on this machine. It goes by its "
                   "folder, DIR. All actions need root.",
    .examples = UP_EXAMPLE EXEC_EXAMPLE TRACE_EXAMPLE FAULT_EXAMPLE DOWN_EXAMPLE,
    .actions =
        ACTIONS(&action_up, &action_exec, &action_fault, &action_trace, &action_bgp, &action_down),
};
