#include "format/input.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/array.h"
#include "support/files.h"

/* Hosts 0 to 2 are on switch 3; host 4 has no link. */
#define NUMBERED "5 1 3\n3\n0 3 100G 1us 0\n1 3 100G 1us 0\n2 3 100G 1us 0\n"
#define NAMED "hosts: [left, '=right']\nlinks: [[left, '=right']]\n"
#define HEADER "src,dst,bytes,start_ns\n"

struct loaded {
    struct topology topology;
    struct routes routes;
    struct workload *workload;
    struct notes warnings;
};

static bool load(const char *topology, const char *flows, struct loaded *loaded,
                 struct cw_error *err)
{
    *loaded = (struct loaded){ 0 };
    return read_topology(topology, &loaded->topology, NULL, err) &&
           routes_build(&loaded->routes, &loaded->topology, NULL, err) &&
           read_flows(flows, &loaded->routes, &loaded->workload, &loaded->warnings, err);
}

static bool load_text(const char *topology, const char *flows, struct loaded *loaded,
                      struct cw_error *err)
{
    return load(temp_file("topology", topology).text, temp_file("f", flows).text, loaded, err);
}

static void unload(struct loaded *loaded)
{
    workload_free(loaded->workload);
    routes_free(&loaded->routes);
    topology_free(&loaded->topology);
    notes_free(&loaded->warnings);
}

static struct flow take(struct workload *workload)
{
    struct cw_error err;
    struct flow flow;
    cw_time start = workload->ops->next_start(workload);
    assert_ok(workload->ops->take(workload, &flow, &err));
    assert_int_equal(flow.start, start);
    return flow;
}

/* `expected` has "id:src>dst bytes@start class/sport/dport/qp;" per flow. It unloads. */
static void check_loaded(struct loaded *loaded, const char *expected, const char *warning)
{
    char text[512] = "";
    for (size_t used = 0; loaded->workload->ops->next_start(loaded->workload) != CW_NEVER;) {
        struct flow f = take(loaded->workload);
        used += (size_t)snprintf(text + used, sizeof text - used,
                                 "%" PRIu64 ":%" PRIu32 ">%" PRIu32 " %" PRId64
                                 "@%s %d/%d/%d/%" PRIu32 ";",
                                 f.id, f.src, f.dst, f.bytes, format_exact(f.start, DIM_TIME).text,
                                 f.traffic_class, f.sport, f.dport, f.queue_pair);
    }
    assert_string_equal(text, expected);
    assert_int_equal(loaded->warnings.count, warning != NULL);
    if (warning)
        assert_contains(loaded->warnings.lines[0], warning);
    unload(loaded);
}

static void check_flows(const char *flows, const char *expected, const char *warning)
{
    struct cw_error err;
    struct loaded loaded;
    assert_ok(load_text(NUMBERED, flows, &loaded, &err));
    check_loaded(&loaded, expected, warning);
}

TEST(reads_both_ns3_forms)
{
    check_flows("2 \n0 1 3 4995 2.000000027\n2 0 5 0 2\n",
                "1:2>0 0@2s 5/0/0/0;0:0>1 4995@2.000000027s 3/0/0/0;", NULL);
    check_flows("1\n2 1 3 100 5000000000 2\n0 1 3 100 1 2\n\nFirst line: # of \"flows\n...\n",
                "0:2>1 5000000000@2s 3/0/100/0;", "f:3: line 1 declares 1 flows, so 1 more");
}

