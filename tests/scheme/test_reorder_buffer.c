/* The shared reorder buffer, on a worked example and against a list of its packets. */
#include <stdlib.h>

#include "scheme/recovery/reorder/state.h"
#include "support/rig.h"

#define N_FLOWS 3
#define N_PSNS 2000

struct nic {
    struct rig rig;
    void *buffer, *flows[N_FLOWS];
    uint64_t expected[N_FLOWS];
    cw_time timers[N_FLOWS];

    struct cw_reception reception; /* as the last hook left it */
    struct cw_packet ack;
};

static void open_nic(struct nic *nic, const char *settings)
{
    *nic = (struct nic){ 0 };
    rig_open(&nic->rig, settings);
    const void *config = nic->rig.set.configs[CW_ROLE_RECOVERY];
    nic->buffer = calloc(1, reorder_buffer_size(config));
    for (int flow = 0; flow < N_FLOWS; flow++) {
        nic->flows[flow] = calloc(1, reorder_flow_size(config));
        nic->timers[flow] = CW_NEVER;
    }
}

static void close_nic(struct nic *nic)
{
    for (int flow = 0; flow < N_FLOWS; flow++)
        free(nic->flows[flow]);
    free(nic->buffer);
    rig_close(&nic->rig);
}

static struct cw_self begin_hook(struct nic *nic, uint32_t flow)
{
    nic->reception =
        (struct cw_reception){ .expected = nic->expected[flow], .host_state = nic->buffer };
    return (struct cw_self){ .config = nic->rig.set.configs[CW_ROLE_RECOVERY],
                             .state = nic->flows[flow],
                             .counters = nic->rig.counters[CW_ROLE_RECOVERY],
                             .timer = &nic->timers[flow],
                             .now = nic->rig.now };
}

/* A packet's port and size are its PSN, so that a notice shows whether they were kept. */
static struct cw_verdict arrive(struct nic *nic, uint32_t flow, uint64_t psn, uint8_t flags)
{
    nic->rig.now++;
    struct cw_self self = begin_hook(nic, flow);
    struct cw_packet packet = { .connection = flow,
                                .psn = (uint32_t)psn,
                                .sport = (uint16_t)psn,
                                .bytes = (uint16_t)psn,
                                .flags = flags };
    struct cw_verdict verdict = reorder_on_packet(&self, &nic->reception, &packet, psn);
    nic->expected[flow] = nic->reception.expected;
    reorder_on_reply(&self, nic->expected[flow], &packet, &nic->ack);
    return verdict;
}

static void assert_evicted(const struct nic *nic, uint32_t flow, uint64_t psn)
{
    const struct cw_packet *nacked = &nic->reception.nacked;
    assert_int_equal(nic->reception.nack, CW_NACK_EVICTED);
    assert_int_equal(nacked->connection, flow);
    assert_true(nacked->psn == psn && nacked->sport == psn && nacked->bytes == psn);
}

/* A buffer of 3 packets, which expects 10 and holds 12, 13 and 17. */
static void open_full(struct nic *nic, const char *settings)
{
    open_nic(nic, settings);
    for (uint64_t psn = 0; psn <= 17; psn++)
        if (psn < 10 || psn == 12 || psn == 13 || psn == 17)
            assert_true(arrive(nic, 0, psn, 0).accepted);
    assert_int_equal(nic->ack.tag[REORDER_TAG_FILL], REORDER_FULL);
}

TEST(the_packet_furthest_ahead_is_dropped)
{
    struct nic nic;
    open_full(&nic, "recovery=reorder reorder.buffer=3KB");
    assert_true(arrive(&nic, 0, 11, 0).accepted);
    assert_evicted(&nic, 0, 17);
    assert_int_equal(nic.ack.tag[REORDER_TAG_LATE], 6);
    assert_int_equal(arrive(&nic, 0, 18, 0).flags, CW_FLAG_NACK);
    assert_true(arrive(&nic, 0, 10, 0).accepted);
    assert_int_equal(nic.expected[0], 14);
    assert_int_equal(nic.ack.tag[REORDER_TAG_FILL], 0);
    close_nic(&nic);
}

TEST(or_the_one_that_comes)
{
    struct nic nic;
    open_full(&nic, "recovery=reorder reorder.buffer=3KB reorder.drop=arriving");
    assert_int_equal(arrive(&nic, 0, 11, 0).flags, CW_FLAG_NACK);
    assert_int_equal(nic.reception.nack, CW_NACK_NONE);
    close_nic(&nic);
}

TEST(a_closed_flow_gives_its_room_back)
{
    struct nic nic;
    open_full(&nic, "recovery=reorder reorder.buffer=3KB");
    struct cw_self self = begin_hook(&nic, 0);
    reorder_on_close(&self, &nic.reception);
    free(nic.flows[0]);
    nic.flows[0] = NULL;
    for (uint64_t psn = 2; psn <= 4; psn++)
        assert_true(arrive(&nic, 1, psn, 0).accepted && !nic.reception.nack);
    arrive(&nic, 1, 1, 0);
    assert_evicted(&nic, 1, 4);
    close_nic(&nic);
}

