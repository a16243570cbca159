/* Wrapping, columns, and users' text in CSV, YAML and JSON. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/input.h"
#include "format/write_csv.h"
#include "format/write_json.h"
#include "format/write_text.h"
#include "report/grid.h"
#include "support/files.h"

static struct cw_error err;
static char written[1 << 20];

static FILE *capture(void)
{
    FILE *file = fmemopen(written, sizeof written, "w");
    assert_non_null(file);
    return file;
}

TEST(columns_line_up)
{
    struct page page = { .file = capture() };
    struct grid grid = { .page = &page, .layout = "lrnR" };
    grid_cells(&grid, "Name|Count||Last");
    grid_cells(&grid, "caf\xc3\xa9\033[2J|7|(+1%)|");
    grid_print(&grid);
    fclose(page.file);
    assert_string_equal(written, "  Name      Count          Last\n"
                                 "  caf\xc3\xa9?[2J      7 (+1%)\n");
}

TEST(a_long_cell_is_whole_and_widens_no_column)
{
    struct page page = { .file = capture() };
    struct grid grid = { .page = &page, .layout = "lrl" };
    grid_cells(&grid, "Name|Count|Link");
    grid_cells(&grid, "leaf-spine:leaves=2,spines=2,hosts=4|7|a-b");
    grid_cells(&grid, "star|8|su01-rail0-leaf-01-core-spine-sn5600-02");
    grid_print(&grid);
    fclose(page.file);
    assert_string_equal(written, "  Name  Count  Link\n"
                                 "  leaf-spine:leaves=2,spines=2,hosts=4\n"
                                 "            7  a-b\n"
                                 "  star      8  su01-rail0-leaf-01-core-spine-sn5600-02\n");
}

TEST(wrapping_keeps_every_character_within_the_width)
{
    struct cw_random random = { 1 };
    for (uint32_t round = 0; round < 300; round++) {
        struct phrase text = { "" };
        size_t letters = 0;
        for (uint32_t i = 0; i < 400; i++) {
            bool blank = i && cw_random_below(&random, round + 2) == 0;
            phrase_add(&text, "", "%s", blank ? " " : i % 7 ? "x" : "\xc3\xa9");
            letters += !blank;
        }
        struct page page = { .file = capture() };
        page_text(&page, round % 40, "%s", text.text);
        fclose(page.file);
        for (char *rest = written, *line; (line = strsep(&rest, "\n"));) {
            assert_in_range(text_width(line), 0, PAGE_WIDTH);
            for (size_t length; *line; line += length) {
                length = printable_length(line);
                assert_true(length > 0);
                letters -= *line != ' ';
            }
        }
        assert_int_equal(letters, 0);
    }
}

TEST(csv_numbers_match_printf)
{
    static char expected[sizeof written];
    struct cw_random random = { 2 };
    struct csv_writer csv = { .file = capture() };
    size_t used = 0;
    for (unsigned i = 0; i < 10000; i++) {
        uint64_t value = cw_random_bits(&random) >> i % 64;
        csv_put_count(&csv, value);
        csv_put_fixed(&csv, value, 6);
        csv_put_text(&csv, "");
        csv_end_row(&csv);
        used += (size_t)snprintf(expected + used, sizeof expected - used,
                                 "%" PRIu64 ",%" PRIu64 ".%06" PRIu64 ",\n", value, value / 1000000,
                                 value % 1000000);
    }
    csv_flush(&csv);
    fclose(csv.file);
    assert_string_equal(written, expected);
}

TEST(csv_text_is_never_a_formula)
{
    const char *names[] = { "gpu-1", "=1+1", "-x", "@a", "+b", "a,b", "say \"hi\"" };
    struct csv_writer csv = { .file = capture() };
    for (size_t i = 0; i < ARRAY_COUNT(names); i++)
        csv_put_text(&csv, names[i]);
    csv_end_row(&csv);
    csv_flush(&csv);
    fclose(csv.file);
    assert_string_equal(written,
                        "gpu-1,\"'=1+1\",\"'-x\",\"'@a\",\"'+b\",\"a,b\",\"say \"\"hi\"\"\"\n");
}

TEST(yaml_text_reads_back)
{
    const char *values[] = { "",     "a: b", "a #b",  "*x",    "[1]",         "null", "~",
                             "end:", "\"\\", "a\nb",  "- x",   "!tag",        "{a}",  "a\xc2\x85z",
                             "1us",  "'q'",  "a\x7f", "k:a=1", "caf\xc3\xa9", "&a",   "%x" };
    for (size_t i = 0; i < ARRAY_COUNT(values); i++) {
        FILE *file = capture();
        fputs("key: ", file);
        write_yaml_scalar(file, values[i]);
        fclose(file);
        struct settings settings = { 0 };
        assert_ok(read_scenario(temp_file("s.yaml", written).text, &settings, NULL, &err));
        assert_int_equal(settings.count, 1);
        assert_string_equal(settings.items[0].value, values[i]);
        settings_free(&settings);
    }
}

TEST(json_takes_any_bytes)
{
    json_t *text = json_of_text("a\xff\xc3\xa9\xed\xa0\x80\xc0\xaf\xe2\x82");
    assert_string_equal(json_string_value(text), "a?\xc3\xa9???????");
    json_decref(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(columns_line_up),
        cmocka_unit_test(a_long_cell_is_whole_and_widens_no_column),
        cmocka_unit_test(wrapping_keeps_every_character_within_the_width),
        cmocka_unit_test(csv_numbers_match_printf),
        cmocka_unit_test(csv_text_is_never_a_formula),
        cmocka_unit_test(yaml_text_reads_back),
        cmocka_unit_test(json_takes_any_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
