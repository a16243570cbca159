/*
 * A topology as other tools describe it: named nodes whose kind may be unknown, and links that may
 * lack a rate. Building it applies the import settings and says what was assumed.
 */
#ifndef FORMAT_TOPOLOGY_DRAFT_H
#define FORMAT_TOPOLOGY_DRAFT_H

#include "base/intern.h"
#include "format/topology/import.h"

enum draft_kind {
    DRAFT_UNKNOWN,
    DRAFT_LIKELY_HOST, /* unless its name is that of a switch */
    DRAFT_HOST,
    DRAFT_SWITCH,
    DRAFT_LEFT_OUT,
};

struct draft_node {
    enum draft_kind kind;
    uint32_t server; /* from draft_server(), or 0 */
    uint64_t line;   /* where it first appears */
};

struct draft_link {
    struct link link; /* its rate and delay may be CW_AUTO */
    uint64_t line;
};

/* Start with `import` alone. */
struct draft {
    struct import *import;
    const char *left_out_as; /* a plural for what the reader marks DRAFT_LEFT_OUT */
    struct intern_pool names, servers;
    struct draft_node *nodes; /* as many as `names` */
    struct draft_link *links;
    size_t n_links, node_capacity, link_capacity;
};

/* Finds the node, or adds it. */
bool draft_node(struct draft *draft, const char *name, uint64_t line, uint32_t *node,
                struct cw_error *err) CW_CHECKED;
/* NO_NODE if there is none. */
uint32_t draft_find(const struct draft *draft, const char *name);
bool draft_link(struct draft *draft, struct link link, uint64_t line, struct cw_error *err)
    CW_CHECKED;
/* The number that stands for a server's name. */
bool draft_server(struct draft *draft, const char *name, uint32_t *server, struct cw_error *err)
    CW_CHECKED;
/* What a role such as "leaf" or "server" means. */
enum draft_kind draft_kind_of(const char *role);
/* Whether import.skip names it. */
bool draft_skips(const struct draft *draft, const char *name);

/* Leaves the import's topology unfinished. */
bool draft_build(struct draft *draft, struct cw_error *err) CW_CHECKED;
void draft_free(struct draft *draft);

/* Valid until the next node is added. */
static inline const char *draft_name(const struct draft *draft, uint32_t node)
{
    return intern_bytes(&draft->names, node);
}

static inline struct place draft_place(const struct draft *draft, uint64_t line)
{
    return (struct place){ .file = draft->import->file.file, .line = line };
}

static inline struct link bare_link(uint32_t a, uint32_t b)
{
    return (struct link){ a, b, .rate = CW_AUTO, .delay = CW_AUTO };
}

#endif
