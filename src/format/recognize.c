/*
 * Lines are tried in turn, since a title may come first. A header or a row of numbers decides at
 * once. Anything else may be a title, so it only shapes the message if nothing better follows.
 */
#include "format/recognize.h"

#include <ctype.h>
#include <string.h>

#include "format/htsim.h"
#include "format/ns3_keys.h"
#include "format/topology/readers.h"

#define MAX_TITLE_LINES 100
#define UNKNOWN_KIND N_INPUT_KINDS

static const struct kind_facts {
    const char *name, *option;
    const struct column *columns;
    size_t n_numbers; /* on the first line of its ns-3 form */
    const char *yaml_keys;
    const char *start;
} kinds[N_INPUT_KINDS] = {
    [INPUT_FLOWS] = { "a flow file", "with --flows", flow_columns, 1, "",
                      "the CSV header 'src,dst,bytes,start_ns', the number of flows, or "
                      "htsim's 'Nodes' and 'Connections'" },
    [INPUT_TOPOLOGY] = { "a topology", "with --topology", link_columns, 3, "hosts|switches|links",
                         "the counts 'nodes switches links', the CSV header "
                         "'a,b,rate,delay,a_kind,b_kind', the YAML key 'hosts:', or as a file of "
                         "SimAI, ibnetdiscover, Graphviz, containerlab, Slurm or htsim does" },
    [INPUT_SIZES] = { "a size distribution", "as sizes=FILE in --traffic", size_columns, 2, "",
                      "the CSV header 'bytes,percentile', or a row of these two numbers" },
    [INPUT_SCENARIO] = { "a scenario", "with --scenario", NULL, 0,
                         "topology|traffic|flows|jobs|preset|lb|cc|recovery",
                         "'key: value' in YAML, or 'KEY value' as in an ns-3 config.txt" },
    [INPUT_PORTS] = { "a file of source ports", "with --ports", port_columns, 0, "",
                      "the CSV header 'src,dst,sport'" },
    [INPUT_ADDRESSES] = { "a file of addresses", "as --set addresses=FILE", address_columns, 0, "",
                          "the CSV header 'host,address'" },
    [INPUT_HASH_RULES] = { "a file of hash rules", "as --set hash.switches=FILE", rule_columns, 0,
                           "", "the CSV header 'switch,profile'" },
    [INPUT_OBSERVATIONS] = { "a file of observations", "to 'closwork hash calibrate'",
                             observation_columns, 0, "",
                             "the CSV header 'switch,sip,dip,proto,sport,dport,in_port,out_port'" },
    [INPUT_PROBES] = { "a file of probes", "by its folder to 'closwork probe'", probe_columns, 0,
                       "", "the CSV header 'id,src,dst,src_ip,dst_ip,sport,dport,dscp'" },
    [INPUT_PROBE_SHARE] = { "a file of probes", "by its folder to 'closwork probe agent'",
                            share_columns, 0, "",
                            "the CSV header 'id,src,dst,src_ip,dst_ip,sport,dport,dscp'" },
    [INPUT_PROBE_RESULTS] = { "a file of probe results", "to 'closwork probe locate'",
                              probe_result_columns, 0, "",
                              "the CSV header 'probe,sent,lost,delay_us'" },
    [INPUT_JOBS] = { "a file of aggregation jobs", "to 'closwork aggregate'", job_columns, 0,
                     "jobs|switches", "the YAML key 'jobs:', or the CSV header 'ps,workers'" },
    [INPUT_ADDERS] = { "a file of adders", "with --switches", adder_columns, 0, "",
                       "the CSV header 'switch,capacity,memory'" },
    [INPUT_NETWORK_PLAN] = { "a network plan", "to 'closwork netplan'", NULL, 0, "regions|vpcs",
                             "the YAML key 'regions:' or 'vpcs:'" },
};

struct search {
    struct table *table;
    enum input_kind wanted;
    bool found;
    enum input_form form;

    enum input_kind resembles;
    bool has_yaml, has_commented_header;
    bool title_has_unit; /* so the numbers under it cannot be read without it */
    struct place first_title;
    size_t n_titles;
    struct cw_error near_header; /* empty if there was none */
};

static bool found(struct search *search, enum input_form form)
{
    search->found = true;
    search->form = form;
    return true;
}

static bool fail_other_kind(const struct search *search, enum input_kind kind, struct cw_error *err)
{
    return fail_at(err, text_file(&search->table->text), "this looks like %s, not %s; give it %s",
                   kinds[kind].name, kinds[search->wanted].name, kinds[kind].option);
}

