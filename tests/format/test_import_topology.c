#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/param.h"
#include "fabric/servers.h"
#include "format/input.h"
#include "report/page.h"
#include "support/files.h"

#define GBPS INT64_C(1000000000)

struct reading {
    bool ok;
    struct cw_error err;
    struct phrase nodes; /* "h@1 s*": a star after a switch, and a host's server */
    struct phrase links; /* "h s 100G 1us; ..." */
    struct phrase warnings;
    uint32_t n_hosts, n_switches, n_links, n_servers;
    int64_t nvlink_rate;
    cw_time nvlink_delay;
    double oversubscription;
};

static void describe(const struct topology *topology, struct reading *reading)
{
    struct short_text a, b;
    for (uint32_t i = 0; i < topology->n_nodes && i < 50; i++) {
        const struct node *node = &topology->nodes[i];
        phrase_add(&reading->nodes, " ", "%s%s", topology_name(topology, i, &a),
                   node->is_switch ? "*" : "");
        if (node->server)
            phrase_add(&reading->nodes, "@", "%u", (unsigned)node->server);
    }
    for (uint32_t i = 0; i < topology->n_links && i < 50; i++) {
        const struct link *link = &topology->links[i];
        phrase_add(&reading->links, "; ", "%s %s %s %s", topology_name(topology, link->a, &a),
                   topology_name(topology, link->b, &b), format_exact(link->rate, DIM_RATE).text,
                   format_exact(link->delay, DIM_TIME).text);
    }
}

/* `settings` is "key=value key=value", without "import.". */
static struct reading read_path(const char *path, const char *settings)
{
    struct cw_error err;
    struct settings given = { 0 };
    for (int length; *settings; settings += length) {
        char key[64] = "import.", value[64];
        assert_int_equal(sscanf(settings, " %50[^=]=%63s%n", key + strlen(key), value, &length), 2);
        assert_ok(settings_put(&given, key, value, NO_PLACE, &err));
    }
    struct import_config config;
    assert_ok(settings_apply(&given, NULL, import_params, &config, &err));
    struct topology topology;
    struct notes warnings = { 0 };
    bool ok = import_topology(path, &config, &topology, &warnings, &err);
    struct reading reading = { ok,
                               err,
                               .n_hosts = topology.n_hosts,
                               topology.n_switches,
                               topology.n_links,
                               servers_count(&topology),
                               topology.nvlink_rate,
                               topology.nvlink_delay,
                               topology.oversubscription };
    describe(&topology, &reading);
    for (size_t i = 0; i < warnings.count; i++)
        phrase_add(&reading.warnings, "\n", "%s", warnings.lines[i]);
    notes_free(&warnings);
    topology_free(&topology);
    settings_free(&given);
    return reading;
}

static struct reading read_text(const char *text, const char *settings)
{
    struct reading reading = read_path(temp_file("t", text).text, settings);
    if (!reading.ok)
        fail_msg("%s", reading.err.message);
    return reading;
}

TEST(simai_servers_replace_nvswitches)
{
    struct reading got = read_text("8 2 3 1 10 H100\n4 5 6 7\n"
                                   "0 4 1200Gbps 25ns 0\n1 4 1200Gbps 25ns 0\n"
                                   "0 5 1200Gbps 25ns 0\n1 5 1200Gbps 25ns 0\n"
                                   "2 6 2400Gbps 25ns 0\n6 3 2400Gbps 0.000025ms 0\n"
                                   "0 7 400Gbps 0.0005ms 0\n1 7 400Gbps 500ns 0\n"
                                   "2 7 400Gbps 500ns 0\n3 7 200Gbps 1us 0\n",
                                   "");
    assert_string_equal(got.nodes.text, "0@1 1@1 2@2 3@2 7*");
    assert_string_equal(got.links.text,
                        "0 7 400G 500ns; 1 7 400G 500ns; 2 7 400G 500ns; 3 7 200G 1us");
    assert_int_equal(got.nvlink_rate, 2400 * GBPS);
    assert_int_equal(got.nvlink_delay, 50 * CW_NS);
    assert_string_equal(got.warnings.text, "");

    got = read_text("4 8 1 1 3 A100\n2 3\n0 2 8G 0 0\n1 2 9G 0 0\n0 3 1G 0 0\n", "");
    assert_contains(got.warnings.text, "differ, from 8G to 9G: assumed the least");
    assert_contains(got.warnings.text, "do not join runs of 8 GPUs");
    got = read_text("3 2 0 1 2 A100\n2\n0 2 1G 0 0\n1 2 1G 0 0\n", "");
    assert_true(got.n_servers == 1 && got.nvlink_rate == 0);
}

