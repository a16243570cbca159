#include "sim/model/reception.h"

/* The arguments of one hook. */
struct call {
    struct cw_self self;
    struct cw_reception reception;
    cw_time timer;
};

static void begin_call(struct call *call, const struct host *host, struct receiver *receiver,
                       cw_time now)
{
    const struct model *model = host->model;
    call->self = (struct cw_self){ .config = model->roles[CW_ROLE_RECOVERY].config,
                                   .state = receiver + 1,
                                   .counters = host->worker->scheme_counters[CW_ROLE_RECOVERY],
                                   .timer = &call->timer,
                                   .now = now };
    call->reception = (struct cw_reception){
        .expected = receiver->expected,
        .host_state = model->reception_states + (host - model->hosts) * model->reception_size,
    };
    call->timer = timers_time_of(&host->timers, &receiver->timer);
}

static void take_back(struct host *host, const struct cw_packet *packet)
{
    struct receiver *receiver =
        receiver_of(connection_at(&host->model->connections, packet->connection));
    int64_t payload = packet->bytes - host->model->config.wire.header;
    receiver->packets--;
    receiver->bytes -= payload;
    host->worker->packets_delivered--;
    host->worker->bytes_delivered -= payload;
}

static void end_call(const struct call *call, struct host *host, struct receiver *receiver)
{
    const struct cw_reception *reception = &call->reception;
    receiver->expected = reception->expected;
    if (call->timer != timers_time_of(&host->timers, &receiver->timer))
        timers_set(&host->timers, &receiver->timer, cw_max(call->timer, call->self.now));
    if (reception->nack == CW_NACK_EVICTED)
        take_back(host, &reception->nacked);
    if (reception->nack != CW_NACK_NONE)
        receiver_send_nack(host, &reception->nacked, 0, call->self.now);
}

struct cw_verdict reception_place(struct host *host, struct receiver *receiver,
                                  const struct cw_packet *packet, cw_time now)
{
    struct call call;
    begin_call(&call, host, receiver, now);
    struct cw_verdict verdict = host->model->at_receiver.on_packet(
        &call.self, &call.reception, packet, widen_psn(packet->psn, receiver->expected));
    end_call(&call, host, receiver);
    return verdict;
}

void reception_fire_timer(struct host *host, struct receiver *receiver, cw_time now)
{
    if (now >= receiver->closes_at || !host->model->at_receiver.on_timer)
        return;
    struct call call;
    begin_call(&call, host, receiver, now);
    host->model->at_receiver.on_timer(&call.self, &call.reception);
    end_call(&call, host, receiver);
}

void reception_close(struct host *host, struct receiver *receiver)
{
    if (!host->model->at_receiver.on_close)
        return;
    struct call call;
    begin_call(&call, host, receiver, receiver->closes_at);
    host->model->at_receiver.on_close(&call.self, &call.reception);
}
