/* The manual's example, in three labs at once: an agent on each of 16 hosts, and then locate. */
#include <stdlib.h>
#include <string.h>

#include "support/live.h"

static int count_of(const char *text, const char *part)
{
    int count = 0;
    while ((text = strstr(text, part)) && ++text)
        count++;
    return count;
}

TEST(agents_and_locate_name_the_faulty_link_and_no_other)
{
    assert_runs("find_fault() { name=$1; shift; sh '" SOURCE_DIR "/examples/find-fault.sh' \"$@\" "
                ">$name 2>&1; echo \"exit $?\" >>$name; }; find_fault healthy & "
                "find_fault dead link-down:link=16-20 & find_fault lossy "
                "link-loss:link=17-22,loss=3% & wait");
    struct outcome healthy = shell("cat healthy"), dead = shell("cat dead");
    struct outcome lossy = shell("cat lossy");
    assert_contains(healthy.out, "No suspect");
    assert_contains(healthy.out, "exit 0");

    assert_contains(dead.out, "hard   certain         100%  16-20:");
    assert_int_equal(count_of(dead.out, "certain") + count_of(dead.out, "likely"), 1);

    assert_contains(lossy.out, "1 suspect\n");
    assert_contains(lossy.out, "%  17-22:");
    assert_near(strtod(strstr(lossy.out, "likely") + strlen("likely"), NULL), 3, 0.5);
}

int main(void)
{
    need_namespaces();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agents_and_locate_name_the_faulty_link_and_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
