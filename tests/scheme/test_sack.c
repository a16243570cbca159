/* The rig's network has 100 packets in flight and a round trip of 8 us. */
#include <string.h>

#include "base/array.h"
#include "support/rig.h"

#define N_PACKETS 700
#define MAX_IN_TRANSIT 4096
#define PACKET_TIME (80 * CW_NS)

struct reply {
    struct cw_ack ack;
    uint32_t tag[3];
};

/* As a NIC completes an ACK that it sends. */
static struct reply complete(struct rig *rig, struct cw_ack ack, const struct cw_packet *cause)
{
    struct cw_self self = { .config = rig->set.configs[CW_ROLE_RECOVERY],
                            .state = rig->receiver_state };
    struct cw_packet packet = { .psn = (uint32_t)ack.psn, .flags = ack.flags };
    rig->set.schemes[CW_ROLE_RECOVERY]->receiver.on_reply(&self, rig->expected, cause, &packet);
    struct reply reply = { .ack = ack };
    reply.ack.flags = packet.flags;
    memcpy(reply.tag, packet.tag, sizeof reply.tag);
    return reply;
}

static void deliver(struct rig *rig, struct reply reply)
{
    reply.ack.tag = reply.tag;
    rig_ack(rig, reply.ack);
}

static struct reply trim(const struct rig *rig, const struct cw_packet *packet)
{
    return (struct reply){ .ack = { .psn = packet->psn,
                                    .cumulative = rig->expected,
                                    .sent_at = packet->sent_at,
                                    .flags = CW_FLAG_NACK | CW_FLAG_TRIMMED } };
}

static void answer(struct rig *rig, const struct cw_packet *packet)
{
    struct cw_ack ack;
    rig_receive(rig, packet, &ack);
    deliver(rig, complete(rig, ack, packet));
}

static void send_some(struct rig *rig, struct cw_packet *packets, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        rig_advance(rig, rig->now + PACKET_TIME);
        packets[i] = rig_send(rig);
    }
}

TEST(one_ack_tells_of_all_that_came_before_it)
{
    struct rig rig;
    struct cw_packet packets[100];
    struct cw_ack ack;
    rig_open(&rig, "recovery=sack lb=spray cc=none");
    send_some(&rig, packets, 100);
    static const int early[] = { 40, 10, 73 };
    for (size_t i = 0; i < ARRAY_COUNT(early); i++)
        assert_int_equal(rig_receive(&rig, &packets[early[i]], &ack).reply, CW_REPLY_LATER);
    /* 10 to 73 fill a bitmap. */
    assert_int_equal(rig_receive(&rig, &packets[74], &ack).reply, CW_REPLY_NOW);
    deliver(&rig, complete(&rig, ack, &packets[74]));
    assert_int_equal(rig.qp.in_flight, 96);
    assert_int_equal(rig.qp.next, 100);
    rig_close(&rig);
}

TEST(the_packet_that_completes_a_request_is_answered_at_once)
{
    struct rig rig;
    struct cw_packet packets[4];
    struct cw_ack ack;
    rig_open(&rig, "recovery=sack lb=spray cc=none");
    send_some(&rig, packets, 4);
    packets[3].flags |= CW_FLAG_ANSWER;
    answer(&rig, &packets[0]);
    answer(&rig, &packets[3]);
    assert_int_equal(rig_receive(&rig, &packets[1], &ack).reply, CW_REPLY_LATER);
    assert_int_equal(rig_receive(&rig, &packets[2], &ack).reply, CW_REPLY_NOW);
    rig_close(&rig);
}

TEST(trimmed_packets_are_resent_once_and_lowest_first)
{
    struct rig rig;
    struct cw_packet packets[10], again[3];
    rig_open(&rig, "recovery=sack lb=spray cc=none");
    send_some(&rig, packets, 10);
    deliver(&rig, trim(&rig, &packets[7]));
    deliver(&rig, trim(&rig, &packets[2]));
    assert_int_equal(rig.qp.in_flight, 8);
    send_some(&rig, again, 3);
    assert_int_equal(again[0].psn, 2);
    assert_int_equal(again[1].psn, 7);
    assert_int_equal(again[2].psn, 10);
    deliver(&rig, trim(&rig, &packets[2]));
    assert_int_equal(rig.qp.next, 11);
    assert_int_equal(rig.qp.lost, 2);
    rig_close(&rig);
}

static uint32_t lost_when_overtaken_by(const char *settings, size_t distance)
{
    struct rig rig;
    static struct cw_packet packets[500];
    rig_open(&rig, settings);
    send_some(&rig, packets, distance + 1);
    answer(&rig, &packets[distance]);
    uint32_t lost = rig.qp.lost;
    rig_close(&rig);
    return lost;
}

