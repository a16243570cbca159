/* The fast mode, against closed forms, progressive filling and the packet model. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "sim/runs.h"

#define MB INT64_C(1000000)
/* Hosts 0 to 15, leaves 16 and 17, spines 18 and 19. */
#define FABRIC "leaf-spine:leaves=2,spines=2,hosts=8"
#define FAST(...) RUN_TO_END(.fast = true, __VA_ARGS__)

static double longest(struct trial trial)
{
    cw_time time =
        trial.result.jobs.count ? trial.result.jobs.items->end : trial_longest_fct(&trial);
    trial_free(&trial);
    return (double)time;
}

static void expect_agreement(struct trial_setup setup, double tolerance)
{
    double exact = longest(run_to_end(&setup));
    setup.fast = true;
    assert_near(longest(run_to_end(&setup)), exact, tolerance);
}

static bool warns(struct trial trial, const char *part)
{
    bool found = false;
    for (size_t i = 0; i < trial.warnings.count; i++)
        found |= strstr(trial.warnings.lines[i], part) != NULL;
    trial_free(&trial);
    return found;
}

TEST(a_lone_flow_takes_its_ideal_time)
{
    const int64_t sizes[] = { 0, 1, 1000, 1001, 123456, 1000 * MB };
    for (size_t i = 0; i < ARRAY_COUNT(sizes); i++) {
        struct trial trial = FAST(.spec = "fat-tree:k=4", FLOWS({ .dst = 15, .bytes = sizes[i] }));
        assert_true(trial.result.is_approximate);
        assert_near(trial.records->fct, (double)trial.records->ideal, 1e-6);
        trial_free(&trial);
    }
}

TEST(links_carry_the_bytes_of_the_packet_model_on_its_paths)
{
    const char *const settings[] = { "seed=2", "hash=asic cc=hpcc", "lb=spray",
                                     "compat.ns3_ports=on cc=none" };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++) {
        struct trial_setup setup = { .spec = FABRIC,
                                     .traffic = "permutation:size=2560KB",
                                     .settings = settings[i] };
        struct trial exact = run_to_end(&setup);
        setup.fast = true;
        struct trial fast = run_to_end(&setup);
        for (size_t port = 0; port < exact.n_ports; port++)
            assert_near(fast.result.ports[port].bytes, (double)exact.result.ports[port].bytes,
                        0.02);
        assert_int_equal(COUNT(fast, DATA_PACKET_HOPS), COUNT(exact, DATA_PACKET_HOPS));
        trial_free(&exact);
        trial_free(&fast);
    }
}

#define N_STAR_HOSTS 6
#define N_STAR_FLOWS 8

/* Progressive filling, in shares of a link. The first hosts send and the others receive. */
static void fill(const struct flow *flows, const double *left, double *rates)
{
    bool is_fixed[N_STAR_FLOWS];
    for (size_t i = 0; i < N_STAR_FLOWS; i++) {
        is_fixed[i] = left[i] <= 0;
        rates[i] = 0;
    }
    for (int round = 0; round < N_STAR_HOSTS; round++) {
        double used[N_STAR_HOSTS] = { 0 }, rising[N_STAR_HOSTS] = { 0 }, step = INFINITY;
        for (size_t i = 0; i < 2 * (size_t)N_STAR_FLOWS; i++) {
            uint32_t host = i % 2 ? flows[i / 2].src : flows[i / 2].dst;
            used[host] += rates[i / 2];
            rising[host] += !is_fixed[i / 2];
        }
        double room[N_STAR_HOSTS];
        for (size_t host = 0; host < N_STAR_HOSTS; host++) {
            room[host] = rising[host] > 0 ? (1 - used[host]) / rising[host] : INFINITY;
            step = fmin(step, room[host]);
        }
        for (size_t i = 0; i < N_STAR_FLOWS; i++) {
            rates[i] += is_fixed[i] ? 0 : step;
            is_fixed[i] |= fmin(room[flows[i].src], room[flows[i].dst]) <= step + 1e-12;
        }
    }
}

