/* Named network namespaces, as `ip netns` keeps them, and programs that run inside them. */
#ifndef LIVE_NETNS_H
#define LIVE_NETNS_H

#include "base/error.h"

struct netns_name {
    char text[64];
};

/* Whether this process may make namespaces. The message says what it lacks. */
bool netns_check_privilege(struct cw_error *err) CW_CHECKED;
/* Of those whose names begin with `prefix`. */
size_t netns_count(const char *prefix);

/* Calls `work` with this thread inside. Sockets that it opens stay there. */
bool netns_visit(const char *name, bool (*work)(void *argument, struct cw_error *err),
                 void *argument, struct cw_error *err) CW_CHECKED;

/* As run_tool(). Without a `name`, it runs where this process is. */
bool netns_run(const char *name, const char *const *argv, const char *input, struct cw_error *err)
    CW_CHECKED;

/* Replaces this process by a program that sees the namespace in /sys too. Returns on failure. */
bool netns_exec(const char *name, const char *const *argv, struct cw_error *err);

/* Ends the processes inside those whose names begin with `prefix`, and removes the namespaces. */
bool netns_remove_all(const char *prefix, size_t *n_removed, size_t *n_ended, struct cw_error *err)
    CW_CHECKED;

#endif
