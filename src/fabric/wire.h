/* How long bytes take on a wire. The simulator and the closed forms share this arithmetic. */
#ifndef FABRIC_WIRE_H
#define FABRIC_WIRE_H

#include "closwork/types.h"

#define WIRE_FRACTION_BITS 16

struct wire_format {
    int64_t payload; /* of a full packet */
    int64_t header;  /* everything else that a data packet costs on the wire */
    int64_t ack;     /* a whole ACK */
    bool whole_ns;   /* compat: sending takes ceil(ns) - 1 */
};

/* Picoseconds per byte, in fixed point. From 1 Mb/s up, 64 KiB of it fit easily in 64 bits. */
static inline uint64_t wire_byte_time(int64_t rate)
{
    return ((uint64_t)(8 * CW_SECOND) << WIRE_FRACTION_BITS) / (uint64_t)rate;
}

/* Rounded up, and never zero, so that a packet always arrives after it was sent. */
static inline cw_time wire_time(uint64_t byte_time, uint32_t bytes, bool whole_ns)
{
    uint64_t time = (bytes * byte_time - 1) >> WIRE_FRACTION_BITS;
    if (whole_ns)
        return cw_max((cw_time)(time / CW_NS) * CW_NS, 1);
    return (cw_time)time + 1;
}

/* An empty message still takes one packet. */
static inline uint64_t wire_packets(const struct wire_format *format, int64_t bytes)
{
    return bytes ? (uint64_t)((bytes - 1) / format->payload + 1) : 1;
}

#endif
