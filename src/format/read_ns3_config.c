/* Turns an ns-3 RDMA config.txt into settings, as ns3_keys directs. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "format/forms.h"
#include "format/header.h"
#include "format/ns3_words.h"
#include "format/numbers.h"
#include "format/paths.h"

#define USUAL_PAYLOAD 1000
#define USUAL_START (2 * CW_SECOND)

struct config {
    const char *path;
    struct ns3_words words;
    struct number_style numbers;
    struct settings *settings;
    struct notes *warnings;
    struct cw_error *err;
    char no_effect[640];

    /* The row that is being applied. */
    const struct ns3_key *key;
    const struct ns3_given *given;
};

static bool put(struct config *config, const char *setting, const char *value)
{
    return settings_put(config->settings, setting, value, config->given->place, config->err);
}

static bool setting_is(const struct config *config, const char *key, const char *values)
{
    const struct setting *setting = settings_find(config->settings, key);
    return setting && is_listed(setting->value, values);
}

static bool read_quantity(struct config *config, const struct ns3_given *given, size_t index,
                          enum dimension dimension, int64_t unit, int64_t *value)
{
    return number_quantity(&config->numbers, given->values[index], dimension, unit, value,
                           config->err) ||
           fail_within(config->err, given->place, given->key->name);
}

static bool read_own(struct config *config, int64_t *value)
{
    return read_quantity(config, config->given, 0, config->key->dimension, config->key->unit,
                         value);
}

/* Leaves `*value` alone if the key is absent. */
static bool read_other(struct config *config, const char *name, enum dimension dimension,
                       int64_t unit, int64_t *value)
{
    const struct ns3_given *given = ns3_words_find(&config->words, name);
    return !given || read_quantity(config, given, 0, dimension, unit, value);
}

static bool read_real(struct config *config, const struct ns3_given *given, size_t index,
                      struct short_text *text)
{
    double value;
    if (!number_real(&config->numbers, given->values[index], &value, config->err))
        return fail_within(config->err, given->place, given->key->name);
    *text = format_real(value);
    return true;
}

static bool warn_unmodelled(struct config *config, const char *instead)
{
    notes_add(config->warnings, config->given->place, "%s %.60s is not modelled; the run uses %s",
              config->key->name, config->given->values[0], instead ? instead : "the default");
    return true;
}

static bool note_no_effect(struct config *config)
{
    append_name(config->no_effect, sizeof config->no_effect, config->key->name);
    return true;
}

static bool convert_fixed(struct config *config)
{
    struct short_text value;
    return read_real(config, config->given, 0, &value) &&
           (strcmp(value.text, config->key->text) == 0 ||
            warn_unmodelled(config, config->key->text));
}

static bool convert_quantity(struct config *config)
{
    int64_t value;
    return read_own(config, &value) &&
           put(config, config->key->setting, format_exact(value, config->key->dimension).text);
}

static bool convert_real(struct config *config)
{
    struct short_text value;
    return read_real(config, config->given, 0, &value) &&
           put(config, config->key->setting, value.text);
}

static bool convert_mode(struct config *config)
{
    int64_t mode;
    if (!read_own(config, &mode))
        return false;
    if (mode >= NS3_N_MODES || !config->key->names[mode])
        return warn_unmodelled(config, NULL);
    return put(config, config->key->setting, config->key->names[mode]);
}

/* Their paths start from where their simulator runs, which the file does not say. */
static bool convert_file(struct config *config)
{
    const char *name = config->given->values[0], *slash = strrchr(name, '/');
    const struct {
        const char *beside, *name;
    } tries[] = { { config->path, name },
                  { NULL, name },
                  { config->path, slash ? slash + 1 : name } };
    for (size_t i = 0; i < ARRAY_COUNT(tries); i++) {
        char *path = path_beside(tries[i].beside, tries[i].name, config->err);
        if (!path)
            return fail_within(config->err, config->given->place, config->key->name);
        /* A missing file is not an error yet, since an option may replace it. */
        bool exists = access(path, F_OK) == 0;
        bool ok = (i > 0 && !exists) || put(config, config->key->setting, path);
        free(path);
        if (!ok || exists)
            return ok;
    }
    return true;
}

static bool convert_buffer(struct config *config)
{
    int64_t bytes;
    if (!read_own(config, &bytes))
        return false;
    if (bytes)
        return convert_quantity(config);
    return warn_unmodelled(config, "switch.buffer: auto") &&
           put(config, config->key->setting, "auto");
}

static bool convert_ack_interval(struct config *config)
{
    int64_t bytes, payload = USUAL_PAYLOAD;
    if (!read_own(config, &bytes) ||
        !read_other(config, "PACKET_PAYLOAD_SIZE", DIM_BYTES, 1, &payload))
        return false;
    if (!bytes)
        return warn_unmodelled(config, NULL);
    int64_t packets = (bytes - 1) / cw_max(payload, 1) + 1;
    return put(config, config->key->setting, format_exact(packets, DIM_COUNT).text);
}

static bool convert_window(struct config *config)
{
    int64_t has_window = 1, is_scaled = 0;
    return read_other(config, "HAS_WIN", DIM_COUNT, 0, &has_window) &&
           read_other(config, "VAR_WIN", DIM_COUNT, 0, &is_scaled) &&
           put(config, config->key->setting,
               !has_window ? "none"
               : is_scaled ? "scaled"
                           : "bdp");
}

/* With PFC, which is on unless it is turned off, their IRN has no timeout. */
static bool convert_irn(struct config *config)
{
    if (!convert_mode(config))
        return false;
    if (!setting_is(config, "recovery", "irn") || setting_is(config, "pfc", "off"))
        return true;
    return put(config, "irn.timeout_low", "never") && put(config, "irn.timeout_high", "never");
}

