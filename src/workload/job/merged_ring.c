/*
 * A ring in slow motion, for the fast mode. A merged round stands for several hops: its
 * messages are so many times as large, and take so many times the latency. The rounds before and
 * after those are single hops. None has a place in the buffer.
 */
#include <math.h>

#include "workload/job/steps.h"

/* A merged ring has at least so many rounds for a latency of one message's time. */
#define ROUNDS_PER_LATENCY 50
/* The fewest hops for which a round stands. */
#define LEAST_MERGED 2
/* Beside those within a server, which are over before the first message has crossed the fabric. */
#define TRIAL_HOPS 2

static struct step merged_ring_step(const struct schedule *schedule, const struct course *course,
                                    uint64_t index)
{
    const struct merging *merging = &schedule->merging;
    uint64_t round = index >> schedule->n_slices, n_rounds = merging->n_turns - merging->n_saved;
    bool sends = index % 2;
    if (round > n_rounds)
        return END;
    if (round == (sends ? n_rounds : 0))
        return NONE;
    if (!sends)
        return (struct step){ .kind = STEP_COPY, .peer = course->previous };
    bool is_merged = round - merging->first < merging->count;
    struct range turns = { (int64_t)round + (round < merging->first ? 0 : merging->n_saved), 1 };
    if (is_merged)
        turns = part_of(merging->turns, merging->first, round - merging->first);
    int64_t bytes = (int64_t)((double)(turns.offset + turns.bytes) * merging->bytes_per_turn) -
                    (int64_t)((double)turns.offset * merging->bytes_per_turn);
    return (struct step){ STEP_SEND,
                          course->only_peer,
                          course->lane,
                          { 0, bytes },
                          is_merged ? (uint32_t)turns.bytes : 0 };
}

void merging_set_count(struct merging *merging, uint32_t count)
{
    merging->count = count;
    merging->n_saved = (uint32_t)part_of(merging->turns, 0, count).offset - count;
}

/* The last round's latency is the price: it counts for each of its hops, and nothing hides it. */
void merge_ring(struct schedule *schedule, int64_t least_rounds,
                const struct schedule_request *request)
{
    const struct group_layout *layout = schedule->layout;
    double at_once = (double)(schedule->pieces[0].bytes + 1) *
                     (double)divide_up(schedule->n_channels, layout->widest);
    double time = at_once * 8 * (double)CW_SECOND / (double)request->nic_rate;
    double latency = (double)request->ring_latency / time;
    double rounds = fmax(ROUNDS_PER_LATENCY * latency, (double)least_rounds);
    int64_t n_turns = (int64_t)(schedule->n_chunks / schedule->n_slices * schedule->n_hops);
    int64_t first = request->starts_on_trial ? layout->widest + TRIAL_HOPS : 0;
    if (layout->n_servers == 1 || LEAST_MERGED * rounds > (double)n_turns || n_turns > UINT32_MAX ||
        2 * first > n_turns)
        return;
    schedule->step = merged_ring_step;
    struct merging *merging = &schedule->merging;
    *merging = (struct merging){
        .n_turns = (uint32_t)n_turns,
        .first = (uint32_t)first,
        .n_planned = (uint32_t)(rounds - rounds * (double)first / (double)n_turns),
        .bytes_per_turn = (double)schedule->bytes / layout->n_members / schedule->n_channels /
                          (double)schedule->n_chunks,
    };
    merging->turns = cut_evenly(n_turns - first, merging->n_planned);
    merging_set_count(merging, merging->n_planned);
    /* Never so short that a member waits for what is merely on its way. */
    int64_t lead = cw_max(divide_up(layout->n_members, merging->turns.bytes), 3 + (int64_t)latency);
    merging->lead = (uint32_t)cw_min(lead, merging->n_planned - 1);
}
