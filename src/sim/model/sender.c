/* The sending end of a connection: it tells the schemes the facts and sends what they allow. */
#include "sim/model/sender/parts.h"
#include "sim/model/telemetry.h"

#define MAX_BACKOFF_BITS 3

static ALWAYS_INLINE bool window_is_open(const struct cw_qp *qp, int64_t payload)
{
    return qp->next < qp->limit && (qp->in_flight * payload < qp->window || qp->in_flight <= 0);
}

static ALWAYS_INLINE bool has_packet_to_send(const struct model *model, const struct cw_qp *qp)
{
    return qp->next < qp->posted && window_is_open(qp, model->config.wire.payload);
}

/*
 * Ends every event: acts on what the hooks decided, and returns when the sender must be called
 * next. It joins the ready list if it may send by `ready_by`.
 */
static ALWAYS_INLINE cw_time review(struct host *host, struct sender *sender, cw_time now,
                                    cw_time ready_by)
{
    const struct model *model = host->model;
    struct cw_qp *qp = &sender->qp;
    if (UNLIKELY(qp->probes->count))
        sender_prepare_probes(host, sender, now);
    if (UNLIKELY(qp->port != sender->port_in_use || sender->routes_epoch != model->routes_epoch))
        sender_follow_path(host, sender, now);
    if (UNLIKELY(qp->rate != sender->paced_rate))
        sender_follow_rate(model, sender);
    if (UNLIKELY(sender->traced))
        sender_trace_changes(host, sender, now);

    cw_time next = cw_min(sender->timeout_at, sender->other_at);
    for (int role = 0; role < CW_N_ROLES; role++)
        next = cw_min(next, sender->scheme_timers[role]);
    if (!sender->is_ready && has_packet_to_send(model, qp)) {
        cw_time allowed_at = cw_max(sender->due, qp->hold_until);
        if (allowed_at <= ready_by)
            host_add_ready(host, sender, now);
        else
            next = cw_min(next, allowed_at);
    }
    return cw_max(next, now);
}

static ALWAYS_INLINE void restart_timeout(struct sender *sender, cw_time now)
{
    cw_time timeout = sender->qp.timeout;
    if (UNLIKELY(timeout > TIME_LIMIT >> MAX_BACKOFF_BITS) || sender->qp.acked == sender->qp.sent)
        sender->timeout_at = CW_NEVER;
    else
        sender->timeout_at = now + (timeout << cw_min(sender->timeouts_in_a_row, MAX_BACKOFF_BITS));
}

/* ---- Events ---- */

/* NULL unless the packet is its message's last. Notes the others, since a message is seldom in
 * cache. */
static NOT_INLINED const struct message *find_message(struct sender *sender, uint64_t psn)
{
    struct message *message = sender->current;
    if (!message || psn < message->first_psn)
        message = sender->oldest;
    while (psn >= message->end_psn)
        message = message->next;
    sender->current = message;
    sender->full_from = message->first_psn;
    sender->n_full = message->end_psn - message->first_psn - 1;
    return psn + 1 == message->end_psn ? message : NULL;
}

static ALWAYS_INLINE void send_data(struct host *host, struct sender *sender, struct port *port,
                                    cw_time now)
{
    const struct model *model = host->model;
    struct cw_qp *qp = &sender->qp;
    uint64_t psn = qp->next;
    const struct message *ended =
        LIKELY(psn - sender->full_from < sender->n_full) ? NULL : find_message(sender, psn);
    bool is_resent = psn < qp->sent;
    struct cw_packet packet = packet_of(host, sender, CW_PACKET_DATA,
                                        ended ? ended->last_payload : model->config.wire.payload);
    packet.sent_at = now;
    packet.psn = (uint32_t)psn;
    packet.flags = (ended ? CW_FLAG_ANSWER : 0) | (is_resent ? CW_FLAG_RESENT : 0);

    CALL(CW_ROLE_LB, on_send, qp, &packet);
    CALL(CW_ROLE_CC, on_send, qp, &packet);
    CALL(CW_ROLE_RECOVERY, on_send, qp, &packet);

    packet.sport = qp->port;
    if (UNLIKELY(model->config.ack_every > 1) &&
        (!window_is_open(qp, model->config.wire.payload) || qp->hold_until > now))
        packet.flags |= CW_FLAG_ANSWER;
    if (UNLIKELY(is_resent)) {
        sender->retransmits++;
        trace(host, sender, now, TRACE_RETRANSMIT, (int64_t)psn);
        host->worker->counters[COUNT_RETRANSMITS]++;
    } else {
        qp->sent = psn + 1;
    }
    qp->last_send = now;
    if (UNLIKELY(qp->rate != sender->paced_rate))
        sender_follow_rate(model, sender);
    sender->due = now + wire_time(sender->paced_byte_time, packet.bytes, host->worker->whole_ns);
    restart_timeout(sender, now);
    port_transmit(host->worker, port, &packet, now);
}

