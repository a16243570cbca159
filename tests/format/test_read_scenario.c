#include "format/input.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "sim/config.h"
#include "support/files.h"

struct outcome {
    char settings[2048]; /* "key=value|" each, with @ for the temporary folder */
    char warnings[2048];
};

static void append(char *text, size_t size, const char *part)
{
    char *folder = realpath(temp_path("").text, NULL);
    assert_non_null(folder);
    size_t used = strlen(text);
    while (*part) {
        assert_true(used + 1 < size);
        bool is_folder = strncmp(part, folder, strlen(folder)) == 0;
        text[used++] = *(is_folder ? "@" : part);
        part += is_folder ? strlen(folder) : 1;
    }
    text[used] = '\0';
    free(folder);
}

static bool read_file(const char *path, struct outcome *outcome, struct cw_error *err)
{
    struct settings settings = { 0 };
    struct notes warnings = { 0 };
    bool ok = read_scenario(path, &settings, &warnings, err);
    *outcome = (struct outcome){ 0 };
    for (size_t i = 0; i < settings.count; i++) {
        const char *parts[] = { settings.items[i].key, "=", settings.items[i].value, "|" };
        for (size_t k = 0; k < ARRAY_COUNT(parts); k++)
            append(outcome->settings, sizeof outcome->settings, parts[k]);
    }
    for (size_t i = 0; i < warnings.count; i++)
        append(outcome->warnings, sizeof outcome->warnings, warnings.lines[i]);
    settings_free(&settings);
    notes_free(&warnings);
    return ok;
}

static void check(const char *text, const char *settings, const char *warning)
{
    struct cw_error err;
    struct outcome outcome;
    assert_ok(read_file(temp_file("s", text).text, &outcome, &err));
    assert_string_equal(outcome.settings, settings);
    if (warning)
        assert_contains(outcome.warnings, warning);
    else
        assert_string_equal(outcome.warnings, "");
}

static void check_error(const char *text, const char *message)
{
    struct cw_error err;
    struct outcome outcome;
    assert_refused(read_file(temp_file("s", text).text, &outcome, &err), message);
    assert_string_equal(outcome.settings, "");
}

TEST(flattens_yaml)
{
    static const char *const files[] = {
        "format: 1\npfc: on\npfc.alpha: 1/8\nhopper.th_cong: 3\n",
        "# A study\r\n---\r\nPFC: 'on'\r\npfc.alpha: 1/8\r\nHopper:\r\n\tth_cong: 3 # x\r\n---\r\n",
        "{\"pfc\": \"on\", \"pfc.alpha\": \"1/8\", \"hopper\": {\"th_cong\": 3}}",
    };
    for (size_t i = 0; i < ARRAY_COUNT(files); i++)
        check(files[i], "pfc=on|pfc.alpha=1/8|hopper.th_cong=3|", NULL);
    check("a: &x {b: [1, 2], c: ''}\nd: {<<: *x, c: 3}\n", "a.b=1,2|a.c=|d.c=3|d.b=1,2|", NULL);
    check("faults:\n- a:x=1,y=2\n- {kind: b, x: 1}\n", "faults=a:x=1,y=2; b:x=1|", NULL);
    check("topology:\n  k: 4\n  kind: fat-tree\ntraffic: {kind: permutation}\n",
          "topology=fat-tree:k=4|traffic=permutation|", NULL);
    check("lb:\ncc: none\n", "cc=none|", "s:1: lb has no value");
}

TEST(keeps_the_place_of_each_setting)
{
    struct cw_error err;
    struct settings settings = { 0 };
    struct path path = temp_file("s", "# x\nlb: hopper\n\nhopper:\n  a: 1\n");
    assert_ok(settings_put(&settings, "lb", "ecmp", NO_PLACE, &err));
    assert_ok(read_scenario(path.text, &settings, NULL, &err));
    assert_string_equal(settings_find(&settings, "lb")->value, "hopper");
    assert_string_equal(settings_find(&settings, "hopper.a")->file, path.text);
    assert_int_equal(settings_find(&settings, "hopper.a")->line, 5);
    assert_ok(read_scenario(temp_file("s", "\nLB_MODE 2\n").text, &settings, NULL, &err));
    assert_int_equal(settings_find(&settings, "lb")->line, 2);
    settings_free(&settings);
}

