/* Trimming, and the spraying transport as a whole. */
#include "runs.h"

#define TRIMMING "pfc=off trim=on recovery=sack "
#define UET                                                                                        \
    TRIMMING "packet.payload=4086B packet.header=64B packet.ack=64B cc=nscc nic.ack_every=4 "
#define LEAF_SPINE "leaf-spine:leaves=4,spines=4,hosts=4"

static int64_t peak_queue(const struct trial *trial)
{
    int64_t peak = 0;
    for (size_t i = 0; i < trial->n_ports; i++)
        peak = cw_max(peak, trial->result.ports[i].peak_queue);
    return peak;
}

/* 489 full packets and one of 2010 B over six links, then an ACK back. */
TEST(a_lone_flow_takes_its_closed_form_time_and_124_acks)
{
    struct trial trial = RUN_TO_END(.spec = "fat-tree:k=4", FLOWS({ .bytes = 2000000, .dst = 15 }),
                                    .settings = UET "lb=ecmp");
    assert_int_equal(trial.records[0].fct,
                     489 * 332000 + 160800 + 5 * 332000 + 6 * CW_US + 6 * 1005120);
    assert_int_equal(trial.network.trim_queue, 43 * 4150);
    assert_int_equal(trial.result.ports[15].bytes, 124 * 64);
    trial_free(&trial);
}

TEST(each_trim_costs_one_retransmission_and_no_timeout)
{
    struct trial trial = RUN_TO_END(.spec = LEAF_SPINE, .traffic = "incast:senders=6,size=200KB",
                                    .settings = TRIMMING "cc=nscc lb=spray trim.queue=50KB");
    assert_true(COUNT(trial, TRIMS) > 500);
    assert_int_equal(COUNT(trial, RETRANSMITS), COUNT(trial, TRIMS));
    assert_int_equal(COUNT(trial, NACKS), COUNT(trial, TRIMS));
    assert_int_equal(COUNT(trial, TIMEOUTS) + COUNT(trial, DROPS), 0);
    assert_in_range(peak_queue(&trial), 50000 - 1081, 50000);
    trial_free(&trial);
}

/* Their packets arrive in step, so trimming only newcomers would starve the same one each time. */
TEST(senders_in_step_share_the_trims)
{
    struct trial trial = RUN_TO_END(.spec = "star:hosts=3", .traffic = "incast:senders=2,size=2MB",
                                    .settings = TRIMMING "cc=none");
    assert_true(trial.records[0].retransmits > COUNT(trial, TRIMS) / 4);
    assert_true(trial.records[1].retransmits > COUNT(trial, TRIMS) / 4);
    trial_free(&trial);
}

/* The headers of 40 senders would take three times the link. */
TEST(headers_leave_half_the_link_to_data)
{
    struct trial trial = RUN(.spec = "star:hosts=41", .traffic = "incast:senders=40,size=1MB",
                             .settings = TRIMMING "cc=none sack.range=1024 until=60us");
    int64_t trims = COUNT(trial, TRIMS), drops = COUNT(trial, BUFFER_DROPS);
    int64_t burst = 2 * trial.network.trim_queue / 82, half_rate = 59 * CW_US / (2 * 82 * 80);
    assert_true(drops > trims / 2);
    assert_near(trims - drops, burst + half_rate, 0.02);
    trial_free(&trial);
}

static cw_time with_fault(const char *settings)
{
    struct trial trial = RUN_TO_END(.spec = LEAF_SPINE, .settings = settings,
                                    FLOWS({ .bytes = 8000000, .dst = 15 }));
    cw_time fct = trial.records[0].fct;
    trial_free(&trial);
    return fct;
}

/* Alone and on sound links it takes 660 us. */
TEST(feedback_steers_around_a_bad_link)
{
#define DEAD " faults=link-down:link=16-20,at=50us,silent=on"
#define SLOW " faults=link-slow:link=16-20,at=0,rate=10G,silent=on"
    assert_true(with_fault(UET "lb=reps" DEAD) < 1000 * CW_US);
    assert_true(with_fault(UET "lb=spray" DEAD) > 5000 * CW_US);
    assert_true(with_fault(UET "lb=bitmap" SLOW) < with_fault(UET "lb=spray" SLOW));
}

TEST(trimming_is_refused_where_it_cannot_work)
{
#define STAR .spec = "star:hosts=2", .traffic = "permutation:size=1KB"
    REFUSED("set pfc=off", STAR, .settings = "trim=on recovery=sack");
    REFUSED("use --recovery sack", STAR, .settings = "trim=on pfc=off");
    REFUSED("mercury cannot", STAR, .settings = "trim=on pfc=off cc=mercury");
    REFUSED("set trim=off", STAR, .settings = TRIMMING "lb=cell");
    REFUSED("at least 1.082KB", STAR, .settings = TRIMMING "trim.queue=1KB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_flow_takes_its_closed_form_time_and_124_acks),
        cmocka_unit_test(each_trim_costs_one_retransmission_and_no_timeout),
        cmocka_unit_test(senders_in_step_share_the_trims),
        cmocka_unit_test(headers_leave_half_the_link_to_data),
        cmocka_unit_test(feedback_steers_around_a_bad_link),
        cmocka_unit_test(trimming_is_refused_where_it_cannot_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
