/* Help, mistakes, and the commands that run nothing. */
#include "report/page.h"
#include "support/program.h"

TEST(mistakes_get_a_suggestion)
{
    assert_exits("closwork", 2, "Usage: closwork");
    assert_exits("closwork rnu", 2, "did you mean 'run'");
    assert_exits("closwork --lb ecmp", 2, "a command comes first");
    assert_exits("closwork run --topolgy star", 2, "did you mean '--topology'");
    assert_exits("closwork run --seeds 3", 2, "'--seeds' (it belongs to sweep, collective)");
    assert_exits("closwork describe ecmp --json", 2, "no option '--json'; see");
    assert_exits("closwork collective all-reduce -g 1", 2, "no option '-g'; see");
    assert_exits("closwork collective all-reduce -b2K -e=1K", 2, "(-b) is larger");
    assert_exits("closwork describe lab", 2, "see `closwork lab --help`");
    assert_exits("closwork run --pfc off", 2, "--set pfc=VALUE");
    assert_exits("closwork run --lb", 2, "--lb needs a value");
    assert_exits("closwork run --out --json", 2, "--out needs a value");
    assert_exits("closwork run --json=yes", 2, "takes no value");
    assert_exits("closwork run --lb ecmp,hoper", 2, "did you mean 'hopper'");
    assert_exits("closwork run --lb ecmp,ECMP", 2, "listed twice");
    assert_exits("closwork run --lb ecmp, hopper", 2, "leave out the blank");
    assert_exits("closwork run --lb ,", 2, "no load balancer");
    assert_exits("closwork run --set pfc", 2, "not KEY=VALUE");
    assert_exits("closwork run --set ecn.kmn=1KB", 2, "did you mean 'ecn.kmin'");
    assert_exits("closwork run --set until=5", 2, "needs a unit");
    assert_exits("closwork run --threads 1000", 2, "--threads: 1000 is out of range");
    assert_exits("closwork run --mode fast --lb hopper", 2, "cannot represent hopper");
    assert_exits("closwork run --topology fat-tre:k=4", 2, "did you mean 'fat-tree'");
    assert_exits("closwork run --traffic allreduce:size=1MB", 2, "did you mean 'all-reduce'");
    assert_exits("closwork run --topology fat-tre", 2, "did you mean 'fat-tree'");
    assert_exits("closwork run --flows incast:senders=2", 2, "--traffic");
    assert_exits("closwork run a.yaml b.yaml", 2, "one argument too many");
    assert_exits("closwork run absent.yaml", 2, "absent.yaml");
    assert_exits("closwork topo", 2, "needs SPEC|FILE");
    assert_exits("closwork topo star --write xml", 2, "csv|ns3");
    assert_exits("closwork traffic rounds", 2, "wait for each other");
    assert_exits("closwork describe dcqnc", 2, "did you mean 'dcqcn'");
}

TEST(all_that_is_listed_is_described_within_the_width)
{
    assert_runs("set -e; { closwork --help; closwork list; closwork describe settings\n"
                "for name in $(closwork list | sed -n 's/^  \\([a-z][^ ]*\\).*/\\1/p'); do\n"
                "  closwork describe $name; done\n"
                "for command in run topo traffic list describe; do closwork $command --help; done\n"
                "} >all.txt");
    assert_string_equal(shell("grep -c Examples all.txt").out, "6\n");
    assert_string_equal(shell("grep '.\\{%d\\}' all.txt", PAGE_WIDTH + 1).out, "");
    assert_string_equal(shell("tr -d '\\n -~' <all.txt").out, "");
    assert_contains(shell("closwork describe pfc").out, "pfc.alpha");
    assert_contains(shell("closwork describe hopper.th_cong").out, "hopper.th_cong");
    assert_string_equal(shell("closwork --version").out, "closwork " CLOSWORK_VERSION "\n");
}

TEST(topo_gives_the_closed_forms)
{
    assert_runs("closwork topo fat-tree:k=4 --json >t.json");
    assert_int_equal(json_figure("t.json", "hosts"), 16);
    assert_int_equal(json_figure("t.json", "tiers"), 3);
    assert_int_equal(json_figure("t.json", "switches_by_tier.2"), 4);
    assert_int_equal(json_figure("t.json", "rates.0.links"), 48);
    assert_int_equal(json_figure("t.json", "longest_path_links"), 6);
    double rtt = 6 * (2000 + (1082 + 86) * 0.08);
    assert_near(json_figure("t.json", "base_rtt_ns"), rtt, 1e-9);
    assert_near(json_figure("t.json", "bdp_bytes"), rtt * 12.5, 1e-5);
    assert_contains(shell("closwork topo leaf-spine:spines=4").out, "oversubscription 4:1");
}

TEST(written_topologies_read_back)
{
    assert_runs("set -e; spec=leaf-spine:leaves=3,hosts=2,spine_rates=2.5G/400G,host_delay=1.5ns\n"
                "closwork topo $spec --json >spec.json\n"
                "for form in csv ns3; do closwork topo $spec --write $form >fabric\n"
                "  closwork topo fabric --json | cmp - spec.json\n"
                "  closwork topo fabric --write $form | cmp - fabric; done");
}

TEST(a_closed_or_full_output_is_handled)
{
    struct outcome outcome = shell("closwork traffic poisson:duration=1000s | head -n 1");
    assert_string_equal(outcome.out, "src,dst,bytes,start_ns\n");
    assert_string_equal(outcome.err, "");
    assert_exits("closwork list >/dev/full", 2, "No space left");
    assert_exits("closwork run --topology star --traffic permutation:size=1B >/dev/full", 2,
                 "No space left");
    assert_exits("closwork traffic poisson:duration=1000s >/dev/full", 2, "No space left");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_get_a_suggestion),
        cmocka_unit_test(all_that_is_listed_is_described_within_the_width),
        cmocka_unit_test(topo_gives_the_closed_forms),
        cmocka_unit_test(written_topologies_read_back),
        cmocka_unit_test(a_closed_or_full_output_is_handled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
