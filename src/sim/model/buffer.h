/*
 * A switch's shared buffer, with dynamic thresholds.
 *
 * A data packet is counted from its arrival until it starts to leave. Without PFC it is dropped if
 * its queue would pass alpha x the free pool. With PFC its input is paused at that threshold
 * instead, and each input has headroom outside the pool for what is already on its way.
 */
#ifndef SIM_MODEL_BUFFER_H
#define SIM_MODEL_BUFFER_H

#include "closwork/types.h"

#define ALPHA_BITS 16

/* One class of one input port. */
struct ingress {
    int64_t bytes;
    int64_t in_headroom, headroom;
    cw_time pausing_until; /* 0 if the neighbour is not held */
};

struct buffer {
    int64_t free; /* of the pool */
    int64_t alpha;
    int64_t roomy_alpha; /* the same, or 0 to send every packet the plain way */
    int64_t guaranteed;  /* what an input may hold whatever the threshold */
    int64_t hysteresis;
    bool lossless;
};

static inline int64_t buffer_threshold(const struct buffer *buffer, int64_t free)
{
    return (free * buffer->alpha) >> ALPHA_BITS;
}

/*
 * Whether a packet is sure to be admitted, and to cause no pause. Departures only make that more
 * true, so a yes holds even if some have not been accounted for yet.
 */
static inline bool buffer_is_roomy(const struct buffer *buffer, const struct ingress *ingress,
                                   int64_t queue, int64_t bytes)
{
    int64_t level = buffer->lossless ? ingress->bytes : queue;
    return level + bytes <= ((buffer->free - bytes) * buffer->roomy_alpha) >> ALPHA_BITS;
}

/* False if the packet must be dropped. */
static inline bool buffer_admit(struct buffer *buffer, struct ingress *ingress, int64_t queue,
                                int64_t bytes)
{
    if (bytes <= buffer->free) {
        if (!buffer->lossless && queue &&
            queue + bytes > buffer_threshold(buffer, buffer->free - bytes))
            return false;
        buffer->free -= bytes;
    } else {
        if (ingress->in_headroom + bytes > ingress->headroom)
            return false;
        ingress->in_headroom += bytes;
    }
    ingress->bytes += bytes;
    return true;
}

/* Headroom is repaid first. */
static inline void buffer_release(struct buffer *buffer, struct ingress *ingress, int64_t bytes)
{
    int64_t repaid = cw_min(ingress->in_headroom, bytes);
    ingress->in_headroom -= repaid;
    ingress->bytes -= bytes;
    buffer->free += bytes - repaid;
}

static inline bool buffer_must_pause(const struct buffer *buffer, const struct ingress *ingress)
{
    return buffer->lossless && (ingress->in_headroom || ingress->bytes - buffer->guaranteed >
                                                            buffer_threshold(buffer, buffer->free));
}

static inline bool buffer_may_resume(const struct buffer *buffer, const struct ingress *ingress)
{
    int64_t limit = cw_max(0, buffer_threshold(buffer, buffer->free) - buffer->hysteresis);
    return !ingress->in_headroom && ingress->bytes - buffer->guaranteed <= limit;
}

#endif
