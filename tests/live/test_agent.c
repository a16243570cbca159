/* Agents on hosts 0 and 1 of a star. The test itself plays other peers. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "live/agent/agent.h"
#include "support/live.h"

#define DPORT 4792
#define SPORT 61000
#define QUICK "--set interval=5ms --set window=200ms --set grace=0s "
#define AGENT "closwork lab exec lab 1 -- closwork probe agent plan "
#define PATIENCE_STEPS 1000 /* of 10 ms */

/* Probe i goes from host 0 to host 1, from port SPORT + i. */
static void plan(int n_probes, int dport, const char *options)
{
    char flows[1024] = "src,dst,bytes,start_ns,sport,dport\n";
    for (int i = 0; i < n_probes; i++)
        snprintf(flows + strlen(flows), 32, "0,1,1,0,%d,%d\n", SPORT + i, dport);
    temp_file("flows.csv", flows);
    struct outcome outcome = shell("closwork probe plan --scenario lab/scenario.yaml --flows "
                                   "flows.csv --set dscp=26 --out plan %s",
                                   options);
    assert_string_equal(outcome.err, "");
}

static int set_up(void **state)
{
    (void)state;
    start_lab("--topology star:hosts=3");
    assert_runs("rm -rf plan results* log*");
    plan(1, DPORT, "");
    return 0;
}

static bool fetch_metrics(void *page, struct cw_error *err)
{
    const char request[] = "GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n";
    struct sockaddr_in server = { .sin_family = AF_INET,
                                  .sin_port = htons(9791),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    struct outcome *outcome = page;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return cw_fail(err, "no socket");
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 10, 0 }, sizeof(struct timeval));
    if (connect(fd, (struct sockaddr *)&server, sizeof server) == 0 &&
        send(fd, request, strlen(request), MSG_NOSIGNAL) > 0)
        recv(fd, outcome->out, sizeof outcome->out - 1, MSG_WAITALL);
    close(fd);
    return true;
}

/* -1 if there is none. `name` may have the start of the labels. */
static double metric(const char *host, const char *name)
{
    struct outcome page = { 0 };
    char start[128];
    snprintf(start, sizeof start, "\ncloswork_agent_%s", name);
    inside_node(host, fetch_metrics, &page);
    const char *line = strstr(page.out, start);
    return line ? strtod(strchr(line, ' '), NULL) : -1;
}

static double await_metric(const char *host, const char *name, double least)
{
    for (int i = 0; i < PATIENCE_STEPS; i++, poll(NULL, 0, 10)) {
        double value = metric(host, name);
        if (value >= least)
            return value;
    }
    fail_msg("%s stays under %g: %s", name, least, shell("cat log%s", host).out);
    return 0;
}

static void start_agent(const char *host, const char *options)
{
    shell("{ closwork lab exec lab %s -- timeout --foreground 60 closwork probe agent plan %s "
          "2>log%s & echo $! >pid%s; }",
          host, options, host, host);
    await_metric(host, "probes ", 1);
}

static void start_both(void)
{
    start_agent("1", QUICK "--results results1.csv");
    start_agent("0", QUICK "--results results0.csv");
}

static void send_message(int fd, struct probe_message message)
{
    uint8_t bytes[PROBE_MESSAGE_SIZE];
    probe_message_encode(&message, bytes);
    assert_int_equal(send(fd, bytes, sizeof bytes, 0), sizeof bytes);
}

static int peer_socket(const char *host, const char *address, uint16_t sport)
{
    int fd = lab_socket(host, address, sport);
    aim_socket(fd, "10.0.0.2", DPORT);
    return fd;
}

