/* The parts that the load balancers in switches share, without a switch. */
#include "scheme/lb/conweave/table.h"
#include "scheme/lb/flowlets.h"
#include "scheme/lb/least.h"
#include "support/rig.h"

static const uint16_t ports[] = { 0, 1, 2, 3, 4, 5, 6, 7 };

static uint16_t follow(struct cw_packet *packet, uint32_t n_hops)
{
    return path_follow(packet, &(struct cw_next_hops){ ports, n_hops });
}

TEST(a_path_number_names_one_path_for_every_flow)
{
    const struct route route = { .n_paths = 15, .n_spare = N_PATH_NUMBERS / 15 - 1 };
    struct cw_random random = { 1 };
    for (uint32_t path = 0; path < 300; path++) {
        struct cw_packet packet = { 0 };
        path_write(&packet, &route, path, path ? cw_random_bits(&random) : UINT64_MAX);
        assert_int_equal(follow(&packet, 3), path % 3);
        assert_int_equal(follow(&packet, 1), 0);
        assert_int_equal(follow(&packet, 5), path / 3 % 5);
        assert_int_equal(path_of(&packet), path % 15);
    }
}

TEST(branches_that_were_not_counted_share_the_flows)
{
    const struct route route = { .n_paths = 4, .n_spare = N_PATH_NUMBERS / 4 - 1 };
    int flows[3] = { 0 };
    for (uint16_t sport = 0; sport < 9000; sport++) {
        struct cw_packet packet = { 0 };
        path_write(&packet, &route, 2, flow_key(1, 2, sport, 4791, 0));
        assert_int_equal(follow(&packet, 4), 2);
        flows[follow(&packet, 3)]++;
    }
    for (int i = 0; i < 3; i++)
        assert_near(flows[i], 3000, 0.05);
}

TEST(a_flowlet_ends_only_after_more_than_the_gap)
{
    int64_t counters[CW_MAX_COUNTERS] = { 0 };
    struct cw_self self = { .counters = counters };
    struct flowlet flowlet = { 0 };
    assert_int_equal(flowlet_note(&self, &flowlet, 7, CW_US), FLOWLET_OF_NEW_FLOW);
    self.now += CW_US;
    assert_int_equal(flowlet_note(&self, &flowlet, 7, CW_US), FLOWLET_GOES_ON);
    self.now += CW_US;
    assert_int_equal(flowlet_note(&self, &flowlet, 8, CW_US), FLOWLET_GOES_ON);
    assert_int_equal(counters[FLOWLET_COLLISIONS], 1);
    self.now += CW_US + 1;
    assert_int_equal(flowlet_note(&self, &flowlet, 7, CW_US), FLOWLET_AFTER_PAUSE);
}

TEST(an_entry_is_taken_only_near_the_end_of_its_lease)
{
    struct lease entries[24] = { 0 };
    const struct table table = { (char *)entries, 24, sizeof entries[0] };
    cw_time ends_at[40] = { 0 };
    struct cw_random random = { 2 };
    int n_refused = 0;
    for (cw_time now = 0; now < 20000; now++) {
        uint32_t flow = cw_random_below(&random, 40);
        struct lease *lease = table_claim(&table, cw_mix64(flow + 1), now, 10);
        if (ends_at[flow] > now + 10)
            assert_true(lease && lease->ends_at == ends_at[flow]);
        if (lease)
            lease->ends_at = ends_at[flow] = now + cw_random_below(&random, 100);
        n_refused += !lease;
    }
    assert_in_range(n_refused, 1, 5000);
}

static int64_t listed_cost(const struct cw_self *self, struct cw_switch *sw, uint16_t port)
{
    (void)sw;
    return ((const int64_t *)self->config)[port];
}

TEST(the_cheapest_ports_are_equally_likely)
{
    for (int64_t least = 0; least < 2; least++) {
        const int64_t costs[] = { 5, 2, 3, least, least, 9, 4, least };
        struct cw_switch sw = { .random = { 3 } };
        int picks[8] = { 0 };
        for (int i = 0; i < 30000; i++)
            picks[cheapest_port(&(struct cw_self){ .config = costs }, &sw,
                                &(struct cw_next_hops){ ports, 8 }, listed_cost)]++;
        for (int i = 0; i < 8; i++)
            assert_near(picks[i], costs[i] == least ? 10000 : 0, 0.03);
    }
}

TEST(timers_follow_the_round_trip_and_the_tiers)
{
    struct rig rig;
    struct cw_error err;
    struct cw_network network = rig_network();
    network.max_links = 4;
    assert_ok(rig_try_open(&rig, network, "lb=conweave", &err));
    assert_string_equal(rig_setting(&rig, "conweave.flush"), "16us");
    assert_string_equal(rig_setting(&rig, "conweave.expiry"), "288us");
    rig_close(&rig);

    network.max_links = 6;
    network.lossless = true;
    assert_ok(rig_try_open(&rig, network, "lb=conweave conweave.wait=900us", &err));
    assert_string_equal(rig_setting(&rig, "conweave.flush"), "40us");
    assert_string_equal(rig_setting(&rig, "conweave.expiry"), "944us");
    rig_close(&rig);
}

TEST(what_cannot_work_is_refused)
{
    static const char *const refusals[][2] = { { "lb=conga", "each host must be on one switch" },
                                               { "lb=conweave", "each host must be on one switch" },
                                               { "lb=adaptive recovery=gbn", "--recovery irn" } };
    struct cw_network network = rig_network();
    network.multi_homed = true;
    for (size_t i = 0; i < sizeof refusals / sizeof refusals[0]; i++) {
        struct rig rig;
        struct cw_error err;
        assert_refused(rig_try_open(&rig, network, refusals[i][0], &err), refusals[i][1]);
        rig_close(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_path_number_names_one_path_for_every_flow),
        cmocka_unit_test(branches_that_were_not_counted_share_the_flows),
        cmocka_unit_test(a_flowlet_ends_only_after_more_than_the_gap),
        cmocka_unit_test(an_entry_is_taken_only_near_the_end_of_its_lease),
        cmocka_unit_test(the_cheapest_ports_are_equally_likely),
        cmocka_unit_test(timers_follow_the_round_trip_and_the_tiers),
        cmocka_unit_test(what_cannot_work_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
