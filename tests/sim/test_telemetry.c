/* In-band telemetry, as a congestion control that flags its packets sees it. */
#include "runs.h"

#define STAR "star:hosts=4"
#define THREE_SWITCHES "leaf-spine:leaves=2,spines=1,hosts=4"
#define BYTE_TIME ((cw_time)80)

enum {
    DELIVERED,
    ECHOED,
    PROBES_ECHOED,
    WRONG,
    LONGEST_QUEUE,
    DIGEST,
    FIRST_TIME,
    LAST_BYTES
};

static const struct cw_counter counters[] = {
    [DELIVERED] = { "delivered", .help = "records" },
    [ECHOED] = { "echoed", .help = "records" },
    [PROBES_ECHOED] = { "probes_echoed", .help = "records" },
    [WRONG] = { "wrong", .help = "records that contradict their packet" },
    [LONGEST_QUEUE] = { "longest_queue", CW_COUNTER_PEAK, "bytes" },
    [DIGEST] = { "digest", .help = "of all records" },
    [FIRST_TIME] = { "first_time", CW_COUNTER_PEAK, "at which PSN 0 left its last switch" },
    [LAST_BYTES] = { "last_bytes", CW_COUNTER_PEAK, "sent by a last switch" },
    { 0 },
};

static void on_start(const struct cw_self *self, struct cw_qp *qp)
{
    (void)self;
    cw_send_probe(qp, (struct cw_probe){ .delay = 3 * CW_US, .port = qp->port });
}

static void add_flag(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    (void)self, (void)qp;
    packet->flags |= CW_FLAG_TELEMETRY;
}

static void inspect(const struct cw_self *self, const struct cw_hop *hops, uint32_t n_hops,
                    cw_time sent_at)
{
    int64_t *counts = self->counters;
    for (const struct cw_hop *hop = hops; hop < hops + n_hops; sent_at = hop++->time) {
        counts[WRONG] += hop->time < sent_at + CW_US || hop->time > self->now - CW_US ||
                         hop->rate != 100 * GIGABIT || hop->bytes_sent * BYTE_TIME > hop->time;
        counts[LONGEST_QUEUE] = cw_max(counts[LONGEST_QUEUE], hop->queued);
        counts[DIGEST] +=
            (uint32_t)cw_mix64(hop->time + 3 * hop->bytes_sent + hop->queued + hop->link);
    }
}

static void on_telemetry(const struct cw_self *self, const struct cw_arrival *arrival)
{
    const struct cw_hop *last = &arrival->hops[arrival->n_hops - 1];
    inspect(self, arrival->hops, arrival->n_hops, arrival->packet->sent_at);
    self->counters[DELIVERED] += arrival->n_hops;
    self->counters[LAST_BYTES] = cw_max(self->counters[LAST_BYTES], last->bytes_sent);
    if (arrival->packet->kind == CW_PACKET_DATA && arrival->packet->psn == 0)
        self->counters[FIRST_TIME] = cw_max(self->counters[FIRST_TIME], last->time);
}

static void on_ack(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    (void)qp;
    if (ack->n_hops)
        inspect(self, ack->hops, ack->n_hops, ack->sent_at);
    self->counters[ECHOED] += ack->n_hops;
}

static void on_probe_reply(const struct cw_self *self, struct cw_qp *qp,
                           const struct cw_probe_reply *reply)
{
    (void)qp;
    self->counters[PROBES_ECHOED] += reply->n_hops;
}

#define FLAGGER(its_name, its_traits)                                                              \
    (const struct cw_scheme)                                                                       \
    {                                                                                              \
        .name = (its_name), .role = CW_ROLE_CC, .traits = (its_traits), .counters = counters,      \
        .sender = { .on_start = on_start,                                                          \
                    .on_send = add_flag,                                                           \
                    .on_probe = add_flag,                                                          \
                    .on_ack = on_ack,                                                              \
                    .on_probe_reply = on_probe_reply },                                            \
        .receiver.on_telemetry = on_telemetry                                                      \
    }

static const struct cw_scheme *flaggers[] = {
    &FLAGGER("one-way", CW_NEEDS_TELEMETRY),
    &FLAGGER("echo", CW_NEEDS_TELEMETRY | CW_NEEDS_ECHO),
    &FLAGGER("undeclared", 0),
};

#define FLAGGERS .catalog = { flaggers, ARRAY_COUNT(flaggers) }
#define SEEN(trial, counter) ((trial).result.scheme_counters[CW_ROLE_CC][counter])

