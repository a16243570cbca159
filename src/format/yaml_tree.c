/* Built from libyaml's events, not by its loader, so that a limit stops the reading at once. */
#include "format/yaml_tree.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <yaml.h>

#include "base/array.h"
#include "base/suggest.h"
#include "base/units.h"
#include "format/header.h"

#define MAX_NESTING 64
#define MAX_EXPANSION 1000
#define TAB_WIDTH 8

struct anchor {
    const char *name;
    const struct tree_node *node;
};

struct loader {
    struct yaml_tree *tree;
    struct text *text;
    struct cw_error *err;
    yaml_parser_t parser;
    yaml_event_t event;
    void *anchors; /* for tsearch() */
    uint64_t n_bytes, expansion;

    const char *unsent; /* of the present line; NULL between lines */
    size_t unsent_spaces;
    bool text_failed, has_tabs;
};

/* YAML forbids indenting with tabs, but people do. */
static void start_line(struct loader *loader)
{
    const char *c = loader->text->line;
    size_t width = 0;
    for (; *c == ' ' || *c == '\t'; c++)
        width += *c == '\t' ? TAB_WIDTH - width % TAB_WIDTH : 1;
    loader->has_tabs |= width > (size_t)(c - loader->text->line);
    loader->unsent = c;
    loader->unsent_spaces = width;
    loader->n_bytes += loader->text->length + 1;
}

static int supply_text(void *data, unsigned char *buffer, size_t size, size_t *n_supplied)
{
    struct loader *loader = data;
    for (*n_supplied = 0; *n_supplied < size; ++*n_supplied) {
        if (!loader->unsent) {
            loader->text_failed = !text_next_line(loader->text, loader->err);
            if (loader->text_failed || loader->text->at_end)
                break;
            start_line(loader);
        }
        if (loader->unsent_spaces) {
            loader->unsent_spaces--;
            buffer[*n_supplied] = ' ';
        } else if (*loader->unsent) {
            buffer[*n_supplied] = (unsigned char)*loader->unsent++;
        } else {
            loader->unsent = NULL;
            buffer[*n_supplied] = '\n';
        }
    }
    return !loader->text_failed;
}

static struct place place_of(const struct loader *loader, yaml_mark_t mark)
{
    return (struct place){ .file = loader->text->place.file, .line = mark.line + 1 };
}

static struct place here(const struct loader *loader)
{
    return place_of(loader, loader->event.start_mark);
}

static bool next_event(struct loader *loader)
{
    const yaml_parser_t *parser = &loader->parser;
    yaml_event_delete(&loader->event);
    if (yaml_parser_parse(&loader->parser, &loader->event))
        return true;
    if (loader->text_failed)
        return false;
    if (parser->error == YAML_MEMORY_ERROR)
        return fail_no_memory(loader->err);
    if (parser->error == YAML_READER_ERROR)
        return fail_at(loader->err, text_file(loader->text), "not YAML: %s", parser->problem);
    char context[120] = "";
    if (parser->context)
        snprintf(context, sizeof context, " %s from line %zu", parser->context,
                 parser->context_mark.line + 1);
    return fail_at(
        loader->err, place_of(loader, parser->problem_mark), "not valid YAML: %s%s; %s",
        parser->problem, context,
        loader->has_tabs
            ? "indent with spaces, not tabs"
            : "check the indentation, the quotes, and that a space follows each key's colon");
}

static struct tree_node *new_node(struct loader *loader, enum tree_kind kind, const char *text)
{
    size_t size = strlen(text) + 1;
    struct tree_node *node = calloc(1, sizeof *node + size);
    if (!node) {
        fail_no_memory(loader->err);
        return NULL;
    }
    node->kind = kind;
    node->weight = size;
    node->older = loader->tree->newest;
    memcpy(node->text, text, size);
    loader->tree->newest = node;
    return node;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct anchor *)a)->name, ((const struct anchor *)b)->name);
}

static bool add_anchor(struct loader *loader, const char *name, const struct tree_node *node)
{
    struct anchor *anchor = malloc(sizeof *anchor);
    if (!anchor)
        return fail_no_memory(loader->err);
    *anchor = (struct anchor){ name, node };
    struct anchor **kept = tsearch(anchor, &loader->anchors, by_name);
    if (!kept || *kept != anchor)
        free(anchor);
    if (!kept)
        return fail_no_memory(loader->err);
    (*kept)->node = node;
    return true;
}

static bool check_nesting(const struct loader *loader, unsigned depth)
{
    return depth <= MAX_NESTING ||
           fail_at(loader->err, here(loader), "nested deeper than the limit of %d", MAX_NESTING);
}

