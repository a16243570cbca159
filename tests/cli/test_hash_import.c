/* Hash rules from devices' own settings. */
#include "base/array.h"
#include "support/program.h"

#define SEED "net.ipv4.fib_multipath_hash_seed"
#define POLICY "net.ipv4.fib_multipath_hash_policy"
#define SONIC(device, hash)                                                                        \
    "{\"DEVICE_METADATA\": {\"localhost\": {\"hostname\": \"sw\", " device "}},\n"                 \
    "\"SWITCH_HASH\": {\"GLOBAL\": {" hash "}}}"

TEST(settings_become_rules)
{
    const struct {
        const char *text, *row, *warning;
    } cases[] = {
        { "kernel.hostname = sw\r\n#" SEED "=1\r\n" POLICY " = 1\r\n" SEED "=4000000000 # ours\r\n",
          "sw,linux,,sip dip proto sport dport,4000000000,0,1\n", "" },
        { "kernel.hostname=sw\n" SEED "=7\n", "sw,linux,,sip dip,7,0,1\n", "source ports do not" },
        { SONIC("\"type\": \"BackEndToRRouter\"", ""),
          "sw,asic,crc16-ccitt,sip dip proto sport dport,0,0,1\n", "hash calibrate" },
        { SONIC("\"type\": \"LeafRouter\"", "\"ecmp_hash_algorithm\": \"CRC_32HI\""),
          "sw,asic,crc32-hi,sip dip proto sport dport,10,10,1\n", "" },
        { SONIC("\"type\": \"SpineRouter\", \"namespace_id\": \"2\"",
                "\"ecmp_hash\": [\"IN_PORT\", \"INNER_DST_IP\", \"DST_IP\", \"VLAN_ID\"]"),
          "sw,asic,crc16-ccitt,dip in_port,27,0,1\n", "VLAN_ID is not modelled" },
        { SONIC("\"type\": \"leafrouter\"", ""), "dport,0,0,1\n", "is no role" },
        { SONIC("\"type\": \"LeafRouter\", \"ecmp_hash_seed\": \"3\"", ""), "dport,3,0,1\n", "" },
    };
    temp_file("links.csv", "a,b,rate,delay,a_kind,b_kind\na,sw,1G,1us,host,switch\n"
                           "b,sw,1G,1us,host\nb,sw,1G,1us\n");
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        temp_file("device", cases[i].text);
        assert_exits("closwork hash import device b=device >rules.csv", 0, cases[i].warning);
        assert_contains(shell("tr -d '\"' <rules.csv").out, cases[i].row);
        assert_runs("closwork path a b --sport 50000 --topology links.csv --set "
                    "hash.switches=rules.csv");
    }
}

TEST(what_cannot_be_predicted_is_refused)
{
    const char *const cases[][2] = {
        { POLICY "=1\n" SEED "=0\n", "hashes with a secret" },
        { SEED "=5\n" POLICY "=3\n", "device:2: only the policies 0 and 1" },
        { "kernel.hostname=a\n" SEED "=1\nkernel.hostname=b\n", "device:3: a second host" },
        { SEED "=010\n", "device:1:" },
        { SEED "=5\n" POLICY "=1\n", "NAME=FILE" },
        { "", "neither" },
        { "{\"PORT\": {}}", "no DEVICE_METADATA" },
        { "\n{\"PORT\":", "device:2: this is not valid JSON" },
        { SONIC("\"type\": \"\"", "\"ecmp_hash_algorithm\": \"RANDOM\""), "sprays packets" },
        { SONIC("\"type\": \"\"", "\"ecmp_hash\": \"SRC_IP\""), "not a list" },
        { SONIC("\"namespace_id\": \"x\"", ""), "namespace_id" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        temp_file("device", cases[i][0]);
        assert_exits("closwork hash import device", 2, cases[i][1]);
    }
    temp_file("device", SONIC("\"type\": \"\"", ""));
    assert_exits("closwork hash import device device", 2, "an earlier file is of sw too");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_become_rules),
        cmocka_unit_test(what_cannot_be_predicted_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
