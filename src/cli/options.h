/* The options that subcommands share, and what their values come to. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "cli/command.h"

extern const struct cli_option option_scenario, option_preset, option_topology, option_flows,
    option_traffic, option_ports, option_lb, option_cc, option_recovery, option_hcc, option_tuner,
    option_mode, option_seed, option_threads, option_set, option_plugin, option_out, option_report,
    option_json, option_help;

/* Every command that builds a fabric takes these. */
#define FABRIC_OPTIONS &option_scenario, &option_preset, &option_topology, &option_seed, &option_set
#define FLOW_OPTIONS &option_flows, &option_traffic
#define SCHEME_OPTIONS &option_lb, &option_cc, &option_recovery, &option_plugin

bool takes_option(const struct command *command, const struct cli_option *option);
/* The last value given, "" for an option without one, or NULL if it was not given. */
const char *option_value(const struct invocation *call, const struct cli_option *option);
/* For an option whose values a user may expect to add up. */
bool check_given_once(const struct invocation *call, const struct cli_option *option,
                      const char *fix, struct cw_error *err) CW_CHECKED;
/* From the option, or else from the parameter's preset. Without both it leaves `value` alone. */
bool option_param(const struct invocation *call, const struct cli_option *option,
                  struct cw_param param, void *value, struct cw_error *err) CW_CHECKED;
/* These two leave it alone without the option. The choices are those that its help shows. */
bool option_count(const struct invocation *call, const struct cli_option *option, const char *min,
                  const char *max, int64_t *value, struct cw_error *err) CW_CHECKED;
bool option_choice(const struct invocation *call, const struct cli_option *option, int *choice,
                   struct cw_error *err) CW_CHECKED;

/* Those of --set that are in the command's own tables. */
bool take_own_settings(const struct invocation *call, struct settings *own, struct cw_error *err)
    CW_CHECKED;
/* Sets the other keys that the options give, in their order. */
bool apply_options(const struct invocation *call, struct scenario *scenario, struct cw_error *err)
    CW_CHECKED;
/* The scenario file, if there is one, and then the options. */
bool load_scenario(const struct invocation *call, struct scenario *scenario, struct cw_error *err)
    CW_CHECKED;
/* Then the operand, as the value of `key`. One of the three must give it. */
bool load_scenario_with(const struct invocation *call, const struct cli_option *key,
                        struct scenario *scenario, struct cw_error *err) CW_CHECKED;
/* The fabric of load_scenario(). */
bool load_fabric(const struct invocation *call, struct inputs *inputs, struct notes *warnings,
                 struct cw_error *err) CW_CHECKED;

#endif
