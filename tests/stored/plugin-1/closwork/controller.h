/*
 * A load balancer's controller: one program for the whole fabric.
 *
 * It knows the fabric as it was built, and after that only what it is told. The scheme's senders,
 * receivers and switches send it reports, and it sends orders to senders and switches. Neither
 * kind of signal uses the links or is ever lost, and each takes at least `signal_delay`.
 */
#ifndef CLOSWORK_CONTROLLER_H
#define CLOSWORK_CONTROLLER_H

#include "closwork/switch.h"

CW_BEGIN_DECLS

/* Its kinds and bodies are the scheme's own. The body is copied, to an address aligned for all. */
struct cw_signal {
    int kind;
    const void *body;
    size_t size;
    cw_time delay; /* raised to `signal_delay` if it is less */
};

struct cw_connection {
    uint32_t index;      /* small, and given to another connection after this one has closed */
    uint32_t generation; /* tells them apart; never 0 */
    uint32_t src, dst;
    uint16_t dport;
};

struct cw_report {
    struct cw_signal signal; /* its body is valid during the call */
    cw_time sent_at;
    uint32_t node;
    struct cw_connection connection; /* zero from a switch */
};

/* One direction of a link. Its place in `links` is its number in cw_hop. */
struct cw_link {
    uint32_t from, to;
    int64_t rate;
    cw_time delay;
};

/* No fault or change of routes shows here. */
struct cw_controller {
    const struct cw_link *links; /* a node's are together, in the order of its ports */
    const uint32_t *first_link;  /* by node, and one more for the end */
    uint32_t n_links, n_nodes;
};

/* ---- In hosts and switches ---- */

/* Reports that are due at once come by time sent, then node, then order of calls. */
void cw_sender_report(const struct cw_self *self, struct cw_qp *qp, struct cw_signal signal);
void cw_receiver_report(const struct cw_self *self, const struct cw_arrival *arrival,
                        struct cw_signal signal);
void cw_switch_report(const struct cw_self *self, struct cw_switch *sw, struct cw_signal signal);

/* ---- In the controller ---- */

/*
 * An order's time of arrival is rounded up to the engine's window, which is 4 us at most. One for
 * a connection that has closed by then, or for a node that is no switch, is dropped.
 */
void cw_order_sender(struct cw_controller *controller, const struct cw_connection *connection,
                     struct cw_signal signal);
void cw_order_switch(struct cw_controller *controller, uint32_t node, struct cw_signal signal);

/*
 * The links that a source port took when the run began, the sender's own first. Returns their
 * number, and stores at most `capacity` of them.
 */
uint32_t cw_path_of_port(const struct cw_controller *controller,
                         const struct cw_connection *connection, uint16_t port, uint32_t *links,
                         uint32_t capacity);
/* The equal-cost paths that it had then, counted up to `limit`. */
uint32_t cw_count_paths(const struct cw_controller *controller,
                        const struct cw_connection *connection, uint32_t limit);

/*
 * Reads a link's counters at no cost and with no delay, as they were at the start of the engine's
 * present window. No real controller can, so it returns false unless wants_oracle() is true.
 */
bool cw_oracle_read(const struct cw_controller *controller, uint32_t link, struct cw_hop *record);

CW_END_DECLS

#endif
