/* `closwork wcmp` with the real FRR and the real kernel. */
#include "support/live.h"

#define ON_LEAF "closwork lab exec lab 2 -- "
#define AGENT ON_LEAF "closwork wcmp $(cat lab/frr/2/wcmp.options) --set wcmp.period=200ms "
#define BRIEFLY ON_LEAF "closwork wcmp --dry-run --duration 1ms "
#define WEIGHTS ON_LEAF "ip route show 10.0.0.2 | grep -o 'p[12] weight [0-9]*' | sort | xargs"

static void await_weights(const char *weights)
{
    struct outcome outcome = shell("for i in $(seq 150); do seen=$(" WEIGHTS "); "
                                   "[ \"$seen\" = '%s' ] && break; sleep 0.1; done; echo $seen",
                                   weights);
    assert_contains(outcome.out, weights);
}

/* Uplinks of 30 and 70 Mb/s. The agent runs on one switch only. */
TEST(a_dry_run_changes_nothing_and_a_hung_agent_is_dropped)
{
    start_lab("--routing external --topology leaf-spine:leaves=2,spines=2,hosts=1");
    assert_runs("closwork lab fault lab link-slow:link=2-4,rate=30M && closwork lab fault lab "
                "link-slow:link=2-5,rate=70M");
    assert_runs("closwork lab bgp lab");
    assert_exits("closwork lab bgp lab", 2, "FRR already runs here");
    assert_runs(AGENT "--dry-run --duration 20s >log & echo $! >pid; for i in $(seq 150); do "
                      "grep -q 'p1=3 p2=7' log && exit; sleep 0.1; done; exit 1");
    assert_contains(shell("sleep 0.5; " WEIGHTS "; kill $(cat pid)").out,
                    "p1 weight 1 p2 weight 1");

    assert_runs(AGENT "--duration 40s >log & echo $! >pid");
    await_weights("p1 weight 30 p2 weight 70");
    assert_runs("kill -STOP $(cat pid)");
    await_weights("p1 weight 1 p2 weight 1");
    assert_runs("kill -KILL $(cat pid)");
}

/* Only the spines run agents, so FRR alone turns their Link Bandwidth into the leaf's weights. */
TEST(a_router_without_an_agent_follows_the_transitive_community)
{
    start_lab("--routing external --topology leaf-spine:leaves=2,spines=2,hosts=1");
    assert_runs(
        "closwork lab fault lab link-slow:link=4-3,rate=25M && closwork lab fault lab "
        "link-slow:link=5-3,rate=50M && "
        "closwork lab bgp lab && for node in 4 5; do closwork lab exec lab $node -- closwork "
        "wcmp $(cat lab/frr/$node/wcmp.options) --transitive --duration 20s >log & done");
    await_weights("p1 weight 33 p2 weight 66");
}

TEST(mistakes_are_refused_with_their_cause)
{
    start_lab("--topology leaf-spine:leaves=2,spines=1,hosts=1");
    assert_exits("closwork lab bgp lab", 2, "--routing external");
    assert_exits(ON_LEAF "closwork wcmp", 2, "give FRR's address");
    assert_exits(ON_LEAF "closwork wcmp --router 127.0.0.1", 2, "give another address");
    assert_exits(ON_LEAF "closwork wcmp --router 198.18.0.2", 2, "not an address of this machine");
    assert_exits(ON_LEAF "closwork wcmp --router 198.18.0.1 --timeout 1ms", 2, "the package frr");
    assert_exits(BRIEFLY "--links p0,p7", 2, "no interface p7");
    assert_exits(BRIEFLY "--links p0 --downlinks p0", 2, "named twice");
    assert_exits(BRIEFLY "--set pfc=off", 2, "no setting of the agent");
    assert_exits(BRIEFLY "--set wcmp.perod=1s", 2, "wcmp.period");
    assert_exits(BRIEFLY "--set wcmp.period=1ms", 2, "raise wcmp.period");
}

int main(void)
{
    need_frr();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_dry_run_changes_nothing_and_a_hung_agent_is_dropped, stop_lab),
        cmocka_unit_test_teardown(a_router_without_an_agent_follows_the_transitive_community,
                                  stop_lab),
        cmocka_unit_test_teardown(mistakes_are_refused_with_their_cause, stop_lab),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
