#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/options.h"
#include "cli/terminal.h"
#include "fabric/hash_ports.h"
#include "format/nodes.h"
#include "format/write_json.h"
#include "plan/steer/path_graph.h"
#include "report/grid.h"
#include "report/parts.h"
#include "report/steering.h"
#include "run/hashing.h"

/* clang-format off */
static const struct cli_option
    option_sport = { "--sport", "PORT", "show the path of this source port", false },
    option_dport = { "--dport", "PORT", "the destination port (default 4791)", false },
    option_via = { "--via", "NODE[:PORT],...",
                   "only paths through these nodes, and out of these ports of theirs", false };
/* clang-format on */

struct waypoint {
    uint32_t node;
    int64_t port; /* -1 for any */
};

struct question {
    struct five_tuple tuple; /* without a source port, it asks for all paths */
    struct waypoint via[MAX_PATH_LINKS];
    size_t n_via;
};

static bool find_host(struct inputs *inputs, const char *text, uint32_t *host, struct cw_error *err)
{
    struct address address;
    size_t size;
    if (topology_find(&inputs->topology, text) != NO_NODE ||
        !parse_address(text, &address, &size, err))
        return find_node(&inputs->topology, text, host, err) &&
               (!inputs->topology.nodes[*host].is_switch ||
                cw_fail(err, "%.60s is a switch; paths run between hosts", text));
    struct address_book book = { .model = &inputs->hash_model };
    bool ok = address_book_find(&book, text, host, err);
    map_free(&book.hosts, NULL);
    return ok;
}

static bool add_waypoint(const struct topology *topology, char *text, struct question *question,
                         struct cw_error *err)
{
    struct waypoint point = { .port = -1 };
    char *colon = strrchr(text, ':');
    if (colon && topology_find(topology, text) == NO_NODE &&
        read_plain_count(colon + 1, &point.port))
        *colon = '\0';
    if (question->n_via == MAX_PATH_LINKS)
        return cw_fail(err, "a path has at most %d links", MAX_PATH_LINKS);
    if (!find_node(topology, text, &point.node, err))
        return false;
    question->via[question->n_via++] = point;
    return true;
}

static bool read_via(const struct topology *topology, const char *list, struct question *question,
                     struct cw_error *err)
{
    char *copy = strdup(list), *rest = copy;
    bool ok = copy || fail_no_memory(err);
    while (ok && rest) {
        char *item = strsep(&rest, ",");
        ok = add_waypoint(topology, item + strspn(item, " "), question, err);
    }
    free(copy);
    return ok || fail_within(err, NO_PLACE, option_via.name);
}

static bool read_question(const struct invocation *call, struct inputs *inputs,
                          struct question *question, struct cw_error *err)
{
    const char *src = call->operands[0], *dst = call->operands[1];
    const char *via = option_value(call, &option_via);
    int64_t sport = 0, dport = ROCE_PORT;
    if (via && option_value(call, &option_sport))
        return cw_fail(err, "--sport asks for a path, and --via for a port; give one");
    if (!check_given_once(call, &option_via, "list the nodes with commas", err) ||
        !option_count(call, &option_sport, "1", "65535", &sport, err) ||
        !option_count(call, &option_dport, "1", "65535", &dport, err))
        return false;
    struct five_tuple *tuple = &question->tuple;
    tuple->sport = (uint16_t)sport;
    tuple->dport = (uint16_t)dport;
    return find_host(inputs, src, &tuple->src, err) && find_host(inputs, dst, &tuple->dst, err) &&
           tenants_check_pair(inputs->sim.tenants, &inputs->topology, tuple->src, tuple->dst,
                              err) &&
           path_graph_check(&inputs->routes, tuple->src, tuple->dst, err) &&
           (!via || read_via(&inputs->topology, via, question, err));
}

static struct address_text address_of(const struct inputs *inputs, uint32_t host)
{
    return format_address(inputs->hash_model.addresses[host], inputs->hash_model.address_size);
}

static void print_heading(struct page *page, const struct inputs *inputs, struct five_tuple tuple)
{
    struct short_text src, dst;
    page_heading(page, "From %s (%s) to %s (%s), UDP port %u",
                 topology_name(&inputs->topology, tuple.src, &src),
                 address_of(inputs, tuple.src).text,
                 topology_name(&inputs->topology, tuple.dst, &dst),
                 address_of(inputs, tuple.dst).text, tuple.dport);
}

