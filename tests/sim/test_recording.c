#include "sim/runs.h"

static size_t count_events(const struct trial *trial, enum trace_metric metric, int64_t *largest)
{
    size_t count = 0;
    *largest = 0;
    for (size_t i = 0; i < trial->n_events; i++) {
        assert_true(i == 0 || trial->events[i - 1].time <= trial->events[i].time);
        if (trial->events[i].metric == metric) {
            count++;
            *largest = cw_max(*largest, trial->events[i].value);
        }
    }
    return count;
}

TEST(a_trace_has_each_rtt_of_the_chosen_flow_and_the_rate_of_the_link)
{
    struct trial trial = RUN_TO_END(.spec = "star:hosts=4", .records = true,
                                    .settings = "trace.flows=1 trace.links=4-3 trace.interval=10us",
                                    FLOWS({ .id = 0, .src = 0, .dst = 1, .bytes = 50000 },
                                          { .id = 1, .src = 2, .dst = 3, .bytes = 700000 }));
    int64_t largest;
    assert_int_equal(count_events(&trial, TRACE_RTT, &largest), 700);
    assert_int_equal(largest, trial.network.base_rtt);
    assert_int_equal(count_events(&trial, TRACE_RATE, &largest), 1);
    assert_int_equal(count_events(&trial, TRACE_END, &largest), 1);
    count_events(&trial, TRACE_LINK_RATE, &largest);
    assert_near(largest, 100 * GIGABIT, 0.01);
    trial_free(&trial);
    REFUSED("trace.flows", .spec = "star:hosts=2", .traffic = "permutation",
            .settings = "trace.flows=5-3");
}

TEST(a_timeline_is_short_and_even_and_adds_up)
{
    struct trial trial = RUN_TO_END(.spec = "star:hosts=4", .records = true, .settings = "cc=none",
                                    .traffic = "incast:senders=3,size=4MB,start=2s");
    const struct timeline *timeline = trial.result.timeline;
    assert_in_range(timeline->count, MAX_TIMELINE_SAMPLES / 2, MAX_TIMELINE_SAMPLES + 1);
    cw_time step = timeline->samples[1].time - 2 * CW_SECOND;
    for (size_t i = 0; i + 1 < timeline->count; i++)
        assert_int_equal(timeline->samples[i].time, 2 * CW_SECOND + (cw_time)i * step);
    assert_int_equal(timeline->samples[timeline->count - 1].bytes_delivered, 12000000);
    const struct port_totals *last = &timeline->ports[(timeline->count - 1) * trial.n_ports];
    assert_int_equal(last[4].bytes, trial.result.ports[4].bytes);
    assert_int_equal(timeline->collisions[4].n_flows, 3);
    assert_int_equal(timeline->collisions[5].n_flows, 0);
    trial_free(&trial);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_trace_has_each_rtt_of_the_chosen_flow_and_the_rate_of_the_link),
        cmocka_unit_test(a_timeline_is_short_and_even_and_adds_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
