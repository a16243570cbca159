/* A packet, as schemes see it. Packets are small and always passed around by value. */
#ifndef CLOSWORK_PACKET_H
#define CLOSWORK_PACKET_H

#include "closwork/types.h"

#define CW_MAX_CLASSES 8
#define CW_MAX_HOPS 16

/*
 * Kinds below CW_PACKET_ACK travel in a data class; the rest have priority and are never paused.
 * The gaps are for later kinds.
 */
enum cw_packet_kind {
    CW_PACKET_DATA,
    CW_PACKET_PROBE,
    CW_PACKET_SWITCH_DATA, /* between the switches of one scheme, such as a cell */
    CW_PACKET_PING,        /* of a probing agent, or its answer; part of no queue pair */
    CW_PACKET_TINA,        /* a fragment of a gradient, or its sum; likewise */
    CW_PACKET_ACK = 12,
    CW_PACKET_CNP,
    CW_PACKET_PROBE_REPLY,
    CW_PACKET_SWITCH_CONTROL, /* between the switches of one scheme, such as a credit */
    CW_PACKET_TRIMMED = 24,   /* the header of a data packet that found no room */
    CW_PACKET_PAUSE = 28,
    CW_PACKET_RESUME,
};

enum cw_packet_flag {
    CW_FLAG_MARKED = 1 << 0,    /* ECN; in a reply, the mark of the packet answered */
    CW_FLAG_RESENT = 1 << 1,    /* a retransmission; echoed likewise */
    CW_FLAG_ANSWER = 1 << 2,    /* the sender wants a reply at once */
    CW_FLAG_NACK = 1 << 3,      /* an ACK that reports a loss */
    CW_FLAG_SELECTIVE = 1 << 4, /* an ACK whose `psn` is held beyond a gap */
    CW_FLAG_FIRST = 1 << 5,     /* the first packet of a probe */
    /* Data or a probe that gathers a cw_hop at each switch, or a reply that echoes them. */
    CW_FLAG_TELEMETRY = 1 << 6,

    /* In data, which has no other use for them, three bits are the congestion control's. */
    CW_FLAG_CC_A = CW_FLAG_NACK,
    CW_FLAG_CC_B = CW_FLAG_SELECTIVE,
    CW_FLAG_CC_ECHOED = CW_FLAG_FIRST, /* it returns in an ACK that is never coalesced */
    /* A CNP from cw_switch_notify(). */
    CW_FLAG_FROM_SWITCH = CW_FLAG_ANSWER,

    /* In a trimmed packet, and in its NACK. */
    CW_FLAG_TRIMMED = CW_FLAG_ANSWER, /* a switch cut off the payload of `psn` */
    CW_FLAG_LAST_HOP = 1 << 7,        /* at the port to the receiver, which no path avoids */
};

struct cw_packet {
    cw_time sent_at;                 /* when it started to leave its NIC; a reply echoes it */
    uint32_t src, dst;               /* hosts */
    uint32_t connection, generation; /* which queue pair; opaque to schemes */
    uint32_t psn;                    /* low bits; in an ACK, of the packet answered */
    uint32_t cumulative; /* in an ACK, low bits of the next PSN expected; opaque with telemetry */
    uint16_t sport, dport;
    uint16_t bytes;   /* on the wire */
    uint16_t in_port; /* by which it entered the node that holds it */
    uint8_t kind;
    uint8_t flags;
    uint8_t traffic_class; /* numbered from 0 among those in use */
    uint8_t hops;          /* links crossed, modulo 256 */
    uint32_t tag[3];       /* zero when it is made; the load balancer's, but see on_reply() */
};

/* What a switch appends to a packet with CW_FLAG_TELEMETRY as it starts to leave. */
struct cw_hop {
    cw_time time;
    int64_t bytes_sent; /* by that port before this packet, of all kinds */
    int64_t rate;       /* as configured: a silent fault does not show */
    uint32_t queued;    /* bytes of data left behind; it saturates */
    uint32_t link;      /* one direction of one link; the same number all over the fabric */
};

#endif
