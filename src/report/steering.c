#include "report/steering.h"

#include <inttypes.h>
#include <math.h>

#include "fabric/link_name.h"
#include "format/write_json.h"
#include "report/grid.h"
#include "report/parts.h"

#define MOST_LINKS_SHOWN 8

void report_certainty(struct page *page, enum hash_certainty certainty)
{
    static const char *const meanings[] = {
        [HASH_FORCED] = "does not matter: there is no choice of paths",
        [HASH_CALIBRATED] = "calibrated: observations have confirmed every switch's rule",
        [HASH_ASSUMED] = "not calibrated: exact in the simulator, and unproven on hardware",
        [HASH_UNKNOWN] = "not calibrated: some paths lie beyond what was observed, and are unknown",
    };
    page_field(page, "Hash model", "%s", meanings[certainty]);
}

static json_t *json_of_certainty(json_t *object, enum hash_certainty certainty)
{
    return json_with(json_with(object, "hash", json_string(hash_certainty_name(certainty))),
                     "calibrated", json_boolean(certainty == HASH_CALIBRATED));
}

/* ---- Steering ---- */

void report_steering(struct page *page, const struct topology *topology, size_t n_connections,
                     const struct steer_outcome *outcome)
{
    static const char *const scopes[] = { "of all", "between switches" };
    struct grid grid = { .page = page, .layout = "lrrrrL" };
    page_heading(page, "Source ports for %s connection%s", show_count(n_connections).text,
                 plural(n_connections));
    grid_cells(&grid, "Busiest link|Unsteered|Steered|Lower bound|Most connections|Link");
    for (int scope = 0; scope < N_LINK_SCOPES; scope++) {
        const struct busiest_link *busiest = &outcome->busiest[scope];
        if (!busiest->most_connections)
            continue;
        grid_cell(&grid, "%s", scopes[scope]);
        grid_cell(&grid, "%s", show_seconds(busiest->unsteered).text);
        grid_cell(&grid, "%s", show_seconds(busiest->load).text);
        grid_cell(&grid, "%s", show_seconds(busiest->bound).text);
        grid_cell(&grid, "%s", show_count(busiest->most_connections).text);
        grid_cell(&grid, "%s", link_name_of(topology, busiest->port).text);
    }
    grid_print(&grid);
    page_text(page, 2, "A link's load is the time that it takes to send its connections' bytes.");
    page_gap(page);
    report_certainty(page, steer_certainty(outcome));
    if (steer_certainty(outcome) > HASH_CALIBRATED &&
        outcome->by_certainty[HASH_CALIBRATED] + outcome->by_certainty[HASH_UNKNOWN])
        page_field(page, "Paths", "%s calibrated, %s uncalibrated, %s unknown",
                   show_count(outcome->by_certainty[HASH_CALIBRATED]).text,
                   show_count(outcome->by_certainty[HASH_ASSUMED]).text,
                   show_count(outcome->by_certainty[HASH_UNKNOWN]).text);
}

static json_t *json_of_busiest(const struct topology *topology, const struct busiest_link *busiest)
{
    if (!busiest->most_connections)
        return json_null();
    return json_pack("{sf sf sf sI so}", "load_ns", busiest->load * 1e9, "lower_bound_ns",
                     busiest->bound * 1e9, "unsteered_ns", busiest->unsteered * 1e9,
                     "most_connections", (json_int_t)busiest->most_connections, "link",
                     json_of_link(topology, busiest->port));
}

json_t *json_of_steering(const struct topology *topology, size_t n_connections,
                         const struct steer_outcome *outcome)
{
    return json_of_certainty(json_pack("{si sI so so}", "format", STEERING_FORMAT, "connections",
                                       (json_int_t)n_connections, "busiest_link",
                                       json_of_busiest(topology, &outcome->busiest[ALL_LINKS]),
                                       "busiest_switch_link",
                                       json_of_busiest(topology, &outcome->busiest[SWITCH_LINKS])),
                             steer_certainty(outcome));
}

