#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "base/hints.h"
#include "base/param.h"
#include "base/random.h"
#include "live/transfer/sender.h"

#define KEEP_ALIVE (100 * CW_MS) /* so that a pause does not pass for the sender's death */

struct progress {
    cw_time heard_at; /* the last that data was acknowledged, or that none was owed */
    cw_time next_burst, next_ping;
};

static bool has_planner(const struct file_sender *sender)
{
    return sender->planner.fabric;
}

static void report_to_planner(const struct cw_self *self, struct cw_qp *qp, struct cw_signal signal)
{
    struct file_sender *sender = CONTAINER_OF(qp, struct file_sender, live.qp);
    if (has_planner(sender))
        live_planner_report(&sender->planner, signal, self->now);
}

static bool take_answers(struct file_sender *sender, struct cw_error *err)
{
    if (!sender->carrier->receive(sender->carrier, &sender->in, err))
        return false;
    cw_time now = sender_now(sender);
    for (size_t i = 0; i < sender->in.count; i++) {
        const struct datagram *datagram = &sender->in.items[i];
        struct wire_message answer;
        if (!sender_decode(sender, datagram, &answer))
            continue;
        if (!sender_check_answer(&answer, err))
            return false;
        if (answer.kind != WIRE_ACK && answer.kind != WIRE_PROBE_REPLY)
            continue;
        if (!live_qp_take(&sender->live, &answer, sender_time_of(sender, datagram->arrived_ns),
                          now))
            sender->outcome->malformed++;
        else if (answer.flags & CW_FLAG_TELEMETRY && has_planner(sender) &&
                 !live_planner_observe(&sender->planner, &answer, now, err))
            return false;
    }
    return true;
}

static bool send_batch(struct file_sender *sender, struct progress *progress, struct cw_error *err)
{
    struct wire_message message;
    cw_time now = sender_now(sender);
    for (; sender->out.count < BATCH_SIZE && live_qp_next(&sender->live, now, &message);
         now = sender_now(sender)) {
        if (message.kind == WIRE_DATA) {
            uint8_t *place = sender->out.items[sender->out.count].bytes + WIRE_HEADER;
            int64_t offset = (int64_t)message.psn * sender->live.setup.network.payload;
            if (!outbox_read(&sender->file, offset, place, (int64_t)message.size, err))
                return false;
            message.data = place;
        }
        sender_queue(sender, &message);
    }
    if (!sender->out.count && now >= progress->next_ping)
        sender_queue(sender,
                     &(struct wire_message){ .kind = WIRE_PING, .port = sender->live.qp.port });
    if (!sender->out.count)
        return true;
    progress->next_ping = now + KEEP_ALIVE;
    return sender->carrier->send(sender->carrier, &sender->out, err);
}

/* A burst goes once the last is acknowledged and the gap has passed, as a job's next step would. */
static void post_burst(struct file_sender *sender, struct progress *progress, cw_time now)
{
    struct live_qp *live = &sender->live;
    int64_t payload = live->setup.network.payload, burst = sender->config->burst;
    int64_t left = sender->file.facts.st_size - live->bytes_posted;
    if (!left || live->qp.acked < live->qp.posted)
        return;
    progress->next_burst = cw_min(progress->next_burst, now + sender->config->gap);
    if (now < progress->next_burst)
        return;
    live_qp_post(live,
                 burst && burst < left ? cw_min((burst + payload - 1) / payload * payload, left)
                                       : left,
                 now);
    progress->next_burst = CW_NEVER;
}

static bool is_delivered(const struct file_sender *sender)
{
    return sender->live.bytes_posted == sender->file.facts.st_size &&
           sender->live.qp.acked == sender->live.qp.posted;
}

/* Timers wait until the answers that have come are read, so that a late wake-up is no timeout. */
static bool move_data(struct file_sender *sender, struct cw_error *err)
{
    struct live_qp *live = &sender->live;
    cw_time start = sender_now(sender);
    struct progress progress = { .heard_at = start, .next_ping = start + KEEP_ALIVE };
    for (;;) {
        uint64_t acked = live->qp.acked;
        if (!take_answers(sender, err))
            return false;
        cw_time now = sender_now(sender);
        if (is_delivered(sender)) {
            sender->outcome->fct = now - start;
            return true;
        }
        if (live->qp.acked > acked || live->qp.acked == live->qp.posted)
            progress.heard_at = now;
        if (sender->in.count < BATCH_SIZE ||
            now - progress.heard_at > 2 * sender->config->min_timeout)
            live_qp_fire_timers(live, now);
        post_burst(sender, &progress, now);
        if (!sender_check_patience(sender, now - progress.heard_at, err) ||
            (has_planner(sender) && !live_planner_run(&sender->planner, now, err)) ||
            !send_batch(sender, &progress, err))
            return false;
        cw_time wake = cw_min(live_qp_wake(live), cw_min(progress.next_burst, progress.next_ping));
        if (!sender->in.count)
            sender_wait(sender, has_planner(sender) ? cw_min(wake, sender->planner.timer) : wake);
    }
}