TEST(without_transients_flows_get_max_min_shares)
{
    struct cw_random random = { 1 };
    for (int round = 0; round < 20; round++) {
        struct flow flows[N_STAR_FLOWS];
        double left[N_STAR_FLOWS], rates[N_STAR_FLOWS], now = 0;
        for (size_t i = 0; i < N_STAR_FLOWS; i++) {
            flows[i] = (struct flow){ .id = i, .src = cw_random_below(&random, N_STAR_HOSTS / 2) };
            flows[i].dst = N_STAR_HOSTS / 2 + cw_random_below(&random, N_STAR_HOSTS / 2);
            flows[i].bytes = (100 + cw_random_below(&random, 900)) * MB;
            left[i] = (double)flows[i].bytes / 1000 * PACKET_TIME;
        }
        struct trial trial = FAST(.spec = "star:hosts=6", .flows = flows, .n_flows = N_STAR_FLOWS,
                                  .settings = "fast.transients=off recovery=gbn pfc=off");
        for (size_t n_ended = 0; n_ended < N_STAR_FLOWS; n_ended++) {
            fill(flows, left, rates);
            size_t first = 0;
            for (size_t i = 0; i < N_STAR_FLOWS; i++)
                if (left[first] <= 0 ||
                    (left[i] > 0 && left[i] * rates[first] < left[first] * rates[i]))
                    first = i;
            double span = left[first] / rates[first];
            for (size_t i = 0; i < N_STAR_FLOWS; i++)
                left[i] = i == first || left[i] <= 0 ? 0 : fmax(left[i] - rates[i] * span, 1);
            now += span;
            assert_near(trial.records[first].fct, now, 0.015);
        }
        trial_free(&trial);
    }
}

/* Each has a BDP of payload in flight, and the links hold one. */
TEST(windows_leave_a_standing_queue)
{
    struct trial trial = FAST(.spec = "star:hosts=4", .traffic = "incast:senders=3,size=100MB",
                              .settings = "cc=none pfc=off switch.buffer=10MB");
    double bdp = (double)trial.network.bdp, queue = 0;
    for (size_t port = 0; port < trial.n_ports; port++)
        queue += trial.result.ports[port].mean_queue;
    assert_near(queue, 3 * ceil(bdp / 1000) * 1082 - bdp, 0.03);
    assert_near(longest(trial), 3e5 * PACKET_TIME, 0.005);
}

static double peak_queue(const struct trial *trial)
{
    int64_t peak = 0;
    for (size_t port = 0; port < trial->n_ports; port++)
        peak = cw_max(peak, trial->result.ports[port].peak_queue);
    return (double)peak;
}

/* Host 2's flow to the idle host 5 shares only a paused link with the incast into host 4. */
TEST(pauses_hold_up_a_bystander)
{
    struct trial_setup setup = {
        .spec = "leaf-spine:leaves=2,spines=1,hosts=4",
        .settings = "cc=none recovery=gbn",
        FLOWS({ .id = 0, .src = 2, .dst = 5, .bytes = 4 * MB },
              { .id = 1, .dst = 4, .bytes = 8 * MB },
              { .id = 2, .src = 6, .dst = 4, .bytes = 8 * MB },
              { .id = 3, .src = 7, .dst = 4, .bytes = 8 * MB }),
    };
    struct trial exact = run_to_end(&setup);
    setup.fast = true;
    struct trial fast = run_to_end(&setup);
    assert_true(fast.records->fct > 5 * fast.records->ideal / 2);
    for (size_t i = 0; i < exact.n_records; i++)
        assert_near(fast.records[i].fct, (double)exact.records[i].fct, i ? 0.03 : 0.08);
    assert_near(peak_queue(&fast), peak_queue(&exact), 0.15);
    trial_free(&exact);
    trial_free(&fast);
}

/* The short queues on the way fill and empty all the time, while the last link is never idle. */
TEST(pauses_neither_lose_nor_make_bytes)
{
    const char *const settings[] = { "cc=none lb=adaptive recovery=sack seed=4",
                                     "cc=none recovery=gbn seed=4", "cc=none lb=rps seed=5" };
    for (size_t i = 0; i < 2 * ARRAY_COUNT(settings); i++)
        assert_near(
            longest(FAST(.spec = i % 2 ? "fat-tree:k=4" : "leaf-spine:leaves=2,spines=4,hosts=8",
                         .traffic = "incast:senders=12,size=8MB", .settings = settings[i / 2])),
            12 * 8000.0 * PACKET_TIME, 0.006);
}