/* Takes over `paths`. `reach` may be NULL. */
static json_t *json_of_answer(const struct inputs *inputs, struct five_tuple tuple, json_t *paths,
                              const struct pair_reach *reach)
{
    json_t *answer = json_pack(
        "{si so so ss ss si so}", "format", STEERING_FORMAT, "src",
        json_of_node_name(&inputs->topology, tuple.src), "dst",
        json_of_node_name(&inputs->topology, tuple.dst), "sip", address_of(inputs, tuple.src).text,
        "dip", address_of(inputs, tuple.dst).text, "dport", tuple.dport, "paths", paths);
    if (reach)
        answer = json_with(json_with(answer, "shortest_paths", json_real(reach->n_existing)),
                           "unknown_ports", json_integer(reach->n_unknown_ports));
    return answer;
}

/* ---- From a five-tuple to its path ---- */

static void print_hops(struct page *page, const struct inputs *inputs, struct five_tuple tuple)
{
    const struct topology *topology = &inputs->topology;
    struct grid grid = { .page = page, .layout = "lrLrL" };
    struct fabric_path path;
    enum hash_certainty certainty =
        hash_trace(&inputs->routes, sim_hashing(&inputs->sim), tuple, &path);
    print_heading(page, inputs, tuple);
    grid_cells(&grid, "Node|Out port|Next hop|Choices|Hash");
    for (uint32_t i = 0; i < path.n_links; i++) {
        uint32_t node = topology_owner(topology, path.ports[i]);
        uint16_t ports[MAX_PORTS];
        struct short_text scratch;
        grid_cell(&grid, "%s", topology_name(topology, node, &scratch));
        grid_cell(&grid, "%" PRIu32, path.ports[i] - topology->nodes[node].first_port);
        grid_cell(&grid, "%s",
                  topology_name(topology, topology->ports[path.ports[i]].peer, &scratch));
        grid_cell(&grid, "%" PRIu32, hash_next_hops(&inputs->routes, node, tuple.dst, ports).count);
        grid_cell(&grid, "%s", hash_certainty_name(path.certainties[i]));
    }
    grid_print(&grid);
    page_gap(page);
    if (tuple.sport >= FIRST_SPORT)
        page_field(page, "Source port", "%u, from flow label %" PRIu32, tuple.sport,
                   flow_label_of_port(tuple.sport));
    else
        page_field(page, "Source port", "%u, which no flow label yields", tuple.sport);
    report_certainty(page, certainty);
}

/* ---- From paths to their ports ---- */

static bool passes(const struct topology *topology, const struct fabric_path *path,
                   struct waypoint point)
{
    for (uint32_t i = 0; i < path->n_links; i++)
        if (point.port < 0
                ? topology->ports[path->ports[i]].peer == point.node ||
                      topology_owner(topology, path->ports[i]) == point.node
                : point.port < topology->nodes[point.node].n_ports &&
                      path->ports[i] == topology->nodes[point.node].first_port + point.port)
            return true;
    return false;
}

static void keep_wanted(const struct inputs *inputs, const struct question *question,
                        struct pair_reach *reach)
{
    struct five_tuple tuple = question->tuple;
    size_t n_kept = 0;
    for (size_t i = 0; i < reach->count; i++) {
        struct fabric_path path;
        size_t n_passed = 0;
        tuple.sport = reach->paths[i].lowest_port;
        hash_trace(&inputs->routes, sim_hashing(&inputs->sim), tuple, &path);
        while (n_passed < question->n_via &&
               passes(&inputs->topology, &path, question->via[n_passed]))
            n_passed++;
        if (n_passed == question->n_via)
            reach->paths[n_kept++] = reach->paths[i];
    }
    reach->count = n_kept;
}

