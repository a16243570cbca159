/* The one parser of command lines. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/options.h"

#define MOST_OWNERS_NAMED 4

/* ---- Options ---- */

static bool is_setting(const struct command *command, const char *key)
{
    struct key_table table;
    for (const struct cw_param *const *own = command->settings; own && *own; own++)
        for (const struct cw_param *param = *own; param->name; param++)
            if (strcmp(param->name, key) == 0)
                return true;
    return takes_option(command, &option_scenario) &&
           key_find(&(struct scheme_catalog){ 0 }, &(struct suggestion){ .typed = key }, &table) &&
           table.params != run_params;
}

/* A letter's value may follow it at once, as in -b1M. */
static size_t name_length(const char *argument)
{
    return argument[1] != '-' && isdigit((unsigned char)argument[2]) ? 2 : strcspn(argument, "=");
}

static const struct cli_option *option_named(const struct command *command, const char *name)
{
    const struct cli_option *const *option = command->options;
    while (*option && strcmp((*option)->name, name) != 0)
        option++;
    return *option;
}

/* What another command takes is no slip of the hand, and every letter is near every other. */
static struct phrase hint_for(const struct command *command, const char *name)
{
    struct phrase owners = { "" }, hint = { "" };
    size_t n_owners = 0;
    const struct command *action;
    for (size_t i = 0; command_at(i); i++)
        for (size_t j = 0; (action = action_at(command_at(i), j)); j++)
            if (option_named(action, name) && n_owners++ < MOST_OWNERS_NAMED)
                phrase_add(&owners, ", ", "%s", action->name);
    struct suggestion suggestion = { .typed = name };
    suggestion_offer(&suggestion, option_help.name);
    for (const struct cli_option *const *option = command->options; *option; option++)
        suggestion_offer(&suggestion, (*option)->name);
    if (n_owners && n_owners <= MOST_OWNERS_NAMED)
        phrase_add(&hint, "", " (it belongs to %s)", owners.text);
    else if (!n_owners && strlen(name) > 2)
        phrase_add(&hint, "", "%s", suggestion.hint);
    return hint;
}

static const struct cli_option *find_option(const struct command *command, const char *argument,
                                            struct cw_error *err)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)cw_min((int64_t)name_length(argument), 63), argument);
    if (strcmp(name, "-h") == 0 || strcmp(name, option_help.name) == 0)
        return &option_help;
    const struct cli_option *option = option_named(command, name);
    if (option)
        return option;
    const char *key = name + strspn(name, "-");
    if (is_setting(command, key))
        cw_fail(err, "no option '%s'; that is a setting, so write --set %s=VALUE", name, key);
    else if (command->operands && strstr(command->operands, " -- "))
        cw_fail(err, "%s has no option '%s'; put -- before the program", command->name, name);
    else
        cw_fail(err, "%s has no option '%s'%.200s; see `closwork %s --help`", command->name, name,
                hint_for(command, name).text, command->name);
    return NULL;
}

static bool add_given(struct invocation *call, const struct cli_option *option, const char *value,
                      struct cw_error *err)
{
    /* An empty key is a way to unset it. */
    bool is_path = !option->is_key && option->value &&
                   (strcmp(option->value, "FILE") == 0 || strcmp(option->value, "DIR") == 0);
    if (is_path && !*value)
        return cw_fail(err, "%s: the name of the %s is empty", option->name,
                       *option->value == 'F' ? "file" : "folder");
    if (option == &option_scenario && option_value(call, option))
        return cw_fail(err, "'%.200s' is one scenario too many; see `closwork %s --help`", value,
                       call->command->name);
    call->given[call->n_given++] = (struct given_option){ option, value };
    return true;
}

