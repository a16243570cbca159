#include "scheme/control/mors/rhythm.h"

#include <stdlib.h>
#include <string.h>

#define PERIODS_AVERAGED 3
#define PAUSES_PER_PERIOD 16
#define NO_MATCH (-1)

/* A ring stalls while a rank is late, which splits a burst in some iterations and not in others. */
bool mors_rhythm_begin(struct mors_rhythm *rhythm, cw_time start)
{
    if (rhythm->count && start - rhythm->last_send < rhythm->coarse_period / PAUSES_PER_PERIOD) {
        rhythm->earlier_bytes = rhythm->log[rhythm->count - 1].bytes;
        return false;
    }
    if (rhythm->count == MORS_BURSTS_KEPT)
        memmove(rhythm->log, rhythm->log + 1, (size_t)--rhythm->count * sizeof *rhythm->log);
    rhythm->log[rhythm->count++] = (struct mors_burst){ start, 0 };
    rhythm->earlier_bytes = 0;
    return true;
}

void mors_rhythm_extend(struct mors_rhythm *rhythm, int64_t bytes, cw_time last_send)
{
    rhythm->log[rhythm->count - 1].bytes = rhythm->earlier_bytes + bytes;
    rhythm->last_send = last_send;
}

/* The burst that began nearest to a period before this one, within a quarter of a period. */
static int match_of(const struct mors_rhythm *rhythm, int burst)
{
    int match = NO_MATCH;
    cw_time least = rhythm->coarse_period / 4;
    for (int i = 0; i < burst; i++) {
        cw_time miss =
            llabs(rhythm->log[burst].start - rhythm->coarse_period - rhythm->log[i].start);
        if (miss < least) {
            least = miss;
            match = i;
        }
    }
    return match;
}

/* Without a match, the burst before is the best guess. */
static int64_t expected_total(const struct mors_rhythm *rhythm)
{
    int newest = rhythm->count - 1, match = match_of(rhythm, newest);
    int model = match == NO_MATCH ? newest - 1 : match;
    return cw_max(rhythm->log[newest].bytes, model < 0 ? 0 : rhythm->log[model].bytes);
}

int64_t mors_rhythm_expected_bytes(const struct mors_rhythm *rhythm)
{
    return expected_total(rhythm) - rhythm->earlier_bytes;
}

cw_time mors_rhythm_period(const struct mors_rhythm *rhythm)
{
    int newest = rhythm->count - 1, oldest = newest, n = 0;
    for (int match; n < PERIODS_AVERAGED && (match = match_of(rhythm, oldest)) != NO_MATCH; n++)
        oldest = match;
    return n ? (rhythm->log[newest].start - rhythm->log[oldest].start) / n : 0;
}

/* The last period again, from the newest start, and stretched to the mean length. */
int mors_rhythm_forecast(const struct mors_rhythm *rhythm, struct mors_burst *bursts, int capacity)
{
    int newest = rhythm->count - 1, match = match_of(rhythm, newest), count = 0;
    if (match == NO_MATCH)
        return 0;
    const struct mors_burst *log = rhythm->log;
    double period = (double)mors_rhythm_period(rhythm);
    for (int i = match + 1; i <= newest && count < capacity; i++) {
        double phase = (double)(log[i].start - log[match].start) /
                       (double)(log[newest].start - log[match].start);
        bursts[count++] =
            (struct mors_burst){ log[newest].start + (cw_time)(phase * period),
                                 i == newest ? expected_total(rhythm) : log[i].bytes };
    }
    return count;
}
