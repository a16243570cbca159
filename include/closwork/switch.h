/* What a scheme in a switch can see and do: that switch's own ports, queues and routing table. */
#ifndef CLOSWORK_SWITCH_H
#define CLOSWORK_SWITCH_H

#include "closwork/scheme.h"

CW_BEGIN_DECLS

/* Answers of on_packet(), beside a port number. */
#define CW_BY_HASH (-1) /* let ECMP choose */
#define CW_TAKEN (-2)   /* the scheme has consumed or held it */

#define CW_NO_EDGE UINT32_MAX

struct cw_next_hops {
    const uint16_t *ports; /* rising */
    uint32_t count;
};

struct cw_port_facts {
    int64_t rate; /* as configured: a silent fault does not show */
    cw_time delay;
    bool faces_host;
};

/* A FIFO of packets that a scheme keeps in a switch. Zero is empty. */
struct cw_hold {
    void *head, *tail;
    int64_t bytes;
};

struct cw_switch {
    uint32_t edge; /* its number among the switches with hosts, or CW_NO_EDGE */
    uint32_t n_ports;
    const struct cw_port_facts *ports;
    const uint32_t *edge_of_host; /* by cw_packet.src or .dst; the first, if it has several */
    struct cw_random random;
};

/* Bytes of data waiting at a port, now. */
int64_t cw_switch_queued(struct cw_switch *sw, uint32_t port);
/* The same, plus the ACKs and other control packets that go before them (up to 64). */
int64_t cw_switch_backlog(struct cw_switch *sw, uint32_t port);

/* A port's counters from the start of the run until now. */
struct cw_port_totals {
    int64_t bytes;     /* sent, of all kinds */
    double queue_area; /* bytes of data x picoseconds */
};

struct cw_port_totals cw_switch_totals(struct cw_switch *sw, uint32_t port);
/* False from the moment that a link fails, before the routes know. A silent fault does not show. */
bool cw_switch_link_is_up(const struct cw_switch *sw, uint32_t port);
/* The port that the switch's hash gives a packet, by the weights if there are any. */
uint16_t cw_switch_hashed_port(const struct cw_switch *sw, const struct cw_packet *packet,
                               const struct cw_next_hops *hops);

struct cw_next_hops cw_switch_next_hops(const struct cw_switch *sw, uint32_t host);

/* The shortest paths from here to a host, as a controller would install them. */
struct cw_paths {
    uint32_t count; /* product of the group sizes on the way, at most 65,536 */
    cw_time delay;  /* propagation from here to the host's switch, on the first of them */
};

/* It walks the routes: ask once per flow or destination, not per packet. */
struct cw_paths cw_switch_paths(const struct cw_switch *sw, uint32_t host);

/* Sends a packet that the scheme made or held, by a port or CW_BY_HASH. It may be dropped. */
void cw_switch_send(struct cw_switch *sw, const struct cw_packet *packet, int port);

/*
 * Sends a CNP to the source of a data packet, where the congestion control's on_notice() gets the
 * two values. On its way it may come to on_enqueue(), even before this returns.
 */
void cw_switch_notify(struct cw_switch *sw, const struct cw_packet *data, uint32_t first_value,
                      uint32_t second_value);

/*
 * Keeps a copy of the packet. If `charged`, it takes buffer like a queued packet of its input
 * port, so it may cause a pause, or be dropped: the result is then false.
 */
bool cw_switch_hold(struct cw_switch *sw, struct cw_hold *hold, const struct cw_packet *packet,
                    bool charged);

/* The oldest held packet, or NULL. */
const struct cw_packet *cw_hold_peek(const struct cw_hold *hold);

/* Removes the oldest held packet. `charged` is as it was held. */
struct cw_packet cw_switch_unhold(struct cw_switch *sw, struct cw_hold *hold, bool charged);

/*
 * Takes shared buffer for packets that are held uncharged. It counts against no input, so it cannot
 * pause a link by which a packet that they wait for must come. False, with nothing taken, if the
 * scheme would then have more than is left free.
 */
bool cw_switch_reserve(struct cw_switch *sw, int64_t bytes);
void cw_switch_unreserve(struct cw_switch *sw, int64_t bytes);

/* Counts a packet that the scheme took and will not send on among the run's drops. */
void cw_switch_count_drop(struct cw_switch *sw);

/* ECN for a packet that leaves a hold with `behind` bytes left, by its input port's thresholds. */
void cw_switch_mark(struct cw_switch *sw, struct cw_packet *packet, int64_t behind);

CW_END_DECLS

#endif
