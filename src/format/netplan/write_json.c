#include "format/write_json.h"
#include "format/netplan/netplan.h"

static json_t *json_of_path(struct np_path path)
{
    json_t *names = json_array();
    for (uint32_t i = 0; i < path.count; i++)
        names = json_with_item(names, json_of_text(path.names[i]));
    return names;
}

static json_t *json_of_words(const char *words, unsigned bits)
{
    json_t *list = json_array();
    for (unsigned i = 0; bits >> i; i++)
        if (bits >> i & 1)
            list = json_with_item(list, json_string(choice_name(words, i).text));
    return list;
}

/* Null stands for no limit. */
static json_t *json_of_limit(int64_t value, double unit)
{
    return value ? json_real((double)value / unit) : json_null();
}

static json_t *json_of_findings(const struct np_report *report)
{
    json_t *list = json_array();
    for (int code = 0; code < NP_CODES; code++)
        for (const struct np_finding *finding = report->findings[code]; finding;
             finding = finding->next)
            list = json_with_item(
                list, json_pack("{ss ss so sI so so so}", "rule", np_codes[code].rule, "code",
                                np_codes[code].name, "file", json_of_text(finding->place.file),
                                "line", (json_int_t)finding->place.line, "message",
                                json_of_text(finding->message), "witness",
                                json_of_path(finding->witness), "fix", json_of_text(finding->fix)));
    return list;
}

static json_t *json_of_vpc(const struct netplan *plan, const struct np_node *vpc)
{
    json_t *prefixes = json_array(), *subnets = json_array();
    for (uint32_t i = 0; i < vpc->n_prefixes; i++)
        prefixes = json_with_item(prefixes, json_string(format_prefix(vpc->prefixes[i]).text));
    for (uint32_t i = 0; i < vpc->n_subnets; i++) {
        const struct np_subnet *subnet = &plan->subnets[vpc->first_subnet + i];
        subnets = json_with_item(
            subnets, json_pack("{ss ss so so ss? sb sb}", "name", subnet->name, "prefix",
                               format_prefix(subnet->prefix).text, "stages",
                               json_of_words(NP_STAGES, subnet->stages), "levels",
                               json_of_words(NP_LEVELS, subnet->levels), "tenant", subnet->tenant,
                               "dmz", subnet->dmz, "public", subnet->public));
    }
    return json_pack("{ss ss so so}", "name", vpc->name, "region", vpc->region, "prefixes",
                     prefixes, "subnets", subnets);
}

static json_t *json_of_nodes(const struct netplan *plan, bool routers)
{
    json_t *list = json_array();
    for (uint32_t i = NP_INTERNET + 1; i < plan->n_nodes; i++) {
        const struct np_node *node = &plan->nodes[i];
        if (node->is_router == routers)
            list = json_with_item(
                list, routers ? json_pack("{ss ss}", "name", node->name, "region", node->region)
                              : json_of_vpc(plan, node));
    }
    return list;
}

static json_t *json_of_links(const struct netplan *plan, const struct np_report *report)
{
    json_t *list = json_array();
    for (size_t i = 0; i < plan->n_links; i++) {
        const struct np_link *link = &plan->links[i];
        list = json_with_item(
            list,
            json_pack("{ss s[ss] so s[ff] so so}", "name", link->name, "between",
                      plan->nodes[link->ends[0]].name, plan->nodes[link->ends[1]].name, "rate_gbps",
                      json_of_limit(link->rate, 1e9), "load_gbps", report->link_loads[2 * i] / 1e9,
                      report->link_loads[2 * i + 1] / 1e9, "delay_ns", json_of_ns(link->delay),
                      "detection_ns", json_of_ns(np_detection(link))));
    }
    return list;
}

static json_t *json_of_relays(const struct netplan *plan, const struct np_report *report)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < plan->n_relays; i++) {
        const struct np_relay *relay = &plan->relays[i];
        json_t *targets = json_array();
        for (uint32_t j = 0; !np_is_egress(relay) && j < relay->subnets.count; j++)
            targets =
                json_with_item(targets, json_string(plan->subnets[relay->subnets.items[j]].name));
        for (uint32_t j = 0; j < relay->relays.count; j++)
            targets =
                json_with_item(targets, json_string(plan->relays[relay->relays.items[j]].name));
        list = json_with_item(list, json_pack("{ss ss ss so so sf}", "name", relay->name, "kind",
                                              choice_name(NP_GATEWAYS, relay->kind).text, "subnet",
                                              plan->subnets[relay->subnet].name, "targets", targets,
                                              "rate_gbps", json_of_limit(relay->rate, 1e9),
                                              "load_gbps", report->relay_loads[i] / 1e9));
    }
    return list;
}

static json_t *json_of_demands(const struct netplan *plan, const struct np_report *report)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < plan->n_demands; i++) {
        const struct np_outcome *outcome = &report->outcomes[i];
        list = json_with_item(
            list, json_pack("{ss so so so}", "name", plan->demands[i].name, "path",
                            json_of_path(outcome->path), "latency_ns",
                            outcome->n_ways ? json_of_ns(outcome->latency) : json_null(),
                            "failover_ns", json_of_limit(outcome->failover, CW_NS)));
    }
    return list;
}

json_t *json_of_netplan(const struct netplan *plan, const struct np_report *report)
{
    json_t *counts = json_object();
    for (int code = 0; code < NP_CODES; code++)
        counts =
            json_with(counts, np_codes[code].name, json_integer((json_int_t)report->counts[code]));
    return json_pack("{si so sb sI so si so so so so so so}", "format", NETPLAN_FORMAT, "plan",
                     json_of_text(plan->file), "passed", !report->total, "total",
                     (json_int_t)report->total, "counts", counts, "failures_tried",
                     (int)report->n_failures, "findings", json_of_findings(report), "demands",
                     json_of_demands(plan, report), "links", json_of_links(plan, report),
                     "gateways", json_of_relays(plan, report), "routers", json_of_nodes(plan, true),
                     "vpcs", json_of_nodes(plan, false));
}
