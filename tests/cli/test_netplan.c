/* The example plan passes, and each edit of it breaks what it should and nothing else. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "plan/netplan/check.h"
#include "support/program.h"

#define EXAMPLE SOURCE_DIR "/examples/netplan.yaml"

/* `text` replaces the first `old`. */
struct edit {
    const char *old, *text;
};

static void write_edited(const struct edit *edits, size_t count)
{
    char *plan = file_text(EXAMPLE);
    for (size_t i = 0; i < count && edits[i].old; i++) {
        assert_contains(plan, edits[i].old);
        int before = (int)(strstr(plan, edits[i].old) - plan);
        char *edited;
        if (asprintf(&edited, "%.*s%s%s", before, plan, edits[i].text,
                     plan + before + strlen(edits[i].old)) < 0)
            abort();
        free(plan);
        plan = edited;
    }
    temp_file("plan.yaml", plan);
    free(plan);
}

static const struct breach {
    enum np_code code;
    struct edit edits[3];
    const char *line; /* a part of the line that the finding points at */
    const char *message, *witness, *fix;
    enum np_code also; /* a second code that follows from the edit; 0 for none */
} breaches[] = {
    { NP_VPC_OVERLAP,
      { { "prefix: 10.20.0.0/16", "prefix: [10.20.0.0/16, 10.2.128.0/17]" } },
      "- name: train",
      "both have 10.2.128.0/17",
      "collect-eu > [at-collect-eu] > transit-eu > [us-eu]",
      "another prefix",
      0 },
    /* No route joins these two, but one VPC has a route to both. */
    { NP_VPC_OVERLAP,
      { { "prefix: 10.40.0.0/16", "prefix: [10.40.0.0/16, 10.10.0.0/16]" } },
      "- name: distribute",
      "serve has a route to both",
      "serve > [peer-models] > distribute",
      "private link",
      0 },
    { NP_SUBNET_OVERLAP,
      { { "10.10.16.0/20", "10.10.0.0/20" } },
      "name: clean",
      "both have 10.10.0.0/24",
      "store > data > clean",
      "free part",
      0 },
    { NP_OUTSIDE_VPC,
      { { "10.10.16.0/20", "10.11.16.0/20" } },
      "name: clean",
      "not within its VPC data",
      "data > clean",
      "10.10.0.0/16",
      0 },
    { NP_HIGH_INBOUND,
      { { "10.40.0.0/16\n    level: low", "10.40.0.0/16\n    level: high" } },
      "from: [internet",
      "tcp/443 from 1.0.0.0 to 10.40.0.0",
      "internet > [igw-front] > front",
      "`public`",
      NP_HIGH_OUTBOUND },
    { NP_HIGH_OUTBOUND,
      { { "subnet: egress-eu,", "subnet: egress-eu, serves: [crawl-eu, clean]," } },
      "name: clean",
      "clean reaches the internet",
      "[at-collect-eu] > nat-eu",
      "`serves`",
      0 },
    { NP_ENTRY_OUTSIDE_DMZ,
      { { "10.40.0.0/24, dmz: true", "10.40.0.0/24" } },
      "from: [internet",
      "front, which is not a DMZ",
      "internet > [igw-front] > front",
      "dmz: true",
      0 },
    { NP_TENANTS_CONNECTED,
      { { "{from: gpus-cloud, protocol", "{from: 10.0.0.0/8, protocol" } },
      "from: 10.0.0.0/8, protocol",
      "",
      "",
      "",
      NP_CODES },
    { NP_TENANTS_CONNECTED,
      { { "{from: gpus-cloud, protocol", "{from: 10.0.0.0/8, protocol" },
        { "    outbound:\n      - {to: store, ports: 443}\n", "" } },
      "from: 10.0.0.0/8, protocol",
      "models of tenant product reaches gpus-campus of tenant research: udp/4791",
      "models > [at-serve] > transit-us > [circuit-a] > gpus-campus",
      "narrow",
      0 },
    { NP_MIXED_SUBNET,
      { { "stage: preprocessing", "stage: [preprocessing, training]" } },
      "name: clean",
      "stages: preprocessing, training",
      "clean",
      "each stage",
      0 },
    { NP_MIXED_SUBNET,
      { { "stage: preprocessing", "level: [low, high]" } },
      "name: clean",
      "levels: high, low",
      "clean",
      "each level",
      0 },
    { NP_UNUSED_RULE,
      { { "{from: store, ports: 443}", "{from: store, ports: [443, 22]}" } },
      "[443, 22]",
      "tcp/22 from store",
      "store > archive",
      "remove it",
      0 },
    /* Of two rules that serve a demand, the wider is the spare one. */
    { NP_UNUSED_RULE,
      { { "{from: store, ports: 443}",
          "{from: data, protocol: any}\n      - {from: store, ports: 443}" } },
      "protocol: any",
      "any from data",
      "data > archive",
      "remove it",
      0 },
    { NP_NO_PATH,
      { { "{from: store, ports: 443}", "{from: 10.10.0.0/25, ports: 443}" } },
      "name: backup",
      "do not allow tcp/443 from 10.10.0.128",
      "[circuit-a] > archive",
      "allow tcp/443 from store in the inbound rules",
      0 },
    { NP_NO_PATH,
      { { "      - {action: allow, from: 10.0", "      - {action: deny, from: clean, protocol: "
                                                "tcp}\n      - {action: allow, from: 10.0" } },
      "name: preprocess,",
      "ACL of store denies",
      "clean > store",
      "before the rule of line",
      0 },
    { NP_NO_PATH,
      { { "between: [serve, transit-us]", "between: [serve, train]" } },
      "name: weights",
      "no route from serve to data",
      "models",
      "not transitive",
      0 },
    { NP_NO_PATH,
      { { "via: global, port: 443", "via: global, port: 444" } },
      "name: remote-users",
      "no gateway of its `via`",
      "internet",
      "`port`",
      0 },
    { NP_NO_RETURN_PATH,
      { { "from: archive, ports: 1024-65535", "from: archive, ports: 1024-60999" } },
      "name: backup",
      "denies tcp/61000 from 172.16.16.0",
      "store > [at-data]",
      "stateless",
      0 },
    { NP_NO_EGRESS,
      { { "10.2.0.0/24, dmz: true, public: true", "10.2.0.0/24, dmz: true" } },
      "name: crawl-eu",
      "cannot reach the internet",
      "crawl-eu",
      "NAT gateway",
      NP_NO_PATH },
    { NP_BALANCER_BYPASS,
      { { "{from: front, ports", "{from: 10.40.0.0/16, ports" },
        { "    subnets:\n      - {name: front",
          "    subnets:\n      - {name: tools, prefix: 10.40.1.0/24}\n      - {name: front" } },
      "from: 10.40.0.0/16",
      "tools reaches models without passing its balancer api",
      "tools > [peer-models] > models",
      "balancer's subnet",
      0 },
    { NP_BALANCER_BYPASS,
      { { "targets: [api],\n", "targets: [models], target_port: 8000,\n" },
        { "from: front, ports", "from: [front, customer-apps], ports" },
        { "[internet, customer-apps]", "internet" } },
      "name: enterprise",
      "without a balancer",
      "customer-apps > api-private > models",
      "target of a balancer",
      0 },
    { NP_OVERLOAD,
      { { "[data, transit-us], rate: 100G", "[data, transit-us], rate: 55G" } },
      "name: at-data",
      "needs 56 Gb/s towards transit-us and has 55 Gb/s, for batches",
      "gpus-cloud > [at-train]",
      "to 56 Gb/s",
      0 },
    { NP_OVERLOAD,
      { { "rate: 20G, delay: 1ms", "rate: 13G, delay: 1ms" } },
      "name: api,",
      "needs 14 Gb/s",
      "internet > global",
      "to 14 Gb/s",
      0 },
    { NP_NAT_PORTS,
      { { "connections: 200000", "connections: 258049" } },
      "name: nat-eu",
      "needs 258,049 ports and has 258,048",
      "crawl-eu > nat-eu",
      "5 addresses",
      0 },
    { NP_NAT_PORTS,
      { { "connections: 200000", "connections: 258048" } },
      "",
      "",
      "",
      "",
      NP_CODES },
    { NP_LATENCY,
      { { "latency: 3ms", "latency: 2ms" } },
      "name: gradients",
      "takes 2.1 ms",
      "[circuit-a] > gpus-campus",
      "closer",
      0 },
    { NP_FAILURE_CUTS,
      { { "  - {<<: *circuit, name: circuit-b}\n", "" }, { "peak: 6G\n", "peak: 1G\n" } },
      "&circuit",
      "losing circuit-a cuts gradients",
      "[circuit-a]",
      "add a second",
      0 },
    { NP_FAILURE_CUTS,
      { { "region: eu, redundant: true", "region: eu" } },
      "name: transit-eu",
      "cuts upload-eu",
      "> transit-eu >",
      "redundant: true",
      0 },
    { NP_FAILURE_CUTS,
      { { "addresses: 16, redundant: true", "addresses: 16" } },
      "name: proxy-ap",
      "cuts web-ap",
      "> proxy-ap >",
      "beside proxy-ap",
      0 },
    { NP_FAILURE_OVERLOADS,
      { { "rate: 10G, delay: 85ms", "rate: 5500M, delay: 85ms" } },
      "name: eu-ap",
      "while us-eu is down, eu-ap needs 6 Gb/s towards transit-ap",
      "[eu-ap] > transit-ap > [us-ap]",
      "to 6 Gb/s",
      0 },
    /* A demand that does not move suffers from those that do. */
    { NP_FAILURE_OVERLOADS,
      { { "rate: 20G, delay: 75ms", "rate: 10G, delay: 75ms" },
        { "peak: 6G, failover", "peak: 6G, protected: false, failover" } },
      "name: us-ap",
      "so upload-ap falls short",
      "crawl-ap > ",
      "to 11 Gb/s",
      0 },
    { NP_FAILURE_OVERLOADS,
      { { "    qos: {3: 9, 1: 1}\n", "" } },
      "name: circuit-b",
      "so gradients falls short",
      "[circuit-b]",
      "`qos`",
      0 },
    { NP_FAILURE_OVERLOADS,
      { { "{3: 9, 1: 1}", "{3: 3, 1: 1}" } },
      "name: circuit-b",
      "needs 14 Gb/s",
      "[circuit-b]",
      "`qos`",
      0 },
    { NP_FAILURE_OVERLOADS, { { "{3: 9, 1: 1}", "{3: 4, 1: 1}" } }, "", "", "", "", NP_CODES },
    { NP_FAILURE_OVERLOADS,
      { { "addresses: 8", "addresses: 6" } },
      "name: nat-us-a",
      "while nat-us-b is down",
      "nat-us-a",
      "7 addresses",
      0 },
    { NP_SLOW_FAILOVER,
      { { "multiplier: 3}", "multiplier: 6}" } },
      "&circuit",
      "needs 600 ms",
      "[circuit-a]",
      "at most 500 ms",
      0 },
    { NP_SLOW_FAILOVER,
      { { "    bfd: {interval: 100ms, multiplier: 3}\n", "" } },
      "&circuit",
      "90 s to get round a failure of circuit-a, by the BGP hold time",
      "[circuit-a]",
      "`bfd`",
      0 },
    { NP_SLOW_FAILOVER,
      { { "detection: 10s", "detection: 40s" } },
      "name: nat-us-a",
      "by health checks",
      "nat-us-a",
      "`detection`",
      0 },
};

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    assert_non_null(text);
    return text;
}

