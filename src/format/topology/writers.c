#include "format/topology/writers.h"

#include <inttypes.h>
#include <string.h>

#include "fabric/servers.h"
#include "format/topology/infiniband.h"
#include "format/topology/readers.h"
#include "format/topology/write.h"
#include "format/write_csv.h"
#include "format/write_text.h"

static const char *kind_of(const struct export *out, uint32_t node)
{
    return out->topology->nodes[node].is_switch ? "switch" : "host";
}

void write_topology_csv(FILE *file, const struct topology *topology)
{
    struct csv_writer csv = { .file = file };
    fputs("a,b,rate,delay,loss,a_kind,b_kind\n", file);
    for (uint32_t i = 0; i < topology->n_links && !ferror(file); i++) {
        const struct link *link = &topology->links[i];
        csv_put_node(&csv, topology, link->a);
        csv_put_node(&csv, topology, link->b);
        csv_put_text(&csv, format_exact(link->rate, DIM_RATE).text);
        csv_put_text(&csv, format_exact(link->delay, DIM_TIME).text);
        csv_put_text(&csv, format_real(link->loss).text);
        csv_put_text(&csv, topology->nodes[link->a].is_switch ? "switch" : "host");
        csv_put_text(&csv, topology->nodes[link->b].is_switch ? "switch" : "host");
        csv_end_row(&csv);
    }
    csv_flush(&csv);
}

/* A comma or colon is plain in a block, but not between brackets. */
static void put_yaml_name(const struct export *out, const char *before, uint32_t node)
{
    struct short_text scratch;
    const char *name = export_name(out, node, &scratch);
    fputs(before, out->file);
    if (strpbrk(name, ",:") && !strpbrk(name, "\"\\"))
        fprintf(out->file, "\"%s\"", name);
    else
        write_yaml_scalar(out->file, name);
}

static void put_yaml_nodes(const struct export *out, const char *key, const uint32_t *nodes,
                           uint32_t count)
{
    const struct topology *topology = out->topology;
    bool are_numbered = !(out->with_names && topology->names) &&
                        (!topology->n_switches || topology->switches[0] == topology->n_hosts);
    fprintf(out->file, "%s:", key);
    if (are_numbered || !count)
        fprintf(out->file, " %" PRIu32, count);
    for (uint32_t i = 0; !are_numbered && i < count; i++)
        put_yaml_name(out, "\n  - ", nodes[i]);
    fputc('\n', out->file);
}

/* The hosts of a server are chained, each as its number plus 1. */
static void put_yaml_server_lists(const struct export *out)
{
    const struct topology *topology = out->topology;
    uint32_t *next = out->marks, *first = out->marks + topology->n_nodes;
    for (uint32_t node = topology->n_nodes; node-- > 0;) {
        next[node] = first[topology->nodes[node].server];
        first[topology->nodes[node].server] = node + 1;
    }
    fputs("servers:\n", out->file);
    for (uint32_t server = 1, count = servers_count(topology); server <= count; server++) {
        for (uint32_t at = first[server]; at; at = next[at - 1])
            put_yaml_name(out, at == first[server] ? "  - [" : ", ", at - 1);
        fputs("]\n", out->file);
    }
}

static void put_yaml_servers(const struct export *out)
{
    uint32_t size = servers_regular_size(out->topology);
    if (size == 1)
        return;
    if (size)
        fprintf(out->file, "gpus_per_server: %" PRIu32 "\n", size);
    else
        put_yaml_server_lists(out);
    fprintf(out->file, "nvlink_rate: %s\nnvlink_delay: %s\n",
            format_exact(out->topology->nvlink_rate, DIM_RATE).text,
            format_exact(out->topology->nvlink_delay, DIM_TIME).text);
}

