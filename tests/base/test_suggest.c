#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/suggest.h"
#include "support/check.h"

static struct suggestion suggest(const char *typed)
{
    static const char *const names[] = { "ecmp", "hopper", "copper", "plb", "hopper.th_cong" };
    struct suggestion suggestion = { .typed = typed };
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        suggestion_offer(&suggestion, names[i]);
    return suggestion;
}

TEST(the_nearest_name_wins_and_the_first_of_equals)
{
    static const char *const cases[][2] = {
        { "emcp", "ecmp" },     { "ECMP", "ecmp" },      { "coper", "copper" },
        { "topper", "hopper" }, { "hopperr", "hopper" }, { "th_cong", "hopper.th_cong" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        char expected[64];
        snprintf(expected, sizeof expected, " (did you mean '%s'?)", cases[i][1]);
        assert_string_equal(suggest(cases[i][0]).hint, expected);
    }
}

TEST(nothing_is_suggested_for_a_distant_word)
{
    char long_word[500] = { 0 };
    memset(long_word, 'p', sizeof long_word - 1);
    assert_string_equal(suggest("conga").hint, "");
    assert_string_equal(suggest("").hint, "");
    assert_string_equal(suggest(long_word).hint, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_nearest_name_wins_and_the_first_of_equals),
        cmocka_unit_test(nothing_is_suggested_for_a_distant_word),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
