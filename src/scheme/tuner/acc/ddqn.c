/*
 * Double deep Q-learning with a replay memory, as in ACC. The sizes are our own.
 *
 * It uses no function of the maths library but the square root, and adds in a fixed order, so a
 * seed gives the same model on every machine.
 */
#include <math.h>
#include <string.h>

#include "scheme/tuner/acc/learner.h"

#define PER_OBSERVATION 4
#define N_INPUTS 12
#define N_HIDDEN 40
#define REPLAY_SIZE 4096
#define BATCH_SIZE 32
#define UPDATES_PER_COPY 100

/* A layer has a row for each input, and a last one of biases. */
struct net {
    float first[N_INPUTS + 1][N_HIDDEN];
    float second[N_HIDDEN + 1][N_HIDDEN];
    float last[N_HIDDEN + 1][ACC_N_ACTIONS];
};

/* The last of each layer's inputs is 1, for the biases. */
struct pass {
    float inputs[N_INPUTS + 1], first[N_HIDDEN + 1], second[N_HIDDEN + 1];
    float values[ACC_N_ACTIONS];
};

struct ddqn {
    struct net online, target;
    uint64_t n_updates;
    struct acc_transition replay[REPLAY_SIZE];
};

static inline void add_scaled(float *restrict sums, const float *restrict row, float factor,
                              size_t count)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += factor * row[i];
}

static void hidden_layer(const float (*rows)[N_HIDDEN], const float *inputs, size_t n_rows,
                         float *outputs)
{
    float sums[N_HIDDEN] = { 0 };
    for (size_t i = 0; i < n_rows; i++)
        if (inputs[i] != 0)
            add_scaled(sums, rows[i], inputs[i], N_HIDDEN);
    for (size_t i = 0; i < N_HIDDEN; i++)
        outputs[i] = sums[i] > 0 ? sums[i] : 0;
    outputs[N_HIDDEN] = 1;
}

static void forward(const struct net *net, const struct acc_situation *situation, struct pass *pass)
{
    for (size_t i = 0; i < ACC_HISTORY; i++) {
        const struct acc_observation *seen = &situation->seen[i];
        const float inputs[PER_OBSERVATION] = { (float)seen->level / ACC_TOP_LEVEL, seen->sent,
                                                seen->marked,
                                                (float)seen->action / (ACC_N_ACTIONS - 1) };
        memcpy(&pass->inputs[i * PER_OBSERVATION], inputs, sizeof inputs);
    }
    pass->inputs[N_INPUTS] = 1;
    hidden_layer(net->first, pass->inputs, N_INPUTS + 1, pass->first);
    hidden_layer(net->second, pass->first, N_HIDDEN + 1, pass->second);
    memset(pass->values, 0, sizeof pass->values);
    for (size_t i = 0; i <= N_HIDDEN; i++)
        add_scaled(pass->values, net->last[i], pass->second[i], ACC_N_ACTIONS);
}

/* Adds `amount` times the gradient of one action's value. */
static void backward(struct net *net, const struct pass *pass, unsigned action, float amount)
{
    float at_second[N_HIDDEN], at_first[N_HIDDEN] = { 0 };
    for (size_t i = 0; i < N_HIDDEN; i++)
        at_second[i] = pass->second[i] > 0 ? amount * net->last[i][action] : 0;
    for (size_t i = 0; i < N_HIDDEN; i++)
        for (size_t j = 0; pass->first[i] > 0 && j < N_HIDDEN; j++)
            at_first[i] += net->second[i][j] * at_second[j];
    for (size_t i = 0; i <= N_HIDDEN; i++) {
        net->last[i][action] += amount * pass->second[i];
        add_scaled(net->second[i], at_second, pass->first[i], N_HIDDEN);
    }
    for (size_t i = 0; i <= N_INPUTS; i++)
        add_scaled(net->first[i], at_first, pass->inputs[i], N_HIDDEN);
}

/* He's initialisation. */
static void draw_weights(float (*rows)[N_HIDDEN], size_t n_inputs, struct cw_random *random)
{
    double limit = sqrt(6.0 / (double)n_inputs);
    for (size_t i = 0; i < n_inputs; i++)
        for (size_t j = 0; j < N_HIDDEN; j++)
            rows[i][j] = (float)(limit * (2 * cw_random_unit(random) - 1));
}

/* The last layer starts at zero, so that no action is favoured by chance. */
static void ddqn_start(void *memory, bool loaded, struct cw_random *random)
{
    struct ddqn *ddqn = memory;
    if (!loaded) {
        draw_weights(ddqn->online.first, N_INPUTS, random);
        draw_weights(ddqn->online.second, N_HIDDEN, random);
    }
    ddqn->target = ddqn->online;
}

static void ddqn_estimate(const void *memory, const struct acc_situation *situation, float *values)
{
    struct pass pass;
    forward(&((const struct ddqn *)memory)->online, situation, &pass);
    memcpy(values, pass.values, sizeof pass.values);
}

/* The online net picks the next action, and the target net says what that is worth. */
static void replay(struct ddqn *ddqn, const struct acc_transition *transition,
                   struct acc_lesson lesson)
{
    struct pass pass;
    forward(&ddqn->online, &transition->to, &pass);
    unsigned next = acc_best_action(pass.values), taken = transition->to.seen[0].action;
    forward(&ddqn->target, &transition->to, &pass);
    float goal = transition->reward + lesson.discount * pass.values[next];
    forward(&ddqn->online, &transition->from, &pass);
    /* The error is clipped, as usual, so that a large step cannot run away. */
    float error = fminf(fmaxf(goal - pass.values[taken], -1), 1);
    backward(&ddqn->online, &pass, taken, lesson.step * error);
}

static void ddqn_learn(void *memory, const struct acc_transition *transition,
                       struct acc_lesson lesson)
{
    struct ddqn *ddqn = memory;
    ddqn->replay[ddqn->n_updates++ % REPLAY_SIZE] = *transition;
    uint32_t n_stored = (uint32_t)cw_min((int64_t)ddqn->n_updates, REPLAY_SIZE);
    for (uint32_t i = 0; i < BATCH_SIZE && i < n_stored; i++)
        replay(ddqn, &ddqn->replay[cw_random_below(lesson.random, n_stored)], lesson);
    if (ddqn->n_updates % UPDATES_PER_COPY == 0)
        ddqn->target = ddqn->online;
}

const struct acc_learner acc_ddqn = {
    .shape = { "ddqn", sizeof(struct net) / sizeof(float) },
    .size = sizeof(struct ddqn),
    .usual_step = 0.001,
    .start = ddqn_start,
    .estimate = ddqn_estimate,
    .learn = ddqn_learn,
};
