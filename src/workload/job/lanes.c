/* A lane works through its steps. It sends only once it has heard of the peer's start. */
#include "workload/job/instance.h"

/* Messages that came from one peer before the lane asked for them. */
struct arrivals {
    struct arrivals *next;
    uint64_t count;
    uint32_t peer;
};

/* What the end of its own message needs is in its first cache line. */
struct lane {
    _Alignas(CACHE_LINE) struct poster poster;
    uint32_t n_open;      /* messages */
    uint32_t awaited;     /* the peer whose message its next step waits for, or NO_MEMBER */
    uint32_t last_peer;   /* to which `poster.conduit` leads */
    uint32_t n_delivered; /* of a ring's merged messages */
    bool at_end;
    struct course course;
    uint64_t index; /* of its next step */
    struct arrivals *early;
    struct member *member;
    struct instance *instance;
};

static struct arrivals **find_early(struct lane *lane, uint32_t peer)
{
    struct arrivals **place = &lane->early;
    while (*place && (*place)->peer != peer)
        place = &(*place)->next;
    return place;
}

static bool try_receive(struct runtime *runtime, struct lane *lane, uint32_t peer)
{
    struct arrivals **place = find_early(lane, peer), *early = *place;
    if (!early) {
        lane->awaited = peer;
    } else if (--early->count == 0) {
        *place = early->next;
        pool_return(&runtime->arrival_pool, early);
    }
    return early != NULL;
}

static cw_time heard_at(const struct runtime *runtime, const struct member *started,
                        const struct member *listener)
{
    return started->started_at +
           transport_notice(runtime, started->rank->host, listener->rank->host);
}

static bool knows_of_start(struct runtime *runtime, struct lane *lane, struct member *peer)
{
    if (!peer->lanes) {
        lane->poster.next = NULL;
        *(peer->waiting ? &peer->last_waiting->next : &peer->waiting) = &lane->poster;
        peer->last_waiting = &lane->poster;
        return false;
    }
    cw_time delay = heard_at(runtime, peer, lane->member) - runtime->agenda.now;
    if (delay > 0)
        add_event(runtime, delay, EVENT_RESUME, lane, 0);
    return delay <= 0;
}

/* ---- A merged ring has too few rounds for a slow hop to hold back the far side by itself ---- */

static struct round_gate *gate_of(const struct lane *lane, uint64_t round)
{
    const struct instance *instance = lane->instance;
    return &instance->gates[(size_t)lane->course.channel * instance->schedule.merging.n_planned +
                            round];
}

static bool is_through(const struct lane *lane, const struct round_gate *gate)
{
    const struct schedule *schedule = &lane->instance->schedule;
    return gate->n_delivered == schedule->layout->n_members * schedule->n_slices;
}

static bool passes_gate(struct lane *lane)
{
    struct instance *instance = lane->instance;
    const struct merging *merging = &instance->schedule.merging;
    uint32_t round = (uint32_t)(lane->index >> instance->schedule.n_slices) - merging->first;
    struct round_gate *gate = round < merging->lead ? NULL : gate_of(lane, round - merging->lead);
    if (!gate || is_through(lane, gate)) {
        instance->n_merged_begun = (uint32_t)cw_max(instance->n_merged_begun, round + 1);
        return true;
    }
    lane->poster.next = gate->waiting;
    gate->waiting = &lane->poster;
    return false;
}

static void count_at_gate(struct runtime *runtime, struct lane *lane)
{
    struct round_gate *gate =
        gate_of(lane, lane->n_delivered++ / lane->instance->schedule.n_slices);
    gate->n_delivered++;
    if (is_through(lane, gate))
        for (struct poster *poster = gate->waiting; poster; poster = poster->next)
            add_event(runtime, 0, EVENT_RESUME, poster, 0);
}

/* ---- Steps ---- */

static uint32_t steps_of(const struct posting *posting)
{
    return posting->n_merged && !posting->in_turns ? posting->n_merged : 1;
}

/*
 * A lane moves on when its last message to a peer has room in the window. So that one stays apart,
 * the others that it shares the window with become one message, and all before them another.
 */
static void merge_sends(const struct runtime *runtime, const struct lane *lane,
                        const struct step *first, struct posting *posting)
{
    const struct schedule *schedule = &lane->instance->schedule;
    int64_t n_left = cw_min(schedule_sends_left(schedule, &lane->course, lane->index), UINT32_MAX);
    uint32_t window = conduit_window(&runtime->wiring.nccl, first->range.bytes);
    uint32_t count = (uint32_t)(n_left > window ? n_left - window : n_left - 1);
    if (count < 2)
        return;
    struct range last = schedule_step(schedule, &lane->course, lane->index + count - 1).range;
    posting->bytes = last.offset + last.bytes - first->range.offset;
    posting->n_merged = count;
    posting->n_spare = (uint8_t)(n_left > window ? 0 : count - 1);
}

