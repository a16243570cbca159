/* The lab, against the running kernel. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "format/lab_folder.h"
#include "support/live.h"

#define ALL_PREDICTED "1,000 of 1,000 five-tuples took the predicted path"
#define SMALL "--topology leaf-spine:leaves=2,spines=2,hosts=2"

static size_t namespaces_of(const char *folder)
{
    struct short_text prefix;
    struct cw_error err;
    assert_ok(lab_prefix_of_folder(temp_path(folder).text, &prefix, &err));
    return netns_count(prefix.text);
}

TEST(paths_on_three_tiers_are_predicted)
{
    start_lab("--topology fat-tree:k=4");
    assert_exits("closwork lab trace lab --hops >hops.csv", 0, ALL_PREDICTED);
    /* The command itself names the ports that the capture shows, at the first switches. */
    assert_runs("sed -n 2,30p hops.csv | while IFS=, read -r at sip dip _ sport _ _ out; do "
                "closwork path $sip $dip --sport $sport --scenario lab/scenario.yaml | "
                "grep -q \"^  $at  *$out \" || exit 1; done");
}

TEST(paths_on_two_tiers_are_predicted_and_their_hashes_learnt)
{
    temp_file("seeds.csv",
              "switch,profile,seed\n16,linux,7\n17,linux,77\n18,linux,177\n19,linux,3\n");
    start_lab("--topology leaf-spine:leaves=4,spines=3,hosts=4 --set hash.switches=seeds.csv");
    assert_exits("closwork lab trace lab --hops --seed 2 >hops.csv", 0, ALL_PREDICTED);
    struct outcome learnt = shell("closwork hash calibrate hops.csv --topology lab/topology.csv "
                                  "--set addresses=lab/addresses.csv >rules.csv && "
                                  "cut -d, -f1,2,5 rules.csv | sort");
    assert_int_equal(learnt.status, 0);
    assert_contains(learnt.out, "16,linux,7\n17,linux,77\n18,linux,177\n19,linux,3\n");

    assert_runs("closwork lab exec lab 17 -- sh -c "
                "'echo 78 >/proc/sys/net/ipv4/fib_multipath_hash_seed'");
    assert_exits("closwork lab trace lab --hops >hops.csv", 1, "Lost          0\n");
    assert_runs(
        "closwork lab exec lab 17 -- grep -r . /proc/sys/net/ipv4 --include 'fib_*' >17.txt");
    assert_contains(shell("closwork hash import 17=17.txt").out, "sport dport\",78,");
}

TEST(names_parallel_cables_and_hosts_with_two_links_are_predicted)
{
    temp_file("links.csv", "a,b,rate,delay,a_kind,b_kind\n"
                           "tor-a,$(gpu) 1,100G,1us,switch,host\n$(gpu) 1,tor-b,100G,1us,,switch\n"
                           "gpu2,tor-a,100G,1us,host\ngpu2,tor-b,100G,1us\ngpu2,tor-b,100G,1us\n");
    temp_file("own.csv", "host,address\n$(gpu) 1,10.7.0.9\ngpu2,10.200.3.1\n");
    start_lab("--topology links.csv --set addresses=own.csv");
    assert_exits("closwork lab trace lab --hops >hops.csv", 0, ALL_PREDICTED);
    assert_runs("closwork lab trace lab --tuples 7 --json >trace.json");
    assert_int_equal(json_figure("trace.json", "as_predicted"), 7);
    assert_contains(shell("closwork lab exec lab '$(gpu) 1' -- ip address").out, "10.7.0.9/32");
    assert_runs("closwork lab fault lab link-down:link=gpu2:2-tor-b");
    assert_string_equal(shell("closwork lab exec lab gpu2 -- nft list tables").out,
                        "table netdev p2\n");
}

/* Of `count` that host 0 sends to host 1, or the other way. */
static int n_delivered(bool is_reverse, int count, int patience_ms)
{
    int ends[] = { lab_socket("0", "10.0.0.1", 5000), lab_socket("1", "10.0.0.2", 5000) }, n = 0;
    char bytes[1208] = ""; /* 1,250 with the headers */
    struct pollfd receiver = { ends[!is_reverse], POLLIN, 0 };
    aim_socket(ends[is_reverse], is_reverse ? "10.0.0.1" : "10.0.0.2", 5000);
    for (int i = 0; i < count; i++) {
        assert_int_equal(send(ends[is_reverse], bytes, sizeof bytes, 0), sizeof bytes);
        n += recv(receiver.fd, bytes, sizeof bytes, MSG_DONTWAIT) > 0;
    }
    while (n < count && poll(&receiver, 1, patience_ms) > 0)
        n += recv(receiver.fd, bytes, sizeof bytes, 0) > 0;
    close(ends[0]);
    close(ends[1]);
    return n;
}

TEST(links_die_lose_and_recover)
{
    start_lab("--topology star:hosts=2");
    assert_runs("closwork lab fault lab link-down:link=0-2 --one-way");
    assert_int_equal(n_delivered(false, 100, 20), 0);
    assert_int_equal(n_delivered(true, 100, 1000), 100);
    assert_runs("closwork lab fault lab link-loss:link=0-2,loss=10%");
    assert_in_range(n_delivered(true, 10000, 20), 8820, 9180); /* 6 sigma */
    assert_runs("closwork lab fault lab switch-up:switch=2");
    assert_int_equal(n_delivered(false, 1000, 1000), 1000);
}

