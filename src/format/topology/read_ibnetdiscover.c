/*
 * The output of ibnetdiscover, and the net files of ibsim. A device's record lists its cables, so
 * each cable appears twice:
 *
 *     Switch 65 "S-0a"   # "MF0;leaf1:MQM9700/U1" enhanced port 0 lid 7 lmc 0
 *     [1] "H-0b"[1](0b)  # "node1 mlx5_0" lid 9 4xNDR
 */
#include <inttypes.h>
#include <stdlib.h>

#include "base/array.h"
#include "format/topology/infiniband.h"
#include "format/topology/readers.h"
#include "format/topology/scan.h"

#define MAX_NAME 256

struct device {
    uint32_t id;    /* in `ids` */
    uint32_t label; /* in `labels`: its description, as a name */
    uint32_t server;
    enum draft_kind kind; /* unknown until its record is read */
    uint64_t line;        /* of its record, or else of its first mention */
};

struct port {
    uint32_t device, number;
};

struct cable {
    struct port ends[2];
    int64_t rate;
    uint64_t line;
};

struct fabric {
    struct text *text;
    struct draft *draft;
    struct cw_error *err;
    struct intern_pool ids, labels;
    struct intern_pool ports; /* numbers 2n and 2n + 1 are the ends of cable n */
    struct device *devices;   /* as many as `ids` */
    struct cable *cables;
    size_t device_capacity, cable_capacity;
    uint32_t present; /* the device whose record this is */
};

struct name {
    char text[MAX_NAME];
};

static bool scan_number(const char **at, uint32_t *number)
{
    int64_t value;
    const char *start = past_blanks(*at);
    size_t length = read_digits(start, &value);
    if (!length || value > UINT32_MAX)
        return false;
    *at = start + length;
    *number = (uint32_t)value;
    return true;
}

static bool scan_quoted(const char **at, struct name *name)
{
    const char *start = *at, *end = scan_mark(&start, '"') ? strchr(start, '"') : NULL;
    if (!end || end - start >= MAX_NAME)
        return false;
    snprintf(name->text, sizeof name->text, "%.*s", (int)(end - start), start);
    *at = end + 1;
    return true;
}

/* [7], then perhaps [ext 3] and a GUID in parentheses. */
static bool scan_port(const char **at, uint32_t *number)
{
    if (!scan_mark(at, '[') || !scan_number(at, number) || !scan_mark(at, ']'))
        return false;
    while (scan_mark(at, '[') || scan_mark(at, '(')) {
        *at += strcspn(*at, "])");
        *at += **at != '\0';
    }
    return true;
}

static enum draft_kind scan_kind(const char **at)
{
    if (scan_word(at, "Switch") || scan_word(at, "Rt"))
        return DRAFT_SWITCH;
    return scan_word(at, "Ca") || scan_word(at, "Hca") ? DRAFT_HOST : DRAFT_UNKNOWN;
}

bool starts_ibnetdiscover(const char *line)
{
    uint32_t n_ports;
    if (scan_word(&line, "vendid"))
        return scan_mark(&line, '=');
    return scan_kind(&line) != DRAFT_UNKNOWN && scan_number(&line, &n_ports) &&
           scan_mark(&line, '"');
}

static const char *id_of(const struct fabric *fabric, uint32_t device)
{
    return intern_bytes(&fabric->ids, device);
}

static bool find_device(struct fabric *fabric, const char *id, uint32_t *device)
{
    uint32_t count = fabric->ids.count;
    *device = intern_add(&fabric->ids, id, strlen(id) + 1);
    if (*device == NOT_INTERNED ||
        !ARRAY_RESERVE(fabric->devices, fabric->device_capacity, count + 1U))
        return fail_no_memory(fabric->err);
    if (*device == count)
        fabric->devices[count] = (struct device){ .id = count, .line = fabric->text->place.line };
    return true;
}

/* "MF0;leaf1:MQM9700/U1" gives leaf1, and "node1 mlx5_0" gives node1_mlx5_0. */
static struct name label_of(const char *description)
{
    struct name label = { "" };
    bool is_managed = strncmp(description, "MF0;", strlen("MF0;")) == 0;
    const char *at = past_blanks(description + (is_managed ? strlen("MF0;") : 0));
    for (size_t length = 0; *at && !(is_managed && *at == ':');) {
        const char *word = past_blanks(at);
        if (word == at)
            label.text[length++] = *at++;
        else if (*(at = word))
            label.text[length++] = '_';
    }
    return label;
}

