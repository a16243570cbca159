#include "report/fabric.h"

#include "fabric/servers.h"
#include "format/write_json.h"
#include "report/parts.h"
#include "report/structure.h"

static void count_rate(struct fabric_facts *facts, int64_t rate)
{
    uint32_t i = 0;
    while (i < facts->n_rates && facts->rates[i] < rate)
        i++;
    if (i == facts->n_rates || facts->rates[i] != rate) {
        if (facts->n_rates == MAX_LISTED) {
            facts->links_at_other_rates++;
            return;
        }
        for (uint32_t j = facts->n_rates++; j > i; j--) {
            facts->rates[j] = facts->rates[j - 1];
            facts->links_at_rate[j] = facts->links_at_rate[j - 1];
        }
        facts->rates[i] = rate;
        facts->links_at_rate[i] = 0;
    }
    facts->links_at_rate[i]++;
}

bool fabric_facts_of(const struct routes *routes, struct wire_format wire,
                     struct fabric_facts *facts, struct cw_error *err)
{
    const struct topology *topology = routes->topology;
    *facts = (struct fabric_facts){ .topology = topology,
                                    .oversubscription = topology_oversubscription(topology) };
    int64_t line_rate = 0;
    for (uint32_t i = 0; i < topology->n_links; i++) {
        const struct link *link = &topology->links[i];
        count_rate(facts, link->rate);
        facts->min_delay = i ? cw_min(facts->min_delay, link->delay) : link->delay;
        facts->max_delay = cw_max(facts->max_delay, link->delay);
        facts->lossy_links += link->loss > 0;
        if (!topology->nodes[link->a].is_switch || !topology->nodes[link->b].is_switch)
            line_rate = cw_max(line_rate, link->rate);
    }
    for (uint32_t i = 1; i < topology->n_hosts; i++)
        facts->cut_off_hosts += !routes_distance(routes, topology->hosts[0], topology->hosts[i]);

    struct lone_model *model = lone_model_new(routes, wire, false);
    if (!model)
        return fail_no_memory(err);
    bool ok = lone_extremes(model, &facts->extremes, err);
    lone_model_free(model);
    __extension__ __int128 bit_picoseconds = (__int128)facts->extremes.rtt * line_rate;
    facts->bdp = (int64_t)((bit_picoseconds + 8 * CW_SECOND - 1) / (8 * CW_SECOND));
    return ok && survey_topology(topology, &facts->survey, err) &&
           path_census_take(topology, USUAL_CENSUS_BUDGET, &facts->census, err);
}

static void report_servers(struct page *page, const struct topology *topology)
{
    uint32_t count = servers_count(topology), size = servers_regular_size(topology);
    struct phrase line = { "" };
    if (!count)
        return;
    if (size)
        phrase_add(&line, "", "%s of %u GPUs", show_count(count).text, (unsigned)size);
    else
        phrase_add(&line, "", "%s, not all equal runs of hosts", show_count(count).text);
    if (topology->nvlink_rate)
        phrase_add(&line, "; ", "NVLink %s, delay %s",
                   format_rounded(topology->nvlink_rate, DIM_RATE).text,
                   show_time((double)topology->nvlink_delay).text);
    else
        phrase_add(&line, "; ", "no NVLink");
    page_field(page, "Servers", "%s", line.text);
}

