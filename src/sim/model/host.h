/*
 * A host with an RDMA NIC. A free port sends waiting replies first, then probes, then one packet
 * of each ready queue pair in turn. TINA's packets take one such turn together.
 *
 * At equal times timers come first, then departures, then arrivals.
 */
#ifndef SIM_MODEL_HOST_H
#define SIM_MODEL_HOST_H

#include "fabric/hash.h"
#include "sim/model/connection.h"
#include "sim/model/port.h"

/* The orders of a host's other timers. They are odd, like receivers', whose generations differ. */
#define INTAKE_TIMER 1
#define TINA_TIMER (UINT32_MAX - 2)
#define PINGER_TIMER UINT32_MAX

/* One class of one port. */
struct ready_list {
    struct sender *head, *tail;
    cw_time probe_started; /* of the train that is leaving */
    uint32_t turns_owed;   /* to queue pairs, before TINA sends again */
};

struct host {
    _Alignas(CACHE_LINE) struct worker *worker;
    const struct model *model;
    struct port *ports;
    struct ready_list *ready; /* by port, then class */
    uint32_t node, n_ports;
    struct timers timers;
    uint32_t hash_seed;
    uint32_t n_timers; /* that `timers` has room for */
    uint16_t next_sport, next_dport;
    bool is_storming;
    uint32_t plain_dst;    /* `node`, or NO_NODE so that the intake sees every packet */
    struct intake *intake; /* or NULL */
};

/* Takes arrivals in order, and does all else that is due up to and including `until`. */
void host_run(struct host *host, const struct parcel *const *arrivals, size_t n_arrivals,
              cw_time until);
cw_time host_next_event(const struct host *host);
/* Between windows: starts or ends a pause storm on all ports and classes. */
void host_set_storming(struct host *host, bool is_storming, cw_time now);

/* ---- Between the parts of the NIC ---- */

/* Between windows: makes room for one more. False without memory. */
static inline bool host_add_timer(struct host *host)
{
    return timers_reserve(&host->timers, ++host->n_timers);
}

/* A packet that is past the intake. */
void host_handle(struct host *host, const struct cw_packet *packet, cw_time now);
/* Pauses or resumes all classes on all ports. */
void host_send_pauses(struct host *host, bool pauses, cw_time now);

/* The port by which a five-tuple leaves. */
uint16_t host_pick_port(const struct host *host, struct five_tuple tuple);
void host_add_ready(struct host *host, struct sender *sender, cw_time now);
void host_remove_ready(struct host *host, struct sender *sender, cw_time now);

static ALWAYS_INLINE void host_send_control(struct host *host, struct port *port,
                                            const struct cw_packet *packet, cw_time now)
{
    if (port->free_at <= now && port->next_at > now) {
        port_transmit(host->worker, port, packet, now);
        port->next_at = cw_max(port->next_at, port->free_at);
        return;
    }
    struct parcel *parcel = parcel_new(&host->worker->parcels, packet);
    if (LIKELY(parcel))
        port_push_control(port, parcel, now);
}

/* It has left the ready list, and its port is free. It may find that it cannot send after all. */
void sender_transmit(struct host *host, struct sender *sender, struct port *port, cw_time now);
void sender_receive(struct host *host, const struct cw_packet *packet, cw_time now);
void sender_fire_timer(struct host *host, struct sender *sender, cw_time now);
/* Between windows: adds a message that starts in the window that opens. */
void sender_add_message(struct host *host, struct sender *sender, struct message *message);
/* Between windows: `now` is the start of the one that opens. */
void sender_take_order(struct host *host, struct sender *sender, const struct cw_signal *order,
                       cw_time now);

void receiver_receive(struct host *host, const struct cw_packet *packet, cw_time now);
void receiver_take_trimmed(struct host *host, const struct cw_packet *header, cw_time now);
/* In answer to a data packet, unless its connection is closed. */
void receiver_send_nack(struct host *host, const struct cw_packet *packet, uint8_t flags,
                        cw_time now);
/* As receiver_receive(), and the reply carries the news. */
void receiver_receive_with_news(struct host *host, const struct cw_packet *packet,
                                const struct host_news *news, cw_time now);
void receiver_fire_timer(struct host *host, struct receiver *receiver, cw_time now);

#endif
