/* Every mix of schemes over a channel that loses, repeats, marks and reorders in both directions.
 */
#include <stdio.h>
#include <string.h>

#include "support/rig.h"

#define N_PACKETS 600
#define MAX_IN_TRANSIT 8192
#define MAX_STEPS 2000000
#define PACKET_TIME (80 * CW_NS)
#define CHUNK_PACKETS 50

struct transit {
    cw_time arrival;
    enum cw_packet_kind kind;
    struct cw_packet packet;
    struct cw_ack ack;
};

struct channel {
    struct rig rig;
    struct cw_random random;
    double loss, repeats;
    cw_time jitter;
    bool chunked;

    struct transit transits[MAX_IN_TRANSIT];
    size_t n_transits;
    cw_time send_at, timed_from;
    uint64_t chunk_end;
    int n_placed[N_PACKETS];
    int64_t n_resent;
};

static bool chance(struct channel *channel, double probability)
{
    return cw_random_unit(&channel->random) < probability;
}

/* One way takes 4 to 16 us, by the port. */
static void carry(struct channel *channel, struct transit transit)
{
    int copies = chance(channel, channel->loss) ? 0 : 1 + chance(channel, channel->repeats);
    for (; copies > 0; copies--) {
        transit.arrival = channel->rig.now + (1 + (3 + transit.packet.sport) % 4) * 4 * CW_US +
                          cw_random_below(&channel->random, (uint32_t)channel->jitter);
        assert_true(channel->n_transits < MAX_IN_TRANSIT);
        channel->transits[channel->n_transits++] = transit;
    }
}

static void send_data(struct channel *channel)
{
    struct rig *rig = &channel->rig;
    if (channel->chunked && rig->qp.next == channel->chunk_end) {
        assert_int_equal(rig->qp.acked, channel->chunk_end);
        channel->chunk_end = cw_min(channel->chunk_end + CHUNK_PACKETS, rig->qp.posted);
    }
    struct cw_packet packet = rig_send(rig);
    channel->n_resent += (packet.flags & CW_FLAG_RESENT) != 0;
    if (packet.sport % 4 == 0 && chance(channel, 0.6))
        packet.flags |= CW_FLAG_MARKED;
    carry(channel, (struct transit){ .kind = CW_PACKET_DATA, .packet = packet });
    channel->send_at = rig->now + PACKET_TIME * rig->qp.line_rate / rig->qp.rate;
    channel->timed_from = rig->now;
}

static void receive_data(struct channel *channel, struct transit transit)
{
    int *n_placed = &channel->n_placed[transit.packet.psn];
    struct cw_verdict verdict = rig_receive(&channel->rig, &transit.packet, &transit.ack);
    assert_int_equal(verdict.duplicate, *n_placed);
    *n_placed += verdict.accepted;
    assert_true(*n_placed <= 1);
    uint64_t first_missing = 0;
    while (first_missing < N_PACKETS && channel->n_placed[first_missing])
        first_missing++;
    assert_int_equal(channel->rig.expected, first_missing);
    transit.kind = CW_PACKET_ACK;
    if (verdict.reply != CW_REPLY_NONE)
        carry(channel, transit);
}

static void arrive(struct channel *channel, struct transit transit)
{
    struct rig *rig = &channel->rig;
    if (transit.kind == CW_PACKET_DATA) {
        receive_data(channel, transit);
    } else if (transit.kind == CW_PACKET_PROBE) {
        transit.kind = CW_PACKET_PROBE_REPLY;
        carry(channel, transit);
    } else if (transit.kind == CW_PACKET_PROBE_REPLY) {
        rig_probe_reply(rig, transit.packet.sport, rig->now - transit.packet.sent_at,
                        chance(channel, 0.1));
    } else {
        if (transit.ack.cumulative > rig->qp.acked)
            channel->timed_from = rig->now;
        rig_ack(rig, transit.ack);
        if ((transit.ack.flags & CW_FLAG_MARKED) && chance(channel, 0.02))
            rig_cnp(rig);
    }
}

static cw_time next_send(const struct channel *channel)
{
    struct rig later = channel->rig;
    later.now = cw_max(cw_max(later.now, channel->send_at), later.qp.hold_until);
    return rig_may_send(&later) ? later.now : CW_NEVER;
}

static cw_time next_timeout(const struct channel *channel)
{
    const struct cw_qp *qp = &channel->rig.qp;
    if (qp->acked == qp->sent || channel->timed_from == CW_NEVER)
        return CW_NEVER;
    return cw_max(channel->rig.now, channel->timed_from + qp->timeout);
}

static void step(struct channel *channel)
{
    struct rig *rig = &channel->rig;
    struct transit *first = NULL;
    for (size_t i = 0; i < channel->n_transits; i++)
        if (!first || channel->transits[i].arrival < first->arrival)
            first = &channel->transits[i];
    cw_time send = next_send(channel), timeout = next_timeout(channel), timer = rig_next_timer(rig);
    cw_time now = cw_min(cw_min(send, timeout), cw_min(timer, first ? first->arrival : CW_NEVER));
    assert_true(now != CW_NEVER);
    rig_advance(rig, now);
    if (now == timer)
        return;
    if (first && now == first->arrival) {
        struct transit transit = *first;
        *first = channel->transits[--channel->n_transits];
        arrive(channel, transit);
    } else if (now == send) {
        send_data(channel);
    } else {
        channel->timed_from = CW_NEVER;
        rig_timeout(rig);
        assert_true(next_send(channel) != CW_NEVER);
    }
}

