/* `closwork send` and `closwork recv`, on the loopback interface. */
#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/transfer.h"

#define SLOWLY "--rate 20M"

/*
 * Runs `script` beside a receiver, whose process is $recv and which `send` sends to. The status is
 * the script's; the receiver's is in the file `status`, and what it said in `said`.
 */
static struct outcome beside_receiver(const char *options, const char *script)
{
    temp_folder("inbox");
    return shell(SHELL_AWAIT_BYTES
                 "at=127.0.0.1:%u; send() { closwork send --to $at \"$@\"; }; : > said; "
                 "closwork recv inbox --listen $at %s > said 2>&1 & recv=$!; "
                 "for i in $(seq 2000); do test -s said && break; sleep 0.01; done; %s; result=$?; "
                 "(sleep 0.01; for i in $(seq 2000); do kill -0 $recv || exit; sleep 0.01; done; "
                 "kill $recv) 2>/dev/null & "
                 "wait $recv; echo [$?] > status; exit $result",
                 free_port(), options, script);
}

static void assert_ends(struct outcome outcome, int status, const char *message, int of_receiver,
                        const char *said)
{
    char *text = file_text(temp_path("said").text);
    if (outcome.status != status || (int)json_figure("status", "0") != of_receiver)
        fail_msg("status %d: %s\nthe receiver said: %s", outcome.status, outcome.err, text);
    assert_contains(outcome.err, message);
    assert_contains(text, said);
    free(text);
}

static void assert_inbox_is_empty(void)
{
    assert_int_equal(rmdir(temp_path("inbox").text), 0);
}

TEST(files_arrive_whole_from_several_senders_at_once)
{
    random_file("data", 3000001);
    temp_file("empty", "");
    struct outcome outcome =
        beside_receiver("--count 5", "send empty && for lb in ecmp flowbender plb; do send data "
                                     "--lb $lb --name $lb & all=\"$all $!\"; done && "
                                     "send data --lb hopper --name 'hop per' --burst 1MB --gap "
                                     "10ms --json > sent.json && wait $all");
    assert_ends(outcome, 0, "", 0, "5 received, 0 failed");
    assert_runs("cd inbox && cmp ../empty empty && for f in ecmp flowbender plb 'hop per'; do cmp "
                "../data \"$f\" || exit 1; done");
    assert_int_equal(json_figure("sent.json", "packets") - json_figure("sent.json", "retransmits"),
                     3000001 / 8192 + 1);
}

TEST(a_plug_in_runs_too)
{
    random_file("data", 100000);
    temp_file("step.c",
              "#include <closwork/plugin.h>\n"
              "static void step(const struct cw_self *self, struct cw_qp *qp, int64_t bytes)\n"
              "{ qp->port++; }\n"
              "static const struct cw_scheme stepper = { CW_SCHEME_ABI, \"step\", CW_ROLE_LB,\n"
              "    CW_MOVES_FLOWS, \"a port a message\", \"Steps.\", .sender.on_message = step };\n"
              "CW_PLUGIN(&stepper);\n");
    assert_runs(C_COMPILER " -shared -fPIC -I'" SOURCE_DIR "/include' step.c -o step.so");
    assert_ends(
        beside_receiver(
            "--count 1",
            "send data --plugin step.so --lb step --sport 50000 --burst 32KiB --json > sent.json"),
        0, "", 0, "verified");
    assert_int_equal(json_figure("sent.json", "last_sport"), 50004);
}

TEST(a_file_is_replaced_only_if_the_receiver_allows_it)
{
    random_file("data", 1000);
    assert_ends(beside_receiver("--count 1", "echo old > inbox/data; send data"), 1,
                "has a file of that name", 1, "not kept");
    assert_runs("grep -q old inbox/data");
    assert_ends(
        beside_receiver(
            "--count 1 --overwrite",
            "echo old > inbox/data; chmod 600 inbox/data; send data && cmp data inbox/data"),
        0, "", 0, "verified");
    assert_runs("test $(stat -c %a inbox/data) = 600");
    assert_ends(
        beside_receiver("--count 1 --overwrite", "mkfifo inbox/pipe; send data --name pipe"), 1,
        "not that of a plain file", 1, "not kept");
    assert_runs("test -p inbox/pipe");
}

TEST(the_quota_counts_files_kept_but_not_those_that_failed)
{
    random_file("data", 1000);
    random_file("large", 20000000);
    assert_ends(
        beside_receiver("--count 4 --quota 20MB",
                        "closwork send large --to $at " SLOWLY " & await_bytes $recv 200000; "
                        "send data --name early; kill $!; wait $!; send data && send large"),
        1, "--quota", 1, "1 received, 3 failed");
    assert_runs("test \"$(ls -A inbox)\" = data");
}

