#include "format/fields.h"

#include <stdlib.h>
#include <string.h>

#include "support/files.h"

struct lines {
    char text[256];
};

/* Each followed by a bar. */
static bool read_lines(const char *path, struct lines *lines, struct cw_error *err)
{
    struct text text;
    size_t used = 0;
    bool ok = text_open(&text, path, err);
    lines->text[0] = '\0';
    while (ok && (ok = text_next_line(&text, err)) && !text.at_end && used < sizeof lines->text)
        used += (size_t)snprintf(lines->text + used, sizeof lines->text - used, "%s|", text.line);
    text_close(&text);
    return ok;
}

static void check_lines(const char *data, size_t size, const char *expected)
{
    struct cw_error err;
    struct lines lines;
    assert_ok(read_lines(temp_binary_file("text", data, size).text, &lines, &err));
    assert_string_equal(lines.text, expected);
}

#define CHECK_LINES(literal, expected) check_lines(literal, sizeof(literal) - 1, expected)

TEST(takes_any_line_ends)
{
    CHECK_LINES("", "");
    CHECK_LINES("a\n\nb\n", "a||b|");
    CHECK_LINES("a\r\n\r\nb\r\n", "a||b|");
    CHECK_LINES("a\r\rb", "a||b|");
    CHECK_LINES("a\rb\nc\r\n\x1a", "a|b|c|");
}

TEST(takes_any_encoding)
{
    CHECK_LINES("\xef\xbb\xbfx\xc2\xb5s", "x\xc2\xb5s|");
    CHECK_LINES("x\xb5s \x80", "x\xc2\xb5s \xe2\x82\xac|");
    CHECK_LINES("\xff\xfex\0\xb5\0\r\0\n\0y\0", "x\xc2\xb5|y|");
    CHECK_LINES("\xfe\xff\0x\xd8\x3d\xde\x00", "x\xf0\x9f\x98\x80|");
    CHECK_LINES("x\0y\0\n\0", "xy|");
    CHECK_LINES("\xff\xfe\x3d\xd8x\0y", "\xef\xbf\xbdx\xef\xbf\xbd|");
}

TEST(undoes_word_processors_but_keeps_names)
{
    CHECK_LINES("2\xc2\xa0MB\xe2\x80\x8b", "2 MB|");
    CHECK_LINES("x: \xe2\x80\x9cy\xe2\x80\x9d", "x: \"y\"|");
    CHECK_LINES("/lab\xe2\x80\x99s", "/lab\xe2\x80\x99s|");
    CHECK_LINES("```csv\nx\n```", "|x||");
}

/* The lines shift by a byte, so the buffer's end falls at every place in a character and a CRLF. */
TEST(keeps_characters_whole_across_buffers)
{
    static const char line[] = "\xf0\x9f\x98\x80\r\n";
    const size_t size = sizeof line - 1, n = 30000;
    char *data = malloc(size * (n + 1));
    assert_non_null(data);
    for (size_t shift = 0; shift < size; shift++) {
        struct cw_error err;
        struct text text;
        memset(data, '\n', shift);
        for (size_t i = 0; i < n; i++)
            memcpy(data + shift + i * size, line, size);
        struct path path = temp_binary_file("long", data, shift + n * size);
        assert_ok(text_open(&text, path.text, &err));
        for (int pass = 0; pass < 2; pass++) {
            for (size_t i = 0; i < shift + n; i++) {
                assert_ok(text_next_line(&text, &err));
                assert_string_equal(text.line, i < shift ? "" : "\xf0\x9f\x98\x80");
            }
            assert_ok(text_next_line(&text, &err));
            assert_true(text.at_end);
            assert_int_equal(text.place.line, shift + n);
            assert_ok(text_rewind(&text, &err));
        }
        text_close(&text);
    }
    free(data);
}

TEST(refuses_what_is_not_text)
{
    struct cw_error err;
    struct lines lines;
    assert_refused(read_lines(temp_path("none").text, &lines, &err), "none: cannot open it");
    assert_refused(read_lines(temp_folder("dir").text, &lines, &err), "dir: this is a directory");
    assert_refused(read_lines(temp_binary_file("bin", "a\nbc\0d", 6).text, &lines, &err),
                   "bin:2: this is a binary file");
    assert_refused(read_lines(temp_file("gz", "\x1f\x8b\x08").text, &lines, &err), "cut short");
    assert_refused(read_lines(temp_file("xlsx", "PK\x03\x04").text, &lines, &err), "as CSV");

    char *line = malloc(MAX_LINE_SIZE + 1);
    assert_non_null(line);
    memset(line, 'x', MAX_LINE_SIZE + 1);
    assert_ok(read_lines(temp_binary_file("wide", line, MAX_LINE_SIZE).text, &lines, &err));
    assert_refused(read_lines(temp_binary_file("wide", line, MAX_LINE_SIZE + 1).text, &lines, &err),
                   "wide:1: the line is longer than the limit of 16 MiB");
    free(line);
}

static void check_fields(const char *line, char separator, const char *expected)
{
    struct cw_error err;
    struct fields fields = { 0 };
    char joined[128] = "";
    assert_ok(fields_split(&fields, line, separator, &err));
    for (size_t i = 0, used = 0; i < fields.count; i++)
        used += (size_t)snprintf(joined + used, sizeof joined - used, "%s|", fields.items[i]);
    assert_string_equal(joined, expected);
    fields_free(&fields);
}

TEST(splits_fields)
{
    check_fields(" a , \"b, \"\"c\"\"\" ,,d,, ", ',', "a|b, \"c\"||d|");
    check_fields("a\t\t b c \t", '\t', "a||b c|");
    check_fields("rack #2,a # b,c # remark", ',', "rack #2|a # b|c|");
    check_fields("0\t1  100 Gbps 1.5 us \"x y\" #remark", SPLIT_AT_BLANKS,
                 "0|1|100 Gbps|1.5 us|x y|");
    check_fields("BUFFER_SIZE 9 LOAD 50 // remark", SPLIT_AT_BLANKS, "BUFFER_SIZE|9|LOAD|50|");
    check_fields("4000 22,93", SPLIT_AT_ANY, "4000|22,93|");
    check_fields("4 KB, 22.93", SPLIT_AT_ANY, "4 KB|22.93|");
    check_fields("4000;22,93;;", SPLIT_AT_ANY, "4000|22,93|");
    check_fields("1 2 # a, b; c", SPLIT_AT_ANY, "1|2|");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_any_line_ends),
        cmocka_unit_test(takes_any_encoding),
        cmocka_unit_test(undoes_word_processors_but_keeps_names),
        cmocka_unit_test(keeps_characters_whole_across_buffers),
        cmocka_unit_test(refuses_what_is_not_text),
        cmocka_unit_test(splits_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
