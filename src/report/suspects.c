/* A diagnosis as a table, as JSON and for Prometheus. */
#include <inttypes.h>
#include <string.h>

#include "format/steering.h"
#include "format/write_json.h"
#include "format/write_text.h"
#include "report/grid.h"
#include "report/parts.h"
#include "report/probing.h"
#include "report/steering.h"

#define MAX_ROWS 40
#define MAX_NAMED 5

const char *probe_confidence_name(enum probe_confidence confidence)
{
    static const char *const names[] = { "certain", "likely", "masked", "congested" };
    return names[confidence];
}

const char *probe_fault_name(enum probe_fault fault)
{
    static const char *const names[] = { "hard", "gray", "slow" };
    return names[fault];
}

const char *probe_status(const struct diagnosis *diagnosis)
{
    return diagnosis->n_unexplained ? "mismatch"
           : diagnosis->n_faults    ? "faults"
           : diagnosis->n_unknown   ? "incomplete"
           : diagnosis->n_suspects  ? "congested"
                                    : "healthy";
}

struct evidence {
    uint32_t n_probes;
    uint64_t sent, lost;
};

static struct evidence evidence_of(const struct probe_outcome *outcome, uint32_t edge)
{
    struct crossings column = probe_column(&outcome->diagnosis->columns, edge);
    struct evidence evidence = { .n_probes = column.count };
    for (uint32_t i = 0; i < column.count; i++) {
        evidence.sent += (uint64_t)outcome->results[column.items[i].index].sent;
        evidence.lost += (uint64_t)outcome->results[column.items[i].index].lost;
    }
    return evidence;
}

/* ---- The table ---- */

static void add_suspect(struct grid *grid, const struct probe_outcome *outcome,
                        const struct suspect *suspect)
{
    const struct probe_fabric *fabric = &outcome->plan->fabric;
    const uint32_t *next_alike = outcome->diagnosis->columns.next_alike;
    struct evidence evidence = evidence_of(outcome, suspect->edge);
    struct link_name name = name_of_edge(fabric, suspect->edge);
    struct phrase said = { "" };
    phrase_add(&said, "", "%s%s: %s probe%s", name.text,
               fabric->mode == PROBE_DIRECTED ? " in that direction" : "",
               show_count(evidence.n_probes).text, plural(evidence.n_probes));
    if (suspect->fault != PROBE_SLOW)
        phrase_add(&said, " ", "lost %s of %s", show_count(evidence.lost).text,
                   show_count(evidence.sent).text);
    if (suspect->fault != PROBE_HARD)
        phrase_add(&said, ", ", "%.1f sigma", suspect->sigmas);
    for (uint32_t edge = next_alike[suspect->edge]; edge != NO_EDGE; edge = next_alike[edge])
        phrase_add(&said, "; ", "or %s", name_of_edge(fabric, edge).text);
    grid_cell(grid, "%s", probe_fault_name(suspect->fault));
    grid_cell(grid, "%s", probe_confidence_name(suspect->confidence));
    if (suspect->fault == PROBE_SLOW)
        grid_cell(grid, "+%s", show_time(suspect->delay).text);
    else
        grid_cell(grid, "%.3g%%", 100 * suspect->loss);
    grid_cell(grid, "%s", said.text);
}

/* The cables of a failed switch go with its row. */
static void report_suspects(struct page *page, const struct probe_outcome *outcome)
{
    const struct diagnosis *diagnosis = outcome->diagnosis;
    struct grid grid = { .page = page, .layout = "llrw" };
    size_t n_rows = 0;
    grid_cells(&grid, "Fault|Confidence|Estimate|Link and evidence");
    for (size_t i = 0; i < diagnosis->n_switches; i++) {
        if (n_rows++ >= MAX_ROWS)
            continue;
        grid_cells(&grid, "hard|likely|-");
        grid_cell(&grid, "%s: all probes through it are dead",
                  show_node(outcome->plan->fabric.topology, diagnosis->switches[i]).text);
    }
    for (size_t i = 0; i < diagnosis->n_suspects; i++)
        if (diagnosis->suspects[i].node == NO_NODE && n_rows++ < MAX_ROWS)
            add_suspect(&grid, outcome, &diagnosis->suspects[i]);
    page_heading(page, "%s suspect%s", show_count(n_rows).text, plural(n_rows));
    grid_print(&grid);
    if (n_rows > MAX_ROWS)
        page_text(page, 2, "and %s more, which --json lists", show_count(n_rows - MAX_ROWS).text);
    page_gap(page);
}