TEST(a_gap_is_a_loss_on_one_path_and_only_much_later_on_many)
{
    assert_int_equal(lost_when_overtaken_by("recovery=sack cc=none", 3), 3);
    /* 4 round trips are 400 packets. */
    assert_int_equal(lost_when_overtaken_by("recovery=sack cc=none lb=spray", 400), 0);
    assert_int_equal(lost_when_overtaken_by("recovery=sack cc=none lb=spray", 402), 2);
}

/* ---- Any order, in both directions, with trims, losses and coalescing ---- */

struct transit {
    bool is_reply;
    struct cw_packet packet;
    struct reply reply;
};

struct channel {
    struct rig rig;
    struct cw_random random;
    double loss;
    struct transit transits[MAX_IN_TRANSIT];
    uint32_t n_transits;
    struct cw_ack kept_back;
    bool has_kept_back;
    int n_placed[N_PACKETS];
    int64_t n_trimmed, n_resent;
};

static bool chance(struct channel *channel, double probability)
{
    return cw_random_unit(&channel->random) < probability;
}

static void carry(struct channel *channel, struct transit transit)
{
    assert_true(channel->n_transits < MAX_IN_TRANSIT);
    if (!chance(channel, channel->loss))
        channel->transits[channel->n_transits++] = transit;
}

static void carry_reply(struct channel *channel, struct reply reply)
{
    carry(channel, (struct transit){ .is_reply = true, .reply = reply });
}

static void arrive(struct channel *channel, struct transit transit)
{
    struct rig *rig = &channel->rig;
    if (transit.is_reply) {
        deliver(rig, transit.reply);
    } else if (chance(channel, 0.1)) {
        channel->n_trimmed++;
        carry_reply(channel, trim(rig, &transit.packet));
    } else {
        struct cw_verdict verdict = rig_receive(rig, &transit.packet, &channel->kept_back);
        assert_int_equal(verdict.accepted, !channel->n_placed[transit.packet.psn]++);
        channel->has_kept_back = verdict.reply == CW_REPLY_LATER && chance(channel, 0.8);
        if (!channel->has_kept_back)
            carry_reply(channel, complete(rig, channel->kept_back, &transit.packet));
    }
}

static void step(struct channel *channel)
{
    struct rig *rig = &channel->rig;
    rig_advance(rig, rig->now + PACKET_TIME);
    if (rig_may_send(rig) && (!channel->n_transits || chance(channel, 0.7))) {
        struct cw_packet packet = rig_send(rig);
        channel->n_resent += (packet.flags & CW_FLAG_RESENT) != 0;
        carry(channel, (struct transit){ .packet = packet });
    } else if (channel->n_transits) {
        struct transit *any =
            &channel->transits[cw_random_below(&channel->random, channel->n_transits)];
        struct transit transit = *any;
        *any = channel->transits[--channel->n_transits];
        arrive(channel, transit);
    } else if (channel->has_kept_back) {
        channel->has_kept_back = false;
        carry_reply(channel, complete(rig, channel->kept_back, NULL));
    } else {
        assert_true(channel->loss > 0);
        rig_timeout(rig);
        assert_true(rig_may_send(rig));
    }
}

TEST(every_packet_arrives_and_without_loss_only_trims_are_resent)
{
    static const char *const mixes[] = {
        "recovery=sack sack.reorder=never lb=spray cc=none",
        "recovery=sack sack.reorder=never sack.range=64 lb=reps cc=nscc",
        "recovery=sack sack.reorder=never sack.range=100 lb=bitmap cc=none",
        "recovery=sack sack.reorder=3us lb=reps cc=nscc",
    };
    static struct channel channel;
    for (uint64_t seed = 0; seed < 80; seed++) {
        struct cw_error err;
        const char *mix = mixes[seed % ARRAY_COUNT(mixes)];
        memset(&channel, 0, sizeof channel);
        channel.random.state = seed;
        channel.loss = chance(&channel, 0.5) ? 0.1 : 0;
        assert_ok(rig_try_open(&channel.rig, rig_network(), mix, &err));
        rig_post(&channel.rig, N_PACKETS);
        for (const struct cw_qp *qp = &channel.rig.qp; qp->acked < N_PACKETS;) {
            assert_true(channel.rig.now < 10 * CW_MS);
            step(&channel);
            assert_in_range(qp->in_flight, 0, qp->sent - qp->acked);
        }
        for (size_t psn = 0; psn < N_PACKETS; psn++)
            assert_true(channel.n_placed[psn] > 0);
        if (channel.loss == 0 && strstr(mix, "never"))
            assert_int_equal(channel.n_resent, channel.n_trimmed);
        rig_close(&channel.rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_ack_tells_of_all_that_came_before_it),
        cmocka_unit_test(the_packet_that_completes_a_request_is_answered_at_once),
        cmocka_unit_test(trimmed_packets_are_resent_once_and_lowest_first),
        cmocka_unit_test(a_gap_is_a_loss_on_one_path_and_only_much_later_on_many),
        cmocka_unit_test(every_packet_arrives_and_without_loss_only_trims_are_resent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
