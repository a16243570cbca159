/*
 * The host model: received data waits in the NIC's FIFO until it has crossed to memory, at a rate
 * that the CPU's traffic lowers. The transport sees a packet when it leaves.
 */
#ifndef SIM_MODEL_NIC_BUFFER_H
#define SIM_MODEL_NIC_BUFFER_H

#include "closwork/host.h"
#include "sim/model/host.h"
#include "sim/model/timed_queue.h"

struct nic_buffer {
    struct timed_queue packets; /* with their times of arrival */
    cw_time head_from, head_at; /* the first one's crossing; `head_at` is CW_NEVER without one */
    bool is_pausing;

    double cpu, capacity; /* as in memory_path.h; they hold before `cpu_until` */
    cw_time cpu_until;
    double share, next_share; /* the CPU's: in force, and from `share_at` */
    cw_time share_since, share_at;

    struct cw_host view;
    void *scheme_state;
    cw_time timer_at, timer_set_at;
    double drained_when_set;

    /* Totals. Those of the CPU are up to `share_since`. */
    int64_t drained, peak, drops;
    byte_picoseconds area; /* as a port's */
    cw_time time_paused;   /* less the start of a pause that goes on */
    cw_time time_throttled;
    double cpu_withheld; /* bytes */
};

/* False without memory. */
bool nic_buffer_start(struct host *host) CW_CHECKED;
void nic_buffer_free(struct nic_buffer *buffer);

void nic_buffer_admit(struct host *host, const struct cw_packet *packet, cw_time now);
/* Does what is due at `now`. Nothing is due earlier. */
void nic_buffer_advance(struct host *host, cw_time now);

static inline cw_time nic_buffer_next_event(const struct nic_buffer *buffer)
{
    return cw_min(buffer->head_at, cw_min(buffer->share_at, buffer->timer_at));
}

/* Between windows: summed over the hosts, from the start of the run until `now`. */
struct host_totals nic_buffer_totals(const struct model *model, cw_time now);
/* After the run: a record for each modelled host that was sent data. False without memory. */
bool nic_buffer_collect(const struct model *model, struct sim_result *result) CW_CHECKED;

#endif