void sender_transmit(struct host *host, struct sender *sender, struct port *port, cw_time now)
{
    if (LIKELY(has_packet_to_send(host->model, &sender->qp) &&
               cw_max(sender->due, sender->qp.hold_until) <= now))
        send_data(host, sender, port, now);
    /* On one of several ports, it could otherwise be picked before it is due, again and again. */
    cw_time ready_by = LIKELY(host->n_ports == 1) ? cw_max(port->free_at, now) : now;
    timers_no_later(&host->timers, &sender->timer, review(host, sender, now, ready_by));
}

static ALWAYS_INLINE uint16_t port_answered(const struct host *host, const struct cw_packet *reply)
{
    return host->model->config.ns3_ports ? reply->dport : reply->sport;
}

/* False if that closed the connection. */
static ALWAYS_INLINE bool take_ack(struct host *host, struct sender *sender,
                                   const struct cw_packet *packet, const struct trail *echo,
                                   cw_time now)
{
    struct cw_qp *qp = &sender->qp;
    uint32_t cumulative = echo ? echo->cumulative : packet->cumulative;
    struct cw_ack ack = { .psn = widen_psn(packet->psn, qp->acked),
                          .cumulative = widen_psn(cumulative, qp->acked),
                          .sent_at = packet->sent_at,
                          .rtt = now - packet->sent_at - (echo ? echo->news.delay : 0),
                          .host_delay = echo ? echo->news.delay : 0,
                          .port = port_answered(host, packet),
                          .flags = packet->flags,
                          .tag = packet->tag,
                          .n_links = packet->hops,
                          .n_hops = echo ? echo->n_hops : 0,
                          .hops = echo ? echo->hops : NULL };
    ack.newly_acked = (uint64_t)cw_max((int64_t)(ack.cumulative - qp->acked), 0);
    qp->acked += ack.newly_acked;
    trace(host, sender, now, TRACE_RTT, ack.rtt);
    if (packet->flags & CW_FLAG_MARKED)
        trace(host, sender, now, TRACE_MARK, 1);
    if (UNLIKELY(packet->flags & CW_FLAG_MARKED) && host->model->marks_are_cnps) {
        host->worker->counters[COUNT_CNPS]++;
        CALL(CW_ROLE_CC, on_cnp, qp);
    }
    CALL_RECOVERY_FIRST(on_ack, qp, &ack);
    if (UNLIKELY(!ack.newly_acked)) {
        /* The NACK of a trim shows that the peer is there: keep backing off, but do not give up. */
        if (packet->flags & CW_FLAG_TRIMMED && sender->timeouts_in_a_row > MAX_BACKOFF_BITS)
            sender->timeouts_in_a_row = MAX_BACKOFF_BITS;
        return true;
    }

    sender->timeouts_in_a_row = 0;
    restart_timeout(sender, now);
    while (sender->oldest && UNLIKELY(sender->oldest->end_psn <= qp->acked))
        sender_end_oldest_message(host, sender, true, now);
    if (LIKELY(sender->oldest) || sender->persistent)
        return true;
    sender_close(host, sender, now);
    return false;
}

static void take_probe_reply(struct host *host, struct sender *sender,
                             const struct cw_packet *packet, const struct trail *echo, cw_time now)
{
    struct cw_probe_reply reply = { .sent_at = packet->sent_at,
                                    .rtt = now - packet->sent_at - (echo ? echo->news.delay : 0),
                                    .port = port_answered(host, packet),
                                    .marked = packet->flags & CW_FLAG_MARKED,
                                    .n_hops = echo ? echo->n_hops : 0,
                                    .hops = echo ? echo->hops : NULL };
    trace(host, sender, now, TRACE_PROBE_RTT, reply.rtt);
    CALL_RECOVERY_FIRST(on_probe_reply, &sender->qp, &reply);
}

