/* A barrier whose last arrival works alone before it lets the others go. */
#ifndef SIM_ENGINE_BARRIER_H
#define SIM_ENGINE_BARRIER_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"

struct barrier {
    _Alignas(CACHE_LINE) atomic_uint arrived;
    _Alignas(CACHE_LINE) atomic_uint round;
    atomic_uint sleepers;
    unsigned n_threads;
    unsigned spins;
    pthread_mutex_t lock;
    pthread_cond_t opened;
};

void barrier_init(struct barrier *barrier, unsigned n_threads);
void barrier_destroy(struct barrier *barrier);

/* True for the last thread, which must call barrier_open(). The others return after that. */
bool barrier_arrive(struct barrier *barrier);
void barrier_open(struct barrier *barrier);

#endif
