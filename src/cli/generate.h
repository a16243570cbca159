/* Files that are made from the tables of commands and parameters. */
#ifndef CLI_GENERATE_H
#define CLI_GENERATE_H

#include "cli/command.h"

/* closwork(1) if `command` is NULL. */
void write_man_page(FILE *file, const struct command *command);
void write_completion(FILE *file, const struct scheme_catalog *catalog);
bool write_scenario_schema(FILE *file, const struct scheme_catalog *catalog, struct cw_error *err)
    CW_CHECKED;
/* In Markdown. */
void write_scheme_reference(FILE *file, const struct scheme_catalog *catalog);

/* "closwork probe locate DIR FILE... [OPTION]..." */
struct phrase command_usage(const struct command *command);
/* "Load balancers" */
const char *role_title(enum cw_role role);
/* " [0 to 1]", " [ecn|rtt]", or empty. */
struct phrase param_values(const struct cw_param *param);
/* Its help, those values and its default. */
struct phrase param_meaning(const struct cw_param *param);

#endif
