/* Bolt's switch side on real packets, and what each congestion control promises of a bottleneck. */
#include <stdio.h>

#include "closwork/switch.h"
#include "runs.h"

/* ---- A switch under Bolt, fed by a sender that follows a script ---- */

struct script {
    int64_t rate;
    int n_last; /* after the first packet; the rest ask for tokens */
};

static void follow(struct script script, struct cw_qp *qp, struct cw_packet *packet)
{
    qp->rate = script.rate;
    if (qp->next)
        packet->flags |= qp->next <= (uint64_t)script.n_last ? CW_FLAG_CC_A : CW_FLAG_CC_ECHOED;
}

static void at_half_rate(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    (void)self;
    follow((struct script){ 50 * GIGABIT, 0 }, qp, packet);
}

static void at_full_rate(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    (void)self;
    follow((struct script){ 100 * GIGABIT, 0 }, qp, packet);
}

static void after_three_last(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    (void)self;
    follow((struct script){ 100 * GIGABIT, 3 }, qp, packet);
}

/* Bolt's first counter is free, since its sender does not run. */
static void count_echo(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    (void)qp;
    self->counters[0] += (ack->flags & CW_FLAG_CC_ECHOED) != 0;
}

static int64_t tokens_echoed(void (*on_send)(const struct cw_self *, struct cw_qp *,
                                             struct cw_packet *),
                             const char *settings, int64_t n_packets)
{
    extern const struct cw_scheme cc_bolt;
    struct cw_scheme scripted = cc_bolt;
    scripted.name = "scripted";
    scripted.sender = (struct cw_sender_ops){ .on_send = on_send, .on_ack = count_echo };
    const struct cw_scheme *added[] = { &scripted };
    struct trial trial =
        RUN_TO_END(.spec = "star:hosts=2", .catalog = { added, 1 }, .settings = settings,
                   FLOWS({ .bytes = 1000 * n_packets, .dst = 1 }));
    int64_t count = trial.result.scheme_counters[CW_ROLE_CC][0];
    trial_free(&trial);
    return count;
}

TEST(a_port_grants_what_it_left_unused_and_what_flows_hand_on)
{
    assert_int_equal(tokens_echoed(at_half_rate, "cc=scripted", 21), 20);
    assert_int_equal(tokens_echoed(at_half_rate, "cc=scripted nic.ack_every=8", 21), 20);
    assert_int_equal(tokens_echoed(at_half_rate, "cc=scripted scripted.sm_max=0B", 21), 0);
    /* The port was idle before, which is worth one token. */
    assert_int_equal(tokens_echoed(at_full_rate, "cc=scripted", 21), 1);
    assert_int_equal(tokens_echoed(after_three_last, "cc=scripted scripted.sm_max=0B", 8), 3);
    assert_int_equal(
        tokens_echoed(after_three_last, "cc=scripted scripted.sm_max=0B scripted.pru_max=2", 8), 2);
}

/* ---- Whole schemes ---- */

TEST(a_packet_causes_one_notice_however_many_queues_it_meets)
{
    struct trial trial =
        RUN_TO_END(.spec = "leaf-spine:leaves=4,spines=1,hosts=4",
                   .traffic = "incast:senders=15,size=50KB", .settings = "cc=bolt");
    assert_in_range(trial_counter(&trial, CW_ROLE_CC, "notices"), 700, 15 * 50);
    trial_free(&trial);
}

/* Two flows share a link and one ends. Returns for how long the link then idles, in round trips. */
static double idle_after_a_flow_ends(const char *settings)
{
    struct trial trial = RUN_TO_END(.spec = "star:hosts=3", .settings = settings,
                                    FLOWS({ .id = 0, .bytes = 2000000, .src = 1 },
                                          { .id = 1, .bytes = 4000000, .src = 2 }));
    double idle =
        (double)(trial_longest_fct(&trial) - 6000 * PACKET_TIME - trial.network.base_rtt) /
        (double)trial.network.base_rtt;
    print_message("%s: idle for %.2f round trips\n", settings, idle);
    trial_free(&trial);
    return idle;
}

