#include "base/sample_params.h"
#include "base/settings.h"
#include "base/units.h"
#include "support/check.h"

TEST(the_later_value_wins_and_keeps_the_earlier_position)
{
    struct cw_error err;
    struct settings settings = { 0 }, later = { 0 };
    assert_ok(settings_put(&settings, "LB", "ecmp", NO_PLACE, &err));
    assert_ok(settings_put(&settings, "cc", "none", NO_PLACE, &err));
    assert_ok(settings_put(&later, "seed", "2", NO_PLACE, &err));
    assert_ok(settings_put(&later, "lb", "hopper", (struct place){ "a.yaml", 4, 0 }, &err));
    assert_ok(settings_put_all(&settings, &later, &err));
    settings_free(&later);
    assert_int_equal(settings.count, 3);
    assert_ptr_equal(settings_find(&settings, "Lb"), &settings.items[0]);
    assert_string_equal(settings.items[0].value, "hopper");
    assert_string_equal(settings.items[0].file, "a.yaml");

    settings_remove(&settings, "cc");
    settings_remove(&settings, "absent");
    assert_null(settings_find(&settings, "cc"));
    assert_int_equal(settings.count, 2);
    assert_string_equal(settings.items[1].key, "seed");
    settings_free(&settings);
}

TEST(errors_name_the_file_line_and_key)
{
    struct cw_error err;
    struct settings settings = { 0 };
    struct sample sample;
    assert_refused(settings_apply(&settings, "demo", sample_params, &sample, &err),
                   "demo.slots must be set (table entries)");
    assert_ok(settings_put(&settings, "demo.slots", "0", (struct place){ "a.yaml", 7, 0 }, &err));
    assert_refused(settings_apply(&settings, "demo", sample_params, &sample, &err),
                   "a.yaml:7: demo.slots: 0 is out of range");
    settings_free(&settings);
}

TEST(recorded_settings_apply_again)
{
    struct cw_error err;
    struct settings settings = { 0 };
    struct sample first = { 3, 1001, 7, 1234567, 1.0 / 3, "x", 2, true }, again;
    assert_ok(settings_record(&settings, "demo", sample_params, &first, &err));
    assert_ok(settings_apply(&settings, "demo", sample_params, &again, &err));
    assert_memory_equal(&first, &again, offsetof(struct sample, label));
    assert_string_equal(again.label, "x");
    assert_true(again.signal == 2 && again.quirk);
    settings_free(&settings);
}

TEST(endless_keys_are_refused)
{
    struct cw_error err;
    struct settings settings = { 0 };
    for (int i = 0; i < 4096; i++)
        assert_ok(settings_put(&settings, format_decimal(i, 1).text, "", NO_PLACE, &err));
    assert_refused(settings_put(&settings, "new", "", NO_PLACE, &err), "more than 4096 settings");
    assert_ok(settings_put(&settings, "7", "again", NO_PLACE, &err));
    settings_free(&settings);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_later_value_wins_and_keeps_the_earlier_position),
        cmocka_unit_test(errors_name_the_file_line_and_key),
        cmocka_unit_test(recorded_settings_apply_again),
        cmocka_unit_test(endless_keys_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