TEST(each_scheme_agrees_with_its_packets)
{
    const char *const settings[] = { "cc=dctcp",
                                     "cc=hpcc",
                                     "cc=swift",
                                     "cc=timely",
                                     "cc=nscc recovery=sack lb=reps",
                                     "lb=rps cc=none",
                                     "lb=adaptive cc=none" };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++)
        expect_agreement((struct trial_setup){ .spec = "leaf-spine:leaves=2,spines=2,hosts=3",
                                               .traffic = "rounds:size=8MB,rounds=1",
                                               .settings = settings[i] },
                         0.06);
}

/* Without a window both flows cut deeply, and fair shares would be far too fast. */
TEST(dcqcn_is_slow_to_recover_from_a_collision)
{
    struct trial_setup setup = { .spec = "star:hosts=5",
                                 .traffic = "incast:senders=4,size=2MB",
                                 .settings = "recovery=gbn" };
    expect_agreement(setup, 0.15); /* the marks are chance */
    setup.fast = true;
    double followed = longest(run_to_end(&setup));
    setup.settings = "recovery=gbn fast.transients=off";
    assert_true(longest(run_to_end(&setup)) < 0.7 * followed);
}

TEST(faults_slow_stop_and_move_flows)
{
    const char *const settings[] = {
        "cc=none faults=link-slow:link=16-18,rate=25G,at=100us,for=1ms",
        "cc=none faults=link-down:link=16-18,at=10us convergence=200us",
        "cc=none faults=pause-storm:host=8,at=100us,for=5ms",
        "cc=none faults=rehash:at=200us",
    };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++)
        expect_agreement((struct trial_setup){ .spec = FABRIC,
                                               .traffic = "rounds:size=4MB,rounds=1",
                                               .settings = settings[i] },
                         0.06);
    struct trial dead = RUN(.fast = true, .spec = FABRIC, .traffic = "rounds:size=4MB,rounds=1",
                            .settings = "faults=switch-down:switch=18,at=10us,silent=on");
    assert_in_range(COUNT(dead, FAILED_QPS), 1, 8);
    assert_int_equal(dead.n_finished + (size_t)COUNT(dead, FAILED_QPS), 8);
    trial_free(&dead);
    struct trial stuck = RUN(.fast = true, .spec = FABRIC, .traffic = "rounds:size=4MB,rounds=1",
                             .settings = "faults=pause-storm:host=8");
    assert_int_equal(stuck.result.ending, END_STALLED);
    trial_free(&stuck);
}

TEST(nothing_leaks_past_an_endless_storm)
{
    struct trial_setup setup = { .spec = "fat-tree:k=4",
                                 .jobs = "all-to-all:size=8MB",
                                 .settings = "faults=pause-storm:host=3 switch.buffer=1MB "
                                             "fast.merge=off stall_time=5ms" };
    struct trial exact = run_soundly(&setup);
    setup.fast = true;
    struct trial fast = run_soundly(&setup);
    assert_near(fast.n_finished, (double)exact.n_finished, 0.2);
    trial_free(&exact);
    trial_free(&fast);
}

/* At a step in each round trip, these 100 s would take 50,000 of the ledger's turns. */
TEST(flows_that_are_stuck_for_good_cost_little)
{
    struct trial trial =
        RUN(.fast = true, .spec = "fat-tree:k=4",
            .traffic = "poisson:sizes=storage,load=0.6,duration=500us",
            .settings = "cc=hpcc faults=pause-storm:host=7,at=7us stall_time=100s");
    assert_int_equal(trial.result.ending, END_STALLED);
    assert_in_range(trial.result.windows, 1, 10000);
    trial_free(&trial);
}