static void send_probes(struct channel *channel)
{
    struct rig *rig = &channel->rig;
    for (uint32_t i = 0; i < rig->probes.count; i++) {
        struct cw_packet packet = { .sent_at = rig->now, .sport = rig->probes.items[i].port };
        assert_int_not_equal(packet.sport, rig->qp.port);
        carry(channel, (struct transit){ .kind = CW_PACKET_PROBE, .packet = packet });
    }
    rig->probes.count = 0;
}

/* Posts messages of random lengths, some while others are on their way. Leaves the rig open. */
static void transfer(struct channel *channel, const char *settings, int64_t window)
{
    struct cw_error err;
    struct cw_qp *qp = &channel->rig.qp;
    assert_ok(rig_try_open(&channel->rig, rig_network(), settings, &err));
    qp->window = window;
    qp->random = channel->random;
    channel->chunked = strstr(settings, "chunk=") != NULL;
    for (int steps = 0; qp->acked < N_PACKETS; steps++) {
        assert_true(steps < MAX_STEPS);
        if (qp->posted < N_PACKETS && (qp->acked == qp->posted || chance(channel, 0.002)))
            rig_post(&channel->rig,
                     cw_min(1 + cw_random_below(&channel->random, 300), N_PACKETS - qp->posted));
        step(channel);
        send_probes(channel);
        assert_in_range(qp->next, qp->acked, qp->sent);
        assert_in_range(qp->in_flight, 0, qp->sent - qp->acked);
    }
    assert_int_equal(channel->rig.expected, N_PACKETS);
}

static const char *const recoveries[] = {
    "recovery=gbn",
    "irn.ooo_limit=0",
    "irn.ooo_limit=30",
    "irn.ooo_limit=1000",
    "compat.irn_resend_all=on irn.ooo_limit=0",
    "compat.irn_resend_all=on irn.ooo_limit=30",
};

static const char *const balancers[] = {
    "lb=ecmp cc=none",
    "lb=ecmp",
    "lb=plb plb.rounds=2",
    "lb=flowbender",
    "lb=flowbender flowbender.signal=rtt flowbender.skip_old_path=on flowbender.rtt_noise=1us",
    "lb=flowbender flowbender.signal=rtt flowbender.chunk=50KB flowbender.ports=profiled",
    "lb=hopper",
    "lb=hopper hopper.chunk=50KB hopper.chunk_overhead=3us",
    ("lb=hopper hopper.adaptive_thresholds=on hopper.more_probes=on hopper.ecn_fusion=on "
     "hopper.rtt_noise=2us"),
    "lb=hopper hopper.ports=profiled hopper.map_repair=on hopper.ecn_fusion=on hopper.chunk=50KB",
    "lb=hopper hopper.ports=profiled hopper.map_repair=on",
};

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

TEST(every_packet_is_placed_once_and_the_transfer_ends)
{
    static struct channel channel;
    static const double losses[] = { 0, 0.002, 0.03, 0.3 };
    for (uint64_t seed = 0; seed < 12 * COUNT(recoveries) * COUNT(balancers); seed++) {
        char settings[256];
        snprintf(settings, sizeof settings, "%s %s", recoveries[seed % COUNT(recoveries)],
                 balancers[seed / COUNT(recoveries) % COUNT(balancers)]);
        memset(&channel, 0, sizeof channel);
        channel.random.state = seed;
        channel.loss = losses[cw_random_below(&channel.random, COUNT(losses))];
        channel.repeats = chance(&channel, 0.5) ? 0.05 : 0;
        channel.jitter = chance(&channel, 0.5) ? 5 * CW_US : 0;
        transfer(&channel, settings, chance(&channel, 0.3) ? 7000 : INT64_MAX);
        rig_close(&channel.rig);
    }
}

static int64_t resent_without_loss(const char *settings, cw_time jitter)
{
    static struct channel channel;
    memset(&channel, 0, sizeof channel);
    channel.jitter = jitter;
    transfer(&channel, settings, INT64_MAX);
    rig_close(&channel.rig);
    return channel.n_resent;
}

TEST(reordering_costs_nothing_within_the_allowance)
{
    /* 2 us is 25 packets. */
    assert_int_equal(resent_without_loss("cc=none irn.ooo_limit=30", 2 * CW_US), 0);
    assert_true(resent_without_loss("cc=none irn.ooo_limit=0", 2 * CW_US) > 0);
    assert_int_equal(resent_without_loss("cc=none recovery=gbn", 0), 0);
    assert_true(resent_without_loss("cc=none recovery=gbn", 2 * CW_US) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_packet_is_placed_once_and_the_transfer_ends),
        cmocka_unit_test(reordering_costs_nothing_within_the_allowance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
