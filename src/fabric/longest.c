#include "fabric/longest.h"

#include <stdlib.h>
#include <string.h>

#include "base/array.h"

/* Past this many steps for all pairs of sets, each sender is assumed to use its worst switch. */
#define MAX_PAIR_STEPS (UINT64_C(1) << 26)

/* One way, for a full packet and for an ACK. */
struct trip {
    cw_time data, ack;
};

/* The hosts of a set. */
struct site {
    uint32_t host;         /* any of them */
    cw_time worst, second; /* both ways over the worst link of two of them; 0 if there is none */
};

struct hop {
    struct trip trip;
    uint32_t ordinal; /* of the peer */
};

struct survey {
    const struct routes *routes;
    struct wire_format format;
    const struct link *core_link;
    struct lone_extremes *extremes;
    struct site *sites;  /* by set */
    cw_time *worst_host; /* by switch ordinal: as site.worst */
    struct hop *hops;    /* as `topology->ports`; only without a core link */

    /* Towards the set in hand, by switch ordinal. */
    uint16_t *distance;
    struct trip *best;
    uint32_t *order, *first_at; /* the switches by rising distance */
};

static struct trip trip_over(const struct wire_format *format, const struct link *link)
{
    uint64_t byte_time = wire_byte_time(link->rate);
    uint32_t full_size = (uint32_t)(format->payload + format->header);
    return (struct trip){
        link->delay + wire_time(byte_time, full_size, format->whole_ns),
        link->delay + wire_time(byte_time, (uint32_t)format->ack, format->whole_ns),
    };
}

static void note_trip(struct survey *survey, cw_time rtt, uint32_t n_links)
{
    survey->extremes->rtt = cw_max(survey->extremes->rtt, rtt);
    survey->extremes->max_links = (uint32_t)cw_max(survey->extremes->max_links, n_links);
}

static void survey_host(struct survey *survey, uint32_t host)
{
    const struct topology *topology = survey->routes->topology;
    cw_time worst = 0;
    for (uint32_t port = 0; port < topology->nodes[host].n_ports; port++) {
        const struct link_end *end = topology_port(topology, host, port);
        const struct node *peer = &topology->nodes[end->peer];
        if (survey->routes->link_down[end->link])
            continue;
        struct trip trip = trip_over(&survey->format, &topology->links[end->link]);
        cw_time rtt = trip.data + trip.ack;
        if (!peer->is_switch) {
            note_trip(survey, rtt, 1);
            continue;
        }
        worst = cw_max(worst, rtt);
        survey->worst_host[peer->ordinal] = cw_max(survey->worst_host[peer->ordinal], rtt);
    }
    struct site *site = &survey->sites[survey->routes->targets[host].set];
    *site = (struct site){ host, cw_max(site->worst, worst),
                           cw_max(site->second, cw_min(site->worst, worst)) };
}

/* A counting sort. Returns how many switches reach the set. */
static uint32_t order_by_distance(struct survey *survey)
{
    uint32_t n_switches = survey->routes->topology->n_switches;
    memset(survey->first_at, 0, (n_switches + 1) * sizeof *survey->first_at);
    for (uint32_t i = 0; i < n_switches; i++)
        if (survey->distance[i] != NO_DISTANCE)
            survey->first_at[survey->distance[i] + 1]++;
    for (uint32_t distance = 0; distance < n_switches; distance++)
        survey->first_at[distance + 1] += survey->first_at[distance];
    for (uint32_t i = 0; i < n_switches; i++)
        if (survey->distance[i] != NO_DISTANCE)
            survey->order[survey->first_at[survey->distance[i]]++] = i;
    return survey->first_at[n_switches];
}

static struct trip best_from(const struct survey *survey, uint32_t node, uint32_t host)
{
    struct switch_routes own = routes_of_switch(survey->routes, node);
    struct cw_next_hops next = routes_lookup(&own, host);
    const struct hop *hops = survey->hops + survey->routes->topology->nodes[node].first_port;
    struct trip best = { CW_NEVER, CW_NEVER };
    for (uint32_t i = 0; i < next.count; i++) {
        const struct hop *hop = &hops[next.ports[i]];
        best.data = cw_min(best.data, hop->trip.data + survey->best[hop->ordinal].data);
        best.ack = cw_min(best.ack, hop->trip.ack + survey->best[hop->ordinal].ack);
    }
    return best;
}