static void print_ports(struct page *page, const struct inputs *inputs, struct five_tuple tuple,
                        const struct pair_reach *reach, size_t n_reached)
{
    struct grid grid = { .page = page, .layout = "rrrw" };
    enum hash_certainty least = reach->n_unknown_ports ? HASH_UNKNOWN : HASH_FORCED;
    print_heading(page, inputs, tuple);
    if (reach->count)
        grid_cells(&grid, "Lowest port|Flow label|Ports|Path");
    else
        page_text(page, 2, "No source port is known to take such a path.");
    for (size_t i = 0; i < reach->count; i++) {
        struct fabric_path path;
        tuple.sport = reach->paths[i].lowest_port;
        enum hash_certainty own =
            hash_trace(&inputs->routes, sim_hashing(&inputs->sim), tuple, &path);
        char *text = format_path(&inputs->topology, &path);
        page->no_memory |= !text;
        least = own > least ? own : least;
        grid_cell(&grid, "%u", tuple.sport);
        grid_cell(&grid, "%" PRIu32, flow_label_of_port(tuple.sport));
        grid_cell(&grid, "%s", show_count(reach->paths[i].n_ports).text);
        grid_cell(&grid, "%s", text ? text : "");
        free(text);
    }
    grid_print(&grid);
    page_gap(page);
    page_field(page, "Paths", "source ports reach %zu of the %.0f shortest", n_reached,
               reach->n_existing);
    if (reach->count || reach->n_unknown_ports)
        report_certainty(page, least);
}

static enum status list_paths(const struct invocation *call, const struct inputs *inputs,
                              const struct question *question, struct cw_error *err)
{
    struct hashing hashing = sim_hashing(&inputs->sim);
    struct five_tuple tuple = question->tuple;
    struct pair_reach reach = { 0 };
    bool ok = reach_of_pair(&inputs->routes, hashing, tuple, &reach, err);
    size_t n_reached = reach.count;
    keep_wanted(inputs, question, &reach);
    if (ok && option_value(call, &option_json)) {
        json_t *paths = json_array();
        for (size_t i = 0; i < reach.count; i++) {
            tuple.sport = reach.paths[i].lowest_port;
            paths = json_with_item(paths, json_with(json_of_route(&inputs->routes, hashing, tuple),
                                                    "ports", json_integer(reach.paths[i].n_ports)));
        }
        print_json(call->out, json_of_answer(inputs, tuple, paths, &reach));
    } else if (ok) {
        print_ports(call->out, inputs, tuple, &reach, n_reached);
    }
    free(reach.paths);
    return !ok ? STATUS_REFUSED : reach.count ? STATUS_DONE : STATUS_INCOMPLETE;
}

static enum status answer(const struct invocation *call, const struct inputs *inputs,
                          const struct question *question, struct cw_error *err)
{
    struct five_tuple tuple = question->tuple;
    if (!tuple.sport)
        return list_paths(call, inputs, question, err);
    if (!option_value(call, &option_json)) {
        print_hops(call->out, inputs, tuple);
        return STATUS_DONE;
    }
    json_t *paths = json_with_item(
        json_array(), json_of_route(&inputs->routes, sim_hashing(&inputs->sim), tuple));
    print_json(call->out, json_of_answer(inputs, tuple, paths, NULL));
    return STATUS_DONE;
}

static enum status run_path(const struct invocation *call, struct cw_error *err)
{
    struct inputs inputs = { 0 };
    struct notes warnings = { 0 };
    struct question question = { 0 };
    bool ok = load_fabric(call, &inputs, &warnings, err) && inputs_need_hash_model(&inputs, err) &&
              read_question(call, &inputs, &question, err);
    print_warnings(&warnings);
    enum status status = ok ? answer(call, &inputs, &question, err) : STATUS_REFUSED;
    inputs_free(&inputs);
    notes_free(&warnings);
    return status;
}

const struct command command_path = {
    .name = "path",
    .operands = "SRC DST",
    .summary = "show a five-tuple's path, or the source port for a path",
    .description =
        "SRC and DST are two hosts, by name or address. With --sport it shows each hop that such "
        "packets take under ECMP. Without, it lists the paths that the source ports 49152 to 65535 "
        "reach, each with its lowest port, and exits with 1 if none passes where --via asks.",
    .examples = "closwork path 0 16 --sport 49152\n"
                "closwork path 0 16 --via 139\n"
                "closwork path 0 127 --topology fat-tree:k=8 --set hash=asic --json",
    .options = OPTIONS(&option_sport, &option_dport, &option_via, FABRIC_OPTIONS, &option_json),
    .run = run_path,
};