TEST(merged_messages_take_the_time_and_bytes_of_those_that_they_stand_for)
{
    const char *const jobs[] = { "all-reduce:size=2000MB,algo=ring", "reduce-scatter:size=3001MB",
                                 "all-reduce:size=999MB,algo=halving-doubling",
                                 "training:pp=2,dp=2,tp=4,layers=2,micro_batches=2,stragglers=1" };
    for (size_t i = 0; i < ARRAY_COUNT(jobs); i++) {
        struct trial_setup setup = { .fast = true,
                                     .spec = "rail:servers=4,gpus_per_server=4,leaf_servers=2",
                                     .jobs = jobs[i],
                                     .settings = "cc=none faults=link-slow:link=16-24,rate=100G "
                                                 "fast.merge=on" };
        if (strstr(jobs[i], "training"))
            setup.settings = "cc=none faults=link-slow:link=16-24,rate=100G fast.rounds=8 "
                             "fast.merge=on";
        struct trial merged = run_to_end(&setup);
        setup.settings = "cc=none faults=link-slow:link=16-24,rate=100G fast.merge=off";
        struct trial whole = run_to_end(&setup);
        assert_true(2 * merged.n_records < whole.n_records);
        for (size_t purpose = 0; purpose < N_PURPOSES; purpose++)
            assert_near(merged.result.jobs.items->fabric_bytes[purpose],
                        (double)whole.result.jobs.items->fabric_bytes[purpose], 1e-6);
        assert_near(longest(merged), longest(whole), 0.02);
    }
}

TEST(a_merged_all_to_all_keeps_its_time_and_its_window)
{
    const char *const settings[] = { "cc=none", "cc=none recovery=gbn pfc=off switch.buffer=1GB" };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++) {
        struct trial_setup setup = { .spec = "leaf-spine:leaves=2,spines=1,hosts=2",
                                     .jobs = "all-to-all:size=20MB",
                                     .settings = settings[i] };
        struct trial exact = run_to_end(&setup);
        setup.fast = true;
        struct trial merged = run_to_end(&setup);
        assert_int_equal(merged.n_records, 3 * 4 * 3);
        assert_memory_equal(merged.result.jobs.items->fabric_bytes,
                            exact.result.jobs.items->fabric_bytes,
                            sizeof exact.result.jobs.items->fabric_bytes);
        assert_near(peak_queue(&merged), peak_queue(&exact), 0.15);
        assert_near(longest(merged), longest(exact), 0.02);
    }
}

