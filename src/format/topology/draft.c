#include "format/topology/draft.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "fabric/hostlist.h"
#include "fabric/servers.h"
#include "format/header.h"
#include "format/nodes.h"

#define SWITCH_WORDS "switch|sw|leaf|tor|spine|superspine|core|agg|aggregation|router|exit|border"
#define HOST_WORDS "host|h|server|srv|gpu|nic|client|compute|node|worker"
#define SEVERAL (NO_NODE - 1)

uint32_t draft_find(const struct draft *draft, const char *name)
{
    uint32_t node = intern_find(&draft->names, name, strlen(name) + 1);
    return node == NOT_INTERNED ? NO_NODE : node;
}

bool draft_node(struct draft *draft, const char *name, uint64_t line, uint32_t *node,
                struct cw_error *err)
{
    uint32_t count = draft->names.count;
    *node = intern_add(&draft->names, name, strlen(name) + 1);
    if (*node == NOT_INTERNED || !ARRAY_RESERVE(draft->nodes, draft->node_capacity, count + 1U))
        return fail_no_memory(err);
    if (*node == count)
        draft->nodes[count] = (struct draft_node){ .line = line };
    return *node < MAX_HOSTS + MAX_SWITCHES ||
           fail_at(err, draft_place(draft, line),
                   "too many nodes: the limit is %s hosts, and as many switches",
                   format_rounded(MAX_HOSTS, DIM_COUNT).text);
}

bool draft_link(struct draft *draft, struct link link, uint64_t line, struct cw_error *err)
{
    if (!topology_check_size(0, 0, (int64_t)draft->n_links + 1, err))
        return fail_within(err, draft_place(draft, line), NULL);
    if (!ARRAY_RESERVE(draft->links, draft->link_capacity, draft->n_links + 1))
        return fail_no_memory(err);
    draft->links[draft->n_links++] = (struct draft_link){ link, line };
    return true;
}

bool draft_server(struct draft *draft, const char *name, uint32_t *server, struct cw_error *err)
{
    uint32_t number = intern_add(&draft->servers, name, strlen(name) + 1);
    *server = number + 1;
    return number != NOT_INTERNED || fail_no_memory(err);
}

enum draft_kind draft_kind_of(const char *role)
{
    if (is_listed(role, "oob-switch|oob-server"))
        return DRAFT_LEFT_OUT;
    if (is_listed(role, SWITCH_WORDS "|internet"))
        return DRAFT_SWITCH;
    return is_listed(role, HOST_WORDS) ? DRAFT_HOST : DRAFT_UNKNOWN;
}

bool draft_skips(const struct draft *draft, const char *name)
{
    bool skips = hostlist_matches(draft->import->config->skip, name);
    draft->import->used[IMPORT_SKIP] |= skips;
    return skips;
}

/* The last telling word decides: leaf1-host2 is a host, and gpu-leaf3 a switch. */
static enum draft_kind kind_in_name(const char *name)
{
    enum draft_kind kind = DRAFT_UNKNOWN;
    while (*name) {
        struct short_text word;
        int length = 0;
        while (isalpha((unsigned char)name[length]))
            length++;
        snprintf(word.text, sizeof word.text, "%.*s", length, name);
        if (length && draft_kind_of(word.text) != DRAFT_UNKNOWN)
            kind = draft_kind_of(word.text);
        name += length ? length : 1;
    }
    return kind;
}

/* Nodes that one warning is about. */
struct some {
    uint32_t count;
    const char *first;
};

static void count_in(struct some *some, const char *name)
{
    if (!some->count++)
        some->first = name;
}

static void apply_settings(struct draft *draft)
{
    struct import *import = draft->import;
    struct some left_out = { 0 };
    for (uint32_t i = 0; i < draft->names.count; i++) {
        const char *name = draft_name(draft, i);
        enum draft_kind *kind = &draft->nodes[i].kind;
        if (draft_skips(draft, name))
            *kind = DRAFT_LEFT_OUT;
        else if (*kind == DRAFT_LEFT_OUT)
            count_in(&left_out, name);
        else if (*import->config->hosts)
            *kind = hostlist_matches(import->config->hosts, name) ? DRAFT_HOST : DRAFT_SWITCH;
    }
    import->used[IMPORT_HOSTS] = true;
    if (left_out.count)
        notes_add(import->warnings, import->file, "left out: %s (%s, such as '%.60s')",
                  draft->left_out_as, format_rounded(left_out.count, DIM_COUNT).text,
                  left_out.first);
}