static bool expand(struct loader *loader, uint64_t weight)
{
    loader->expansion += weight;
    return loader->expansion <= MAX_EXPANSION * loader->n_bytes ||
           fail_at(loader->err, here(loader),
                   "aliases expand the file past the limit of 1,000-fold");
}

static const struct tree_node *follow_alias(struct loader *loader, unsigned depth)
{
    struct anchor wanted = { .name = (const char *)loader->event.data.alias.anchor };
    struct anchor *const *anchor = tfind(&wanted, &loader->anchors, by_name);
    if (!anchor) {
        fail_at(loader->err, here(loader), "*%.60s needs a complete &%.60s before it", wanted.name,
                wanted.name);
        return NULL;
    }
    const struct tree_node *node = (*anchor)->node;
    return expand(loader, node->weight) && check_nesting(loader, depth + node->height) ? node
                                                                                       : NULL;
}

static bool add_entry(struct loader *loader, struct tree_node *node, struct tree_entry entry)
{
    if (entry.key && node->count == MAX_YAML_KEYS)
        return fail_at(loader->err, entry.place, "a map has more than %d keys", MAX_YAML_KEYS);
    if (!ARRAY_RESERVE(node->entries, node->capacity, node->count + 1))
        return fail_no_memory(loader->err);
    node->entries[node->count++] = entry;
    node->weight += entry.value->weight + (entry.key ? strlen(entry.key) : 0);
    if (node->height <= entry.value->height)
        node->height = entry.value->height + 1;
    return true;
}

/* Its value lives on, in the tree's list. False if there is no such key. */
static bool take_entry(struct tree_node *map, const char *key, struct tree_entry *taken)
{
    const struct tree_entry *entry = tree_find(map, key);
    if (!entry)
        return false;
    *taken = *entry;
    map->count--;
    for (size_t i = (size_t)(entry - map->entries); i < map->count; i++)
        map->entries[i] = map->entries[i + 1];
    return true;
}

static bool merge(struct loader *loader, struct tree_node *map, struct tree_entry source)
{
    const struct tree_node *from = source.value;
    if (from->kind != TREE_MAP && from->kind != TREE_LIST)
        return fail_at(loader->err, source.place, "'<<' takes a map, as in '<<: *defaults'");
    for (size_t i = 0; i < from->count; i++) {
        struct tree_entry entry = from->entries[i];
        /* The search counts too, or a small file could take hours. */
        if (!expand(loader, map->count))
            return false;
        if (entry.key ? !tree_find(map, entry.key) && !add_entry(loader, map, entry)
                      : !merge(loader, map, entry))
            return false;
    }
    return true;
}

static const struct tree_node *read_node(struct loader *loader, unsigned depth);

static bool read_key(struct loader *loader, const struct tree_node *map, unsigned depth,
                     struct tree_entry *entry)
{
    const struct tree_node *key = read_node(loader, depth);
    if (!key)
        return false;
    if (key->kind != TREE_SCALAR)
        return fail_at(loader->err, entry->place, "a key must be a word");
    const struct tree_entry *earlier = tree_find(map, key->text);
    if (earlier)
        return fail_at(loader->err, entry->place,
                       "'%.60s' is given twice, also on line %" PRIu64 "; keep one", key->text,
                       earlier->place.line);
    entry->key = key->text;
    return next_event(loader);
}

static bool read_entries(struct loader *loader, struct tree_node *node, unsigned depth)
{
    if (!check_nesting(loader, depth) || !next_event(loader))
        return false;
    while (loader->event.type != YAML_SEQUENCE_END_EVENT &&
           loader->event.type != YAML_MAPPING_END_EVENT) {
        struct tree_entry entry = { .place = here(loader) };
        if (node->kind == TREE_MAP && !read_key(loader, node, depth, &entry))
            return false;
        entry.value = read_node(loader, depth);
        if (!entry.value || !add_entry(loader, node, entry) || !next_event(loader))
            return false;
    }
    struct tree_entry source;
    return !take_entry(node, "<<", &source) || merge(loader, node, source);
}

static struct tree_node *read_scalar(struct loader *loader)
{
    const char *text = (const char *)loader->event.data.scalar.value;
    if (strlen(text) != loader->event.data.scalar.length) {
        fail_at(loader->err, here(loader), "a value holds the character \\0");
        return NULL;
    }
    bool nothing = loader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   (!*text || is_listed(text, "~|null"));
    return new_node(loader, nothing ? TREE_NOTHING : TREE_SCALAR, nothing ? "" : text);
}

static const char *anchor_of(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    return (const char *)(event->type == YAML_MAPPING_START_EVENT
                              ? event->data.mapping_start.anchor
                              : event->data.sequence_start.anchor);
}

