#include "base/spill.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/files.h"

struct record {
    uint64_t key, arrival, payload;
};

static int by_key_then_arrival(const void *left, const void *right)
{
    const struct record *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void check_pass(struct spill *spill, const struct record *expected, size_t n, bool to_end)
{
    struct cw_error err;
    const void *record;
    assert_ok(spill_rewind(spill, &err));
    for (size_t i = 0; i < n; i++) {
        assert_ok(spill_next(spill, &record, &err));
        assert_non_null(record);
        assert_memory_equal(record, &expected[i], sizeof *expected);
    }
    for (int again = 0; to_end && again < 2; again++) {
        assert_ok(spill_next(spill, &record, &err));
        assert_null(record);
    }
}

/* A key is its arrival times `slope`, plus the random bits that `noise` lets through. */
static void check_against_qsort(size_t n, size_t n_in_memory, uint64_t slope, uint64_t noise)
{
    struct cw_error err;
    struct cw_random random = { n };
    struct record *records = calloc(n + 1, sizeof *records);
    struct spill *spill = spill_new(sizeof *records, n_in_memory * sizeof *records);
    assert_true(records && spill);
    for (size_t i = 0; i < n; i++) {
        uint64_t bits = cw_random_bits(&random);
        records[i] = (struct record){ i * slope + (bits & noise), i, bits };
        assert_ok(spill_add(spill, &records[i], &err));
    }
    assert_int_equal(spill_count(spill), n);
    qsort(records, n, sizeof *records, by_key_then_arrival);
    check_pass(spill, records, n / 2, false);
    check_pass(spill, records, n, true);
    check_pass(spill, records, n, true);
    spill_free(spill);
    free(records);
}

TEST(sorts_stably_at_every_size)
{
    /* Around one buffer, one merge and two merge passes of 64 runs of 64. */
    static const size_t sizes[] = { 0, 1, 2, 63, 64, 65, 128, 1000, 4095, 4096, 4097, 20000 };
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        for (size_t memory = 2; memory <= 5000; memory *= 50) {
            check_against_qsort(sizes[i], memory, 0, UINT64_MAX);
            check_against_qsort(sizes[i], memory, 0, UINT64_C(0x8000000000300001));
            check_against_qsort(sizes[i], memory, 1, 0);
            check_against_qsort(sizes[i], memory, 1, 0xff);
            check_against_qsort(sizes[i], memory, UINT64_MAX, 0);
        }
    }
}

TEST(merges_thousands_of_runs)
{
    check_against_qsort(64 * 64 * 64 + 77, 1, 0, 0xffff);
}

static bool add_records(size_t n, struct cw_error *err)
{
    struct spill *spill = spill_new(sizeof(uint64_t), 1000 * sizeof(uint64_t));
    assert_non_null(spill);
    bool ok = true;
    for (uint64_t key = n; ok && key > 0; key--)
        ok = spill_add(spill, &key, err);
    ok = ok && spill_rewind(spill, err);
    spill_free(spill);
    return ok;
}

TEST(uses_tmpdir_only_past_its_memory_and_leaves_nothing)
{
    struct cw_error err;
    struct path folder = temp_folder("spill");
    setenv("TMPDIR", folder.text, 1);
    assert_ok(add_records(5000, &err));
    assert_int_equal(rmdir(folder.text), 0);
    assert_ok(add_records(1000, &err));
    assert_refused(add_records(1001, &err), "spill: No such file or directory; set TMPDIR");
    unsetenv("TMPDIR");
}

TEST(says_when_there_is_no_room)
{
    struct cw_error err;
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 10000, usual.rlim_max }), 0);
    bool ok = add_records(5000, &err);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_refused(ok, "free some space");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sorts_stably_at_every_size),
        cmocka_unit_test(merges_thousands_of_runs),
        cmocka_unit_test(uses_tmpdir_only_past_its_memory_and_leaves_nothing),
        cmocka_unit_test(says_when_there_is_no_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
