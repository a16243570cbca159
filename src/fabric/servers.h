/* Servers: groups of hosts that NVLink joins. They are numbered from 1, without gaps. */
#ifndef FABRIC_SERVERS_H
#define FABRIC_SERVERS_H

#include "fabric/topology.h"

/* Those of SimAI's generator, in which two links of 25 ns lie between two GPUs. */
#define DEFAULT_NVLINK_RATE "2880G"
#define DEFAULT_NVLINK_DELAY "50ns"

/* Puts each run of `size` hosts in a server; a size of 1 leaves them alone. Works unfinished. */
bool servers_group(struct topology *topology, int64_t size, struct cw_error *err) CW_CHECKED;
/* Closes the gaps between servers' numbers, and leaves a host alone if it shares with none. */
bool servers_renumber(struct topology *topology, struct cw_error *err) CW_CHECKED;
/* Has no effect on a topology without servers. */
bool servers_set_nvlink(struct topology *topology, int64_t rate, cw_time delay,
                        struct cw_error *err) CW_CHECKED;
uint32_t servers_count(const struct topology *topology);
/* The `size` with which servers_group() would give these servers, or 0 if there is none. */
uint32_t servers_regular_size(const struct topology *topology);

#endif