TEST(what_it_cannot_represent_is_refused_by_name)
{
    const char *const cases[][2] = {
        { "lb=hopper", "hopper" },    { "lb=conga", "conga" },
        { "cc=bolt", "bolt" },        { "cc=mercury", "mercury" },
        { "tuner=acc", "acc" },       { "host=on", "host=on" },
        { "trace.flows=0", "trace" }, { "pfc.watchdog=1ms", "pfc.watchdog" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        REFUSED(cases[i][1], .fast = true, .spec = FABRIC, .traffic = "permutation:size=1MB",
                .settings = cases[i][0]);
    REFUSED("rps with gbn", .fast = true, .spec = FABRIC, .traffic = "permutation:size=1MB",
            .settings = "lb=rps recovery=gbn");
    REFUSED("traffic classes", .fast = true, .spec = FABRIC,
            FLOWS({ .dst = 1, .traffic_class = 1 }, { .id = 1, .dst = 1, .traffic_class = 2 }));
    REFUSED("several links", .fast = true, .spec = "dual-homed:servers=2",
            .traffic = "permutation:size=1MB", .settings = "lb=spray");
    assert_true(warns(
        FAST(.spec = FABRIC, .traffic = "permutation:size=1MB", .settings = "link.loss=0.001"),
        "lose packets"));
}

TEST(what_it_leaves_out_is_named)
{
    const char *const cases[][2] = {
        { "compat.whole_ns=on", "ignores compat.whole_ns" },
        { "compat.pause_lapse=5us", "ignores compat.pause_lapse" },
        { "compat.reordering_marks=on", "ignores compat.reordering_marks" },
        { "pfc.hysteresis=20KB", "ignores pfc.hysteresis" },
        { "nic.ack_every=8 nic.ack_delay=1ms", "ignores nic.ack_delay" },
        { "lb=spray cc=hpcc", "sprayed flow's telemetry" },
        { "lb=reps cc=none", "ignores the marks" },
        { "faults=pause-storm:host=3,for=10us", "never time out" },
        { "recovery=gbn faults=rehash:at=10us", "resends nothing" },
        { "recovery=gbn lb=wcmp", "resends nothing" },
        { "packet.ack=300B", "never queues" },
        { "ecn.kmin=5KB", "which queues reach by chance" },
        { "nic.bdp=15KB", "under 16 packets" },
        { "faults=link-slow:link=16-18,rate=5G", "slows a link" },
        { "pfc.headroom=1KB", "for want of pfc.headroom" },
    };
    struct trial_setup setup = { .fast = true,
                                 .spec = FABRIC,
                                 .traffic = "incast:senders=4,size=16MB" };
    assert_false(warns(run_to_end(&setup), "fast mode"));
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        setup.settings = cases[i][0];
        assert_true(warns(run_to_end(&setup), cases[i][1]));
    }
}

TEST(a_run_that_is_cut_short_counts_its_hops_and_notices)
{
    struct trial lone = RUN(.fast = true, .spec = "star:hosts=2", .settings = "until=1ms",
                            FLOWS({ .dst = 1, .bytes = 100 * MB }));
    assert_near(COUNT(lone, DATA_PACKET_HOPS), 2.0 * CW_MS / PACKET_TIME, 0.001);
    trial_free(&lone);
    struct trial marked = FAST(.spec = FABRIC, .traffic = "incast:senders=4,size=1MB",
                               .settings = "compat.cnp_in_ack=on");
    assert_true(COUNT(marked, CNPS) > 0);
    trial_free(&marked);
}

/*
 * Two senders leave a long queue at the first switch. Nothing of a later flow may pass it before
 * that has gone, so its last link is still idle.
 */
TEST(a_queue_is_served_in_order)
{
    struct trial trial =
        RUN(.fast = true, .spec = "leaf-spine:leaves=2,spines=1,hosts=3",
            .settings = "cc=none recovery=gbn pfc=off switch.buffer=100MB until=300us",
            FLOWS({ .id = 0, .dst = 3, .bytes = 2 * MB },
                  { .id = 1, .src = 1, .dst = 4, .bytes = 2 * MB },
                  { .id = 2, .src = 2, .dst = 5, .bytes = MB, .start = 180 * CW_US }));
    /* Host 5 has had nothing to answer. */
    assert_int_equal(trial.result.ports[5].bytes, 0);
    assert_true(trial.result.ports[4].bytes > 0);
    trial_free(&trial);
}

/*
 * A collision cuts flow 0 to 40G for good. Beside flow 2, each waits half a packet for its turn,
 * since 1 / (2.5 + 0.5) + 1 / (1 + 0.5) = 1. So it gets a third of the link, not 40%.
 */
TEST(a_paced_flow_loses_the_wait_for_its_nic)
{
    struct trial trial =
        FAST(.spec = "star:hosts=4",
             .settings = "ecn.kmin=2KB ecn.kmax=4KB dcqcn.min_rate=40G dcqcn.increase_period=100s",
             FLOWS({ .id = 0, .dst = 2, .bytes = 600 * MB },
                   { .id = 1, .src = 1, .dst = 2, .bytes = MB },
                   { .id = 2, .dst = 3, .bytes = 1300 * MB, .start = 100 * CW_US }));
    assert_near(trial.records->fct, 3.0 * 600000 * PACKET_TIME, 0.01);
    trial_free(&trial);
}

/* The link slows down never, from the start, or when a third of the ring's turns are over. */
TEST(a_ring_is_merged_only_until_it_meets_a_queue)
{
    const struct {
        const char *fault;
        double least_kept, most_kept; /* of the messages */
    } cases[] = { { "seed=1", 0, 0.2 },
                  { "faults=link-slow:link=0-4,rate=50G", 1, 1 },
                  { "faults=link-slow:link=0-4,rate=50G,at=40ms", 0.6, 0.8 } };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        char settings[100];
        struct trial_setup setup = { .fast = true,
                                     .spec = "star:hosts=4",
                                     .jobs = "all-reduce:size=1GB,algo=ring",
                                     .settings = settings };
        snprintf(settings, sizeof settings, "cc=none %s", cases[i].fault);
        struct trial calm = run_to_end(&setup);
        snprintf(settings, sizeof settings, "cc=none %s fast.merge=off", cases[i].fault);
        struct trial whole = run_to_end(&setup);
        double kept = (double)calm.n_records / (double)whole.n_records;
        assert_true(kept >= cases[i].least_kept && kept <= cases[i].most_kept);
        assert_near(calm.result.jobs.items->fabric_bytes[0],
                    (double)whole.result.jobs.items->fabric_bytes[0], 1e-6);
        assert_near(longest(calm), longest(whole), 0.01);
        snprintf(settings, sizeof settings, "cc=none %s fast.merge=on", cases[i].fault);
        struct trial always = run_to_end(&setup);
        assert_int_equal(always.result.jobs.items->merged_in_queues, i > 0);
        trial_free(&always);
    }
}

