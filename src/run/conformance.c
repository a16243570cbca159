#include "run/conformance.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/param.h"
#include "run/inputs.h"
#include "scheme/table.h"
#include "sim/sim.h"
#include "workload/list.h"

/* Hosts 0 to 3 are on the first leaf, and 12 to 15 on the last. */
#define LEAF_SPINE "leaf-spine:leaves=4,spines=3,hosts=4"
#define MIXED_TRAFFIC "poisson:sizes=hadoop,load=0.7,duration=150us"
#define INCAST "incast:senders=15,size=300KB"
#define MAX_LONE_SLOWDOWN 1.25
#define STATE_GUARD 512

/* Reports of progress follow the work done, not the clock. A sound run makes a few. */
#define MAX_PROGRESS_REPORTS 100

/* One run of a case. */
struct attempt {
    struct inputs inputs;
    struct scheme_set schemes;
    struct sim_result result;
    uint64_t n_flows, n_unfinished, n_reports;
    uint64_t digest; /* of all results */
    double worst_slowdown;
};

struct test_case {
    const char *name, *demand;
    const char *settings;     /* "key=value key=value" */
    const struct flow *flows; /* in place of a `traffic` setting */
    size_t n_flows;
    /* What it asks beyond that every flow finishes and the run's own checks pass. */
    bool (*judge)(const struct attempt *attempt, struct cw_error *why);
    const char *second_run; /* settings of one that must give the same results */
};

/* ---- The cases ---- */

static bool check_reads_back(const struct cw_param *param, const void *config, struct cw_error *why)
{
    struct cw_param alone = *param;
    struct short_text scratch, second_scratch;
    max_align_t field;
    const char *text = param_get(param, config, &scratch);
    alone.offset = 0;
    if (!param_set(&alone, &field, text, why))
        return false;
    return strcmp(text, param_get(&alone, &field, &second_scratch)) == 0 ||
           cw_fail(why, "%.60s reads back as another value", text);
}

/* Otherwise a stored scenario.yaml would be refused, or give another run. */
static bool judge_recording(const struct attempt *attempt, struct cw_error *why)
{
    FOR_CHOSEN_ROLES (role, &attempt->schemes) {
        const struct cw_scheme *scheme = attempt->schemes.schemes[role];
        for (const struct cw_param *param = scheme->params; param && param->name; param++)
            if (!check_reads_back(param, attempt->schemes.configs[role], why))
                return fail_within(why, NO_PLACE, param_key(scheme->name, param).text);
    }
    return true;
}

static bool judge_speed(const struct attempt *attempt, struct cw_error *why)
{
    return attempt->worst_slowdown <= MAX_LONE_SLOWDOWN ||
           cw_fail(why, "it took %.2f times its ideal", attempt->worst_slowdown);
}

static bool judge_no_loss(const struct attempt *attempt, struct cw_error *why)
{
    const int64_t *counters = attempt->result.counters;
    return (!counters[COUNT_DROPS] && !counters[COUNT_TIMEOUTS]) ||
           cw_fail(why, "%" PRId64 " drops and %" PRId64 " timeouts in a lossless fabric",
                   counters[COUNT_DROPS], counters[COUNT_TIMEOUTS]);
}

static const struct flow lone_flow[] = { { .bytes = 4000000, .dst = 15 } };

static const struct flow tiny_flows[] = {
    { .id = 0, .bytes = 0, .src = 0, .dst = 15 },
    { .id = 1, .bytes = 1, .src = 4, .dst = 14 },
    { .id = 2, .bytes = 0, .src = 8, .dst = 9 },
    { .id = 3, .bytes = 1, .src = 10, .dst = 11 },
};

/* At once, while it is busy, and after it has been idle. */
static const struct flow messages[] = {
    { .id = 0, .bytes = 300000, .dst = 15, .queue_pair = 1 },
    { .id = 1, .bytes = 0, .dst = 15, .queue_pair = 1 },
    { .id = 2, .bytes = 1001, .dst = 15, .queue_pair = 1 },
    { .id = 3, .start = 10 * CW_US, .bytes = 50000, .dst = 15, .queue_pair = 1 },
    { .id = 4, .start = 2 * CW_MS, .bytes = 200000, .dst = 15, .queue_pair = 1 },
    { .id = 5, .bytes = 400000, .src = 1, .dst = 15, .traffic_class = 5 },
};

#define FLOWS(list) .flows = (list), .n_flows = ARRAY_COUNT(list)

