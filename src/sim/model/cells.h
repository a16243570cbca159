/*
 * A switch chip stores a packet in whole cells (switch.cell). Other runs pay nothing for this: with
 * cells, `roomy_alpha` and `plain_up_to` keep every packet off the short cuts.
 */
#ifndef SIM_MODEL_CELLS_H
#define SIM_MODEL_CELLS_H

#include "sim/model/port.h"

static inline int64_t cells_for(int64_t bytes, int64_t cell)
{
    return (bytes + cell - 1) / cell;
}

static inline int64_t in_whole_cells(int64_t bytes, int64_t cell)
{
    return cells_for(bytes, cell) * cell;
}

/* The buffer that a queue takes. */
static inline int64_t queue_stored(const struct class_queue *queue, int64_t cell)
{
    return cell > 1 ? queue->cells * cell : queue->bytes;
}

#endif
