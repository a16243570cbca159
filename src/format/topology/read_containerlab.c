/* containerlab's lab files: `nodes` with their kinds, and `links` with their endpoints. */
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/suggest.h"
#include "format/topology/readers.h"

/* Ends of a link that lie outside the lab. */
#define OUTSIDE "host|mgmt-net|macvlan"

/* NULL if `map` is, or has no such key. */
static const struct tree_node *child(const struct tree_node *map, const char *key)
{
    const struct tree_entry *entry = map ? tree_find(map, key) : NULL;
    return entry ? entry->value : NULL;
}

static const char *text_of(const struct tree_node *map, const char *key)
{
    const struct tree_node *value = child(map, key);
    return value ? value->text : "";
}

/*
 * A node takes what it lacks from its group, then its kind, then the defaults. `within` is NULL, or
 * the map that has the key.
 */
static const char *inherited(const struct tree_node *lab, const struct tree_node *node,
                             const char *kind, const char *within, const char *key)
{
    const struct tree_node *sources[] = { node, child(child(lab, "groups"), text_of(node, "group")),
                                          child(child(lab, "kinds"), kind),
                                          child(lab, "defaults") };
    for (size_t i = 0; i < ARRAY_COUNT(sources); i++) {
        const char *text = text_of(within ? child(sources[i], within) : sources[i], key);
        if (*text)
            return text;
    }
    return "";
}

static enum draft_kind kind_of(const struct tree_node *lab, const struct tree_node *node)
{
    const char *kind = inherited(lab, node, "", NULL, "kind");
    enum draft_kind role = draft_kind_of(inherited(lab, node, kind, "labels", "role"));
    if (role == DRAFT_UNKNOWN)
        role = draft_kind_of(text_of(node, "group"));
    if (role != DRAFT_UNKNOWN || !*kind)
        return role;
    if (!is_listed(kind, "linux|host|generic_vm|ext-container|k8s-kind"))
        return DRAFT_SWITCH;
    return strcasestr(inherited(lab, node, kind, NULL, "image"), "frr") ? DRAFT_SWITCH
                                                                        : DRAFT_LIKELY_HOST;
}

static bool fail_unknown(const struct draft *draft, const char *name, struct place place,
                         struct cw_error *err)
{
    struct suggestion suggestion = { .typed = name };
    for (uint32_t i = 0; i < draft->names.count; i++)
        suggestion_offer(&suggestion, draft_name(draft, i));
    return fail_at(err, place, "no node '%.60s'%s; list it under 'nodes:'", name, suggestion.hint);
}

/* An end is "node:interface", or a map with `node`. NO_NODE if it is outside the lab. */
static bool read_end(const struct draft *draft, const struct tree_entry *end, uint32_t *node,
                     struct cw_error *err)
{
    const char *text =
        end->value->kind == TREE_MAP ? text_of(end->value, "node") : end->value->text;
    if (!*text)
        return fail_at(err, end->place,
                       "an endpoint is \"node:interface\", without a space, or a map with 'node'");
    char *name = strndup(text, strcspn(text, ":"));
    if (!name)
        return fail_no_memory(err);
    *node = draft_find(draft, name);
    bool ok =
        *node != NO_NODE || is_listed(name, OUTSIDE) || fail_unknown(draft, name, end->place, err);
    free(name);
    return ok;
}

static bool read_values(const struct tree_node *map, struct link *link, struct cw_error *err)
{
    for (size_t i = 0; map && map->kind == TREE_MAP && i < map->count; i++) {
        const struct tree_entry *entry = &map->entries[i];
        if (!read_link_attribute(entry->key, entry->value->text, link, err))
            return fail_within(err, entry->place, NULL);
    }
    return true;
}

static bool read_link(struct draft *draft, const struct tree_entry *item, uint32_t *n_outside,
                      struct cw_error *err)
{
    const struct tree_node *ends = child(item->value, "endpoints");
    struct link link = bare_link(NO_NODE, NO_NODE);
    if (ends || !child(item->value, "endpoint")) {
        if (!ends || ends->kind != TREE_LIST || ends->count != 2)
            return fail_at(err, item->place,
                           "a link has two ends, as in '- endpoints: [\"h1:eth1\", \"s1:eth1\"]'");
        if (!read_end(draft, &ends->entries[0], &link.a, err) ||
            !read_end(draft, &ends->entries[1], &link.b, err))
            return false;
    }
    if (link.a == NO_NODE || link.b == NO_NODE) {
        ++*n_outside;
        return true;
    }
    return read_values(child(item->value, "labels"), &link, err) &&
           read_values(child(item->value, "vars"), &link, err) &&
           draft_link(draft, link, item->place.line, err);
}

bool read_containerlab(const struct tree_node *lab, struct draft *draft, struct cw_error *err)
{
    const struct tree_entry *nodes = tree_find(lab, "nodes"), *links = tree_find(lab, "links");
    if (nodes->value->kind != TREE_MAP)
        return fail_at(err, nodes->place,
                       "nodes takes a map, with items such as 'h1: {kind: linux}'");
    draft->left_out_as = "nodes of the management network";
    for (size_t i = 0; i < nodes->value->count; i++) {
        const struct tree_entry *entry = &nodes->value->entries[i];
        uint32_t node;
        if (!draft_node(draft, entry->key, entry->place.line, &node, err))
            return false;
        draft->nodes[node].kind = kind_of(lab, entry->value);
    }
    uint32_t n_outside = 0;
    for (size_t i = 0; links && i < links->value->count; i++)
        if (!read_link(draft, &links->value->entries[i], &n_outside, err))
            return false;
    if (n_outside)
        notes_add(draft->import->warnings, draft->import->file,
                  "left out: links that leave the lab (%u)", (unsigned)n_outside);
    return true;
}