static enum cw_nack fire_timer(struct nic *nic)
{
    nic->rig.now = nic->timers[0];
    nic->timers[0] = CW_NEVER;
    struct cw_self self = begin_hook(nic, 0);
    reorder_on_gap_timer(&self, &nic->reception);
    return nic->reception.nack;
}

TEST(only_a_gap_that_stands_is_reported)
{
    struct nic nic;
    open_nic(&nic, "recovery=reorder");
    arrive(&nic, 0, 2, 0);
    nic.rig.now = 10 * CW_US - 1;
    arrive(&nic, 0, 0, 0);
    assert_int_equal(fire_timer(&nic), CW_NACK_NONE);
    for (int i = 1; i <= 2; i++) {
        assert_int_equal(fire_timer(&nic), CW_NACK_MISSING);
        assert_int_equal(nic.rig.now, (10 + 48 * i) * CW_US);
        assert_int_equal(nic.reception.nacked.psn, 1);
    }
    arrive(&nic, 0, 1, CW_FLAG_RESENT);
    assert_int_equal(fire_timer(&nic), CW_NACK_NONE);
    assert_int_equal(nic.timers[0], CW_NEVER);
    close_nic(&nic);
}

TEST(a_dropped_last_packet_is_asked_for_again)
{
    struct nic nic;
    open_nic(&nic, "recovery=reorder reorder.buffer=0");
    arrive(&nic, 0, 1, 0);
    arrive(&nic, 0, 0, 0);
    fire_timer(&nic);
    assert_int_equal(fire_timer(&nic), CW_NACK_MISSING);
    assert_int_equal(nic.reception.nacked.psn, 1);
    close_nic(&nic);
}

/* ---- Against a list ---- */

#define N_SLOTS 20

struct entry {
    uint32_t flow;
    uint64_t psn;
    bool is_resent;
};

struct list {
    struct entry entries[N_SLOTS];
    int count;
    uint64_t expected[N_FLOWS];
};

static int find(const struct list *list, uint32_t flow, uint64_t psn)
{
    for (int i = 0; i < list->count; i++)
        if (list->entries[i].flow == flow && list->entries[i].psn == psn)
            return i;
    return -1;
}

static uint64_t uselessness(const struct list *list, struct entry entry)
{
    return (entry.is_resent ? 0 : 1000000) + entry.psn - list->expected[entry.flow];
}

static void check_dropping(const struct nic *nic, struct list *list, struct entry entry,
                           struct cw_verdict verdict)
{
    uint64_t most = 0;
    for (int i = 0; i < list->count; i++)
        if (uselessness(list, list->entries[i]) > most)
            most = uselessness(list, list->entries[i]);
    assert_int_equal(verdict.accepted, uselessness(list, entry) < most);
    if (!verdict.accepted)
        return;
    int victim = find(list, nic->reception.nacked.connection, nic->reception.nacked.psn);
    assert_true(victim >= 0);
    assert_evicted(nic, list->entries[victim].flow, list->entries[victim].psn);
    assert_int_equal(uselessness(list, list->entries[victim]), most);
    list->entries[victim] = entry;
}

static void check_arrival(struct nic *nic, struct list *list, struct entry entry)
{
    uint64_t *expected = &list->expected[entry.flow];
    struct cw_verdict verdict =
        arrive(nic, entry.flow, entry.psn, entry.is_resent ? CW_FLAG_RESENT : 0);
    assert_int_equal(verdict.duplicate, find(list, entry.flow, entry.psn) >= 0);
    if (entry.psn == *expected) {
        for (int i; (i = find(list, entry.flow, ++*expected)) >= 0;)
            list->entries[i] = list->entries[--list->count];
    } else if (!verdict.duplicate && list->count < N_SLOTS) {
        assert_true(verdict.accepted && !nic->reception.nack);
        list->entries[list->count++] = entry;
    } else if (!verdict.duplicate) {
        check_dropping(nic, list, entry, verdict);
    }
    assert_int_equal(nic->expected[entry.flow], *expected);
    assert_int_equal(nic->ack.tag[REORDER_TAG_FILL], list->count * REORDER_FULL / N_SLOTS);
}

TEST(it_drops_what_a_search_of_all_packets_would)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        struct cw_random random = { seed };
        struct list list = { 0 };
        struct nic nic;
        open_nic(&nic, "recovery=reorder reorder.buffer=20KB reorder.range=128");
        while (list.expected[0] < N_PSNS) {
            uint32_t flow = cw_random_below(&random, N_FLOWS);
            uint32_t reach = 1U << cw_random_below(&random, 8);
            check_arrival(&nic, &list,
                          (struct entry){ flow,
                                          list.expected[flow] + cw_random_below(&random, reach),
                                          cw_random_below(&random, 8) < seed });
        }
        assert_true(rig_counter(&nic.rig, CW_ROLE_RECOVERY, "evicted") > 100);
        close_nic(&nic);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_packet_furthest_ahead_is_dropped),
        cmocka_unit_test(or_the_one_that_comes),
        cmocka_unit_test(a_closed_flow_gives_its_room_back),
        cmocka_unit_test(only_a_gap_that_stands_is_reported),
        cmocka_unit_test(a_dropped_last_packet_is_asked_for_again),
        cmocka_unit_test(it_drops_what_a_search_of_all_packets_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
