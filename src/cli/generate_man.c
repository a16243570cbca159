/* Manual pages, with the text of --help. */
#include <ctype.h>
#include <string.h>

#include "base/param.h"
#include "cli/generate.h"
#include "cli/options.h"

/* `\&` keeps a leading dot or quote from being a request. */
static void put_text(FILE *file, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (at == text || at[-1] == '\n')
            fputs("\\&", file);
        const char *escape = *at == '\\'   ? "\\e"
                             : *at == '-'  ? "\\-"
                             : *at == '\'' ? "\\(aq"
                             : *at == '`'  ? "\\(ga"
                                           : NULL;
        if (escape)
            fputs(escape, file);
        else
            fputc(*at, file);
    }
}

static void put_line(FILE *file, const char *before, const char *text)
{
    fputs(before, file);
    put_text(file, text);
    if (!*text || text[strlen(text) - 1] != '\n')
        fputc('\n', file);
}

/* `value` may be NULL. */
static void put_item(FILE *file, const char *name, const char *value, const char *meaning)
{
    fputs(".TP\n\\fB", file);
    put_text(file, name);
    fputs("\\fR", file);
    put_line(file, value ? " " : "", value ? value : "");
    put_line(file, "", meaning);
}

static void put_title(FILE *file, const char *name, const char *summary)
{
    const char *dash = *name ? "\\-" : "";
    fprintf(file, ".TH CLOSWORK%s", dash);
    for (const char *at = name; *at; at++)
        fputc(toupper((unsigned char)*at), file);
    fprintf(file, " 1 \"\" \"Closwork " CLOSWORK_VERSION "\"\n.nh\n.ad l\n");
    fprintf(file, ".SH NAME\ncloswork%s%s \\- ", dash, name);
    put_line(file, "", summary);
    fputs(".SH SYNOPSIS\n", file);
}

/* `request` begins each heading: .SH, or .SS within an action. */
static void put_details(FILE *file, const struct command *command, const char *request)
{
    fprintf(file, "%s OPTIONS\n", request);
    for (const struct cli_option *const *option = command->options; *option; option++)
        put_item(file, (*option)->name, (*option)->value, (*option)->help);
    put_item(file, option_help.name, NULL, option_help.help);
    if (command->settings)
        fprintf(file, "%s SETTINGS\nGive each as \\-\\-set KEY=VALUE.\n", request);
    for (const struct cw_param *const *table = command->settings; table && *table; table++)
        for (const struct cw_param *param = *table; param->name; param++)
            put_item(file, param->name, NULL, param_meaning(param).text);
    fprintf(file, "%s EXAMPLES\n", request);
    put_line(file, ".nf\n", command->examples);
    fputs(".fi\n", file);
}

static void put_command(FILE *file, const struct command *command)
{
    const struct command *action;
    put_title(file, command->name, command->summary);
    for (size_t i = 0; (action = action_at(command, i)); i++)
        put_line(file, i ? ".br\n" : "", command_usage(action).text);
    put_line(file, ".SH DESCRIPTION\n", command->description);
    for (size_t i = 0; (action = action_at(command, i)); i++) {
        if (command->actions) {
            put_line(file, ".SH ", action->name);
            put_line(file, "", action->description);
        }
        put_details(file, action, command->actions ? ".SS" : ".SH");
    }
    fputs(".SH SEE ALSO\n.BR closwork (1)\n", file);
}

static void put_program(FILE *file)
{
    put_title(file, "", "simulate, plan and probe the RDMA fabrics of AI clusters");
    put_line(file, "closwork COMMAND [OPTION]...\n.SH DESCRIPTION\n", PROGRAM_DESCRIPTION);
    fputs("The manual and the examples are in share/doc/closwork, under the prefix of the "
          "installation.\n.SH COMMANDS\n",
          file);
    for (size_t i = 0; command_at(i); i++) {
        fprintf(file, ".TP\n.BR closwork\\-%s (1)\n", command_at(i)->name);
        put_line(file, "", command_at(i)->summary);
    }
    put_line(file, ".SH EXIT STATUS\n", PROGRAM_STATUSES);
    fputs(".SH ENVIRONMENT\n", file);
    put_item(file, "CLOSWORK_MPI", NULL, "if off, each process under mpirun or srun runs alone");
    put_item(file, "NO_COLOR", NULL, "turns bold text off");
    put_item(file, "TMPDIR", NULL, "where the results of a long run wait to be sorted");
    put_line(file, ".SH EXAMPLES\n.nf\n", PROGRAM_EXAMPLES);
    fputs(".fi\n", file);
}

void write_man_page(FILE *file, const struct command *command)
{
    if (command)
        put_command(file, command);
    else
        put_program(file);
}
