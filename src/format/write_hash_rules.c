/* The rules that a calibration has learnt. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/param.h"
#include "base/text_stream.h"
#include "format/hash_rules.h"
#include "format/recognize.h"
#include "format/steering.h"
#include "format/write_csv.h"
#include "format/write_json.h"
#include "sim/config.h"

static void put_key(FILE *cell, const union hash_key *key, size_t address_size)
{
    fputc('x', cell);
    for (size_t i = 0; i < sizeof *key; i++)
        if (is_written(i, address_size))
            fprintf(cell, "%02x", key->bytes[i]);
}

static void put_learnt(FILE *cell, const struct hash_rule *rule, size_t address_size)
{
    bool is_linear = rule->profile == HASH_LINEAR;
    for (uint32_t i = 0; i < (is_linear ? rule->span.count : rule->observed.count); i++) {
        fputs(i ? " " : "", cell);
        put_key(cell, is_linear ? &rule->span.vectors[i].key : intern_bytes(&rule->observed, i),
                address_size);
        fprintf(cell, ":%" PRIu32,
                is_linear ? rule->span.vectors[i].label : rule->observed_ports[i]);
    }
}

static void put_fields(FILE *cell, const struct hash_rule *rule)
{
    if (rule->profile >= HASH_LINEAR)
        fprintf(cell, "sip dip proto sport dport%s", rule->reads_in_port ? " in_port" : "");
    for (unsigned i = 0; i < rule->function.n_fields; i++)
        fprintf(cell, "%s%s", i ? " " : "", key_field_names[rule->function.fields[i]]);
}

/* Nothing that the profile has no use for. */
static void put_setting(FILE *cell, const struct hash_rule *rule, enum rule_column column)
{
    const struct sim_config config = { .hash = { .profile = (int)rule->profile,
                                                 .algorithm = rule->function.algorithm,
                                                 .seed_position = rule->function.seed_position,
                                                 .selection = (int)rule->selection,
                                                 .seed = rule->seed,
                                                 .offset = rule->offset,
                                                 .symmetric = rule->symmetric } };
    struct cw_param param = rule_param(column);
    struct short_text scratch;
    bool is_chips_own = column == RULE_ALGORITHM || column == RULE_SEED_POSITION;
    bool is_of_all = column == RULE_PROFILE || column == RULE_SYMMETRIC;
    if (rule->profile == HASH_ASIC || (rule->profile < HASH_LINEAR && !is_chips_own) || is_of_all)
        fputs(param_get(&param, &config, &scratch), cell);
}

/* The caller frees it. NULL without memory. */
static char *cell_of(const struct hash_model *model, const struct calibrated_group *group,
                     enum rule_column column)
{
    const struct hash_rule *rule = &group->rule;
    struct short_text scratch;
    char *text = NULL;
    size_t size;
    FILE *cell = open_text_stream(&text, &size);
    if (!cell)
        return NULL;
    if (column == RULE_SWITCH)
        fputs(topology_name(model->routes->topology, group->node, &scratch), cell);
    else if (column == RULE_FIELDS)
        put_fields(cell, rule);
    else if (column <= RULE_SELECT)
        put_setting(cell, rule, column);
    else if (column == RULE_CONFIRMED || column == RULE_FORMAT)
        fprintf(cell, "%" PRIu32, column == RULE_FORMAT ? STEERING_FORMAT : rule->n_confirmed);
    else if (column == RULE_LEARNT)
        put_learnt(cell, rule, model->address_size);
    else if (column != RULE_MEMBERS && rule->n_confirmed)
        put_key(cell, column == RULE_BASE ? &rule->base : &rule->varied, model->address_size);
    for (size_t i = 0; column == RULE_MEMBERS && i < rule->n_members; i++)
        fprintf(cell, "%s%u", i ? " " : "", rule->members[i]);
    if (fclose(cell) == 0)
        return text;
    free(text);
    return NULL;
}

bool write_hash_rules(FILE *file, const struct hash_model *model,
                      const struct calibration *calibration, struct cw_error *err)
{
    struct csv_writer csv = { .file = file };
    for (enum rule_column column = 0; column < N_RULE_COLUMNS; column++)
        csv_put_text(&csv, rule_columns[column].name);
    csv_end_row(&csv);
    for (size_t i = 0; i < calibration->count; i++) {
        if (calibration->groups[i].verdict == VERDICT_CONTRADICTS)
            continue;
        for (enum rule_column column = 0; column < N_RULE_COLUMNS; column++) {
            char *cell = cell_of(model, &calibration->groups[i], column);
            if (!cell)
                return fail_no_memory(err);
            csv_put_text(&csv, cell);
            free(cell);
        }
        csv_end_row(&csv);
    }
    csv_flush(&csv);
    return true;
}

json_t *json_of_hash_rule(const struct hash_model *model, const struct calibrated_group *group)
{
    if (group->verdict == VERDICT_CONTRADICTS)
        return json_null();
    json_t *cells = json_object();
    for (enum rule_column column = 0; column < N_RULE_COLUMNS; column++) {
        char *cell = cell_of(model, group, column);
        cells = json_with(cells, rule_columns[column].name, cell ? json_of_text(cell) : NULL);
        free(cell);
    }
    return cells;
}