TEST(a_killed_or_interrupted_end_leaves_a_message_and_no_file)
{
    random_file("data", 20000000);
    assert_ends(beside_receiver("--count 1", "send data " SLOWLY
                                             " & await_bytes $recv 200000; kill -9 $recv; wait $!"),
                1, "has gone", 137, "");
    assert_runs("test ! -e inbox/data");
    assert_ends(beside_receiver("--count 1 --timeout 2s",
                                "closwork send data --to $at " SLOWLY
                                " & await_bytes $recv 200000; kill -9 $!"),
                0, "", 1, "nothing came from the sender");
    assert_inbox_is_empty();
    assert_ends(beside_receiver("--count 1", "closwork send data --to $at " SLOWLY
                                             " & await_bytes $recv 200000; kill $!; wait $!"),
                130, "interrupted", 1, "the sender gave up");
    assert_inbox_is_empty();
    assert_ends(beside_receiver("--count 2",
                                "send data " SLOWLY
                                " --timeout 2s & await_bytes $recv 200000; kill -STOP $recv; "
                                "wait $!; s=$?; kill $recv; kill -CONT $recv; (exit $s)"),
                1, "no progress", 130, "1 failed");
    assert_inbox_is_empty();
}

TEST(a_file_that_changes_meanwhile_is_not_delivered)
{
    random_file("data", 20000000);
    assert_ends(beside_receiver("--count 1", "send data " SLOWLY
                                             " & await_bytes $recv 200000; : > data; wait $!"),
                1, "changed while it was being sent", 1, "gave up");
    assert_inbox_is_empty();
}

TEST(bad_requests_are_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        { "missing", "cannot read missing" },
        { ". --name x", "not a regular file" },
        { "data --name ../x", "no slash" },
        { "data --lb conga", "runs in switches" },
        { "data --lb wcmp", "runs in switches" },
        { "data --cc hpcc", "only in simulation" },
        { "data --lb ecmp,hopper", "one load balancer" },
        { "data --lb mors", "give --lab" },
        { "data --lb hopper --set hopper.ports=profiled", "each port's path" },
        { "data --set hoper.delta=1", "hopper.delta" },
        { "data --ports data", "give the --scenario" },
        { "data --set packet.payload=9000B", "at most 8192B" },
        { "data --gap 1s", "give --burst" },
    };
    random_file("data", 10);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct outcome outcome =
            shell("closwork send --to 127.0.0.1:%u %s", free_port(), cases[i][0]);
        assert_contains(outcome.err, cases[i][1]);
        assert_int_equal(outcome.status, 2);
    }
    assert_exits("closwork recv .", 2, "needs --listen");
    assert_exits("closwork recv missing --listen 127.0.0.1", 2, "a folder that exists");
    assert_exits("closwork recv . --listen 127.0.0.1 --backend verbs", 2, "as in 127.0.0.1:7000");
}

/* ---- A flood ---- */

#define FLOOD_BATCH 100

/* Its answer shows that the receiver has read all that went before, and is alive. */
static void await_pong(int fd, uint64_t round)
{
    uint8_t bytes[WIRE_MAX_SIZE];
    union wire_scratch scratch;
    struct wire_message message = { .kind = WIRE_PING, .id = UINT64_MAX - round };
    assert_true(send(fd, bytes, wire_encode(&message, bytes), 0) > 0);
    do {
        assert_int_equal(poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, 30000), 1);
        ssize_t size = recv(fd, bytes, sizeof bytes, 0);
        assert_true(size > 0 && wire_decode(bytes, (size_t)size, &message, &scratch));
    } while (message.id != UINT64_MAX - round);
}

static void flood(unsigned port, long count, bool well_formed)
{
    struct cw_random random = { 1 };
    struct sockaddr_in to = { AF_INET, htons((uint16_t)port),
                              .sin_addr = { htonl(INADDR_LOOPBACK) } };
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    assert_int_equal(connect(fd, (void *)&to, sizeof to), 0);
    for (long i = 1; i <= count; i++) {
        uint8_t bytes[WIRE_MAX_SIZE];
        union wire_scratch scratch;
        struct wire_message message = random_message(&random, &scratch);
        message.value |= 1; /* 0 would be the right sum of an empty file */
        message.id = (uint64_t)i / 50;
        size_t size = wire_encode(&message, bytes);
        size = well_formed ? size : damage_datagram(&random, bytes, size, false);
        assert_int_equal(send(fd, bytes, size, 0), size);
        if (i % FLOOD_BATCH == 0)
            await_pong(fd, (uint64_t)i);
    }
    close(fd);
}

static unsigned start_receiver(void)
{
    unsigned port = free_port();
    temp_folder("inbox");
    shell(": > log; timeout 280 closwork recv inbox --listen 127.0.0.1:%u --json > said 2> log & "
          "echo $! > pid; for i in $(seq 2000); do test -s log && break; sleep 0.01; done",
          port);
    return port;
}

