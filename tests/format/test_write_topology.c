/* Whatever a writer does not name as lost must come back from the reader. */
#include "format/topology/write.h"

#include <stdlib.h>
#include <string.h>

#include "fabric/fabrics.h"
#include "fabric/servers.h"
#include "format/input.h"
#include "report/page.h"
#include "support/files.h"

struct trip {
    struct topology back;
    struct phrase losses;
};

static struct trip round_trip(const struct topology *topology, enum topology_format format)
{
    struct cw_error err;
    struct trip trip = { 0 };
    struct notes losses = { 0 };
    struct path path = temp_path("written");
    FILE *file = fopen(path.text, "w");
    assert_non_null(file);
    assert_ok(write_topology(file, topology, format, &losses, &err));
    assert_int_equal(fclose(file), 0);
    assert_ok(read_topology(path.text, &trip.back, NULL, &err));
    for (size_t i = 0; i < losses.count; i++)
        phrase_add(&trip.losses, "\n", "%s", losses.lines[i]);
    notes_free(&losses);
    return trip;
}

static bool holds(const struct trip *trip, const char *what)
{
    return !strstr(trip->losses.text, what);
}

/* The node's number in what was read back. */
static uint32_t twin_of(const struct topology *topology, uint32_t node, const struct trip *trip,
                        enum topology_format format)
{
    struct short_text number = format_decimal(node, 1);
    const struct node *own = &topology->nodes[node];
    if (format == TOPOLOGY_SIMAI)
        return own->ordinal + (own->is_switch ? topology->n_hosts : 0);
    return topology_find(&trip->back, own->name && holds(trip, "names") ? own->name : number.text);
}

/* Independent of the links' order. */
static uint64_t digest_links(const struct topology *topology, const uint32_t *numbers,
                             const struct trip *trip)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < topology->n_links; i++) {
        struct link link = topology->links[i];
        uint64_t digest = cw_mix64(1 + (numbers ? numbers[link.a] : link.a)) +
                          cw_mix64(1 + (numbers ? numbers[link.b] : link.b));
        digest = cw_mix64(digest + (holds(trip, "rates") ? (uint64_t)link.rate : 0));
        digest = cw_mix64(digest + (holds(trip, "delays") ? (uint64_t)link.delay : 0));
        sum += cw_mix64(digest + (holds(trip, "loss") ? (uint64_t)(link.loss * 1e9) : 0));
    }
    return sum;
}

static void check_trip(const struct topology *topology, enum topology_format format)
{
    struct trip trip = round_trip(topology, format);
    const struct topology *back = &trip.back;
    uint32_t twins[MOST_NODES] = { 0 };
    for (uint32_t node = 0; node < topology->n_nodes; node++) {
        twins[node] = twin_of(topology, node, &trip, format);
        if (twins[node] == NO_NODE) {
            assert_false(holds(&trip, "without a link") && holds(&trip, "within a tier"));
            continue;
        }
        assert_int_equal(back->nodes[twins[node]].is_switch, topology->nodes[node].is_switch);
        if (holds(&trip, "order") && holds(&trip, "without a link"))
            assert_int_equal(twins[node], node);
        if (holds(&trip, "servers"))
            assert_int_equal(back->nodes[twins[node]].server, topology->nodes[node].server);
    }
    if (holds(&trip, "servers"))
        assert_true(back->nvlink_rate == topology->nvlink_rate &&
                    back->nvlink_delay == topology->nvlink_delay);
    if (holds(&trip, "number of cables"))
        assert_int_equal(digest_links(back, NULL, &trip), digest_links(topology, twins, &trip));
    topology_free(&trip.back);
}