/* ---- Polarisation ---- */

static void report_unreached(struct page *page, const struct topology *topology,
                             const struct polarisation *found)
{
    struct phrase examples = { "" };
    for (size_t i = 0; i < found->n_unreached && i < MOST_LINKS_SHOWN; i++)
        phrase_add(&examples, ", ", "%s", link_name_of(topology, found->unreached[i]).text);
    page_field(page, "Unused links", "%s of the %s on their paths%s%s%s",
               show_count(found->n_unreached).text, show_count(found->n_links).text,
               found->n_unreached ? ": " : "", examples.text,
               found->n_unreached > MOST_LINKS_SHOWN ? ", and more" : "");
}

/* Each choice needs bits of the hash that none before it has read. */
static void report_cure(struct page *page, const struct topology *topology,
                        const struct polarisation *found)
{
    struct grid grid = { .page = page, .layout = "lrr" };
    unsigned offset = 0;
    page_heading(page, "The choices on a path of the worst pair");
    grid_cells(&grid, "Node|Next hops|Offset that parts them");
    for (uint32_t i = 0; i < found->worst.n_choices; i++) {
        const struct path_choice *choice = &found->worst.choices[i];
        grid_cell(&grid, "%s", show_node(topology, choice->node).text);
        grid_cell(&grid, "%" PRIu32, choice->n_members);
        grid_cell(&grid, "%u", offset);
        offset += (unsigned)ceil(log2(choice->n_members));
    }
    grid_print(&grid);
    page_gap(page);
    page_text(page, 2,
              "Switches that read the same bits of a CRC choose alike, whatever their seeds, and "
              "each parallel cable is a next hop. In hash.switches give them such offsets, which "
              "take a hash of %u bits, or other algorithms. Two of one tier need rows of their "
              "own. See too that the source port is hashed.",
              offset);
}

void report_polarisation(struct page *page, const struct topology *topology,
                         const struct polarisation *found)
{
    struct short_text src, dst;
    page_heading(page, "%s",
                 found->n_polarised ? "The hash is polarised"
                 : found->n_pairs   ? "No polarisation was found"
                                    : "No sampled host pair has several known paths");
    if (found->n_pairs) {
        page_field(page, "Host pairs", "%s of %s sampled are polarised",
                   show_count(found->n_polarised).text, show_count(found->n_pairs).text);
        page_field(page, "Paths", "source ports reach %.0f of their %.0f (%s)", found->n_reached,
                   found->n_existing, show_percent(found->n_reached / found->n_existing).text);
        if (found->n_reached < found->n_existing)
            page_field(page, "Worst pair", "%s to %s reaches %.0f of %.0f",
                       topology_name(topology, found->worst.src, &src),
                       topology_name(topology, found->worst.dst, &dst), found->worst.n_reached,
                       found->worst.n_existing);
        report_unreached(page, topology, found);
    }
    if (found->n_unknown)
        page_field(page, "Left out", "%s pair%s with unknown paths",
                   show_count(found->n_unknown).text, plural(found->n_unknown));
    report_certainty(page, found->certainty);
    if (found->n_polarised)
        report_cure(page, topology, found);
}

json_t *json_of_polarisation(const struct topology *topology, const struct polarisation *found)
{
    json_t *unreached = json_array(), *worst = json_null();
    for (size_t i = 0; i < found->n_unreached; i++)
        unreached = json_with_item(unreached, json_of_link(topology, found->unreached[i]));
    if (found->n_pairs)
        worst = json_pack("{so so sf sf}", "src", json_of_node_name(topology, found->worst.src),
                          "dst", json_of_node_name(topology, found->worst.dst), "paths",
                          found->worst.n_existing, "paths_reached", found->worst.n_reached);
    return json_of_certainty(
        json_pack("{si sb si si si sf sf so si so}", "format", STEERING_FORMAT, "polarised",
                  found->n_polarised > 0, "pairs", (int)found->n_pairs, "pairs_polarised",
                  (int)found->n_polarised, "pairs_unknown", (int)found->n_unknown, "paths",
                  found->n_existing, "paths_reached", found->n_reached, "worst_pair", worst,
                  "links", (int)found->n_links, "unused_links", unreached),
        found->certainty);
}

