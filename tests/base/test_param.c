#include "base/array.h"
#include "base/param.h"
#include "base/sample_params.h"
#include "support/check.h"

TEST(presets_fill_their_fields_and_print_back)
{
    struct cw_error err;
    struct short_text scratch;
    struct sample sample = { .slots = 5, .quirk = true };
    assert_ok(params_reset(sample_params, &sample, &err));
    assert_true(sample.slots == 5 && sample.buffer == CW_AUTO && sample.gain == CW_AUTO);
    assert_true(sample.gap == CW_NEVER && sample.signal == 1 && !sample.quirk);
    for (const struct cw_param *param = sample_params + 1; param->name; param++)
        assert_string_equal(param_get(param, &sample, &scratch), param->preset);
    assert_ok(params_reset(NULL, NULL, &err));
}

TEST(values_print_in_one_spelling)
{
    static const char *const cases[][2] = {
        { "6.4e1", "64" },    { "1024 KiB", "1MiB" }, { "1000Gbps", "1T" }, { "1500ns", "1.5us" },
        { "1/16", "0.0625" }, { "a, b", "a, b" },     { "LOSS", "loss" },   { "yes", "on" },
    };
    struct cw_error err;
    struct short_text scratch;
    struct sample sample = { 0 };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        assert_ok(param_set(&sample_params[i], &sample, cases[i][0], &err));
        assert_string_equal(param_get(&sample_params[i], &sample, &scratch), cases[i][1]);
    }
}

TEST(a_refused_value_changes_nothing)
{
    static const struct {
        size_t param;
        const char *text, *message;
    } cases[] = {
        { 0, "65", "65 is out of range; give 1 to 64" },
        { 0, "auto", "not a whole number" },
        { 1, "999B", "give at least 1KB" },
        { 2, "2T", "give at most 1T" },
        { 2, "never", "not a rate" },
        { 4, "-1", "give 0 to 1" },
        { 6, "rt", "not one of ecn|rtt|loss (did you mean 'rtt'?)" },
        { 7, "maybe", "neither on nor off" },
    };
    struct cw_error err;
    static const struct sample zero;
    static struct sample sample;
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_refused(param_set(&sample_params[cases[i].param], &sample, cases[i].text, &err),
                       cases[i].message);
    assert_memory_equal(&sample, &zero, sizeof sample);
}

TEST(compat_keys_have_no_owner)
{
    assert_string_equal(param_key("demo", &sample_params[0]).text, "demo.slots");
    assert_string_equal(param_key(NULL, &sample_params[0]).text, "slots");
    assert_string_equal(param_key("demo", &sample_params[7]).text, "compat.quirk");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presets_fill_their_fields_and_print_back),
        cmocka_unit_test(values_print_in_one_spelling),
        cmocka_unit_test(a_refused_value_changes_nothing),
        cmocka_unit_test(compat_keys_have_no_owner),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
