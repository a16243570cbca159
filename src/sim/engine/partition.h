/* Divides the nodes among threads. Results never depend on it; speed does. */
#ifndef SIM_ENGINE_PARTITION_H
#define SIM_ENGINE_PARTITION_H

#include "sim/model/model.h"

struct partition {
    unsigned n_parts;  /* at most as many as were asked for */
    uint16_t *owners;  /* by node */
    uint32_t *leaders; /* by node: the lowest of the nodes that short links join it to */
};

/* False without memory. The caller frees it, also after a failure. */
bool partition_make(struct partition *partition, const struct model *model, unsigned n_parts)
    CW_CHECKED;
void partition_free(struct partition *partition);

#endif