#define SCAN                                                                                       \
    "# Topology file\n\nvendid=0x2c9\nswitchguid=0xa(a)\n"                                         \
    "Switch\t65 \"S-a\"\t\t# \"MF0;leaf1:MQM9700/U1\" enhanced port 0 lid 1 lmc 0\n"               \
    "[1]\t\"H-c\"[1](c) \t\t# \"gpu10 mlx5_0\" lid 4 4xNDR\n"                                      \
    "[2][ext 2]\t\"H-b\"[1](b) \t\t# \"gpu9 mlx5_1\" lid 3 2xHDR\n"                                \
    "[3]\t\"H-d\"[1](d) \t\t# \"gpu9 mlx5_0\" lid 5 4xFDR10\n"                                     \
    "[4]\t\"H-e\"[1](e) \t\t# \"4xSDR card\" lid 5 4x???\n"                                        \
    "[65]\t\"H-f\"[1](f) \t\t# \"Mellanox Technologies Aggregation Node\" lid 6 4xNDR\n\n"         \
    "Ca\t1 \"H-c\"\t\t# \"gpu10 mlx5_0\"\n[1](c) \t\"S-a\"[1]\t\t# lid 4 lmc 0 \"x\" lid 1 "       \
    "4xNDR\n"                                                                                      \
    "Ca\t1 \"H-b\"\t\t# \"gpu9 mlx5_1\"\n[1](b) \t\"S-a\"[2]\n"                                    \
    "Ca\t1 \"H-d\"\t\t# \"gpu9 mlx5_0\"\nCa\t1 \"H-e\"\n"

TEST(ibnetdiscover_gives_names_rates_and_servers)
{
    const char *text = SCAN "Ca\t1 \"H-f\"\t\t# \"Mellanox Technologies Aggregation Node\"\n";
    struct reading got = read_text(text, "");
    assert_string_equal(got.nodes.text, "H-e gpu9_mlx5_0@1 gpu9_mlx5_1@1 gpu10_mlx5_0 leaf1*");
    assert_string_equal(got.links.text, "leaf1 gpu10_mlx5_0 400G 1us; leaf1 gpu9_mlx5_1 100G 1us; "
                                        "leaf1 gpu9_mlx5_0 40G 1us; leaf1 H-e 100G 1us");
    assert_contains(got.warnings.text, "no rate for 1 of 4 links");
    assert_contains(got.warnings.text, "aggregation nodes");
    assert_contains(got.warnings.text, "no NVLink rate");

    got = read_text(text, "skip=H-*,gpu10*,*Node delay=130ns gpus_per_server=1");
    assert_string_equal(got.nodes.text, "gpu9_mlx5_0 gpu9_mlx5_1 leaf1*");
    assert_contains(got.links.text, "40G 130ns");
    assert_string_equal(got.warnings.text, "");
}

