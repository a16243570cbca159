#include "sim/model/intake.h"

#include <stdlib.h>

#include "sim/blueprint.h"
#include "sim/model/model.h"

bool intakes_build(struct model *model, const struct blueprint *blueprint)
{
    if (!model->config.host.on && !model->config.reaction_delay)
        return true;
    const struct host_plan *plan = &blueprint->hosts;
    model->memory = &plan->memory;
    model->intakes = array_sparse(model->topology->n_hosts, sizeof *model->intakes);
    for (uint32_t i = 0; model->intakes && i < model->topology->n_hosts; i++) {
        struct host *host = &model->hosts[i];
        if (!model_holds(model, host->node))
            continue;
        struct intake *intake = &model->intakes[i];
        intake->has_buffer = plan->is_modelled && plan->is_modelled[i];
        if (!intake->has_buffer && !model->config.reaction_delay)
            continue;
        intake->timer.order = INTAKE_TIMER;
        host->intake = intake;
        host->plain_dst = NO_NODE;
        if (!host_add_timer(host) || (intake->has_buffer && !nic_buffer_start(host)))
            return false;
    }
    return model->intakes;
}

void intakes_free(struct model *model)
{
    for (uint32_t i = 0; model->intakes && i < model->topology->n_hosts; i++) {
        free(model->intakes[i].signals.items);
        nic_buffer_free(&model->intakes[i].buffer);
    }
    free(model->intakes);
}

static cw_time next_event(const struct intake *intake)
{
    return cw_min(timed_queue_next(&intake->signals),
                  intake->has_buffer ? nic_buffer_next_event(&intake->buffer) : CW_NEVER);
}

bool intake_takes(struct host *host, const struct cw_packet *packet, cw_time now)
{
    struct intake *intake = host->intake;
    cw_time delay = host->model->config.reaction_delay;
    if (delay && (is_pause_frame(packet) || packet->kind == CW_PACKET_CNP)) {
        if (!timed_queue_push(&intake->signals, packet, now + delay))
            worker_note_no_memory(host->worker);
    } else if (intake->has_buffer && packet->kind <= CW_PACKET_PROBE && packet->dst == host->node) {
        nic_buffer_admit(host, packet, now);
    } else {
        return false;
    }
    timers_no_later(&host->timers, &intake->timer, next_event(intake));
    return true;
}

void intake_fire_timer(struct host *host, cw_time now)
{
    struct intake *intake = host->intake;
    if (intake->has_buffer)
        nic_buffer_advance(host, now);
    while (timed_queue_next(&intake->signals) <= now) {
        struct parcel signal = timed_queue_pop(&intake->signals);
        host_handle(host, &signal.packet, now);
    }
    timers_set(&host->timers, &intake->timer, next_event(intake));
}
