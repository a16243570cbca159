/* The planner's state, and the calls between its parts. Those that return false lack memory. */
#ifndef SCHEME_CONTROL_MORS_STATE_H
#define SCHEME_CONTROL_MORS_STATE_H

#include "base/array.h"
#include "base/timers.h"
#include "scheme/control/mors/quality.h"

#define MORS_BURSTS_AHEAD 8
#define MORS_NO_PATH SIZE_MAX

struct mors_flow {
    struct timer timer; /* to plan its next burst, or to put off one that is late */
    struct cw_connection connection;
    size_t place; /* in `flows` */
    cw_time heard_at;

    struct mors_path *paths;
    size_t n_paths, path_capacity;
    uint32_t paths_wanted, ports_tried;
    cw_time muted_at; /* the last time that a path was */
    uint16_t port;    /* as last ordered */
    size_t current;   /* that port's path, or MORS_NO_PATH until telemetry shows it */

    struct mors_status status; /* of its latest large burst */
    bool is_sending;
    bool is_planned; /* that burst or, if it is not sending, the next */
    struct mors_rhythm rhythm;
    struct mors_burst next;                              /* as last booked */
    struct mors_booking bookings[MORS_BURSTS_AHEAD + 1]; /* all on the current path */
    int n_bookings;

    int64_t first_slot;
    float sent[]; /* a ring by slot, as shares of its first link */
};

struct mors_planner {
    const struct mors_config *config;
    struct cw_controller *controller;
    int64_t *counters;
    cw_time now;
    int64_t slot; /* kept up only while there are flows */

    struct mors_link **link_of; /* by number; made when a candidate first crosses it */
    struct mors_link **links;
    size_t n_links, link_capacity;

    struct mors_flow **flow_of; /* by the connection's index */
    struct mors_flow **flows, **due;
    size_t n_indexes, n_flows, flow_capacity, due_capacity;
    struct timers timers;
    struct mors_series scratch;
};

/* ---- paths.c: each flow's table of ports, and the probes ---- */

bool mors_list_paths(struct mors_planner *planner, struct mors_flow *flow) CW_CHECKED;
void mors_forget_paths(struct mors_flow *flow);
size_t mors_path_of_port(const struct mors_flow *flow, uint16_t port);
/* Corrects the flow's table by the path that a packet took. */
bool mors_learn_path(struct mors_planner *planner, struct mors_flow *flow,
                     const struct mors_trail *trail) CW_CHECKED;
/* Avoids the current path, for the length of the history or until no other is left. */
void mors_mute_path(const struct mors_planner *planner, struct mors_flow *flow);
void mors_unmute_paths(struct mors_flow *flow);
void mors_send_probes(struct mors_planner *planner);

/* ---- bursts.c: when bursts are planned and booked ---- */

void mors_follow_status(struct mors_planner *planner, struct mors_flow *flow,
                        const struct mors_status *status);
/* Plans the flow's present or next burst if that is due, books them all, and sets its timer. */
void mors_review(struct mors_planner *planner, struct mors_flow *flow);
void mors_cancel_bookings(struct mors_flow *flow);

static inline void mors_order(const struct mors_planner *planner, const struct mors_flow *flow,
                              enum mors_signal_kind kind, const uint16_t *ports, size_t n_ports)
{
    cw_order_sender(
        planner->controller, &flow->connection,
        (struct cw_signal){ (int)kind, ports, n_ports * sizeof *ports, planner->config->t_ctl });
}

#endif
