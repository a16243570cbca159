#include <string.h>

#include "fabric/fabrics.h"
#include "fabric/lone.h"

#define MOST_LINKS 16
#define MOST_PATHS 512
#define MOST_PACKETS 12

static const struct wire_format ns3_format = { 1000, 48, 60, true };
static const struct wire_format roce_format = { 1000, 82, 86, false };

/* As indexes into `topology->ports`. */
struct route {
    uint32_t ports[MOST_LINKS], n_links;
};

struct all_routes {
    struct route items[MOST_PATHS];
    uint32_t count;
};

struct trial {
    const struct topology *topology;
    struct wire_format format;
    bool coalesced;
    int64_t bytes;
    uint32_t n_packets;
    struct all_routes out, back;
};

static void list_routes(const struct routes *routes, uint32_t src, uint32_t dst,
                        struct all_routes *all)
{
    const struct topology *topology = routes->topology;
    all->count = 1;
    all->items[0].n_links = 0;
    for (uint32_t i = 0; i < all->count;) {
        struct route route = all->items[i];
        uint32_t node = route.n_links ? topology->ports[route.ports[route.n_links - 1]].peer : src;
        uint16_t ports[MAX_PORTS];
        uint32_t count = routes_next_ports(routes, node, dst, ports);
        assert_true(route.n_links < MOST_LINKS && all->count + count < MOST_PATHS);
        for (uint32_t j = 0; j < count; j++) {
            struct route *longer = &all->items[j ? all->count++ : i];
            *longer = route;
            longer->ports[longer->n_links++] = topology->nodes[node].first_port + ports[j];
        }
        i += !count;
    }
}

static uint32_t size_of_packet(const struct trial *trial, uint32_t packet)
{
    int64_t left = trial->bytes - packet * trial->format.payload;
    return (uint32_t)(cw_min(left, trial->format.payload) + trial->format.header);
}

/* Moves packets hop by hop, each on its own route, first come first served. Updates `times`. */
static void carry(const struct trial *trial, const struct route *const *routes, uint32_t count,
                  bool acks, cw_time *times)
{
    cw_time free_at[8 * MOST_NODES];
    memset(free_at, 0, sizeof *free_at * 2 * trial->topology->n_links);
    for (uint32_t hop = 0; hop < routes[0]->n_links; hop++) {
        bool moved[MOST_PACKETS] = { 0 };
        for (uint32_t turn = 0; turn < count; turn++) {
            uint32_t next = count;
            for (uint32_t i = 0; i < count; i++)
                if (!moved[i] && (next == count || times[i] < times[next]))
                    next = i;
            uint32_t port = routes[next]->ports[hop];
            uint32_t size = acks ? (uint32_t)trial->format.ack : size_of_packet(trial, next);
            const struct link *link = &trial->topology->links[trial->topology->ports[port].link];
            free_at[port] = cw_max(free_at[port], times[next]) +
                            wire_time(wire_byte_time(link->rate), size, trial->format.whole_ns);
            times[next] = free_at[port] + link->delay;
            moved[next] = true;
        }
    }
}

/* With `random`, each packet draws its own route. Otherwise all take the given two. */
static cw_time play(const struct trial *trial, uint32_t out, uint32_t back,
                    struct cw_random *random)
{
    const struct route *outs[MOST_PACKETS], *backs[MOST_PACKETS];
    cw_time times[MOST_PACKETS] = { 0 };
    for (uint32_t i = 0; i < MOST_PACKETS; i++) {
        outs[i] = &trial->out.items[random ? cw_random_below(random, trial->out.count) : out];
        backs[i] = &trial->back.items[random ? cw_random_below(random, trial->back.count) : back];
    }
    carry(trial, outs, trial->n_packets, false, times);
    uint32_t n_acks = trial->coalesced ? 1 : trial->n_packets;
    for (uint32_t i = n_acks; i < trial->n_packets; i++)
        times[0] = cw_max(times[0], times[i]);
    carry(trial, backs, n_acks, true, times);
    for (uint32_t i = 1; i < n_acks; i++)
        times[0] = cw_max(times[0], times[i]);
    return times[0];
}

static cw_time best_single_path(struct trial *trial, int64_t bytes)
{
    trial->bytes = bytes;
    trial->n_packets = (uint32_t)wire_packets(&trial->format, bytes);
    cw_time best = CW_NEVER;
    for (uint32_t out = 0; out < trial->out.count; out++)
        for (uint32_t back = 0; back < trial->back.count; back++)
            best = cw_min(best, play(trial, out, back, NULL));
    return best;
}

