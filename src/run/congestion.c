#include "run/congestion.h"

#include <math.h>

#include "fabric/link_name.h"
#include "report/parts.h"

/* A mean wait below this share of the base round trip is no congestion. */
#define NEGLIGIBLE_WAIT 0.25
/* Unless congestion control kept the queues short by slowing the flows this much. */
#define NOTABLE_SLOWDOWN 1.25
/* A second cause is named from this share on. */
#define NOTABLE_SHARE 0.2

static const char *const explanations[] = {
    [CAUSE_INCAST] = "at or behind the last hop to a receiver",
    [CAUSE_IMBALANCE] = "on some equal-cost links and not on their siblings",
    [CAUSE_OVERLOAD] = "on links with no emptier alternative",
    [CAUSE_BLOCKED] = "behind a NIC's pauses or a cycle of pauses",
};

/* Little's law, in bytes on the wire. */
static double mean_wait(const struct timeline_sample *end, const struct cw_network *network)
{
    double delivered = (double)end->bytes_delivered * (double)(network->payload + network->header) /
                       (double)network->payload;
    return fmin(end->all_ports.queue_area / fmax(delivered, 1), (double)end->time);
}

static bool did_harm(const struct results *results, double wait)
{
    const int64_t *counters = results->sim.counters;
    bool slowed = results->statistics.all.slowdown.avg >= NOTABLE_SLOWDOWN * SLOWDOWN_UNIT;
    return wait >= NEGLIGIBLE_WAIT * (double)results->network.base_rtt ||
           counters[COUNT_PFC_PAUSES] || counters[COUNT_BUFFER_DROPS] || counters[COUNT_TRIMS] ||
           (counters[COUNT_ECN_MARKS] && slowed);
}

static void add_culprit(struct phrase *phrase, const struct results *results,
                        enum queue_cause cause)
{
    const struct topology *topology = results->topology;
    const struct culprit *worst = &results->sim.timeline->worst[cause];
    phrase_add(phrase, ", ", "up to %s on link %.90s", format_rounded(worst->queue, DIM_BYTES).text,
               link_name_of(topology, worst->port).text);
    if (cause == CAUSE_IMBALANCE)
        phrase_add(phrase, " ", "while %u of %u had room", worst->n_with_room, worst->n_links);
}

/* Steering has not failed just because some links are emptier. */
static void add_steering_note(struct phrase *phrase, const struct results *results)
{
    const struct setting *ports = settings_find(&results->settings, "ports");
    if (ports && !(results->schemes->traits & (CW_SPREADS | CW_STEERS_IN_SWITCHES)))
        phrase_add(phrase, ". ", "%s",
                   "Even the best source ports leave imbalance where whole connections do not "
                   "divide evenly among the links; `closwork steer` shows the bound");
}

static void add_causes(struct phrase *phrase, const struct results *results,
                       const struct congestion *congestion, enum queue_cause main)
{
    phrase_add(phrase, ": ", "%s of the queueing was %s",
               show_percent(congestion->shares[main]).text, explanations[main]);
    add_culprit(phrase, results, main);
    for (enum queue_cause cause = 0; cause < N_QUEUE_CAUSES; cause++)
        if (cause != main && congestion->shares[cause] >= NOTABLE_SHARE)
            phrase_add(phrase, "; ", "%s was %s", show_percent(congestion->shares[cause]).text,
                       queue_cause_names[cause]);
}

void congestion_of(const struct results *results, struct congestion *congestion)
{
    const struct timeline *timeline = results->sim.timeline;
    const struct timeline_sample *end =
        &timeline->samples[timeline->count ? timeline->count - 1 : 0];
    *congestion = (struct congestion){ .mean_wait = mean_wait(end, &results->network) };
    for (size_t i = 0; i < 2 * (size_t)results->topology->n_links; i++) {
        congestion->mean_queue = fmax(congestion->mean_queue, results->sim.ports[i].mean_queue);
        congestion->peak_queue = cw_max(congestion->peak_queue, results->sim.ports[i].peak_queue);
    }
    enum queue_cause main = 0;
    double area = 0;
    for (enum queue_cause cause = 0; cause < N_QUEUE_CAUSES; cause++) {
        area += end->area_by_cause[cause];
        main = end->area_by_cause[cause] > end->area_by_cause[main] ? cause : main;
    }
    for (enum queue_cause cause = 0; area > 0 && cause < N_QUEUE_CAUSES; cause++)
        congestion->shares[cause] = end->area_by_cause[cause] / area;

    bool congested = area > 0 && did_harm(results, congestion->mean_wait);
    congestion->cause = congested ? queue_cause_names[main] : "none";
    struct phrase phrase = { "" };
    phrase_add(&phrase, "", "%s", congestion->cause);
    if (congested)
        add_causes(&phrase, results, congestion, main);
    phrase_add(&phrase, congested ? "; " : ": ", "packets queued for %s on average (base RTT %s)",
               congestion->mean_wait >= 1 ? show_time(congestion->mean_wait).text : "0 ns",
               show_time((double)results->network.base_rtt).text);
    if (congested && main == CAUSE_IMBALANCE)
        add_steering_note(&phrase, results);
    snprintf(congestion->sentence, sizeof congestion->sentence, "%.511s", phrase.text);
}
