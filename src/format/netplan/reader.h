/* What the parts of the plan's reader share. */
#ifndef FORMAT_NETPLAN_READER_H
#define FORMAT_NETPLAN_READER_H

#include "base/intern.h"
#include "base/param.h"
#include "format/yaml_tree.h"
#include "plan/netplan/netplan.h"

/* Bits, so that a key can take several. All but regions and demands share one set of names. */
enum name_kind {
    NAME_INTERNET = 1,
    NAME_VPC = 2,
    NAME_SUBNET = 4,
    NAME_ROUTER = 8,
    NAME_RELAY = 16,
    NAME_LINK = 32,
    NAME_OTHER = 64,
};

struct named {
    const char *name;
    struct place place;
    enum name_kind kind;
    uint32_t index;
};

/* Zero is empty. */
struct name_set {
    struct intern_pool pool;
    struct named *items;
    size_t capacity;
};

struct plan_reader {
    struct netplan *plan;
    struct cw_error *err;
    struct name_set names, regions, tenants, demands;
    struct np_rule *rules; /* until they move to the plan */
    size_t rule_capacity, n_listed;
};

/* The values of a key: those of its list, or the one that it has. None if `entry` is NULL. */
struct values {
    const struct tree_entry *items;
    size_t count;
};

struct values values_of(const struct tree_entry *entry);

/* These report to the reader's error, with a place. */
bool plan_list(struct plan_reader *reader, const struct tree_node *map, const char *key,
               struct values *maps) CW_CHECKED;
const struct tree_entry *plan_require(struct plan_reader *reader, const struct tree_entry *item,
                                      const char *key);
/*
 * Checks that the item has no keys but "a|b|c", and fills `config` from the parameters among them.
 * A parameter without a preset is required.
 */
bool plan_fields(struct plan_reader *reader, const struct tree_entry *item, const char *keys,
                 const struct cw_param *params, void *config) CW_CHECKED;
bool plan_value(struct plan_reader *reader, const struct tree_entry *entry, const char *key,
                const struct cw_param *param, void *config) CW_CHECKED;
bool plan_prefix(struct plan_reader *reader, const struct tree_entry *entry, const char *key,
                 struct prefix *prefix) CW_CHECKED;
bool plan_ports(struct plan_reader *reader, const struct tree_entry *entry, const char *key,
                struct np_range *ports) CW_CHECKED;

/* A copy of a name, or NULL. */
const char *plan_name(struct plan_reader *reader, const struct tree_entry *entry, const char *key);
/* Likewise, and no other in the set has it. */
const char *plan_declare(struct plan_reader *reader, struct name_set *set,
                         const struct tree_entry *entry, enum name_kind kind, uint32_t index);
/* NULL unless the set has the name, as one of those kinds. */
const struct named *plan_find(struct plan_reader *reader, const struct name_set *set,
                              const struct tree_entry *entry, const char *key, unsigned kinds);
/* The subnets that a name stands for: its own, those of its VPC, or the internet. */
struct np_range plan_subnets_of(const struct netplan *plan, const struct named *named);
/* Within the limit on all that lists expand to. */
bool plan_add(struct plan_reader *reader, struct np_list *list, uint32_t item, struct place place)
    CW_CHECKED;
bool plan_region(struct plan_reader *reader, const struct tree_entry *item, const char **region)
    CW_CHECKED;

/* Each needs those before it, and the VPCs. */
bool plan_read_gateways(struct plan_reader *reader, struct values gateways) CW_CHECKED;
bool plan_read_links(struct plan_reader *reader, struct values links) CW_CHECKED;
bool plan_read_filters(struct plan_reader *reader, const struct tree_node *root) CW_CHECKED;

#endif
