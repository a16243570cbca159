/*
 * Slurm's topology.conf: a tree, with lines such as `SwitchName=s1 Nodes=gpu[1-8]`. It says who is
 * under whom and nothing of cables, so each switch gets as many uplinks as its load needs.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/blob.h"
#include "fabric/hostlist.h"
#include "format/topology/readers.h"
#include "format/topology/scan.h"

#define MAX_DEPTH 64

struct member {
    uint64_t defined_on; /* the line of a switch's SwitchName; 0 if there is none */
    uint32_t last_parent, n_parents;
    size_t first_tie, end_tie; /* to its children */
    double load;               /* the rate that comes up from them, once known */
    bool has_load;
    int64_t n_ports;
};

struct tie {
    uint32_t child, parent;
};

struct slurm {
    struct text *text;
    struct draft *draft;
    struct cw_error *err;
    struct member *members; /* by node of the draft */
    struct tie *ties;
    struct blob line; /* with its continuations, and without comments */
    size_t n_ties, member_capacity, tie_capacity;
    struct place place;
    uint32_t n_members, parent;
    int64_t n_listed;
};

bool starts_slurm(const char *line)
{
    return (scan_word(&line, "SwitchName") || scan_word(&line, "BlockName")) &&
           scan_mark(&line, '=');
}

static bool find_member(struct slurm *slurm, const char *name, enum draft_kind kind, uint32_t *node)
{
    struct draft *draft = slurm->draft;
    *node = draft_find(draft, name);
    if (*node != NO_NODE)
        return draft->nodes[*node].kind == kind ||
               cw_fail(slurm->err, "%.60s names both a switch and a node; rename one", name);
    if (!draft_node(draft, name, slurm->place.line, node, slurm->err))
        return false;
    if (!ARRAY_RESERVE(slurm->members, slurm->member_capacity, (size_t)*node + 1))
        return fail_no_memory(slurm->err);
    slurm->members[slurm->n_members++] = (struct member){ .last_parent = NO_NODE };
    draft->nodes[*node].kind = kind;
    return true;
}

static bool add_child(struct slurm *slurm, const char *name, enum draft_kind kind, uint32_t server)
{
    uint32_t child;
    if (!find_member(slurm, name, kind, &child))
        return false;
    slurm->draft->nodes[child].server = server;
    struct member *member = &slurm->members[child];
    if (member->last_parent == slurm->parent || draft_skips(slurm->draft, name) ||
        draft_skips(slurm->draft, draft_name(slurm->draft, slurm->parent)))
        return true;
    if (slurm->n_ties - slurm->members[slurm->parent].first_tie == MAX_PORTS)
        return cw_fail(slurm->err, "too many ports on this switch: the limit is %d", MAX_PORTS);
    if (!ARRAY_RESERVE(slurm->ties, slurm->tie_capacity, slurm->n_ties + 1))
        return fail_no_memory(slurm->err);
    member->last_parent = slurm->parent;
    member->n_parents++;
    slurm->ties[slurm->n_ties++] = (struct tie){ child, slurm->parent };
    slurm->members[slurm->parent].end_tie = slurm->n_ties;
    return true;
}

static bool visit_switch(void *argument, const char *name, struct cw_error *err)
{
    struct slurm *slurm = argument;
    return topology_check_size(0, 0, ++slurm->n_listed, err) &&
           add_child(slurm, name, DRAFT_SWITCH, 0);
}

/* A node of Slurm is a server. With several GPUs, they are NAME.0 and so on. */
static bool visit_node(void *argument, const char *name, struct cw_error *err)
{
    struct slurm *slurm = argument;
    int64_t n_gpus = cw_max(slurm->draft->import->config->gpus_per_server, 1);
    uint32_t server;
    if (!topology_check_size(0, 0, slurm->n_listed += n_gpus, err))
        return false;
    if (draft_skips(slurm->draft, name))
        return true;
    if (n_gpus == 1)
        return add_child(slurm, name, DRAFT_HOST, 0);
    bool ok = draft_server(slurm->draft, name, &server, err);
    for (int64_t gpu = 0; ok && gpu < n_gpus; gpu++) {
        char gpu_name[MAX_LISTED_NAME + 32];
        snprintf(gpu_name, sizeof gpu_name, "%s.%" PRId64, name, gpu);
        ok = add_child(slurm, gpu_name, DRAFT_HOST, server);
    }
    return ok;
}