static bool prepare(struct file_sender *sender, struct cw_error *err)
{
    const struct send_config *config = sender->config;
    uint64_t drawn[2];
    if (!outbox_open(&sender->file, config->path, err) ||
        !live_qp_check_schemes(config->schemes, err))
        return false;
    if (!is_plain_name(config->name))
        return cw_fail(err,
                       "'%.300s' cannot be the file's name there; give a --name of up to %d bytes, "
                       "with no slash, leading dot or control character",
                       config->name, WIRE_MAX_TEXT);
    if (getrandom(drawn, sizeof drawn, 0) != sizeof drawn)
        return cw_fail(err, "cannot draw random numbers: %s", strerror(errno));
    /* Under one seed, different senders still draw different ports. */
    struct in6_addr address = endpoint_address(&config->end.local);
    uint64_t seed = config->seed == CW_AUTO ? drawn[1] : (uint64_t)config->seed;
    struct live_qp *live = &sender->live;
    live->setup = (struct qp_setup){ .schemes = config->schemes,
                                     .min_timeout = config->min_timeout,
                                     .cnp_interval = config->cnp_interval,
                                     .mark_delay = config->mark_delay };
    live->services.report = report_to_planner;
    live->qp.random =
        random_stream(seed, RANDOM_CONNECTION, wire_sum(address.s6_addr, sizeof address, 0));
    live->qp.port = sender->outcome->first_port =
        config->port ? config->port : cw_random_port(&live->qp.random);
    sender->id = drawn[0];
    sender->random = (struct cw_random){ drawn[1] };
    return true;
}

static bool transfer(struct file_sender *sender, struct cw_error *err)
{
    const struct send_config *config = sender->config;
    struct wire_message answer;
    cw_time rtt;
    return prepare(sender, err) && sender_shake_hands(sender, err) &&
           (!scheme_needs_planner(config->schemes->schemes[CW_ROLE_LB]) ||
            live_planner_open(&sender->planner, &sender->live, config->fabric, err)) &&
           (live_qp_open(&sender->live, sender_now(sender)) || fail_no_memory(err)) &&
           move_data(sender, err) && outbox_check_unchanged(&sender->file, err) &&
           sender_ask(sender,
                      (struct wire_message){ .kind = WIRE_FINISH, .value = sender->file.sum }, 1,
                      &answer, &rtt, err);
}

/* Nobody answers this, so it also goes from another port. Without it the receiver's time runs out.
 */
static void take_leave(struct file_sender *sender)
{
    struct cw_error ignored;
    sender->outcome->busy_ports = sender->carrier->busy_ports;
    sender->out.count = 0;
    sender_queue(sender,
                 &(struct wire_message){ .kind = WIRE_CLOSE, .port = sender->live.qp.port });
    sender_queue(sender,
                 &(struct wire_message){ .kind = WIRE_CLOSE, .port = sender_spare_port(sender) });
    sender->carrier->send(sender->carrier, &sender->out, &ignored);
}

enum send_end send_file(const struct send_config *config, struct send_outcome *outcome,
                        struct cw_error *err)
{
    *outcome = (struct send_outcome){ 0 };
    struct file_sender *sender = calloc(1, sizeof *sender);
    if (!sender) {
        fail_no_memory(err);
        return SEND_FAILED;
    }
    sender->config = config;
    sender->outcome = outcome;
    sender->failure = SEND_UNFIT;
    sender->origin_ns = monotonic_ns();
    enum send_end end = transfer(sender, err) ? SEND_DONE : sender->failure;
    if (sender->carrier && end != SEND_UNFIT)
        take_leave(sender);
    live_qp_close(&sender->live, sender_now(sender));
    outcome->bytes = sender->file.facts.st_size;
    outcome->sum = sender->file.sum;
    outcome->network = sender->live.setup.network;
    outcome->counts = sender->live.counts;
    outcome->last_port = sender->live.qp.port;
    live_planner_close(&sender->planner);
    carrier_close(sender->carrier);
    outbox_close(&sender->file);
    free(sender);
    return end;
}
