#include "fabric/topology.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "base/intern.h"
#include "fabric/tiers.h"

struct name_index {
    struct intern_pool pool;
    uint32_t *nodes; /* by the name's number in the pool */
    size_t capacity;
};

static bool check_count(int64_t count, int64_t limit, const char *what, struct cw_error *err)
{
    return count <= limit ||
           cw_fail(err, "too many %s: %s, and the limit is %s; use a smaller fabric", what,
                   format_rounded(count, DIM_COUNT).text, format_rounded(limit, DIM_COUNT).text);
}

bool topology_check_size(int64_t n_hosts, int64_t n_switches, int64_t n_links, struct cw_error *err)
{
    return check_count(n_hosts, MAX_HOSTS, "hosts", err) &&
           check_count(n_switches, MAX_SWITCHES, "switches", err) &&
           check_count(n_links, MAX_LINKS, "links", err);
}

static uint32_t find_named(const struct topology *topology, const char *name)
{
    if (!topology->names)
        return NO_NODE;
    uint32_t number = intern_find(&topology->names->pool, name, strlen(name));
    return number == NOT_INTERNED ? NO_NODE : topology->names->nodes[number];
}

uint32_t topology_find(const struct topology *topology, const char *name)
{
    uint32_t named = find_named(topology, name);
    if (named != NO_NODE || !*name || name[strspn(name, "0123456789")])
        return named;
    unsigned long long node = strtoull(name, NULL, 10);
    return node < topology->n_nodes && !topology->nodes[node].name ? (uint32_t)node : NO_NODE;
}

static struct short_text number_of(uint32_t node)
{
    return format_decimal(node, 1);
}

const char *topology_name(const struct topology *topology, uint32_t node,
                          struct short_text *scratch)
{
    if (topology->nodes[node].name)
        return topology->nodes[node].name;
    *scratch = number_of(node);
    return scratch->text;
}

/* The next node's name, or else its number, must mean that node alone. */
static bool check_name(const struct topology *topology, const char *name, struct cw_error *err)
{
    if (!name && !topology->names)
        return true;
    struct short_text number = number_of(topology->n_nodes);
    if (!name)
        name = number.text;
    if (!*name)
        return cw_fail(err, "a node's name is empty; give it one");
    return topology_find(topology, name) == NO_NODE ||
           cw_fail(err, "two nodes are called '%.60s'; rename one", name);
}

/* Returns the next node's copy of its name, or NULL without memory. */
static char *index_name(struct topology *topology, const char *name)
{
    if (!topology->names)
        topology->names = calloc(1, sizeof *topology->names);
    struct name_index *names = topology->names;
    char *copy = strdup(name);
    if (!names || !copy ||
        !ARRAY_RESERVE(names->nodes, names->capacity, (size_t)names->pool.count + 1) ||
        intern_add(&names->pool, name, strlen(name)) == NOT_INTERNED) {
        free(copy);
        return NULL;
    }
    names->nodes[names->pool.count - 1] = topology->n_nodes;
    return copy;
}

bool topology_add_node(struct topology *topology, const char *name, bool is_switch,
                       struct cw_error *err)
{
    if (!topology_check_size(topology->n_hosts + !is_switch, topology->n_switches + is_switch, 0,
                             err) ||
        !check_name(topology, name, err))
        return false;
    if (!ARRAY_RESERVE(topology->nodes, topology->node_capacity, (size_t)topology->n_nodes + 1))
        return fail_no_memory(err);
    char *copy = name ? index_name(topology, name) : NULL;
    if (name && !copy)
        return fail_no_memory(err);
    uint32_t ordinal = is_switch ? topology->n_switches++ : topology->n_hosts++;
    topology->nodes[topology->n_nodes++] =
        (struct node){ .name = copy, .is_switch = is_switch, .ordinal = ordinal };
    return true;
}

