/* A folder includes only those before it. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "support/files.h"

/* "closwork" is the public headers. */
static const char *const layers[] = { "closwork", "base", "fabric", "scheme", "workload", "plan",
                                      "sim",      "live", "format", "report", "run",      "cli" };

#define NO_LAYER ARRAY_COUNT(layers)

static size_t layer_of(const char *path)
{
    size_t length = strcspn(path, "/"), i = 0;
    while (i < NO_LAYER && (strlen(layers[i]) != length || strncmp(layers[i], path, length) != 0))
        i++;
    return i;
}

/* The first include line that breaks the rule, or NULL. */
static const char *find_violation(const char *path, const char *text)
{
    size_t own = layer_of(path);
    for (const char *at = strstr(text, "#include"); at; at = strstr(at + 1, "#include")) {
        const char *opening = at + strcspn(at, "\"<\n");
        size_t other = *opening ? layer_of(opening + 1) : NO_LAYER;
        bool is_system = *opening == '<' && other == NO_LAYER;
        bool climbs = memmem(opening, strcspn(opening, "\n"), "..", 2);
        if (!is_system && (other > own || climbs))
            return at;
    }
    return NULL;
}

static size_t check_tree(const char *root)
{
    glob_t files = { 0 };
    const char *patterns[] = { "*/*.[ch]", "*/*/*.[ch]", "*/*/*/*.[ch]" };
    for (size_t i = 0; i < ARRAY_COUNT(patterns); i++)
        glob(path_in(root, patterns[i]).text, i ? GLOB_APPEND : 0, NULL, &files);
    size_t count = files.gl_pathc;
    for (size_t i = 0; i < count; i++) {
        const char *path = files.gl_pathv[i] + strlen(root) + 1;
        char *text = file_text(files.gl_pathv[i]);
        const char *line = find_violation(path, text);
        if (layer_of(path) == NO_LAYER)
            fail_msg("%s is in no known layer", path);
        if (line)
            fail_msg("%s may not have %.*s", path, (int)strcspn(line, "\n"), line);
        free(text);
    }
    globfree(&files);
    return count;
}

TEST(sources_keep_to_the_order)
{
    assert_true(check_tree(SOURCE_DIR "/src") > 50);
    assert_true(check_tree(SOURCE_DIR "/include") > 3);
}

TEST(violations_are_found)
{
    assert_null(find_violation("sim/a.c", "#include <sys/stat.h>\n#include \"sim/model/a.h\"\n"));
    assert_non_null(find_violation("sim/a.c", "#include \"base/a.h\"\n#include \"format/a.h\"\n"));
    assert_non_null(find_violation("report/a.c", "#include <run/run.h>\n"));
    assert_non_null(find_violation("base/a.c", "#include \"../cli/command.h\"\n"));
    assert_non_null(find_violation("base/a.c", "#include \"base/../cli/command.h\"\n"));
    assert_non_null(find_violation("closwork/a.h", "#include \"base/error.h\"\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sources_keep_to_the_order),
        cmocka_unit_test(violations_are_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
