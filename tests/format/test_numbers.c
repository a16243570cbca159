#include "format/numbers.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/array.h"
#include "support/check.h"

#define AMBIGUOUS (-1)
#define INVALID (-2)

TEST(reads_marks_or_names_the_doubt)
{
    static const struct {
        const char *text;
        enum dimension dimension;
        int64_t with_commas, with_semicolons; /* between the file's fields */
    } cases[] = {
        { "2e6", DIM_BYTES, 2000000, 2000000 },
        { "2,5E+06", DIM_BYTES, 2500000, 2500000 },
        { "2 MB", DIM_BYTES, 2000000, 2000000 },
        { "1,5 KiB", DIM_BYTES, 1536, 1536 },
        { "1,234,567", DIM_BYTES, 1234567, 1234567 },
        { "1.234.567", DIM_BYTES, 1234567, 1234567 },
        { "1 234", DIM_BYTES, 1234, 1234 },
        { "1'234", DIM_BYTES, 1234, 1234 },
        { "2,000", DIM_BYTES, 2000, AMBIGUOUS },
        { "2.000", DIM_BYTES, AMBIGUOUS, 2000 },
        { "2.00", DIM_BYTES, 2, 2 },
        { "1.500 KB", DIM_BYTES, 1500, AMBIGUOUS },
        { "12,34,567", DIM_BYTES, INVALID, INVALID },
        { "1 23", DIM_BYTES, INVALID, INVALID },
        { "1,234.5", DIM_TIME, 1234500, 1234500 },
        { "1.234,5", DIM_TIME, 1234500, 1234500 },
        { "1,234", DIM_TIME, AMBIGUOUS, 1234 },
        { "1.234", DIM_TIME, 1234, AMBIGUOUS },
        { "0,234", DIM_TIME, 234, 234 },
        { "1234,567", DIM_TIME, 1234567, 1234567 },
        { "1,2340", DIM_TIME, 1234, 1234 },
        { "-1,5", DIM_TIME, INVALID, INVALID },
    };
    for (size_t i = 0; i < 2 * ARRAY_COUNT(cases); i++) {
        struct cw_error err;
        struct number_style style = { .semicolons = i % 2 };
        enum dimension dimension = cases[i / 2].dimension;
        int64_t value, expected = i % 2 ? cases[i / 2].with_semicolons : cases[i / 2].with_commas;
        bool ok = number_quantity(&style, cases[i / 2].text, dimension,
                                  dimension == DIM_TIME ? CW_NS : 1, &value, &err);
        if (expected < 0) {
            assert_refused(ok, expected == AMBIGUOUS ? "is ambiguous" : "' is n");
        } else {
            assert_ok(ok);
            assert_int_equal(value, expected);
        }
    }
}

TEST(learns_the_decimal_mark_of_a_file)
{
    struct cw_error err;
    struct number_style style = { .semicolons = true };
    double value;
    assert_ok(number_real(&style, "0.5", &value, &err));
    assert_ok(number_real(&style, "1.125", &value, &err));
    assert_true(value == 1.125);
}

TEST(plain_times_equal_the_general_parser)
{
    static const int64_t units[] = { 1, CW_NS, CW_US, CW_SECOND, 60 * CW_SECOND };
    struct cw_random random = { 1 };
    for (int i = 0; i < 50000; i++) {
        struct cw_error err;
        struct number_style style = { 0 };
        char text[64];
        uint64_t whole = cw_random_bits(&random) >> cw_random_below(&random, 64);
        snprintf(text, sizeof text, "%" PRIu64 ".%0*" PRIu32, whole,
                 (int)cw_random_below(&random, 15), cw_random_below(&random, 100));
        int64_t unit = units[cw_random_below(&random, ARRAY_COUNT(units))], value, expected;
        bool ok = parse_quantity(text, DIM_TIME, unit, &expected, &err);
        assert_int_equal(number_quantity(&style, text, DIM_TIME, unit, &value, &err), ok);
        assert_true(!ok || value == expected);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_marks_or_names_the_doubt),
        cmocka_unit_test(learns_the_decimal_mark_of_a_file),
        cmocka_unit_test(plain_times_equal_the_general_parser),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