static bool define_switch(struct slurm *slurm, const char *name)
{
    if (strpbrk(name, "[],"))
        return cw_fail(slurm->err, "SwitchName takes one name, not the list '%.60s'", name);
    if (!find_member(slurm, name, DRAFT_SWITCH, &slurm->parent))
        return false;
    struct member *member = &slurm->members[slurm->parent];
    if (member->defined_on)
        return cw_fail(slurm->err, "switch %.60s is defined on line %" PRIu64 " too; keep one",
                       name, member->defined_on);
    member->defined_on = slurm->place.line;
    member->first_tie = member->end_tie = slurm->n_ties;
    return true;
}

static bool take_pair(struct slurm *slurm, const char *key, const char *value)
{
    if (is_listed(key, "SwitchName"))
        return slurm->parent == NO_NODE
                   ? define_switch(slurm, value)
                   : cw_fail(slurm->err, "a second SwitchName; give each switch its own line");
    if (slurm->parent == NO_NODE)
        return cw_fail(slurm->err,
                       "a line starts with SwitchName, not %.60s; to continue the line "
                       "above, end that with a backslash",
                       key);
    if (is_listed(key, "Nodes|Switches"))
        return hostlist_expand(value, is_listed(key, "Nodes") ? visit_node : visit_switch, slurm,
                               slurm->err);
    if (is_listed(key, "LinkSpeed")) {
        notes_add(slurm->draft->import->warnings, slurm->draft->import->file,
                  "LinkSpeed is ignored, since it has no unit");
        return true;
    }
    return cw_fail(slurm->err,
                   "no key '%.60s'; the keys are SwitchName, Switches, Nodes and LinkSpeed", key);
}

/* Cuts the line up as it goes. */
static bool take_line(struct slurm *slurm)
{
    const char *first = slurm->line.bytes;
    if (scan_word(&first, "BlockName") || scan_word(&first, "BlockSizes"))
        return cw_fail(slurm->err, "blocks name no switches, so they describe no network; give a "
                                   "file for topology/tree, with SwitchName lines");
    if (scan_word(&first, "Include"))
        return cw_fail(slurm->err, "Include is not followed; put that file's lines here");
    slurm->parent = NO_NODE;
    for (char *at = slurm->line.bytes; *(at += strspn(at, " \t"));) {
        char *key = at, *key_end = at + strcspn(at, "= \t");
        char *value = key_end + strspn(key_end, " \t");
        if (*value != '=')
            return cw_fail(slurm->err,
                           "expected KEY=VALUE, but found '%.60s'; a list has no blanks", key);
        value += 1 + strspn(value + 1, " \t");
        bool is_quoted = *value == '"';
        value += is_quoted;
        char *end = value + strcspn(value, is_quoted ? "\"" : " \t");
        at = end + (*end != '\0');
        *key_end = *end = '\0';
        if (strpbrk(value, "= \t"))
            return cw_fail(slurm->err, "%.40s takes names without blanks or '=', not '%.60s'", key,
                           value);
        if (!take_pair(slurm, key, value))
            return false;
    }
    return true;
}

static bool next_line(struct slurm *slurm)
{
    struct text *text = slurm->text;
    struct blob *line = &slurm->line;
    bool continues = true;
    line->size = 0;
    for (size_t n_lines = 0; continues; n_lines++) {
        if (!text_next_line(text, slurm->err))
            return false;
        if (!n_lines)
            slurm->place = text->place;
        size_t length = comment_of(text->line) ? 0 : strcspn(text->line, "#");
        while (length && isblank((unsigned char)text->line[length - 1]))
            length--;
        continues = length && text->line[length - 1] == '\\';
        length -= continues;
        bool in_list = line->size && line->bytes[line->size - 1] == ',';
        size_t indent = in_list ? strspn(text->line, " \t") : 0;
        length -= (size_t)cw_min((int64_t)indent, (int64_t)length);
        if (line->size + length > MAX_LINE_SIZE)
            return fail_at(slurm->err, slurm->place, "the line is longer than the limit of 16 MiB");
        if (!blob_add(line, text->line + indent, length))
            return fail_no_memory(slurm->err);
    }
    return true;
}

static bool is_switch(const struct slurm *slurm, uint32_t node)
{
    return slurm->draft->nodes[node].kind == DRAFT_SWITCH;
}

static double oversubscription_of(const struct slurm *slurm)
{
    double ratio = slurm->draft->import->config->oversubscription;
    return ratio == CW_AUTO ? 1 : ratio;
}

