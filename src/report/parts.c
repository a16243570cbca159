#include "report/parts.h"

#include <math.h>
#include <string.h>

struct short_text show_count(uint64_t count)
{
    return format_rounded((int64_t)count, DIM_COUNT);
}

struct short_text show_slowdown(double slowdown)
{
    struct short_text out;
    slowdown /= SLOWDOWN_UNIT;
    snprintf(out.text, sizeof out.text, slowdown < 1e6 ? "%.*f" : "%.*e",
             slowdown < 100 || slowdown >= 1e6 ? 2 : 0, slowdown);
    return out;
}

struct short_text show_time(double time)
{
    return isnan(time) ? (struct short_text){ "-" } : format_rounded(llround(time), DIM_TIME);
}

struct short_text show_seconds(double seconds)
{
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.3g s", seconds);
    return seconds < 1e6 ? show_time(seconds * CW_SECOND) : out;
}

const char *balancer_of(const struct results *results)
{
    return results->schemes->schemes[CW_ROLE_LB]->name;
}

struct short_text show_percent(double share)
{
    struct short_text out;
    snprintf(out.text, sizeof out.text, "%.*f%%", share > 0 && share < 0.0995 ? 1 : 0, 100 * share);
    return out;
}

struct short_text show_counter(const struct cw_counter *counter, int64_t value)
{
    struct short_text out =
        format_rounded(value, counter->type == CW_COUNTER_TIME ? DIM_TIME : DIM_COUNT);
    /* A line must not break before the unit. */
    char *blank = strchr(out.text, ' ');
    if (blank)
        memmove(blank, blank + 1, strlen(blank));
    return out;
}

static struct short_text show_bytes(int64_t bytes)
{
    return bytes ? format_rounded(bytes, DIM_BYTES) : (struct short_text){ "0 B" };
}

struct short_text show_sizes(const struct flow_group *group)
{
    struct short_text least = show_bytes(group->min_bytes), most = show_bytes(group->max_bytes),
                      out;
    if (strcmp(least.text, most.text) == 0)
        return least;
    snprintf(out.text, sizeof out.text, "%.16s to %.16s", group->min_bytes ? least.text : "up",
             most.text);
    return out;
}

struct phrase show_topology(const struct topology *topology)
{
    struct phrase phrase = { "" };
    phrase_add(&phrase, "", "%s host%s, %s switch%s, %s link%s", show_count(topology->n_hosts).text,
               plural(topology->n_hosts), show_count(topology->n_switches).text,
               topology->n_switches == 1 ? "" : "es", show_count(topology->n_links).text,
               plural(topology->n_links));
    return phrase;
}

struct phrase show_node(const struct topology *topology, uint32_t node)
{
    struct phrase phrase = { "" };
    struct short_text scratch;
    const struct node *facts = &topology->nodes[node];
    const char *kind = facts->is_switch ? "switch " : "host ";
    phrase_add(&phrase, "", "%s%s", facts->name ? "" : kind,
               topology_name(topology, node, &scratch));
    return phrase;
}

struct short_text show_switch_moves(const struct results *results)
{
    const struct cw_counter *counters = results->schemes->schemes[CW_ROLE_LB]->counters;
    if (!(results->schemes->traits & CW_STEERS_IN_SWITCHES))
        return show_count(0);
    for (size_t i = 0; counters && counters[i].name; i++)
        if (strcmp(counters[i].name, "moves") == 0)
            return show_count((uint64_t)results->sim.scheme_counters[CW_ROLE_LB][i]);
    return (struct short_text){ "-" };
}

static const char *value_of(const struct results *results, const char *key)
{
    const struct setting *setting = settings_find(&results->settings, key);
    return setting ? setting->value : "";
}

