/* Transfers through a lab's kernel switches, and onto a full disk. */
#include "support/live.h"
#include "support/transfer.h"

/* Host 0 sends to host 2, through spine 6 or 7. */
#define FABRIC(rates)                                                                              \
    "--topology leaf-spine:leaves=2,hosts=2,rate=100M,spine_rates=" rates " --mtu 1500"
#define SEND "closwork lab exec lab 0 -- closwork send data --to 10.0.0.3 --json > sent.json "
#define ARRIVES " && cmp data inbox/data && rm inbox/data"

static void start_receiver(const char *fabric)
{
    start_lab(fabric);
    temp_folder("inbox");
    temp_file("said", "");
    assert_runs("closwork lab exec lab 2 -- closwork recv inbox --listen 10.0.0.3 > said 2>&1 &");
    assert_soon("test -s said");
}

static unsigned port_through(int src, int spine)
{
    assert_int_equal(
        shell("closwork path %d 2 --via %d --scenario lab/scenario.yaml --json > path.json", src,
              spine)
            .status,
        0);
    return (unsigned)json_figure("path.json", "paths.0.sport");
}

/* By the kernel's count. */
static double bytes_through(int spine)
{
    assert_int_equal(shell("echo [$(closwork lab exec lab %d -- cat "
                           "/sys/class/net/p1/statistics/tx_bytes)] > count.json",
                           spine)
                         .status,
                     0);
    return json_figure("count.json", "0");
}

/* Sends with these options, and returns the share of the bytes that crossed spine 6. */
static double share_of_first_spine(const char *options, unsigned port)
{
    double first = bytes_through(6), second = bytes_through(7);
    struct outcome outcome = shell("sport=%u; " SEND "%s" ARRIVES, port, options);
    if (outcome.status)
        fail_msg("%s", outcome.err);
    first = bytes_through(6) - first;
    return first / (first + bytes_through(7) - second);
}

/* The thresholds leave room for a busy machine. */
TEST(a_moving_flow_leaves_a_slow_or_dead_path)
{
    start_receiver(FABRIC("100M/1M"));
    random_file("data", 500000);
    unsigned slow = port_through(0, 7);
    assert_true(
        share_of_first_spine("--sport $sport --lab lab --lb hopper --set hopper.chunk=50KB --set "
                             "hopper.ports=profiled --set hopper.base_rtt=20ms --min-rto 1s",
                             slow) > 0.5);
    assert_true(json_figure("sent.json", "schemes.lb.counters.moves") >= 1);
    assert_runs("closwork lab fault lab link-down:link=4-7 --one-way && closwork lab fault lab "
                "switch-loss:switch=6,loss=1%");
    random_file("data", 100000);
    assert_true(share_of_first_spine("--sport $sport --lb plb --seed 1 --min-rto 10ms", slow) >
                0.99);
    assert_true(json_figure("sent.json", "schemes.lb.counters.timeout_moves") >= 1);
}

TEST(steered_ports_take_their_paths_and_marks_are_echoed)
{
    start_receiver(FABRIC("100M/100M"));
    random_file("data", 490000);
    temp_file("flows.csv", "src,dst,bytes,start_ns,qp\n0,2,1000000,0,1\n0,2,1000000,0,2\n");
    assert_runs("closwork steer lab/scenario.yaml --flows flows.csv > ports.csv");
    double share = share_of_first_spine("--lab lab --ports ports.csv --qp 2", 0);
    bool is_planned_first = shell("grep '^0,2,2,.* 6 ' ports.csv").status == 0;
    assert_true(is_planned_first ? share > 0.9 : share < 0.1);
    assert_int_equal(json_figure("sent.json", "ecn_marks"), 0);
    assert_exits(SEND "--lab lab --ports ports.csv --qp 3", 2, "no row");

    temp_file("marks.nft", "table ip marks {\n chain passing {\n type filter hook forward priority "
                           "0\n ip dscp 26 ip ecn ect0 ip ecn set ce\n }\n}\n");
    assert_runs("closwork lab exec lab 4 -- nft -f marks.nft");
    assert_runs(
        SEND "--dscp 26 --lb flowbender --set flowbender.signal=ecn --set flowbender.chunk=100KB "
             "--cc none --min-rto 2s" ARRIVES);
    assert_true(json_figure("sent.json", "ecn_marks") >= 300 &&
                json_figure("sent.json", "schemes.lb.counters.moves") == 5);
}

TEST(mors_avoids_the_spine_whose_counters_show_other_traffic)
{
    start_receiver(FABRIC("20M/20M"));
    random_file("data", 1000000);
    random_file("other", 20000000);
    assert_int_equal(shell(SHELL_AWAIT_BYTES
                           "closwork lab exec lab 1 -- closwork send other --to 10.0.0.3 --sport "
                           "%u --set nic.bdp=30KB > /dev/null 2>&1 & await_bytes $! 250000",
                           port_through(1, 7))
                         .status,
                     0);
    double before = bytes_through(6);
    assert_int_equal(shell(SEND "--lab lab --lb mors --burst 100KB --gap 50ms --set "
                                "mors.min_bytes=50KB --set nic.bdp=30KB --sport %u" ARRIVES,
                           port_through(0, 7))
                         .status,
                     0);
    assert_true(json_figure("sent.json", "schemes.lb.counters.moves") >= 1);
    assert_true(bytes_through(6) - before > 500000);
}

/* The second disk has room when the transfer begins. */
TEST(a_full_disk_ends_in_a_message_and_no_file)
{
    random_file("data", 3000000);
    temp_folder("disk");
    temp_file(
        "full.sh", SHELL_AWAIT_BYTES
        "ip link set lo up && mount -t tmpfs -o size=$1 none disk || exit\n"
        "closwork recv disk --listen 127.0.0.1 --count 1 & recv=$!\n"
        "for i in $(seq 2000); do ss -Hlun | grep -q . && break; sleep 0.01; done\n"
        "closwork send data --to 127.0.0.1 --rate 10M & send=$!\n"
        "test $1 = 1m || { await_bytes $recv 200000; cat /dev/zero > disk/filler 2> /dev/null; }\n"
        "wait $send; echo send $?; wait $recv; echo recv $?; rm -f disk/filler; echo left $(ls -A "
        "disk).\n");
    for (int megabytes = 1; megabytes <= 4; megabytes += 3) {
        struct outcome outcome = shell("unshare --mount --net sh full.sh %dm", megabytes);
        assert_contains(outcome.err, "not delivered: the receiver's disk is full");
        assert_contains(outcome.err, "not kept: the receiver's disk is full");
        assert_contains(outcome.out, "send 1\n");
        assert_contains(outcome.out, "recv 1\nleft .\n");
    }
}

int main(void)
{
    need_namespaces();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_moving_flow_leaves_a_slow_or_dead_path, stop_lab),
        cmocka_unit_test_teardown(steered_ports_take_their_paths_and_marks_are_echoed, stop_lab),
        cmocka_unit_test_teardown(mors_avoids_the_spine_whose_counters_show_other_traffic,
                                  stop_lab),
        cmocka_unit_test(a_full_disk_ends_in_a_message_and_no_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
