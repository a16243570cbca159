#include <stdlib.h>

#include "format/read_json.h"
#include "format/write_json.h"
#include "support/check.h"

static long allocations_left;

static void *fail_once(size_t size)
{
    return allocations_left-- == 0 ? NULL : malloc(size);
}

/* Only the program ends when jansson lacks memory; one that embeds the library goes on. */
TEST(a_text_is_whole_or_missing_when_memory_runs_short)
{
    json_t *value = json_pack("{si s{si}}", "a key that outgrows the first buffer", 1, "b",
                              "and a second one that is longer than all the text before it", 2);
    char *right = text_of_json(json_incref(value));
    long n_failed = 0;
    json_set_alloc_funcs(fail_once, free);
    for (long step = 0; allocations_left <= 0; step++) {
        allocations_left = step;
        char *text = text_of_json(json_incref(value));
        if (text)
            assert_string_equal(text, right);
        n_failed += !text;
        free(text);
    }
    json_set_alloc_funcs(malloc, free);
    assert_true(n_failed > 0);
    free(right);
    json_decref(value);
}

TEST(a_count_may_have_a_point_but_no_fraction)
{
    json_t *values = json_loads("[4, 4.0, 4e0, 4.5, -4, -4.0, 1e300, \"4\", null]", 0, NULL);
    assert_non_null(values);
    for (size_t i = 0; i <= json_array_size(values); i++)
        assert_int_equal(count_of_json(json_array_get(values, i)), i < 3 ? 4 : -1);
    json_decref(values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_text_is_whole_or_missing_when_memory_runs_short),
        cmocka_unit_test(a_count_may_have_a_point_but_no_fraction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