/* Four links of a quarter of the rate are one bundle, unless a fault will ever touch them. */
TEST(a_bundle_does_what_its_ports_would)
{
    const char *const traffic[] = { "rounds:size=4MB,rounds=1", "incast:senders=12,size=2MB" };
    const char *const settings[] = { "lb=adaptive cc=none recovery=sack ecn.kmin=10KB",
                                     "lb=reps cc=swift", "lb=adaptive fast.transients=off" };
    for (size_t i = 0; i < 2 * ARRAY_COUNT(settings); i++) {
        struct trial_setup setup = { .fast = true,
                                     .spec = "leaf-spine:leaves=2,spines=4,hosts=8",
                                     .traffic = traffic[i % 2],
                                     .settings = settings[i / 2] };
        struct trial bundled = run_to_end(&setup);
        char apart[300];
        snprintf(apart, sizeof apart,
                 "%s faults=link-slow:link=16-18,rate=1G,at=9s;"
                 "link-slow:link=16-19,rate=1G,at=9s;link-slow:link=16-20,rate=1G,at=9s",
                 settings[i / 2]);
        setup.settings = apart;
        struct trial single = run_to_end(&setup);
        /* A bundle shares out the ACKs too, so ports that carry only those differ. */
        for (size_t port = 0; port < single.n_ports; port++)
            if (single.result.ports[port].bytes > 2 * MB)
                assert_near(bundled.result.ports[port].bytes,
                            (double)single.result.ports[port].bytes, 0.02);
        assert_near(COUNT(bundled, ECN_MARKS) + 10, (double)COUNT(single, ECN_MARKS) + 10, 0.1);
        assert_near(peak_queue(&bundled), peak_queue(&single), 0.1);
        assert_near(longest(bundled), longest(single), 0.02);
    }
}

/* Every packet is marked on two links, and they are further apart than CNPs may be. */
TEST(a_slow_flow_gets_one_notice_for_each_marked_packet)
{
    struct trial trial = FAST(.spec = "leaf-spine:leaves=2,spines=1,hosts=3,rate=1G",
                              .settings = "ecn.kmin=1KB ecn.kmax=2KB dcqcn.min_rate=1G pfc=off "
                                          "switch.buffer=100MB recovery=gbn gbn.timeout=10s",
                              FLOWS({ .id = 0, .dst = 3, .bytes = 2 * MB },
                                    { .id = 1, .src = 1, .dst = 3, .bytes = 2 * MB },
                                    { .id = 2, .src = 4, .dst = 3, .bytes = 2 * MB }));
    assert_near(COUNT(trial, CNPS), 6000, 0.03);
    trial_free(&trial);
}

TEST(a_slow_queue_that_delivers_is_no_stall)
{
    expect_agreement(
        (struct trial_setup){ .spec = "star:hosts=2",
                              FLOWS({ .dst = 1, .bytes = 300000 }),
                              .settings = "cc=none recovery=gbn gbn.timeout=100s stall_time=2ms "
                                          "faults=link-slow:link=1-2,rate=100M" },
        0.01);
}