static bool find_load(struct slurm *slurm, uint32_t node, unsigned depth)
{
    struct member *member = &slurm->members[node];
    struct place place = draft_place(slurm->draft, slurm->draft->nodes[node].line);
    const char *name = draft_name(slurm->draft, node);
    if (member->has_load)
        return true;
    if (!member->defined_on)
        return fail_at(slurm->err, place,
                       "switch %.60s has no line of its own; add SwitchName=%.60s", name, name);
    if (depth > MAX_DEPTH)
        return fail_at(slurm->err, place,
                       "switch %.60s is under itself, or over %d levels down; make the file a tree",
                       name, MAX_DEPTH);
    double host_load =
        (double)import_rate(slurm->draft->import, false) / oversubscription_of(slurm);
    for (size_t i = member->first_tie; i < member->end_tie; i++) {
        uint32_t child = slurm->ties[i].child;
        if (is_switch(slurm, child) && !find_load(slurm, child, depth + 1))
            return false;
        const struct member *below = &slurm->members[child];
        member->load += is_switch(slurm, child) ? below->load / below->n_parents : host_load;
    }
    member->has_load = true;
    return true;
}

static int64_t cables_of(const struct slurm *slurm, struct tie tie, int64_t rate)
{
    const struct member *child = &slurm->members[tie.child];
    double exact = child->load / child->n_parents / (double)rate;
    return is_switch(slurm, tie.child) ? llround(fmin(fmax(ceil(exact - 1e-6), 1), MAX_LINKS)) : 1;
}

static bool ports_suffice(struct slurm *slurm, int64_t rate)
{
    for (uint32_t node = 0; node < slurm->n_members; node++)
        slurm->members[node].n_ports = 0;
    for (size_t i = 0; i < slurm->n_ties; i++) {
        struct tie tie = slurm->ties[i];
        int64_t cables = cables_of(slurm, tie, rate);
        if ((slurm->members[tie.child].n_ports += cables) > MAX_PORTS ||
            (slurm->members[tie.parent].n_ports += cables) > MAX_PORTS)
            return false;
    }
    return true;
}

/* One root often stands for a whole tier, and then needs faster cables to stay within its ports. */
static bool choose_uplink_rate(struct slurm *slurm, int64_t *rate)
{
    struct import *import = slurm->draft->import;
    for (*rate = import_rate(import, true); !ports_suffice(slurm, *rate); *rate *= 2)
        if (import->config->uplink_rate != CW_AUTO || 2 * *rate > MAX_LINK_RATE)
            return fail_at(slurm->err, import->file,
                           "with uplinks of %s a switch needs over %d ports; raise "
                           "import.uplink_rate or import.oversubscription",
                           format_exact(*rate, DIM_RATE).text, MAX_PORTS);
    return true;
}

static bool lay_cables(struct slurm *slurm)
{
    struct draft *draft = slurm->draft;
    int64_t rate, n_uplinks = 0;
    for (uint32_t node = 0; node < slurm->n_members; node++)
        if (is_switch(slurm, node) && !find_load(slurm, node, 0))
            return false;
    if (!choose_uplink_rate(slurm, &rate))
        return false;
    for (size_t i = 0; i < slurm->n_ties; i++) {
        struct tie tie = slurm->ties[i];
        struct link link = bare_link(tie.child, tie.parent);
        int64_t cables = cables_of(slurm, tie, rate);
        if (is_switch(slurm, tie.child)) {
            n_uplinks += cables;
            link.rate = rate == import_rate(draft->import, true) ? CW_AUTO : rate;
        }
        while (cables--)
            if (!draft_link(draft, link, slurm->members[tie.parent].defined_on, slurm->err))
                return false;
    }
    draft->import->used[IMPORT_OVERSUBSCRIPTION] = n_uplinks > 0;
    if (n_uplinks)
        notes_add(draft->import->warnings, draft->import->file,
                  "no cables between switches: assumed %s of %s, enough for %g:1 at the leaves and "
                  "1:1 above; change it with --set import.oversubscription=VALUE",
                  format_rounded(n_uplinks, DIM_COUNT).text, format_exact(rate, DIM_RATE).text,
                  oversubscription_of(slurm));
    return true;
}

bool read_slurm(struct text *text, struct draft *draft, struct cw_error *err)
{
    struct slurm slurm = { .text = text, .draft = draft, .err = err };
    if (!blob_add(&slurm.line, "", 0))
        return fail_no_memory(err);
    draft->import->used[IMPORT_GPUS_PER_SERVER] = true;
    bool ok = true;
    while (ok && !text->at_end)
        ok = next_line(&slurm) && (take_line(&slurm) || fail_within(err, slurm.place, NULL));
    ok = ok && lay_cables(&slurm);
    free(slurm.members);
    free(slurm.ties);
    free(slurm.line.bytes);
    return ok;
}