TEST(a_reply_keeps_ports_class_and_size)
{
    int out = peer_socket("0", "10.0.0.1", SPORT), in = lab_socket("0", "10.0.0.1", DPORT);
    struct stamped_datagram batch[STAMPED_BATCH];
    struct probe_message reply;
    setsockopt(in, IPPROTO_IP, IP_RECVTOS, &(int){ 1 }, sizeof(int));
    setsockopt(out, IPPROTO_IP, IP_TOS, &(int){ 3 }, sizeof(int)); /* class 0, and marked */
    start_agent("1", "");
    send_message(out, (struct probe_message){ .session = 5, .sequence = 9 });
    assert_int_equal(poll(&(struct pollfd){ in, POLLIN, 0 }, 1, 10000), 1);
    assert_int_equal(fcntl(in, F_SETFL, O_NONBLOCK), 0);
    assert_int_equal(stamped_read(in, ARRIVED, batch), 1);
    assert_string_equal(endpoint_format(&batch->from).text, "10.0.0.2:61000");
    assert_int_equal(batch->traffic_class >> 2, 26);
    assert_true(probe_message_decode(batch->bytes, batch->size, &reply));
    assert_true(reply.is_reply && reply.was_marked && reply.session == 5 && reply.sequence == 9);
    assert_int_equal(metric("1", "other_class_total"), 1);
    assert_contains(shell("closwork lab exec lab 1 -- ss -Hltn").out, " 127.0.0.1:9791 ");
    close(out);
    close(in);
}

TEST(only_the_plans_probes_are_answered_and_at_a_bounded_rate)
{
    int fds[] = { peer_socket("0", "10.0.0.1", SPORT), peer_socket("0", "10.0.0.1", SPORT + 1),
                  peer_socket("2", "10.0.0.3", SPORT) };
    start_agent("1", "--set max_rate=100");
    send_message(fds[0], (struct probe_message){ .probe = 1 });
    send_message(fds[0], (struct probe_message){ .is_reply = true });
    send_message(fds[1], (struct probe_message){ 0 });
    send_message(fds[2], (struct probe_message){ 0 });
    await_metric("1", "unplanned_total", 4);
    assert_int_equal(metric("1", "answered_total"), 0);

    int64_t start = monotonic_ns();
    for (uint32_t i = 0; i < 200; i++)
        send_message(fds[0], (struct probe_message){ .sequence = i });
    await_metric("1", "over_rate_total", 1);
    double n_answered = metric("1", "answered_total");
    assert_in_range(n_answered, 50, 51 + 100 * (monotonic_ns() - start) / NS_PER_SECOND);
    for (size_t i = 0; i < ARRAY_COUNT(fds); i++)
        close(fds[i]);
}

/* A probe with a flipped bit, cut short or too long, or noise. */
static size_t make_malformed(struct cw_random *random, uint8_t bytes[256])
{
    uint32_t kind = cw_random_below(random, 3), size = cw_random_below(random, 256);
    probe_message_encode(&(struct probe_message){ .sequence = size }, bytes);
    if (kind == 0)
        bytes[size / 8] ^= (uint8_t)(1 << size % 8);
    for (size_t i = 0; kind == 1 && i < size; i += 8)
        memcpy(bytes + i, &(uint64_t){ cw_random_bits(random) }, 8);
    return kind == 0 ? PROBE_MESSAGE_SIZE : size + (kind == 2 && size == PROBE_MESSAGE_SIZE);
}

TEST(a_million_malformed_datagrams_end_in_a_counter)
{
    enum {
        TOTAL = 1000000,
        BATCH = 100
    };
    struct cw_random random = { 1 };
    uint8_t bytes[BATCH][256] = { 0 };
    struct iovec buffers[BATCH];
    struct mmsghdr messages[BATCH] = { 0 };
    int fd = peer_socket("1", "10.0.0.2", SPORT + 1);
    start_both();
    for (int n_sent = 0; n_sent < TOTAL; n_sent += BATCH) {
        for (int i = 0; i < BATCH; i++) {
            buffers[i] = (struct iovec){ bytes[i], make_malformed(&random, bytes[i]) };
            messages[i].msg_hdr = (struct msghdr){ .msg_iov = &buffers[i], .msg_iovlen = 1 };
        }
        assert_int_equal(sendmmsg(fd, messages, BATCH, 0), BATCH);
    }
    close(fd);
    await_metric("1", "answered_total", metric("1", "answered_total") + 20);
    double n_malformed = metric("1", "malformed_total"),
           n_dropped = metric("1", "overflowed_total");
    print_message("%.0f malformed, and %.0f dropped by a full socket\n", n_malformed, n_dropped);
    assert_in_range(n_malformed, 1000, TOTAL);
    assert_true(n_malformed + n_dropped >= TOTAL);
    assert_int_equal(metric("1", "unplanned_total"), 0);
    double n_answered = metric("1", "answered_total");
    assert_true(n_answered <= metric("0", "sent_total"));
}

