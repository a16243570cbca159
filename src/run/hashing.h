/* The hashes and addresses that a scenario names. */
#ifndef RUN_HASHING_H
#define RUN_HASHING_H

#include "run/inputs.h"

/* Once the routes are built. Plain settings need no model, which keeps the simulator fast. */
bool inputs_load_hashing(struct inputs *inputs, struct cw_error *err) CW_CHECKED;
/* After that: builds `inputs->hash_model` even for those. It gives the same paths. */
bool inputs_need_hash_model(struct inputs *inputs, struct cw_error *err) CW_CHECKED;

#endif