TEST(a_slow_link_queues_or_else_drops)
{
    temp_file("links.csv",
              "a,b,rate,delay,a_kind,b_kind\n0,2,100G,1us,host,switch\n1,2,2M,1us,host\n");
    start_lab("--topology links.csv --mtu 1500 --queue 25KB");
    /* The queue holds 20, and a few leave during the burst. */
    assert_in_range(n_delivered(false, 100, 200), 21, 60);
    assert_contains(shell("closwork lab exec lab 2 -- tc qdisc show dev p1").out, "rate 2Mbit");

    assert_runs("closwork lab fault lab link-slow:link=1-2,rate=50G && mkdir tools && "
                "ln -s $(command -v nft) $(command -v closwork) tools");
    assert_exits("PATH=$PWD/tools closwork lab fault lab link-slow:link=0-2,rate=1M", 0,
                 "without queuing");
    assert_in_range(n_delivered(false, 1000, 20), 20, 400);
}

TEST(external_routing_leaves_switches_only_their_own_hosts)
{
    start_lab(SMALL " --routing external");
    assert_string_equal(shell("closwork lab exec lab 4 -- ip route | grep -o '^10[^ ]*'").out,
                        "10.0.0.1\n10.0.0.2\n");
    assert_int_equal(n_delivered(false, 10, 1000), 10);
}

TEST(down_removes_its_own_lab_whatever_happened)
{
    const char *outside = "ip -o link; ip route; cat /proc/sys/net/ipv4/fib_multi* "
                          "/proc/sys/net/ipv4/ip_forward";
    struct outcome before = shell("{ %s; }", outside);
    start_lab(SMALL);
    assert_string_equal(shell("{ %s; }", outside).out, before.out);
    assert_exits("closwork lab up lab", 2, "this lab is up");
    assert_exits("closwork lab exec lab 0 -- closwork lab down lab", 2, "from outside");

    /* This ip does its work, and then kills the builder. */
    assert_runs("mkdir fatal && printf '#!/bin/sh\\n%s \"$@\"; kill -9 $PPID\\n' $(command -v ip) "
                ">fatal/ip && chmod +x fatal/ip");
    assert_int_not_equal(shell("PATH=$PWD/fatal:$PATH closwork lab up other " SMALL).status, 0);
    assert_int_equal(namespaces_of("other"), 8);
    assert_runs("rm -r other && closwork lab down other/");
    assert_int_equal(namespaces_of("other"), 0);

    temp_file("fatal/tc", "#!/bin/sh\nexit 1\n");
    assert_exits("mv fatal/tc fatal/nft && chmod +x fatal/nft && rm fatal/ip && "
                 "PATH=$PWD/fatal:$PATH closwork lab up other " SMALL ",rate=1G",
                 2, "nft failed");
    assert_int_equal(namespaces_of("other"), 0);

    assert_exits("cp -r lab copy && closwork lab fault copy link-down:link=4-6", 2, "not up");
    assert_runs("closwork lab up copy " SMALL
                " && closwork lab down copy && cp lab/lab.json copy && closwork lab down copy");
    assert_int_equal(namespaces_of("lab"), 8);
    assert_runs(
        "mkfifo started; closwork lab exec lab 0 -- sh -c ': >started; exec sleep 30' & "
        "cat started; mv lab moved; closwork lab down moved >down.txt; wait $!; [ $? = 143 ]");
    assert_int_equal(namespaces_of("lab"), 0);
}

TEST(mistakes_are_refused)
{
    temp_folder("mine");
    temp_file("mine/topology.csv", "precious");
    assert_exits("closwork lab up mine", 2, "its topology.csv is not of a lab");
    temp_file("mine/lab.json", "{\"format\":1,\"namespace_prefix\":\"\",\"routing\":\"ecmp\"}");
    assert_exits("closwork lab exec mine 0 -- true", 2, "did not write this");
    temp_file("mine/lab.json", "{\"format\":2,\"routing\":\"other\"}");
    assert_exits("closwork lab exec mine 0 -- true", 2, "use a newer one");
    assert_exits("closwork lab up big --topology fat-tree:k=16", 2, "a lab holds 512 nodes");
    assert_exits("closwork lab up asic --set hash=asic", 2, "only the profile linux");
    assert_exits("setpriv --bounding-set=-net_admin closwork lab up plain", 2, "run it as root");
    start_lab(SMALL);
    assert_exits("closwork lab fault lab link-down:link=0-6", 2, "no cable joins");
    assert_exits("closwork lab fault lab link-loss:link=4-6,loss=3", 2, "loss: 3 is out of range");
    assert_exits("closwork lab fault lab 4-6", 2, "no fault '4-6'");
    assert_exits("closwork lab fault lab link-down:link=4-6,at=1ms", 2, "begins now");
    assert_exits("closwork lab fault lab link-down:link=4-6,silent=off", 2, "never hear");
    assert_exits("closwork lab fault lab rehash", 2, "links and switches");
    assert_exits("closwork lab exec lab 0 -- sh -c 'exit 7'", 7, "");
    assert_exits("closwork lab down lab && closwork lab trace lab", 2, "is not up");
}

int main(void)
{
    need_namespaces();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_on_three_tiers_are_predicted),
        cmocka_unit_test(paths_on_two_tiers_are_predicted_and_their_hashes_learnt),
        cmocka_unit_test(names_parallel_cables_and_hosts_with_two_links_are_predicted),
        cmocka_unit_test(links_die_lose_and_recover),
        cmocka_unit_test(a_slow_link_queues_or_else_drops),
        cmocka_unit_test(external_routing_leaves_switches_only_their_own_hosts),
        cmocka_unit_test(down_removes_its_own_lab_whatever_happened),
        cmocka_unit_test(mistakes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, stop_lab);
}