/* An adapter that its host has described is "HOST DEVICE". */
static bool note_server(struct fabric *fabric, const char *description, struct device *device)
{
    struct name host;
    char more;
    if (device->kind != DRAFT_HOST || sscanf(description, "%255s %c", host.text, &more) != 2 ||
        sscanf(description, "%*s %*s %c", &more) == 1)
        return true;
    return draft_server(fabric->draft, host.text, &device->server, fabric->err);
}

static bool read_device(struct fabric *fabric, enum draft_kind kind, const char *at)
{
    struct place place = fabric->text->place;
    struct name id, description = { "" };
    uint32_t n_ports;
    if (!scan_number(&at, &n_ports) || !scan_quoted(&at, &id))
        return fail_at(fabric->err, place,
                       "a device is its type, its number of ports and its id, as in: Switch 36 "
                       "\"S-0002c903\"");
    if (!find_device(fabric, id.text, &fabric->present))
        return false;
    struct device *device = &fabric->devices[fabric->present];
    if (device->kind != DRAFT_UNKNOWN)
        return fail_at(fabric->err, place,
                       "%.60s has a record on line %" PRIu64 " too; give the output of one scan",
                       id.text, device->line);
    if (scan_mark(&at, '#'))
        scan_quoted(&at, &description);
    struct name label = label_of(description.text);
    device->kind = strcasestr(description.text, "Aggregation Node") ? DRAFT_LEFT_OUT : kind;
    device->line = place.line;
    device->label = intern_add(&fabric->labels, label.text, strlen(label.text) + 1);
    return device->label == NOT_INTERNED ? fail_no_memory(fabric->err)
                                         : note_server(fabric, description.text, device);
}

/* It follows the peer's description, which may hold anything. */
static int64_t rate_in(const char *comment)
{
    const char *quote = strrchr(comment, '"');
    for (const char *at = quote ? quote + 1 : comment; *at; at = past_blanks(at)) {
        int64_t rate = infiniband_rate(at);
        if (rate != CW_AUTO)
            return rate;
        at += strcspn(at, " \t");
    }
    return CW_AUTO;
}

static bool add_cable(struct fabric *fabric, struct cable cable)
{
    uint32_t near = intern_find(&fabric->ports, &cable.ends[0], sizeof *cable.ends);
    uint32_t far = intern_find(&fabric->ports, &cable.ends[1], sizeof *cable.ends);
    if (near == NOT_INTERNED && far == NOT_INTERNED) {
        size_t count = fabric->ports.count / 2;
        if (memcmp(&cable.ends[0], &cable.ends[1], sizeof *cable.ends) == 0)
            return true; /* a loopback plug */
        if (!topology_check_size(0, 0, (int64_t)count + 1, fabric->err))
            return fail_within(fabric->err, fabric->text->place, NULL);
        if (!ARRAY_RESERVE(fabric->cables, fabric->cable_capacity, count + 1) ||
            intern_add(&fabric->ports, &cable.ends[0], sizeof *cable.ends) == NOT_INTERNED ||
            intern_add(&fabric->ports, &cable.ends[1], sizeof *cable.ends) == NOT_INTERNED)
            return fail_no_memory(fabric->err);
        fabric->cables[count] = cable;
        return true;
    }
    struct cable *known = &fabric->cables[(near == NOT_INTERNED ? far : near) / 2];
    struct port taken = cable.ends[near == NOT_INTERNED];
    if (near == NOT_INTERNED || far != (near ^ 1))
        return fail_at(fabric->err, fabric->text->place,
                       "port %" PRIu32 " of %.60s has another cable on line %" PRIu64
                       "; correct one of them",
                       taken.number, id_of(fabric, taken.device), known->line);
    /* A link runs no faster than its slower end. */
    if (known->rate == CW_AUTO || (cable.rate != CW_AUTO && cable.rate < known->rate))
        known->rate = cable.rate;
    return true;
}

static bool read_cable(struct fabric *fabric, const char *at)
{
    struct cable cable = { .ends[0].device = fabric->present, .line = fabric->text->place.line };
    struct name peer;
    if (fabric->present == NO_NODE)
        return fail_at(fabric->err, fabric->text->place,
                       "a port is listed before any Switch or Ca; is the file's start missing?");
    if (!scan_port(&at, &cable.ends[0].number) || !scan_quoted(&at, &peer) ||
        !scan_port(&at, &cable.ends[1].number))
        return fail_at(fabric->err, fabric->text->place,
                       "a cable is its port, the peer's id and the peer's port, as in: [1] "
                       "\"H-0002c904\"[1]");
    cable.rate = rate_in(at);
    return find_device(fabric, peer.text, &cable.ends[1].device) && add_cable(fabric, cable);
}