TEST(dot_follows_its_grammar)
{
    struct reading got = read_text(
        "/* a\n pod */ graph \"p 1\"\n{\n rankdir = BT; nvlink_rate=\"900G\"\n"
        " subgraph cluster_a { node [kind=host server=x]; a; \"b\" + \" \\\"c\\\"\" }\n"
        " node [role=spine] edge [delay=\"2us\"] // remark\n"
        " {a a \"b \\\"c\\\"\"} -- s:p1:n -- t [label=\"25G\"][color=red]\n"
        "# remark\n t -- <u<b>x</b>> [rate=400G, label=\"1G\"; latency=\"3us\"]\n t -- t }\n",
        "");
    assert_string_equal(got.nodes.text, "a@1 b \"c\"@1 s* t* u<b>x</b>*");
    assert_string_equal(got.links.text,
                        "a s 25G 2us; b \"c\" s 25G 2us; s t 25G 2us; t u<b>x</b> 400G 3us");
    assert_int_equal(got.nvlink_rate, 900 * GBPS);
    assert_contains(got.warnings.text, "to itself (1, as on 't')");

    assert_int_equal(read_text("graph { h -- sw; sw -- h; h -- sw }", "").n_links, 3);
    assert_int_equal(read_text("digraph { h -> sw; sw -> h; h -> sw }", "").n_links, 2);
    got = read_text("strict graph { h -- sw; sw -- h [rate=\"1G\"] }", "");
    assert_string_equal(got.links.text, "h sw 1G 1us");
    got = read_text("graph { edge [rate=\"400G\"]; h -- sw [label=\"3m\"] }", "");
    assert_string_equal(got.links.text, "h sw 400G 1us");
}

TEST(roles_are_guessed_or_given)
{
    const char *text = "graph { x -- y -- z -- gpu-leaf3; leaf1-host2 -- {y z} }";
    struct reading got = read_text(text, "");
    assert_string_equal(got.nodes.text, "x y* z* gpu-leaf3* leaf1-host2");
    assert_contains(got.warnings.text, "guessed 2 to be hosts and 3 to be switches");
    got = read_text(text, "hosts=gpu*,x skip=leaf* rate=25G uplink_rate=400G delay=0");
    assert_string_equal(got.links.text, "x y 25G 0; y z 400G 0; z gpu-leaf3 25G 0");
    assert_string_equal(got.warnings.text, "");
    got = read_text(text, "oversubscription=2 skip=nobody");
    assert_contains(got.warnings.text, "import.oversubscription has no effect");
    assert_contains(got.warnings.text, "import.skip has no effect");
}

TEST(containerlab_kinds_are_inherited)
{
    struct reading got = read_text(
        "name: lab\ntopology:\n  defaults: {kind: ceos}\n  groups: {rack: {kind: linux}}\n"
        "  nodes:\n    a:\n    b: {group: rack}\n    c: {kind: linux, image: quay.io/frr:9}\n"
        "    d: {labels: {role: server}}\n"
        "  links:\n  - endpoints: [a:eth1, b:eth1]\n"
        "  - {type: veth, endpoints: [{node: a, interface: e2}, {node: c}], vars: {rate: 1G}}\n"
        "  - endpoints: [\"d:eth1\", \"c:eth2\"]\n    labels: {delay: 5us}\n"
        "  - endpoints: [a:eth3, host:veth0]\n  - {type: dummy, endpoint: {node: a}}\n",
        "");
    assert_string_equal(got.nodes.text, "a* b c* d");
    assert_string_equal(got.links.text, "a b 100G 1us; a c 1G 1us; d c 100G 5us");
    assert_contains(got.warnings.text, "leave the lab (2)");

    got = read_text("topology:\n  defaults: {kind: linux, image: frr}\n"
                    "  groups: {rack: {labels: {role: server}}}\n"
                    "  nodes: {a: {group: rack}, b: {group: rack, labels: {role: leaf}}}\n"
                    "  links: [{endpoints: [\"a:e1\", \"b:e1\"]}]\n",
                    "");
    assert_string_equal(got.nodes.text, "a b*");
}