void report_fabric(struct page *page, const struct fabric_facts *facts)
{
    const struct topology *topology = facts->topology;
    const struct survey *survey = &facts->survey;
    struct phrase rates = { "" }, delays = { "" };
    for (uint32_t i = 0; i < facts->n_rates; i++)
        phrase_add(&rates, ", ", "%s at %s", show_count(facts->links_at_rate[i]).text,
                   format_rounded(facts->rates[i], DIM_RATE).text);
    if (facts->links_at_other_rates)
        phrase_add(&rates, ", ", "%s at other rates", show_count(facts->links_at_other_rates).text);
    phrase_add(&delays, "", "%s", show_time((double)facts->min_delay).text);
    if (facts->max_delay != facts->min_delay)
        phrase_add(&delays, " to ", "%s", show_time((double)facts->max_delay).text);

    page_field(page, "Size", "%s", show_topology(topology).text);
    report_servers(page, topology);
    page_field(page, "Tiers", "%s of switches", show_count(survey->n_tiers).text);
    if (survey->n_planes > 1)
        page_field(page, "Planes", "%s (groups of switches with no link between them)",
                   show_count(survey->n_planes).text);
    page_field(page, "Links", "%s; delay %s", rates.text, delays.text);
    if (facts->lossy_links)
        page_field(page, "Lossy links", "%s", show_count(facts->lossy_links).text);
    page_field(page, "Capacity", "oversubscription %.3g:1 (the hosts against the narrowest tier)",
               facts->oversubscription);
    page_field(page, "Longest path", "%u link%s", (unsigned)facts->extremes.max_links,
               plural(facts->extremes.max_links));
    page_field(page, "Base RTT", "%s (a full packet and its ACK between the farthest hosts)",
               show_time((double)facts->extremes.rtt).text);
    page_field(page, "BDP", "%s (what the fastest NIC sends in that time)",
               format_rounded(facts->bdp, DIM_BYTES).text);
    struct short_text scratch;
    if (facts->cut_off_hosts)
        page_field(page, "Cut off", "%s host%s cannot be reached from host %s",
                   show_count(facts->cut_off_hosts).text, plural(facts->cut_off_hosts),
                   topology_name(topology, topology->hosts[0], &scratch));
    if (survey->n_idle_switches)
        page_field(page, "Idle", "no host reaches %s of the switches",
                   show_count(survey->n_idle_switches).text);
    if (facts->assumed)
        page_field(page, "Assumed", "%s", facts->assumed);
    report_tiers(page, survey);
    report_paths(page, topology, &facts->census);
    report_asymmetries(page, topology, survey);
}

json_t *json_of_fabric(const struct fabric_facts *facts)
{
    const struct topology *topology = facts->topology;
    const struct survey *survey = &facts->survey;
    json_t *tiers = json_array(), *rates = json_array();
    for (uint32_t i = 1; i <= survey->n_tiers && i <= MAX_SURVEYED_TIERS; i++)
        tiers = json_with_item(tiers, json_integer(survey->tiers[i].n_nodes));
    for (uint32_t i = 0; i < facts->n_rates; i++)
        rates = json_with_item(rates, json_pack("{sI si}", "rate_bps", (json_int_t)facts->rates[i],
                                                "links", (int)facts->links_at_rate[i]));
    /* clang-format off */
    return json_pack("{si si si si si so so si sf sf si si sf si sf sI si so so si si so so si so ss?}",
        "format", RESULTS_FORMAT,
        "hosts", (int)topology->n_hosts,
        "switches", (int)topology->n_switches,
        "links", (int)topology->n_links,
        "tiers", (int)survey->n_tiers,
        "switches_by_tier", tiers,
        "rates", rates,
        "links_at_other_rates", (int)facts->links_at_other_rates,
        "min_delay_ns", (double)facts->min_delay / CW_NS,
        "max_delay_ns", (double)facts->max_delay / CW_NS,
        "lossy_links", (int)facts->lossy_links,
        "cut_off_hosts", (int)facts->cut_off_hosts,
        "oversubscription", facts->oversubscription,
        "longest_path_links", (int)facts->extremes.max_links,
        "base_rtt_ns", (double)facts->extremes.rtt / CW_NS,
        "bdp_bytes", (json_int_t)facts->bdp,
        "servers", (int)servers_count(topology),
        "nvlink_rate_bps", topology->nvlink_rate ? json_integer(topology->nvlink_rate) : json_null(),
        "nvlink_delay_ns", topology->nvlink_rate ? json_of_ns(topology->nvlink_delay) : json_null(),
        "planes", (int)survey->n_planes,
        "idle_switches", (int)survey->n_idle_switches,
        "by_tier", json_of_tiers(survey),
        "by_path_length", json_of_paths(topology, &facts->census),
        "path_sources", (int)facts->census.n_sources,
        "asymmetries", json_of_asymmetries(topology, survey),
        "assumed", facts->assumed);
    /* clang-format on */
}
