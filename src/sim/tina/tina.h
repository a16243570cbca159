/*
 * TINA in the simulator: it carries the protocol's packets along the trees, and times its adders.
 * A packet's header, bitmap and values travel in its trail.
 */
#ifndef SIM_TINA_TINA_H
#define SIM_TINA_TINA_H

#include "sim/model/model.h"
#include "workload/reduction.h"

struct blueprint;

/* On the wire. */
int64_t tina_largest_packet(const struct reductions *reductions, const struct wire_format *wire);
/* Sets `model->tina` if there are reductions. The caller frees it, also after a failure. */
bool tina_build(struct model *model, const struct blueprint *blueprint,
                const struct reductions *reductions, struct cw_error *err) CW_CHECKED;
void tina_free(struct tina *tina);

void tina_in_switch(struct switch_node *sw, const struct cw_packet *packet, cw_time now);
/*
 * Whether the packet shares its input's headroom with the copies of results or with sums that have
 * waited. The switch makes those itself, so no pause holds them back.
 */
bool tina_outgrows_headroom(const struct switch_node *sw, const struct cw_packet *packet);
/* `sw->adder_at` has come. */
void tina_fire_adder(struct switch_node *sw);
void tina_in_host(struct host *host, const struct cw_packet *arrival, cw_time now);
void tina_fire_timer(struct host *host, cw_time now);

/* ---- Between windows ---- */

/* The flow's message ends up in its worker's `ended`. Both are false without memory. */
bool tina_post(const struct model *model, const struct flow *flow,
               const struct flow_record *unfinished) CW_CHECKED;
/* Adds a struct flow_record for each that has not. */
bool tina_list_open(const struct model *model, struct blob *records) CW_CHECKED;
/* Fills `result->summed`. False without memory. */
bool tina_collect(const struct model *model, struct sim_result *result) CW_CHECKED;

#endif
