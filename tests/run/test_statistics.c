#include <math.h>
#include <stdlib.h>

#include "run/statistics.h"
#include "support/check.h"

static struct cw_error err;

static struct flow_statistics statistics_of(const struct flow_record *flows, size_t count)
{
    struct flow_statistics statistics;
    struct spill *spill = spill_new(sizeof *flows, RECORD_MEMORY);
    for (size_t i = 0; i < count; i++)
        assert_ok(spill_add(spill, &flows[i], &err));
    assert_ok(flow_statistics_of(spill, &statistics, &err));
    spill_free(spill);
    return statistics;
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The least value that at least this share of the values do not exceed. */
static double percentile(const double *sorted, size_t count, size_t percent)
{
    size_t i = 0;
    while (100 * (i + 1) < percent * count)
        i++;
    return sorted[i];
}

static void check_figures(const struct figures *figures, double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    assert_near(figures->avg, sum / (double)count, 1e-6);
    assert_int_equal(figures->p50, llround(percentile(values, count, 50)));
    assert_int_equal(figures->p95, llround(percentile(values, count, 95)));
    assert_int_equal(figures->p99, llround(percentile(values, count, 99)));
    assert_int_equal(figures->max, llround(values[count - 1]));
}

static void check_group(const struct flow_group *group, const struct flow_record *flows,
                        size_t count)
{
    double *times = calloc(2 * count + 1, sizeof *times), *slowdowns = times + count;
    size_t total = 0, finished = 0;
    for (const struct flow_record *flow = flows; flow < flows + count; flow++) {
        bool inside = flow->bytes >= group->min_bytes && flow->bytes <= group->max_bytes;
        total += inside;
        if (inside && flow->fct != CW_NEVER) {
            times[finished] = (double)flow->fct;
            slowdowns[finished++] = (double)flow->fct / (double)flow->ideal * 1e6;
        }
    }
    assert_int_equal(group->total, total);
    assert_int_equal(group->finished, finished);
    if (finished) {
        check_figures(&group->fct, times, finished);
        check_figures(&group->slowdown, slowdowns, finished);
    }
    free(times);
}

static void check_groups(const struct size_groups *groups, const struct flow_record *flows,
                         size_t count)
{
    size_t total = 0;
    for (size_t i = 0; i < groups->count; i++) {
        check_group(&groups->items[i], flows, count);
        assert_true(groups->items[i].total > 0);
        assert_true(i == 0 || groups->items[i].min_bytes > groups->items[i - 1].max_bytes);
        total += groups->items[i].total;
    }
    assert_int_equal(total, count);
}

TEST(figures_match_brute_force)
{
    struct cw_random random = { 1 };
    /* The last round is more than fits in memory. */
    for (size_t round = 0; round <= 200; round++) {
        size_t count = round == 200 ? 80000 : round;
        struct flow_record *flows = calloc(count + 1, sizeof *flows);
        for (size_t i = 0; i < count; i++) {
            double digits = round % 2 ? cw_random_below(&random, 12) : 11 * cw_random_unit(&random);
            flows[i] = (struct flow_record){ .id = cw_random_bits(&random),
                                             .bytes = (int64_t)pow(10, digits) - (int64_t)(i % 2),
                                             .ideal = 1 + cw_random_below(&random, 1000000) };
            flows[i].fct = cw_random_below(&random, 10)
                               ? flows[i].ideal + cw_random_below(&random, 10000000)
                               : CW_NEVER;
        }
        struct flow_statistics statistics = statistics_of(flows, count);
        check_group(&statistics.all, flows, count);
        check_groups(&statistics.bins, flows, count);
        check_groups(&statistics.deciles, flows, count);
        free(flows);
    }
}

TEST(deciles_are_tenths_but_keep_equal_sizes_together)
{
    struct flow_record flows[100];
    for (int64_t i = 0; i < 100; i++)
        flows[i] = (struct flow_record){ .bytes = 991 + i, .fct = 2, .ideal = 1 };
    struct flow_statistics statistics = statistics_of(flows, 100);
    assert_int_equal(statistics.deciles.count, 10);
    for (size_t i = 0; i < 10; i++)
        assert_int_equal(statistics.deciles.items[i].max_bytes, 1000 + 10 * i);
    assert_int_equal(statistics.bins.count, 2);
    assert_int_equal(statistics.bins.items[0].total, 10);
    assert_int_equal(statistics.bins.items[1].min_bytes, 1001);
    assert_int_equal(statistics.bins.items[1].max_bytes, 10000);

    for (size_t i = 0; i < 75; i++)
        flows[i].bytes = 5;
    statistics = statistics_of(flows, 100);
    assert_int_equal(statistics.deciles.count, 4);
    assert_int_equal(statistics.deciles.items[0].total, 75);
    assert_int_equal(statistics.deciles.items[1].total, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_match_brute_force),
        cmocka_unit_test(deciles_are_tenths_but_keep_equal_sizes_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
