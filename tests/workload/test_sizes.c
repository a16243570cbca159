#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "support/check.h"
#include "workload/sizes.h"

static struct size_distribution builtin(size_t index, const char *name)
{
    const struct builtin_sizes *source = sizes_builtin(index);
    assert_string_equal(source->name, name);
    size_t size = source->count * sizeof *source->points;
    struct size_distribution sizes = { malloc(size), source->count };
    assert_non_null(sizes.points);
    for (size_t i = 0; sizes.points && i < source->count; i++)
        sizes.points[i] = source->points[i];
    return sizes;
}

/* They are the bins of the Hopper paper's figure. */
TEST(storage_has_the_published_deciles)
{
    static const int64_t deciles[] = { 1744, 3489, 4611, 5475, 6340, 7204, 8554, 15572, 31237 };
    struct size_distribution sizes = builtin(0, "storage");
    for (size_t i = 0; i < ARRAY_COUNT(deciles); i++)
        assert_in_range(sizes_quantile(&sizes, (double)(i + 1) / 10), deciles[i] - 1, deciles[i]);
    assert_near(sizes_mean(&sizes), 40870, 1e-4);
    assert_int_equal(sizes_quantile(&sizes, 0), 1);
    assert_int_equal(sizes_quantile(&sizes, 1), 2000000);
    sizes_free(&sizes);
}

TEST(the_mean_is_the_integral_of_the_quantiles)
{
    static const char *const names[] = { "storage", "hadoop", "ml" };
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        struct size_distribution sizes = builtin(i, names[i]);
        double sum = 0;
        for (int step = 0; step < 100000; step++)
            sum += (double)sizes_quantile(&sizes, (step + 0.5) / 100000);
        assert_near(sizes_mean(&sizes), sum / 100000, 1e-4);
        assert_int_equal(sizes_builtin(i)->stand_in, strcmp(names[i], "ml") == 0);
        sizes_free(&sizes);
    }
    assert_null(sizes_builtin(ARRAY_COUNT(names)));
}

TEST(steps_and_gaps_give_only_the_sizes_that_occur)
{
    struct size_point points[] = { { 5, 0 },    { 10, 0 },    { 10, 50 },
                                   { 900, 50 }, { 900, 100 }, { 5000, 100 } };
    struct size_distribution sizes = { points, ARRAY_COUNT(points) };
    for (int percent = 0; percent <= 100; percent++)
        assert_int_equal(sizes_quantile(&sizes, percent / 100.0), percent < 50 ? 10 : 900);
    assert_near(sizes_mean(&sizes), 455, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(storage_has_the_published_deciles),
        cmocka_unit_test(the_mean_is_the_integral_of_the_quantiles),
        cmocka_unit_test(steps_and_gaps_give_only_the_sizes_that_occur),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
