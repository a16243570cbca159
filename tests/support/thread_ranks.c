#include "support/thread_ranks.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Bytes under way from one rank to another. */
struct pipe {
    struct blob sent;
    size_t taken;
};

struct world {
    pthread_mutex_t lock;
    pthread_cond_t news;
    unsigned count;
    struct pipe pipes[MAX_THREAD_RANKS][MAX_THREAD_RANKS]; /* by sender, then receiver */
    void (*work)(struct ranks *ranks, void *argument);
    void *argument;
};

struct member {
    struct world *world;
    unsigned rank;
    pthread_t thread;
};

static void give_up(void *state, const char *message)
{
    (void)state;
    fprintf(stderr, "%s\n", message);
    abort();
}

static void take(struct world *world, struct pipe *pipe, struct iovec room)
{
    while (pipe->sent.size - pipe->taken < room.iov_len)
        pthread_cond_wait(&world->news, &world->lock);
    memcpy(room.iov_base, pipe->sent.bytes + pipe->taken, room.iov_len);
    pipe->taken += room.iov_len;
    if (pipe->taken == pipe->sent.size)
        pipe->taken = pipe->sent.size = 0;
}

static void swap(void *state, const struct iovec *out, const struct iovec *in)
{
    const struct member *self = state;
    struct world *world = self->world;
    pthread_mutex_lock(&world->lock);
    for (unsigned r = 0; r < world->count; r++) {
        if (r == self->rank || !out[r].iov_len)
            continue;
        if (!blob_add(&world->pipes[self->rank][r].sent, out[r].iov_base, out[r].iov_len))
            give_up(state, "out of memory");
        pthread_cond_broadcast(&world->news);
    }
    for (unsigned r = 0; r < world->count; r++)
        if (r != self->rank && in[r].iov_len)
            take(world, &world->pipes[r][self->rank], in[r]);
    pthread_mutex_unlock(&world->lock);
}

static void *run_member(void *argument)
{
    struct member *self = argument;
    struct ranks *ranks =
        ranks_new(&(struct transport){ self->rank, self->world->count, self, swap, give_up });
    if (!ranks)
        give_up(self, "out of memory");
    self->world->work(ranks, self->world->argument);
    ranks_free(ranks);
    return NULL;
}

void thread_ranks_run(unsigned count, void (*work)(struct ranks *ranks, void *argument),
                      void *argument)
{
    struct world world = { .lock = PTHREAD_MUTEX_INITIALIZER,
                           .news = PTHREAD_COND_INITIALIZER,
                           .count = count,
                           .work = work,
                           .argument = argument };
    struct member members[MAX_THREAD_RANKS];
    for (unsigned r = count; r-- > 0;) {
        members[r] = (struct member){ .world = &world, .rank = r };
        if (r == 0)
            run_member(members);
        else if (pthread_create(&members[r].thread, NULL, run_member, &members[r]) != 0)
            give_up(NULL, "cannot start a thread");
    }
    for (unsigned r = 1; r < count; r++)
        pthread_join(members[r].thread, NULL);
    for (unsigned r = 0; r < count * count; r++)
        free(world.pipes[r / count][r % count].sent.bytes);
}