static void check_finding(const struct breach *breach, const json_t *finding)
{
    const json_t *names = json_object_get(finding, "witness");
    char witness[1024] = "";
    for (size_t i = 0, used = 0; i < json_array_size(names); i++)
        used += snprintf(witness + used, sizeof witness - used, "%s%s", i ? " > " : "",
                         json_string_value(json_array_get(names, i)));
    assert_string_equal(text_of(finding, "code"), np_codes[breach->code].name);
    assert_contains(text_of(finding, "message"), breach->message);
    assert_contains(witness, breach->witness);
    assert_contains(text_of(finding, "fix"), breach->fix);
    assert_contains(
        shell("sed -n %dp plan.yaml", (int)json_integer_value(json_object_get(finding, "line")))
            .out,
        breach->line);
}

/* With NP_CODES as its second code, an edit stops just short of a finding. */
TEST(each_rule_is_broken_in_turn)
{
    uint32_t seen = 0;
    for (const struct breach *breach = breaches; breach < breaches + ARRAY_COUNT(breaches);
         breach++) {
        write_edited(breach->edits, ARRAY_COUNT(breach->edits));
        bool passes = breach->also == NP_CODES;
        struct outcome outcome = shell("closwork netplan check plan.yaml --json");
        json_t *json = json_loads(outcome.out, 0, NULL),
               *findings = json_object_get(json, "findings");
        const json_t *first = NULL;
        if (outcome.status != !passes)
            fail_msg("'%s' exits with %d: %s", breach->edits[0].text, outcome.status, outcome.err);
        for (size_t i = json_array_size(findings); i-- > 0;) {
            const json_t *finding = json_array_get(findings, i);
            if (strcmp(text_of(finding, "code"), np_codes[breach->code].name) == 0)
                first = finding;
            else if (!breach->also ||
                     strcmp(text_of(finding, "code"), np_codes[breach->also].name) != 0)
                fail_msg("'%s' also gives: %s", breach->edits[0].text, text_of(finding, "message"));
        }
        if (!passes)
            check_finding(breach, first);
        seen |= (uint32_t)!passes << breach->code;
        json_decref(json);
    }
    assert_int_equal(seen, (1U << NP_CODES) - 1);
}