/* In the order of an item of ecn.by_rate. */
enum {
    KMIN,
    KMAX,
    PMAX,
    N_MAPS
};
static const char *const map_names[N_MAPS] = { "KMIN_MAP", "KMAX_MAP", "PMAX_MAP" };

/* `index` is that of the pair's rate. */
static bool read_map_value(struct config *config, const struct ns3_given *map, size_t index,
                           struct short_text *text)
{
    int64_t bytes;
    if (strcmp(map->key->name, map_names[PMAX]) == 0)
        return read_real(config, map, index + 1, text);
    if (!read_quantity(config, map, index + 1, DIM_BYTES, 1000, &bytes))
        return false;
    *text = format_exact(bytes, DIM_BYTES);
    return true;
}

static bool look_up_rate(struct config *config, const char *name, int64_t rate,
                         struct short_text *text)
{
    const struct ns3_given *map = ns3_words_find(&config->words, name);
    for (size_t i = map ? map->n_values : 0; i > 1; i -= 2) {
        int64_t listed;
        if (!read_quantity(config, map, i - 2, DIM_RATE, 1, &listed))
            return false;
        if (listed == rate)
            return read_map_value(config, map, i - 2, text);
    }
    return fail_at(config->err, config->given->place,
                   "%s has the rate %s, but %s does not; give all three maps the same rates",
                   config->key->name, format_exact(rate, DIM_RATE).text, name);
}

/* Each of the three maps comes here in turn, so each one's rates are sought in the others. */
static bool put_by_rate(struct config *config)
{
    char list[sizeof(struct short_text) * (1 + N_MAPS) * NS3_MAX_MAP_RATES] = "";
    for (size_t i = 1, used = 0; i < config->given->n_values; i += 2) {
        struct short_text values[N_MAPS];
        int64_t rate;
        if (!read_quantity(config, config->given, i, DIM_RATE, 1, &rate))
            return false;
        for (size_t map = 0; map < N_MAPS; map++)
            if (!look_up_rate(config, map_names[map], rate, &values[map]))
                return false;
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s:%s:%s:%s", used ? " " : "",
                                 format_exact(rate, DIM_RATE).text, values[KMIN].text,
                                 values[KMAX].text, values[PMAX].text);
    }
    return put(config, "ecn.by_rate", list);
}

static bool convert_ecn_map(struct config *config)
{
    const size_t with_one_rate = 3;
    struct short_text value;
    if (config->given->n_values > with_one_rate)
        return put_by_rate(config);
    return config->given->n_values < with_one_rate ||
           (read_map_value(config, config->given, 1, &value) &&
            put(config, config->key->setting, value.text));
}

static bool convert_link_down(struct config *config)
{
    int64_t after, a, b, start = USUAL_START;
    if (!read_quantity(config, config->given, 0, DIM_TIME, CW_US, &after) ||
        !read_quantity(config, config->given, 1, DIM_COUNT, 0, &a) ||
        !read_quantity(config, config->given, 2, DIM_COUNT, 0, &b) ||
        !read_other(config, "FLOWGEN_START_TIME", DIM_TIME, CW_SECOND, &start))
        return false;
    char fault[128];
    snprintf(fault, sizeof fault, "link-down:at=%s,link=%" PRId64 "-%" PRId64,
             format_exact(start + after, DIM_TIME).text, a, b);
    return !(after || a || b) || put(config, config->key->setting, fault);
}

static bool (*const converters[])(struct config *config) = {
    [NS3_NO_EFFECT] = note_no_effect,
    [NS3_READ_ALONG] = NULL,
    [NS3_FIXED] = convert_fixed,
    [NS3_QUANTITY] = convert_quantity,
    [NS3_REAL] = convert_real,
    [NS3_MODE] = convert_mode,
    [NS3_FILE] = convert_file,
    [NS3_BUFFER] = convert_buffer,
    [NS3_ACK_INTERVAL] = convert_ack_interval,
    [NS3_WINDOW] = convert_window,
    [NS3_IRN] = convert_irn,
    [NS3_ECN_MAP] = convert_ecn_map,
    [NS3_LINK_DOWN] = convert_link_down,
};

static bool apply_key(struct config *config, const struct ns3_key *key)
{
    const struct ns3_given *given = ns3_words_find(&config->words, key->name);
    if (key->when.setting && !setting_is(config, key->when.setting, key->when.values))
        return true;
    if (!given && key->if_absent)
        return settings_put(config->settings, key->setting, key->if_absent,
                            (struct place){ .file = config->path }, config->err);
    config->key = key;
    config->given = given;
    return !given || !converters[key->use] || converters[key->use](config);
}

static const char *preset_of(const struct ns3_words *words)
{
    for (size_t i = 0; i < words->count; i++)
        if (words->items[i].key->conweave_only)
            return "conweave";
    return "hpcc";
}

bool read_ns3_config(struct text *text, struct settings *settings, struct notes *warnings,
                     struct cw_error *err)
{
    struct config config = {
        .path = text->place.file, .settings = settings, .warnings = warnings, .err = err
    };
    bool ok = ns3_words_read(&config.words, text, warnings, err) &&
              settings_put(settings, "preset", preset_of(&config.words), text_file(text), err);
    for (const struct ns3_key *key = ns3_keys; ok && key->name; key++)
        ok = apply_key(&config, key);
    if (ok && config.no_effect[0])
        notes_add(warnings, text_file(text), "ignored, with no effect on results: %s",
                  config.no_effect);
    ns3_words_free(&config.words);
    return ok;
}