/* GUIDs, as in vendid=0x2c9, and the headings of --grouping. */
static bool says_nothing(const char *at)
{
    return !*at || comment_of(at) || at[strcspn(at, "= \t")] == '=' || scan_word(&at, "Chassis") ||
           scan_word(&at, "Non-Chassis") || scan_word(&at, "Hostname");
}

static bool read_line(struct fabric *fabric)
{
    const char *at = past_blanks(fabric->text->line);
    if (says_nothing(at))
        return true;
    if (*at == '[')
        return read_cable(fabric, at);
    enum draft_kind kind = scan_kind(&at);
    if (kind != DRAFT_UNKNOWN)
        return read_device(fabric, kind, at);
    /* The tool's own messages get mixed in. A damaged record shows by its missing device. */
    notes_add(fabric->draft->import->warnings, fabric->draft->import->file,
              "lines that are neither a device nor a cable are ignored");
    return true;
}

struct named_device {
    const char *name;
    const struct device *device;
};

static int hosts_then_names(const void *a, const void *b)
{
    const struct named_device *x = a, *y = b;
    int order = (int)x->device->kind - (int)y->device->kind;
    return order ? order : strverscmp(x->name, y->name);
}

/* A description is the name if it means one device. `n_uses` is zeroed, and by label. */
static void choose_names(const struct fabric *fabric, uint32_t *n_uses, struct named_device *named)
{
    for (uint32_t i = 0; i < fabric->ids.count; i++)
        n_uses[fabric->devices[i].label]++;
    uint32_t n_unnamed = 0;
    for (uint32_t i = 0; i < fabric->ids.count; i++) {
        struct device *device = &fabric->devices[i];
        const char *label = intern_bytes(&fabric->labels, device->label);
        bool is_shared = *label && n_uses[device->label] > 1;
        bool is_usable = *label && !is_shared &&
                         intern_find(&fabric->ids, label, strlen(label) + 1) == NOT_INTERNED;
        named[i] = (struct named_device){ is_usable ? label : id_of(fabric, i), device };
        device->server = is_shared ? 0 : device->server;
        n_unnamed += is_shared && device->kind != DRAFT_LEFT_OUT;
    }
    if (n_unnamed)
        notes_add(fabric->draft->import->warnings, fabric->draft->import->file,
                  "devices that share a description (%" PRIu32 ") go by their ids, and are in no "
                  "server",
                  n_unnamed);
}

/* The order of a scan is chance, so that of the names is used. `nodes` is by device. */
static bool fill_draft(struct fabric *fabric, struct named_device *named, uint32_t *nodes)
{
    struct draft *draft = fabric->draft;
    qsort(named, fabric->ids.count, sizeof *named, hosts_then_names);
    for (uint32_t i = 0; i < fabric->ids.count; i++) {
        const struct device *device = named[i].device;
        if (!draft_node(draft, named[i].name, device->line, &nodes[device->id], fabric->err))
            return false;
        draft->nodes[nodes[device->id]].kind = device->kind;
        draft->nodes[nodes[device->id]].server = device->server;
    }
    for (size_t i = 0; i < fabric->ports.count / 2; i++) {
        const struct cable *cable = &fabric->cables[i];
        struct link link = bare_link(nodes[cable->ends[0].device], nodes[cable->ends[1].device]);
        link.rate = cable->rate;
        if (!draft_link(draft, link, cable->line, fabric->err))
            return false;
    }
    return true;
}

static bool finish(struct fabric *fabric)
{
    uint32_t count = fabric->ids.count;
    for (uint32_t i = 0; i < count; i++)
        if (fabric->devices[i].kind == DRAFT_UNKNOWN)
            return fail_at(fabric->err, draft_place(fabric->draft, fabric->devices[i].line),
                           "the cable leads to %.60s, which has no record; is the file cut short?",
                           id_of(fabric, i));
    struct named_device *named = array_aligned(count, sizeof *named);
    uint32_t *numbers = array_aligned(count, sizeof *numbers);
    if (named && numbers)
        choose_names(fabric, numbers, named);
    bool ok = named && numbers ? fill_draft(fabric, named, numbers) : fail_no_memory(fabric->err);
    free(named);
    free(numbers);
    return ok;
}

bool read_ibnetdiscover(struct text *text, struct draft *draft, struct cw_error *err)
{
    struct fabric fabric = { .text = text, .draft = draft, .err = err, .present = NO_NODE };
    draft->left_out_as = "the aggregation nodes inside switches";
    bool ok = true;
    while (ok && !text->at_end)
        ok = text_next_line(text, err) && read_line(&fabric);
    ok = ok && finish(&fabric);
    intern_free(&fabric.ids);
    intern_free(&fabric.labels);
    intern_free(&fabric.ports);
    free(fabric.devices);
    free(fabric.cables);
    return ok;
}
