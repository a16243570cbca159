#include <math.h>

#include "base/array.h"
#include "base/units.h"
#include "support/check.h"

TEST(quantities_are_read_exactly)
{
    static const struct {
        const char *text;
        enum dimension dimension;
        int64_t value;
    } cases[] = {
        { "2e6", DIM_COUNT, 2000000 },
        { " +16 ", DIM_COUNT, 16 },
        { "9223372036854775807", DIM_COUNT, INT64_MAX },
        { "2MB", DIM_BYTES, 2000000 },
        { "2mb", DIM_BYTES, 2000000 },
        { "9 MiB", DIM_BYTES, 9 << 20 },
        { "1.5KiB", DIM_BYTES, 1536 },
        { "0", DIM_BYTES, 0 },
        { "100G", DIM_RATE, 100000000000 },
        { "2.5Gbps", DIM_RATE, 2500000000 },
        { "40 Mb/s", DIM_RATE, 40000000 },
        { "1Gbit/s", DIM_RATE, 1000000000 },
        { "0.001ms", DIM_TIME, CW_US },
        { ".5\xc2\xb5s", DIM_TIME, 500 * CW_NS },
        { "2.000000001s", DIM_TIME, 2 * CW_SECOND + CW_NS },
        { "1.5ps", DIM_TIME, 2 },
        { "1e-99s", DIM_TIME, 0 },
        { "0.0000000000000000000000001e25ns", DIM_TIME, CW_NS },
    };
    struct cw_error err;
    int64_t value;
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        assert_ok(parse_quantity(cases[i].text, cases[i].dimension, 0, &value, &err));
        assert_int_equal(value, cases[i].value);
    }
    assert_ok(parse_quantity("2.5", DIM_TIME, CW_NS, &value, &err));
    assert_int_equal(value, 2500);
}

TEST(doubtful_quantities_are_refused)
{
    static const struct {
        const char *text;
        enum dimension dimension;
        const char *message;
    } cases[] = {
        { "", DIM_COUNT, "not a whole number" },
        { "1,000", DIM_COUNT, "not a whole number" },
        { "0x10", DIM_COUNT, "not a whole number" },
        { "1.5", DIM_COUNT, "round it" },
        { "1.00000000000000000001", DIM_COUNT, "round it" },
        { "9223372036854775808", DIM_COUNT, "too large" },
        { "1e99999999999", DIM_COUNT, "too large" },
        { "-1us", DIM_TIME, "negative" },
        { "5", DIM_TIME, "needs a unit" },
        { "5m", DIM_TIME, "not a time" },
        { "1000001s", DIM_TIME, "the most is 1000000s" },
        { "0.5B", DIM_BYTES, "whole number of bytes" },
        { "8Mb", DIM_BYTES, "not a size" },
        { "1GB/s", DIM_RATE, "not a rate" },
        { "1GBps", DIM_RATE, "not a rate" },
    };
    struct cw_error err;
    int64_t value;
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_refused(parse_quantity(cases[i].text, cases[i].dimension, 0, &value, &err),
                       cases[i].message);
}

TEST(reals_and_switches_have_several_spellings)
{
    static const char *const quarters[] = { "0.25", "2.5e-1", " 25 % ", "1/4", "-1 / -4" };
    static const char *const bad[] = { "", "nan", "inf", "1e999", "1/0", "1/1e999", "0,25", "-+1" };
    struct cw_error err;
    double value;
    for (size_t i = 0; i < ARRAY_COUNT(quarters); i++) {
        assert_ok(parse_real(quarters[i], &value, &err));
        assert_near(value, 0.25, 0);
    }
    for (size_t i = 0; i < ARRAY_COUNT(bad); i++)
        assert_refused(parse_real(bad[i], &value, &err), "not a number");
    bool on = false;
    assert_true(parse_bool("Yes", &on, &err) && on);
    assert_true(parse_bool("OFF", &on, &err) && !on);
    assert_refused(parse_bool("2", &on, &err), "neither on nor off");
}

TEST(exact_text_reads_back)
{
    struct cw_error err;
    struct cw_random random = { 1 };
    for (unsigned i = 0; i < 40000; i++) {
        enum dimension dimension = (enum dimension)(i % 4);
        int64_t value = (int64_t)(cw_random_bits(&random) >> (25 + i % 39)) << i % 11, back;
        assert_ok(parse_quantity(format_exact(value, dimension).text, dimension, 0, &back, &err));
        assert_int_equal(back, value);

        double real = ldexp(cw_random_unit(&random) - 0.5, (int)(i % 601) - 300), real_back;
        assert_ok(parse_real(format_real(real).text, &real_back, &err));
        assert_near(real_back, real, 0);
    }
}

TEST(text_for_people_is_short)
{
    assert_string_equal(format_exact(9 << 20, DIM_BYTES).text, "9MiB");
    assert_string_equal(format_exact(8354560, DIM_TIME).text, "8.35456us");
    assert_string_equal(format_rounded(8354560, DIM_TIME).text, "8.35 us");
    assert_string_equal(format_rounded(999500, DIM_BYTES).text, "1 MB");
    assert_string_equal(format_rounded(999, DIM_RATE).text, "999 b/s");
    assert_string_equal(format_rounded(-119352, DIM_COUNT).text, "-119,352");
    assert_string_equal(format_rounded(INT64_MAX, DIM_TIME).text, "9220000 s");
    assert_string_equal(format_decimal(4014080, CW_NS).text, "4014.08");
    assert_string_equal(format_decimal(-5, CW_NS).text, "-0.005");
    assert_string_equal(format_real(0.1).text, "0.1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_are_read_exactly),
        cmocka_unit_test(doubtful_quantities_are_refused),
        cmocka_unit_test(reals_and_switches_have_several_spellings),
        cmocka_unit_test(exact_text_reads_back),
        cmocka_unit_test(text_for_people_is_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