TEST(the_example_passes_with_the_loads_of_its_demands)
{
    write_edited(NULL, 0);
    assert_runs("closwork netplan check plan.yaml --json >check.json");
    assert_int_equal(json_figure("check.json", "passed"), 1);
    assert_int_equal(json_figure("check.json", "failures_tried"), 7);
    /* circuit-a carries half of the gradients each way, and half of the backup one way. */
    assert_near(json_figure("check.json", "links.14.load_gbps.0"), 4, 1e-9);
    assert_near(json_figure("check.json", "links.14.load_gbps.1"), 7, 1e-9);
    assert_near(json_figure("check.json", "demands.4.latency_ns"), 40.2e6, 1e-9);
    assert_near(json_figure("check.json", "demands.4.failover_ns"), 900e6, 1e-9);
    assert_contains(shell("closwork netplan dot plan.yaml").out, "circuit-a\\n70% of 10 Gb/s");
}

TEST(findings_read_like_a_compilers_and_can_be_ignored)
{
    write_edited(&(struct edit){ "latency: 3ms", "latency: 2ms" }, 1);
    assert_contains(shell("closwork netplan check plan.yaml").out,
                    ": capacity/latency: gradients takes");
    assert_runs("closwork netplan check plan.yaml --ignore cut,latency");
    assert_runs("closwork netplan check plan.yaml --ignore capacity");
    assert_exits("closwork netplan check plan.yaml --ignore failure", 1, "");
    assert_exits("closwork netplan check plan.yaml --ignore latncy", 2, "did you mean 'latency'");
    assert_exits("closwork netplan chek plan.yaml", 2, "did you mean 'check'");
    assert_exits("closwork netplan check", 2, "needs FILE");
    assert_exits("closwork netplan dot plan.yaml --json", 2, "has no option '--json'");
    assert_exits("closwork netplan check plan.yaml --report plan.yaml", 2, "plan.yaml");
}