static void find_best_trips(struct survey *survey, uint32_t set)
{
    const struct routes *routes = survey->routes;
    struct trip unit = { 0 };
    if (survey->core_link)
        unit = trip_over(&survey->format, survey->core_link);
    for (uint32_t i = 0; i < routes->topology->n_switches; i++) {
        uint16_t distance = survey->distance[i] =
            routes->distance[(size_t)i * routes->n_sets + set];
        survey->best[i] = (struct trip){ distance * unit.data, distance * unit.ack };
    }
    for (uint32_t i = 0, count = survey->core_link ? 0 : order_by_distance(survey); i < count;
         i++) {
        uint32_t ordinal = survey->order[i];
        if (survey->distance[ordinal])
            survey->best[ordinal] =
                best_from(survey, routes->topology->switches[ordinal], survey->sites[set].host);
    }
}

static void compare_sites(struct survey *survey, const struct site *from, const struct site *to)
{
    const struct routes *routes = survey->routes;
    uint16_t nearest = NO_DISTANCE;
    struct trip best = { CW_NEVER, CW_NEVER };
    for (uint32_t i = routes->first_link[from->host]; i < routes->first_link[from->host + 1]; i++) {
        uint32_t ordinal = routes->topology->nodes[routes->link_switch[i]].ordinal;
        struct trip trip = survey->best[ordinal];
        if (survey->distance[ordinal] < nearest)
            best = trip;
        else if (survey->distance[ordinal] == nearest)
            best = (struct trip){ cw_min(best.data, trip.data), cw_min(best.ack, trip.ack) };
        nearest = (uint16_t)cw_min(nearest, survey->distance[ordinal]);
    }
    if (nearest != NO_DISTANCE)
        note_trip(survey, from->worst + best.data + best.ack + to->worst, nearest + 2U);
}

static void compare_switches(struct survey *survey, const struct site *to)
{
    for (uint32_t i = 0; i < survey->routes->topology->n_switches; i++)
        if (survey->worst_host[i] && survey->distance[i] != NO_DISTANCE)
            note_trip(survey,
                      survey->worst_host[i] + survey->best[i].data + survey->best[i].ack +
                          to->worst,
                      survey->distance[i] + 2U);
}

static void survey_all(struct survey *survey)
{
    const struct routes *routes = survey->routes;
    const struct topology *topology = routes->topology;
    for (uint32_t i = 0; i < topology->n_hosts; i++)
        survey_host(survey, topology->hosts[i]);
    for (size_t i = 0; !survey->core_link && i < 2 * (size_t)topology->n_links; i++)
        survey->hops[i] =
            (struct hop){ trip_over(&survey->format, &topology->links[topology->ports[i].link]),
                          topology->nodes[topology->ports[i].peer].ordinal };

    uint64_t n_site_links = 0;
    for (uint32_t set = EMPTY_SET + 1; set < routes->n_sets; set++)
        n_site_links += routes->targets[survey->sites[set].host].n_links;
    bool by_pairs =
        n_site_links <= topology->n_switches || n_site_links * routes->n_sets <= MAX_PAIR_STEPS;

    for (uint32_t set = EMPTY_SET + 1; set < routes->n_sets; set++) {
        const struct site *site = &survey->sites[set];
        if (site->second)
            note_trip(survey, site->worst + site->second, 2);
        find_best_trips(survey, set);
        for (uint32_t other = EMPTY_SET + 1; by_pairs && other < set; other++)
            compare_sites(survey, &survey->sites[other], site);
        if (!by_pairs)
            compare_switches(survey, site);
    }
}

bool longest_trip(const struct routes *routes, struct wire_format format,
                  const struct link *core_link, struct lone_extremes *extremes)
{
    uint32_t n_switches = routes->topology->n_switches;
    size_t n_hops = core_link ? 0 : 2 * (size_t)routes->topology->n_links;
    struct survey survey = {
        .routes = routes,
        .format = format,
        .core_link = core_link,
        .extremes = extremes,
        .sites = array_aligned(routes->n_sets, sizeof *survey.sites),
        .worst_host = array_aligned(n_switches, sizeof *survey.worst_host),
        .hops = array_aligned(n_hops, sizeof *survey.hops),
        .distance = array_aligned(n_switches, sizeof *survey.distance),
        .best = array_aligned(n_switches, sizeof *survey.best),
        .order = array_aligned(n_switches, sizeof *survey.order),
        .first_at = array_aligned(n_switches + 1, sizeof *survey.first_at),
    };
    bool ok = survey.sites && survey.worst_host && survey.hops && survey.distance && survey.best &&
              survey.order && survey.first_at;
    *extremes = (struct lone_extremes){ 0 };
    if (ok)
        survey_all(&survey);
    free(survey.sites);
    free(survey.worst_host);
    free(survey.hops);
    free(survey.distance);
    free(survey.best);
    free(survey.order);
    free(survey.first_at);
    return ok;
}
