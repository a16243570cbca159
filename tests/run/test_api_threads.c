/* The public interface, from one thread and from several. */
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

#include "closwork/closwork.h"
#include "support/program.h"

#define N_THREADS 4

static struct cw_error err;

static double figure(const struct cw_result *result, const char *path)
{
    double value;
    assert_ok(cw_result_figure(result, path, &value, &err));
    return value;
}

TEST(a_lone_flow_takes_its_closed_form)
{
    struct cw_scenario *scenario = cw_scenario_new();
    temp_file("one.csv", "src,dst,bytes,start_ns\n0,1,10000,0\n");
    assert_ok(cw_scenario_load(
        scenario, temp_file("one.yaml", "topology: star:hosts=2\nflows: one.csv\n").text, &err));
    assert_refused(cw_scenario_set(scenario, "sed", "1", &err), "did you mean 'seed'");
    struct cw_result *result = cw_run(scenario, &err);
    assert_ok(result);
    assert_true(cw_result_complete(result));
    /* Ten packets and one more store and forward, two ACK hops, four delays; 0.08 ns a byte. */
    assert_near(figure(result, "fct_ns.max"), (11 * 1082 + 2 * 86) * 0.08 + 4000, 1e-9);
    assert_near(figure(result, "size_bins.0.slowdown.avg"), 1, 0);
    assert_near(figure(result, "counters.data_packet_hops"), 20, 0);
    double value;
    assert_refused(cw_result_figure(result, "slowdown", &value, &err), "no figure 'slowdown'");
    assert_ok(cw_result_write(result, temp_path("out").text, &err));
    char *rows = file_text(temp_path("out/flows.csv").text);
    assert_contains(rows, "\n0,0,1,10000,0.000,4965.920,4965.920,1.000000,3,0,0,0\n");
    free(rows);
    cw_result_free(result);

    assert_ok(cw_scenario_set(scenario, "until", "2us", &err));
    result = cw_run(scenario, &err);
    assert_ok(result);
    assert_false(cw_result_complete(result));
    assert_true(isnan(figure(result, "slowdown.p99")));
    cw_result_free(result);

    assert_ok(cw_scenario_set(scenario, "lb", "ecmp,plb", &err));
    assert_refused(cw_run(scenario, &err), "one load balancer");
    cw_scenario_free(scenario);
}

static void write_run(const char *folder)
{
    struct cw_scenario *scenario = cw_scenario_new();
    assert_ok(cw_scenario_set(scenario, "traffic", "poisson:load=0.25,duration=20.5us", &err) &&
              cw_scenario_set(scenario, "link.loss", "0.001", &err));
    struct cw_result *result = cw_run(scenario, &err);
    assert_ok(result && cw_result_write(result, temp_path(folder).text, &err));
    cw_result_free(result);
    cw_scenario_free(scenario);
}

TEST(a_locale_with_a_decimal_comma_changes_nothing)
{
    write_run("point");
    temp_file("comma.txt", "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\n"
                           "END LC_NUMERIC\n");
    shell("localedef -c -i ./comma.txt ./comma");
    setenv("LOCPATH", temp_path("").text, 1);
    if (!setlocale(LC_NUMERIC, "comma"))
        skip();
    write_run("with-comma");
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_NUMERIC, "C");
    assert_runs("diff -r -x run.json -x report.html point with-comma");
}

static void *run_one(void *scenario)
{
    struct cw_error own;
    return cw_run(scenario, &own);
}

TEST(runs_in_threads_share_nothing)
{
    struct cw_scenario *scenario = cw_scenario_new();
    assert_ok(cw_scenario_set(scenario, "topology", "fat-tree:k=4", &err));
    assert_ok(cw_scenario_set(scenario, "traffic", "poisson:sizes=storage,duration=200us", &err));
    assert_ok(cw_scenario_set(scenario, "lb", "hopper", &err));
    pthread_t threads[N_THREADS];
    for (size_t i = 0; i < N_THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_one, scenario), 0);
    struct cw_result *alone = run_one(scenario);
    assert_non_null(alone);
    assert_true(figure(alone, "slowdown.avg") > 1);
    for (size_t i = 0; i < N_THREADS; i++) {
        void *result;
        assert_int_equal(pthread_join(threads[i], &result), 0);
        assert_non_null(result);
        assert_near(figure(result, "fct_ns.avg"), figure(alone, "fct_ns.avg"), 0);
        cw_result_free(result);
    }
    cw_result_free(alone);
    cw_scenario_free(scenario);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_flow_takes_its_closed_form),
        cmocka_unit_test(a_locale_with_a_decimal_comma_changes_nothing),
        cmocka_unit_test(runs_in_threads_share_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
