/* Graphviz DOT. An edge is a cable, and attributes give roles, rates and delays. */
#include <stdlib.h>

#include "base/array.h"
#include "format/topology/dot_tokens.h"
#include "format/topology/readers.h"
#include "format/topology/scan.h"

#define MAX_NESTING 64

/* What `node [...]` and `edge [...]` set, until their braces close. */
struct attributes {
    enum draft_kind kind;
    uint32_t server;
    struct link link;
};

enum subject {
    OF_GRAPH,
    OF_NODE,
    OF_EDGE,
};

struct dot {
    struct dot_tokens tokens;
    struct draft *draft;
    struct cw_error *err;
    bool is_strict, is_directed;
    uint32_t *mentions; /* nodes, as the open statements have named them */
    size_t n_mentions, mention_capacity;
    size_t *listed_at; /* by node: its place in `mentions`, as list_once() last left it */
    size_t listed_capacity;
    struct draft_link *edges; /* of the open statements, until their attributes are known */
    size_t n_edges, edge_capacity;
    struct intern_pool pairs;
    struct pair *by_pair;
    size_t pair_capacity;
    uint32_t n_merged;
};

/* The edges so far between two nodes. */
struct pair {
    size_t link;       /* the first, in the draft */
    int64_t unmatched; /* arrows from the lower node, less those to it */
};

/* A stretch of `mentions`. */
struct span {
    size_t first, end;
};

bool starts_dot(const char *line)
{
    /* No other topology has comments of several lines. */
    while (strncmp(past_blanks(line), "/*", 2) == 0) {
        line = strstr(past_blanks(line) + 2, "*/");
        if (!line)
            return true;
        line += 2;
    }
    scan_word(&line, "strict");
    if (!scan_word(&line, "graph") && !scan_word(&line, "digraph"))
        return false;
    const char *name = past_blanks(line);
    line = past_blanks(name + strcspn(name, " \t{,;:"));
    return *name == '"' || !*line || *line == '{' || *line == '/';
}

static bool next(struct dot *dot)
{
    return dot_next(&dot->tokens, dot->err);
}

static bool at_mark(const struct dot *dot, char mark)
{
    return dot->tokens.kind == DOT_MARK && *dot->tokens.text.bytes == mark;
}

static bool at_keyword(const struct dot *dot, const char *keywords)
{
    return dot->tokens.kind == DOT_WORD && is_listed(dot->tokens.text.bytes, keywords);
}

static bool at_name(const struct dot *dot)
{
    return dot->tokens.kind == DOT_WORD || dot->tokens.kind == DOT_STRING;
}

static bool expect(const struct dot *dot, bool is_there, const char *wanted)
{
    return is_there || dot_fail(&dot->tokens, wanted, dot->err);
}

static bool set_of_graph(struct dot *dot, const char *key, const char *value)
{
    struct import *import = dot->draft->import;
    bool ok = true;
    if (is_listed(key, "nvlink_rate"))
        ok = parse_quantity(value, DIM_RATE, 0, &import->nvlink_rate, dot->err);
    else if (is_listed(key, "nvlink_delay"))
        ok = parse_quantity(value, DIM_TIME, 0, &import->nvlink_delay, dot->err);
    return ok || fail_within(dot->err, NO_PLACE, key);
}

static bool set_of_node(struct dot *dot, const char *key, const char *value, struct attributes *set)
{
    if (is_listed(key, "kind|function|role|type") && draft_kind_of(value) != DRAFT_UNKNOWN)
        set->kind = draft_kind_of(value);
    return !is_listed(key, "server") || draft_server(dot->draft, value, &set->server, dot->err);
}

/* From the '=' on. */
static bool read_value(struct dot *dot, enum subject subject, const char *key,
                       struct attributes *set, int64_t *labelled_rate)
{
    if (!expect(dot, at_mark(dot, '='), "'='") || !next(dot) ||
        !expect(dot, at_name(dot), "a value"))
        return false;
    const char *value = dot->tokens.text.bytes;
    struct cw_error ignored;
    int64_t rate;
    bool may_be_metres = *value && strchr("mM", value[strlen(value) - 1]);
    if (subject == OF_EDGE && is_listed(key, "label") && !may_be_metres &&
        parse_quantity(value, DIM_RATE, 0, &rate, &ignored) && rate >= MIN_LINK_RATE)
        *labelled_rate = rate;
    bool ok =
        !*value || (subject == OF_GRAPH  ? set_of_graph(dot, key, value)
                    : subject == OF_NODE ? set_of_node(dot, key, value, set)
                                         : read_link_attribute(key, value, &set->link, dot->err));
    return ok ? next(dot) : fail_within(dot->err, draft_place(dot->draft, dot->tokens.line), NULL);
}

static struct short_text key_here(const struct dot *dot)
{
    struct short_text key;
    snprintf(key.text, sizeof key.text, "%s", dot->tokens.text.bytes);
    return key;
}

