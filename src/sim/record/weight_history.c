#include "sim/record/weight_history.h"

#include <stdlib.h>
#include <string.h>

struct weight_history *weight_history_new(const struct topology *topology)
{
    size_t n_ports = 2 * (size_t)topology->n_links;
    n_ports = n_ports <= MAX_TIMELINE_PORTS ? n_ports : 0;
    struct weight_history *history =
        calloc(1, sizeof *history + MAX_TIMELINE_SAMPLES * n_ports * sizeof *history->ports);
    if (history) {
        history->n_ports = n_ports;
        history->stride = 1;
    }
    return history;
}

static struct port_weights *row(struct weight_history *history, size_t sample)
{
    return &history->ports[sample * history->n_ports];
}

bool weight_history_begin(struct weight_history *history, cw_time now, uint64_t n_bucket_moves)
{
    size_t row_size = history->n_ports * sizeof *history->ports;
    if (history->n_offered++ % history->stride)
        return false;
    if (history->count == MAX_TIMELINE_SAMPLES) {
        history->count /= 2;
        history->stride *= 2;
        for (size_t i = 1; i < history->count; i++) {
            history->samples[i] = history->samples[2 * i];
            memcpy(row(history, i), row(history, 2 * i), row_size);
        }
    }
    memset(row(history, history->count), 0, row_size);
    history->samples[history->count++] =
        (struct weight_sample){ .time = now, .n_bucket_moves = n_bucket_moves };
    return true;
}

void weight_history_add(struct weight_history *history, uint32_t first_port,
                        struct cw_next_hops hops, const struct cw_weighted_path *paths)
{
    struct weight_sample *sample = &history->samples[history->count - 1];
    float total = 0;
    for (uint32_t i = 0; i < hops.count; i++) {
        total += (float)paths[i].weight;
        sample->n_removed += paths[i].removed;
    }
    sample->n_paths += hops.count;
    for (uint32_t i = 0; history->n_ports && i < hops.count; i++) {
        struct port_weights *port = row(history, history->count - 1) + first_port + hops.ports[i];
        port->n_paths++;
        port->n_removed += paths[i].removed;
        port->quality += paths[i].quality;
        port->share += (float)(paths[i].weight * hops.count) / total;
    }
}
