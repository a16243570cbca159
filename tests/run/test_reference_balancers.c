/* CONGA and LetFlow against runs of conweave-ns3 on the same input, by its measure of slowdown. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "closwork/closwork.h"
#include "support/files.h"

#define N_FLOWS 19352
#define N_HOSTS 128
#define MAX_FLOWS_PER_HOST 256
#define NS3_FIRST_PORT 10000

struct sample {
    double slowdowns[N_FLOWS];
    size_t count;
};

struct comparison {
    double standalone[N_HOSTS][MAX_FLOWS_PER_HOST]; /* by source, in the order of starting */
    struct sample theirs, ours;
};

struct figures {
    double mean, p99;
};

static void add(struct sample *sample, double fct, double standalone)
{
    assert_true(sample->count < N_FLOWS && fct > 0 && standalone > 0);
    sample->slowdowns[sample->count++] = fct > standalone ? fct / standalone : 1;
}

static int rising(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static struct figures figures_of(struct sample *sample)
{
    assert_int_equal(sample->count, N_FLOWS);
    qsort(sample->slowdowns, N_FLOWS, sizeof(double), rising);
    double sum = 0;
    for (size_t i = 0; i < N_FLOWS; i++)
        sum += sample->slowdowns[i];
    return (struct figures){ sum / N_FLOWS, sample->slowdowns[N_FLOWS * 99 / 100] };
}

/* The first numbers of the next line. False at the end. */
static bool read_row(char **text, double *numbers, size_t count)
{
    char *line = strsep(text, "\n");
    if (!line || !*line)
        return false;
    for (size_t i = 0; i < count; i++) {
        assert_non_null(line);
        numbers[i] = strtod(strsep(&line, ", "), NULL);
    }
    return true;
}

static double *standalone_of(struct comparison *comparison, double src, double index)
{
    assert_true(src < N_HOSTS && index >= 0 && index < MAX_FLOWS_PER_HOST);
    return &comparison->standalone[(size_t)src][(size_t)index];
}

static void read_theirs(struct comparison *comparison, const char *folder)
{
    char *text = file_text(path_in(folder, "fct.txt").text), *rest = text;
    double row[8]; /* src dst sport dport bytes start fct standalone */
    while (read_row(&rest, row, 8)) {
        *standalone_of(comparison, row[0], row[2] - NS3_FIRST_PORT) = row[7];
        add(&comparison->theirs, row[6], row[7]);
    }
    free(text);
}

static void run_ours(struct comparison *comparison, const char *folder)
{
    struct cw_error err;
    struct path out = temp_folder("out");
    struct cw_scenario *scenario = cw_scenario_new();
    assert_ok(cw_scenario_load(scenario, path_in(folder, "config.txt").text, &err));
    struct cw_result *result = cw_run(scenario, &err);
    assert_ok(result && cw_result_write(result, out.text, &err));
    assert_true(cw_result_complete(result));
    cw_result_free(result);
    cw_scenario_free(scenario);

    char *text = file_text(path_in(out.text, "flows.csv").text), *rest = strchr(text, '\n') + 1;
    double row[6]; /* id src dst bytes start fct */
    int n_started[N_HOSTS] = { 0 };
    while (read_row(&rest, row, 6))
        add(&comparison->ours, row[5],
            *standalone_of(comparison, row[1], n_started[(size_t)row[1] % N_HOSTS]++));
    free(text);
}

static struct figures check_case(const char *name)
{
    struct path folder = path_in(shared_path("reference/ns3").text, name);
    struct comparison *comparison = calloc(1, sizeof *comparison);
    assert_non_null(comparison);
    read_theirs(comparison, folder.text);
    run_ours(comparison, folder.text);
    struct figures theirs = figures_of(&comparison->theirs), ours = figures_of(&comparison->ours);
    free(comparison);
    assert_near(ours.mean, theirs.mean, 0.07);
    assert_near(ours.p99, theirs.p99, 0.15);
    return ours;
}

TEST(conga_and_letflow_agree_and_keep_their_order)
{
    struct figures conga = check_case("ali50_conga_lossless");
    struct figures letflow = check_case("ali50_letflow_lossless");
    assert_true(conga.mean < letflow.mean && conga.p99 < letflow.p99);
}

TEST(letflow_agrees_without_pfc)
{
    check_case("ali50_letflow_irn");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(conga_and_letflow_agree_and_keep_their_order),
        cmocka_unit_test(letflow_agrees_without_pfc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
