/* The receiving end of a connection: it places data and sends ACKs, CNPs and probe replies. */
#include "sim/model/model.h"

/* A reply takes the request's source port, so a change of port moves both directions. */
static ALWAYS_INLINE struct cw_packet
reply_to(const struct model *model, const struct cw_packet *packet, enum cw_packet_kind kind)
{
    bool swapped = model->config.ns3_ports;
    return (struct cw_packet){
        .sent_at = packet->sent_at,
        .src = packet->dst,
        .dst = packet->src,
        .connection = packet->connection,
        .generation = packet->generation,
        .psn = packet->psn,
        .sport = swapped ? packet->dport : packet->sport,
        .dport = swapped ? packet->sport : packet->dport,
        .bytes = (uint16_t)model->config.wire.ack,
        .kind = (uint8_t)kind,
        .flags = packet->flags & (CW_FLAG_MARKED | CW_FLAG_RESENT),
        .traffic_class = packet->traffic_class,
    };
}

static NOT_INLINED struct port *reply_port(struct host *host, struct receiver *receiver,
                                           const struct cw_packet *reply)
{
    uint16_t key = reply->sport ^ reply->dport;
    if (receiver->nic_port_for != key || receiver->routes_epoch != host->model->routes_epoch) {
        receiver->nic_port = host_pick_port(
            host, (struct five_tuple){ reply->src, reply->dst, reply->sport, reply->dport });
        receiver->nic_port_for = key;
        receiver->routes_epoch = host->model->routes_epoch;
    }
    return &host->ports[receiver->nic_port];
}

static ALWAYS_INLINE void send_reply(struct host *host, struct receiver *receiver,
                                     const struct cw_packet *reply, cw_time now)
{
    struct port *port =
        LIKELY(host->n_ports == 1) ? host->ports : reply_port(host, receiver, reply);
    host_send_control(host, port, reply, now);
}

static NOT_INLINED void send_other_reply(struct host *host, struct receiver *receiver,
                                         const struct cw_packet *packet, enum cw_packet_kind kind,
                                         cw_time now)
{
    struct cw_packet reply = reply_to(host->model, packet, kind);
    send_reply(host, receiver, &reply, now);
}

static void consider_cnp(struct host *host, struct receiver *receiver,
                         const struct cw_packet *packet, cw_time now)
{
    if (now < receiver->next_cnp)
        return;
    receiver->next_cnp = now + host->model->config.cnp_interval;
    host->worker->counters[COUNT_CNPS]++;
    send_other_reply(host, receiver, packet, CW_PACKET_CNP, now);
}

/* True if the ACK is kept back, to be replaced by a later one or sent by the timer. */
static NOT_INLINED bool coalesce(struct host *host, struct receiver *receiver,
                                 const struct cw_packet *ack, bool may_wait, cw_time now)
{
    const struct sim_config *config = &host->model->config;
    if (!may_wait || ++receiver->unanswered == config->ack_every) {
        receiver->unanswered = 0;
        timers_set(&host->timers, &receiver->timer, CW_NEVER);
        return false;
    }
    receiver->late_ack = *ack;
    timers_no_later(&host->timers, &receiver->timer, now + config->ack_delay);
    return true;
}

void receiver_fire_timer(struct host *host, struct receiver *receiver, cw_time now)
{
    timers_set(&host->timers, &receiver->timer, CW_NEVER);
    receiver->unanswered = 0;
    if (now < receiver->closes_at)
        send_reply(host, receiver, &receiver->late_ack, now);
}

static ALWAYS_INLINE struct cw_verdict place(struct host *host, struct receiver *receiver,
                                             const struct cw_packet *packet, cw_time now)
{
    struct worker *worker = host->worker;
    const struct model *model = host->model;
    struct cw_self self = { .config = model->roles[CW_ROLE_RECOVERY].config,
                            .state = receiver + 1,
                            .counters = worker->scheme_counters[CW_ROLE_RECOVERY],
                            .now = now };
    uint64_t psn = widen_psn(packet->psn, receiver->expected);
    worker->counters[COUNT_OUT_OF_ORDER] += psn > receiver->expected;
    struct cw_verdict verdict = model->at_receiver.on_data(&self, &receiver->expected, psn);
    if (LIKELY(verdict.accepted)) {
        int64_t payload = packet->bytes - model->config.wire.header;
        receiver->packets++;
        receiver->bytes += payload;
        worker->packets_delivered++;
        worker->bytes_delivered += payload;
    } else {
        worker->counters[COUNT_NEEDLESS_RETRANSMITS] += verdict.duplicate;
    }
    return verdict;
}

void receiver_receive(struct host *host, const struct cw_packet *packet, cw_time now)
{
    const struct model *model = host->model;
    struct receiver *receiver = receiver_of(connection_at(&model->connections, packet->connection));
    if (UNLIKELY(receiver->generation != packet->generation || now >= receiver->closes_at))
        return;
    if (UNLIKELY(packet->kind == CW_PACKET_PROBE)) {
        if (packet->flags & CW_FLAG_ANSWER)
            send_other_reply(host, receiver, packet, CW_PACKET_PROBE_REPLY, now);
        return;
    }

    struct cw_verdict verdict = place(host, receiver, packet, now);
    if (LIKELY(verdict.reply != CW_REPLY_NONE)) {
        struct cw_packet ack = reply_to(model, packet, CW_PACKET_ACK);
        ack.cumulative = (uint32_t)receiver->expected;
        ack.flags |= verdict.flags;
        host->worker->counters[COUNT_NACKS] += (verdict.flags & CW_FLAG_NACK) != 0;
        bool may_wait =
            verdict.reply == CW_REPLY_LATER && !ack.flags && !(packet->flags & CW_FLAG_ANSWER);
        if (LIKELY(model->config.ack_every == 1) || !coalesce(host, receiver, &ack, may_wait, now))
            send_reply(host, receiver, &ack, now);
    }
    if (model->sends_cnps && UNLIKELY((packet->flags | verdict.flags) & CW_FLAG_MARKED))
        consider_cnp(host, receiver, packet, now);
}
