/* Completion for bash. Whatever it has no words for is completed as a file name. */
#include <ctype.h>
#include <string.h>

#include "base/param.h"
#include "cli/generate.h"
#include "cli/options.h"
#include "fabric/generate.h"
#include "run/presets.h"
#include "workload/job/job_spec.h"
#include "workload/traffic.h"

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789._-"

/* A plug-in's names are anybody's text, and compgen expands what it is given. */
static void put_word(FILE *file, const char *word, size_t length, const char *suffix)
{
    if (length && strspn(word, WORD_LETTERS) >= length)
        fprintf(file, " %.*s%s", (int)length, word, suffix);
}

/* The words in lower case of a usage such as "udp|verbs" or "FILE|auto". */
static void put_literals(FILE *file, const char *usage)
{
    while (usage && *usage) {
        size_t length = strcspn(usage, " |[]");
        if (islower((unsigned char)*usage))
            put_word(file, usage, length, "");
        usage += length + (usage[length] != '\0');
    }
}

static void put_kinds(FILE *file, const struct spec_kind *(*kind_at)(size_t), const char *suffix)
{
    for (size_t i = 0; kind_at(i); i++)
        put_word(file, kind_at(i)->name, strlen(kind_at(i)->name), suffix);
}

/* Of every role if `role` is NULL. */
static void put_schemes(FILE *file, const struct scheme_catalog *catalog, const char *role)
{
    const struct cw_scheme *scheme;
    for (size_t i = 0; (scheme = catalog_scheme(catalog, i)); i++)
        if (!role || strcmp(role, role_key(scheme->role)) == 0)
            put_word(file, scheme->name, strlen(scheme->name), "");
}

static void put_presets(FILE *file)
{
    for (size_t i = 0; preset_at(i); i++)
        put_word(file, preset_at(i)->name, strlen(preset_at(i)->name), "");
}

static void put_keys(FILE *file, const char *owner, const struct cw_param *params)
{
    for (const struct cw_param *param = params; param && param->name; param++) {
        struct param_key key = param_key(owner, param);
        put_word(file, key.text, strlen(key.text), "=");
    }
}

static void put_values(FILE *file, const struct scheme_catalog *catalog,
                       const struct command *command, const struct cli_option *option)
{
    put_literals(file, option->value);
    put_schemes(file, catalog, option->name + strlen("--"));
    if (option == &option_preset)
        put_presets(file);
    if (strcmp(option->name, option_topology.name) == 0)
        put_kinds(file, topology_kind, ":");
    if (strcmp(option->name, option_traffic.name) == 0) {
        put_kinds(file, traffic_kind, ":");
        put_kinds(file, job_kind, ":");
    }
    if (strncmp(option->value, "KEY=", strlen("KEY=")) != 0)
        return;
    fputs(" $keys", file);
    for (const struct cw_param *const *table = command->settings; table && *table; table++)
        put_keys(file, NULL, *table);
}

static void put_command(FILE *file, const struct scheme_catalog *catalog,
                        const struct command *command)
{
    const struct cli_option *const *option;
    fprintf(file, "    '%s '*)\n        options=\"--help", command->name);
    for (option = command->options; *option; option++)
        fprintf(file, " %s", (*option)->name);
    fputs("\"\n        case $previous in\n", file);
    for (option = command->options; *option; option++) {
        if (!(*option)->value)
            continue;
        fprintf(file, "        %s) words=\"", (*option)->name);
        put_values(file, catalog, command, *option);
        fputs("\" ;;\n", file);
    }
    if (command == &command_describe) {
        fputs("        describe) words=\" settings ${keys//=/}", file);
        put_schemes(file, catalog, NULL);
        put_kinds(file, topology_kind, "");
        put_kinds(file, traffic_kind, "");
        put_kinds(file, job_kind, "");
        put_presets(file);
        fputs("\" ;;\n", file);
    }
    fputs("        esac\n        ;;\n", file);
}

/* After the patterns of its actions. */
static void put_group(FILE *file, const struct command *group)
{
    fprintf(file, "    '%s '*)\n        options=--help words=\"", group->name);
    for (size_t i = 0; action_at(group, i); i++)
        fprintf(file, " %s", action_word(action_at(group, i)));
    fputs("\"\n        ;;\n", file);
}

void write_completion(FILE *file, const struct scheme_catalog *catalog)
{
    fputs("# Completion for bash, made by `closwork generate completion`.\n"
          "_closwork() {\n"
          "    local current=$2 previous=$3 options='--help --version' words='' keys='",
          file);
    struct key_table table;
    for (size_t i = 0; key_table_at(catalog, i, &table); i++)
        put_keys(file, table.owner, table.params);
    fputs("'\n    [[ $COMP_CWORD != 1 && $previous != help ]] || words='", file);
    for (size_t i = 0; command_at(i); i++)
        fprintf(file, " %s", command_at(i)->name);
    fputs("'\n    case \"${COMP_WORDS[*]:1:COMP_CWORD-1} \" in\n", file);
    for (size_t i = 0; command_at(i); i++) {
        for (size_t j = 0; action_at(command_at(i), j); j++)
            put_command(file, catalog, action_at(command_at(i), j));
        if (command_at(i)->actions)
            put_group(file, command_at(i));
    }
    fputs("    esac\n"
          "    [[ $current != -* ]] || words=$options\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
          "    [[ ${COMPREPLY[0]-} != *[=:] ]] || compopt -o nospace 2>/dev/null\n"
          "    return 0\n"
          "}\n"
          "complete -o default -F _closwork closwork\n",
          file);
}
