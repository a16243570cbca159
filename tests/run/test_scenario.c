#include <stdlib.h>
#include <string.h>

#include "base/param.h"
#include "run/presets.h"
#include "run/run.h"
#include "support/files.h"

static struct cw_error err;
static struct scenario scenario;
static struct settings resolved;

static int start_afresh(void **state)
{
    (void)state;
    scenario_free(&scenario);
    settings_free(&resolved);
    return 0;
}

static void set(const char *key, const char *value)
{
    assert_ok(scenario_set(&scenario, key, value, (struct place){ .file = "--set" }, &err));
}

static void load(const char *text)
{
    assert_ok(scenario_load(&scenario, temp_file("s.yaml", text).text, &err));
}

static bool resolve(void)
{
    struct run_config config;
    settings_free(&resolved);
    return scenario_resolve(&scenario, &resolved, &config, &err);
}

static const char *value(const char *key)
{
    assert_ok(resolve());
    const struct setting *setting = settings_find(&resolved, key);
    return setting ? setting->value : "unset";
}

TEST(the_preset_lies_below_the_file_and_the_options)
{
    load("preset: hpcc\npacket.header: 50B\npacket.ack: 70B\n");
    set("packet.ack", "80B");
    set("preset", "conweave");
    assert_string_equal(value("switch.buffer"), "9MiB");
    assert_string_equal(value("pfc.alpha"), "unset");
    assert_string_equal(value("packet.header"), "50B");
    assert_string_equal(value("packet.ack"), "80B");
}

TEST(a_preset_follows_the_congestion_control)
{
    load("preset: hpcc\n");
    assert_string_equal(value("cc"), "hpcc");
    assert_string_equal(value("packet.header"), "90B");
    set("cc", "TIMELY");
    assert_string_equal(value("packet.header"), "56B");
    assert_string_equal(value("compat.hpcc_rounding"), "unset");
    set("cc", "dcqcn");
    assert_string_equal(value("packet.header"), "48B");
}

TEST(flows_and_traffic_replace_each_other)
{
    load("traffic: permutation\n");
    set("flows", "f.csv");
    assert_string_equal(value("traffic"), "unset");
    set("Traffic", "incast");
    assert_string_equal(value("flows"), "unset");
    assert_string_equal(value("traffic"), "incast");
}

TEST(compat_off_undoes_what_came_before)
{
    load("preset: conweave\ncompat.pause_lapse: 7us\n");
    set("compat", "off");
    set("compat.ns3_ports", "on");
    assert_string_equal(value("hash"), "ns3");
    for (size_t i = 0; i < resolved.count; i++)
        if (strncmp(resolved.items[i].key, "compat.", 7) == 0)
            assert_string_equal(resolved.items[i].key, "compat.ns3_ports");
    assert_string_equal(value("compat.ns3_ports"), "on");
}

TEST(unknown_keys_have_a_place_and_a_suggestion)
{
    load("seed: 2\nhopper:\n  th_cnog: 3\n");
    assert_refused(resolve(),
                   "s.yaml:3: no setting 'hopper.th_cnog' (did you mean 'hopper.th_cong'?)");
}

TEST(keys_of_other_schemes_are_checked)
{
    set("plb.rounds", "5");
    assert_ok(resolve());
    set("plb.rounds", "often");
    assert_refused(resolve(), "--set: plb.rounds: 'often' is not");
}

TEST(every_preset_resolves)
{
    for (size_t i = 0; preset_at(i); i++) {
        set("preset", preset_at(i)->name);
        assert_ok(resolve());
    }
    set("preset", "conwave");
    assert_refused(resolve(), "did you mean 'conweave'");
}

/* compat=off relies on this. */
TEST(compat_settings_are_off_by_default)
{
    struct key_table table;
    size_t count = 0;
    for (size_t i = 0; key_table_at(&scenario.catalog, i, &table); i++) {
        for (const struct cw_param *param = table.params; param && param->name; param++) {
            bool on = false;
            if (strncmp(param->name, "compat.", 7) == 0 && ++count)
                assert_ok(parse_bool(param->preset, &on, &err));
            assert_false(on);
        }
    }
    assert_true(count >= 6);
}

TEST(a_run_that_has_lost_a_warning_fails)
{
    set("topology", "star:hosts=2");
    set("traffic", "permutation:size=1KB");
    scenario.warnings.exhausted = true;
    struct run *run;
    assert_ok(run_prepare(&scenario, &run, &err));
    assert_refused(run_execute(run, NULL, &err), "out of memory");
    run_free(run);
}

#define FRESH(test) cmocka_unit_test_teardown(test, start_afresh)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FRESH(the_preset_lies_below_the_file_and_the_options),
        FRESH(a_preset_follows_the_congestion_control),
        FRESH(flows_and_traffic_replace_each_other),
        FRESH(compat_off_undoes_what_came_before),
        FRESH(unknown_keys_have_a_place_and_a_suggestion),
        FRESH(keys_of_other_schemes_are_checked),
        FRESH(every_preset_resolves),
        FRESH(compat_settings_are_off_by_default),
        FRESH(a_run_that_has_lost_a_warning_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
