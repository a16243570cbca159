/* Agreement with runs of uet-htsim. Each case's flows all start at 0. */
#include "base/array.h"
#include "support/program.h"

struct figures {
    double mean_us, last_us;
};

static void add_seed(struct figures *sum, const json_t *run, size_t n_seeds)
{
    sum->mean_us += json_number_value(json_object_get(run, "fct_avg_us")) / (double)n_seeds;
    sum->last_us += json_number_value(json_object_get(run, "last_finish_us")) / (double)n_seeds;
}

static struct figures theirs(const char *folder)
{
    struct figures mean = { 0 };
    json_t *summary = json_load_file(path_in(folder, "summary.json").text, 0, NULL);
    assert_non_null(summary);
    const json_t *others = json_object_get(summary, "other_seeds");
    size_t n_others = json_array_size(others);
    add_seed(&mean, summary, n_others + 1);
    for (size_t i = 0; i < n_others; i++)
        add_seed(&mean, json_array_get(others, i), n_others + 1);
    json_decref(summary);
    return mean;
}

static struct figures ours(const char *folder, const char *options, int n_seeds)
{
    struct figures mean = { 0 };
    for (int seed = 1; seed <= n_seeds; seed++) {
        assert_int_equal(shell("closwork run %s --topology '%s/net.topo' --flows '%s/flows.cm' "
                               "--seed %d --threads 1 --json > summary",
                               options, folder, folder, seed)
                             .status,
                         0);
        mean.mean_us += json_figure("summary", "fct_ns.avg") / 1e3 / n_seeds;
        mean.last_us += json_figure("summary", "fct_ns.max") / 1e3 / n_seeds;
    }
    return mean;
}

static void compare(const char *name, const char *options, int n_seeds, double mean_share,
                    double last_share)
{
    struct path folder = shared_path(path_in("reference/htsim", name).text);
    struct figures a = ours(folder.text, options, n_seeds), b = theirs(folder.text);
    print_message("%s, ours / theirs: FCT in us mean %.1f / %.1f, last %.1f / %.1f\n", name,
                  a.mean_us, b.mean_us, a.last_us, b.last_us);
    assert_near(a.mean_us, b.mean_us, mean_share);
    assert_near(a.last_us, b.last_us, last_share);
}

TEST(spraying)
{
    static const char *const cases[][2] = {
        { "single128_nscc", "--preset uet --lb spray" },
        { "incast32_oblivious", "--preset uet --lb spray" },
        { "perm128_oblivious", "--preset uet --lb spray" },
        { "perm128_reps", "--preset uet --lb reps" },
        { "perm128_bitmap", "--preset uet --lb bitmap" },
        { "perm128_adaptive", "--preset uet --lb adaptive" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        compare(cases[i][0], cases[i][1], 2, 0.05, 0.10);
}

TEST(single_paths)
{
    compare("perm128_ecmp", "--preset uet --lb ecmp", 5, 0.15, 0.15);
    compare("perm128_roce", "--preset htsim-roce", 5, 0.15, 0.15);
    compare("incast32_roce", "--preset htsim-roce", 5, 0.15, 0.15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spraying),
        cmocka_unit_test(single_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
