/* How much memory the process may use, so that what cannot fit is refused before it starts. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include "closwork/types.h"

/* The least of `ulimit -v`, the control group's limit and physical memory. Use is not deducted. */
int64_t memory_available(void);

#endif
