#include "sim/engine/engine.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "sim/engine/barrier.h"
#include "sim/engine/layout.h"

/* Far less than the default, which would count against a limit on address space. */
#define STACK_BYTES ((size_t)1 << 20)

struct engine {
    struct barrier barrier;
    struct span span;
    bool is_over;

    struct layout layout;
    struct ledger *ledger;
    pthread_mutex_t gate; /* holds the threads back until all have been made */
    bool is_abandoned;
    locale_t locale; /* the caller's, since any thread may call its observer */
    struct runner {
        struct engine *engine;
        struct lane *lane;
        pthread_t thread;
    } runners[MAX_THREADS];
};

static void between_windows(struct engine *engine)
{
    cw_time next_event = CW_NEVER;
    for (unsigned i = 0; i < engine->layout.n_lanes; i++)
        next_event = cw_min(next_event, engine->layout.lanes[i].next_event);
    if (engine->layout.received)
        border_exchange(engine->layout.lanes, engine->layout.received);
    engine->is_over = !ledger_turn(engine->ledger, next_event, &engine->span);
}

static void *run_lane(void *argument)
{
    const struct runner *runner = argument;
    struct engine *engine = runner->engine;
    uselocale(engine->locale);
    pthread_mutex_lock(&engine->gate);
    pthread_mutex_unlock(&engine->gate);
    while (!engine->is_abandoned) {
        if (barrier_arrive(&engine->barrier)) {
            between_windows(engine);
            barrier_open(&engine->barrier);
        }
        if (engine->is_over)
            break;
        lane_run_window(runner->lane, engine->span);
    }
    return NULL;
}

/* Returns 0 or an error number. The calling thread is the first runner. */
static int start_threads(struct engine *engine, unsigned *n_running)
{
    pthread_attr_t attributes;
    int error = pthread_attr_init(&attributes);
    if (error)
        return error;
    error = pthread_attr_setstacksize(&attributes, STACK_BYTES);
    while (!error && *n_running < engine->layout.n_lanes) {
        struct runner *runner = &engine->runners[*n_running];
        error = pthread_create(&runner->thread, &attributes, run_lane, runner);
        *n_running += !error;
    }
    pthread_attr_destroy(&attributes);
    return error;
}

static bool run(void *state, struct ledger *ledger, struct cw_error *err)
{
    struct engine *engine = state;
    unsigned n_lanes = engine->layout.n_lanes, n_running = 1;
    engine->ledger = ledger;
    engine->locale = uselocale((locale_t)0);
    engine->gate = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    for (unsigned i = 0; i < n_lanes; i++)
        engine->runners[i] = (struct runner){ engine, &engine->layout.lanes[i], 0 };
    barrier_init(&engine->barrier, n_lanes);

    pthread_mutex_lock(&engine->gate);
    int error = start_threads(engine, &n_running);
    engine->is_abandoned = error != 0;
    pthread_mutex_unlock(&engine->gate);

    run_lane(&engine->runners[0]);
    for (unsigned i = 1; i < n_running; i++)
        pthread_join(engine->runners[i].thread, NULL);
    barrier_destroy(&engine->barrier);
    pthread_mutex_destroy(&engine->gate);
    return !error ||
           cw_fail(err, "cannot start %u threads (%s); ask for fewer", n_lanes, strerror(error));
}

static bool start(struct model *model, unsigned threads, void **state, struct cw_error *err)
{
    struct engine *engine = *state = array_aligned(1, sizeof *engine);
    return engine ? layout_build(&engine->layout, model, threads, err) : fail_no_memory(err);
}

static void stop(void *state)
{
    struct engine *engine = state;
    if (engine)
        layout_free(&engine->layout);
    free(engine);
}

const struct driver engine_driver = { .start = start, .run = run, .stop = stop };