static bool fail_start(const struct search *search, struct place place, struct cw_error *err)
{
    if (search->near_header.message[0]) {
        *err = search->near_header;
        return false;
    }
    if (search->resembles != UNKNOWN_KIND && search->resembles != search->wanted)
        return fail_other_kind(search, search->resembles, err);
    return fail_at(err, place, "this is not %s, which starts with %s", kinds[search->wanted].name,
                   kinds[search->wanted].start);
}

static void note_near_header(struct search *search, const struct header *header)
{
    const struct text *text = &search->table->text;
    for (size_t c = 0; header->columns[c].name; c++)
        search->title_has_unit |= header->units[c] != header->columns[c].bare_unit;
    if ((header->n_found >= 2 || search->title_has_unit) && !search->near_header.message[0])
        fail_at(&search->near_header, text->place,
                "the header '%.100s' has no column '%s'; %s starts with %s", text->line,
                header->missing->name, kinds[search->wanted].name, kinds[search->wanted].start);
}

static bool try_own_header(struct search *search, struct cw_error *err)
{
    struct table *table = search->table;
    struct header header;
    if (!header_find(&header, kinds[search->wanted].columns, table->text.line, &table->row, err))
        return false;
    if (header.missing) {
        note_near_header(search, &header);
        return true;
    }
    if (header.repeated)
        return fail_at(err, table->text.place, "two columns give %s; remove or rename one",
                       header.repeated->name);
    header_warn_of_typos(&header, &table->row, table->warnings);
    table->header = header;
    return found(search, FORM_CSV);
}

static bool refuse_other_headers(const struct search *search, struct cw_error *err)
{
    struct table *table = search->table;
    for (enum input_kind kind = 0; kind < INPUT_PORTS; kind++) {
        struct header header;
        if (kind == search->wanted || !kinds[kind].columns)
            continue;
        if (!header_find(&header, kinds[kind].columns, table->text.line, &table->row, err))
            return false;
        if (!header.missing)
            return fail_other_kind(search, kind, err);
    }
    return true;
}

/* NumPy and gnuplot put the header in a comment. */
static bool try_comment(struct search *search, const char *comment, struct cw_error *err)
{
    struct header header;
    if (!kinds[search->wanted].columns)
        return true;
    if (!header_find(&header, kinds[search->wanted].columns, comment, &search->table->row, err))
        return false;
    if (!header.missing && !header.repeated) {
        search->table->header = header;
        search->has_commented_header = true;
    }
    return true;
}

static bool try_under_comment(struct search *search, struct cw_error *err)
{
    struct table *table = search->table;
    if (!fields_split(&table->row, table->text.line, table->header.separator, err))
        return false;
    search->has_commented_header = false;
    table->text.held = table->row.count == table->header.width;
    return !table->text.held || found(search, FORM_CSV);
}

static bool take_numbers(struct search *search, struct cw_error *err)
{
    struct table *table = search->table;
    bool is_simai = starts_simai_topology(&table->row);
    bool fits = is_simai ? search->wanted == INPUT_TOPOLOGY
                         : table->row.count == kinds[search->wanted].n_numbers;
    if (fits && !search->title_has_unit) {
        if (search->n_titles)
            notes_add(table->warnings, search->first_title,
                      "the text above the first number is ignored");
        table->text.held = true;
        return found(search, FORM_NS3);
    }
    for (enum input_kind kind = 0; kind < N_INPUT_KINDS; kind++)
        if (table->row.count == kinds[kind].n_numbers && !search->n_titles)
            search->resembles = kind;
    if (is_simai)
        search->resembles = INPUT_TOPOLOGY;
    return fail_start(search, table->text.place, err);
}

static size_t name_length(const char *text)
{
    size_t n = 0;
    while (isalnum((unsigned char)text[n]) || (text[n] && strchr("_.-", text[n])))
        n++;
    return n;
}

/* `*kind` is what the line's key belongs to, if that is known: `wanted` if it can, or the first. */
static bool is_yaml(const char *line, enum input_kind wanted, enum input_kind *kind)
{
    const char *key = line + strspn(line, " \t\"'");
    size_t length = name_length(key);
    const char *colon = key + length + strspn(key + length, " \t\"'");
    *kind = UNKNOWN_KIND;
    if (!length || *colon != ':')
        return *key == '{' || strncmp(line, "---", 3) == 0;
    struct short_text name;
    snprintf(name.text, sizeof name.text, "%.*s", (int)length, key);
    for (enum input_kind k = 0; k < N_INPUT_KINDS && key == line; k++)
        if (is_listed(name.text, kinds[k].yaml_keys) && (*kind == UNKNOWN_KIND || k == wanted))
            *kind = k;
    return *kind != UNKNOWN_KIND || !colon[1] || isblank((unsigned char)colon[1]);
}

