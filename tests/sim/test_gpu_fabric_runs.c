#include "sim/runs.h"

static const struct {
    const char *spec;
    bool is_multi_homed;
} fabrics[] = {
    { "rail:servers=4,leaf_servers=2,gpus_per_server=4", false },
    { "multi-plane:servers=4,leaf_servers=2,gpus_per_server=2", true },
    { "dual-homed:servers=4,leaf_servers=2,gpus_per_server=2", true },
    { "meta-24k:pods=2,racks=2,gpus_per_server=2", false },
    { "alibaba-hpn:pods=2,segments=2,leaf_servers=2,gpus_per_server=2", true },
    { "dgx-superpod:servers=8,leaf_servers=2,gpus_per_server=2", false },
};

TEST(balancers_finish_every_flow_or_say_why_not)
{
    static const struct {
        const char *setting, *refusal_if_multi_homed;
    } balancers[] = {
        { "lb=ecmp", NULL },
        { "lb=hopper", NULL },
        { "lb=rps", NULL },
        { "lb=drill", NULL },
        { "lb=letflow", NULL },
        { "lb=adaptive", NULL },
        { "lb=conga", "each host must be on one switch" },
        { "lb=conweave", "each host must be on one switch" },
        { "lb=cell", "linked to several nodes" },
    };
    for (size_t f = 0; f < ARRAY_COUNT(fabrics); f++) {
        for (size_t b = 0; b < ARRAY_COUNT(balancers); b++) {
            struct trial_setup setup = { .spec = fabrics[f].spec,
                                         .traffic = "permutation:size=100KB",
                                         .settings = balancers[b].setting };
            if (fabrics[f].is_multi_homed && balancers[b].refusal_if_multi_homed) {
                expect_refusal(balancers[b].refusal_if_multi_homed, &setup);
                continue;
            }
            struct trial trial = run_to_end(&setup);
            assert_true(trial.n_finished >= 8);
            trial_free(&trial);
        }
    }
}

/* One port would need 16 x 100 KB / 200G = 64 us for the payload alone. */
TEST(a_host_spreads_its_flows_over_both_ports)
{
    struct flow flows[16];
    for (size_t i = 0; i < ARRAY_COUNT(flows); i++)
        flows[i] = (struct flow){ .id = i, .src = 0, .dst = 7, .bytes = 100000 };
    struct trial trial =
        RUN_TO_END(.spec = fabrics[1].spec, .flows = flows, .n_flows = 16, .settings = "cc=none");
    assert_in_range(trial_longest_fct(&trial), 32 * CW_US, 63 * CW_US);
    trial_free(&trial);
}

TEST(without_spines_flows_stay_on_their_rail)
{
    const char *spec = "rail:servers=2,spines=0";
    struct trial trial = RUN_TO_END(.spec = spec, FLOWS({ .src = 1, .dst = 9, .bytes = 10000 }));
    trial_free(&trial);
    REFUSED("cannot reach", .spec = spec, .traffic = "permutation:size=1KB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(balancers_finish_every_flow_or_say_why_not),
        cmocka_unit_test(a_host_spreads_its_flows_over_both_ports),
        cmocka_unit_test(without_spines_flows_stay_on_their_rail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