static ALWAYS_INLINE bool is_open(const struct sender *sender, const struct cw_packet *packet)
{
    return sender->generation == packet->generation && !sender->closed;
}

/* False if the connection is closed. */
static NOT_INLINED bool take_special(struct host *host, struct sender *sender,
                                     const struct cw_packet *packet, cw_time now)
{
    const struct trail *echo = packet->flags & CW_FLAG_TELEMETRY
                                   ? trail_at(&host->model->trails, packet->cumulative)
                                   : NULL;
    if (is_open(sender, packet)) {
        if (echo && echo->news.lifetime > 0)
            sender_obey_host(host->model, sender, cw_max(echo->news.rate, 0),
                             now + echo->news.lifetime);
        if (packet->kind == CW_PACKET_ACK)
            take_ack(host, sender, packet, echo, now);
        else if (packet->kind == CW_PACKET_CNP && packet->flags & CW_FLAG_FROM_SWITCH)
            CALL(CW_ROLE_CC, on_notice, &sender->qp,
                 &(struct cw_notice){ packet->sent_at, { packet->psn, packet->cumulative } });
        else if (packet->kind == CW_PACKET_CNP)
            CALL_RECOVERY_FIRST(on_cnp, &sender->qp);
        else
            take_probe_reply(host, sender, packet, echo, now);
    }
    if (echo)
        trail_release(&host->model->trails, &host->worker->trails, packet->cumulative);
    return is_open(sender, packet);
}

void sender_receive(struct host *host, const struct cw_packet *packet, cw_time now)
{
    const struct connection_table *table = &host->model->connections;
    struct sender *sender = sender_of(table, connection_at(table, packet->connection));
    bool stays_open = LIKELY(is_plain(packet, CW_PACKET_ACK) && is_open(sender, packet))
                          ? take_ack(host, sender, packet, NULL, now)
                          : take_special(host, sender, packet, now);
    if (LIKELY(stays_open))
        timers_no_later(&host->timers, &sender->timer, review(host, sender, now, now));
}

void sender_take_order(struct host *host, struct sender *sender, const struct cw_signal *order,
                       cw_time now)
{
    CALL(CW_ROLE_LB, on_order, &sender->qp, order);
    timers_no_later(&host->timers, &sender->timer, review(host, sender, now, now));
}

static void launch_probes(struct host *host, struct sender *sender, cw_time now)
{
    while (sender->probes.head && sender->probes.head->packet.sent_at <= now) {
        struct parcel *parcel = fifo_pop(&sender->probes);
        uint16_t port = host_pick_port(host, tuple_of(host, sender, parcel->packet.sport));
        port_push_data(&host->ports[port], parcel, now);
    }
}

/* False if the queue pair has failed. */
static bool time_out(struct host *host, struct sender *sender, cw_time now)
{
    sender->timeout_at = CW_NEVER;
    sender->timeouts++;
    trace(host, sender, now, TRACE_TIMEOUT, sender->timeouts_in_a_row + 1);
    host->worker->counters[COUNT_TIMEOUTS]++;
    if (sender->timeouts_in_a_row++ == host->model->config.retries) {
        host->worker->counters[COUNT_FAILED_QPS]++;
        sender_close(host, sender, now);
        return false;
    }
    CALL_RECOVERY_FIRST(on_timeout, &sender->qp);
    return true;
}

void sender_fire_timer(struct host *host, struct sender *sender, cw_time now)
{
    if (sender->other_at <= now) {
        if (UNLIKELY(sender->host_rate) && sender->host_rate_until <= now)
            sender_obey_host(host->model, sender, 0, CW_NEVER);
        sender_post_messages(host, sender, now);
        launch_probes(host, sender, now);
        note_other_events(sender);
    }
    if (UNLIKELY(sender->timeout_at <= now) && !time_out(host, sender, now))
        return;
    for (enum cw_role role = 0; role < CW_N_ROLES; role++) {
        if (UNLIKELY(sender->scheme_timers[role] <= now)) {
            sender->scheme_timers[role] = CW_NEVER;
            CALL(role, on_timer, &sender->qp);
        }
    }
    timers_set(&host->timers, &sender->timer, review(host, sender, now, now));
}