static bool try_words(struct search *search, struct cw_error *err)
{
    struct table *table = search->table;
    enum input_kind kind;
    bool yaml = is_yaml(table->text.line, search->wanted, &kind);
    if (!yaml && ns3_key_find(table->row.items[0]))
        kind = INPUT_SCENARIO;
    /* A network plan has `links` too, after its own keys. */
    if (search->wanted == INPUT_SCENARIO && kind == INPUT_TOPOLOGY)
        return fail_other_kind(search, search->resembles == UNKNOWN_KIND ? kind : search->resembles,
                               err);
    /* containerlab shares the key `topology` with scenarios, so the reader tells them apart. */
    if (search->wanted == INPUT_TOPOLOGY && yaml && kind == INPUT_SCENARIO &&
        strncasecmp(table->text.line, "topology", strlen("topology")) == 0)
        kind = INPUT_TOPOLOGY;
    bool is_json = yaml && table->text.line[strspn(table->text.line, " \t")] == '{';
    if (kind == search->wanted || (is_json && *kinds[search->wanted].yaml_keys))
        return found(search, yaml ? FORM_YAML : FORM_NS3) && text_rewind(&table->text, err);
    search->has_yaml |= yaml;
    if (search->resembles == UNKNOWN_KIND)
        search->resembles = kind;
    if (search->n_titles++ == 0)
        search->first_title = table->text.place;
    return true;
}

static bool is_other_tools_topology(const char *line, enum input_form *form)
{
    *form = starts_dot(line) ? FORM_DOT : starts_slurm(line) ? FORM_SLURM : FORM_IBNETDISCOVER;
    return *form != FORM_IBNETDISCOVER || starts_ibnetdiscover(line);
}

static bool try_line(struct search *search, struct cw_error *err)
{
    struct table *table = search->table;
    const struct fields *row = &table->row;
    const char *line = table->text.line, *comment = comment_of(line);
    table->row.place = table->text.place;
    if (comment)
        return try_comment(search, comment, err);
    if (!line[strspn(line, " \t,;")])
        return true;
    if (starts_htsim_topology(line) || starts_htsim_flows(line)) {
        search->resembles = starts_htsim_flows(line) ? INPUT_FLOWS : INPUT_TOPOLOGY;
        if (search->wanted == search->resembles)
            return found(search, FORM_HTSIM) && text_rewind(&table->text, err);
    }
    enum input_form form;
    if (is_other_tools_topology(line, &form)) {
        if (search->wanted == INPUT_TOPOLOGY)
            return found(search, form) && text_rewind(&table->text, err);
        search->resembles = INPUT_TOPOLOGY;
    }
    if ((kinds[search->wanted].columns && !try_own_header(search, err)) ||
        (!search->found && search->has_commented_header && !try_under_comment(search, err)))
        return false;
    if (search->found)
        return true;
    if (!refuse_other_headers(search, err) || !fields_split(&table->row, line, SPLIT_AT_ANY, err))
        return false;
    if (!row->count)
        return true;
    if (starts_with_number(row->items[0]) && starts_with_number(row->items[row->count > 1]))
        return take_numbers(search, err);
    return try_words(search, err);
}

static bool may_be_yaml(const struct search *search)
{
    return search->has_yaml && *kinds[search->wanted].yaml_keys &&
           search->resembles == UNKNOWN_KIND && !search->near_header.message[0];
}

bool open_input(struct table *table, const char *path, enum input_kind kind, enum input_form *form,
                struct notes *warnings, struct cw_error *err)
{
    *table = (struct table){ .warnings = warnings };
    struct text *text = &table->text;
    if (!text_open(text, path, err))
        return false;
    struct search search = { .table = table, .wanted = kind, .resembles = UNKNOWN_KIND };
    while (!search.found && !text->at_end && search.n_titles < MAX_TITLE_LINES)
        if (!text_next_line(text, err) || !try_line(&search, err))
            return false;
    *form = search.found ? search.form : FORM_YAML;
    if (search.found)
        return true;
    if (!search.n_titles)
        return fail_at(err, text_file(text), "the file is empty%s; %s starts with %s",
                       text->place.line ? " but for blanks and comments" : "", kinds[kind].name,
                       kinds[kind].start);
    return may_be_yaml(&search) ? text_rewind(text, err)
                                : fail_start(&search, search.first_title, err);
}
