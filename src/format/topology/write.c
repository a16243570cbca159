#include "format/topology/write.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "fabric/hostlist.h"
#include "fabric/servers.h"
#include "format/topology/infiniband.h"
#include "format/topology/writers.h"
#include "format/write_text.h"
#include "format/yaml_tree.h"

/* What a topology may have and a format may lack. */
enum trait {
    NAMES,
    SERVERS,
    UNEVEN_SERVERS,
    RATES,
    ETHERNET_RATES,
    DELAYS,
    LOSS,
    CABLES,
    SIDEWAYS_LINKS,
    UNLINKED_NODES,
    NAMED_ORDER,
    MIXED_ORDER,
    PORT_ORDER,
    GPU_TYPE,
    MANY_NODES,
    N_TRAITS,
};

static const char *const trait_texts[N_TRAITS] = {
    [NAMES] = "these names, so all nodes go by numbers",
    [SERVERS] = "servers and their NVLink",
    [UNEVEN_SERVERS] = "servers that are not equal runs of hosts, so there are none",
    [RATES] = "rates",
    [ETHERNET_RATES] = "rates that InfiniBand does not have",
    [DELAYS] = "delays",
    [LOSS] = "the loss of links",
    [CABLES] = "the number of cables between two nodes",
    [SIDEWAYS_LINKS] = "links within a tier, and switches that no host reaches",
    [UNLINKED_NODES] = "nodes without a link",
    [NAMED_ORDER] = "the order of named nodes, so hashes and generated traffic may change",
    [MIXED_ORDER] = "switches before hosts, so the nodes' order, and hashes with it, changes",
    [PORT_ORDER] = "the order of nodes and links, so hashes and generated traffic may change",
    [GPU_TYPE] = "an unknown type of GPU, so the first line says A100",
    [MANY_NODES] = "over 1,024 nodes for Closwork to read back, though all are written",
};

static bool is_printable(const char *name)
{
    while (*name && printable_length(name))
        name += printable_length(name);
    return !*name;
}

static bool fits_quotes(const char *name)
{
    return is_printable(name) && !strchr(name, '"') && strlen(name) <= MAX_LISTED_NAME;
}

static bool is_host_name(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || (name[length] && strchr("._-", name[length])))
        length++;
    return !name[length] && length <= MAX_LISTED_NAME;
}

static bool always(const char *name)
{
    return *name;
}

static void write_csv(const struct export *out)
{
    write_topology_csv(out->file, out->topology);
}

#define BIT(trait) (1U << (trait))

static const struct writer {
    const char *title;
    void (*write)(const struct export *out);
    bool (*holds_name)(const char *name); /* NULL if it holds none */
    unsigned lacks;
} writers[N_TOPOLOGY_FORMATS] = {
    [TOPOLOGY_CSV] = { "CSV", write_csv, always,
                       BIT(SERVERS) | BIT(UNLINKED_NODES) | BIT(NAMED_ORDER) },
    [TOPOLOGY_NS3] = { "the ns-3 format", write_ns3_topology, NULL, BIT(SERVERS) },
    [TOPOLOGY_YAML] = { "YAML", write_yaml_topology, is_printable, BIT(MIXED_ORDER) },
    [TOPOLOGY_DOT] = { "DOT", write_dot, is_printable, 0 },
    [TOPOLOGY_SIMAI] = { "SimAI's format", write_simai_topology, NULL,
                         BIT(UNEVEN_SERVERS) | BIT(MIXED_ORDER) | BIT(GPU_TYPE) },
    [TOPOLOGY_CONTAINERLAB] = { "containerlab's format", write_containerlab, is_host_name,
                                BIT(SERVERS) | BIT(MANY_NODES) },
    [TOPOLOGY_IBNETDISCOVER] = { "ibnetdiscover's format", write_ibnetdiscover, fits_quotes,
                                 BIT(SERVERS) | BIT(ETHERNET_RATES) | BIT(DELAYS) | BIT(LOSS) |
                                     BIT(PORT_ORDER) },
    [TOPOLOGY_SLURM] = { "Slurm's format", write_slurm, is_host_name,
                         BIT(SERVERS) | BIT(RATES) | BIT(DELAYS) | BIT(LOSS) | BIT(CABLES) |
                             BIT(SIDEWAYS_LINKS) | BIT(UNLINKED_NODES) | BIT(PORT_ORDER) },
};

static unsigned traits_of(const struct topology *topology, const struct tiers *tiers)
{
    uint32_t server_size = servers_regular_size(topology);
    unsigned traits = BIT(RATES) | BIT(DELAYS) | BIT(CABLES) | BIT(PORT_ORDER) | BIT(GPU_TYPE);
    traits |= server_size == 1 ? 0
              : server_size    ? BIT(SERVERS)
                               : BIT(SERVERS) | BIT(UNEVEN_SERVERS);
    traits |= topology->n_nodes > MAX_YAML_KEYS ? BIT(MANY_NODES) : 0;
    traits |= topology->names ? BIT(NAMED_ORDER) : 0;
    if (topology->n_switches && topology->switches[0] != topology->n_hosts)
        traits |= BIT(MIXED_ORDER);
    for (uint32_t node = 0; node < topology->n_nodes; node++)
        traits |= topology->nodes[node].n_ports ? 0 : BIT(UNLINKED_NODES);
    for (uint32_t i = 0; i < topology->n_links; i++) {
        const struct link *link = &topology->links[i];
        traits |= link->loss > 0 ? BIT(LOSS) : 0;
        traits |= tiers->of_node[link->a] == tiers->of_node[link->b] ? BIT(SIDEWAYS_LINKS) : 0;
        if ((!i || link->rate != link[-1].rate) && !*infiniband_name(link->rate).text)
            traits |= BIT(ETHERNET_RATES);
    }
    return traits;
}

static bool holds_names(const struct writer *writer, const struct topology *topology)
{
    for (uint32_t node = 0; node < topology->n_nodes; node++) {
        const char *name = topology->nodes[node].name;
        if (name && !(writer->holds_name && writer->holds_name(name)))
            return false;
    }
    return true;
}

bool write_topology(FILE *file, const struct topology *topology, enum topology_format format,
                    struct notes *losses, struct cw_error *err)
{
    const struct writer *writer = &writers[format];
    struct tiers tiers;
    struct export out = { file, topology, holds_names(writer, topology), &tiers,
                          array_aligned(2 * (size_t)topology->n_nodes, sizeof *out.marks) };
    bool ok = tiers_find(&tiers, topology, err) && (out.marks || fail_no_memory(err));
    if (ok) {
        unsigned lost =
            (traits_of(topology, &tiers) & writer->lacks) | (out.with_names ? 0 : BIT(NAMES));
        for (enum trait trait = 0; trait < N_TRAITS; trait++)
            if (lost & BIT(trait))
                notes_add(losses, NO_PLACE, "%s cannot hold %s", writer->title, trait_texts[trait]);
        writer->write(&out);
    }
    tiers_free(&tiers);
    free(out.marks);
    return ok;
}
