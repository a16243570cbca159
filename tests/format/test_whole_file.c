#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "format/agent_files.h"
#include "format/page_file.h"
#include "format/whole_file.h"
#include "support/program.h"

static void put_text(FILE *file, const void *text)
{
    fputs(text, file);
}

static void assert_holds(const char *path, const char *expected)
{
    char *text = file_text(path);
    assert_string_equal(text, expected);
    free(text);
}

/* Halfway, another writer does the same file from start to end. */
static void put_around_a_rival(FILE *file, const void *path)
{
    struct cw_error err;
    fputs("first half, ", file);
    fflush(file);
    assert_ok(write_whole_file(path, put_text, "rival", &err));
    assert_holds(path, "rival");
    fputs("second half", file);
}

TEST(two_writers_of_one_file_both_succeed_and_the_last_wins)
{
    struct cw_error err;
    struct path path = path_in(temp_folder("shared").text, "file");
    assert_ok(write_whole_file(path.text, put_around_a_rival, path.text, &err));
    assert_holds(path.text, "first half, second half");
    assert_string_equal(shell("ls -A shared").out, "file\n");
}

TEST(a_failed_write_changes_no_file_of_a_set)
{
    temp_folder("set");
    struct path first = temp_file("set/first", "old"), second = temp_file("set/second", "old");
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    for (int is_durable = 0; is_durable <= 1; is_durable++) {
        const struct whole_file files[] = { { first.text, put_text, "new", is_durable },
                                            { second.text, put_text, "too long", is_durable } };
        struct cw_error err;
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4, usual.rlim_max });
        bool ok = write_whole_files(files, 2, &err);
        setrlimit(RLIMIT_FSIZE, &usual);
        assert_refused(ok, "second: cannot write: File too large");
        assert_string_equal(shell("{ ls -A set && cat set/*; }").out, "first\nsecond\noldold");
    }
}

TEST(what_a_power_cut_left_empty_may_be_replaced)
{
    struct cw_error err;
    struct path empty = temp_file("empty", ""), notes = temp_file("notes", "\n");
    assert_ok(page_file_check(empty.text, &err));
    assert_ok(check_results_file(empty.text, &err));
    assert_refused(page_file_check(notes.text, &err), "will not be replaced");
    assert_refused(check_results_file(notes.text, &err), "will not be replaced");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_writers_of_one_file_both_succeed_and_the_last_wins),
        cmocka_unit_test(a_failed_write_changes_no_file_of_a_set),
        cmocka_unit_test(what_a_power_cut_left_empty_may_be_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
