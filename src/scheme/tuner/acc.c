/*
 * ACC (Yan et al., SIGCOMM 2021): each switch learns which ECN thresholds keep its ports busy and
 * their queues short. The observations and the reward are the paper's as we recall them; the set
 * of actions and all constants of the learning are our own.
 */
#include <string.h>

#include "scheme/tuner/acc/learner.h"

/* At REFERENCE_RATE; they scale with a port's. */
#define LOWEST_THRESHOLD 20e3
#define REFERENCE_RATE 100e9
#define KMAX_OVER_KMIN 4
#define FIRST_ACTION 10
#define IDLE_SHARE 0.05

struct acc_config {
    int learner;
    bool learn;
    double weight, step, discount, explore, decay;
};

struct acc {
    double explore;
    max_align_t memory[]; /* the learner's */
};

struct acc_port {
    struct acc_situation situation;
    uint8_t action;
    bool is_busy; /* `situation` is that of the interval before */
};

enum {
    DECISIONS,
    EXPLORATIONS,
    CHANGES,
    REWARDS,
    REWARD_SUM,
};

static const struct acc_learner *learner_of(const struct acc_config *config)
{
    return config->learner ? &acc_ddqn : &acc_table;
}

static double threshold(const struct cw_tuned_port *port, unsigned level)
{
    return LOWEST_THRESHOLD * (1U << level) * (double)port->rate / REFERENCE_RATE;
}

static void take_action(struct cw_tuned_port *port, unsigned action)
{
    static const double pmaxes[ACC_N_PMAXES] = { 0.01, 0.05, 0.2, 1 };
    ((struct acc_port *)port->state)->action = (uint8_t)action;
    port->kmin = (int64_t)threshold(port, action / ACC_N_PMAXES);
    port->kmax = KMAX_OVER_KMIN * port->kmin;
    port->pmax = pmaxes[action % ACC_N_PMAXES];
}

static struct acc_situation observe(const struct cw_tuned_port *port)
{
    const struct acc_port *own = port->state;
    struct acc_observation now = { (float)port->sent_share, (float)port->marked_share, 0,
                                   own->action };
    while (now.level < ACC_TOP_LEVEL && threshold(port, now.level) <= port->mean_queue)
        now.level++;
    struct acc_situation situation = { { now } };
    for (int i = 1; i < ACC_HISTORY; i++)
        situation.seen[i] = own->is_busy ? own->situation.seen[i - 1] : now;
    return situation;
}

static void learn(const struct cw_self *self, struct cw_tuned_port *port,
                  const struct acc_situation *situation)
{
    const struct acc_config *config = self->config;
    struct acc *acc = self->state;
    double shortness = 1 - (double)situation->seen[0].level / ACC_TOP_LEVEL;
    double reward = config->weight * port->sent_share + (1 - config->weight) * shortness;
    self->counters[REWARD_SUM] += (int64_t)(1000 * reward + 0.5);
    self->counters[REWARDS]++;
    if (!config->learn)
        return;
    struct acc_transition transition = { ((struct acc_port *)port->state)->situation, *situation,
                                         (float)reward };
    struct acc_lesson lesson = { (float)config->step, (float)config->discount, port->random };
    learner_of(config)->learn(acc->memory, &transition, lesson);
    acc->explore *= config->decay;
    if (acc->explore < config->explore)
        acc->explore = config->explore;
}

static unsigned decide(const struct cw_self *self, struct cw_tuned_port *port,
                       const struct acc_situation *situation)
{
    const struct acc *acc = self->state;
    self->counters[DECISIONS]++;
    if (cw_random_unit(port->random) < acc->explore) {
        self->counters[EXPLORATIONS]++;
        return cw_random_below(port->random, ACC_N_ACTIONS);
    }
    float values[ACC_N_ACTIONS];
    learner_of(self->config)->estimate(acc->memory, situation, values);
    return acc_best_action(values);
}

static void acc_on_interval(const struct cw_self *self, struct cw_tuned_port *port)
{
    struct acc_port *own = port->state;
    if (port->sent_share < IDLE_SHARE && port->queue < port->kmin &&
        port->mean_queue < (double)port->kmin) {
        own->is_busy = false;
        return;
    }
    struct acc_situation situation = observe(port);
    if (own->is_busy)
        learn(self, port, &situation);
    own->situation = situation;
    own->is_busy = true;
    unsigned action = decide(self, port, &situation);
    self->counters[CHANGES] += action != own->action;
    take_action(port, action);
}

static void acc_on_port_start(const struct cw_self *self, struct cw_tuned_port *port)
{
    (void)self;
    take_action(port, FIRST_ACTION);
}