/* clang-format off */
static const struct test_case cases[] = {
    { "settings", "its tables are sound, and its settings read back as they are recorded",
      .judge = judge_recording, FLOWS(tiny_flows) },
    { "lone-flow", "a 4 MB flow alone takes at most 1.25 times its ideal",
      .judge = judge_speed, FLOWS(lone_flow) },
    { "tiny-flows", "flows of 0 and 1 byte finish", .judge = judge_no_loss, FLOWS(tiny_flows) },
    { "incast", "a 15:1 incast with PFC loses nothing",
      .settings = "pfc=on traffic=" INCAST, .judge = judge_no_loss },
    { "link-loss", "every flow finishes when each link loses 1% of the packets",
      .settings = "link.loss=0.01 traffic=permutation:size=200KB" },
    { "no-pfc", "every flow of an incast finishes without PFC, in small buffers",
      .settings = "pfc=off switch.buffer=500KB traffic=" INCAST },
    { "coalescing", "one ACK for 8 packets causes no timeout",
      .settings = "nic.ack_every=8 traffic=permutation:size=205KB", .judge = judge_no_loss },
    { "queue-pair", "several messages on one queue pair finish, beside another class",
      .judge = judge_no_loss, FLOWS(messages) },
    { "leaf-spine", "mixed sizes at 70% load finish on a leaf-spine",
      .settings = "traffic=" MIXED_TRAFFIC },
    { "fat-tree", "they finish on a fat tree",
      .settings = "topology=fat-tree:k=4 traffic=" MIXED_TRAFFIC },
    { "repeatable", "a second run gives the same results",
      .settings = "link.loss=0.0005 traffic=" MIXED_TRAFFIC, .second_run = "threads=1" },
    { "threads", "3 threads give the results of 1",
      .settings = "link.loss=0.0005 traffic=" MIXED_TRAFFIC, .second_run = "threads=3" },
};
/* clang-format on */

_Static_assert(ARRAY_COUNT(cases) == N_CONFORMANCE_CASES, "the report has a line for each case");

/* ---- One run ---- */

static uint64_t digest_of(uint64_t digest, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        digest = cw_mix64(digest + (uint64_t)values[i] + 1);
    return digest;
}

static bool note_flow(void *argument, const struct flow_record *flow, struct cw_error *err)
{
    (void)err;
    struct attempt *attempt = argument;
    const int64_t facts[] = { (int64_t)flow->id, flow->fct, flow->retransmits, flow->path_moves };
    double slowdown = (double)flow->fct / (double)flow->ideal;
    attempt->n_flows++;
    attempt->n_unfinished += flow->fct == CW_NEVER;
    attempt->digest += digest_of(0, facts, ARRAY_COUNT(facts));
    if (slowdown > attempt->worst_slowdown)
        attempt->worst_slowdown = slowdown;
    return true;
}

static bool note_progress(void *argument, const struct sim_progress *progress)
{
    (void)progress;
    struct attempt *attempt = argument;
    return ++attempt->n_reports < MAX_PROGRESS_REPORTS;
}

static void digest_totals(struct attempt *attempt)
{
    const struct sim_result *result = &attempt->result;
    uint64_t digest = digest_of(attempt->digest, result->counters, N_SIM_COUNTERS);
    for (int role = 0; role < CW_N_ALL_ROLES; role++)
        digest = digest_of(digest, result->scheme_counters[role], CW_MAX_COUNTERS);
    for (size_t i = 0; i < 2 * (size_t)attempt->inputs.topology.n_links; i++)
        digest = digest_of(digest, &result->ports[i].bytes, 1);
    attempt->digest = digest;
}

static bool judge_ending(const struct attempt *attempt, struct cw_error *why)
{
    const struct sim_result *result = &attempt->result;
    if (result->counters[COUNT_UNROUTABLE] && !*attempt->inputs.sim.faults)
        return cw_fail(why, "a switch gave a packet a port that does not lead to its destination; "
                            "return one of hops->ports, not its index");
    if (result->failed_checks.count)
        return cw_fail(why, "%s", result->failed_checks.lines[0]);
    if (result->ending == END_INTERRUPTED)
        return cw_fail(why, "the run was still busy at %s, long after it should have ended",
                       format_rounded(result->end, DIM_TIME).text);
    return !attempt->n_unfinished ||
           cw_fail(why, "%" PRIu64 " of %" PRIu64 " flows did not finish%s%s",
                   attempt->n_unfinished, attempt->n_flows, result->diagnosis.count ? ": " : "",
                   result->diagnosis.count ? result->diagnosis.lines[0] : "");
}