TEST(slurm_lists_expand_and_uplinks_follow_the_load)
{
    const char *text = "switchname=top Switches=s[0-1] LinkSpeed=900 # root\n"
                       "SwitchName=s0 Nodes=n[08-10,3],\\\n   n3\n"
                       "SwitchName = s1 NODES=\"r[1-2]x[1,2]b\"\n";
    struct reading got = read_text(text, "");
    assert_string_equal(got.nodes.text, "top* s0* s1* n08 n09 n10 n3 r1x1b r1x2b r2x1b r2x2b");
    assert_int_equal(got.n_links, 8 + 8);
    assert_contains(got.warnings.text, "assumed 8 of 100G");
    assert_contains(got.warnings.text, "LinkSpeed is ignored");

    got = read_text(text, "gpus_per_server=8 rate=400G uplink_rate=800G oversubscription=4");
    assert_contains(got.nodes.text, "s1* n08.0@1 n08.1@1");
    assert_true(got.n_hosts == 64 && got.n_servers == 8 && got.n_links == 64 + 2 * 4);
    assert_near(got.oversubscription, 4, 1e-12);

    got = read_text("SwitchName=l Nodes=n[1-4]\nSwitchName=a Switches=l\nSwitchName=b Switches=l",
                    "");
    assert_int_equal(got.n_links, 4 + 2 + 2);
    got = read_text("SwitchName=a Nodes=a[1-2100]\nSwitchName=b Nodes=b[1-2100]\n"
                    "SwitchName=top Switches=a,b\n",
                    "");
    assert_contains(got.warnings.text, "assumed 2,100 of 200G");
}

