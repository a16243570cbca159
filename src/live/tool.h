/* Runs another program to its end, without a shell. */
#ifndef LIVE_TOOL_H
#define LIVE_TOOL_H

#include "base/blob.h"

struct tool_call {
    const char *const *argv;
    const char *input;
    const char *remedy;       /* for when it cannot be started */
    char *const *environment; /* NULL for this process's */
    bool survives_interrupt;
    struct blob *answer; /* gets its standard output; may be NULL */
};

/* If it fails, the message has what it printed. */
bool run_tool(const struct tool_call *call, struct cw_error *err) CW_CHECKED;

#endif