void write_yaml_topology(const struct export *out)
{
    const struct topology *topology = out->topology;
    fprintf(out->file, "format: %d\n", TOPOLOGY_FORMAT);
    put_yaml_nodes(out, "hosts", topology->hosts, topology->n_hosts);
    put_yaml_nodes(out, "switches", topology->switches, topology->n_switches);
    put_yaml_servers(out);
    fputs("links:\n", out->file);
    for (uint32_t i = 0; i < topology->n_links && !ferror(out->file); i++) {
        const struct link *link = &topology->links[i];
        put_yaml_name(out, "  - [", link->a);
        put_yaml_name(out, ", ", link->b);
        fprintf(out->file, ", %s, %s%s%s]\n", format_exact(link->rate, DIM_RATE).text,
                format_exact(link->delay, DIM_TIME).text, link->loss > 0 ? ", " : "",
                link->loss > 0 ? format_real(link->loss).text : "");
    }
}

static void put_dot_string(FILE *file, const char *before, const char *text, bool is_label)
{
    fprintf(file, "%s\"", before);
    write_dot_text(file, text, is_label);
    fputc('"', file);
}

static void put_dot_node(const struct export *out, uint32_t number)
{
    struct short_text scratch;
    const struct node *node = &out->topology->nodes[number];
    const char *name = export_name(out, number, &scratch);
    put_dot_string(out->file, "  ", name, false);
    fprintf(out->file, " [kind=%s%s", kind_of(out, number), node->is_switch ? ", shape=box" : "");
    if (node->server)
        fprintf(out->file, ", server=%" PRIu32, node->server);
    if (strpbrk(name, "&%"))
        put_dot_string(out->file, ", label=", name, true);
    fputs("]\n", out->file);
}

void write_dot(const struct export *out)
{
    const struct topology *topology = out->topology;
    fputs("graph fabric {\n  rankdir=BT\n", out->file);
    if (servers_count(topology))
        fprintf(out->file, "  nvlink_rate=\"%s\"\n  nvlink_delay=\"%s\"\n",
                format_exact(topology->nvlink_rate, DIM_RATE).text,
                format_exact(topology->nvlink_delay, DIM_TIME).text);
    for (uint32_t node = 0; node < topology->n_nodes; node++)
        put_dot_node(out, node);
    for (uint32_t i = 0; i < topology->n_links && !ferror(out->file); i++) {
        const struct link *link = &topology->links[i];
        struct short_text scratch;
        put_dot_string(out->file, "  ", export_name(out, link->a, &scratch), false);
        put_dot_string(out->file, " -- ", export_name(out, link->b, &scratch), false);
        fprintf(out->file, " [rate=\"%s\", delay=\"%s\"", format_exact(link->rate, DIM_RATE).text,
                format_exact(link->delay, DIM_TIME).text);
        if (link->loss > 0)
            fprintf(out->file, ", loss=\"%s\"", format_real(link->loss).text);
        fputs("]\n", out->file);
    }
    fputs("}\n", out->file);
}

static void put_ns3_link(FILE *file, struct link link)
{
    fprintf(file, "%" PRIu32 " %" PRIu32 " %sGbps %sns %s\n", link.a, link.b,
            format_decimal(link.rate, 1000000000).text, format_decimal(link.delay, CW_NS).text,
            format_real(link.loss).text);
}

void write_ns3_topology(const struct export *out)
{
    const struct topology *topology = out->topology;
    fprintf(out->file, "%" PRIu32 " %" PRIu32 " %" PRIu32 "\n", topology->n_nodes,
            topology->n_switches, topology->n_links);
    for (uint32_t i = 0; i < topology->n_switches; i++)
        fprintf(out->file, "%s%" PRIu32, i ? " " : "", topology->switches[i]);
    fputc('\n', out->file);
    for (uint32_t i = 0; i < topology->n_links && !ferror(out->file); i++)
        put_ns3_link(out->file, topology->links[i]);
}

