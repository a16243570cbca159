#include "cli/generate.h"

#include "cli/options.h"

static enum status run_man(const struct invocation *call, struct cw_error *err)
{
    const char *name = call->operands[0];
    const struct command *command = name ? find_command(name, err) : NULL;
    if (name && !command)
        return STATUS_REFUSED;
    write_man_page(call->out->file, command);
    return STATUS_DONE;
}

static enum status run_schema(const struct invocation *call, struct cw_error *err)
{
    struct scenario scenario = { 0 };
    bool ok = apply_options(call, &scenario, err) &&
              write_scenario_schema(call->out->file, &scenario.catalog, err);
    scenario_free(&scenario);
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

static enum status print_text(const struct invocation *call,
                              void (*write)(FILE *file, const struct scheme_catalog *catalog),
                              struct cw_error *err)
{
    struct scenario scenario = { 0 };
    bool ok = apply_options(call, &scenario, err);
    if (ok)
        write(call->out->file, &scenario.catalog);
    scenario_free(&scenario);
    return ok ? STATUS_DONE : STATUS_REFUSED;
}

static enum status run_completion(const struct invocation *call, struct cw_error *err)
{
    return print_text(call, write_completion, err);
}

static enum status run_reference(const struct invocation *call, struct cw_error *err)
{
    return print_text(call, write_scheme_reference, err);
}

#define MAN_EXAMPLE "closwork generate man run | man -l -\n"
#define COMPLETION_EXAMPLE "source <(closwork generate completion)\n"
#define SCHEMA_EXAMPLE "closwork generate schema > scenario.schema.json\n"

static const struct command action_man = {
    .name = "generate man",
    .operands = "[COMMAND]",
    .summary = "a manual page",
    .description = "Prints the manual page of the program, or of a COMMAND.",
    .examples = MAN_EXAMPLE,
    .options = NO_OPTIONS,
    .run = run_man,
};

static const struct command action_completion = {
    .name = "generate completion",
    .summary = "completion for bash",
    .description = "Prints a script with which bash completes commands, options, keys and names.",
    .examples = COMPLETION_EXAMPLE,
    .options = OPTIONS(&option_plugin),
    .run = run_completion,
};

static const struct command action_schema = {
    .name = "generate schema",
    .summary = "a JSON Schema for scenarios",
    .description = "Prints a JSON Schema, with which an editor checks and completes scenarios.",
    .examples = SCHEMA_EXAMPLE,
    .options = OPTIONS(&option_plugin),
    .run = run_schema,
};

static const struct command action_reference = {
    .name = "generate reference",
    .summary = "the reference of all schemes and settings",
    .description = "Prints the reference of all schemes and settings, in Markdown.",
    .examples = "closwork generate reference --plugin sticky.so > reference.md",
    .options = OPTIONS(&option_plugin),
    .run = run_reference,
};

const struct command command_generate = {
    .name = "generate",
    .summary = "print a manual page, bash completion, the scenario schema or the reference",
    .description = "Prints a file that is made from the program's own tables. `make install` "
                   "installs them all.",
    .examples = MAN_EXAMPLE COMPLETION_EXAMPLE SCHEMA_EXAMPLE,
    .actions = ACTIONS(&action_man, &action_completion, &action_schema, &action_reference),
};