/* Each once, although most are common to the runs. */
static void report_changes(struct page *page, const struct results *const *results, size_t count,
                           const char *label, bool compat)
{
    struct phrase phrase = { "" };
    for (size_t run = 0; run < count; run++) {
        for (size_t i = 0; i < results[run]->changed.count; i++) {
            const struct setting *item = &results[run]->changed.items[i];
            bool is_compat = strncmp(item->key, "compat.", strlen("compat.")) == 0;
            bool shown = strcmp(item->key, "seed") == 0 ||
                         (run && settings_find(&results[0]->changed, item->key));
            if (!shown && is_compat == compat)
                phrase_add(&phrase, ", ", "%s=%s", item->key, item->value);
        }
    }
    if (phrase.text[0])
        page_field(page, label, "%s%s", phrase.text,
                   compat ? " (another simulator's artefacts; --set compat=off removes them)" : "");
}

void report_setup(struct page *page, const struct results *const *results, size_t count)
{
    const struct results *first = results[0];
    const char *flows = value_of(first, "flows"), *preset = value_of(first, "preset");
    page_heading(page, "Set-up");
    page_field(page, "Topology", "%s", value_of(first, "topology"));
    page_field(page, "", "%s; base RTT %s, BDP %s", show_topology(first->topology).text,
               show_time((double)first->network.base_rtt).text,
               format_rounded(first->network.bdp, DIM_BYTES).text);
    const char *source = *flows ? flows : value_of(first, "traffic");
    if (*source)
        page_field(page, "Traffic", "%s", source);
    page_field(page, *source ? "" : "Traffic", "%s", first->traffic);

    struct phrase schemes = { "" };
    if (count == 1)
        phrase_add(&schemes, "", "load balancer %s", value_of(first, "lb"));
    phrase_add(&schemes, ", ", "congestion control %s, loss recovery %s", value_of(first, "cc"),
               value_of(first, "recovery"));
    for (enum cw_role role = CW_N_ROLES; role < CW_N_ALL_ROLES; role++)
        if (first->schemes->schemes[role])
            phrase_add(&schemes, ", ", "%s %s", role_key(role), value_of(first, role_key(role)));
    page_field(page, "Schemes", "%s", schemes.text);

    struct phrase main = { "" };
    if (strcasecmp(preset, "none") != 0)
        phrase_add(&main, "", "preset %s", preset);
    phrase_add(&main, ", ", "PFC %s, ECN %s, packet payload %s, seed %s", value_of(first, "pfc"),
               value_of(first, "ecn"), value_of(first, "packet.payload"), value_of(first, "seed"));
    page_field(page, "Settings", "%s", main.text);
    if (strcmp(value_of(first, "mode"), "fast") == 0)
        page_field(page, "Mode", "%s", "fast: flows are rates, and all figures are approximate");
    report_changes(page, results, count, "Changed", false);
    report_changes(page, results, count, "Compat", true);
}

void report_slowdown_meaning(struct page *page)
{
    page_gap(page);
    page_text(page, 2,
              "Slowdown is a flow's completion time divided by its time on an empty fabric: 1 is "
              "ideal, and lower is better. p99 is the value that 99%% of the flows do not exceed.");
}

void report_scheme(struct page *page, const struct results *results, enum cw_role role)
{
    const struct cw_scheme *scheme = results->schemes->schemes[role];
    const char *idle_reason = results_idle_reason(results, role);
    struct phrase counters = { "" };
    for (size_t i = 0; scheme->counters && scheme->counters[i].name; i++) {
        int64_t value = results->sim.scheme_counters[role][i];
        if (value || !(idle_reason || results->sim.is_approximate))
            phrase_add(&counters, ", ", "%s=%s", scheme->counters[i].name,
                       show_counter(&scheme->counters[i], value).text);
    }
    if (idle_reason)
        page_field(page, scheme->name, "never had cause to act: %s", idle_reason);
    if (counters.text[0] || !idle_reason)
        page_field(page, idle_reason ? "" : scheme->name, "%s",
                   counters.text[0] ? counters.text : scheme->summary);
}
