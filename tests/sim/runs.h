/* Short ways to run the simulator in a test. The caller frees each trial. */
#ifndef TESTS_SIM_RUNS_H
#define TESTS_SIM_RUNS_H

#include "base/array.h"
#include "support/check.h"
#include "support/trial.h"

#define GIGABIT INT64_C(1000000000)
/* A full packet and an ACK on a 100 Gb/s link, which takes 80 ps a byte. */
#define PACKET_TIME ((cw_time)1082 * 80)
#define ACK_TIME ((cw_time)86 * 80)

#define COUNT(trial, name) ((trial).result.counters[COUNT_##name])
#define FLOWS(...)                                                                                 \
    .flows = (const struct flow[]){ __VA_ARGS__ },                                                 \
    .n_flows = ARRAY_COUNT(((const struct flow[]){ __VA_ARGS__ }))

/* The run is not refused, and passes its own checks. */
#define RUN(...) run_soundly(&(struct trial_setup){ __VA_ARGS__ })
/* Every flow finishes too. */
#define RUN_TO_END(...) run_to_end(&(struct trial_setup){ __VA_ARGS__ })
#define REFUSED(text, ...) expect_refusal(text, &(struct trial_setup){ __VA_ARGS__ })

static inline struct trial run_soundly(const struct trial_setup *setup)
{
    struct cw_error err;
    struct trial trial;
    assert_ok(trial_run(&trial, setup, &err));
    if (trial.result.failed_checks.count)
        fail_msg("%s", trial.result.failed_checks.lines[0]);
    return trial;
}

static inline struct trial run_to_end(const struct trial_setup *setup)
{
    struct trial trial = run_soundly(setup);
    assert_int_equal(trial.result.ending, END_WORKLOAD);
    assert_int_equal(trial.n_finished, trial.n_records);
    return trial;
}

static inline void expect_refusal(const char *text, const struct trial_setup *setup)
{
    struct cw_error err;
    struct trial trial;
    assert_refused(trial_run(&trial, setup, &err), text);
    trial_free(&trial);
}

#endif
