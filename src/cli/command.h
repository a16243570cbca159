/* A subcommand is a table entry: its help, its options, and a function that gets them parsed. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "report/page.h"
#include "run/inputs.h"

#define PROGRAM_DESCRIPTION                                                                        \
    "Closwork simulates the RDMA fabrics of AI clusters packet by packet, plans for them, and "    \
    "runs the same algorithms on real networks."
#define PROGRAM_EXAMPLES                                                                           \
    "closwork run --lb ecmp,hopper\n"                                                              \
    "closwork run --topology fat-tree:k=8 --traffic permutation:size=2MB\n"                        \
    "closwork describe hopper\n"                                                                   \
    "closwork run --help\n"                                                                        \
    "closwork --version"
#define PROGRAM_STATUSES                                                                           \
    "0 done; 1 flows unfinished or a check failed; 2 bad usage or input; 130 interrupted"

enum status {
    STATUS_DONE = 0,
    STATUS_INCOMPLETE = 1, /* flows were left unfinished, or a check failed */
    STATUS_REFUSED = 2,    /* the cause is in the error */
    STATUS_INTERRUPTED = 130,
};

struct cli_option {
    const char *name;  /* with its dashes */
    const char *value; /* what the help calls it; NULL if it takes none */
    const char *help;
    bool is_key; /* it sets the scenario key of its name */
};

struct given_option {
    const struct cli_option *option;
    const char *value;
};

struct invocation {
    const struct command *command;
    const char **operands; /* up to a NULL; as many as its usage allows */
    size_t n_operands;
    struct given_option *given; /* in the user's order */
    size_t n_given;
    struct page *out;
    struct ranks *ranks; /* NULL unless mpirun started several */
};

/* The usage of a command whose operand is the same as its --scenario. */
#define SCENARIO_OPERAND "[SCENARIO]"

struct command {
    const char *name; /* an action's begins with its group's, as in "probe plan" */
    /* A word for each, as in "DIR [NAME]...": brackets if it may be left out. NULL for none. */
    const char *operands;
    const char *summary; /* one line */
    const char *description;
    const char *examples;
    const struct cli_option *const *options; /* up to a NULL; --help is implied */
    enum status (*run)(const struct invocation *call, struct cw_error *err);
    /* Tables of the keys that its --set takes beside a scenario's, up to a NULL; or NULL. */
    const struct cw_param *const *settings;
    /* Up to a NULL. A group of actions has no operands, options or function of its own. */
    const struct command *const *actions;
};

#define OPTIONS(...) ((const struct cli_option *const[]){ __VA_ARGS__, NULL })
#define NO_OPTIONS ((const struct cli_option *const[]){ NULL })
#define SETTINGS(...) ((const struct cw_param *const[]){ __VA_ARGS__, NULL })
#define ACTIONS(...) ((const struct command *const[]){ __VA_ARGS__, NULL })

extern const struct command command_run, command_sweep, command_collective, command_report,
    command_topo, command_traffic, command_workload, command_path, command_steer, command_hash,
    command_probe, command_aggregate, command_netplan, command_lab, command_send, command_recv,
    command_wcmp, command_list, command_describe, command_check, command_generate;
extern const struct command action_agent;

/* NULL past the last. */
const struct command *command_at(size_t index);
/* A group's actions, or else only the command itself. NULL past the last. */
const struct command *action_at(const struct command *command, size_t index);
/* "plan", of "probe plan". */
const char *action_word(const struct command *action);
/* NULL, with a suggestion, if there is none. */
const struct command *find_command(const char *name, struct cw_error *err);
/* Likewise. `word` may be NULL. */
const struct command *find_action(const struct command *group, const char *word,
                                  struct cw_error *err);

/* `arguments` follow the command's name, up to a NULL. The caller frees the call in any case. */
bool parse_arguments(char *const *arguments, struct invocation *call, struct cw_error *err)
    CW_CHECKED;
void invocation_free(struct invocation *call);

void print_program_help(struct page *page);
void print_command_help(struct page *page, const struct command *command);

#endif