static void make_at_random(struct topology *topology, unsigned round, struct cw_random *random)
{
    static const char *const names[] = {
        "node", "null", "gpu-1.b", "Edge",    "a b",     "x\"y",  "back\\", "a,b", "k: v", "=1+1",
        "#5",   "é→",   "a--b",    "<b>&lt;", "\\N\\\"", "[1-2]", "// c",   "7",   "'q'",  "%d",
    };
    static const int64_t rates[] = { 100 * GBPS, 400 * GBPS, 2500000000 };
    struct cw_error err;
    uint32_t n_nodes = round % 3 == 1 ? 4 : 4 + cw_random_below(random, 17);
    for (uint32_t i = 0; i < n_nodes; i++) {
        bool is_switch =
            round % 2 ? i >= n_nodes / 2 : i == 0 || (i > 1 && cw_random_below(random, 2));
        assert_ok(topology_add_node(topology, round % 3 ? names[i] : NULL, is_switch, &err));
        topology->nodes[i].server = is_switch || round % 4 ? 0 : cw_random_below(random, 3);
    }
    for (uint32_t i = 0; i < 2 * n_nodes; i++) {
        struct link link = { i ? cw_random_below(random, n_nodes) : 0,
                             i           ? cw_random_below(random, n_nodes)
                             : round % 2 ? n_nodes - 1
                                         : 1,
                             rates[cw_random_below(random, 2 + round % 2)],
                             1500 * (cw_time)cw_random_below(random, 999),
                             round % 5 ? 0 : 0.001 * cw_random_below(random, 3) };
        if (link.a != link.b)
            assert_ok(topology_add_link(topology, link, &err));
    }
    assert_ok(servers_renumber(topology, &err));
    assert_ok(servers_set_nvlink(topology, round % 8 ? 900 * GBPS : 0, 70 * CW_NS, &err));
    assert_ok(topology_finish(topology, &err));
}

TEST(random_topologies_come_back)
{
    struct cw_random random = { 11 };
    for (unsigned round = 0; round < 60; round++) {
        struct topology topology = { 0 };
        make_at_random(&topology, round, &random);
        for (enum topology_format format = 0; format < N_TOPOLOGY_FORMATS; format++)
            check_trip(&topology, format);
        topology_free(&topology);
    }
}

TEST(formats_lose_no_more_than_they_must)
{
    static const char *const losses[N_TOPOLOGY_FORMATS] = {
        [TOPOLOGY_CSV] = "CSV cannot hold servers and their NVLink",
        [TOPOLOGY_NS3] = "the ns-3 format cannot hold servers and their NVLink",
        [TOPOLOGY_YAML] = "",
        [TOPOLOGY_DOT] = "",
        [TOPOLOGY_SIMAI] =
            "SimAI's format cannot hold an unknown type of GPU, so the first line says A100",
        [TOPOLOGY_CONTAINERLAB] = "containerlab's format cannot hold servers and their NVLink",
    };
    struct cw_error err;
    struct topology topology;
    assert_ok(topology_generate("rail:servers=4,leaf_servers=2", &topology, &err));
    for (enum topology_format format = 0; format < N_TOPOLOGY_FORMATS; format++) {
        check_trip(&topology, format);
        struct trip trip = round_trip(&topology, format);
        assert_int_equal(trip.back.n_links, topology.n_links);
        assert_int_equal(holds(&trip, "rates"), format != TOPOLOGY_SLURM);
        if (losses[format]) {
            assert_string_equal(trip.losses.text, losses[format]);
            assert_memory_equal(trip.back.links, topology.links,
                                topology.n_links * sizeof *topology.links);
        }
        topology_free(&trip.back);
    }
    topology_free(&topology);
}

TEST(names_stay_text_in_dot)
{
    struct cw_error err;
    struct topology topology = { 0 };
    assert_ok(topology_add_node(&topology, "a\" -- \"b\\", false, &err));
    assert_ok(topology_add_node(&topology, "&lt;\\N", true, &err));
    assert_ok(topology_add_link(&topology, (struct link){ 0, 1, GBPS, 0, 0 }, &err));
    assert_ok(topology_finish(&topology, &err));
    struct trip trip = round_trip(&topology, TOPOLOGY_DOT);
    char *text = file_text(temp_path("written").text);
    assert_contains(text, "\"a\\\" -- \\\"b\\\\\" -- \"&lt;\\\\N\" [");
    assert_contains(text, "label=\"&amp;lt;\\\\N\"");
    assert_string_equal(trip.back.nodes[0].name, topology.nodes[0].name);
    free(text);
    topology_free(&trip.back);
    topology_free(&topology);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_topologies_come_back),
        cmocka_unit_test(formats_lose_no_more_than_they_must),
        cmocka_unit_test(names_stay_text_in_dot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
