#include "sim/engine/barrier.h"

#include <sched.h>

#include "base/cores.h"

/* About 20 us of spinning and 200 of yielding: a sleeper takes longer than a window to wake. */
#define SPINS 1000
#define YIELDS 400

static inline void relax(void)
{
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

void barrier_init(struct barrier *barrier, unsigned n_threads)
{
    *barrier = (struct barrier){ .n_threads = n_threads,
                                 .spins = cores_allowed() >= n_threads ? SPINS : 0,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .opened = PTHREAD_COND_INITIALIZER };
}

void barrier_destroy(struct barrier *barrier)
{
    pthread_mutex_destroy(&barrier->lock);
    pthread_cond_destroy(&barrier->opened);
}

static void wait_for_round_after(struct barrier *barrier, unsigned round)
{
    for (unsigned i = 0; i < barrier->spins + YIELDS; i++) {
        if (atomic_load_explicit(&barrier->round, memory_order_acquire) != round)
            return;
        if (i < barrier->spins)
            relax();
        else
            sched_yield();
    }
    pthread_mutex_lock(&barrier->lock);
    barrier->sleepers++;
    while (barrier->round == round)
        pthread_cond_wait(&barrier->opened, &barrier->lock);
    barrier->sleepers--;
    pthread_mutex_unlock(&barrier->lock);
}

bool barrier_arrive(struct barrier *barrier)
{
    if (barrier->n_threads == 1)
        return true;
    unsigned round = atomic_load_explicit(&barrier->round, memory_order_relaxed);
    if (atomic_fetch_add(&barrier->arrived, 1) + 1 == barrier->n_threads)
        return true;
    wait_for_round_after(barrier, round);
    return false;
}

void barrier_open(struct barrier *barrier)
{
    if (barrier->n_threads == 1)
        return;
    atomic_store_explicit(&barrier->arrived, 0, memory_order_relaxed);
    barrier->round++;
    if (barrier->sleepers) {
        pthread_mutex_lock(&barrier->lock);
        pthread_cond_broadcast(&barrier->opened);
        pthread_mutex_unlock(&barrier->lock);
    }
}