TEST(patterns_take_slurm_s_ranges)
{
    static const char *const cases[][2] = {
        { "skip=n[9-11]", "s* n1 n2 n8 n12 n09" },
        { "skip=n[1,8-9],n[09-10]", "s* n2 n11 n12" },
        { "skip=*[10-12]", "s* n1 n2 n8 n9 n09" },
        { "skip=n[12]", "s* n8 n9 n10 n11 n12 n09" },
        { "skip=n1[0-1],n?9,n[2", "s* n1 n2 n8 n9 n12" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_string_equal(read_text("SwitchName=s Nodes=n[1,2,8-12],n09", cases[i][0]).nodes.text,
                            cases[i][1]);
}

TEST(yaml_and_settings_give_servers)
{
    struct reading got = read_text("hosts: [a, b, c]\nswitches: [s]\nservers: [[b], [c, a]]\n"
                                   "nvlink_rate: 1T\nlinks: [[a, s]]\n",
                                   "rate=7G");
    assert_string_equal(got.nodes.text, "a@1 b c@1 s*");
    assert_string_equal(got.links.text, "a s 7G 1us");
    assert_int_equal(got.nvlink_rate, 1000 * GBPS);
    got = read_text("3 1 2\n2\n0 2 1G 0 0\n1 2 1G 0 0\n", "gpus_per_server=2 nvlink_rate=5G");
    assert_true(got.n_servers == 1 && got.nvlink_rate == 5 * GBPS);
}

TEST(errors_name_line_and_cause)
{
    static const char *const cases[][2] = {
        { "4 2 1 1 2 A100\n2 3\n0 2 1G 0 0\n", "t:3: line 1 declares 2 links" },
        { "4 2 1 1 1 A100\n2 3\n2 3 1G 0 0\n", "joins an NVSwitch to switch 3" },
        { "4 2 3 2 1 A100\n", "t:1: more switches than nodes" },
        { SCAN, "t:10: the cable leads to H-f, which has no record" },
        { SCAN "[1] \"S-a\"[1]\n", "t:18: port 1 of H-e has another cable on line 9" },
        { SCAN "Ca 1 \"H-b\"\n", "t:18: H-b has a record on line 14 too" },
        { SCAN "[1] \"S-a\n", "t:18: a cable is its port" },
        { "vendid=0x2c9\n[1] \"a\"[1]\n", "t:2: a port is listed before any Switch" },
        { "graph {\n a -- b\n", "but the file ends; is it cut short?" },
        { "graph {\n a -- ;\n}", "t:2: expected a node's name, but found ';'" },
        { "graph {\n a -- \"b\n}\n", "t:2: what opens here is never closed by a quote" },
        { "graph {\n a -- b [speed=100]\n}", "t:2: speed: '100' needs a unit" },
        { "graph { 'a' -- b }", "DOT takes double quotes" },
        { "graph { a -- b }\ngraph { }", "t:2: expected nothing after" },
        { "graph { sw1 -- sw2 }", "none of the nodes is a host" },
        { "graph { h }", "no links" },
        { "topology:\n  nodes: {h1: , s1: }\n  links:\n  - endpoints: [h1:e, s2:e]\n",
          "t:4: no node 's2'" },
        { "topology:\n  nodes: {a: }\n  links:\n  - endpoints: [a:e]\n",
          "t:4: a link has two ends" },
        { "SwitchName=a Switches=b\n", "t:1: switch b has no line of its own" },
        { "SwitchName=a Switches=b\nSwitchName=b Switches=a\n", "is under itself" },
        { "SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2\n", "t:2: switch a is defined on line 1" },
        { "SwitchName=a Nodes=n[3-1]\n", "t:1: '3-1]' is not a rising range" },
        { "SwitchName=a Nodes=n[1-3\n", "t:1: '1-3' is not a rising range that ends in ']'" },
        { "SwitchName=a Nodes=n[1-9999][1-9999]\n", "more names than the limit" },
        { "SwitchName=a Nodes=n[1-5000]\n", "too many ports" },
        { "SwitchName=a Nodes=n1, n2\n", "a list has no blanks" },
        { "SwitchName=a Node=n1\n", "t:1: no key 'Node'" },
        { "SwitchName=a Nodes=a\n", "both a switch and a node" },
        { "SwitchName=a Nodes=n\nInclude more.conf\n", "t:2: Include is not followed" },
        { "BlockName=b1 Nodes=n[1-18]\n", "t:1: blocks name no switches" },
        { "hosts: 2\nservers: [[0, 1], [1]]\n", "t:2: servers: 1 is listed twice" },
        { "hosts: 2\nservers: 2\n", "t:2: servers takes lists of hosts" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct reading got = read_path(temp_file("t", cases[i][0]).text, "");
        struct cw_error err = got.err;
        assert_refused(got.ok, cases[i][1]);
    }
    char deep[200] = "graph ";
    memset(deep + strlen(deep), '{', 100);
    assert_contains(read_path(temp_file("t", deep).text, "").err.message, "nested deeper");
}

/* The SimAI files count their NVSwitches and NVLinks too: one, and eight, for each server. */
TEST(reads_the_public_files)
{
    static const struct {
        const char *name;
        uint32_t n_hosts, n_switches, n_links, n_servers;
    } files[] = {
        { "samples/workloads/simai-topology/Spectrum-X_128g_8gps_100Gbps_A100", 128, 216 - 128 - 16,
          768 - 128, 16 },
        { "samples/workloads/simai-topology/Spectrum-X_9216g_8gps_100Gbps_A100", 9216,
          10504 - 9216 - 1152, 23040 - 9216, 1152 },
        { "samples/topologies/ndr-cluster.ibnetdiscover.txt", 582 - 40, 40, 2228 / 2 - 40, 122 },
        { "samples/topologies/two-switch.ibsim.txt", 4, 2, 6, 0 },
        { "samples/topologies/cumulus-reference.dot", 5, 9, 32, 0 },
        { "samples/topologies/clos02.clab.yml", 4, 10, 16, 0 },
        { "samples/topologies/three-tier.slurm-topology.conf", 96, 19, 3 * 96, 0 },
    };
    for (size_t i = 0; i < ARRAY_COUNT(files); i++) {
        struct reading got = read_path(shared_path(files[i].name).text, "");
        assert_true(got.ok);
        assert_int_equal(got.n_hosts, files[i].n_hosts);
        assert_int_equal(got.n_switches, files[i].n_switches);
        assert_int_equal(got.n_links, files[i].n_links);
        assert_int_equal(got.n_servers, files[i].n_servers);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(simai_servers_replace_nvswitches),
        cmocka_unit_test(ibnetdiscover_gives_names_rates_and_servers),
        cmocka_unit_test(dot_follows_its_grammar),
        cmocka_unit_test(roles_are_guessed_or_given),
        cmocka_unit_test(containerlab_kinds_are_inherited),
        cmocka_unit_test(slurm_lists_expand_and_uplinks_follow_the_load),
        cmocka_unit_test(patterns_take_slurm_s_ranges),
        cmocka_unit_test(yaml_and_settings_give_servers),
        cmocka_unit_test(errors_name_line_and_cause),
        cmocka_unit_test(reads_the_public_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
