/*
 * A switch. Finished sums wait in their slots, not in the buffer, and the adder lets them out at
 * its rate, a job at a time. Each job's queue marks as a port does.
 */
#include "sim/model/telemetry.h"
#include "sim/tina/state.h"

static struct adder *adder_of(const struct switch_node *sw)
{
    const struct model *model = sw->worker->model;
    return model->tina->adders[sw - model->switches];
}

bool tina_outgrows_headroom(const struct switch_node *sw, const struct cw_packet *packet)
{
    const struct adder *adder = sw->worker->model->tina ? adder_of(sw) : NULL;
    return adder && adder->tree_classes[packet->in_port] >> packet->traffic_class & 1;
}

static void send_on(void *sw, const struct cw_packet *packet, uint16_t port, cw_time now)
{
    switch_forward(sw, packet, port, now);
}

static void send_up(struct switch_node *sw, const struct junction *junction,
                    struct cw_packet packet, cw_time now)
{
    const struct tree *tree = &sw->worker->model->tina->trees[packet.connection];
    packet.generation = (uint32_t)(junction->out - tree->hops);
    switch_forward(sw, &packet, junction->out->port, now);
}

static void wait_for_turn(struct adder *adder, struct junction *junction)
{
    junction->next_turn = NULL;
    *(adder->first_turn ? &adder->last_turn->next_turn : &adder->first_turn) = junction;
    adder->last_turn = junction;
}

static void let_out_one(struct switch_node *sw, cw_time now)
{
    struct adder *adder = adder_of(sw);
    struct junction *junction = adder->first_turn;
    struct parcel *parcel = fifo_pop(&junction->sums);
    struct cw_packet sum = parcel->packet;
    parcel_release(&sw->worker->parcels, parcel);
    junction->waiting -= sum.bytes;
    adder->first_turn = junction->next_turn;
    if (junction->sums.head)
        wait_for_turn(adder, junction);
    adder->free_at = now + wire_time(adder->byte_time, sum.bytes, sw->worker->whole_ns);
    sw->adder_at = adder->first_turn ? adder->free_at : CW_NEVER;

    sw->worker->counters[COUNT_SWITCH_SUMS]++;
    tina_note_wait(cargo_of(sw->worker->model, &sum), now - sum.sent_at);
    sum.sent_at = now;
    cw_switch_mark(&sw->view, &sum, junction->waiting);
    send_up(sw, junction, sum, now);
}

void tina_fire_adder(struct switch_node *sw)
{
    let_out_one(sw, sw->adder_at);
}

static void queue_sum(struct switch_node *sw, struct junction *junction,
                      const struct cw_packet *sum, cw_time now)
{
    struct adder *adder = adder_of(sw);
    struct parcel *parcel = parcel_new(&sw->worker->parcels, sum);
    if (!parcel)
        return;
    if (!junction->sums.head)
        wait_for_turn(adder, junction);
    fifo_push(&junction->sums, parcel);
    junction->waiting += sum->bytes;
    if (adder->free_at <= now)
        let_out_one(sw, now);
    else
        sw->adder_at = adder->free_at;
}

static void add(struct switch_node *sw, struct junction *junction, struct cw_packet packet,
                cw_time now)
{
    struct worker *worker = sw->worker;
    const struct tina_packet *stranded;
    enum tina_verdict verdict = tina_slots_take(&adder_of(sw)->slots, &junction->rule,
                                                cargo_open(worker->model, &packet), now, &stranded);
    struct cw_packet part = packet;
    if (stranded && cargo_copy(worker, &part, stranded))
        send_up(sw, junction, part, now);
    worker->counters[COUNT_SLOT_COLLISIONS] += verdict == TINA_COLLIDED;
    if (verdict == TINA_ABSORBED)
        telemetry_discard(worker, &packet);
    else if (verdict == TINA_SUMMED)
        queue_sum(sw, junction, &packet, now);
    else
        send_up(sw, junction, packet, now);
}

void tina_in_switch(struct switch_node *sw, const struct cw_packet *packet, cw_time now)
{
    const struct model *model = sw->worker->model;
    const struct hop *hop = &model->tina->trees[packet->connection].hops[packet->generation];
    struct cw_packet onward = *packet;
    sw->worker->counters[COUNT_DATA_PACKET_HOPS]++;
    note_last_wait(&onward, sw->ports, now);
    if (packet->psn == WAY_ROUTED) {
        switch_forward(sw, &onward, CW_BY_HASH, now);
    } else if (packet->psn == WAY_UP && hop->to) {
        add(sw, hop->to, onward, now);
    } else if (packet->psn == WAY_UP) {
        onward.generation++;
        switch_forward(sw, &onward, hop[1].port, now);
    } else if (hop->from) {
        tina_slots_release(&adder_of(sw)->slots, &hop->from->rule, cargo_of(model, packet));
        send_down(hop->from, sw->worker, onward, send_on, sw, now);
    } else {
        onward.generation--;
        switch_forward(sw, &onward, hop[-1].back_port, now);
    }
}
