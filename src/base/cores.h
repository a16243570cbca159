/* How many processors the process may use. */
#ifndef BASE_CORES_H
#define BASE_CORES_H

/* At least 1. */
unsigned cores_allowed(void);
/* Less those that other programs keep busy, but at least 1. */
unsigned cores_idle(void);

#endif
