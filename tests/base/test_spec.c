#include <stdlib.h>

#include "base/array.h"
#include "base/sample_params.h"
#include "base/spec.h"
#include "support/check.h"

TEST(a_kind_ends_at_the_colon)
{
    assert_true(spec_has_kind("star", "star") && spec_has_kind("STAR:hosts=2", "star"));
    assert_false(spec_has_kind("star.txt", "star") || spec_has_kind("sta", "star"));
}

TEST(pairs_override_presets_however_they_are_spaced)
{
    struct cw_error err;
    struct sample sample;
    char *storage;
    assert_ok(
        spec_parse("demo: Slots = 8 ,, label=a=b:c ,", sample_params, &sample, &storage, &err));
    assert_int_equal(sample.slots, 8);
    assert_string_equal(sample.label, "a=b:c");
    assert_int_equal(sample.gap, CW_NEVER);
    free(storage);
}

TEST(errors_quote_the_spec)
{
    static const char *const cases[][2] = {
        { "demo", "demo: add slots=... (table entries)" },
        { "demo:8", "demo:8: '8' is not key=value" },
        { "demo:slots=", "demo:slots=: slots: '' is not a whole number" },
        { "demo:slots=1,SLOTS=2", "'slots' is given twice" },
        { "demo:slot=1", "no key 'slot' (did you mean 'slots'?); the keys are slots, buffer," },
        { "demo:slots=\x1b[2J", "'?[2J'" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct cw_error err;
        struct sample sample;
        char *storage;
        assert_refused(spec_parse(cases[i][0], sample_params, &sample, &storage, &err),
                       cases[i][1]);
        free(storage);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kind_ends_at_the_colon),
        cmocka_unit_test(pairs_override_presets_however_they_are_spaced),
        cmocka_unit_test(errors_quote_the_spec),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