static void acc_on_start(const struct cw_self *self, struct cw_random *random, const float *model)
{
    const struct acc_config *config = self->config;
    const struct acc_learner *learner = learner_of(config);
    struct acc *acc = self->state;
    acc->explore = model ? config->explore : 1;
    if (model)
        memcpy(acc->memory, model, learner->shape.n_values * sizeof *model);
    if (learner->start)
        learner->start(acc->memory, model != NULL, random);
}

static void acc_save(const struct cw_self *self, float *model)
{
    const struct acc *acc = self->state;
    memcpy(model, acc->memory, learner_of(self->config)->shape.n_values * sizeof *model);
}

static void acc_model_shape(const void *config, struct cw_model_shape *shape)
{
    *shape = learner_of(config)->shape;
}

static size_t acc_state_size(const void *config)
{
    return sizeof(struct acc) + learner_of(config)->size;
}

static size_t acc_port_state_size(const void *config)
{
    (void)config;
    return sizeof(struct acc_port);
}

static bool acc_configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    (void)network, (void)err;
    struct acc_config *config = untyped;
    if (config->step == CW_AUTO)
        config->step = learner_of(config)->usual_step;
    return true;
}

#define FIELD(member) .offset = offsetof(struct acc_config, member)

/* clang-format off */
static const struct cw_param acc_params[] = {
    { "learner", CW_PARAM_CHOICE, FIELD(learner), .preset = "table", .choices = "table|ddqn",
      .help = "Q-learning over 640 situations, or the paper's double deep Q-learning" },
    { "learn", CW_PARAM_BOOL, FIELD(learn), .preset = "on",
      .help = "off keeps a loaded model as it is; without one, every choice is then random" },
    { "weight", CW_PARAM_REAL, FIELD(weight), .preset = "0.7", .min = "0", .max = "1",
      .help = "of utilisation in the reward; the rest is for a short queue" },
    { "step", CW_PARAM_REAL, FIELD(step), .preset = "auto", .min = "0", .max = "1",
      .help = "learning rate; auto: 0.1 for the table and 0.001 for ddqn" },
    { "discount", CW_PARAM_REAL, FIELD(discount), .preset = "0.5", .min = "0", .max = "0.999",
      .help = "worth of the next interval's reward" },
    { "explore", CW_PARAM_REAL, FIELD(explore), .preset = "0.02", .min = "0", .max = "1",
      .help = "least chance of a random choice; a loaded model starts there, a new one at 1" },
    { "decay", CW_PARAM_REAL, FIELD(decay), .preset = "0.999", .min = "0", .max = "1",
      .help = "each update multiplies that chance by this" },
    { 0 },
};
/* clang-format on */

static const struct cw_counter acc_counters[] = {
    [DECISIONS] = { "decisions", CW_COUNTER_SUM, "choices of thresholds for a busy port" },
    [EXPLORATIONS] = { "explorations", CW_COUNTER_SUM, "of those, random ones" },
    [CHANGES] = { "changes", CW_COUNTER_SUM, "of those, ones that changed the thresholds" },
    [REWARDS] = { "rewards", CW_COUNTER_SUM, "choices that were judged by their interval" },
    [REWARD_SUM] = { "reward_sum", CW_COUNTER_SUM,
                     "their rewards, in thousandths; each is up to 1,000" },
    { 0 },
};

const struct cw_scheme tuner_acc = {
    .abi = CW_SCHEME_ABI,
    .name = "acc",
    .role = CW_ROLE_TUNER,
    .traits = CW_NEEDS_ECN,
    .summary = "each switch learns its ECN thresholds",
    .description =
        "Every tuner.interval, each busy port gets one of 20 settings of Kmin, Kmax and Pmax, in "
        "place of ecn.*. The switch learns by reinforcement which of them earn high utilisation and "
        "a short queue. Hosts are unchanged. Train with tuner.train=on and --out, and load the "
        "result with tuner.model; an untrained switch starts with random choices. After Yan et al., "
        "SIGCOMM 2021. The observations and the reward are recalled from the paper, unchecked. The "
        "20 settings, the table learner and all constants of the learning are our own.",
    .params = acc_params,
    .config_size = sizeof(struct acc_config),
    .configure = acc_configure,
    .counters = acc_counters,
    .idle_reason = "no port was busy for a whole tuner.interval",
    .tuner = {
        .state_size = acc_state_size,
        .port_state_size = acc_port_state_size,
        .on_start = acc_on_start,
        .on_port_start = acc_on_port_start,
        .on_interval = acc_on_interval,
        .model_shape = acc_model_shape,
        .save = acc_save,
    },
};