/* With packets, IRN waits longer if more than three are outstanding. */
TEST(a_flow_on_a_dead_path_gives_up_when_its_packets_would)
{
    const int64_t sizes[] = { 3000, 3001, 20000 };
    const char *const settings[] = { "", "recovery=gbn", "recovery=sack", "stall_time=1ms" };
    for (size_t i = 0; i < ARRAY_COUNT(sizes) * ARRAY_COUNT(settings); i++) {
        char text[100];
        snprintf(text, sizeof text, "faults=link-down:link=1-2,silent=on %s", settings[i / 3]);
        struct trial_setup setup = { .spec = "star:hosts=2",
                                     FLOWS({ .dst = 1, .bytes = sizes[i % 3] }),
                                     .settings = text };
        struct trial exact = run_soundly(&setup);
        setup.fast = true;
        struct trial fast = run_soundly(&setup);
        assert_int_equal(fast.result.ending, exact.result.ending);
        assert_int_equal(COUNT(fast, TIMEOUTS), COUNT(exact, TIMEOUTS));
        assert_near(fast.result.end, (double)exact.result.end, 0.01);
        trial_free(&exact);
        trial_free(&fast);
    }
}

TEST(a_queued_message_ends_soon_after_its_link_is_mended)
{
    expect_agreement(
        (struct trial_setup){ .spec = "star:hosts=2",
                              FLOWS({ .dst = 1, .bytes = 40000 }),
                              .settings = "cc=none faults=link-slow:link=1-2,rate=100M,for=2ms" },
        0.05);
}

/* Now and then the ACKs of flows on the other spines take nearly all of a slow link. */
TEST(a_queued_message_ends_soon_after_a_flood_of_acks)
{
    expect_agreement(
        (struct trial_setup){
            .spec = "leaf-spine:leaves=3,hosts=4,spines=4,cables=2,rate=400G,delay=300ns",
            .traffic = "poisson:sizes=storage,load=0.6,duration=60us",
            .settings = "seed=1371 cc=nscc pfc=off faults=switch-slow:switch=17,rate=5G" },
        0.3);
}

/* The routes leave the slow link while it has a queue, and come back when that has gone. */
TEST(a_queue_that_its_flows_have_left_stops_marking)
{
    for (int delay = 10; delay < 20; delay++) {
        char settings[200];
        snprintf(settings, sizeof settings,
                 "recovery=gbn ecn.kmin=1KB ecn.kmax=2KB convergence=%dus "
                 "faults=link-slow:link=2-4,rate=50G,for=200us,silent=off",
                 delay);
        struct trial trial = FAST(.spec = "leaf-spine:leaves=2,spines=1,hosts=1",
                                  FLOWS({ .dst = 1, .bytes = 20 * MB }), .settings = settings);
        assert_in_range(COUNT(trial, CNPS), 1, 20);
        trial_free(&trial);
    }
}

/* Here they come back while it lasts. What is in it then is not counted on the later links. */
TEST(flows_that_return_to_a_long_queue_keep_the_counts_sound)
{
    struct trial trial =
        FAST(.spec = "leaf-spine:leaves=2,spines=1,hosts=2,rate=70G",
             .traffic = "rounds:size=3MB,rounds=1",
             .settings = "recovery=gbn pfc=off switch.buffer=100MB convergence=200us "
                         "faults=switch-slow:switch=6,rate=3G;"
                         "switch-slow:switch=6,rate=3G,for=20us,silent=off");
    assert_near(trial.result.ports[trial.n_ports - 1].bytes, 6000 * 1082.0, 0.15);
    trial_free(&trial);
}

static const char *one_of(struct cw_random *random, const char *const *items, size_t count)
{
    return items[cw_random_below(random, (uint32_t)count)];
}

#define ONE_OF(random, ...)                                                                        \
    one_of(random, (const char *const[]){ __VA_ARGS__ },                                           \
           ARRAY_COUNT(((const char *const[]){ __VA_ARGS__ })))

