/* Fair shares against their definition, and the meter against senders whose rates are known. */
#include <math.h>

#include "runs.h"
#include "sim/record/fair_shares.h"

#define N_LINKS 8
#define N_CLAIMS 12

/* Rates are max-min fair if they fit, and each is the highest on some link that is full. */
TEST(every_share_has_a_bottleneck)
{
    struct cw_random random = { 1 };
    struct shared_link links[N_LINKS] = { 0 };
    for (int round = 0; round < 500; round++) {
        struct claim claims[N_CLAIMS] = { 0 };
        double capacities[N_LINKS], sums[N_LINKS] = { 0 }, highest[N_LINKS] = { 0 };
        for (uint32_t link = 0; link < N_LINKS; link++) {
            links[link].left = capacities[link] = 25e9 * (1 + cw_random_below(&random, 4));
            for (struct claim *claim = claims; claim < claims + N_CLAIMS; claim++)
                if (cw_random_below(&random, 4) == 0)
                    claim->links[claim->n_links++] = link;
        }
        share_fairly(claims, N_CLAIMS, links);
        for (const struct claim *claim = claims; claim < claims + N_CLAIMS; claim++) {
            for (const uint32_t *link = claim->links; link < claim->links + claim->n_links;
                 link++) {
                sums[*link] += claim->rate;
                highest[*link] = fmax(highest[*link], claim->rate);
            }
        }
        for (const struct claim *claim = claims; claim < claims + N_CLAIMS; claim++) {
            bool is_bound = !claim->n_links && claim->rate == 0;
            for (const uint32_t *link = claim->links; link < claim->links + claim->n_links;
                 link++) {
                assert_true(sums[*link] < capacities[*link] + 1e3);
                is_bound |=
                    sums[*link] > capacities[*link] - 1e3 && claim->rate > highest[*link] - 1e3;
            }
            assert_true(is_bound);
        }
    }
}

/* For its first millisecond a flow sends at a tenth of the line rate per 10 MB that it has. */
static void uneven_on_message(const struct cw_self *self, struct cw_qp *qp, int64_t bytes)
{
    qp->rate = bytes * 1000;
    *self->timer = self->now + CW_MS;
}

static void uneven_on_timer(const struct cw_self *self, struct cw_qp *qp)
{
    (void)self;
    qp->rate = 48 * GIGABIT;
}

static const struct cw_scheme uneven = {
    .abi = CW_SCHEME_ABI,
    .name = "uneven",
    .role = CW_ROLE_CC,
    .summary = "",
    .sender = { .on_message = uneven_on_message, .on_timer = uneven_on_timer },
};

static struct trial run_uneven(const char *settings)
{
    const struct cw_scheme *added[] = { &uneven };
    return RUN(.spec = "star:hosts=3", .catalog = { added, 1 }, .settings = settings,
               .records = true,
               FLOWS({ .id = 0, .bytes = 20000000, .src = 1 },
                     { .id = 1, .bytes = 60000000, .src = 2 }));
}

TEST(known_rates_give_their_index_and_time)
{
    struct trial trial = run_uneven("cc=uneven until=2ms fairness.interval=50us");
    const struct fairness *fairness = &trial.result.timeline->fairness;
    /* 20 and 60 Gb/s give 80^2 / (2 x 4000), and then 48 and 48 give 1. */
    assert_near(fairness->jain_index, (0.8 + 1) / 2, 0.01);
    assert_near((double)fairness->all.delivered / fairness->all.due, (0.8 + 0.96) / 2, 0.01);
    assert_int_equal(fairness->after_joins.converged, 1);
    assert_int_equal(fairness->after_joins.time, 1050 * CW_US);
    trial_free(&trial);

    trial = run_uneven("cc=uneven until=2ms fairness.tolerance=3%");
    fairness = &trial.result.timeline->fairness;
    assert_int_equal(fairness->after_joins.converged, 0);
    assert_int_equal(fairness->after_joins.time, 2 * CW_MS);
    trial_free(&trial);
}

TEST(a_flow_left_alone_is_due_the_whole_link)
{
    struct trial trial = run_uneven("cc=uneven");
    const struct fairness *fairness = &trial.result.timeline->fairness;
    assert_int_equal(fairness->after_leaves.count, 1);
    assert_int_equal(fairness->after_leaves.converged, 0);
    assert_near(fairness->after_leaves.time, trial.records[1].fct - trial.records[0].fct, 0.001);
    trial_free(&trial);
}

TEST(flows_with_different_bottlenecks_have_different_shares)
{
    struct trial trial =
        RUN(.spec = "star:hosts=6", .settings = "cc=swift until=1ms", .records = true,
            FLOWS({ .id = 0, .bytes = 1000000000, .src = 1 },
                  { .id = 1, .bytes = 1000000000, .src = 2 },
                  { .id = 2, .bytes = 1000000000, .src = 3 },
                  { .id = 3, .bytes = 1000000000, .src = 4, .dst = 5 }));
    const struct timeline *timeline = trial.result.timeline;
    const struct flow_totals *flows = timeline->samples[timeline->count - 1].fairness.flows;
    assert_near(flows[0].due, 1000.0 * CW_MS / PACKET_TIME / 3, 1e-6);
    assert_near(flows[3].due, 1000.0 * CW_MS / PACKET_TIME, 1e-6);
    assert_true(timeline->fairness.jain_index > 0.99);
    trial_free(&trial);
}

TEST(many_flows_are_measured_only_on_request)
{
    static const char *const settings[] = { "", "fairness=on" };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++) {
        struct trial trial = RUN(.spec = "star:hosts=65", .traffic = "permutation:size=1KB",
                                 .settings = settings[i], .records = true);
        assert_int_equal(trial.result.timeline->fairness.measured, i);
        trial_free(&trial);
    }
    REFUSED("over the limit of 1024", .spec = "star:hosts=1025", .traffic = "permutation",
            .settings = "fairness=on");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_share_has_a_bottleneck),
        cmocka_unit_test(known_rates_give_their_index_and_time),
        cmocka_unit_test(a_flow_left_alone_is_due_the_whole_link),
        cmocka_unit_test(flows_with_different_bottlenecks_have_different_shares),
        cmocka_unit_test(many_flows_are_measured_only_on_request),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
