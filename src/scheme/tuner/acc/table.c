/* Q-learning over a table of coarse situations. This learner is our own. */
#include <string.h>

#include "scheme/tuner/acc/learner.h"

#define N_LEVELS 8
#define N_BANDS 4
#define N_ROWS ((size_t)N_LEVELS * N_BANDS * N_BANDS * ACC_N_KMINS)

struct table {
    float values[N_ROWS][ACC_N_ACTIONS];
};

static size_t band_of(float share, float first, float second, float third)
{
    return (size_t)(share >= first) + (share >= second) + (share >= third);
}

static size_t row_of(const struct acc_situation *situation)
{
    const struct acc_observation *seen = &situation->seen[0];
    size_t row = (size_t)cw_min(seen->level, N_LEVELS - 1);
    row = row * N_BANDS + band_of(seen->sent, 0.5F, 0.8F, 0.95F);
    row = row * N_BANDS + band_of(seen->marked, 0.001F, 0.05F, 0.3F);
    return row * ACC_N_KMINS + seen->action / ACC_N_PMAXES;
}

static void table_estimate(const void *memory, const struct acc_situation *situation, float *values)
{
    const struct table *table = memory;
    memcpy(values, table->values[row_of(situation)], sizeof table->values[0]);
}

static void table_learn(void *memory, const struct acc_transition *transition,
                        struct acc_lesson lesson)
{
    struct table *table = memory;
    const float *next = table->values[row_of(&transition->to)];
    float *value = &table->values[row_of(&transition->from)][transition->to.seen[0].action];
    *value +=
        lesson.step * (transition->reward + lesson.discount * next[acc_best_action(next)] - *value);
}

const struct acc_learner acc_table = {
    .shape = { "table", N_ROWS *ACC_N_ACTIONS },
    .size = sizeof(struct table),
    .usual_step = 0.1,
    .estimate = table_estimate,
    .learn = table_learn,
};