/* Any number of lists in brackets. A label that is a rate counts if they give no other. */
static bool read_attributes(struct dot *dot, enum subject subject, struct attributes *set)
{
    int64_t fallback_rate = set->link.rate;
    set->link.rate = CW_AUTO;
    while (at_mark(dot, '[')) {
        if (!next(dot))
            return false;
        while (!at_mark(dot, ']')) {
            struct short_text key = key_here(dot);
            if (!expect(dot, at_name(dot), "an attribute or ']'") || !next(dot) ||
                !read_value(dot, subject, key.text, set, &fallback_rate) ||
                ((at_mark(dot, ',') || at_mark(dot, ';')) && !next(dot)))
                return false;
        }
        if (!next(dot))
            return false;
    }
    if (set->link.rate == CW_AUTO)
        set->link.rate = fallback_rate;
    return true;
}

static void give_attributes(struct draft_node *node, const struct attributes *set)
{
    node->kind = set->kind == DRAFT_UNKNOWN ? node->kind : set->kind;
    node->server = set->server ? set->server : node->server;
}

/* Takes the name that was the last token, and the port after it. */
static bool mention(struct dot *dot, const char *name, uint64_t line,
                    const struct attributes *usual)
{
    uint32_t node, n_known = dot->draft->names.count;
    if (!draft_node(dot->draft, name, line, &node, dot->err))
        return false;
    if (!ARRAY_RESERVE(dot->mentions, dot->mention_capacity, dot->n_mentions + 1) ||
        !ARRAY_RESERVE(dot->listed_at, dot->listed_capacity, (size_t)node + 1))
        return fail_no_memory(dot->err);
    if (node == n_known) {
        give_attributes(&dot->draft->nodes[node], usual);
        dot->listed_at[node] = 0;
    }
    dot->mentions[dot->n_mentions++] = node;
    while (at_mark(dot, ':'))
        if (!next(dot) || !expect(dot, at_name(dot), "a port") || !next(dot))
            return false;
    return true;
}

/* A subgraph is a set of nodes. */
static void list_once(struct dot *dot, size_t first)
{
    size_t end = first;
    for (size_t i = first; i < dot->n_mentions; i++) {
        uint32_t node = dot->mentions[i];
        size_t *at = &dot->listed_at[node];
        if (*at < first || *at >= end || dot->mentions[*at] != node)
            dot->mentions[ *at = end++] = node;
    }
    dot->n_mentions = end;
}

static bool read_block(struct dot *dot, struct attributes usual, unsigned depth);

static bool at_subgraph(const struct dot *dot)
{
    return at_mark(dot, '{') || at_keyword(dot, "subgraph");
}

/* A subgraph, or nodes with commas between. `key=value` starts alike, and names no node. */
static bool read_operand(struct dot *dot, struct attributes *usual, unsigned depth)
{
    if (at_subgraph(dot))
        return (at_mark(dot, '{') || (next(dot) && (!at_name(dot) || next(dot)))) &&
               read_block(dot, *usual, depth + 1);
    for (;;) {
        if (!expect(dot, at_name(dot), "a node's name"))
            return false;
        uint64_t line = dot->tokens.line;
        char *name = strdup(dot->tokens.text.bytes);
        int64_t unused;
        bool ok = (name || fail_no_memory(dot->err)) && name && next(dot) &&
                  (at_mark(dot, '=') ? read_value(dot, OF_GRAPH, name, usual, &unused)
                                     : mention(dot, name, line, usual));
        free(name);
        if (!ok || !at_mark(dot, ','))
            return ok;
        if (!next(dot))
            return false;
    }
}

static bool join(struct dot *dot, struct span from, struct span to, uint64_t line)
{
    size_t count = dot->n_edges + (from.end - from.first) * (to.end - to.first);
    if (!topology_check_size(0, 0, (int64_t)count, dot->err))
        return fail_within(dot->err, draft_place(dot->draft, line), NULL);
    if (!ARRAY_RESERVE(dot->edges, dot->edge_capacity, count))
        return fail_no_memory(dot->err);
    for (size_t a = from.first; a < from.end; a++)
        for (size_t b = to.first; b < to.end; b++)
            dot->edges[dot->n_edges++] =
                (struct draft_link){ bare_link(dot->mentions[a], dot->mentions[b]), line };
    return true;
}