static enum case_outcome simulate(struct attempt *attempt, struct cw_error *why)
{
    struct sim_setup setup = inputs_sim_setup(&attempt->inputs, &attempt->schemes);
    setup.state_guard = STATE_GUARD;
    struct sim_observer observer = { .on_flow = note_flow,
                                     .on_progress = note_progress,
                                     .argument = attempt };
    struct sim *sim;
    why->message[0] = '\0';
    if (!sim_new(&setup, &sim, NULL, why)) {
        if (why->message[0])
            return CASE_SKIPPED;
        cw_fail(why, "configure() refused without a reason; return cw_fail(err, ...)");
        return CASE_FAILED;
    }
    bool ok = sim_run(sim, &observer, &attempt->result, why) && judge_ending(attempt, why);
    sim_free(sim);
    if (ok)
        digest_totals(attempt);
    return ok ? CASE_PASSED : CASE_FAILED;
}

static bool set_all(struct scenario *scenario, const char *settings, struct cw_error *err)
{
    char text[256], *rest = text;
    snprintf(text, sizeof text, "%s", settings ? settings : "");
    while (rest) {
        char *value = strsep(&rest, " "), *key = strsep(&value, "=");
        if (value && !scenario_set(scenario, key, value, NO_PLACE, err))
            return false;
    }
    return true;
}

static bool prepare(struct attempt *attempt, const struct scenario *scenario,
                    const struct test_case *test, struct cw_error *err)
{
    struct inputs *inputs = &attempt->inputs;
    return inputs_load_fabric(inputs, scenario, NULL, err) &&
           scheme_set_choose(&attempt->schemes, &scenario->catalog, &inputs->settings, NULL, err) &&
           (test->flows ? workload_from_list(test->flows, test->n_flows, &inputs->workload, err)
                        : inputs_load_workload(inputs, err));
}

/* False if the scenario is refused. */
static bool run_once(const struct scenario *scenario, const struct test_case *test,
                     struct case_report *report, uint64_t *digest, struct cw_error *err)
{
    struct attempt attempt = { 0 };
    bool ok = prepare(&attempt, scenario, test, err);
    if (ok) {
        report->outcome = simulate(&attempt, &report->why);
        if (report->outcome == CASE_PASSED && test->judge && !test->judge(&attempt, &report->why))
            report->outcome = CASE_FAILED;
    }
    *digest = attempt.digest;
    sim_result_free(&attempt.result);
    scheme_set_free(&attempt.schemes);
    inputs_free(&attempt.inputs);
    return ok;
}

/* ---- The suite ---- */

/* What gives a scheme of this role something to do within so short a run. */
static const char *settings_of_role(enum cw_role role, const struct test_case *test)
{
    if (role == CW_ROLE_HOST)
        return test->judge == judge_speed ? "host=on" : "host=on host.cpu=2x";
    return role == CW_ROLE_TUNER ? "tuner.interval=20us" : NULL;
}

static bool run_case(const struct scenario *base, const struct cw_scheme *scheme,
                     const struct test_case *test, struct case_report *report, struct cw_error *err)
{
    struct scenario scenario = { 0 };
    uint64_t first = 0, second = 0;
    bool ok = scenario_copy(&scenario, base, err) &&
              scenario_set(&scenario, role_key(scheme->role), scheme->name, NO_PLACE, err) &&
              set_all(&scenario, "threads=1 stall_time=20ms topology=" LEAF_SPINE, err) &&
              set_all(&scenario, settings_of_role(scheme->role, test), err) &&
              set_all(&scenario, test->settings, err) &&
              run_once(&scenario, test, report, &first, err);
    if (ok && report->outcome == CASE_PASSED && test->second_run) {
        ok = set_all(&scenario, test->second_run, err) &&
             run_once(&scenario, test, report, &second, err);
        if (report->outcome == CASE_PASSED && first != second) {
            report->outcome = CASE_FAILED;
            cw_fail(&report->why, "the results differ; keep all state in self->state, none in "
                                  "globals, and draw only from the given random stream");
        }
    }
    scenario_free(&scenario);
    return ok;
}

bool conformance_check(const struct scenario *base, const struct cw_scheme *scheme,
                       struct conformance *report, struct cw_error *err)
{
    memset(report, 0, sizeof *report);
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct case_report *line = &report->cases[i];
        line->name = cases[i].name;
        line->demand = cases[i].demand;
        if (!scheme_check_table(scheme, &line->why))
            line->outcome = CASE_FAILED;
        else if (!run_case(base, scheme, &cases[i], line, err))
            return false;
        report->counts[line->outcome]++;
    }
    return true;
}

bool conformance_passed(const struct conformance *report)
{
    return !report->counts[CASE_FAILED] && report->counts[CASE_PASSED];
}
