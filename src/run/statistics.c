/*
 * The flows are sorted three times. By size, which gives the groups and their counts; then by
 * slowdown and by completion time, where a group's n-th member is its value of rank n.
 */
#include "run/statistics.h"

#include <math.h>

#include "base/array.h"

#define Z_95 1.959964
/* Below this, the normal interval of a mean is not to be trusted. */
#define FEWEST_FOR_MEAN 30

/* Each bin ends at one of these, but the last at its largest flow. */
static const int64_t bin_ends[] = {
    1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000, INT64_MAX,
};

enum measure {
    BY_SIZE,
    BY_SLOWDOWN,
    BY_FCT,
};

struct sample {
    int64_t value;
    int64_t bytes; /* by size: whether the flow finished */
};

/* A group's figures while its values come, rising. */
struct tally {
    struct figures *figures;
    uint64_t seen, p50, p95, p99, p99_low, p99_high; /* ranks */
    double squares;                                  /* of the distances from the first value */
    int64_t first;
    __extension__ unsigned __int128 sum;
};

/* Counts from 1. */
static uint64_t nearest_rank(uint64_t count, uint64_t percent)
{
    return (count * percent + 99) / 100;
}

static bool sort_samples(struct spill *flows, enum measure measure, struct spill *samples,
                         struct cw_error *err)
{
    if (!spill_rewind(flows, err))
        return false;
    for (uint64_t left = spill_count(flows); left; left--) {
        const void *record;
        if (!spill_next(flows, &record, err))
            return false;
        const struct flow_record *flow = record;
        bool finished = flow->fct != CW_NEVER;
        struct sample sample = { flow->bytes, finished };
        if (measure != BY_SIZE && !finished)
            continue;
        if (measure != BY_SIZE)
            sample =
                (struct sample){ measure == BY_FCT ? flow->fct : flow_slowdown(flow), flow->bytes };
        if (!spill_add(samples, &sample, err))
            return false;
    }
    return spill_rewind(samples, err);
}

static void count_flow(struct flow_group *group, const struct sample *sample)
{
    if (group->total++ == 0)
        group->min_bytes = sample->value;
    group->max_bytes = sample->value;
    group->finished += (uint64_t)sample->bytes;
}

/* Bins keep their fixed bounds, so that those of different runs match. */
static void widen_bins(struct size_groups *bins)
{
    size_t bin = 0;
    for (struct flow_group *group = bins->items; group < bins->items + bins->count; group++) {
        while (group->max_bytes > bin_ends[bin])
            bin++;
        group->min_bytes = bin ? bin_ends[bin - 1] + 1 : 0;
        if (bin + 1 < ARRAY_COUNT(bin_ends))
            group->max_bytes = bin_ends[bin];
    }
}

static bool form_groups(struct spill *sizes, struct flow_statistics *statistics,
                        struct cw_error *err)
{
    struct size_groups *bins = &statistics->bins, *deciles = &statistics->deciles;
    uint64_t count = spill_count(sizes), decile = 0;
    size_t bin = 0;
    for (uint64_t rank = 1; rank <= count; rank++) {
        const void *record;
        if (!spill_next(sizes, &record, err))
            return false;
        const struct sample *sample = record;
        /* Flows of one size stay together, even if that makes a decile larger than a tenth. */
        if (rank == 1 || sample->value > statistics->all.max_bytes) {
            bins->count += rank == 1 || sample->value > bin_ends[bin];
            while (sample->value > bin_ends[bin])
                bin++;
            deciles->count += rank > nearest_rank(count, 10 * decile);
            while (rank > nearest_rank(count, 10 * decile))
                decile++;
        }
        count_flow(&statistics->all, sample);
        count_flow(&bins->items[bins->count - 1], sample);
        count_flow(&deciles->items[deciles->count - 1], sample);
    }
    widen_bins(bins);
    return true;
}

static struct tally tally_of(struct flow_group *group, enum measure measure)
{
    /* The number of values below the true p99 is binomial. */
    double expected = 0.99 * (double)group->finished, margin = Z_95 * sqrt(0.01 * expected);
    return (struct tally){
        .p99_low = (uint64_t)fmax(floor(expected - margin), 0),
        .p99_high = (uint64_t)ceil(expected + margin) + 1,
        .figures = measure == BY_FCT ? &group->fct : &group->slowdown,
        .p50 = nearest_rank(group->finished, 50),
        .p95 = nearest_rank(group->finished, 95),
        .p99 = nearest_rank(group->finished, 99),
    };
}

