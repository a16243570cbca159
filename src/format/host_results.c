#include "format/host_results.h"

#include "format/charts.h"
#include "format/job_results.h"

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

struct host_figures host_figures_of(const struct results *results, const struct host_record *hosts,
                                    size_t count)
{
    struct host_figures figures = { 0 };
    double bytes = 0, area = 0, wanted = 0, withheld = 0;
    double host_time = (double)count * (double)results_span(results);
    for (const struct host_record *host = hosts; host < hosts + count; host++) {
        bytes += (double)host->bytes;
        area += host->buffer_area;
        wanted += host->cpu_wanted;
        withheld += host->cpu_withheld;
        figures.peak_buffer = cw_max(figures.peak_buffer, host->peak_buffer);
        figures.drops += host->drops;
        figures.paused += ratio((double)host->paused, host_time);
        figures.throttled += ratio((double)host->throttled, host_time);
    }
    figures.drained_gbps = 8 * CW_NS * ratio(bytes, host_time);
    figures.mean_wait = ratio(area, bytes);
    figures.cpu_wanted = CW_NS * ratio(wanted, host_time);
    figures.cpu_achieved = CW_NS * ratio(wanted - withheld, host_time);
    figures.cpu_lost = ratio(withheld, wanted);
    return figures;
}

static bool is_hit_worse(const struct host_record *a, const struct host_record *b)
{
    return a->cpu_withheld != b->cpu_withheld ? a->cpu_withheld > b->cpu_withheld
                                              : a->buffer_area > b->buffer_area;
}

size_t hosts_worst_hit(const struct results *results,
                       const struct host_record *worst[N_HOSTS_NAMED + 1])
{
    size_t count = 0;
    for (size_t host = 0; host < results->sim.n_hosts; host++) {
        size_t i = count;
        for (; i && is_hit_worse(&results->sim.hosts[host], worst[i - 1]); i--)
            worst[i] = worst[i - 1];
        worst[i] = &results->sim.hosts[host];
        count += count < N_HOSTS_NAMED;
    }
    return count;
}

static json_t *with_figures(json_t *object, struct host_figures figures)
{
    object = json_with(object, "drained_gbps", json_of_figure(figures.drained_gbps));
    object = json_with(object, "mean_wait_ns", json_of_figure(figures.mean_wait / CW_NS));
    object = json_with(object, "peak_buffer_bytes", json_integer(figures.peak_buffer));
    object = json_with(object, "drops", json_integer(figures.drops));
    object = json_with(object, "paused", json_of_figure(figures.paused));
    object = json_with(object, "throttled", json_of_figure(figures.throttled));
    object = json_with(object, "cpu_wanted_gbyte_s", json_of_figure(figures.cpu_wanted));
    object = json_with(object, "cpu_achieved_gbyte_s", json_of_figure(figures.cpu_achieved));
    return json_with(object, "cpu_lost", json_of_figure(figures.cpu_lost));
}

json_t *json_of_hosts(const struct results *results)
{
    const struct sim_result *sim = &results->sim;
    if (!sim->hosts)
        return json_null();
    const struct host_record *worst[N_HOSTS_NAMED + 1];
    json_t *named = json_array();
    for (size_t i = 0, count = hosts_worst_hit(results, worst); i < count; i++) {
        json_t *host =
            json_pack("{so}", "host", json_of_node(results->topology, (uint32_t)worst[i]->node));
        named = json_with_item(named, with_figures(host, host_figures_of(results, worst[i], 1)));
    }
    json_t *object = json_pack("{sI}", "receivers", (json_int_t)sim->n_hosts);
    object = with_figures(object, host_figures_of(results, sim->hosts, sim->n_hosts));
    return json_with(object, "worst_hit", named);
}