static int stop_receiver(void **state)
{
    (void)state;
    return shell("test -s pid && kill $(cat pid); rm -f pid; for i in $(seq 2000); do grep -q "
                 "strays said && break; sleep 0.01; done; tail -n 1 said > counts.json")
        .status;
}

/* FLOOD sets the number of damaged datagrams. */
TEST(a_flood_is_counted_and_harms_no_transfer)
{
    const char *asked = getenv("FLOOD");
    long count = asked ? strtol(asked, NULL, 10) : 100000;
    unsigned port = start_receiver();
    random_file("data", 2000000);
    shell("(closwork send data --to 127.0.0.1:%u " SLOWLY "; echo $? > sent) > /dev/null &", port);
    flood(port, count, false);
    assert_runs("for i in $(seq 3000); do test -s sent && break; sleep 0.01; done; grep -x 0 sent "
                "&& cmp data inbox/data");
    stop_receiver(NULL);
    assert_int_equal(json_figure("counts.json", "malformed"), count);
    print_message("%ld malformed datagrams were counted\n", count);
}

TEST(senseless_requests_leave_no_file)
{
    unsigned port = start_receiver();
    flood(port, 30000, true);
    stop_receiver(NULL);
    assert_true(json_figure("counts.json", "failed") > 100 &&
                json_figure("counts.json", "strays") > 100);
    assert_runs(
        "grep -q 'not that of a plain file' log && grep -q checksum log && test ! -e escaped");
    assert_inbox_is_empty();
}

/* ---- Verbs ---- */

TEST(verbs_give_each_path_a_queue_pair)
{
#ifdef FAKE_VERBS
    random_file("data", 500000);
    setenv("LD_LIBRARY_PATH", FAKE_VERBS, 1);
    setenv("FAKE_VERBS_PINNED", "1000", 1);
    assert_ends(beside_receiver("--backend verbs",
                                "FAKE_VERBS_PINNED=2000000 send data --backend verbs; "
                                "s=$?; kill $recv; (exit $s)"),
                1, "cannot set up its queue pairs", 0, "ulimit -l");
    setenv("FAKE_VERBS_PINNED", "2000000", 1); /* at a quarter of the largest MTU, so 8 MB */
    assert_ends(
        beside_receiver(
            "--count 1 --backend verbs",
            "FAKE_VERBS_LOG=fixed send data --backend verbs --sport 49152 && cmp data inbox/data"),
        0, "", 0, "verified");
    assert_runs("test \"$(cat fixed)\" = 49152");
    assert_ends(beside_receiver("--count 1 --backend verbs",
                                "FAKE_VERBS_DEAD=50000 send data --backend verbs --sport 50000 "
                                "--lb hopper --json > sent.json && cmp data inbox/data"),
                0, "", 0, "verified");
    assert_true(json_figure("sent.json", "schemes.lb.counters.timeout_moves") >= 1);
    /* This seed draws one port twice. */
    assert_ends(beside_receiver("--count 1 --backend verbs",
                                "FAKE_VERBS_LOG=sprayed send data --backend verbs --lb spray "
                                "--seed 115 --recovery sack && cmp data inbox/data"),
                0, "", 0, "verified");
    assert_runs("test $(sort -u sprayed | wc -l) = 16");
    assert_ends(beside_receiver("", "send data --backend verbs; s=$?; kill $recv; (exit $s)"), 1,
                "start recv with --backend verbs", 0, "");
    assert_contains(shell("closwork recv . --listen 127.0.0.2:%u --backend verbs", free_port()).err,
                    "no RDMA device has 127.0.0.2");
    unsetenv("LD_LIBRARY_PATH");
    unsetenv("FAKE_VERBS_PINNED");
#else
    assert_contains(shell("closwork recv . --listen 127.0.0.1:%u --backend verbs", free_port()).err,
                    "libibverbs-dev");
#endif
    assert_null(strstr(shell("ldd \"$(command -v closwork)\"").out, "ibverbs"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_arrive_whole_from_several_senders_at_once),
        cmocka_unit_test(a_plug_in_runs_too),
        cmocka_unit_test(a_file_is_replaced_only_if_the_receiver_allows_it),
        cmocka_unit_test(the_quota_counts_files_kept_but_not_those_that_failed),
        cmocka_unit_test(a_killed_or_interrupted_end_leaves_a_message_and_no_file),
        cmocka_unit_test(a_file_that_changes_meanwhile_is_not_delivered),
        cmocka_unit_test(bad_requests_are_refused_with_the_reason),
        cmocka_unit_test_teardown(a_flood_is_counted_and_harms_no_transfer, stop_receiver),
        cmocka_unit_test_teardown(senseless_requests_leave_no_file, stop_receiver),
        cmocka_unit_test(verbs_give_each_path_a_queue_pair),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
