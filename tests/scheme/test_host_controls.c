/* RHCC's and hostCC's rules, fed with samples and no simulator. */
#include "base/param.h"
#include "closwork/host.h"
#include "support/check.h"

#define GIGABIT INT64_C(1000000000)

extern const struct cw_scheme host_rhcc, host_hostcc;

struct bench {
    const struct cw_host_ops *ops;
    max_align_t config[16], state[16];
    int64_t counters[CW_MAX_COUNTERS];
    cw_time timer, last_seen[4];
    struct cw_self self;
    struct cw_host host;
};

static void open_bench(struct bench *bench, const struct cw_scheme *scheme)
{
    struct cw_error err;
    struct cw_network network = { .host_rate = 100 * GIGABIT,
                                  .host_credits = 5888,
                                  .payload = 1000 };
    *bench = (struct bench){ .ops = &scheme->in_host,
                             .timer = CW_NEVER,
                             .host = { .line_rate = 100 * GIGABIT, .cpu_share = 1 } };
    bench->self = (struct cw_self){ .config = bench->config,
                                    .state = bench->state,
                                    .counters = bench->counters,
                                    .timer = &bench->timer,
                                    .now = CW_US };
    assert_true(scheme->config_size <= sizeof bench->config);
    assert_ok(params_reset(scheme->params, bench->config, &err));
    assert_ok(scheme->configure(bench->config, &network, &err));
    assert_true(bench->ops->state_size(bench->config) <= sizeof bench->state);
}

/* Each sample follows a packet of each flow. True if the last packet was marked. */
static bool feed(struct bench *bench, int n_samples, int n_flows, double occupancy, double gbps)
{
    struct cw_packet packet = { 0 };
    for (int i = 0; i < n_samples; i++) {
        bench->self.now++;
        for (int flow = 0; flow < n_flows; flow++) {
            packet.flags = 0;
            bench->ops->on_packet(&bench->self, &bench->host, &packet, bench->last_seen[flow]);
            bench->last_seen[flow] = bench->self.now;
        }
        bench->self.now = bench->timer;
        bench->timer = CW_NEVER;
        bench->host.occupancy = occupancy;
        bench->host.drain_rate = gbps * 1e9;
        bench->ops->on_timer(&bench->self, &bench->host);
    }
    return packet.flags & CW_FLAG_MARKED;
}

TEST(rhcc_throttles_at_the_eleventh_full_sample)
{
    struct bench bench;
    open_bench(&bench, &host_rhcc);
    feed(&bench, 200, 1, 64, 50);
    feed(&bench, 10, 1, 92, 50);
    assert_true(bench.host.cpu_share == 1);
    feed(&bench, 1, 1, 92, 50);
    assert_true(bench.host.cpu_share == 0.8);
    bench.host.throttling = true;
    feed(&bench, 20, 1, 92, 50);
    assert_true(bench.host.cpu_share == 0.8);
    bench.host.throttling = false;
    feed(&bench, 20, 1, 92, 50);
    assert_true(bench.host.cpu_share == 0.2);

    /* The average falls under 72 at the fourth sample of 40. */
    feed(&bench, 150, 1, 40, 50);
    assert_true(bench.host.cpu_share == 0.2);
    feed(&bench, 3, 1, 40, 50);
    assert_true(bench.host.cpu_share == 0.4);
}

TEST(rhcc_leaves_the_cpu_alone_while_the_nic_has_its_rate)
{
    struct bench bench;
    open_bench(&bench, &host_rhcc);
    feed(&bench, 100, 1, 64, 96);
    feed(&bench, 100, 1, 92, 96);
    assert_true(bench.host.cpu_share == 1);
}

TEST(rhcc_shares_what_was_drained_among_the_active_flows)
{
    struct bench bench;
    open_bench(&bench, &host_rhcc);
    bench.host.buffered = 32000;
    feed(&bench, 8, 4, 60, 52);
    assert_near(bench.host.flow_rate, 10.35e9, 1e-9);
    bench.host.buffered = 0;
    feed(&bench, 8, 4, 60, 52);
    assert_near(bench.host.flow_rate, 11.6e9, 1e-9);

    bench.host.buffered = 32000;
    feed(&bench, 24, 1, 60, 52);
    assert_near(bench.host.flow_rate, 10.35e9, 1e-9);
    feed(&bench, 8, 1, 60, 52);
    assert_near(bench.host.flow_rate, 41.4e9, 1e-9);
    bench.host.buffered = 500000;
    feed(&bench, 8, 1, 60, 52);
    assert_int_equal(bench.host.flow_rate, GIGABIT / 10);
}

TEST(hostcc_has_four_regimes)
{
    struct bench bench;
    open_bench(&bench, &host_hostcc);
    assert_true(feed(&bench, 30, 1, 92, 50));
    assert_true(bench.host.cpu_share == 0);
    assert_false(feed(&bench, 1000, 1, 60, 50));
    assert_true(bench.host.cpu_share == 0);

    /* The average rate goes from 49 past 84 Gb/s in 296 samples. */
    feed(&bench, 290, 1, 60, 100);
    assert_true(bench.host.cpu_share == 0);
    feed(&bench, 150, 1, 60, 100);
    assert_true(bench.host.cpu_share == 0.4);
    feed(&bench, 10, 1, 60, 100);
    assert_true(bench.host.cpu_share == 0.6);
    assert_true(feed(&bench, 1000, 1, 80, 100));
    assert_true(bench.host.cpu_share == 0.6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rhcc_throttles_at_the_eleventh_full_sample),
        cmocka_unit_test(rhcc_leaves_the_cpu_alone_while_the_nic_has_its_rate),
        cmocka_unit_test(rhcc_shares_what_was_drained_among_the_active_flows),
        cmocka_unit_test(hostcc_has_four_regimes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
