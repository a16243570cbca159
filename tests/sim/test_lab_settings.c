/* nic.reaction_delay and switch.cell, against closed forms. */
#include "runs.h"

#define TWO_TO_ONE(size)                                                                           \
    .spec = "star:hosts=3",                                                                        \
    FLOWS({ .bytes = (size), .src = 1 }, { .id = 1, .bytes = (size), .src = 2 })
/* The switch's port to host 0. */
#define BOTTLENECK(trial) ((trial).result.ports[3])
/* 1,082 bytes take 6 cells of 208. */
#define CELL_RATIO (1248.0 / 1082)

static cw_time first_cut(const struct trial *trial)
{
    for (const struct trace_event *event = trial->events; event < trial->events + trial->n_events;
         event++)
        if (event->metric == TRACE_RATE && event->value < 100 * GIGABIT)
            return event->time;
    return CW_NEVER;
}

TEST(a_slow_nic_cuts_its_rate_that_much_later)
{
#define STEP "ecn.kmin=20KB ecn.kmax=20KB trace.flows=0-1 "
    struct trial prompt = RUN_TO_END(TWO_TO_ONE(500000), .records = true, .settings = STEP);
    struct trial slow =
        RUN_TO_END(TWO_TO_ONE(500000), .records = true, .settings = STEP "nic.reaction_delay=5us");
    assert_near(first_cut(&slow) - first_cut(&prompt), 5 * CW_US, 0.02);
    trial_free(&prompt);
    trial_free(&slow);
}

TEST(a_slow_nic_obeys_a_pause_that_much_later_and_the_headroom_covers_it)
{
#define STORM "cc=none recovery=gbn pfc.alpha=1/200 faults=pause-storm:host=0,at=0,for=200us "
    struct trial prompt =
        RUN_TO_END(.spec = "star:hosts=3", FLOWS({ .bytes = 500000, .src = 1 }), .settings = STORM);
    struct trial slow = RUN_TO_END(.spec = "star:hosts=3", FLOWS({ .bytes = 500000, .src = 1 }),
                                   .settings = STORM "nic.reaction_delay=8us");
    assert_near(BOTTLENECK(slow).peak_queue - BOTTLENECK(prompt).peak_queue, 100000, 0.02);
    assert_int_equal(COUNT(slow, DROPS), 0);
    trial_free(&prompt);
    trial_free(&slow);
    REFUSED("compat.cnp_in_ack=off", TWO_TO_ONE(1),
            .settings = "nic.reaction_delay=1us compat.cnp_in_ack=on");
}

/* With alpha 1, a lone queue gets half of the buffer. */
TEST(cells_fill_the_buffer_sooner)
{
    struct trial trial = RUN_TO_END(
        TWO_TO_ONE(500000), .settings = "cc=none pfc=off switch.buffer=100KB switch.cell=208B");
    assert_true(COUNT(trial, BUFFER_DROPS) > 0);
    assert_near(BOTTLENECK(trial).peak_queue, 50000 / CELL_RATIO, 0.01);
    trial_free(&trial);
}

TEST(ecn_counts_cells)
{
#define UNCHECKED "cc=none recovery=gbn "
    struct trial cells =
        RUN_TO_END(TWO_TO_ONE(50000),
                   .settings = UNCHECKED "ecn.kmin=24960B ecn.kmax=24960B switch.cell=208B");
    struct trial bytes =
        RUN_TO_END(TWO_TO_ONE(50000), .settings = UNCHECKED "ecn.kmin=21640B ecn.kmax=21640B");
    assert_in_range(COUNT(bytes, ECN_MARKS), 1, 99);
    assert_null(trial_difference(&cells, &bytes));
    trial_free(&cells);
    trial_free(&bytes);
}

/* Each packet is one byte over a cell, and so takes almost twice its size. */
TEST(the_headroom_holds_the_worst_packets)
{
    struct trial trial =
        RUN_TO_END(.spec = "star:hosts=17", .traffic = "incast:senders=16,size=200KB",
                   .settings = UNCHECKED
                   "packet.payload=175B switch.cell=256B pfc.alpha=64 switch.buffer=2MB");
    assert_true(COUNT(trial, PFC_PAUSES) > 0);
    assert_int_equal(COUNT(trial, PFC_PAUSES), COUNT(trial, PFC_RESUMES));
    assert_int_equal(COUNT(trial, DROPS), 0);
    trial_free(&trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_nic_cuts_its_rate_that_much_later),
        cmocka_unit_test(a_slow_nic_obeys_a_pause_that_much_later_and_the_headroom_covers_it),
        cmocka_unit_test(cells_fill_the_buffer_sooner),
        cmocka_unit_test(ecn_counts_cells),
        cmocka_unit_test(the_headroom_holds_the_worst_packets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
