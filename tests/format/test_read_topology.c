#include "format/input.h"
#include "format/topology/write.h"

#include <stdio.h>

#include "base/array.h"
#include "fabric/generate.h"
#include "support/files.h"

#define CSV "a,b,rate,delay,a_kind,b_kind\n"

/* `expected` has "a b rate delay loss;" per link, with a star after each switch. */
static void check_links(const char *file, const char *expected, const char *warning)
{
    struct cw_error err;
    struct topology topology;
    struct notes warnings = { 0 };
    char text[256] = "";
    assert_ok(read_topology(temp_file("t", file).text, &topology, &warnings, &err));
    assert_non_null(topology.ports);
    for (size_t i = 0, used = 0; i < topology.n_links; i++) {
        struct link link = topology.links[i];
        struct short_text a, b;
        used += (size_t)snprintf(
            text + used, sizeof text - used, "%s%s %s%s %s %s %g;",
            topology_name(&topology, link.a, &a), topology.nodes[link.a].is_switch ? "*" : "",
            topology_name(&topology, link.b, &b), topology.nodes[link.b].is_switch ? "*" : "",
            format_exact(link.rate, DIM_RATE).text, format_exact(link.delay, DIM_TIME).text,
            link.loss);
    }
    assert_string_equal(text, expected);
    assert_int_equal(warnings.count, warning != NULL);
    if (warning)
        assert_contains(warnings.lines[0], warning);
    notes_free(&warnings);
    topology_free(&topology);
}

TEST(reads_the_ns3_form)
{
    static const char *const files[] = {
        "3 2 2\n0 2\n1 0 100Gbps 0.001ms 0\n0 2 25Gbps 500ns 0.01\n\nFirst line: nodes\n...",
        "# pod\r\n3\t2\t2\r\n0\r\n2\r\n1 0 100 Gb/s 1 us\r\n0 2 25G 0,5us 1% # lossy\r\n",
        "3;2;2;;\n0;2;;;\n1;0;100Gbps;1us;0\n0;2;25Gbps;500ns;0,01\n",
    };
    for (size_t i = 0; i < ARRAY_COUNT(files); i++)
        check_links(files[i], "1 0* 100G 1us 0;0* 2* 25G 500ns 0.01;", NULL);
    check_links("2 0 1\n\n0 1 1G 0 0\n0 7 1G 1us 0\n", "0 1 1G 0 0;",
                "t:4: line 1 declares 1 links");
    check_links("My pod\n2 0 1\n0 1 1G 0 0\n", "0 1 1G 0 0;", "t:1: the text above");
}

TEST(reads_named_nodes_from_csv_and_yaml)
{
    static const char *const files[] = {
        "a,b,rate,delay,loss,a_kind,b_kind\nh,s 1,100G,1us,,host,switch\n"
        "s 1,7,400G,2us,0.5,,Switch\ns 1,7,400G,2us\n",
        "Pod\nB Kind;A Kind;From;To;Speed (Gbps);Latency_ns;Loss\nswitch;host;h;s 1;100;1000;0\n"
        "switch;switch;s 1;7;400;2000;0,5\n;;s 1;7;400;2000;0\n",
        "format: 1\nhosts: [h]\nswitches:\n\t- s 1\n\t- 7\nlinks:\n\t- [h, s 1]\n"
        "\t- &trunk {a: s 1, b: 7, rate: 400G, delay: 2us, loss: 0.5}\n\t- {loss: 0, <<: *trunk}\n",
        "{\"rate\": \"400G\", \"delay\": \"2us\", \"hosts\": [\"h\"], \"switches\": [\"s 1\", 7],\n"
        "\"links\": [[h, s 1, 100G, 1us], {a: s 1, b: 7, loss: 1/2}, [s 1, 7]]}",
    };
    for (size_t i = 0; i < ARRAY_COUNT(files); i++)
        check_links(files[i], "h s 1* 100G 1us 0;s 1* 7* 400G 2us 0.5;s 1* 7* 400G 2us 0;", NULL);
    check_links("links: [[1, 2]]\nswitches: 1\nhosts: 2\n", "1 2* 100G 1us 0;", NULL);
}

TEST(reads_back_what_is_written)
{
    const enum topology_format formats[] = { TOPOLOGY_NS3, TOPOLOGY_CSV };
    struct cw_error err;
    struct topology made, read;
    struct path path = temp_path("written");
    assert_ok(topology_generate("fat-tree:k=4", &made, &err));
    for (size_t i = 0; i < ARRAY_COUNT(formats); i++) {
        FILE *file = fopen(path.text, "w");
        assert_non_null(file);
        assert_ok(write_topology(file, &made, formats[i], NULL, &err));
        assert_int_equal(fclose(file), 0);
        assert_ok(read_topology(path.text, &read, NULL, &err));
        assert_int_equal(read.n_links, made.n_links);
        assert_memory_equal(read.links, made.links, made.n_links * sizeof *made.links);
        assert_memory_equal(read.hosts, made.hosts, made.n_hosts * sizeof *made.hosts);
        topology_free(&read);
    }
    topology_free(&made);
    check_links(CSV "\"'=x\",'y,1G,0,host,host\n", "=x 'y 1G 0 0;", NULL);
    check_links(CSV "1,01,1G,0,host,host\n", "1 01 1G 0 0;", NULL);
}