static void tally_add(struct tally *tally, int64_t value)
{
    tally->sum += (uint64_t)value;
    if (tally->seen++ == 0)
        tally->first = value;
    tally->squares += (double)(value - tally->first) * (double)(value - tally->first);
    if (tally->seen == tally->p99_low)
        tally->figures->p99_low = value;
    if (tally->seen == tally->p99_high)
        tally->figures->p99_high = value;
    if (tally->seen == tally->p50)
        tally->figures->p50 = value;
    if (tally->seen == tally->p95)
        tally->figures->p95 = value;
    if (tally->seen == tally->p99)
        tally->figures->p99 = value;
    tally->figures->max = value;
}

static void tally_finish(const struct tally *tally)
{
    double count = (double)tally->seen;
    tally->figures->avg = (double)tally->sum / count;
    double shift = tally->figures->avg - (double)tally->first;
    double squares = fmax(tally->squares - count * shift * shift, 0);
    if (tally->seen >= FEWEST_FOR_MEAN)
        tally->figures->avg_margin = Z_95 * sqrt(squares / (count - 1) / count);
}

/* The least value, each per cent, then nine steps in each decade of the tail, and the greatest. */
static void choose_ranks(struct quantiles *quantiles, uint64_t count)
{
    const uint64_t whole = 100000;
    for (uint64_t share = 0, step = whole / 100; count && share <= whole; share += step) {
        uint64_t rank = share ? (count * share + whole - 1) / whole : 1;
        if (!quantiles->count || rank > quantiles->ranks[quantiles->count - 1])
            quantiles->ranks[quantiles->count++] = rank;
        if (share + step == whole && step > 1)
            step /= 10;
    }
}

/* Without an early exit, since sizes come in no order that a branch predictor could learn. */
static size_t group_of(const struct size_groups *groups, int64_t bytes)
{
    size_t index = 0;
    for (size_t i = 0; i < groups->count; i++)
        index += bytes > groups->items[i].max_bytes;
    return index;
}

static bool take_figures(struct spill *samples, enum measure measure,
                         struct flow_statistics *statistics, struct cw_error *err)
{
    struct tally tallies[1 + 2 * MAX_SIZE_GROUPS] = { tally_of(&statistics->all, measure) };
    struct tally *bins = tallies + 1, *deciles = bins + MAX_SIZE_GROUPS;
    for (size_t i = 0; i < MAX_SIZE_GROUPS; i++) {
        bins[i] = tally_of(&statistics->bins.items[i], measure);
        deciles[i] = tally_of(&statistics->deciles.items[i], measure);
    }
    struct quantiles *quantiles = measure == BY_FCT ? &statistics->fcts : &statistics->slowdowns;
    choose_ranks(quantiles, spill_count(samples));
    size_t next = 0;
    for (uint64_t left = spill_count(samples); left; left--) {
        const void *record;
        if (!spill_next(samples, &record, err))
            return false;
        const struct sample *sample = record;
        tally_add(&tallies[0], sample->value);
        if (tallies[0].seen == quantiles->ranks[next])
            quantiles->values[next++] = sample->value;
        tally_add(&bins[group_of(&statistics->bins, sample->bytes)], sample->value);
        tally_add(&deciles[group_of(&statistics->deciles, sample->bytes)], sample->value);
    }
    for (size_t i = 0; i < ARRAY_COUNT(tallies); i++)
        if (tallies[i].seen)
            tally_finish(&tallies[i]);
    return true;
}

bool flow_statistics_of(struct spill *flows, struct flow_statistics *statistics,
                        struct cw_error *err)
{
    *statistics = (struct flow_statistics){ 0 };
    bool ok = true;
    for (enum measure measure = BY_SIZE; ok && measure <= BY_FCT; measure++) {
        struct spill *samples = spill_new(sizeof(struct sample), RECORD_MEMORY);
        if (!samples)
            return fail_no_memory(err);
        ok = sort_samples(flows, measure, samples, err) &&
             (measure == BY_SIZE ? form_groups(samples, statistics, err)
                                 : take_figures(samples, measure, statistics, err));
        spill_free(samples);
    }
    return ok;
}
