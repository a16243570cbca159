/* GOAL and SimAI text, gzip, and the public samples of all three formats. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "support/traces.h"

#define PAIR                                                                                       \
    "num_ranks 2\n"                                                                                \
    "rank 0 {\n a: calc 7 cpu 2\n b: send 65536b to 1 tag 5 nic 1\n b irequires a\n}\n"            \
    "/* two\nlines */ rank 1 { // the other\n recv 1b from -1 tag -1\n send 65535b to 0\n}\n"

static bool read_text(struct reading *reading, const char *text, uint32_t n_gpus,
                      struct cw_error *err)
{
    return reading_load(reading, temp_file("trace.txt", text).text, n_gpus, err);
}

TEST(goal_operations_keep_their_meaning)
{
    struct reading reading = { 0 };
    struct cw_error err;
    assert_ok(read_text(&reading, PAIR, 4, &err));
    const struct program *first = reading_program(&reading, 0);
    const struct program *second = reading_program(&reading, 1);
    assert_int_equal(reading.jobs.items->gpus_per_rank, 2);
    assert_true(first->ops[0].duration == 7 * CW_NS && first->ops[0].stream == 2);
    assert_true(first->ops[1].kind == OP_SEND && first->ops[1].tag == 5 && !first->ops[1].eager);
    assert_true(first->dependencies->after == 1 && first->dependencies->on_start);
    assert_true(second->ops[0].peer == ANY_RANK && second->ops[0].tag == ANY_TAG);
    assert_true(second->ops[1].eager && second->ops[1].origin == 10);
    assert_refused(read_text(&reading, PAIR, 3, &err),
                   "needs 4 GPUs (2 ranks, each with NICs 0 to 1), but there are only 3");
    reading_free(&reading);
}

TEST(mistakes_are_named)
{
    static const char *const cases[][2] = {
        { "num_ranks 2\nrank 0 {\nsend 1b to 2\n}", ":3: expected a rank from 0 to 1" },
        { "num_ranks 2\nrank 0 {\nsend 1b to 1\n}", "rank 1, which has no block" },
        { "num_ranks 1\nrank 0 {\ncalc 1.5\n}", "expected nanoseconds" },
        { "num_ranks 1\nrank 0 {\na: calc 1\na: calc 1\n}", "line 3 has the label 'a'" },
        { "num_ranks 1\nrank 0 {\na: calc 1\na requires b\n}", "no label 'b'" },
        { "num_ranks 1\nrank 0 {\na: calc 1\nb: calc 1\na requires b\nb requires a\n}",
          "line 3 waits for line 4, which waits for line 3" },
        { "num_ranks 1\nrank 0 {\n}\nrank 0 {\n}", "has a block already" },
        { "num_ranks 9999999", "a number of ranks from 1 to 1048576" },
        { "DATA\n1\n", "expected the policy" },
        { "MICRO\n2\na -1 1 NONE 0 1 NONE 0 1 NONE 0 1\n", "the file ends after 1" },
        { "MICRO\n1\na -1 1 NONE 0 1 NONE 0 1 ALLSWAP 0 1\n", ":3: expected NONE, ALLREDUCE" },
        { "MICRO pp: 3 all_gpus: 8\n1\na -1 1 NONE 0 1 NONE 0 1 NONE 0 1\n", "no multiple" },
        { "src,dst\n", "this is not a trace" },
    };
    struct reading reading = { 0 };
    struct cw_error err;
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_refused(read_text(&reading, cases[i][0], 8, &err), cases[i][1]);
    reading_free(&reading);
}

TEST(simai_rows_run_forward_and_then_backward)
{
    struct reading reading = { 0 };
    struct cw_error err;
    assert_ok(read_text(&reading,
                        "HYBRID_TRANSFORMER model_parallel_NPU_group: 2 ep: 2 all_gpus: 8\n2\n"
                        "a -1 0 ALLGATHER 10 0 REDUCESCATTER 11 0 ALLREDUCE 5000000000 0\n"
                        "b -1 0 ALLTOALL_EP 20 0 NONE 0 0 ALLREDUCE_DP_EP 22 0\n",
                        8, &err));
    static const struct {
        int64_t bytes;
        unsigned peers_of_rank_0; /* a bit each */
    } expected[] = { { 10, 0x03 }, { 20, 0x05 }, { 22, 0x11 }, { 11, 0x03 }, { 5000000000, 0x55 } };
    const struct program *program = reading_program(&reading, 0);
    assert_int_equal(program->n_ops, ARRAY_COUNT(expected));
    for (size_t i = 0; i < program->n_ops; i++) {
        assert_int_equal(program->ops[i].bytes, expected[i].bytes);
        assert_int_equal(reading_peers(&reading, 0, &program->ops[i]), expected[i].peers_of_rank_0);
    }
    reading_free(&reading);
}

TEST(a_file_cut_anywhere_is_refused)
{
    struct reading reading = { 0 };
    struct cw_error err;
    for (size_t size = 0; size < strlen(PAIR) - 1; size++)
        assert_false(reading_load(&reading, temp_binary_file("cut", PAIR, size).text, 0, &err));

    struct path packed = temp_gzip_file("pair.gz", PAIR, strlen(PAIR));
    assert_ok(reading_load(&reading, packed.text, 0, &err));
    assert_int_equal(reading_count(&reading, "sends").bytes, 65536 + 65535);
    for (off_t size = file_size(packed.text) - 1; size >= 2; size--) {
        assert_int_equal(truncate(packed.text, size), 0);
        assert_refused(reading_load(&reading, packed.text, 0, &err), "gzip file is cut short");
    }
    reading_free(&reading);
}

TEST(gzip_is_checked_and_limited)
{
    struct reading reading = { 0 };
    struct cw_error err;
    struct path packed = temp_gzip_file("pair.gz", PAIR, strlen(PAIR));
    size_t size = (size_t)file_size(packed.text);
    char *bytes = file_text(packed.text);
    bytes[size - 6] ^= 1; /* in the checksum */
    assert_refused(reading_load(&reading, temp_binary_file("bad.gz", bytes, size).text, 0, &err),
                   "gzip file is damaged");
    free(bytes);

    size = (size_t)8 << 20;
    bytes = malloc(size);
    assert_non_null(bytes);
    memset(bytes, ' ', size);
    assert_refused(reading_load(&reading, temp_gzip_file("vast.gz", bytes, size).text, 0, &err),
                   "1,000-fold");
    free(bytes);
    reading_free(&reading);
}

/* A row with a file starts a sample. The figures were counted without these readers. */
static const struct {
    const char *file, *name;
    int64_t value, bytes;
} sample_counts[] = {
    { "goal/binary_tree_32.goal", "ranks", 32, 0 },
    { NULL, "sends", 31, 31 },
    { NULL, "receives", 31, 0 },
    { NULL, "dependencies", 26, 0 },
    { "goal/Financial_1.goal", "ranks", 77, 0 },
    { NULL, "sends", 72, 6167331 },
    { NULL, "receives", 72, 0 },
    { NULL, "computations", 30, 0 },
    { NULL, "dependencies", 150, 0 },
    { "goal/perm.goal", "ranks", 16, 0 },
    { NULL, "sends", 16, 320000000 },
    { NULL, "receives", 16, 0 },
    { "goal/testing_comp.goal", "ranks", 16, 0 },
    { NULL, "sends", 5, 40000000 },
    { NULL, "receives", 5, 0 },
    { NULL, "computations", 1, 0 },
    { NULL, "dependencies", 4, 0 },
    { "chakra/all_reduce_4npus_1MB", "nodes", 4, 0 },
    { NULL, "all_reduce", 4, INT64_C(4) * 1048576 },
    { "chakra/ring_sendrecv_8npus_1MB", "nodes", INT64_C(8) * 35, 0 },
    { NULL, "sends", INT64_C(8) * 14, INT64_C(8) * 14 * 131072 },
    { NULL, "receives", INT64_C(8) * 14, INT64_C(8) * 14 * 131072 },
    { NULL, "computations", INT64_C(8) * 7, 0 },
    { NULL, "dependencies", INT64_C(8) * 34, 0 },
    { "chakra/pytorch_chakra.0.et.gz", "nodes", 3664, 0 },
    { NULL, "computations", 3643, 0 },
    { NULL, "calls_without_size", 14, 0 },
    { NULL, "all_reduce", 5, 0 },
    { NULL, "broadcast", 2, 0 },
    { NULL, "dependencies", 181878, 0 },
    { NULL, "control_dependencies", 3664, 0 },
    { NULL, "control_dependencies_absent", 1277, 0 },
    { "simai-workload/microAllReduce.txt", "rows", 2, 0 },
    { NULL, "tp", 8, 0 },
    { "simai-workload/workload_analytical.txt", "rows", 1789, 0 },
    { NULL, "ranks", 9216, 0 },
    { NULL, "tp", 2, 0 },
    { NULL, "ep", 16, 0 },
    { NULL, "pp", 12, 0 },
    { "simai-workload/all_to_all.txt", "rows", 19, 0 },
    { "simai-workload/G175B-M1-C03_GPT175B_megatron_tp8_pp1_mbs1_A100.txt", "rows", 33, 0 },
};

TEST(the_public_samples_have_their_known_counts)
{
    struct path folder = shared_path("samples/workloads");
    struct reading reading = { 0 };
    struct cw_error err;
    for (size_t i = 0; i < ARRAY_COUNT(sample_counts); i++) {
        if (sample_counts[i].file)
            assert_ok(
                reading_load(&reading, path_in(folder.text, sample_counts[i].file).text, 0, &err));
        struct trace_count count = reading_count(&reading, sample_counts[i].name);
        assert_int_equal(count.value, sample_counts[i].value);
        if (sample_counts[i].bytes)
            assert_int_equal(count.bytes, sample_counts[i].bytes);
    }
    reading_free(&reading);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(goal_operations_keep_their_meaning),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(simai_rows_run_forward_and_then_backward),
        cmocka_unit_test(a_file_cut_anywhere_is_refused),
        cmocka_unit_test(gzip_is_checked_and_limited),
        cmocka_unit_test(the_public_samples_have_their_known_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
