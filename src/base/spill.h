/* Sorts fixed-size records in bounded memory, spilling to an unnamed temporary file. */
#ifndef BASE_SPILL_H
#define BASE_SPILL_H

#include "closwork/types.h"

/* Records start with a uint64_t key and come back in its order; equal keys keep their own. */
struct spill;

/* `record_size` is a multiple of 8. Nothing touches the disk below `memory` bytes of records. */
struct spill *spill_new(size_t record_size, size_t memory);
void spill_free(struct spill *spill);

bool spill_add(struct spill *spill, const void *record, struct cw_error *err) CW_CHECKED;
uint64_t spill_count(const struct spill *spill);

/* Ends the adding and starts a pass in key order. There may be any number of passes. */
bool spill_rewind(struct spill *spill, struct cw_error *err) CW_CHECKED;
/* `*record` is NULL after the last, and is valid until the next call. */
bool spill_next(struct spill *spill, const void **record, struct cw_error *err) CW_CHECKED;

#endif
