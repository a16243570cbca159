/* Builds the lanes for a partition: their stations, ghosts, inboxes and outboxes. */
#ifndef SIM_ENGINE_LAYOUT_H
#define SIM_ENGINE_LAYOUT_H

#include "sim/engine/lane.h"

struct layout {
    struct lane *lanes;
    struct worker **workers;
    unsigned n_lanes;
    uint32_t *station_of; /* by node */
    struct chunk_depot depot;
    struct partition partition;
    struct blob *received; /* by rank; NULL in one process */
    unsigned n_ranks;
};

/* Also attaches the model. The caller frees the layout, also after a failure. */
bool layout_build(struct layout *layout, struct model *model, unsigned n_lanes,
                  struct cw_error *err) CW_CHECKED;
void layout_free(struct layout *layout);

#endif