TEST(bad_plans_are_refused_with_the_cause)
{
    static const char *const cases[][3] = {
        { "format: 1", "format: 2", "format" },
        { "region: eu", "region: eu1",
          "plan.yaml:16: 'eu1' is not in `regions` (did you mean 'eu'?)" },
        { "name: crawl-eu", "name: crawl-us", "line 14 has the name 'crawl-us' too" },
        { "name: crawl-eu", "name: internet", "built in" },
        { "10.1.16.0/20", "10.1.16.1/20", "plan.yaml:14: prefix" },
        { "stage: storage", "stage: storge", "did you mean 'storage'" },
        { "kind: nat,", "kind: nat, port: 80,", "no key 'port'" },
        { "port: 443, targets: [models]", "targets: [models]", "needs the `port`" },
        { "targets: [api]", "targets: [nat-eu]", "nat-eu is not a subnet" },
        { "[data, transit-us]", "[store, transit-us]", "this key takes: VPC, transit router" },
        { "[data, transit-us]", "[data]", "two different" },
        { " delay: 85ms,", "", "joins two regions" },
        { "bfd: *wan", "bfd: true", "bfd takes a map" },
        { "{3: 9,", "{8: 9,", "no key '8'" },
        { "rate: 50G", "rate: 50", "unit" },
        { "ports: 3128", "ports: 70000", "not a port" },
        { ", ports: 3128", "", "say what the rule covers" },
        { "ports: 3128", "protocol: tcp, ports: []", "say what the rule covers" },
        { "ports: 3128", "protocol: any, ports: 3128", "only tcp and udp" },
        { "{from: crawl-ap,", "{to: crawl-ap,", "no key 'to'" },
        { "{action: allow, from: archive", "{from: archive", "'action' is missing" },
        { "acls:\n", "acls:\n  - {name: all, subnets: data}\n", "already has the ACL all" },
        { "to: internet, port: 443,", "to: internet,", "need a `port`" },
        { "from: clean, to: store", "from: clen, to: store", "did you mean 'clean'" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        write_edited(&(struct edit){ cases[i][0], cases[i][1] }, 1);
        assert_exits("closwork netplan check plan.yaml", 2, cases[i][2]);
    }
}

/* The time at which the training job ends, in seconds. */
static double simulate(const char *options)
{
    struct outcome outcome = shell(
        "closwork netplan scenario plan.yaml %s >jobs.yaml && closwork run jobs.yaml --topology "
        "wan.yaml --threads 1 --set alone=off --json >run.json",
        options);
    assert_string_equal(outcome.err, "");
    assert_int_equal(outcome.status, 0);
    return json_figure("run.json", "jobs.0.end_ns") / 1e9;
}

TEST(a_simulated_failover_takes_the_detection_time)
{
    const struct edit edits[] = { { "size=256MB,algo=ring,compute=200ms,iterations=4",
                                    "size=1MB,algo=ring" },
                                  { "size=512MB", "size=64KB" },
                                  { "    delay: 2ms\n", "    delay: 2ms\n    hold_time: 9s\n" } };
    write_edited(edits, ARRAY_COUNT(edits));
    assert_runs("closwork netplan topology plan.yaml >wan.yaml");
    double healthy = simulate("");
    assert_true(healthy > 6 * 2.1e-3 && healthy < 0.1);
    double with_bfd = simulate("--fail circuit-b"), without = simulate("--fail circuit-b --no-bfd");
    assert_true(with_bfd > 0.3 && with_bfd < 1.5);
    assert_true(without > 9 && without < 11);
    assert_exits("closwork netplan scenario plan.yaml --fail circuit-c", 2,
                 "did you mean 'circuit-");
    assert_exits("closwork netplan scenario plan.yaml --fail circuit-a --fail circuit-b", 2,
                 "one outage");
    assert_exits("closwork netplan scenario plan.yaml --no-bfd", 2, "needs --fail");
}

TEST(a_simulation_never_forwards_through_a_vpc)
{
    write_edited(
        &(struct edit){ "links:\n",
                        "links:\n  - {name: a, between: [train, data], rate: 1G}\n"
                        "  - {name: b, between: [data, datacentre], rate: 1G, delay: 1ms}\n" },
        1);
    assert_exits("closwork netplan topology plan.yaml", 2, "route gradients through data");
}

TEST(a_witness_crosses_what_is_at_fault_not_its_slower_twin)
{
    static const struct {
        struct edit edit;
        const char *witness;
    } cases[] = {
        { { "name: circuit-b}", "name: circuit-b, delay: 1ms, rate: 5G}" }, "[circuit-b]" },
        { { "name: circuit-b}", "name: circuit-b, delay: 1ms, bfd: {interval: 1s}}" },
          "[circuit-b]" },
        { { "nat-us-b, kind: nat, subnet: egress-us, addresses: 8",
            "nat-us-b, kind: nat, subnet: egress-us, addresses: 1" },
          "> nat-us-b >" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        write_edited(&cases[i].edit, 1);
        assert_contains(shell("closwork netplan check plan.yaml | grep -m1 Witness").out,
                        cases[i].witness);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rule_is_broken_in_turn),
        cmocka_unit_test(the_example_passes_with_the_loads_of_its_demands),
        cmocka_unit_test(findings_read_like_a_compilers_and_can_be_ignored),
        cmocka_unit_test(bad_plans_are_refused_with_the_cause),
        cmocka_unit_test(a_simulated_failover_takes_the_detection_time),
        cmocka_unit_test(a_simulation_never_forwards_through_a_vpc),
        cmocka_unit_test(a_witness_crosses_what_is_at_fault_not_its_slower_twin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
