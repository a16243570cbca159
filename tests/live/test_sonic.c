/* `closwork wcmp --sonic`, against a real Redis of its own that holds SONiC's tables. */
#include <stdio.h>
#include <string.h>

#include "support/program.h"

#define REDIS "redis-cli -s redis.sock "
#define AGENT "closwork wcmp --dry-run --sonic redis.sock --set wcmp.period=100ms "
#define ONE_PORT AGENT "--duration 250ms --links Ethernet0"

static int start_redis(void **state)
{
    (void)state;
    return shell("timeout 30 redis-server --port 0 --unixsocket redis.sock --save '' >redis.log & "
                 "for i in $(seq 200); do " REDIS "ping && break; sleep 0.05; done; " REDIS
                 "<<END\n"
                 "HSET PORT_TABLE:Ethernet0 speed 400000 oper_status up\n"
                 "HSET PORT_TABLE:Ethernet8 speed 400000 oper_status down\n"
                 "SELECT 2\n"
                 "HSET COUNTERS_PORT_NAME_MAP Ethernet0 oid:0x1000000000002 Ethernet8 oid:0x13\n"
                 "HSET COUNTERS_QUEUE_NAME_MAP Ethernet0:0 oid:0x150 Ethernet0:3 oid:0x153 "
                 "Ethernet0:4 oid:0x154 Ethernet00:3 oid:0x163\n"
                 "HSET COUNTERS:oid:0x1000000000002 SAI_PORT_STAT_IF_OUT_OCTETS 1000\n"
                 "HSET COUNTERS:oid:0x13 SAI_PORT_STAT_IF_OUT_OCTETS 0\n"
                 "HSET COUNTERS:oid:0x153 SAI_QUEUE_STAT_CURR_OCCUPANCY_BYTES 600000\n"
                 "HSET COUNTERS:oid:0x154 SAI_QUEUE_STAT_CURR_OCCUPANCY_BYTES 400000\n"
                 "HSET COUNTERS:oid:0x163 SAI_QUEUE_STAT_CURR_OCCUPANCY_BYTES 999999\n"
                 "END\n")
        .status;
}

static int stop_redis(void **state)
{
    (void)state;
    shell(REDIS "shutdown nosave");
    return 0;
}

TEST(a_signal_is_an_interruption_only_before_a_set_end)
{
    static const char *const ends[] = { "", "--duration 20s" };
    for (int i = 0; i < 2; i++) {
        struct outcome outcome =
            shell(": >log; " AGENT "--links Ethernet0 %s >log & for i in $(seq 500); do "
                  "test -s log && break; sleep 0.02; done; kill $!; wait $!",
                  ends[i]);
        assert_int_equal(outcome.status, i ? 130 : 0);
    }
}

/* 1 MB of 4 waits 20 us at 400 Gb/s: 400 x (1 - 1/4) x 10 / (10 + 20). */
TEST(queues_and_states_give_the_quality)
{
    struct outcome outcome = shell(ONE_PORT ",Ethernet8 --queue 4MB");
    assert_contains(outcome.out, "Ethernet0: quality 100 Gb/s of 400 Gb/s, 0% busy, 1 MB queued");
    assert_contains(outcome.out, "Ethernet8: down");
}

/* 1,500 GB in a poll of a minute are half of 400 Gb/s. Then Redis goes away. */
TEST(octets_give_the_load_until_redis_is_lost)
{
    struct outcome outcome = shell(
        "await() { for i in $(seq 200); do grep -q \"$1\" log && break; sleep 0.05; done; }; " REDIS
        "-n 4 HSET 'FLEX_COUNTER_TABLE|PORT' POLL_INTERVAL 60000; " AGENT
        "--duration 20s --links Ethernet0 >log & await busy; " REDIS
        "-n 2 HINCRBY COUNTERS:oid:0x1000000000002 SAI_PORT_STAT_IF_OUT_OCTETS 1500000000000; "
        "await '50%% busy'; cat log; " REDIS "shutdown nosave; wait $!");
    assert_contains(outcome.out, "50% busy");
    assert_contains(outcome.err, "Redis does not answer");
    assert_int_equal(outcome.status, 1);
}

TEST(bad_tables_are_refused_with_their_cause)
{
    assert_exits(ONE_PORT ",eth0", 2, "COUNTERS_PORT_NAME_MAP has no eth0");
    assert_exits(ONE_PORT " --sonic missing.sock", 2, "cannot reach Redis");
    assert_exits(REDIS "HDEL PORT_TABLE:Ethernet0 speed; " ONE_PORT, 2, "reports no speed");
    assert_runs(ONE_PORT " --rate 100G");
    assert_exits(REDIS "HSET PORT_TABLE:Ethernet0 speed -4; " ONE_PORT, 2, "speed of Ethernet0");
    assert_exits(REDIS "SET PORT_TABLE:Ethernet0 text; " ONE_PORT, 2, "WRONGTYPE");
    assert_exits(REDIS "-n 4 HSET 'FLEX_COUNTER_TABLE|PORT' FLEX_COUNTER_STATUS disable; " ONE_PORT,
                 2, "counterpoll port enable");
}

int main(void)
{
    if (shell("command -v redis-server && command -v redis-cli").status ||
        strstr(shell(ONE_PORT).err, "libhiredis-dev")) {
        puts("Skipped: this needs the packages redis-server and libhiredis-dev");
        return 77;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_signal_is_an_interruption_only_before_a_set_end,
                                        start_redis, stop_redis),
        cmocka_unit_test_setup_teardown(queues_and_states_give_the_quality, start_redis,
                                        stop_redis),
        cmocka_unit_test_setup_teardown(octets_give_the_load_until_redis_is_lost, start_redis,
                                        stop_redis),
        cmocka_unit_test_setup_teardown(bad_tables_are_refused_with_their_cause, start_redis,
                                        stop_redis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
