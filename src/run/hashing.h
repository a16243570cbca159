/* The hashes, addresses and source ports that a scenario names. */
#ifndef RUN_HASHING_H
#define RUN_HASHING_H

#include "run/inputs.h"

/* Once the routes are built. */
bool inputs_load_hashing(struct inputs *inputs, struct cw_error *err) CW_CHECKED;

#endif
