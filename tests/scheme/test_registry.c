#include <string.h>

#include "base/param.h"
#include "support/rig.h"

static void assert_not_opened(struct cw_network network, const char *settings, const char *message)
{
    struct rig rig;
    struct cw_error err;
    assert_refused(rig_try_open(&rig, network, settings, &err), message);
    rig_close(&rig);
}

TEST(every_table_is_complete)
{
    const struct cw_scheme *scheme;
    for (size_t i = 0; (scheme = scheme_builtin(i)); i++) {
        struct cw_error err;
        int64_t config[128];
        assert_int_equal(scheme->abi, CW_SCHEME_ABI);
        assert_false(scheme->name[0] == 'x' && scheme->name[1] == '-'); /* those are for plug-ins */
        assert_true(scheme->summary && scheme->description);
        assert_true(scheme->config_size <= sizeof config);
        assert_ok(params_reset(scheme->params, config, &err));
        for (const struct cw_param *param = scheme->params; param && param->name; param++)
            assert_true(param->help && param->offset < scheme->config_size);
        for (int n = 0; scheme->counters && scheme->counters[n].name; n++)
            assert_true(n < CW_MAX_COUNTERS && scheme->counters[n].help);
        for (size_t j = 0; j < i; j++)
            assert_string_not_equal(scheme_builtin(j)->name, scheme->name);
    }
}

TEST(recorded_settings_give_the_same_configuration)
{
    static const char *const mixes[] = { "", "lb=Hopper hopper.chunk=1MB", "lb=plb recovery=gbn",
                                         "lb=flowbender flowbender.signal=rtt cc=none" };
    for (size_t i = 0; i < sizeof mixes / sizeof mixes[0]; i++) {
        struct rig rig;
        struct scheme_set again;
        struct cw_error err;
        struct cw_network network = rig_network();
        rig_open(&rig, mixes[i]);
        assert_ok(scheme_set_record(&rig.set, &rig.settings, &err));
        assert_ok(scheme_set_choose(&again, NULL, &rig.settings, NULL, &err));
        assert_ok(scheme_set_configure(&again, &network, &err));
        for (int role = 0; role < CW_N_ROLES; role++) {
            assert_ptr_equal(again.schemes[role], rig.set.schemes[role]);
            assert_memory_equal(again.configs[role], rig.set.configs[role],
                                again.schemes[role]->config_size);
        }
        scheme_set_free(&again);
        rig_close(&rig);
    }
}

TEST(mistakes_are_explained)
{
    struct cw_network network = rig_network();
    assert_not_opened(network, "lb=hoper", "did you mean 'hopper'");
    assert_not_opened(network, "recovery=x", "choose from gbn, irn");
    assert_not_opened(network, "cc=dcqcn,hpcc", "sweep --vary cc=dcqcn,hpcc");
    assert_not_opened(network, "lb=dcqcn", "choose it with --cc");
    assert_not_opened(network, "lb=hopper hopper.probes=9", "hopper.probes");
    assert_not_opened(network, "lb=hopper hopper.map_repair=on", "hopper.ports=profiled");
}

TEST(schemes_that_read_marks_need_them)
{
    struct cw_network network = rig_network();
    network.ecn = false;
    assert_not_opened(network, "", "dcqcn needs switches that mark");
    assert_not_opened(network, "cc=none lb=plb", "plb needs switches that mark");
    assert_not_opened(network, "cc=none lb=flowbender", "flowbender.signal=rtt");
    assert_not_opened(network, "cc=none lb=hopper hopper.ecn_fusion=on", "ecn=on");

    struct rig rig;
    struct cw_error err;
    assert_ok(rig_try_open(&rig, network, "cc=none lb=flowbender flowbender.signal=rtt", &err));
    rig_close(&rig);
}

TEST(a_tuner_of_marks_that_nobody_heeds_is_warned_of)
{
    struct rig rig;
    rig_open(&rig, "tuner=acc cc=dctcp");
    assert_int_equal(rig.warnings.count, 0);
    rig_close(&rig);
    rig_open(&rig, "tuner=acc cc=hpcc");
    assert_int_equal(rig.warnings.count, 1);
    rig_close(&rig);
}

TEST(reordering_over_gbn_is_warned_of_or_refused)
{
    struct rig rig;
    struct cw_error err;
    rig_open(&rig, "lb=hopper");
    assert_int_equal(rig.warnings.count, 0);
    rig_close(&rig);
    rig_open(&rig, "lb=hopper recovery=gbn");
    assert_int_equal(rig.warnings.count, 1);

    const struct cw_scheme scatter = { .name = "scatter", .traits = CW_NEEDS_ANY_ORDER };
    const struct cw_scheme *added[] = { &scatter };
    struct scheme_catalog catalog = { added, 1 };
    struct scheme_set set;
    assert_ok(settings_put(&rig.settings, "lb", "scatter", NO_PLACE, &err));
    assert_refused(scheme_set_choose(&set, &catalog, &rig.settings, NULL, &err), "--recovery irn");
    scheme_set_free(&set);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_table_is_complete),
        cmocka_unit_test(recorded_settings_give_the_same_configuration),
        cmocka_unit_test(mistakes_are_explained),
        cmocka_unit_test(schemes_that_read_marks_need_them),
        cmocka_unit_test(a_tuner_of_marks_that_nobody_heeds_is_warned_of),
        cmocka_unit_test(reordering_over_gbn_is_warned_of_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