void report_diagnosis(struct page *page, const struct probe_outcome *outcome)
{
    const struct diagnosis *diagnosis = outcome->diagnosis;
    const struct probe_plan *plan = outcome->plan;
    struct phrase unknown = { "" }, unexplained = { "" };
    if (diagnosis->n_suspects)
        report_suspects(page, outcome);
    else
        page_heading(page, "No suspect");
    page_field(page, "Probes", "%s with a result, %s without, %s dead",
               show_count(outcome->n_probes - diagnosis->n_missing).text,
               show_count(diagnosis->n_missing).text, show_count(diagnosis->n_dead).text);
    for (uint32_t edge = 0, n_named = 0; edge < plan->fabric.n_edges && n_named < MAX_NAMED; edge++)
        if (edge_is_unknown(plan, diagnosis, edge) && ++n_named)
            phrase_add(&unknown, ", ", "%s", name_of_edge(&plan->fabric, edge).text);
    if (diagnosis->n_unknown)
        page_field(page, "Unknown", "%s link%s without any result, such as %s",
                   show_count(diagnosis->n_unknown).text, plural(diagnosis->n_unknown),
                   unknown.text);
    if (outcome->n_unplanned)
        page_field(page, "Not probed", "%s link%s, which the plan does not cross",
                   show_count(outcome->n_unplanned).text, plural(outcome->n_unplanned));
    if (diagnosis->visible_loss < 1)
        page_field(page, "Sensitivity",
                   "a loss of %.2g%% shows on any observed link, with 99%% chance",
                   100 * diagnosis->visible_loss);
    if (diagnosis->n_suspects > diagnosis->n_faults)
        page_field(
            page, "Congested",
            "queues would explain %s of the suspects; probe in a class of its own to be sure",
            show_count(diagnosis->n_suspects - diagnosis->n_faults).text);
    for (size_t i = 0; i < diagnosis->n_unexplained && i < MAX_NAMED; i++)
        phrase_add(&unexplained, ", ", "%" PRIu32, plan->set.probes[diagnosis->unexplained[i]].id);
    if (diagnosis->n_unexplained)
        page_field(
            page, "Mismatch",
            "no link explains the loss of %s probe%s, such as %s. The hash model is wrong, "
            "routes have moved, or the drops hit only some flows or one direction. Doubt the "
            "suspects, and see `closwork hash calibrate`.",
            show_count(diagnosis->n_unexplained).text, plural(diagnosis->n_unexplained),
            unexplained.text);
    report_certainty(page, plan->coverage.certainty);
}

/* ---- JSON ---- */

static json_t *json_of_suspect(const struct probe_outcome *outcome, const struct suspect *suspect)
{
    const struct probe_plan *plan = outcome->plan;
    const struct probe_columns *columns = &outcome->diagnosis->columns;
    struct crossings column = probe_column(columns, suspect->edge);
    struct evidence evidence = evidence_of(outcome, suspect->edge);
    bool is_slow = suspect->fault == PROBE_SLOW;
    json_t *ids = json_array();
    for (uint32_t i = 0; i < column.count; i++)
        ids = json_with_item(ids, json_integer(plan->set.probes[column.items[i].index].id));
    return json_pack(
        "{so ss ss so so so so so sI sI}", "links",
        json_of_class(&plan->fabric, columns, suspect->edge), "fault",
        probe_fault_name(suspect->fault), "confidence", probe_confidence_name(suspect->confidence),
        "loss", is_slow ? json_null() : json_real(suspect->loss), "delay_ns",
        is_slow ? json_real(suspect->delay / CW_NS) : json_null(), "sigmas",
        suspect->fault == PROBE_HARD ? json_null() : json_real(suspect->sigmas), "switch",
        suspect->node == NO_NODE ? json_null()
                                 : json_of_node_name(plan->fabric.topology, suspect->node),
        "probes", ids, "sent", (json_int_t)evidence.sent, "lost", (json_int_t)evidence.lost);
}