TEST(each_part_of_bolt_refills_a_link_sooner)
{
    double whole = idle_after_a_flow_ends("cc=bolt");
    double supply_alone = idle_after_a_flow_ends("cc=bolt bolt.pru_max=0");
    double neither = idle_after_a_flow_ends("cc=bolt bolt.pru_max=0 bolt.sm_max=0B");
    assert_true(whole < 1 && whole < supply_alone && supply_alone < neither);
    /* A window leaves in bursts, and a port that keeps one packet's supply gives one per gap. */
    assert_true(idle_after_a_flow_ends("cc=bolt bolt.pru_max=0 bolt.sm_max=30KB") <
                supply_alone / 2);
    /* Half of 49 packets are missing, and one returns per round trip: 24 x 24 / 2 / 49. */
    assert_near(neither - whole, 5.9, 0.3);
}

TEST(long_flows_fill_the_link_at_the_queue_that_each_aims_for)
{
    static const struct {
        const char *settings;
        double least_busy, least_queue, most_queue;
    } cases[] = {
        { "cc=hpcc", 0.93, 0, 2000 },
        { "cc=bolt", 0.98, 1000, 8000 },
        { "cc=fcc", 0.90, 1000, 30000 },
        { "cc=dctcp", 0.98, 13000, 35000 },
        /* Windows of 43 add 2.9 us to 1.25 x 4.19 + 1 us: 5 us of queue, or 62 KB. */
        { "cc=swift", 0.99, 50000, 70000 },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        char settings[80];
        snprintf(settings, sizeof settings, "%s until=2ms", cases[i].settings);
        struct trial trial = RUN(.spec = "star:hosts=4", .traffic = "incast:senders=3,size=1GB",
                                 .settings = settings);
        const struct port_record *port = trial.result.ports;
        for (size_t j = 0; j < trial.n_ports; j++)
            port = trial.result.ports[j].bytes > port->bytes ? &trial.result.ports[j] : port;
        double busy = (double)port->bytes * 80 / (2 * CW_MS);
        if (busy < cases[i].least_busy || port->mean_queue < cases[i].least_queue ||
            port->mean_queue > cases[i].most_queue)
            fail_msg("%s: busy %.3f, queue %.0f B", settings, busy, port->mean_queue);
        trial_free(&trial);
    }
}

TEST(hpcc_finds_the_bottleneck_of_flows_that_move_or_are_sprayed)
{
    static const char *const settings[] = { "cc=hpcc lb=rps",
                                            "cc=hpcc lb=letflow letflow.gap=200ns" };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++) {
        struct trial trial =
            RUN_TO_END(.spec = "leaf-spine:leaves=3,spines=8,hosts=4",
                       .traffic = "incast:senders=8,size=2MB", .settings = settings[i]);
        assert_near(trial_longest_fct(&trial), 16000 * (1082 + 3 * 16) * 80 / 0.95, 0.05);
        for (size_t j = 0; j < trial.n_ports; j++)
            assert_true(trial.result.ports[j].mean_queue < 25000);
        trial_free(&trial);
    }
}

/* The host drains at half the line rate. Left alone, its buffer would fill and pause the switch. */
TEST(swift_keeps_a_slow_host_near_its_own_target)
{
    struct trial trial =
        RUN_TO_END(.spec = "star:hosts=9", .traffic = "incast:senders=8,size=2MB",
                   .settings = "cc=swift swift.first_cwnd=8 host=on host.pcie=50G");
    int64_t cuts = trial_counter(&trial, CW_ROLE_CC, "cuts");
    assert_true(cuts > 50);
    assert_int_equal(trial_counter(&trial, CW_ROLE_CC, "host_cuts"), cuts);
    assert_int_equal(COUNT(trial, PFC_PAUSES), 0);
    assert_near(trial_longest_fct(&trial), 16000 * 2 * PACKET_TIME, 0.1);
    trial_free(&trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_port_grants_what_it_left_unused_and_what_flows_hand_on),
        cmocka_unit_test(a_packet_causes_one_notice_however_many_queues_it_meets),
        cmocka_unit_test(each_part_of_bolt_refills_a_link_sooner),
        cmocka_unit_test(long_flows_fill_the_link_at_the_queue_that_each_aims_for),
        cmocka_unit_test(hpcc_finds_the_bottleneck_of_flows_that_move_or_are_sprayed),
        cmocka_unit_test(swift_keeps_a_slow_host_near_its_own_target),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