/* A busy machine may spoil a window's few samples, or leave it none. */
static int count_prompt_windows(int n_sampled)
{
    int n_prompt = 0;
    for (int i = 0; n_sampled && i < 50; i++) {
        await_metric("0", "windows_total", metric("0", "windows_total") + 1);
        double delay = metric("0", "probe_delay_seconds{");
        n_sampled -= delay >= 0;
        n_prompt += delay > 0 && delay < 1e-3;
    }
    return n_prompt;
}

TEST(delays_are_the_networks_and_not_the_agents)
{
    start_both();
    /* A reply waits for up to a tick of 50 ms, which must not show. */
    assert_in_range(count_prompt_windows(5), 3, 5);
    assert_soon("closwork probe locate plan results0.csv results1.csv");

    /* Host 2 keeps a queue of 120 ms full. */
    int fd = lab_socket("2", "10.0.0.3", 5000), sink = lab_socket("1", "10.0.0.2", 5000);
    char filler[1000] = "";
    double delay = 0;
    assert_runs("closwork lab fault lab link-slow:link=3-1,rate=1M --one-way --queue 15KB");
    aim_socket(fd, "10.0.0.2", 5000);
    for (int i = 0; i < PATIENCE_STEPS && (delay < 0.1 || delay > 0.15); i++, poll(NULL, 0, 10)) {
        for (int j = 0; j < 10; j++)
            send(fd, filler, sizeof filler, 0);
        delay = metric("0", "probe_delay_seconds{");
    }
    assert_near(delay, 0.12, 0.5);
    close(fd);
    close(sink);
}

TEST(a_reload_keeps_counts_and_a_bad_plan_changes_nothing)
{
    /* No stall of the answering agent may pass for a packet that a reload has lost. */
    start_agent("1", QUICK);
    start_agent("0", QUICK "--set timeout=2s");
    double before = await_metric("0", "probe_packets_total{probe=\"0\"", 20);
    plan(2, DPORT, "");
    assert_runs("kill -HUP $(cat pid1) $(cat pid0)");
    await_metric("0", "probes ", 2);
    assert_true(metric("0", "probe_packets_total{probe=\"0\"") >= before);

    await_metric("1", "probes ", 2);
    assert_runs("sed -i '$d' plan/probes.csv && kill -HUP $(cat pid0)");
    await_metric("0", "reload_errors_total", 1);
    assert_contains(shell("cat log0").out, "its rows number 1, but plan.json says 2");
    await_metric("0", "probe_packets_total{probe=\"1\"", 20);
    assert_int_equal(metric("0", "probe_lost_total{probe=\"0\""), 0);
}

/* A sender that stalls for a whole window looks dead, so one clean stretch is enough. */
static bool has_lossless_stretch(void)
{
    for (int i = 0; i < 10; i++) {
        double n_lost = metric("1", "probe_lost_total{");
        await_metric("1", "probe_packets_total{", metric("1", "probe_packets_total{") + 100);
        if (metric("1", "probe_lost_total{") == n_lost)
            return true;
    }
    return false;
}

TEST(the_receiver_reports_a_one_way_plan)
{
    plan(1, DPORT, "--set measure=one-way");
    start_agent("0", QUICK);
    start_agent("1", QUICK "--results results1.csv --set timeout=200ms");
    assert_true(has_lossless_stretch());
    assert_runs("closwork lab fault lab link-down:link=0-3");
    await_metric("1", "probe_lost_total{", metric("1", "probe_lost_total{") + 1);
    assert_soon("closwork probe locate plan results1.csv | grep hard");
    assert_int_equal(metric("1", "answered_total"), 0);
}

