/* The part of charts.json that shows what routing agents decided, for the switches that did most.
 */
#include <math.h>

#include "format/charts.h"
#include "format/ranking.h"
#include "format/write_json.h"

#define N_SWITCHES_FOLLOWED 4
#define N_PORTS_FOLLOWED 5

static const struct port_weights *entry(const struct weight_history *history, size_t sample,
                                        size_t port)
{
    return &history->ports[sample * history->n_ports + port];
}

/* How far and how often its weight was under an even share. Above 0 for any port with weights. */
static double shortfall(const struct weight_history *history, size_t port)
{
    double sum = 0;
    for (size_t i = 0; i < history->count; i++) {
        const struct port_weights *weights = entry(history, i, port);
        if (weights->n_paths)
            sum += 1e-9 + pow(fmax(1 - weights->share / (float)weights->n_paths, 0), 2);
    }
    return sum;
}

static void add_weights(struct port_weights *sum, const struct port_weights *part)
{
    sum->n_paths += part->n_paths;
    sum->n_removed += part->n_removed;
    sum->quality += part->quality;
    sum->share += part->share;
}

/* Means over the paths by these ports. Null while routing offers none. */
static json_t *json_of_ports(const struct weight_history *history, const size_t *ports,
                             size_t count)
{
    json_t *quality = json_array(), *weight = json_array(), *removed = json_array();
    for (size_t i = 0; i < history->count; i++) {
        struct port_weights sum = { 0 };
        for (size_t j = 0; j < count; j++)
            add_weights(&sum, entry(history, i, ports[j]));
        quality = json_with_item(quality, json_of_ratio(sum.quality, sum.n_paths));
        weight = json_with_item(weight, json_of_ratio(sum.share, sum.n_paths));
        removed = json_with_item(removed, json_of_ratio(sum.n_removed, sum.n_paths));
    }
    return json_pack("{so so so}", "quality_gbyte_s", quality, "weight", weight, "removed",
                     removed);
}

static struct ranking rank_ports(const struct weight_history *history, const struct node *node)
{
    struct ranking ranking = { .limit = N_PORTS_FOLLOWED };
    for (size_t port = node->first_port; port < node->first_port + node->n_ports; port++)
        ranking_offer(&ranking, port, shortfall(history, port));
    return ranking;
}

static json_t *json_of_switch(const struct results *results, uint32_t number)
{
    const struct weight_history *history = results->sim.timeline->weights;
    const struct topology *topology = results->topology;
    const struct node *node = &topology->nodes[number];
    struct ranking ranking = rank_ports(history, node);
    size_t others[MAX_PORTS], n_others = 0;
    json_t *followed = json_array();
    for (size_t port = node->first_port; port < node->first_port + node->n_ports; port++) {
        size_t rank = 0;
        while (rank < ranking.count && ranking.items[rank] != port)
            rank++;
        if (rank == ranking.count) {
            others[n_others++] = port;
            continue;
        }
        json_t *object = json_of_ports(history, &port, 1);
        object = json_with(object, "port", json_integer((json_int_t)(port - node->first_port)));
        object = json_with(object, "to", json_of_node(topology, topology->ports[port].peer));
        followed = json_with_item(followed, object);
    }
    return json_pack("{so so so}", "switch", json_of_node(topology, number), "ports", followed,
                     "others", json_of_ports(history, others, n_others));
}

static json_t *json_of_switches(const struct results *results)
{
    const struct weight_history *history = results->sim.timeline->weights;
    const struct topology *topology = results->topology;
    struct ranking ranking = { .limit = N_SWITCHES_FOLLOWED };
    for (uint32_t i = 0; history->n_ports && i < topology->n_switches; i++)
        ranking_offer(&ranking, topology->switches[i],
                      rank_ports(history, &topology->nodes[topology->switches[i]]).scores[0]);
    json_t *array = json_array();
    for (size_t i = 0; i < ranking.count; i++)
        array = json_with_item(array, json_of_switch(results, (uint32_t)ranking.items[i]));
    return array;
}

json_t *json_of_weights(const struct results *results)
{
    const struct weight_history *history = results->sim.timeline->weights;
    if (!history)
        return json_null();
    json_t *times = json_array(), *paths = json_array(), *removed = json_array(),
           *moves = json_array();
    for (size_t i = 0; i < history->count; i++) {
        const struct weight_sample *sample = &history->samples[i];
        cw_time time = cw_max(sample->time - results->sim.first_start, 0);
        times = json_with_item(times, json_real((double)time / CW_NS));
        paths = json_with_item(paths, json_integer((json_int_t)sample->n_paths));
        removed = json_with_item(removed, json_integer((json_int_t)sample->n_removed));
        moves = json_with_item(moves, json_integer((json_int_t)sample->n_bucket_moves));
    }
    return json_pack("{so so so so so}", "time_ns", times, "paths", paths, "removed", removed,
                     "bucket_moves", moves, "switches", json_of_switches(results));
}
