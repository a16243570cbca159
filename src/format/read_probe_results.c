#include <inttypes.h>
#include <stdlib.h>

#include "base/array.h"
#include "format/probing.h"
#include "format/recognize.h"
#include "format/steering.h"

#define MAX_SENT INT64_C(1000000000000)

enum {
    PROBE,
    SENT,
    LOST,
    DELAY,
    SPORT,
    MIN_DELAY,
    MARKED,
};

const struct column probe_result_columns[] = {
    [PROBE] = { "probe", .aliases = "id|probe_id" },
    [SENT] = { .name = "sent" },
    [LOST] = { .name = "lost" },
    [DELAY] = { "delay", .aliases = "rtt|latency", .dimension = DIM_TIME, .optional = true },
    [SPORT] = { "sport", .optional = true },
    [MIN_DELAY] = { "min_delay", .aliases = "min_rtt|min_latency", .dimension = DIM_TIME,
                    .optional = true },
    [MARKED] = { "marked", .optional = true },
    { 0 },
};

static int compare_id(const void *id, const void *probe)
{
    int64_t wanted = *(const int64_t *)id, own = ((const struct probe *)probe)->id;
    return (wanted > own) - (wanted < own);
}

/* Agents write such words where no packet came back. */
static bool read_delay(struct table *table, size_t column, cw_time *delay, struct cw_error *err)
{
    return is_listed(table_text(table, column), "nan|na|n/a|null|none|-") ||
           table_quantity(table, column, delay, err);
}

static bool check_result(struct probe_result result, int64_t id, struct place place,
                         struct cw_error *err)
{
    if (result.lost > result.sent)
        return fail_at(err, place,
                       "probe %" PRId64 " lost %" PRId64 " packets but sent only %" PRId64
                       "; are the columns swapped?",
                       id, result.lost, result.sent);
    if (result.marked > result.sent - result.lost)
        return fail_at(err, place,
                       "probe %" PRId64 " has %" PRId64 " marked packets, but only %" PRId64
                       " arrived; count a round trip once",
                       id, result.marked, result.sent - result.lost);
    return result.delay == NO_DELAY || result.least_delay <= result.delay ||
           fail_at(err, place,
                   "the min_delay of probe %" PRId64 " is above its delay; are the columns "
                   "swapped, or their units?",
                   id);
}

static bool read_row(struct table *table, const struct probe_set *set, struct place *places,
                     struct probe_result *results, struct cw_error *err)
{
    struct place place = table->row.place;
    struct probe_result result = { .delay = NO_DELAY };
    int64_t id = 0;
    if (!table_quantity(table, PROBE, &id, err) ||
        !table_count(table, SENT, 0, MAX_SENT, &result.sent, err) ||
        !table_count(table, LOST, 0, MAX_SENT, &result.lost, err) ||
        !table_count(table, MARKED, 0, MAX_SENT, &result.marked, err) ||
        !read_delay(table, DELAY, &result.delay, err) ||
        !read_delay(table, MIN_DELAY, &result.least_delay, err))
        return false;
    const struct probe *probe =
        set->count ? bsearch(&id, set->probes, set->count, sizeof *probe, compare_id) : NULL;
    if (!probe)
        return fail_at(err, place,
                       "the plan has no probe %" PRId64 "; give the plan that was measured", id);
    int64_t sport = probe->tuple.sport;
    struct place *earlier = &places[probe - set->probes];
    if (!table_quantity(table, SPORT, &sport, err))
        return false;
    if (sport != probe->tuple.sport)
        return fail_at(err, place,
                       "probe %" PRId64 " has source port %u in the plan; give the plan that was "
                       "measured",
                       id, probe->tuple.sport);
    if (!check_result(result, id, place, err))
        return false;
    if (earlier->file)
        return fail_at(err, place,
                       "probe %" PRId64 " has a row already, at %.300s:%" PRIu64
                       "; give one window, or add the rows up",
                       id, earlier->file, earlier->line);
    *earlier = place;
    results[probe - set->probes] = result;
    return true;
}

bool read_probe_results(const char *path, const struct probe_set *set, struct probe_readings *all,
                        struct notes *warnings, struct cw_error *err)
{
    if (!all->results) {
        all->results = array_aligned(set->count, sizeof *all->results);
        all->places = array_aligned(set->count, sizeof *all->places);
    }
    if (!all->results || !all->places)
        return fail_no_memory(err);
    struct table table;
    enum input_form form;
    bool ok = open_input(&table, path, INPUT_PROBE_RESULTS, &form, warnings, err);
    while (ok && (ok = table_next(&table, err)) && table.row.count)
        ok = read_row(&table, set, all->places, all->results, err);
    table_close(&table);
    return ok;
}

void probe_readings_free(struct probe_readings *all)
{
    free(all->results);
    free(all->places);
}