TEST(a_packet_grows_at_each_switch_and_its_ack_by_all)
{
    const cw_time two_switches = (1082 + 1098 + 1114) * BYTE_TIME + 3 * CW_US;
    const cw_time there = two_switches + 1130 * BYTE_TIME + CW_US;
    struct trial trial = RUN_TO_END(THREE_SWITCHES, FLAGGERS, .settings = "cc=one-way",
                                    FLOWS({ .src = 0, .dst = 4, .bytes = 1000 }));
    assert_int_equal(SEEN(trial, FIRST_TIME), two_switches);
    assert_int_equal(trial.records[0].fct, there + 4 * (ACK_TIME + CW_US));
    assert_int_equal(SEEN(trial, ECHOED), 0);
    trial_free(&trial);

    trial = RUN_TO_END(THREE_SWITCHES, FLAGGERS, .settings = "cc=echo",
                       FLOWS({ .src = 0, .dst = 4, .bytes = 1000 }));
    assert_int_equal(trial.records[0].fct, there + 4 * ((86 + 48) * BYTE_TIME + CW_US));
    assert_int_equal(SEEN(trial, ECHOED), 3);
    trial_free(&trial);
}

TEST(records_count_the_bytes_before_their_packet)
{
    struct trial trial = RUN_TO_END(STAR, FLAGGERS, .settings = "cc=echo",
                                    FLOWS({ .src = 0, .dst = 1, .bytes = 100000 }));
    assert_int_equal(SEEN(trial, DELIVERED), 101);
    assert_int_equal(SEEN(trial, ECHOED), 100);
    assert_int_equal(SEEN(trial, PROBES_ECHOED), 1);
    assert_int_equal(SEEN(trial, LAST_BYTES), 99 * 1098 + 98);
    assert_int_equal(SEEN(trial, WRONG), 0);
    trial_free(&trial);
}

/* Two senders of 100 packets each: when their last ones arrive, half of all have left. */
TEST(records_show_the_queue_left_behind)
{
    struct trial trial =
        RUN_TO_END(STAR, FLAGGERS, .settings = "cc=one-way packet.telemetry=0 pfc=off recovery=gbn",
                   FLOWS({ .id = 0, .src = 0, .dst = 2, .bytes = 100000 },
                         { .id = 1, .src = 1, .dst = 2, .bytes = 100000 }));
    assert_in_range(SEEN(trial, LONGEST_QUEUE), 99 * 1082, 100 * 1082);
    trial_free(&trial);
}

TEST(the_flag_alone_does_nothing)
{
    struct trial trial = RUN_TO_END(STAR, FLAGGERS, .settings = "cc=undeclared",
                                    FLOWS({ .src = 0, .dst = 1, .bytes = 5000 }));
    assert_int_equal(SEEN(trial, DELIVERED), 0);
    assert_int_equal(trial.records[0].fct, trial.records[0].ideal);
    trial_free(&trial);
}

TEST(records_survive_losses_holds_and_threads)
{
    static const char *const settings[] = {
        "cc=echo pfc.alpha=1/200",
        "cc=one-way link.loss=0.01",
        "cc=echo link.loss=0.01 nic.ack_every=4",
        "cc=echo pfc=off switch.buffer=100KB recovery=gbn nic.window=bdp",
        "cc=echo lb=conweave conweave.reply=0",
        "cc=echo lb=cell",
        "cc=echo convergence=5us faults=switch-down:switch=16,at=10us,for=30us",
    };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++) {
        struct trial_setup setup = { .spec = "leaf-spine:leaves=4,spines=2,hosts=4",
                                     .traffic = "permutation:size=300KB",
                                     .settings = settings[i],
                                     FLAGGERS,
                                     .on_twin = true };
        struct trial twin = run_to_end(&setup);
        setup.on_twin = false;
        setup.threads = 3;
        struct trial engine = run_to_end(&setup);
        assert_null(trial_difference(&twin, &engine));
        assert_true(SEEN(twin, DELIVERED) > 4000);
        assert_int_equal(SEEN(twin, WRONG), 0);
        trial_free(&twin);
        trial_free(&engine);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_packet_grows_at_each_switch_and_its_ack_by_all),
        cmocka_unit_test(records_count_the_bytes_before_their_packet),
        cmocka_unit_test(records_show_the_queue_left_behind),
        cmocka_unit_test(the_flag_alone_does_nothing),
        cmocka_unit_test(records_survive_losses_holds_and_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