TEST(names_file_line_and_cause)
{
    static const char *const cases[][2] = {
        { "3 1 2\n2\n0 2 1G 1us 0\n", "t:3: line 1 declares 2 links, but after 1 the file ends" },
        { "3 1 8000000\n2\n0 2 1G 1us 0\n\nNotes\n", "t:5: line 1 declares 8000000 links" },
        { "3 1 9000000\n", "t:1: 9000000 links are more than the limit" },
        { "2000000 1 1\n2\n0 2 1G 1us 0\n", "t:1: 1 links cannot join 2000000 nodes" },
        { "1 3 1\n", "t:1: more switches than nodes" },
        { "3 2 1\n2\n0 2 1G 1us 0\n",
          "t:3: line 1 declares 2 switches, but the list after it has 1" },
        { "3 1 1\n1 2\n0 2 1G 1us 0\n",
          "t:2: line 1 declares 1 switches, but the list after it has 2" },
        { "3 2 1\n2 2\n0 2 1G 1us 0\n", "t:2: switch 2 is listed twice" },
        { "3 1 1\n2\n0 3 1G 1us 0\n", "t:3: no node 3: line 1 declares 3 nodes" },
        { "3 1 1\n2\n2 2 1G 1us 0\n", "t:3: a link joins node 2 to itself" },
        { "3 1 1\n2\n0 2 100 1us 0\n", "t:3: rate: '100' needs a unit" },
        { "3 1 1\n2\n0 2 1G\n", "t:3: the row has 3 fields, not the 5" },
        { "3 1 1\n2\n0 2 1G 1us 2\n", "t:3: a link loss of 2 is out of range" },
        { "a,b,rate,delay\nx,y,1G,1us\n",
          "t:2: is x a host or a switch? Say so in a column a_kind" },
        { CSV "x,y,1G,1us,host,router\n", "t:2: b_kind: 'router' is neither" },
        { CSV "x,y,1G,1us,host,switch\ny,z,1G,1us,host,host\n",
          "t:3: y is a host here, but a switch" },
        { CSV, "t: the topology has no links" },
        { "hosts: [x, x]\n", "t:1: hosts: two nodes are called 'x'" },
        { "hosts: x y\n", "t:1: hosts takes a count, or a list" },
        { "hosts: 2\nlink: []\n", "t:2: no key 'link' (did you mean 'links'?)" },
        { "hosts: [h0, h1]\nlinks:\n- [h0, h2]\n", "t:3: b: no node 'h2'" },
        { "hosts: 2\nlinks:\n- 0 1\n", "t:3: a link is [a, b" },
        { "hosts: 2\nlinks:\n- {a: 0, b: 1, rat: 1G}\n", "t:3: no key 'rat'" },
        { "format: 2\nhosts: 2\n", "t:1: format 2 is newer" },
        { "1\n0 1 3 1 2\n", "t: this looks like a flow file, not a topology" },
        { "src,dst,bytes,start_ns\n", "t: this looks like a flow file" },
        { "topology:\n  kind: star\n  hosts: 4\n", "t: this looks like a scenario" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct cw_error err;
        struct topology topology;
        assert_refused(read_topology(temp_file("t", cases[i][0]).text, &topology, NULL, &err),
                       cases[i][1]);
        topology_free(&topology);
    }
}

TEST(reads_the_public_files)
{
    static const struct {
        const char *name;
        uint32_t n_hosts, n_switches, n_links;
    } files[] = {
        { "samples/ns3/conweave/leaf_spine_128_100G_OS2.txt", 128, 16, 192 },
        { "samples/ns3/conweave/fat_k4_100G_OS2.txt", 32, 20, 64 },
        { "samples/ns3/conweave/fat_k8_100G_OS2.txt", 256, 80, 512 },
        { "samples/ns3/hpcc/fat.txt", 320, 56, 480 },
        { "samples/ns3/hpcc/topology.txt", 65, 1, 65 },
    };
    for (size_t i = 0; i < ARRAY_COUNT(files); i++) {
        struct cw_error err;
        struct topology topology;
        assert_ok(read_topology(shared_path(files[i].name).text, &topology, NULL, &err));
        assert_int_equal(topology.n_hosts, files[i].n_hosts);
        assert_int_equal(topology.n_switches, files[i].n_switches);
        assert_int_equal(topology.n_links, files[i].n_links);
        assert_int_equal(topology.links[0].delay, CW_US);
        topology_free(&topology);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_ns3_form),
        cmocka_unit_test(reads_named_nodes_from_csv_and_yaml),
        cmocka_unit_test(reads_back_what_is_written),
        cmocka_unit_test(names_file_line_and_cause),
        cmocka_unit_test(reads_the_public_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