TEST(every_way_of_saving_gives_the_same_flows)
{
    static const char *const files[] = {
        HEADER "0,1,2000000,1500.25\n1,2,64000,12000\n",
        "\xef\xbb\xbfSRC, Dst ,Size,Start (ns)\r\n0,1,2e6,1500.25\r\n\r\n1,2,64 KB,12000 # last",
        "Flows, 2nd try\nExported: today\n,,,\n" HEADER "0,1,2MB,1500.25\n,,,\n1,2,64000,12000,,\n",
        "sep=;\nsrc;dst;bytes;start_us\n0;1;2.000.000;1,50025\n1;2;64.000;12\n",
        "start_ms\tnote\tdst\tsrc\tsize_kb\n0.00150025\t\t1\t0\t2000\n0.012\tx y\t2\t1\t64\n",
        "src dst bytes start\n0 1 2 MB 1500.25 ns\n1 2 64000 12us\n",
        "\"src\",\"dst\",note,bytes,start_ns\n0,1,\"a,\n\"\"b\"\"\n\",\"2,000,000\",1500.25\n"
        "1,2,,\"64,000\",12000\n",
        "# src,dst,bytes,start_s\n0.0e+00,1.0e+00,2.0e+06,1.50025e-06\n1.0,2.0,6.4e4,1.2e-5\n",
        HEADER "0,1,2000000,1500.25\n// joined\ndst,src,bytes,start_us\n2,1,64000,12\n",
        "```csv\n" HEADER "0,1,2000000,1500.25\n1,2,64000,12000\n```\n",
        "id,src,dst,bytes,start_ns,fct_ns,ideal_ns,slowdown\n0,0,1,2000000,1500.25,9,8,1.125\n"
        "1,1,2,64000,12000,,7,\n",
        "# src dst class bytes start\n2\n0\t1\t3\t2 MB\t0,00000150025\n1 2 3 64000 12us\n",
        "2,,,,\n0,1,3,2000000,0.00000150025\n1,2,3,64000,0.000012\n",
    };
    for (size_t i = 0; i < ARRAY_COUNT(files); i++)
        check_flows(files[i], "0:0>1 2000000@1.50025us 3/0/0/0;1:1>2 64000@12us 3/0/0/0;", NULL);
}

TEST(reads_optional_columns_and_adds_up)
{
    struct cw_error err;
    struct loaded loaded;
    assert_ok(load_text(NUMBERED,
                        "qp,dport,sport,class," HEADER "7,4791,65535,0,0,1,1,5\n,,,,1,0,2,5",
                        &loaded, &err));
    assert_int_equal(loaded.workload->classes, 1 << 0 | 1 << 3);
    assert_true(loaded.workload->n_flows == 2 && loaded.workload->bytes == 3);
    assert_string_equal(loaded.workload->summary, "2 flows, 3 B, from f");
    check_loaded(&loaded, "0:0>1 1@5ns 0/65535/4791/7;1:1>0 2@5ns 3/0/0/0;", NULL);
    check_flows("clas," HEADER "1,0,1,1,0\n", "0:0>1 1@0 3/0/0/0;", "did you mean 'class'");
}

TEST(finds_hosts_by_name)
{
    struct cw_error err;
    struct loaded loaded;
    assert_ok(load_text(NAMED, HEADER "left,=right,1,0\n'=right,left,1,0\n", &loaded, &err));
    check_loaded(&loaded, "0:0>1 1@0 3/0/0/0;1:1>0 1@0 3/0/0/0;", NULL);
    assert_refused(load_text(NAMED, HEADER "Left,=right,1,0\n", &loaded, &err),
                   "f:2: src: no node 'Left' (did you mean 'left'?)");
    unload(&loaded);
}

TEST(reads_a_pipe)
{
    static const char text[] = HEADER "0,1,1,0\n";
    struct cw_error err;
    struct loaded loaded;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], text, strlen(text)), strlen(text));
    close(ends[1]);
    assert_ok(load(temp_file("topology", NUMBERED).text,
                   path_in("/dev/fd", format_decimal(ends[0], 1).text).text, &loaded, &err));
    close(ends[0]);
    check_loaded(&loaded, "0:0>1 1@0 3/0/0/0;", NULL);
}