/* Two opposite arrows are one cable, and so are repeated edges of a strict graph. */
static bool add_edge(struct dot *dot, struct link link, uint64_t line)
{
    struct draft *draft = dot->draft;
    if (!dot->is_strict && !dot->is_directed)
        return draft_link(draft, link, line, dot->err);
    bool rises = link.a < link.b;
    uint32_t ends[] = { rises ? link.a : link.b, rises ? link.b : link.a };
    uint32_t n_known = dot->pairs.count, number = intern_add(&dot->pairs, ends, sizeof ends);
    if (number == NOT_INTERNED || !ARRAY_RESERVE(dot->by_pair, dot->pair_capacity, n_known + 1U))
        return fail_no_memory(dot->err);
    struct pair *pair = &dot->by_pair[number];
    if (number == n_known)
        *pair = (struct pair){ .link = draft->n_links };
    bool returns = dot->is_directed && (rises ? pair->unmatched < 0 : pair->unmatched > 0);
    pair->unmatched += rises ? 1 : -1;
    if (number == n_known || (!dot->is_strict && !returns))
        return draft_link(draft, link, line, dot->err);
    dot->n_merged += returns;
    if (dot->is_strict) {
        struct link *first = &draft->links[pair->link].link;
        first->rate = link.rate == CW_AUTO ? first->rate : link.rate;
        first->delay = link.delay == CW_AUTO ? first->delay : link.delay;
        first->loss = link.loss > 0 ? link.loss : first->loss;
    }
    return true;
}

static bool read_edges(struct dot *dot, struct span from, struct attributes *usual, unsigned depth)
{
    size_t first = dot->n_edges;
    while (dot->tokens.kind == DOT_EDGE) {
        uint64_t line = dot->tokens.line;
        if (!next(dot) || !read_operand(dot, usual, depth))
            return false;
        struct span to = { from.end, dot->n_mentions };
        if (!join(dot, from, to, line))
            return false;
        from = to;
    }
    struct attributes own = *usual;
    if (!read_attributes(dot, OF_EDGE, &own))
        return false;
    for (size_t i = first; i < dot->n_edges; i++) {
        own.link.a = dot->edges[i].link.a;
        own.link.b = dot->edges[i].link.b;
        if (!add_edge(dot, own.link, dot->edges[i].line))
            return false;
    }
    dot->n_edges = first;
    return true;
}

static bool read_statement(struct dot *dot, struct attributes *usual, unsigned depth)
{
    if (at_keyword(dot, "graph|node|edge")) {
        enum subject subject = at_keyword(dot, "graph")  ? OF_GRAPH
                               : at_keyword(dot, "node") ? OF_NODE
                                                         : OF_EDGE;
        return next(dot) && expect(dot, at_mark(dot, '['), "'[' after the keyword") &&
               read_attributes(dot, subject, usual);
    }
    size_t first = dot->n_mentions;
    if (!expect(dot, at_name(dot) || at_subgraph(dot), "a node, an edge or '}'") ||
        !read_operand(dot, usual, depth))
        return false;
    if (dot->tokens.kind == DOT_EDGE)
        return read_edges(dot, (struct span){ first, dot->n_mentions }, usual, depth);
    struct attributes own = { 0 };
    if (!read_attributes(dot, OF_NODE, &own))
        return false;
    for (size_t i = first; i < dot->n_mentions; i++)
        give_attributes(&dot->draft->nodes[dot->mentions[i]], &own);
    return true;
}

static bool read_block(struct dot *dot, struct attributes usual, unsigned depth)
{
    size_t first = dot->n_mentions;
    if (depth > MAX_NESTING)
        return fail_at(dot->err, draft_place(dot->draft, dot->tokens.line),
                       "nested deeper than the limit of %d", MAX_NESTING);
    if (!expect(dot, at_mark(dot, '{'), "'{'") || !next(dot))
        return false;
    while (!at_mark(dot, '}')) {
        if (at_mark(dot, ';') ? !next(dot) : !read_statement(dot, &usual, depth))
            return false;
        if (!depth)
            dot->n_mentions = 0;
    }
    list_once(dot, first);
    return next(dot);
}

static bool skip_title(struct dot *dot)
{
    struct text *text = dot->tokens.source;
    do {
        if (!text_next_line(text, dot->err))
            return false;
    } while (!text->at_end && !starts_dot(text->line));
    text->held = true;
    return true;
}

static bool read_graph(struct dot *dot)
{
    if (!skip_title(dot) || !next(dot))
        return false;
    dot->is_strict = at_keyword(dot, "strict");
    if (dot->is_strict && !next(dot))
        return false;
    dot->is_directed = at_keyword(dot, "digraph");
    struct attributes usual = { .link = bare_link(NO_NODE, NO_NODE) };
    return next(dot) && (!at_name(dot) || next(dot)) && read_block(dot, usual, 0) &&
           (!at_mark(dot, ';') || next(dot)) &&
           expect(dot, dot->tokens.kind == DOT_END, "nothing after the graph's '}'");
}

bool read_dot(struct text *text, struct draft *draft, struct cw_error *err)
{
    struct dot dot = { .tokens.source = text, .draft = draft, .err = err };
    draft->left_out_as = "nodes of the management network";
    bool ok = read_graph(&dot);
    if (dot.n_merged)
        notes_add(draft->import->warnings, draft->import->file,
                  "pairs of opposite arrows (%u): assumed each to be one cable, with the values of "
                  "one arrow",
                  (unsigned)dot.n_merged);
    free(dot.tokens.text.bytes);
    free(dot.mentions);
    free(dot.listed_at);
    free(dot.edges);
    free(dot.by_pair);
    intern_free(&dot.pairs);
    return ok;
}
