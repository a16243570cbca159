#include "cli/generate.h"
#include "cli/options.h"
#include "report/grid.h"

static void print_examples(struct page *page, const char *examples)
{
    page_heading(page, "Examples");
    page_verbatim(page, examples);
}

void print_program_help(struct page *page)
{
    page_text(page, 0, "Usage: closwork COMMAND [OPTION]...");
    page_gap(page);
    page_text(page, 0, PROGRAM_DESCRIPTION);
    page_heading(page, "Commands");
    struct grid grid = { .page = page, .layout = "lw" };
    for (size_t i = 0; command_at(i); i++) {
        grid_cell(&grid, "%s", command_at(i)->name);
        grid_cell(&grid, "%s", command_at(i)->summary);
    }
    grid_print(&grid);
    print_examples(page, PROGRAM_EXAMPLES);
    page_heading(page, "Exit status");
    page_text(page, 2, PROGRAM_STATUSES);
}

struct phrase command_usage(const struct command *command)
{
    struct phrase usage = { "" };
    phrase_add(&usage, "", "closwork %s", command->name);
    if (command->actions || command->operands)
        phrase_add(&usage, " ", "%s", command->actions ? "ACTION ..." : command->operands);
    if (command->options && *command->options)
        phrase_add(&usage, " ", "[OPTION]...");
    return usage;
}

static void print_actions(struct page *page, const struct command *group)
{
    page_heading(page, "Actions (each has its own --help)");
    struct grid grid = { .page = page, .layout = "lw" };
    for (const struct command *const *action = group->actions; *action; action++) {
        grid_cell(&grid, "%s %s", action_word(*action),
                  (*action)->operands ? (*action)->operands : "");
        grid_cell(&grid, "%s", (*action)->summary);
    }
    grid_print(&grid);
}

static void add_option(struct grid *grid, const struct cli_option *option)
{
    grid_cell(grid, "%s%s%s", option->name, option->value ? " " : "",
              option->value ? option->value : "");
    grid_cell(grid, "%s", option->help);
}

static void print_options(struct page *page, const struct command *command)
{
    page_heading(page, "Options");
    struct grid grid = { .page = page, .layout = "lw" };
    for (const struct cli_option *const *option = command->options; *option; option++)
        add_option(&grid, *option);
    add_option(&grid, &option_help);
    grid_print(&grid);
}

static void print_own_keys(struct page *page, const struct command *command)
{
    struct phrase keys = { "" };
    for (const struct cw_param *const *table = command->settings; *table; table++)
        for (const struct cw_param *param = *table; param->name; param++)
            phrase_add(&keys, ", ", "%s", param->name);
    page_heading(page, "Its own keys for --set (`closwork describe KEY` explains one)");
    page_text(page, 2, "%s", keys.text);
}

void print_command_help(struct page *page, const struct command *command)
{
    page_text(page, 0, "Usage: %s", command_usage(command).text);
    page_gap(page);
    page_text(page, 0, "%s", command->description);
    (command->actions ? print_actions : print_options)(page, command);
    if (command->settings)
        print_own_keys(page, command);
    print_examples(page, command->examples);
}