static struct lone_times check_pair(struct lone_model *model, struct trial *trial,
                                    const struct routes *routes, uint32_t src, uint32_t dst,
                                    struct cw_random *random)
{
    struct cw_error err;
    struct lone_times times;
    list_routes(routes, src, dst, &trial->out);
    list_routes(routes, dst, src, &trial->back);
    int64_t payload = trial->format.payload;
    int64_t bytes = cw_random_below(random, MOST_PACKETS) * payload;
    if (cw_random_below(random, 4))
        bytes += cw_random_below(random, (uint32_t)payload);
    assert_ok(lone_flow(model, src, dst, bytes, &times, &err));
    assert_int_equal(times.rtt, best_single_path(trial, payload));
    assert_int_equal(times.one_path, best_single_path(trial, bytes));
    assert_true(times.all_paths <= times.one_path);
    if (trial->out.count == 1)
        assert_int_equal(times.all_paths, times.one_path);
    for (int i = 0; i < 10 && trial->out.count > 1; i++)
        assert_true(times.all_paths <= play(trial, 0, 0, random));
    return times;
}

static void check_fabric(const struct routes *routes, struct trial *trial, bool exact_extremes,
                         struct cw_random *random)
{
    struct cw_error err;
    const struct topology *topology = trial->topology = routes->topology;
    struct lone_model *model = lone_model_new(routes, trial->format, trial->coalesced);
    struct lone_extremes extremes, seen = { 0 };
    for (uint32_t i = 0; i < topology->n_hosts * topology->n_hosts; i++) {
        uint32_t src = topology->hosts[i / topology->n_hosts];
        uint32_t dst = topology->hosts[i % topology->n_hosts];
        if (src == dst || !routes_distance(routes, src, dst))
            continue;
        seen.rtt = cw_max(seen.rtt, check_pair(model, trial, routes, src, dst, random).rtt);
        seen.max_links = (uint32_t)cw_max(seen.max_links, routes_distance(routes, src, dst));
    }
    assert_ok(lone_extremes(model, &extremes, &err));
    assert_true(extremes.rtt >= seen.rtt && extremes.max_links >= seen.max_links);
    assert_true(!exact_extremes ||
                (extremes.rtt == seen.rtt && extremes.max_links == seen.max_links));
    lone_model_free(model);
}

TEST(random_fabrics_match_packets_moved_one_by_one)
{
    /* In the last, ACKs are the bottleneck. */
    const struct wire_format formats[] = { ns3_format, roce_format, { 20, 10, 200, false } };
    static struct trial trial;
    struct cw_random random = { 3 };
    for (unsigned i = 0; i < 1500; i++) {
        struct test_fabric fabric = { 0 };
        struct random_design design = { 3 + i % 17, i % 5 < 2 ? 1 : 3, i & 1, i & 2 };
        fabric_at_random(&fabric, design, &random);
        trial.format = formats[i % 3];
        trial.coalesced = i % 7 < 2;
        check_fabric(&fabric.routes, &trial, design.max_host_links == 1, &random);
        fabric_free(&fabric);
    }
}

static struct lone_times flow_in(const struct test_fabric *fabric, struct wire_format format,
                                 uint32_t dst, int64_t bytes)
{
    struct cw_error err;
    struct lone_times times;
    struct lone_model *model = lone_model_new(&fabric->routes, format, false);
    assert_ok(lone_flow(model, 0, dst, bytes, &times, &err));
    lone_model_free(model);
    return times;
}

static struct lone_extremes extremes_in(const struct test_fabric *fabric)
{
    struct cw_error err;
    struct lone_extremes extremes;
    struct lone_model *model = lone_model_new(&fabric->routes, roce_format, false);
    assert_ok(lone_extremes(model, &extremes, &err));
    lone_model_free(model);
    return extremes;
}

TEST(whole_nanoseconds_give_the_times_of_conweave_ns3)
{
    struct test_fabric fabric;
    fabric_from_spec(&fabric, "leaf-spine");
    assert_int_equal(flow_in(&fabric, ns3_format, 127, 1).one_path, 8028 * CW_NS);
    assert_int_equal(flow_in(&fabric, ns3_format, 127, 10000).one_path, 9095 * CW_NS);
    assert_int_equal(flow_in(&fabric, ns3_format, 127, 10000000).one_path, 838265 * CW_NS);
    fabric_free(&fabric);
}

TEST(long_messages_run_at_the_narrowest_cut)
{
    static const struct {
        const char *spec;
        double one_path_gbps, all_paths_gbps;
    } cases[] = {
        { "leaf-spine:leaves=2,hosts=1", 100, 100 },
        { "leaf-spine:leaves=2,hosts=1,spine_rates=10G/10G/10G/10G/1G/1G", 10, 42 },
        { "leaf-spine:leaves=2,hosts=1,uplink_rate=25G", 25, 100 },
        { "fat-tree:k=4,uplink_rate=10G", 10, 20 },
    };
    double bits = 8 * 1082 * 1e7;
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct test_fabric fabric;
        fabric_from_spec(&fabric, cases[i].spec);
        struct lone_times times =
            flow_in(&fabric, roce_format, fabric.topology.n_hosts - 1, 10 * GBPS);
        assert_near(times.one_path, bits / cases[i].one_path_gbps * CW_NS, 1e-4);
        assert_near(times.all_paths, bits / cases[i].all_paths_gbps * CW_NS, 1e-4);
        fabric_free(&fabric);
    }
}

