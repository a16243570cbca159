/* The agent on each host that sends, answers and counts pings. */
#ifndef SIM_MODEL_PINGER_H
#define SIM_MODEL_PINGER_H

#include "sim/model/host.h"
#include "sim/pings.h"

struct blueprint;

struct pinger {
    _Alignas(CACHE_LINE) struct timer timer;
    struct cw_random random;
    uint32_t first, count; /* in `by_sender` */
    uint64_t n_sent;
};

struct pinging {
    const struct ping_plan *plan;
    struct pinger *pingers; /* by ordinal */
    uint32_t *by_sender;    /* numbers of five-tuples */
    /* By five-tuple. Only the host where its packets end writes these, apart from `sent`. */
    struct ping_record *records;
    uint32_t *delays; /* nanoseconds, `packets` for each */
    uint8_t class_index;
};

/* Nothing unless the settings have pings. The model frees it, also after a failure. */
bool pinging_build(struct model *model, const struct blueprint *blueprint, struct cw_error *err)
    CW_CHECKED;
/* Once the hosts have their workers. */
void pinging_start(struct model *model);
/* The run lasts at least until then, when the last ping is back unless it waits. 0 without pings.
 */
cw_time pinging_end(const struct blueprint *blueprint);
/* Hands the records over. */
void pinging_collect(struct model *model, struct sim_result *result);
void pinging_free(struct model *model);

void pinger_fire_timer(struct host *host, cw_time now);
void pinger_receive(struct host *host, const struct cw_packet *packet, cw_time now);

#endif