/* From its first event, which is the present one, to its last. NULL after a failure. */
static const struct tree_node *read_node(struct loader *loader, unsigned depth)
{
    yaml_event_type_t type = loader->event.type;
    if (type == YAML_ALIAS_EVENT)
        return follow_alias(loader, depth);
    /* The name has to outlive its event. */
    const char *anchor = anchor_of(&loader->event);
    const struct tree_node *name = anchor ? new_node(loader, TREE_SCALAR, anchor) : NULL;
    if (anchor && !name)
        return NULL;
    struct tree_node *node =
        type == YAML_SCALAR_EVENT
            ? read_scalar(loader)
            : new_node(loader, type == YAML_MAPPING_START_EVENT ? TREE_MAP : TREE_LIST, "");
    if (!node || (type != YAML_SCALAR_EVENT && !read_entries(loader, node, depth + 1)))
        return NULL;
    return !name || add_anchor(loader, name->text, node) ? node : NULL;
}

/* Empty documents, as a stray `---` makes, do not count. */
static bool read_documents(struct loader *loader)
{
    while (loader->event.type != YAML_STREAM_END_EVENT) {
        bool starts_document = loader->event.type == YAML_DOCUMENT_START_EVENT;
        if (!next_event(loader))
            return false;
        if (!starts_document)
            continue;
        struct place start = here(loader);
        const struct tree_node *root = read_node(loader, 0);
        if (!root)
            return false;
        if (root->kind == TREE_NOTHING)
            continue;
        if (loader->tree->root)
            return fail_at(loader->err, start, "a second document starts; remove the '---' above");
        if (root->kind != TREE_MAP)
            return fail_at(loader->err, start,
                           "expected 'key: value', with a space after the colon");
        loader->tree->root = root;
    }
    return loader->tree->root || fail_at(loader->err, text_file(loader->text), "the file is empty");
}

static bool drop_format(struct loader *loader, int64_t newest)
{
    struct tree_entry entry;
    int64_t format;
    if (!take_entry((struct tree_node *)loader->tree->root, "format", &entry))
        return true;
    if (!parse_quantity(entry.value->text, DIM_COUNT, 0, &format, loader->err))
        return fail_within(loader->err, entry.place, "format");
    return format <= newest ||
           fail_at(loader->err, entry.place,
                   "format %" PRId64 " is newer than this Closwork, which reads %" PRId64
                   "; upgrade Closwork",
                   format, newest);
}

bool yaml_tree_read(struct yaml_tree *tree, struct text *text, int64_t newest_format,
                    struct cw_error *err)
{
    *tree = (struct yaml_tree){ 0 };
    struct loader loader = { .tree = tree, .text = text, .err = err };
    if (!yaml_parser_initialize(&loader.parser))
        return fail_no_memory(err);
    yaml_parser_set_input(&loader.parser, supply_text, &loader);
    bool ok = read_documents(&loader) && drop_format(&loader, newest_format);
    yaml_event_delete(&loader.event);
    yaml_parser_delete(&loader.parser);
    tdestroy(loader.anchors, free);
    return ok;
}

void yaml_tree_free(struct yaml_tree *tree)
{
    while (tree->newest) {
        struct tree_node *node = tree->newest;
        tree->newest = node->older;
        free(node->entries);
        free(node);
    }
    tree->root = NULL;
}

const struct tree_entry *tree_find(const struct tree_node *map, const char *key)
{
    for (size_t i = 0; map->kind == TREE_MAP && i < map->count; i++)
        if (strcasecmp(map->entries[i].key, key) == 0)
            return &map->entries[i];
    return NULL;
}

bool tree_check_keys(const struct tree_node *map, const char *const *keys, struct cw_error *err)
{
    for (size_t i = 0; i < map->count; i++) {
        const struct tree_entry *entry = &map->entries[i];
        size_t k = 0;
        while (keys[k] && strcasecmp(keys[k], entry->key) != 0)
            k++;
        if (keys[k])
            continue;
        struct suggestion suggestion = { .typed = entry->key };
        char known[256] = "";
        for (k = 0; keys[k]; k++) {
            append_name(known, sizeof known, keys[k]);
            suggestion_offer(&suggestion, keys[k]);
        }
        return fail_at(err, entry->place, "no key '%.60s'%s; the keys are %s", entry->key,
                       suggestion.hint, known);
    }
    return true;
}

bool tree_check_scalar(const struct tree_entry *entry, const char *name, struct cw_error *err)
{
    static const char *const kinds[] = {
        [TREE_NOTHING] = "nothing", [TREE_LIST] = "a list", [TREE_MAP] = "a map"
    };
    return entry->value->kind == TREE_SCALAR ||
           fail_at(err, entry->place, "%.100s takes one value, but has %s", name,
                   kinds[entry->value->kind]);
}