TEST(all_paths_counts_every_port_of_a_host)
{
    struct test_fabric fabric = { 0 };
    fabric_nodes(&fabric, 2, 4);
    for (uint32_t i = 0; i < 8; i++)
        fabric_link(&fabric, i / 4, 2 + i % 4);
    fabric_finish(&fabric, NULL);
    struct lone_times times = flow_in(&fabric, roce_format, 1, GBPS);
    assert_near(4 * times.all_paths, times.one_path, 1e-3);
    fabric_free(&fabric);
}

/* Each hop offers a fast link and a short one, so none of the 256 paths beats another. */
TEST(too_many_different_paths_give_a_close_lower_bound)
{
    struct test_fabric fabric = { 0 };
    fabric_nodes(&fabric, 2, 7);
    for (uint32_t hop = 0; hop < 8; hop++) {
        uint32_t from = hop ? 1 + hop : 0, to = hop < 7 ? 2 + hop : 1;
        fabric_cable(&fabric, from, to, 100 * GBPS, CW_US + CW_NS);
        fabric_cable(&fabric, from, to, 50 * GBPS, CW_US);
    }
    fabric_finish(&fabric, NULL);
    static struct trial trial;
    trial = (struct trial){ .topology = &fabric.topology, .format = roce_format };
    list_routes(&fabric.routes, 0, 1, &trial.out);
    list_routes(&fabric.routes, 1, 0, &trial.back);
    struct lone_times times = flow_in(&fabric, roce_format, 1, 2500);
    assert_int_equal(times.one_path, best_single_path(&trial, 2500) - 16 * CW_NS);
    assert_true(times.all_paths <= times.one_path);
    fabric_free(&fabric);
}

TEST(a_long_uneven_chain_needs_no_stack)
{
    struct test_fabric fabric = { 0 };
    uint32_t n_switches = 49999;
    fabric_nodes(&fabric, 2, n_switches);
    for (uint32_t i = 0; i <= n_switches; i++)
        fabric_cable(&fabric, i ? 1 + i : 0, i < n_switches ? 2 + i : 1, (i % 2 ? 8 : 80) * GBPS,
                     CW_US);
    fabric_finish(&fabric, NULL);
    cw_time rtt = 25000 * (4 * CW_US + (1082 + 86) * (1000 + 100));
    assert_int_equal(flow_in(&fabric, roce_format, 1, 1000).one_path, rtt);
    assert_int_equal(extremes_in(&fabric).rtt, rtt);
    assert_int_equal(extremes_in(&fabric).max_links, 50000);
    fabric_free(&fabric);
}

/* Nearly every host has its own pair of leaves: too many sets to compare two by two. */
TEST(extremes_cope_with_many_sets)
{
    struct test_fabric fabric = { 0 };
    struct cw_random random = { 4 };
    uint32_t n_hosts = 30000, n_leaves = 300;
    fabric_nodes(&fabric, n_hosts, n_leaves + 1);
    for (uint32_t i = 0; i < 2 * n_hosts; i++)
        fabric_link(&fabric, i / 2, n_hosts + cw_random_below(&random, n_leaves));
    for (uint32_t leaf = 0; leaf < n_leaves; leaf++)
        fabric_link(&fabric, n_hosts + leaf, n_hosts + n_leaves);
    fabric_finish(&fabric, NULL);
    struct lone_extremes extremes = extremes_in(&fabric);
    assert_int_equal(extremes.rtt, 4 * (2 * CW_US + (1082 + 86) * 80));
    assert_int_equal(extremes.max_links, 4);
    fabric_free(&fabric);
}

TEST(impossible_flows_are_refused)
{
    struct cw_error err;
    struct lone_times times;
    struct test_fabric fabric = { 0 };
    fabric_nodes(&fabric, 3, 0);
    fabric_cable(&fabric, 0, 1, MIN_LINK_RATE, MAX_LINK_DELAY);
    fabric_finish(&fabric, NULL);
    struct lone_model *model = lone_model_new(&fabric.routes, roce_format, false);
    assert_refused(lone_flow(model, 0, 2, 1, &times, &err), "host 0 cannot reach host 2");
    assert_refused(lone_flow(model, 1, 1, 1, &times, &err), "cannot send to itself");
    assert_refused(lone_flow(model, 0, 1, INT64_MAX, &times, &err), "longer than the limit");
    lone_model_free(model);
    fabric_free(&fabric);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_fabrics_match_packets_moved_one_by_one),
        cmocka_unit_test(whole_nanoseconds_give_the_times_of_conweave_ns3),
        cmocka_unit_test(long_messages_run_at_the_narrowest_cut),
        cmocka_unit_test(all_paths_counts_every_port_of_a_host),
        cmocka_unit_test(too_many_different_paths_give_a_close_lower_bound),
        cmocka_unit_test(a_long_uneven_chain_needs_no_stack),
        cmocka_unit_test(extremes_cope_with_many_sets),
        cmocka_unit_test(impossible_flows_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