TEST(paths_start_from_the_file)
{
    temp_file("own", "");
    check("flows: in/f.csv\ntopology: t.txt\nplugin: [a.so, /b.so]\n",
          "flows=@/in/f.csv|topology=@/t.txt|plugin=@/a.so,/b.so|", NULL);
    check("topology: star:hosts=4\ntraffic: poisson:load=1, sizes = s.txt\n",
          "topology=star:hosts=4|traffic=poisson:load=1,sizes=@/s.txt|", NULL);
    check("traffic: poisson:sizes=1.5MB\n", "traffic=poisson:sizes=1.5MB|", NULL);
    check("traffic: {kind: poisson, sizes: own}\n", "traffic=poisson:sizes=@/own|", NULL);
    check("topology: fat-tre:k=4\ntraffic: poisson:sizes=hadoop\n",
          "topology=fat-tre:k=4|traffic=poisson:sizes=hadoop|", NULL);
}

TEST(names_what_is_wrong_in_yaml)
{
    check_error("lb: a\ncc: b\nLB: c\n", "s:3: 'LB' is given twice, also on line 1");
    check_error("a.b: 1\na:\n  b: 2\n", "s:3: 'a.b' is given twice, also on line 1");
    check_error("format: 2\nlb: a\n", "s:1: format 2 is newer");
    check_error("lb:hopper\n", "s:1: expected 'key: value', with a space");
    check_error("lb: a\ncc: [b\n", "not valid YAML");
    check_error("lb: a\nx:\n\ty: 1\n  z: 2\n", "indent with spaces");
    check_error("lb: a\n---\nlb: b\n", "s:3: a second document");
    check_error("lb: &x [*x]\n", "s:1: *x needs a complete &x");
    check_error("lb: [[a]]\n", "s:1: lb: each item of the list must be one value");
    check_error("topology: {k: 4}\n", "s:1: topology: add 'kind:'");
    check_error("traffic:\n  kind: poisson\n  load: 0,5\n", "s:3: load: write '0,5' without");
    check("jobs: [barrier]\n", "jobs=barrier|", NULL);
    check_error("traffic: incast\njobs: [barrier]\n",
                "s:2: 'jobs' would replace 'traffic' on line 1");
    check_error("regions: [us]\nlinks: []\n", "s: this looks like a network plan");
    check_error("tenants:\n  - name: a\n", "s:2: tenants are listed in a file of their own");
    check_error("hosts: 2\nlinks: []\n", "s: this looks like a topology, not a scenario");
    check_error("", "s: the file is empty");
}

