/* A cluster for each region, and a box for each VPC that lists its subnets and their gateways. */
#include <math.h>
#include <string.h>

#include "format/netplan/netplan.h"
#include "format/write_text.h"

static void put_label(FILE *file, const char *before, const char *text, const char *after)
{
    fputs(before, file);
    write_dot_text(file, text, true);
    fputs(after, file);
}

static void put_subnet(FILE *file, const struct netplan *plan, uint32_t index)
{
    const struct np_subnet *subnet = &plan->subnets[index];
    put_label(file, "", subnet->name, "  ");
    fprintf(file, "%s%s%s%s%s%s", format_prefix(subnet->prefix).text, subnet->stages ? "  " : "",
            np_words_of(NP_STAGES, subnet->stages).text, subnet->levels ? "  " : "",
            np_words_of(NP_LEVELS, subnet->levels).text, subnet->dmz ? "  DMZ" : "");
    put_label(file, subnet->tenant ? "  tenant " : "", subnet->tenant ? subnet->tenant : "", "\\l");
    for (uint32_t i = 0; i < plan->n_relays; i++) {
        if (plan->relays[i].subnet == index) {
            fprintf(file, "      %s ", choice_name(NP_GATEWAYS, plan->relays[i].kind).text);
            put_label(file, "", plan->relays[i].name, "\\l");
        }
    }
}

static void put_node(FILE *file, const struct netplan *plan, uint32_t index)
{
    const struct np_node *node = &plan->nodes[index];
    unsigned levels = 0;
    fprintf(file, "    n%u [", index);
    put_label(file, "label=\"", node->name, node->is_router ? "" : "\\n");
    for (uint32_t i = node->first_subnet; i < node->first_subnet + node->n_subnets; i++) {
        levels |= plan->subnets[i].levels;
        put_subnet(file, plan, i);
    }
    fprintf(file, "\"%s];\n",
            node->is_router    ? ", shape=ellipse, fillcolor=\"#dbeaf5\""
            : levels & NP_HIGH ? ", fillcolor=\"#fbe3d3\""
                               : "");
}

static void put_regions(FILE *file, const struct netplan *plan)
{
    for (uint32_t first = NP_INTERNET + 1; first < plan->n_nodes; first++) {
        const char *region = plan->nodes[first].region;
        uint32_t earlier = NP_INTERNET + 1;
        while (strcmp(plan->nodes[earlier].region, region) != 0)
            earlier++;
        if (earlier < first)
            continue;
        fprintf(file, "  subgraph cluster_%u {\n", first);
        put_label(file, "    label=\"", region, "\";\n");
        for (uint32_t i = first; i < plan->n_nodes; i++)
            if (strcmp(plan->nodes[i].region, region) == 0)
                put_node(file, plan, i);
        fputs("  }\n", file);
    }
}

static void put_link(FILE *file, const struct np_link *link, const double *loads)
{
    double use = link->rate ? fmax(loads[0], loads[1]) / (double)link->rate : 0;
    fprintf(file, "  n%u -- n%u [", link->ends[0], link->ends[1]);
    put_label(file, "label=\"", link->name, "");
    if (link->rate)
        fprintf(file, "\\n%.0f%% of %s", 100 * use, format_rounded(link->rate, DIM_RATE).text);
    fprintf(file, "\"%s];\n", use > 1 ? ", color=red, penwidth=2" : "");
}

/* Only a private link or an accelerator leads where no link does. */
static void put_tunnels(FILE *file, const struct netplan *plan, const struct np_relay *relay)
{
    if (relay->kind != NP_PRIVATE_LINK && relay->kind != NP_ACCELERATOR)
        return;
    for (uint32_t i = 0; i < relay->subnets.count + relay->relays.count; i++) {
        uint32_t target = i < relay->subnets.count
                              ? relay->subnets.items[i]
                              : plan->relays[relay->relays.items[i - relay->subnets.count]].subnet;
        fprintf(file, "  n%u -- n%u [style=dashed, dir=forward, ",
                plan->subnets[relay->subnet].node, plan->subnets[target].node);
        put_label(file, "label=\"", relay->name, "\"];\n");
    }
}

void write_netplan_dot(FILE *file, const struct netplan *plan, const struct np_report *report)
{
    fputs("graph plan {\n"
          "  graph [rankdir=LR, fontname=Helvetica, color=gray];\n"
          "  node [shape=box, style=filled, fillcolor=white, fontname=Helvetica, fontsize=11];\n"
          "  edge [fontname=Helvetica, fontsize=9];\n"
          "  n0 [label=\"internet\", shape=doubleoctagon];\n",
          file);
    put_regions(file, plan);
    for (size_t i = 0; i < plan->n_links; i++)
        put_link(file, &plan->links[i], &report->link_loads[2 * i]);
    for (uint32_t i = 0; i < plan->n_relays; i++)
        put_tunnels(file, plan, &plan->relays[i]);
    fputs("}\n", file);
}
