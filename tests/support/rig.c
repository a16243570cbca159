#include "support/rig.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Calls a sender's hook in every scheme that has it, from role `first` in steps of `step`. */
#define CALL_HOOKS(rig, first, step, hook, ...)                                                    \
    for (int role = (first); role >= 0 && role < CW_N_ROLES; role += (step))                       \
        if ((rig)->set.schemes[role]->sender.hook) {                                               \
            struct cw_self self = sender_self(rig, role);                                          \
            (rig)->set.schemes[role]->sender.hook(&self, __VA_ARGS__);                             \
        }
#define CALL_DOWN(rig, hook, ...) CALL_HOOKS(rig, CW_ROLE_LB, 1, hook, __VA_ARGS__)
#define CALL_UP(rig, hook, ...) CALL_HOOKS(rig, CW_ROLE_RECOVERY, -1, hook, __VA_ARGS__)

static struct cw_self sender_self(struct rig *rig, int role)
{
    return (struct cw_self){
        .config = rig->set.configs[role],
        .state = rig->states[role],
        .counters = rig->counters[role],
        .timer = &rig->timers[role],
        .now = rig->now,
        .peer_state = rig->peer_states[role],
    };
}

struct cw_network rig_network(void)
{
    return (struct cw_network){
        .base_rtt = 8 * CW_US,
        .line_rate = 100 * RIG_GBPS,
        .bdp = 100000,
        .payload = 1000,
        .n_hosts = 2,
        .n_edges = 2,
        .max_links = 4,
        .ecn = true,
    };
}

static bool put_settings(struct settings *settings, const char *text, struct cw_error *err)
{
    char key[64], value[64];
    for (int length; sscanf(text, " %63[^=]=%63s%n", key, value, &length) == 2; text += length)
        if (!settings_put(settings, key, value, (struct place){ .file = "--set" }, err))
            return false;
    return true;
}

/* Exactly the size asked for, so that a sanitizer sees a scheme overstep it. */
static void *new_state(size_t (*size_of)(const void *), const void *config)
{
    size_t size = size_of ? size_of(config) : 0;
    if (size == 0)
        return NULL;
    void *state = calloc(1, size);
    assert_non_null(state);
    return state;
}

static void start(struct rig *rig, const struct cw_network *network)
{
    static const uint16_t profile[] = { 51000, 51001, 51002, 51003, 51004, 51005 };
    rig->qp = (struct cw_qp){
        .base_rtt = network->base_rtt,
        .line_rate = network->line_rate,
        .limit = UINT64_MAX,
        .rate = network->line_rate,
        .window = INT64_MAX,
        .port = RIG_FIRST_PORT,
        .probes = &rig->probes,
    };
    for (int role = 0; role < CW_N_ROLES; role++) {
        const struct cw_sender_ops *ops = &rig->set.schemes[role]->sender;
        const void *config = rig->set.configs[role];
        rig->states[role] = new_state(ops->state_size, config);
        rig->peer_states[role] = new_state(ops->peer_state_size, config);
        rig->timers[role] = CW_NEVER;
        if (ops->wants_profile && ops->wants_profile(config)) {
            rig->qp.profiled_ports = profile;
            rig->qp.n_profiled_ports = sizeof profile / sizeof profile[0];
        }
    }
    rig->receiver_state = new_state(rig->set.schemes[CW_ROLE_RECOVERY]->receiver.state_size,
                                    rig->set.configs[CW_ROLE_RECOVERY]);
    CALL_DOWN(rig, on_start, &rig->qp)
}

bool rig_try_open(struct rig *rig, struct cw_network network, const char *settings,
                  struct cw_error *err)
{
    *rig = (struct rig){ 0 };
    if (!put_settings(&rig->settings, settings, err) ||
        !scheme_set_choose(&rig->set, NULL, &rig->settings, &rig->warnings, err))
        return false;
    network.traits |= rig->set.traits;
    if (!scheme_set_configure(&rig->set, &network, err))
        return false;
    start(rig, &network);
    return true;
}

void rig_open(struct rig *rig, const char *settings)
{
    struct cw_error err;
    assert_ok(rig_try_open(rig, rig_network(), settings, &err));
    rig_post(rig, 1000000000);
}

void rig_close(struct rig *rig)
{
    for (int role = 0; role < CW_N_ROLES; role++) {
        free(rig->states[role]);
        free(rig->peer_states[role]);
    }
    free(rig->receiver_state);
    scheme_set_free(&rig->set);
    notes_free(&rig->warnings);
    settings_free(&rig->settings);
}

