/* A YAML document as a tree of text, with lines, within the limits on nesting and aliases. */
#ifndef FORMAT_YAML_TREE_H
#define FORMAT_YAML_TREE_H

#include "format/text.h"

#define MAX_YAML_KEYS 1024 /* of one map; it keeps the linear searches short */

enum tree_kind {
    TREE_NOTHING, /* no value, `~` or `null` */
    TREE_SCALAR,
    TREE_LIST,
    TREE_MAP,
};

struct tree_node;

struct tree_entry {
    const char *key; /* NULL in a list. In a map no two are alike, whatever their letter case. */
    struct place place;
    const struct tree_node *value;
};

/* An alias shares its anchor's node, and `<<` has been merged. */
struct tree_node {
    enum tree_kind kind;
    struct tree_entry *entries;
    size_t count, capacity;
    uint64_t weight; /* about its size in bytes with all aliases written out */
    unsigned height;
    struct tree_node *older;
    char text[]; /* empty unless it is a scalar */
};

/* Zero is empty. */
struct yaml_tree {
    const struct tree_node *root; /* a map */
    struct tree_node *newest;
};

/*
 * Reads the text from its start. Its key `format` is checked against `newest_format` and dropped.
 * The caller frees `tree`, also after a failure.
 */
bool yaml_tree_read(struct yaml_tree *tree, struct text *text, int64_t newest_format,
                    struct cw_error *err) CW_CHECKED;
void yaml_tree_free(struct yaml_tree *tree);

/* NULL if the map has no such key. */
const struct tree_entry *tree_find(const struct tree_node *map, const char *key);
/* Fails with a suggestion unless every key of the map is one of `keys`, which ends with NULL. */
bool tree_check_keys(const struct tree_node *map, const char *const *keys, struct cw_error *err)
    CW_CHECKED;
/* Fails unless the entry is one value. `name` is for the message. */
bool tree_check_scalar(const struct tree_entry *entry, const char *name, struct cw_error *err)
    CW_CHECKED;

#endif