static bool check_end(const struct topology *topology, uint32_t node, struct cw_error *err)
{
    struct short_text scratch;
    if (node >= topology->n_nodes)
        return cw_fail(err, "no node %" PRIu32 ": there are %" PRIu32 " nodes, numbered from 0",
                       node, topology->n_nodes);
    if (topology->nodes[node].n_ports == MAX_PORTS)
        return cw_fail(err, "too many ports on node %.60s: the limit is %s; spread its links out",
                       topology_name(topology, node, &scratch),
                       format_rounded(MAX_PORTS, DIM_COUNT).text);
    return true;
}

static bool check_range(int64_t value, int64_t min, int64_t max, enum dimension dimension,
                        const char *what, struct cw_error *err)
{
    return (value >= min && value <= max) ||
           cw_fail(err, "a link %s of %s is out of range; give %s to %s", what,
                   format_exact(value, dimension).text, format_exact(min, dimension).text,
                   format_exact(max, dimension).text);
}

bool topology_add_link(struct topology *topology, struct link link, struct cw_error *err)
{
    struct short_text scratch;
    if (!topology_check_size(0, 0, topology->n_links + 1, err) ||
        !check_end(topology, link.a, err) || !check_end(topology, link.b, err) ||
        !check_range(link.rate, MIN_LINK_RATE, MAX_LINK_RATE, DIM_RATE, "rate", err) ||
        !check_range(link.delay, 0, MAX_LINK_DELAY, DIM_TIME, "delay", err))
        return false;
    if (link.a == link.b)
        return cw_fail(err, "a link joins node %.60s to itself; give it two different ends",
                       topology_name(topology, link.a, &scratch));
    if (!(link.loss >= 0 && link.loss <= 1))
        return cw_fail(err, "a link loss of %s is out of range; give 0 to 1",
                       format_real(link.loss).text);
    if (!ARRAY_RESERVE(topology->links, topology->link_capacity, (size_t)topology->n_links + 1))
        return fail_no_memory(err);
    topology->links[topology->n_links++] = link;
    topology->nodes[link.a].n_ports++;
    topology->nodes[link.b].n_ports++;
    return true;
}

bool topology_finish(struct topology *topology, struct cw_error *err)
{
    topology->ports = array_aligned(2 * (size_t)topology->n_links, sizeof *topology->ports);
    topology->hosts = array_aligned(topology->n_hosts, sizeof *topology->hosts);
    topology->switches = array_aligned(topology->n_switches, sizeof *topology->switches);
    if (!topology->ports || !topology->hosts || !topology->switches)
        return fail_no_memory(err);

    uint32_t first_port = 0;
    for (uint32_t i = 0; i < topology->n_nodes; i++) {
        struct node *node = &topology->nodes[i];
        (node->is_switch ? topology->switches : topology->hosts)[node->ordinal] = i;
        node->first_port = first_port;
        first_port += node->n_ports;
        node->n_ports = 0;
    }
    for (uint32_t i = 0; i < topology->n_links; i++) {
        const struct link *link = &topology->links[i];
        struct node *a = &topology->nodes[link->a], *b = &topology->nodes[link->b];
        uint16_t port_a = (uint16_t)a->n_ports++, port_b = (uint16_t)b->n_ports++;
        topology->ports[a->first_port + port_a] = (struct link_end){ i, link->b, port_b };
        topology->ports[b->first_port + port_b] = (struct link_end){ i, link->a, port_a };
    }
    return tiers_oversubscription(topology, &topology->oversubscription, err);
}

double topology_oversubscription(const struct topology *topology)
{
    return topology->oversubscription;
}

void topology_free(struct topology *topology)
{
    for (uint32_t i = 0; i < topology->n_nodes; i++)
        free(topology->nodes[i].name);
    if (topology->names) {
        intern_free(&topology->names->pool);
        free(topology->names->nodes);
    }
    free(topology->names);
    free(topology->nodes);
    free(topology->links);
    free(topology->ports);
    free(topology->hosts);
    free(topology->switches);
    *topology = (struct topology){ 0 };
}