static bool try_send(struct runtime *runtime, struct lane *lane, const struct step *step)
{
    struct instance *instance = lane->instance;
    struct member *peer = &instance->members[step->peer];
    if (runtime->agenda.now < instance->known_at && !knows_of_start(runtime, lane, peer))
        return false;
    if (step->n_turns && !passes_gate(lane))
        return false;
    if (step->peer != lane->last_peer) {
        struct address address = collective_address(instance->group, &lane->course, step->peer);
        lane->last_peer = step->peer;
        lane->poster.conduit = instance->is_transient ? conduit_for_one(runtime, address)
                                                      : conduit_to(runtime, address);
    }
    struct posting posting = { .poster = &lane->poster,
                               .target = &peer->lanes[step->peer_lane].poster,
                               .bytes = step->range.bytes,
                               .purpose = instance->purpose,
                               .in_turns = step->n_turns > 0,
                               .n_merged = step->n_turns };
    if (!lane->poster.conduit)
        return false;
    if (instance->schedule.merges_sends && conduit_is_plain(runtime, lane->poster.conduit))
        merge_sends(runtime, lane, step, &posting);
    if (!conduit_post(runtime, posting))
        return false;
    lane->index += steps_of(&posting) - 1;
    lane->n_open++;
    return true;
}

static void end_lane_if_due(struct runtime *runtime, const struct lane *lane)
{
    if (lane->at_end && !lane->n_open && --lane->member->n_lanes_left == 0)
        member_end(runtime, lane->member);
}

static void run_lane(struct runtime *runtime, struct poster *poster)
{
    struct lane *lane = (struct lane *)poster;
    const struct schedule *schedule = &lane->instance->schedule;
    for (;; lane->index++) {
        struct step step = schedule_step(schedule, &lane->course, lane->index);
        if (step.kind == STEP_END)
            break;
        if (step.kind == STEP_SEND
                ? !try_send(runtime, lane, &step)
                : step.kind != STEP_NONE && !try_receive(runtime, lane, step.peer))
            return;
    }
    lane->at_end = true;
    end_lane_if_due(runtime, lane);
}

static void keep_early(struct runtime *runtime, struct lane *lane, uint32_t peer, uint32_t count)
{
    struct arrivals **place = find_early(lane, peer);
    if (*place) {
        (*place)->count += count;
        return;
    }
    *place = take(runtime, &runtime->arrival_pool, sizeof **place);
    if (*place)
        **place = (struct arrivals){ .count = count, .peer = peer };
}

static void on_delivered(struct runtime *runtime, const struct posting *posting)
{
    struct lane *sender = (struct lane *)posting->poster,
                *receiver = (struct lane *)posting->target;
    bool is_awaited = receiver->awaited == sender->course.member;
    if (steps_of(posting) > is_awaited)
        keep_early(runtime, receiver, sender->course.member, steps_of(posting) - is_awaited);
    if (is_awaited) {
        receiver->awaited = NO_MEMBER;
        receiver->index++;
        run_lane(runtime, &receiver->poster);
    }
    if (posting->in_turns)
        count_at_gate(runtime, sender);
    sender->n_open--;
    end_lane_if_due(runtime, sender);
}

/* Longer bursts meet other marks than the real ones would, so a ring goes on hop by hop. */
static void on_queued(struct runtime *runtime, struct poster *poster)
{
    const struct lane *lane = (struct lane *)poster;
    struct instance *instance = lane->instance;
    struct merging *merging = &instance->schedule.merging;
    /* As members end, their ACKs stop unevenly. Slow motion makes queues of that. */
    if (lane->n_delivered / cw_max(instance->schedule.n_slices, 1) + 2 >= merging->n_planned)
        return;
    instance->group->has_met_queues = true;
    if (runtime->wiring.nccl.merges_calm_rings)
        merging_set_count(merging, instance->n_merged_begun);
    else
        lane->member->rank->job->outcome.merged_in_queues = true;
}

static const struct poster_ops lane_ops = { run_lane, on_delivered, on_queued };

void member_start_lanes(struct runtime *runtime, struct member *member)
{
    const struct schedule *schedule = &member->instance->schedule;
    uint32_t number = (uint32_t)(member - member->instance->members);
    member->lanes = memory_aligned(schedule->n_lanes * sizeof *member->lanes);
    if (!member->lanes) {
        run_out_of_memory(runtime);
        return;
    }
    member->n_lanes_left = schedule->n_lanes;
    for (uint32_t i = 0; i < schedule->n_lanes; i++) {
        member->lanes[i] = (struct lane){ .poster.ops = &lane_ops,
                                          .member = member,
                                          .instance = member->instance,
                                          .awaited = NO_MEMBER,
                                          .last_peer = NO_MEMBER,
                                          .course = schedule_course(schedule, number, i) };
        add_event(runtime, 0, EVENT_RESUME, &member->lanes[i], 0);
    }
    for (struct poster *poster = member->waiting; poster; poster = poster->next)
        add_event(runtime, 0, EVENT_RESUME, poster, 0);
}
