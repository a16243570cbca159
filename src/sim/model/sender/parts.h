/* Between the files of a sender. */
#ifndef SIM_MODEL_SENDER_PARTS_H
#define SIM_MODEL_SENDER_PARTS_H

#include "sim/model/model.h"

static ALWAYS_INLINE struct cw_self self_of(struct host *host, struct sender *sender,
                                            enum cw_role role, cw_time now)
{
    const struct role *facts = &host->model->roles[role];
    return (struct cw_self){ .config = facts->config,
                             .state = (char *)sender + facts->sender_state_at,
                             .counters = host->worker->scheme_counters[role],
                             .timer = &sender->scheme_timers[role],
                             .peer_state = sender->peer_states[role],
                             .now = now };
}

/* Calls one scheme's hook, if it has it. The arguments after `self` follow. */
#define CALL(role, hook, ...)                                                                      \
    do {                                                                                           \
        const struct cw_sender_ops *ops = &host->model->roles[role].sender;                        \
        if (ops->hook) {                                                                           \
            struct cw_self self = self_of(host, sender, role, now);                                \
            ops->hook(&self, __VA_ARGS__);                                                         \
        }                                                                                          \
    } while (0)

#define CALL_RECOVERY_FIRST(hook, ...)                                                             \
    do {                                                                                           \
        CALL(CW_ROLE_RECOVERY, hook, __VA_ARGS__);                                                 \
        CALL(CW_ROLE_CC, hook, __VA_ARGS__);                                                       \
        CALL(CW_ROLE_LB, hook, __VA_ARGS__);                                                       \
    } while (0)

static inline struct five_tuple tuple_of(const struct host *host, const struct sender *sender,
                                         uint16_t sport)
{
    return (struct five_tuple){ host->node, sender->dst, sport, sender->dport };
}

static ALWAYS_INLINE struct cw_packet packet_of(const struct host *host,
                                                const struct sender *sender,
                                                enum cw_packet_kind kind, int64_t payload)
{
    return (struct cw_packet){
        .src = host->node,
        .dst = sender->dst,
        .connection = sender->slot,
        .generation = sender->generation,
        .sport = sender->qp.port,
        .dport = sender->dport,
        .bytes = (uint16_t)(payload + host->model->config.wire.header),
        .kind = (uint8_t)kind,
        .traffic_class = sender->traffic_class,
    };
}

static inline void note_other_events(struct sender *sender)
{
    sender->other_at = sender->unposted ? sender->unposted->record.start : CW_NEVER;
    if (sender->probes.head)
        sender->other_at = cw_min(sender->other_at, sender->probes.head->packet.sent_at);
    if (sender->host_rate)
        sender->other_at = cw_min(sender->other_at, sender->host_rate_until);
}

/* A connection's events belong to its oldest message. */
static ALWAYS_INLINE void trace(struct host *host, const struct sender *sender, cw_time now,
                                enum trace_metric metric, int64_t value)
{
    if (UNLIKELY(sender->traced))
        worker_trace(host->worker, now, sender->oldest->record.id, metric, value);
}

/* ---- decisions.c ---- */

void sender_trace_changes(struct host *host, struct sender *sender, cw_time now);
void sender_prepare_probes(struct host *host, struct sender *sender, cw_time now);
void sender_follow_path(struct host *host, struct sender *sender, cw_time now);
void sender_follow_rate(const struct model *model, struct sender *sender);
/* A receiver's cap on the rate; 0 lifts it. */
void sender_obey_host(const struct model *model, struct sender *sender, int64_t rate,
                      cw_time until);

/* ---- messages.c ---- */

/* Those that are due. */
void sender_post_messages(struct host *host, struct sender *sender, cw_time now);
void sender_end_oldest_message(struct host *host, struct sender *sender, bool finished,
                               cw_time now);
void sender_close(struct host *host, struct sender *sender, cw_time now);

#endif
