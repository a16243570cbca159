/* hopper.coordinate. In the rig the base RTT is 8 us, so Hopper moves above 20. */
#include <stdlib.h>

#include "sim/runs.h"
#include "support/rig.h"

#define COORDINATED "lb=hopper hopper.ports=profiled hopper.coordinate=on"
#define CROSSING "all-reduce:size=8MiB,algo=ring,hosts=0+4+1+5+2+6+3+7"
#define ONE_RING " packet.payload=4KiB nccl.channels=1 nic.ack_every=16 recovery=gbn"
#define TWO_LEAVES "leaf-spine:leaves=2,spines=4,hosts=4"

static cw_time run_ring(const char *settings, int64_t *moves)
{
    struct trial trial = RUN_TO_END(.spec = TWO_LEAVES, .jobs = CROSSING, .settings = settings);
    cw_time end = trial.result.jobs.items->end;
    *moves = COUNT(trial, PATH_MOVES);
    trial_free(&trial);
    return end;
}

TEST(new_queue_pairs_take_different_paths)
{
    int64_t moves;
    double alone = 2.0 * (8 << 20) * 7 / 8 / 4096 * (4096 + 82) * 80;
    cw_time together = run_ring(COORDINATED ONE_RING, &moves);
    assert_near(together, alone, 0.02);
    assert_int_equal(moves, 0);
    cw_time apart = run_ring("lb=hopper hopper.ports=profiled" ONE_RING, &moves);
    assert_true(apart > together && moves > 0);
}

static void open_member(struct rig *rig, uint32_t number, const void *table, uint64_t n_packets)
{
    rig_open(rig, COORDINATED);
    rig->qp.team_table = table;
    rig->qp.team_member = number;
    rig->qp.port = rig->qp.profiled_ports[0];
    rig->qp.posted = n_packets;
    rig_advance(rig, 1000 * CW_US);
}

static void sample(struct rig *rig, cw_time rtt)
{
    rig_ack(rig, (struct cw_ack){ .sent_at = rig->now - rtt, .port = rig->qp.port });
}

static void report(struct rig *rig, void *table)
{
    struct cw_self self = { .config = rig->set.configs[CW_ROLE_LB],
                            .state = rig->states[CW_ROLE_LB],
                            .now = rig->now };
    rig->set.schemes[CW_ROLE_LB]->sender.on_report(&self, &rig->qp, table);
}

TEST(the_member_with_most_left_moves_to_the_cheapest_path)
{
    /* Path 1 costs 8 + 2 x 4 us, and path 2 costs 11 + 4. */
    static const struct {
        uint32_t path;
        uint64_t n_packets;
        cw_time rtt;
    } members[] = {
        { 0, 100, 30 }, { 0, 900, 30 }, { 1, 5000, 8 }, { 1, 5000, 8 }, { 2, 5000, 11 }
    };
    struct rig rigs[ARRAY_COUNT(members)];
    void *table = array_aligned(1, 4096);
    for (uint32_t i = 0; i < ARRAY_COUNT(members); i++) {
        open_member(&rigs[i], i + 1, table, members[i].n_packets);
        rigs[i].qp.port = rigs[i].qp.profiled_ports[members[i].path];
        sample(&rigs[i], members[i].rtt * CW_US);
    }
    assert_true(rigs->set.schemes[CW_ROLE_LB]->sender.team_table_size(rigs->set.configs[0]) <=
                4096);
    for (size_t i = 0; i < ARRAY_COUNT(members); i++)
        report(&rigs[i], table);
    for (size_t i = 0; i < ARRAY_COUNT(members); i++) {
        sample(&rigs[i], members[i].rtt * CW_US);
        assert_int_equal(rigs[i].qp.port, rigs[i].qp.profiled_ports[i == 1 ? 2 : members[i].path]);
    }
    /* The same table does not let it move again. */
    sample(&rigs[1], 40 * CW_US);
    assert_int_equal(rig_counter(&rigs[1], CW_ROLE_LB, "moves"), 1);
    for (size_t i = 0; i < ARRAY_COUNT(members); i++)
        rig_close(&rigs[i]);
    free(table);
}

TEST(it_needs_profiled_ports)
{
    REFUSED("hopper.ports=profiled", .spec = TWO_LEAVES, .jobs = CROSSING,
            .settings = "lb=hopper hopper.coordinate=on");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_queue_pairs_take_different_paths),
        cmocka_unit_test(the_member_with_most_left_moves_to_the_cheapest_path),
        cmocka_unit_test(it_needs_profiled_ports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