TEST(refuses_yaml_past_its_limits)
{
    static char text[200000];
    size_t used = (size_t)sprintf(text, "lb: ");
    memset(text + used, '[', sizeof text - used - 1);
    check_error(text, "s:1: nested deeper than the limit of 64");

    used = (size_t)sprintf(text, "a0: &a0 [x]\n");
    for (int i = 1; i < 40; i++)
        used += (size_t)sprintf(text + used, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    check_error(text, "past the limit of 1,000-fold");

    used = (size_t)sprintf(text, "a0: &a0 [x]\n");
    for (int i = 1; i < 70; i++)
        used += (size_t)sprintf(text + used, "a%d: &a%d [*a%d]\n", i, i, i - 1);
    check_error(text, "nested deeper than the limit of 64");
}

#define CONWEAVE "preset=conweave|cc=dcqcn|"
#define HPCC "preset=hpcc|cc=dcqcn|"

TEST(converts_ns3_settings)
{
    check("cc_mode 1\nRATE_AI 40 Mb/s RP_TIMER\n300\nEWMA_GAIN 0,0625\nU_TARGET 0.9\n"
          "CLAMP_TARGET_RATE 1\n",
          HPCC "dcqcn.ai=40M|dcqcn.g=0.0625|dcqcn.increase_period=300us|dcqcn.clamp_target=on|",
          NULL);
    check("LB_MODE 9\nCONWEAVE_PATH_PAUSE_TIME 16\nPAUSE_TIME 5\n",
          CONWEAVE "lb=conweave|compat.pause_lapse=5us|conweave.ban=16us|", NULL);
    check("LB_MODE 6\nCONWEAVE_PATH_PAUSE_TIME 16\n", CONWEAVE "lb=letflow|", NULL);
    check("ENABLE_IRN 1\nENABLE_PFC 0\n", CONWEAVE "pfc=off|recovery=irn|", NULL);
    check("ENABLE_IRN 1\nENABLE_PFC 1\n",
          CONWEAVE "pfc=on|recovery=irn|irn.timeout_low=never|irn.timeout_high=never|", NULL);
    check("VAR_WIN 1\nHAS_WIN 0\n", HPCC "nic.window=none|", NULL);
    check("VAR_WIN 0\nHAS_WIN 1\n", HPCC "nic.window=bdp|", NULL);
    check("VAR_WIN 1\nHAS_WIN 1\n", HPCC "nic.window=scaled|", NULL);
    check("L2_ACK_INTERVAL 4000\nPACKET_PAYLOAD_SIZE 500\nBUFFER_SIZE 9\nSIMULATOR_STOP_TIME 2.5\n",
          "preset=hpcc|until=2.5s|cc=dcqcn|packet.payload=500B|switch.buffer=9MiB|nic.ack_every=8|",
          NULL);
    check("LINK_DOWN 0 0 0\n", HPCC, NULL);
    check("LINK_DOWN 50 128 136\n", HPCC "faults=link-down:at=2.00005s,link=128-136|", NULL);
    check("LINK_DOWN 50 0 1\nFLOWGEN_START_TIME 0.001\n",
          CONWEAVE "faults=link-down:at=1.05ms,link=0-1|", NULL);
    check("KMIN_MAP 1 1e11 100\nKMAX_MAP 1 1e11 400\nPMAX_MAP 1 1e11 0.20\n",
          HPCC "ecn.kmin=100KB|ecn.kmax=400KB|ecn.pmax=0.2|", NULL);
    check("KMIN_MAP 2 1e9 1 2e9 2\nKMAX_MAP 2 2e9 8 1e9 4\nPMAX_MAP 2 1e9 0.5 2e9 1\n",
          HPCC "ecn.by_rate=1G:1KB:4KB:0.5 2G:2KB:8KB:1|", NULL);
}

TEST(warns_of_what_it_leaves_out)
{
    check("GLOBAL_T 1\nRATE_BOUND 0\n", HPCC, "s:2: RATE_BOUND 0 is not modelled; the run uses 1");
    check("CC_MODE 10\nRATE_AI 1Mb/s\n", "preset=hpcc|", "s:1: CC_MODE 10 is not modelled");
    check("CC_MODE 7\nRATE_AI 1Mb/s\n", "preset=hpcc|cc=timely|timely.ai=1M|", NULL);
    check("CC_MODE 3\nVAR_WIN 0\nU_TARGET 0.9\nINT_MULTI 4\nMULTI_RATE 1\n",
          "preset=hpcc|cc=hpcc|nic.window=bdp|hpcc.target=0.9|compat.hpcc_rounding=4|"
          "hpcc.window=bdp|",
          "s:5: MULTI_RATE 1 is not modelled");
    check("BUFFER_SIZE 0\n", HPCC "switch.buffer=auto|", "s:1: BUFFER_SIZE 0 is not modelled");
    check("TRACE_FILE a\nQLEN_MON_END 1\n", HPCC, "no effect on results: TRACE_FILE, QLEN_MON_END");
    check("BUFER_SIZE 9\nCC_MODE 1\n", HPCC,
          "s:1: the unknown key 'BUFER_SIZE' is ignored (did you mean 'BUFFER_SIZE'?)");
    check("CC_MODE 1 for a high load\n", HPCC, "s:1: 'for' after the value of CC_MODE is ignored");
    check("CC_MODE 3\nCC_MODE 1\n", HPCC, "s:2: CC_MODE replaces the one on line 1");
}

TEST(names_what_is_wrong_in_an_ns3_config)
{
    check_error("CC_MODE\nLB_MODE 0\n", "s:1: CC_MODE takes 1 value, but has 0");
    check_error("CC_MODE dcqcn\n", "s:1: CC_MODE: 'dcqcn' is not a whole number");
    check_error("LOAD 1\nKMIN_MAP 2 1e9 100\n", "s:2: KMIN_MAP takes 5 values, but has 3");
    check_error("KMIN_MAP 100000000000 100\n", "s:1: KMIN_MAP starts with its number of rates");
    check_error("KMIN_MAP 2 1e9 1 2e9 2\nKMAX_MAP 1 1e9 4\nPMAX_MAP 2 1e9 1 2e9 1\n",
                "s:1: KMIN_MAP has the rate 2G, but KMAX_MAP does not");
}

TEST(seeks_ns3_files_in_three_places)
{
    static const char *const found[][2] = {
        { NULL, "flows=@/beside/mix/f|" },
        { "beside/f", "flows=@/beside/f|" },
        { "working/mix/f", "flows=@/working/mix/f|" },
        { "beside/mix/f", "flows=@/beside/mix/f|" },
    };
    temp_folder("beside");
    temp_folder("beside/mix");
    assert_int_equal(chdir(temp_folder("working").text), 0);
    temp_folder("working/mix");
    temp_file("beside/config.txt", "FLOW_FILE mix/f\n");
    for (size_t i = 0; i < ARRAY_COUNT(found); i++) {
        struct cw_error err;
        struct outcome outcome;
        if (found[i][0])
            temp_file(found[i][0], "");
        assert_ok(read_file("../beside/config.txt", &outcome, &err));
        assert_contains(outcome.settings, found[i][1]);
    }
}

TEST(reads_the_public_configs)
{
    static const char *const files[][2] = {
        { "samples/ns3/hpcc/config.txt", "hpcc" },
        { "reference/ns3/ali50_ecmp_irn/config.txt", "conweave" },
        { "reference/ns3/incast16_dctcp/config.txt", "conweave" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(files); i++) {
        struct cw_error err;
        struct settings settings = { 0 };
        struct sim_config config;
        assert_ok(read_scenario(shared_path(files[i][0]).text, &settings, NULL, &err));
        assert_string_equal(settings_find(&settings, "preset")->value, files[i][1]);
        assert_int_equal(access(settings_find(&settings, "topology")->value, R_OK), 0);
        assert_int_equal(access(settings_find(&settings, "flows")->value, R_OK), 0);
        assert_ok(settings_apply(&settings, NULL, sim_params, &config, &err));
        assert_int_equal(config.buffer, (i ? 9 : 32) << 20);
        settings_free(&settings);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flattens_yaml),
        cmocka_unit_test(keeps_the_place_of_each_setting),
        cmocka_unit_test(paths_start_from_the_file),
        cmocka_unit_test(names_what_is_wrong_in_yaml),
        cmocka_unit_test(refuses_yaml_past_its_limits),
        cmocka_unit_test(converts_ns3_settings),
        cmocka_unit_test(warns_of_what_it_leaves_out),
        cmocka_unit_test(names_what_is_wrong_in_an_ns3_config),
        cmocka_unit_test(seeks_ns3_files_in_three_places),
        cmocka_unit_test(reads_the_public_configs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