static bool is_kept(const struct draft *draft, const struct link *link)
{
    return draft->nodes[link->a].kind != DRAFT_LEFT_OUT &&
           draft->nodes[link->b].kind != DRAFT_LEFT_OUT;
}

static void note_neighbour(uint32_t *only, uint32_t neighbour)
{
    *only = *only == NO_NODE || *only == neighbour ? neighbour : SEVERAL;
}

/* `neighbours` is scratch space, by node. */
static void guess_kinds(struct draft *draft, uint32_t *neighbours)
{
    memset(neighbours, 0xff, draft->names.count * sizeof *neighbours);
    for (size_t i = 0; i < draft->n_links; i++) {
        const struct link *link = &draft->links[i].link;
        if (link->a != link->b && is_kept(draft, link)) {
            note_neighbour(&neighbours[link->a], link->b);
            note_neighbour(&neighbours[link->b], link->a);
        }
    }
    struct some hosts = { 0 }, switches = { 0 };
    for (uint32_t i = 0; i < draft->names.count; i++) {
        enum draft_kind *kind = &draft->nodes[i].kind;
        if (*kind != DRAFT_UNKNOWN && *kind != DRAFT_LIKELY_HOST)
            continue;
        bool seems_host = *kind == DRAFT_LIKELY_HOST || neighbours[i] != SEVERAL;
        *kind = kind_in_name(draft_name(draft, i));
        if (*kind == DRAFT_UNKNOWN)
            *kind = seems_host ? DRAFT_HOST : DRAFT_SWITCH;
        count_in(*kind == DRAFT_HOST ? &hosts : &switches, draft_name(draft, i));
    }
    if (hosts.count || switches.count)
        notes_add(draft->import->warnings, draft->import->file,
                  "nodes without a role: guessed %u to be hosts and %u to be switches ('%.60s' is "
                  "a %s); name the hosts with --set import.hosts=PATTERN,...",
                  (unsigned)hosts.count, (unsigned)switches.count,
                  hosts.count ? hosts.first : switches.first, hosts.count ? "host" : "switch");
}

/* `numbers` gets each node's number in the topology. */
static bool add_nodes(const struct draft *draft, uint32_t *numbers, struct cw_error *err)
{
    struct topology *topology = draft->import->topology;
    for (uint32_t i = 0; i < draft->names.count; i++) {
        const struct draft_node *node = &draft->nodes[i];
        numbers[i] = topology->n_nodes;
        if (node->kind == DRAFT_LEFT_OUT)
            continue;
        if (!topology_add_node(topology, draft_name(draft, i), node->kind == DRAFT_SWITCH, err))
            return fail_within(err, draft_place(draft, node->line), NULL);
        if (node->kind == DRAFT_HOST)
            topology->nodes[numbers[i]].server = node->server;
    }
    return topology->n_hosts || !draft->n_links ||
           fail_at(err, draft->import->file,
                   "none of the nodes is a host; name the hosts with --set import.hosts=PATTERN");
}

static bool add_links(const struct draft *draft, const uint32_t *numbers, struct cw_error *err)
{
    struct some loops = { 0 };
    for (size_t i = 0; i < draft->n_links; i++) {
        struct link link = draft->links[i].link;
        if (!is_kept(draft, &link))
            continue;
        if (link.a == link.b) {
            count_in(&loops, draft_name(draft, link.a));
            continue;
        }
        link.a = numbers[link.a];
        link.b = numbers[link.b];
        if (!import_link(draft->import, link, err))
            return fail_within(err, draft_place(draft, draft->links[i].line), NULL);
    }
    if (loops.count)
        notes_add(draft->import->warnings, draft->import->file,
                  "left out: cables from a node to itself (%s, as on '%.60s')",
                  format_rounded(loops.count, DIM_COUNT).text, loops.first);
    return true;
}

bool draft_build(struct draft *draft, struct cw_error *err)
{
    struct topology *topology = draft->import->topology;
    uint32_t *numbers = array_aligned(draft->names.count, sizeof *numbers);
    if (!numbers)
        return fail_no_memory(err);
    apply_settings(draft);
    guess_kinds(draft, numbers);
    bool ok = add_nodes(draft, numbers, err) && add_links(draft, numbers, err) &&
              number_by_names(topology, err) && servers_renumber(topology, err);
    free(numbers);
    import_tell_assumptions(draft->import);
    return ok;
}

void draft_free(struct draft *draft)
{
    intern_free(&draft->names);
    intern_free(&draft->servers);
    free(draft->nodes);
    free(draft->links);
}