TEST(random_mixes_finish_repeat_and_respect_the_links)
{
    for (uint64_t seed = 1; seed <= 60; seed++) {
        struct cw_random random = { seed };
        const char *parts[4];
        parts[0] = ONE_OF(&random, "ecmp", "rps", "adaptive", "spray", "reps");
        parts[1] = ONE_OF(&random, "none", "dcqcn", "dctcp", "hpcc", "swift", "timely", "nscc");
        parts[2] = ONE_OF(&random, "pfc=on", "ecn.kmin=10KB", "recovery=sack",
                          "fast.transients=off", "pfc.alpha=1/512", "nic.window=scaled");
        parts[3] = ONE_OF(&random, "seed=1", "faults=rehash:at=50us", "link.loss=0.001",
                          "faults=switch-down:switch=18,at=30us,for=200us convergence=40us",
                          "faults=link-slow:link=0-16,rate=10G,at=20us,for=100us",
                          "faults=pause-storm:host=3,at=20us,for=300us");
        char settings[300];
        snprintf(settings, sizeof settings, "lb=%s cc=%s %s %s", parts[0], parts[1], parts[2],
                 parts[3]);
        struct trial_setup setup = { .fast = true, .settings = settings };
        setup.spec = ONE_OF(&random, FABRIC, "fat-tree:k=4",
                            "leaf-spine:leaves=2,hosts=8,spine_rates=100G/25G");
        setup.traffic = ONE_OF(&random, "poisson:sizes=hadoop,load=0.6,duration=200us",
                               "incast:senders=12,size=300KB", "permutation:size=1MB");
        print_message("%s %s %s\n", setup.spec, setup.traffic, settings);
        struct trial trial = run_to_end(&setup);
        setup.records = true;
        struct trial again = run_to_end(&setup);
        for (size_t i = 0; i < trial.n_records; i++) {
            assert_true(trial.records[i].fct >= trial.records[i].ideal);
            assert_int_equal(trial.records[i].fct, again.records[i].fct);
        }
        double span = (double)(trial.result.end - trial.result.first_start);
        for (size_t port = 0; port < trial.n_ports; port++)
            assert_true((double)trial.result.ports[port].bytes * 80 <= 1.02 * span);
        trial_free(&trial);
        trial_free(&again);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_flow_takes_its_ideal_time),
        cmocka_unit_test(links_carry_the_bytes_of_the_packet_model_on_its_paths),
        cmocka_unit_test(without_transients_flows_get_max_min_shares),
        cmocka_unit_test(windows_leave_a_standing_queue),
        cmocka_unit_test(pauses_hold_up_a_bystander),
        cmocka_unit_test(pauses_neither_lose_nor_make_bytes),
        cmocka_unit_test(each_scheme_agrees_with_its_packets),
        cmocka_unit_test(dcqcn_is_slow_to_recover_from_a_collision),
        cmocka_unit_test(faults_slow_stop_and_move_flows),
        cmocka_unit_test(nothing_leaks_past_an_endless_storm),
        cmocka_unit_test(flows_that_are_stuck_for_good_cost_little),
        cmocka_unit_test(merged_messages_take_the_time_and_bytes_of_those_that_they_stand_for),
        cmocka_unit_test(a_merged_all_to_all_keeps_its_time_and_its_window),
        cmocka_unit_test(what_it_cannot_represent_is_refused_by_name),
        cmocka_unit_test(what_it_leaves_out_is_named),
        cmocka_unit_test(a_run_that_is_cut_short_counts_its_hops_and_notices),
        cmocka_unit_test(a_queue_is_served_in_order),
        cmocka_unit_test(a_paced_flow_loses_the_wait_for_its_nic),
        cmocka_unit_test(a_ring_is_merged_only_until_it_meets_a_queue),
        cmocka_unit_test(a_bundle_does_what_its_ports_would),
        cmocka_unit_test(a_slow_flow_gets_one_notice_for_each_marked_packet),
        cmocka_unit_test(a_slow_queue_that_delivers_is_no_stall),
        cmocka_unit_test(a_flow_on_a_dead_path_gives_up_when_its_packets_would),
        cmocka_unit_test(a_queued_message_ends_soon_after_its_link_is_mended),
        cmocka_unit_test(a_queued_message_ends_soon_after_a_flood_of_acks),
        cmocka_unit_test(a_queue_that_its_flows_have_left_stops_marking),
        cmocka_unit_test(flows_that_return_to_a_long_queue_keep_the_counts_sound),
        cmocka_unit_test(random_mixes_finish_repeat_and_respect_the_links),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
