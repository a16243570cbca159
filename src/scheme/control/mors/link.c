#include "scheme/control/mors/link.h"

#include <stdlib.h>

#define RECENT_SLOTS 8
#define PERIODS_AVERAGED 3

static struct mors_cell *cell_of(struct mors_link *link, int64_t slot)
{
    return &link->cells[mors_ring_index(link->config, slot)];
}

static int64_t oldest_slot(const struct mors_link *link)
{
    return cw_max(link->first, link->slot - link->config->history + 1);
}

struct mors_link *mors_link_new(const struct mors_config *config, uint32_t number,
                                const struct cw_link *facts, int64_t slot)
{
    struct mors_link *link =
        calloc(1, sizeof *link + (size_t)config->history * sizeof(struct mors_cell));
    if (link)
        *link = (struct mors_link){ .config = config,
                                    .number = number,
                                    .capacity = (double)facts->rate / (8.0 * CW_SECOND),
                                    .propagation = facts->delay,
                                    .slot = slot,
                                    .first = slot };
    return link;
}

void mors_link_advance(struct mors_link *link, int64_t slot)
{
    if (slot - link->slot > RECENT_SLOTS) {
        link->has_record = false;
        link->period = link->checked_slot = 0;
        link->first = slot;
        link->slot = slot - 1;
    }
    while (link->slot < slot) {
        struct mors_cell *ended = cell_of(link, link->slot), *begun = cell_of(link, ++link->slot);
        ended->booked = ended->n_booked = 0;
        begun->load = begun->delay = 0;
        begun->has_own = false;
    }
}

/* The bytes between two records go to the slots between them, by overlap. */
static void spread(struct mors_link *link, const struct cw_hop *from, const struct cw_hop *to)
{
    cw_time length = link->config->slot;
    double share = (double)(to->bytes_sent - from->bytes_sent) /
                   (link->capacity * (double)(to->time - from->time));
    int64_t first = from->time / length;
    float last_delay = cell_of(link, first)->delay;
    for (int64_t slot = cw_max(first, oldest_slot(link)); slot <= to->time / length; slot++) {
        cw_time overlap = cw_min(to->time, (slot + 1) * length) - cw_max(from->time, slot * length);
        cell_of(link, slot)->load += (float)(share * (double)overlap / (double)length);
        cell_of(link, slot)->delay = last_delay;
    }
}

void mors_link_measure(struct mors_link *link, const struct cw_hop *record)
{
    cw_time length = link->config->slot;
    int64_t slot = record->time / length;
    /* Records reach the planner by different receivers, so one may have been overtaken. */
    if (link->has_record ? record->time <= link->record.time : slot < link->first)
        return;
    if (link->has_record)
        spread(link, &link->record, record);
    else
        link->first = (record->time + length - 1) / length;
    if (!link->has_record || slot != link->record.time / length)
        link->n_records = 0;
    link->has_record = true;
    link->record = *record;
    if (slot > link->slot - link->config->history) {
        float *mean = &cell_of(link, slot)->delay;
        *mean += ((float)(record->queued / link->capacity) - *mean) / (float)++link->n_records;
    }
}

void mors_link_count_own(struct mors_link *link, int64_t slot, int64_t bytes)
{
    if (slot < oldest_slot(link) || !bytes)
        return;
    struct mors_cell *cell = cell_of(link, slot);
    cell->load -= (float)((double)bytes / (link->capacity * (double)link->config->slot));
    cell->has_own = true;
}

/* Bookings cover the queues that the planner's own flows make, so those count as none. */
struct mors_load mors_observed(const struct mors_link *link, int64_t slot)
{
    const struct mors_cell *cell = &link->cells[mors_ring_index(link->config, slot)];
    return (struct mors_load){ cell->load > 0 ? cell->load : 0, cell->has_own ? 0 : cell->delay };
}

/* Of up to `count` observed slots, from `latest` back. */
static struct mors_load mean_of(const struct mors_outlook *outlook, int64_t latest, int64_t step,
                                int count)
{
    struct mors_load sum = { 0 };
    int n = 0;
    for (int64_t slot = latest; n < count && slot >= outlook->first; slot -= step, n++) {
        struct mors_load load = mors_observed(outlook->link, slot);
        sum.share += load.share;
        sum.delay += load.delay;
    }
    return n ? (struct mors_load){ sum.share / n, sum.delay / n } : outlook->recent;
}

struct mors_outlook mors_link_outlook(const struct mors_link *link, cw_time now)
{
    const struct mors_config *config = link->config;
    bool is_snapshot = config->forecast == MORS_SNAPSHOT;
    struct mors_outlook outlook = { .link = link, .first = oldest_slot(link) };
    if (!link->has_record)
        return outlook;
    outlook.end = cw_min(link->record.time / config->slot, mors_settled_slot(config, now));
    outlook.period = is_snapshot ? 0 : link->period;
    outlook.recent = mean_of(&outlook, outlook.end - 1, 1, is_snapshot ? 1 : RECENT_SLOTS);
    return outlook;
}

struct mors_load mors_forecast(const struct mors_outlook *outlook, int64_t slot)
{
    int64_t period = outlook->period;
    if (!period)
        return outlook->recent;
    int64_t latest = slot - ((slot - outlook->end) / period + 1) * period;
    return mean_of(outlook, latest, period, PERIODS_AVERAGED);
}

void mors_link_find_period(struct mors_link *link, cw_time now, const struct mors_series *scratch)
{
    struct mors_outlook outlook = mors_link_outlook(link, now);
    for (int64_t slot = outlook.first; slot < outlook.end; slot++)
        scratch->values[slot - outlook.first] = (float)mors_observed(link, slot).share;
    link->period = mors_find_period(scratch, outlook.end - outlook.first, link->config->r_min);
}
