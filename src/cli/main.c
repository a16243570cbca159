#include <string.h>

#include "cli/launch.h"
#include "cli/options.h"
#include "cli/terminal.h"

static bool is_one_of(const char *word, const char *plain, const char *letter)
{
    return strcmp(word + (strncmp(word, "--", 2) == 0 ? 2 : 0), plain) == 0 ||
           strcmp(word, letter) == 0;
}

static bool check_ranks(const struct command *command, const struct ranks *ranks,
                        struct cw_error *err)
{
    return !ranks || command == &command_run ||
           cw_fail(err,
                   "only `closwork run` is shared among ranks; start `closwork %s` without mpirun",
                   command->name);
}

/* Moves past the words that name it. A group without an action will do only for its help. */
static const struct command *take_command(char *const **arguments, bool *wants_help,
                                          struct cw_error *err)
{
    const struct command *command = find_command(*(*arguments)++, err);
    if (!command || !command->actions)
        return command;
    if (**arguments && is_one_of(**arguments, "help", "-h")) {
        *wants_help = true;
        ++*arguments;
    }
    return *wants_help && !**arguments ? command : find_action(command, *(*arguments)++, err);
}

static enum status dispatch(char *const *arguments, struct page *out, struct ranks *ranks,
                            struct cw_error *err)
{
    bool wants_help = is_one_of(arguments[0], "help", "-h");
    if (is_one_of(arguments[0], "version", "-V")) {
        page_text(out, 0, "closwork " CLOSWORK_VERSION);
        return STATUS_DONE;
    }
    arguments += wants_help;
    if (!*arguments) {
        print_program_help(out);
        return STATUS_DONE;
    }
    const struct command *command = take_command(&arguments, &wants_help, err);
    struct invocation call = { .command = command, .out = out, .ranks = ranks };
    enum status status = STATUS_DONE;
    if (!command || (!wants_help && (!check_ranks(command, ranks, err) ||
                                     !parse_arguments(arguments, &call, err))))
        status = STATUS_REFUSED;
    else if (wants_help || option_value(&call, &option_help))
        print_command_help(out, command);
    else
        status = command->run(&call, err);
    invocation_free(&call);
    return status;
}

/* A reader that has closed its pipe has all that it wants. */
static bool finish_output(struct page *out, struct cw_error *err)
{
    page_flush(out);
    if (out->write_error && !pipe_was_closed())
        return cw_fail(err, "cannot write to standard output: %s", strerror(out->write_error));
    return !out->no_memory || fail_no_memory(err);
}

/* The first rank speaks for all, with its messages and its exit status. */
int main(int argc, char **argv)
{
    survive_failed_writes();
    end_if_json_lacks_memory();
    struct page out = terminal_page(argc < 2 ? stderr : stdout);
    if (argc < 2) {
        print_program_help(&out);
        return STATUS_REFUSED;
    }
    struct cw_error err;
    struct launch launch;
    bool ok = launch_join(&launch, argv + 1, &err);
    if (ok && launch.rank && !freopen("/dev/null", "w", stdout))
        ok = cw_fail(&err, "cannot open /dev/null");
    enum status status = ok ? dispatch(argv + 1, &out, launch.ranks, &err) : STATUS_REFUSED;
    ok = status != STATUS_REFUSED && finish_output(&out, &err);
    if (!ranks_agree(launch.ranks, ok, &err) && !launch.rank) {
        status = STATUS_REFUSED;
        fflush(stdout);
        print_failure("%s", err.message);
    }
    launch_end(&launch);
    return launch.rank ? STATUS_DONE : (int)status;
}
