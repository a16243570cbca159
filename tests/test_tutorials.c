/* The tutorials' commands print what their pages show, and the studies notice a stale figure. */
#include <stdio.h>

#include "support/program.h"

#define CHECK "bash '" SOURCE_DIR "/scripts/check_tutorial.sh'"
#define STUDY                                                                                      \
    "python3 -B '" SOURCE_DIR "/studies/run.py' --closwork closwork --out runs rhcc/victim"

static void follow(const char *page, int last_step)
{
    struct outcome outcome =
        shell("mkdir %s && cd %s && " CHECK " '" SOURCE_DIR "/docs/tutorial-%s.md' 1 %d", page,
              page, page, last_step);
    fputs(outcome.out, stdout);
    assert_int_equal(outcome.status, 0);
}

static void need_plain_build(void)
{
    if (!SANITIZERS[0])
        return;
    puts("Skipped: it takes too long under sanitizers.");
    skip();
}

TEST(the_researchers_tutorial)
{
    need_plain_build();
    follow("researcher", 6);
}

/* tests/live has the step that needs root. */
TEST(the_operators_tutorial)
{
    follow("operator", 5);
}

TEST(the_other_pages_that_show_output)
{
    struct outcome outcome =
        shell("mkdir others && cd others && ln -s '" SOURCE_DIR "/examples' && "
              "for page in '" SOURCE_DIR "'/docs/*.md; do "
              "case $page in */tutorial-*) continue; esac; "
              "! grep -q '^```console' \"$page\" || " CHECK " \"$page\" 0 0 || exit; done");
    fputs(outcome.out, stdout);
    assert_int_equal(outcome.status, 0);
}

TEST(a_stale_tutorial_is_noticed)
{
    temp_file("page.md", "## 1. Right\n```console\n$ seq \\\n  3\n1\n3\n```\n"
                         "## 2. Wrong\n```console\n$ seq 3\n2\n1\n$ seq 3\n4\n$ false\n```\n");
    assert_runs(CHECK " page.md 1 1");
    struct outcome outcome = shell(CHECK " page.md 1 2");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, "4 commands, 3 wrong");
}

TEST(a_study_agrees_with_its_page_and_notices_a_stale_figure)
{
    need_plain_build();
    if (shell("command -v python3").status != 0) {
        puts("Skipped for want of python3.");
        skip();
    }
    assert_runs(STUDY " >&2");
    assert_runs("mkdir stale && sed 's/finishes \\([0-9]*%\\)/finishes 1\\1/' '" SOURCE_DIR
                "/docs/claims.md' >stale/claims.md");
    struct outcome outcome = shell(STUDY " --docs stale");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.out, "1 line to correct");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_researchers_tutorial),
        cmocka_unit_test(the_operators_tutorial),
        cmocka_unit_test(the_other_pages_that_show_output),
        cmocka_unit_test(a_stale_tutorial_is_noticed),
        cmocka_unit_test(a_study_agrees_with_its_page_and_notices_a_stale_figure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
