/* For tests under tests/live, which need network namespaces. */
#ifndef SUPPORT_LIVE_H
#define SUPPORT_LIVE_H

#include "support/program.h"

/* Call it first in main(). Without the privilege it says so and exits as skipped. */
void need_namespaces(void);
/* Likewise, and without FRR too. */
void need_frr(void);

/* `closwork lab up lab OPTIONS` among the temporary files, after taking an earlier one down. */
void start_lab(const char *options);
/* A teardown for cmocka. It ends whatever runs in the lab. */
int stop_lab(void **state);

/* Repeats the command until it succeeds, for ten seconds or more. */
void assert_soon(const char *command);

/* A UDP socket inside a node of that lab, bound to the address and port. */
int lab_socket(const char *node, const char *address, uint16_t port);
/* Connects it. */
void aim_socket(int fd, const char *address, uint16_t port);
/* Runs `work` with this thread inside the node. */
void inside_node(const char *node, bool (*work)(void *argument, struct cw_error *err),
                 void *argument);

#endif