TEST(ipv6_works_alike)
{
    temp_file("pair.csv", "a,b,rate,delay,a_kind,b_kind\n0,1,100G,1us,host,host\n");
    temp_file("six.csv", "host,address\n0,fd00::10\n1,fd00::11\n");
    start_lab("--topology pair.csv");
    assert_runs("for host in 0 1; do closwork lab exec lab $host -- sh -c \"echo 0 "
                ">/proc/sys/net/ipv6/conf/p0/disable_ipv6; ip address add fd00::1$host/64 dev p0 "
                "nodad\"; done");
    plan(1, DPORT, "--set hash=ideal --set hash.switches= --set addresses=six.csv");
    start_both();
    await_metric("0", "probe_delay_seconds{probe=\"0\",peer=\"[fd00::11]:61000\"}", 1e-9);
    assert_int_equal(metric("0", "other_class_total") + metric("1", "other_class_total"), 0);
}

TEST(a_full_disk_is_reported_and_leaves_no_file)
{
    /* The mount is private to this command. */
    assert_exits("mkdir -p full; closwork lab exec lab 0 -- sh -c 'mount -t tmpfs -o size=4k none "
                 "full && echo >full/filler && closwork probe agent plan " QUICK "--set windows=1 "
                 "--set timeout=200ms --results full/results.csv; status=$?; "
                 "[ \"$(ls -A full)\" = filler ] && exit $status'",
                 1, "No space left on device");
}

TEST(what_cannot_be_sent_as_planned_is_refused)
{
    for (int i = 0; i < 2; i++) {
        int fd = lab_socket("1", "10.0.0.2", i ? SPORT : DPORT);
        assert_exits(AGENT, 2, i ? "needs UDP 10.0.0.2:61000" : "needs UDP 10.0.0.2:4792");
        close(fd);
    }
    assert_exits(AGENT "--set max_rate=49", 2, "takes 50 packets a second");
    assert_exits(AGENT "--set dport=5", 2, "has no setting 'dport'");
    assert_exits(AGENT "--results flows.csv", 2, "will not be replaced");
    assert_exits(AGENT "--listen 9791", 2, "'9791' is no address");
    assert_exits("closwork lab exec lab 2 -- closwork probe agent plan", 2,
                 "no probe has an address");

    plan(1, 4791, "");
    assert_exits("closwork lab exec lab 1 -- sh -c 'mount -t tmpfs none /sys/class && "
                 "port=/sys/class/infiniband/nic/ports/1 && mkdir -p $port && "
                 "echo Ethernet >$port/link_layer && closwork probe agent plan'",
                 2, "keeps UDP port 4791 for itself");
    assert_runs("closwork lab exec lab 1 -- ip route delete 10.0.0.1");
    assert_exits(AGENT, 2, "Network is unreachable");
    assert_runs("closwork lab exec lab 1 -- ip address add 10.0.0.1/32 dev lo");
    assert_exits(AGENT, 2, "both ends of probe 0 are this host");
}

#define WITH_LAB(test) cmocka_unit_test_setup(test, set_up)

int main(void)
{
    need_namespaces();
    const struct CMUnitTest tests[] = {
        WITH_LAB(a_reply_keeps_ports_class_and_size),
        WITH_LAB(only_the_plans_probes_are_answered_and_at_a_bounded_rate),
        WITH_LAB(a_million_malformed_datagrams_end_in_a_counter),
        WITH_LAB(delays_are_the_networks_and_not_the_agents),
        WITH_LAB(a_reload_keeps_counts_and_a_bad_plan_changes_nothing),
        WITH_LAB(the_receiver_reports_a_one_way_plan),
        WITH_LAB(ipv6_works_alike),
        WITH_LAB(a_full_disk_is_reported_and_leaves_no_file),
        WITH_LAB(what_cannot_be_sent_as_planned_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, stop_lab);
}