static int next_to_fire(const struct rig *rig)
{
    int first = 0;
    for (int role = 1; role < CW_N_ROLES; role++)
        if (rig->timers[role] < rig->timers[first])
            first = role;
    return first;
}

cw_time rig_next_timer(const struct rig *rig)
{
    return rig->timers[next_to_fire(rig)];
}

void rig_advance(struct rig *rig, cw_time now)
{
    assert_true(now >= rig->now);
    while (rig_next_timer(rig) <= now) {
        int role = next_to_fire(rig);
        assert_true(rig->timers[role] >= rig->now);
        rig->now = rig->timers[role];
        rig->timers[role] = CW_NEVER;
        struct cw_self self = sender_self(rig, role);
        rig->set.schemes[role]->sender.on_timer(&self, &rig->qp);
    }
    rig->now = now;
}

void rig_post(struct rig *rig, uint64_t n_packets)
{
    rig->qp.posted += n_packets;
    CALL_DOWN(rig, on_message, &rig->qp, (int64_t)n_packets * rig_network().payload)
}

bool rig_may_send(const struct rig *rig)
{
    const struct cw_qp *qp = &rig->qp;
    return qp->next < qp->posted && qp->next < qp->limit && rig->now >= qp->hold_until &&
           (qp->in_flight == 0 || qp->in_flight * rig_network().payload < qp->window);
}

struct cw_packet rig_send(struct rig *rig)
{
    struct cw_qp *qp = &rig->qp;
    assert_true(rig_may_send(rig));
    uint64_t psn = qp->next;
    struct cw_packet packet = {
        .sent_at = rig->now,
        .psn = (uint32_t)psn,
        .flags = psn < qp->sent ? CW_FLAG_RESENT : 0,
    };
    CALL_DOWN(rig, on_send, qp, &packet)
    packet.sport = qp->port;
    qp->sent += psn == qp->sent;
    qp->last_send = rig->now;
    return packet;
}

struct cw_verdict rig_receive(struct rig *rig, const struct cw_packet *packet, struct cw_ack *ack)
{
    struct cw_self self = {
        .config = rig->set.configs[CW_ROLE_RECOVERY],
        .state = rig->receiver_state,
        .counters = rig->counters[CW_ROLE_RECOVERY],
        .now = rig->now,
    };
    struct cw_verdict verdict =
        rig->set.schemes[CW_ROLE_RECOVERY]->receiver.on_data(&self, &rig->expected, packet->psn);
    *ack = (struct cw_ack){
        .psn = packet->psn,
        .cumulative = rig->expected,
        .sent_at = packet->sent_at,
        .port = packet->sport,
        .flags = verdict.flags | (packet->flags & (CW_FLAG_MARKED | CW_FLAG_RESENT)),
    };
    return verdict;
}

void rig_ack(struct rig *rig, struct cw_ack ack)
{
    ack.rtt = rig->now - ack.sent_at;
    ack.newly_acked = ack.cumulative > rig->qp.acked ? ack.cumulative - rig->qp.acked : 0;
    rig->qp.acked += ack.newly_acked;
    CALL_UP(rig, on_ack, &rig->qp, &ack)
}

void rig_cnp(struct rig *rig)
{
    CALL_UP(rig, on_cnp, &rig->qp)
}

void rig_notice(struct rig *rig, struct cw_notice notice)
{
    CALL_UP(rig, on_notice, &rig->qp, &notice)
}

void rig_timeout(struct rig *rig)
{
    CALL_UP(rig, on_timeout, &rig->qp)
}

void rig_probe_reply(struct rig *rig, uint16_t port, cw_time rtt, bool marked)
{
    struct cw_probe_reply reply = {
        .sent_at = rig->now - rtt, .rtt = rtt, .port = port, .marked = marked
    };
    CALL_UP(rig, on_probe_reply, &rig->qp, &reply)
}

int64_t rig_counter(const struct rig *rig, enum cw_role role, const char *name)
{
    const struct cw_counter *counters = rig->set.schemes[role]->counters;
    for (int i = 0; counters && counters[i].name; i++)
        if (strcmp(counters[i].name, name) == 0)
            return rig->counters[role][i];
    fail_msg("%s has no counter %s", rig->set.schemes[role]->name, name);
    return 0;
}

const char *rig_setting(struct rig *rig, const char *key)
{
    struct cw_error err;
    assert_ok(scheme_set_record(&rig->set, &rig->settings, &err));
    const struct setting *setting = settings_find(&rig->settings, key);
    return setting ? setting->value : "";
}