/* Moves `*at` on to the option's value, if that is an argument of its own. */
static bool take_option(char *const **at, struct invocation *call, struct cw_error *err)
{
    const struct cli_option *option = find_option(call->command, **at, err);
    if (!option)
        return false;
    const char *rest = **at + name_length(**at), *next = (*at)[1];
    const char *value = rest + (*rest == '=');
    if (*rest && !option->value)
        return cw_fail(err, "%s takes no value", option->name);
    if (!*rest && option->value) {
        if (!next || strncmp(next, "--", 2) == 0)
            return cw_fail(err, "%s needs a value: %s %s", option->name, option->name,
                           option->value);
        value = *++*at;
        if (option->is_key && *value && value[strlen(value) - 1] == ',' && (*at)[1] &&
            (*at)[1][0] != '-')
            return cw_fail(err, "%s: leave out the blank in '%.200s %.60s'", option->name, value,
                           (*at)[1]);
    }
    return add_given(call, option, value, err);
}

static bool check_one_output(const struct invocation *call, struct cw_error *err)
{
    for (size_t i = 0; option_value(call, &option_json) && i < call->n_given; i++)
        if (strcmp(call->given[i].option->name, "--write") == 0)
            return cw_fail(err, "--write and --json both go to standard output; give one");
    return true;
}

/* ---- Operands ---- */

struct operand_counts {
    size_t least, most;
};

static struct operand_counts counts_of(const char *usage)
{
    struct operand_counts counts = { 0 };
    bool repeats = usage && strstr(usage, "...");
    for (const char *word = usage; word && *word; word += strspn(word, " ")) {
        size_t length = strcspn(word, " ");
        bool is_dashes = *word == '-';
        /* [NAME]... is optional, and [NAME=]FILE is not. */
        bool is_optional = *word == '[' && strchr(" .", word[strcspn(word, "]") + 1]);
        counts.least += !is_dashes && !is_optional;
        counts.most += !is_dashes;
        word += length;
    }
    counts.most = repeats ? SIZE_MAX : counts.most;
    return counts;
}

static bool take_operand(const char *argument, struct invocation *call, struct cw_error *err)
{
    const struct command *command = call->command;
    const char *usage = command->operands ? command->operands : "";
    bool is_scenario = strcmp(usage, SCENARIO_OPERAND) == 0;
    bool is_taken = is_scenario ? option_value(call, &option_scenario) != NULL
                                : call->n_operands == counts_of(usage).most;
    if (is_taken)
        return cw_fail(err, "'%.200s' is one argument too many; %ssee `closwork %s --help`",
                       argument,
                       strpbrk(argument, "=,") ? "a list or SPEC has no blanks, and each "
                                                 "KEY=VALUE has its own --set; "
                                               : "",
                       command->name);
    /* Only a program's own arguments may be empty. */
    if (!*argument && !(call->n_operands > 1 && strstr(usage, " -- ")))
        return cw_fail(err, "an argument is empty, and %s takes %s", command->name, usage);
    if (!is_scenario) {
        call->operands[call->n_operands++] = argument;
        return true;
    }
    if (strchr(argument, '=') && access(argument, F_OK) != 0)
        return cw_fail(err,
                       "there is no scenario file '%.200s'; a SPEC follows an option such as "
                       "--topology, and a setting --set",
                       argument);
    return add_given(call, &option_scenario, argument, err);
}

bool parse_arguments(char *const *arguments, struct invocation *call, struct cw_error *err)
{
    const struct command *command = call->command;
    size_t count = 0;
    while (arguments[count])
        count++;
    call->given = calloc(count + 1, sizeof *call->given);
    call->operands = (const char **)calloc(count + 1, sizeof *call->operands);
    if (!call->given || !call->operands)
        return fail_no_memory(err);

    bool options_ended = false;
    for (char *const *at = arguments; *at; at++) {
        bool is_option = !options_ended && (*at)[0] == '-' && (*at)[1];
        if (is_option && strcmp(*at, "--") == 0)
            options_ended = true;
        else if (is_option ? !take_option(&at, call, err) : !take_operand(*at, call, err))
            return false;
        if (option_value(call, &option_help))
            return true;
    }
    if (call->n_operands < counts_of(command->operands).least)
        return cw_fail(err, "%s needs %s; see `closwork %s --help`", command->name,
                       command->operands, command->name);
    return check_one_output(call, err);
}

void invocation_free(struct invocation *call)
{
    free(call->given);
    free((void *)call->operands);
}