json_t *json_of_diagnosis(const struct probe_outcome *outcome)
{
    const struct diagnosis *diagnosis = outcome->diagnosis;
    const struct probe_plan *plan = outcome->plan;
    json_t *suspects = json_array(), *switches = json_array();
    json_t *unknown = json_array(), *unexplained = json_array();
    for (size_t i = 0; i < diagnosis->n_suspects; i++)
        suspects = json_with_item(suspects, json_of_suspect(outcome, &diagnosis->suspects[i]));
    for (size_t i = 0; i < diagnosis->n_switches; i++)
        switches = json_with_item(switches,
                                  json_of_node_name(plan->fabric.topology, diagnosis->switches[i]));
    for (uint32_t edge = 0; edge < plan->fabric.n_edges; edge++)
        if (edge_is_unknown(plan, diagnosis, edge))
            unknown = json_with_item(unknown, json_of_text(name_of_edge(&plan->fabric, edge).text));
    for (size_t i = 0; i < diagnosis->n_unexplained; i++)
        unexplained = json_with_item(unexplained,
                                     json_integer(plan->set.probes[diagnosis->unexplained[i]].id));
    return json_pack(
        "{si ss so so s{si si si si so} s{si si so} sf ss}", "format", PROBING_FORMAT, "status",
        probe_status(diagnosis), "suspects", suspects, "switches", switches, "probes", "total",
        (int)outcome->n_probes, "missing", (int)diagnosis->n_missing, "dead",
        (int)diagnosis->n_dead, "follow_ups", (int)(plan->set.count - outcome->n_probes),
        "unexplained", unexplained, "links", "total", (int)plan->fabric.n_edges, "not_probed",
        (int)outcome->n_unplanned, "unknown", unknown, "visible_loss", diagnosis->visible_loss,
        "hash", hash_certainty_name(plan->coverage.certainty));
}

/* ---- Prometheus ---- */

#define PREFIX "closwork_probe_"

static void start_gauge(FILE *file, const char *name, const char *help)
{
    fprintf(file, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s gauge\n", name, help, name);
}

static void put_gauge(FILE *file, const char *name, const char *help, uint64_t value)
{
    start_gauge(file, name, help);
    fprintf(file, PREFIX "%s %" PRIu64 "\n", name, value);
}

/* Up to the end of the first label. */
static void start_sample(FILE *file, const char *name, const char *label, const char *text)
{
    fprintf(file, PREFIX "%s{%s=\"", name, label);
    for (size_t length; *text; text += length ? length : 1) {
        length = printable_length(text);
        fprintf(file, "%s%.*s", strchr("\"\\", *text) ? "\\" : "", length ? (int)length : 1,
                length ? text : "?");
    }
    fputc('"', file);
}

static void put_links(FILE *file, const struct probe_outcome *outcome, bool of_slow,
                      const char *name, const char *help)
{
    const struct diagnosis *diagnosis = outcome->diagnosis;
    start_gauge(file, name, help);
    for (size_t i = 0; i < diagnosis->n_suspects; i++) {
        const struct suspect *suspect = &diagnosis->suspects[i];
        if ((suspect->fault == PROBE_SLOW) != of_slow)
            continue;
        for (uint32_t edge = suspect->edge; edge != NO_EDGE;
             edge = diagnosis->columns.next_alike[edge]) {
            start_sample(file, name, "link", name_of_edge(&outcome->plan->fabric, edge).text);
            fprintf(file, ",fault=\"%s\",confidence=\"%s\",ambiguous=\"%s\"} %.6g\n",
                    probe_fault_name(suspect->fault), probe_confidence_name(suspect->confidence),
                    diagnosis->columns.next_alike[suspect->edge] == NO_EDGE ? "false" : "true",
                    of_slow ? suspect->delay / CW_SECOND : suspect->loss);
        }
    }
}

void write_diagnosis_metrics(FILE *file, const struct probe_outcome *outcome)
{
    const struct diagnosis *diagnosis = outcome->diagnosis;
    put_links(file, outcome, false, "link_loss_ratio", "Estimated loss of a suspect link.");
    put_links(file, outcome, true, "link_delay_seconds", "Delay that a slow link adds.");
    start_gauge(file, "switch_failed", "All probes through the switch are dead.");
    for (size_t i = 0; i < diagnosis->n_switches; i++) {
        struct short_text scratch;
        start_sample(
            file, "switch_failed", "switch",
            topology_name(outcome->plan->fabric.topology, diagnosis->switches[i], &scratch));
        fputs("} 1\n", file);
    }
    put_gauge(file, "suspects", "Suspect links or groups of links.", diagnosis->n_faults);
    put_gauge(file, "congested", "Further ones that queues would explain.",
              diagnosis->n_suspects - diagnosis->n_faults);
    put_gauge(file, "planned", "Probes in the plan.", outcome->n_probes);
    put_gauge(file, "missing", "Probes without a result.", diagnosis->n_missing);
    put_gauge(file, "dead", "Probes that lost nearly all packets.", diagnosis->n_dead);
    put_gauge(file, "unexplained", "Probes whose loss no link explains.", diagnosis->n_unexplained);
    put_gauge(file, "links_unknown", "Links whose probes all lack a result.", diagnosis->n_unknown);
    put_gauge(file, "links_not_probed", "Links that the plan does not cross.",
              outcome->n_unplanned);
}