/* ---- Calibration ---- */

static struct phrase show_verdict(const struct calibrated_group *group)
{
    struct phrase out = { "" };
    const struct place *rows = group->contradiction;
    if (group->verdict == VERDICT_CONTRADICTS)
        phrase_add(&out, "",
                   "no rule: %s:%" PRIu64 " and %s:%" PRIu64 " give one key two next hops, which "
                   "means spraying, adaptive routing, a missing field or a changed group",
                   rows[0].file, rows[0].line, rows[1].file, rows[1].line);
    else if (group->verdict == VERDICT_TOO_FEW)
        phrase_add(&out, "", "rejected: a test needs %d keys; only these are known",
                   4 * LEAST_HELD_BACK);
    else if (group->verdict == VERDICT_NO_FIT)
        phrase_add(&out, "", "rejected: nothing fits; only these keys are known");
    else
        phrase_add(&out, "", "accepted: %s",
                   group->verdict == VERDICT_LINEAR ? "a linear map" : "a known function");
    if (group->n_misfits)
        phrase_add(&out, ", ", "though it gets %" PRIu32 " of the other rows wrong",
                   group->n_misfits);
    return out;
}

void report_calibration(struct page *page, const struct hash_model *model,
                        const struct calibration *calibration)
{
    struct grid grid = { .page = page, .layout = "lrrrrrw" };
    size_t n_accepted = 0;
    grid_cells(&grid, "Switch|Members|Keys|Held back|Right|Chance|Result");
    for (size_t i = 0; i < calibration->count; i++) {
        const struct calibrated_group *group = &calibration->groups[i];
        struct short_text scratch;
        n_accepted += is_accepted(group);
        grid_cell(&grid, "%s", topology_name(model->routes->topology, group->node, &scratch));
        grid_cell(&grid, "%zu", group->rule.n_members);
        grid_cell(&grid, "%s", show_count(group->n_keys).text);
        grid_cell(&grid, "%s", show_count(group->n_held_back).text);
        grid_cell(&grid, "%s",
                  group->n_right ? show_percent((double)group->n_right / group->n_held_back).text
                                 : "-");
        grid_cell(&grid, "%s", show_percent(1 / (double)group->rule.n_members).text);
        grid_cell(&grid, "%s", show_verdict(group).text);
    }
    page_heading(page, "Calibrated %zu of %zu next-hop group%s", n_accepted, calibration->count,
                 plural(calibration->count));
    grid_print(&grid);
}

json_t *json_of_calibration(const struct hash_model *model, const struct calibration *calibration)
{
    static const char *const verdicts[] = { "catalogue", "linear", "too-few-rows", "no-fit",
                                            "contradiction" };
    json_t *groups = json_array();
    for (size_t i = 0; i < calibration->count; i++) {
        const struct calibrated_group *group = &calibration->groups[i];
        groups = json_with_item(
            groups,
            json_pack("{so sb ss so si si si si si sf so}", "switch",
                      json_of_node_name(model->routes->topology, group->node), "accepted",
                      is_accepted(group), "verdict", verdicts[group->verdict], "result",
                      json_of_text(show_verdict(group).text), "members", (int)group->rule.n_members,
                      "keys", (int)group->n_keys, "held_back", (int)group->n_held_back, "right",
                      (int)group->n_right, "misfits", (int)group->n_misfits, "chance",
                      1 / (double)group->rule.n_members, "rule", json_of_hash_rule(model, group)));
    }
    return json_pack("{si so}", "format", STEERING_FORMAT, "groups", groups);
}
