/* A flow's past bursts, and from them its next. */
#ifndef SCHEME_CONTROL_MORS_RHYTHM_H
#define SCHEME_CONTROL_MORS_RHYTHM_H

#include "closwork/types.h"

#define MORS_BURSTS_KEPT 32

struct mors_burst {
    cw_time start;
    int64_t bytes;
};

/* Zero is empty. */
struct mors_rhythm {
    cw_time coarse_period;                   /* from the bytes per slot; 0 if none */
    struct mors_burst log[MORS_BURSTS_KEPT]; /* the oldest first */
    int count;
    cw_time last_send;
    int64_t earlier_bytes; /* of the newest, before its latest pause */
};

/* False if it only resumes the newest, after a pause that is short beside the period. */
bool mors_rhythm_begin(struct mors_rhythm *rhythm, cw_time start);
/* The burst has so many bytes since it began or resumed. */
void mors_rhythm_extend(struct mors_rhythm *rhythm, int64_t bytes, cw_time last_send);
/* What the last call of that is likely to say. */
int64_t mors_rhythm_expected_bytes(const struct mors_rhythm *rhythm);
/* The mean distance between matching starts; 0 if there are none. */
cw_time mors_rhythm_period(const struct mors_rhythm *rhythm);
/* The bursts in the period after the newest start. Returns how many it stored. */
int mors_rhythm_forecast(const struct mors_rhythm *rhythm, struct mors_burst *bursts, int capacity);

#endif