TEST(names_file_line_and_cause)
{
    static const char *const cases[][2] = {
        { HEADER "0,1,1,0\n0,9,1,0\n", "f:3: dst: no node '9': the topology has 5 nodes" },
        { HEADER "3,1,1,0\n", "f:2: src: 3 is a switch" },
        { HEADER "1,1,1,0\n", "f:2: host 1 cannot send to itself" },
        { HEADER "0,4,1,0\n", "f:2: host 0 cannot reach host 4" },
        { HEADER "0,1,-1,0\n", "f:2: bytes: '-1' is negative" },
        { HEADER "0,1,1.5,0\n", "f:2: bytes: '1.5' is not a whole number" },
        { HEADER "0,1,1,NaN\n", "f:2: start: 'NaN' is not a time" },
        { HEADER "0,1,1,\n", "f:2: the row '0,1,1,' has no value for start" },
        { HEADER "0,1,1,1,5\n", "f:2: the row has 5 fields, but the header has 4" },
        { HEADER "0,1,1,\"0\n1,2,1,0\n", "f:2: a quote (\") opens here" },
        { HEADER, "f: the file has no flows" },
        { "class," HEADER "8,0,1,1,0\n", "f:2: class: 8 is out of range; give 0 to 7" },
        { "sport," HEADER "65536,0,1,1,0\n", "f:2: sport: 65536 is out of range" },
        { "qp,class," HEADER "7,1,0,1,1,0\n7,2,1,0,1,0\n8,2,0,1,1,0\n7,2,0,1,1,0\n",
          "f:5: qp 7 of these hosts has another class on line 2" },
        { "qp,sport," HEADER "7,9,0,1,1,0\n7,9,0,1,1,0\n7,,0,1,1,0\n",
          "f:4: qp 7 of these hosts has another sport" },
        { "src,dst,bytes,start\n0,1,1,5\n", "f:2: start: '5' needs a unit" },
        { "start_us," HEADER, "f:1: two columns give start" },
        { "src,dst,bytes\n0,1,1\n", "f:1: the header 'src,dst,bytes' has no column 'start'" },
        { "0,1,1000,0\n", "f:1: this is not a flow file, which starts with the CSV header" },
        { "3\n0 1 3 1 2\n", "f:2: line 1 declares 3 flows, but after 1 the file ends" },
        { "999999999999\n0 1 3 1 2\nThe end\n", "f:3: line 1 declares 999999999999 flows" },
        { "2\n0 1 3 100 1 2\n0 1 3 1 2\n", "f:3: the row has 5 fields, not the 6 of" },
        { "2\n0 1 3 1 2\n0 1 3 100 1 2\n", "f:3: the row has 6 fields, not the 5 of" },
        { "", "f: the file is empty" },
        { "\n# nothing\n", "f: the file is empty but for" },
        { NUMBERED, "f: this looks like a topology, not a flow file" },
        { NAMED, "f: this looks like a topology" },
        { "a,b,rate,delay\nx,y,1G,1us\n", "f: this looks like a topology" },
        { "0 0\n10 100\n", "f: this looks like a size distribution" },
        { "CC_MODE 1\n", "f: this looks like a scenario" },
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct cw_error err;
        struct loaded loaded;
        assert_refused(load_text(NUMBERED, cases[i][0], &loaded, &err), cases[i][1]);
        unload(&loaded);
    }
}

static int64_t start_ns_of(uint64_t id)
{
    return (int64_t)(cw_mix64(id) % 5000);
}

TEST(sorts_more_rows_than_its_memory_holds)
{
    const uint64_t n = 100000;
    struct cw_error err;
    struct loaded loaded;
    struct path path = temp_path("many");
    FILE *file = fopen(path.text, "w");
    assert_non_null(file);
    fputs(HEADER, file);
    for (uint64_t id = 0; id < n; id++)
        fprintf(file, "0,1,%" PRIu64 ",%" PRId64 "\n", id, start_ns_of(id));
    assert_int_equal(fclose(file), 0);

    assert_ok(load(temp_file("topology", NUMBERED).text, path.text, &loaded, &err));
    struct flow last = { .start = -1 };
    for (uint64_t i = 0; i < n; i++) {
        struct flow flow = take(loaded.workload);
        assert_int_equal(flow.bytes, flow.id);
        assert_int_equal(flow.start, start_ns_of(flow.id) * CW_NS);
        assert_true(flow.start > last.start || (flow.start == last.start && flow.id > last.id));
        last = flow;
    }
    check_loaded(&loaded, "", NULL);
}

TEST(reads_the_public_files)
{
    struct cw_error err;
    struct loaded loaded;
    assert_ok(load(shared_path("samples/ns3/hpcc/topology.txt").text,
                   shared_path("samples/ns3/hpcc/flow.txt").text, &loaded, &err));
    check_loaded(&loaded, "0:2>1 200000000@2s 3/0/100/0;1:3>1 200000000@2s 3/0/100/0;", "254 more");

    assert_ok(load(shared_path("reference/ns3/inputs/leaf_spine_128_100G_OS2.txt").text,
                   shared_path("reference/ns3/inputs/flows_ali50_2ms.txt").text, &loaded, &err));
    assert_true(loaded.workload->n_flows == 19352);
    assert_int_equal(take(loaded.workload).start, 2 * CW_SECOND + 27 * CW_NS);
    unload(&loaded);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_both_ns3_forms),
        cmocka_unit_test(every_way_of_saving_gives_the_same_flows),
        cmocka_unit_test(reads_optional_columns_and_adds_up),
        cmocka_unit_test(finds_hosts_by_name),
        cmocka_unit_test(reads_a_pipe),
        cmocka_unit_test(names_file_line_and_cause),
        cmocka_unit_test(sorts_more_rows_than_its_memory_holds),
        cmocka_unit_test(reads_the_public_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
