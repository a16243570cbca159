/* The table of subcommands. */
#include <string.h>

#include "base/array.h"
#include "cli/command.h"

static const struct command *const commands[] = {
    &command_run,      &command_sweep,     &command_collective, &command_report,   &command_topo,
    &command_traffic,  &command_workload,  &command_path,       &command_steer,    &command_hash,
    &command_probe,    &command_aggregate, &command_netplan,    &command_lab,      &command_send,
    &command_recv,     &command_wcmp,      &command_list,       &command_describe, &command_check,
    &command_generate,
};

const struct command *command_at(size_t index)
{
    return index < ARRAY_COUNT(commands) ? commands[index] : NULL;
}

const struct command *action_at(const struct command *command, size_t index)
{
    return command->actions ? command->actions[index] : index ? NULL : command;
}

const char *action_word(const struct command *action)
{
    return strchr(action->name, ' ') + 1;
}

const struct command *find_command(const char *name, struct cw_error *err)
{
    struct suggestion suggestion = { .typed = name };
    for (size_t i = 0; i < ARRAY_COUNT(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
        suggestion_offer(&suggestion, commands[i]->name);
    }
    suggestion_offer(&suggestion, "--help");
    suggestion_offer(&suggestion, "--version");
    if (!suggestion.hint[0] && strpbrk(name, "-./"))
        cw_fail(err, "a command comes first, as in `closwork run %.200s`; see `closwork --help`",
                name);
    else
        cw_fail(err, "no command '%.60s'%s; see `closwork --help`", name, suggestion.hint);
    return NULL;
}

const struct command *find_action(const struct command *group, const char *word,
                                  struct cw_error *err)
{
    struct suggestion suggestion = { .typed = word ? word : "" };
    struct phrase words = { "" };
    for (const struct command *const *action = group->actions; *action; action++) {
        if (strcmp(action_word(*action), suggestion.typed) == 0)
            return *action;
        suggestion_offer(&suggestion, action_word(*action));
        phrase_add(&words, action[1] ? ", " : " or ", "%s", action_word(*action));
    }
    cw_fail(err, "%s is followed by %s%s; see `closwork %s --help`", group->name, words.text,
            suggestion.hint, group->name);
    return NULL;
}
