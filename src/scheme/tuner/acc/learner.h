/* ACC's two learners. Each estimates the value of every action in a situation. */
#ifndef SCHEME_TUNER_ACC_LEARNER_H
#define SCHEME_TUNER_ACC_LEARNER_H

#include "closwork/tuner.h"

/* Action 4 i + j has the i-th Kmin and the j-th Pmax. */
#define ACC_N_KMINS 5
#define ACC_N_PMAXES 4
#define ACC_N_ACTIONS 20
#define ACC_HISTORY 3
#define ACC_TOP_LEVEL 10

/* One interval of one port. */
struct acc_observation {
    float sent, marked; /* shares of its capacity */
    uint8_t level;      /* of its mean queue, which is under 20 KB x 2^level */
    uint8_t action;     /* in force */
};

struct acc_situation {
    struct acc_observation seen[ACC_HISTORY]; /* the newest first */
};

/* The action that led from one situation to the next is the newest of `to`. */
struct acc_transition {
    struct acc_situation from, to;
    float reward;
};

struct acc_lesson {
    float step, discount;
    struct cw_random *random;
};

/* Its memory begins with the values of its model. */
struct acc_learner {
    struct cw_model_shape shape;
    size_t size;
    double usual_step;
    /* May be NULL. The model is in place if `loaded`, and else zero. */
    void (*start)(void *memory, bool loaded, struct cw_random *random);
    void (*estimate)(const void *memory, const struct acc_situation *situation, float *values);
    void (*learn)(void *memory, const struct acc_transition *transition, struct acc_lesson lesson);
};

extern const struct acc_learner acc_table, acc_ddqn;

/* Ties go to the lowest. */
static inline unsigned acc_best_action(const float *values)
{
    unsigned best = 0;
    for (unsigned action = 1; action < ACC_N_ACTIONS; action++)
        best = values[action] > values[best] ? action : best;
    return best;
}

#endif
