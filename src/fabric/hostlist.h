/* Slurm's lists of names: "gpu[01-04,7],rack[1-2]n[1-8]". */
#ifndef FABRIC_HOSTLIST_H
#define FABRIC_HOSTLIST_H

#include "closwork/types.h"

#define MAX_LISTED_NAME 255

typedef bool hostlist_visitor(void *argument, const char *name, struct cw_error *err);

/* Stops when `visit` fails. Its own messages have no place. */
bool hostlist_expand(const char *list, hostlist_visitor *visit, void *argument,
                     struct cw_error *err) CW_CHECKED;
/* Shell patterns between commas. A bracket such as [9-12] or [1,3] is a list of numbers, though. */
bool hostlist_matches(const char *patterns, const char *name);

#endif