/* SimAI numbers the GPUs, then the NVSwitches, then the switches. */
void write_simai_topology(const struct export *out)
{
    const struct topology *topology = out->topology;
    uint32_t size = (uint32_t)cw_max(servers_regular_size(topology), 1), n_gpus = topology->n_hosts;
    uint32_t n_nvswitches = size > 1 && topology->nvlink_rate ? n_gpus / size : 0;
    uint32_t n_nvlinks = n_nvswitches * size, n_nodes = topology->n_nodes + n_nvswitches;
    fprintf(out->file, "%" PRIu32 " %" PRIu32 " %" PRIu32 " %" PRIu32 " %" PRIu32 " A100\n",
            n_nodes, size, n_nvswitches, topology->n_switches, topology->n_links + n_nvlinks);
    for (uint32_t node = n_gpus; node < n_nodes; node++)
        fprintf(out->file, "%s%" PRIu32, node > n_gpus ? " " : "", node);
    fputc('\n', out->file);
    for (uint32_t gpu = 0; gpu < n_nvlinks; gpu++)
        put_ns3_link(out->file, (struct link){ gpu, n_gpus + gpu / size, topology->nvlink_rate,
                                               topology->nvlink_delay / 2, 0 });
    for (uint32_t i = 0; i < topology->n_links && !ferror(out->file); i++) {
        struct link link = topology->links[i];
        const struct node *a = &topology->nodes[link.a], *b = &topology->nodes[link.b];
        link.a = a->ordinal + (a->is_switch ? n_gpus + n_nvswitches : 0);
        link.b = b->ordinal + (b->is_switch ? n_gpus + n_nvswitches : 0);
        put_ns3_link(out->file, link);
    }
}

void write_containerlab(const struct export *out)
{
    const struct topology *topology = out->topology;
    struct short_text a, b;
    fputs("name: fabric\ntopology:\n  defaults:\n    kind: linux\n  nodes:\n", out->file);
    for (uint32_t node = 0; node < topology->n_nodes; node++)
        fprintf(out->file, "    \"%s\": {image: %s, labels: {role: %s}}\n",
                export_name(out, node, &a),
                topology->nodes[node].is_switch ? "frrouting/frr" : "alpine", kind_of(out, node));
    fputs("  links:\n", out->file);
    for (uint32_t i = 0; i < topology->n_links && !ferror(out->file); i++) {
        const struct link *link = &topology->links[i];
        fprintf(out->file,
                "    - endpoints: [\"%s:eth%" PRIu32 "\", \"%s:eth%" PRIu32 "\"]\n"
                "      vars: {rate: %s, delay: %s, loss: %s}\n",
                export_name(out, link->a, &a), ++out->marks[link->a], export_name(out, link->b, &b),
                ++out->marks[link->b], format_exact(link->rate, DIM_RATE).text,
                format_exact(link->delay, DIM_TIME).text, format_real(link->loss).text);
    }
}

void write_ibnetdiscover(const struct export *out)
{
    const struct topology *topology = out->topology;
    struct short_text scratch;
    for (uint32_t number = 0; number < topology->n_nodes && !ferror(out->file); number++) {
        const struct node *node = &topology->nodes[number];
        fprintf(out->file, "%s%s\t%" PRIu32 " \"%s\"\n", number ? "\n" : "",
                node->is_switch ? "Switch" : "Ca", node->n_ports,
                export_name(out, number, &scratch));
        for (uint32_t port = 0; port < node->n_ports; port++) {
            const struct link_end *end = topology_port(topology, number, port);
            struct short_text speed = infiniband_name(topology->links[end->link].rate);
            fprintf(out->file, "[%" PRIu32 "]\t\"%s\"[%d]%s%s\n", port + 1,
                    export_name(out, end->peer, &scratch), end->peer_port + 1,
                    *speed.text ? "\t\t# " : "", speed.text);
        }
    }
}

void write_slurm(const struct export *out)
{
    const struct topology *topology = out->topology;
    const uint32_t *tier = out->tiers->of_node;
    struct short_text scratch;
    for (uint32_t i = topology->n_hosts; i < out->tiers->first[out->tiers->count + 1]; i++) {
        uint32_t node = out->tiers->nodes[i];
        const char *before = tier[node] == 1 ? " Nodes=" : " Switches=";
        fprintf(out->file, "SwitchName=%s", export_name(out, node, &scratch));
        for (uint32_t port = 0; port < topology->nodes[node].n_ports; port++) {
            uint32_t peer = topology_port(topology, node, port)->peer;
            if (tier[peer] >= tier[node] || out->marks[peer] == node + 1)
                continue;
            out->marks[peer] = node + 1;
            fprintf(out->file, "%s%s", before, export_name(out, peer, &scratch));
            before = ",";
        }
        fputc('\n', out->file);
    }
}
