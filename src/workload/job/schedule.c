#include "workload/job/schedule.h"

#include <math.h>

#include "workload/job/steps.h"

#define RING_CHUNK (INT64_C(1) << 20)
#define TREE_CHUNK (INT64_C(512) << 10)
#define LEAST_PER_CHANNEL (INT64_C(32) << 10)
#define LEAST_SLICE_SHARE 32 /* of a chunk */
#define PEERS_AT_ONCE 16
/*
 * Up to four neighbours send to a tree's inner node at once. With no congestion control it reaches
 * three quarters of the line rate, and a third to a half once those bursts are marked.
 */
#define TREE_EFFICIENCY 0.5

static uint32_t log2_down(uint32_t n)
{
    return 31 - (uint32_t)__builtin_clz(n);
}

static struct range piece_of(const struct schedule *schedule, uint32_t block, uint64_t piece)
{
    struct range whole = part_of(schedule->blocks, 0, block);
    return part_of(schedule->pieces[block < schedule->blocks.n_longer], whole.offset, piece);
}

static struct range channel_piece(const struct schedule *schedule, const struct course *course,
                                  uint32_t block, uint64_t chunk)
{
    return piece_of(schedule, block, course->channel * schedule->n_chunks + chunk);
}

/* ---- The steps ---- */

/*
 * A loop takes one or two slices of every block round the ring. At each hop a member receives a
 * slice and passes it on; the first hop only sends and one after the last only receives.
 */
static struct step ring_step(const struct schedule *schedule, const struct course *course,
                             uint64_t index)
{
    uint32_t n = schedule->layout->n_members, n_slices = schedule->n_slices;
    uint64_t per_loop = UINT64_C(2) * n_slices * (schedule->n_hops + 1);
    uint64_t loop = index < per_loop ? 0 : index / per_loop;
    uint32_t within = (uint32_t)(index - loop * per_loop), hop = within >> n_slices;
    uint64_t chunk = loop * n_slices + (within / 2 & (n_slices - 1));
    bool sends = within % 2, gathers = schedule->collective == ALL_GATHER;
    if (chunk >= schedule->n_chunks)
        return END;
    if (hop == (sends ? schedule->n_hops : 0))
        return NONE;

    uint32_t origin = course->position + 2 * n - hop - !gathers;
    while (origin >= n)
        origin -= n;
    struct range range = channel_piece(schedule, course, course->ring[origin], chunk);
    if (sends)
        return (struct step){ STEP_SEND, course->only_peer, course->lane, range, 0 };
    return (struct step){ !gathers && hop < n ? STEP_ADD : STEP_COPY, course->previous, 0, range,
                          0 };
}

/* A broadcast follows the ring from the root, and a reduce to it. */
static struct step chain_step(const struct schedule *schedule, const struct course *course,
                              uint64_t index)
{
    if (index / 2 >= schedule->n_chunks)
        return END;
    bool reduces = schedule->collective == REDUCE;
    struct range range = channel_piece(schedule, course, 0, index / 2);
    if (index % 2)
        return (reduces ? course->member : course->only_peer) == schedule->root
                   ? NONE
                   : (struct step){ STEP_SEND, course->only_peer, course->lane, range, 0 };
    return (reduces ? course->previous : course->member) == schedule->root
               ? NONE
               : (struct step){ reduces ? STEP_ADD : STEP_COPY, course->previous, 0, range, 0 };
}

/* A channel has a lane up and a lane down. The root turns the data round in its lane up. */
static struct step tree_step(const struct schedule *schedule, const struct course *course,
                             uint64_t index)
{
    const struct tree_links *tree = &course->tree;
    bool goes_up = course->lane < schedule->n_channels, is_root = tree->parent == NO_MEMBER;
    uint32_t n_receives = goes_up ? course->n_children : 1;
    uint32_t per_chunk = course->n_children + (is_root ? course->n_children : 1);
    uint64_t chunk = index / per_chunk, slot = index % per_chunk;
    if (chunk >= schedule->n_chunks || (is_root && !goes_up))
        return END;
    bool sends = slot >= n_receives, with_parent = sends ? goes_up && !is_root : !goes_up;
    uint32_t peer = with_parent ? tree->parent : tree->children[sends ? slot - n_receives : slot];
    enum step_kind receive = goes_up ? STEP_ADD : STEP_COPY;
    return (struct step){ sends ? STEP_SEND : receive, peer,
                          course->channel + (with_parent ? 0 : schedule->n_channels),
                          channel_piece(schedule, course, 0, chunk), 0 };
}

/* The part of `range` that a place keeps after so many halvings. */
static struct range kept_half(struct range range, uint32_t place, uint32_t n_halvings)
{
    for (uint32_t i = 0; i < n_halvings; i++)
        range = part_of(cut_evenly(range.bytes, 2), range.offset, place >> i & 1);
    return range;
}

/*
 * Places below the highest power of two halve and then double, nearest partners first. Each place
 * beyond it gives its buffer to one of those in a phase before, and gets the sum in a phase after.
 */
static struct step halving_step(const struct schedule *schedule, const struct course *course,
                                uint64_t index)
{
    const struct group_layout *layout = schedule->layout;
    uint32_t levels = log2_down(layout->n_members), core = UINT32_C(1) << levels;
    uint32_t place = layout->place_of[course->member];
    uint64_t phase = index / schedule->n_chunks / 2, chunk = index % schedule->n_chunks;
    if (phase > 2 * levels + 1)
        return END;
    bool sends = index / schedule->n_chunks % 2 == 0, reduces = phase <= levels;
    uint32_t depth = (uint32_t)(reduces ? phase : 2 * levels + 1 - phase);
    uint32_t partner = place ^ (depth ? UINT32_C(1) << (depth - 1) : core);
    bool takes_part = depth ? place < core : (place >= core) == (sends == reduces);
    if (!takes_part || partner >= layout->n_members)
        return NONE;

    struct range own =
        part_of(cut_evenly(schedule->bytes, schedule->n_channels), 0, course->channel);
    struct range half = kept_half(own, sends == reduces ? partner : place, depth);
    uint64_t n_messages = (uint64_t)cw_max(divide_up(half.bytes, schedule->chunk), 1);
    if (chunk >= n_messages)
        return NONE;
    enum step_kind receive = reduces ? STEP_ADD : STEP_COPY;
    return (struct step){ sends ? STEP_SEND : receive, layout->by_server[partner], course->lane,
                          part_of(cut_evenly(half.bytes, n_messages), half.offset, chunk), 0 };
}

/* The lanes share out the distances. In a round, a lane sends that far ahead, then receives. */
static struct step direct_step(const struct schedule *schedule, const struct course *course,
                               uint64_t index)
{
    uint32_t n = schedule->layout->n_members, member = course->member;
    uint64_t round = index / schedule->n_chunks / 2, chunk = index % schedule->n_chunks;
    bool sends = index / schedule->n_chunks % 2 == 0, gathers = schedule->collective == GATHER;
    uint64_t distance = 1 + course->lane + round * schedule->n_lanes;
    if (schedule->collective != ALL_TO_ALL && member != schedule->root) {
        distance = (gathers ? schedule->root + n - member : member + n - schedule->root) % n;
        if (round || (distance - 1) % schedule->n_lanes != course->lane)
            return END;
    }
    if (distance >= n)
        return END;
    uint32_t peer = (uint32_t)((sends ? member + distance : member + n - distance) % n);
    uint32_t from = sends ? member : peer, to = sends ? peer : member;
    if (schedule->collective != ALL_TO_ALL && (gathers ? to : from) != schedule->root)
        return NONE;
    return (struct step){ sends ? STEP_SEND : STEP_COPY, peer, course->lane,
                          piece_of(schedule, gathers ? from : to, chunk), 0 };
}

static struct step neighbour_step(const struct schedule *schedule, const struct course *course,
                                  uint64_t index)
{
    uint32_t n = schedule->layout->n_members;
    if (index >= 2 * schedule->n_chunks)
        return END;
    struct range range = channel_piece(schedule, course, 0, index % schedule->n_chunks);
    if (index < schedule->n_chunks)
        return (struct step){ STEP_SEND, (course->member + 1) % n, course->lane, range, 0 };
    return (struct step){ STEP_COPY, (course->member + n - 1) % n, 0, range, 0 };
}

/* Dissemination: each round doubles the number of members that one has heard from. */
static struct step barrier_step(const struct schedule *schedule, const struct course *course,
                                uint64_t index)
{
    uint32_t n = schedule->layout->n_members, distance = UINT32_C(1) << index / 2;
    if (distance >= n)
        return END;
    if (index % 2)
        return (struct step){ .kind = STEP_ADD, .peer = (course->member + n - distance) % n };
    return (struct step){ .kind = STEP_SEND, .peer = (course->member + distance) % n };
}

static struct step no_step(const struct schedule *schedule, const struct course *course,
                           uint64_t index)
{
    (void)schedule, (void)course, (void)index;
    return END;
}

/* ---- Choosing ---- */

/* A ring's slices hide each other's latency, so it is bound by that or by its rate, not by both. */
static bool tree_is_faster(const struct group_layout *layout,
                           const struct schedule_request *request)
{
    if (layout->n_servers == 1 || layout->n_members == 2)
        return false;
    double n = layout->n_members, servers = layout->n_servers;
    double fabric = (double)request->fabric_latency, nvlink = (double)request->nvlink_latency;
    double once = (double)request->bytes * 8 * (double)CW_SECOND /
                  ((double)request->nic_rate * layout->widest);
    double round = servers * (double)request->ring_latency + (n - servers) * nvlink;
    double ring = 2 * fmax(round, once * (n - 1) / n);
    double tree =
        2 * ((log2_down(layout->n_servers - 1) + 1) * fabric + (layout->widest - 1) * nvlink) +
        (layout->n_servers == 2 ? 1 : 2) * once / TREE_EFFICIENCY;
    return tree < ring;
}

static void cut_buffer(struct schedule *schedule, const struct nccl_config *nccl, uint32_t n_blocks,
                       int64_t default_chunk)
{
    schedule->chunk = nccl->chunk == CW_AUTO ? default_chunk : nccl->chunk;
    int64_t part = divide_up(divide_up(schedule->bytes, n_blocks), schedule->n_channels);
    schedule->n_chunks = (uint64_t)cw_max(divide_up(part, schedule->chunk), 1);
    if (schedule->step == ring_step) {
        schedule->n_slices = part > schedule->chunk / LEAST_SLICE_SHARE ? 2 : 1;
        schedule->n_chunks += schedule->n_chunks % schedule->n_slices;
    }
    schedule->blocks = cut_evenly(schedule->bytes, n_blocks);
    for (int longer = 0; longer < 2; longer++)
        schedule->pieces[longer] =
            cut_evenly(schedule->blocks.bytes + longer, schedule->n_channels * schedule->n_chunks);
}

/* As in NCCL, chunks shrink until there are enough of them to fill the tree's pipeline. */
static int64_t tree_chunk(const struct schedule *schedule)
{
    const struct group_layout *layout = schedule->layout;
    int64_t depth = layout->widest - 1 + log2_down(layout->n_servers);
    int64_t part = schedule->bytes / schedule->n_channels, chunk = TREE_CHUNK;
    while (chunk > TREE_CHUNK / 4 && part / chunk < 8 * depth)
        chunk /= 2;
    while (chunk > TREE_CHUNK / 8 && part / chunk < 4 * depth)
        chunk /= 2;
    while (chunk > TREE_CHUNK / 16 && part / chunk < depth)
        chunk /= 2;
    return chunk;
}

static void plan_ring(struct schedule *schedule, const struct nccl_config *nccl)
{
    uint32_t n = schedule->layout->n_members;
    schedule->step = ring_step;
    schedule->n_hops = (schedule->collective == ALL_REDUCE ? 2 : 1) * (n - 1);
    cut_buffer(schedule, nccl, n, RING_CHUNK);
}

static void plan_all_reduce(struct schedule *schedule, const struct nccl_config *nccl,
                            const struct schedule_request *request)
{
    schedule->algorithm = nccl->algorithm;
    if (nccl->algorithm == ALGORITHM_AUTO)
        schedule->algorithm =
            tree_is_faster(schedule->layout, request) ? ALGORITHM_TREE : ALGORITHM_RING;
    if (schedule->algorithm == ALGORITHM_RING) {
        plan_ring(schedule, nccl);
    } else if (schedule->algorithm == ALGORITHM_TINA) {
        schedule->step = no_step; /* the members send each other nothing */
    } else if (schedule->algorithm == ALGORITHM_TREE) {
        schedule->step = tree_step;
        schedule->n_lanes *= 2;
        cut_buffer(schedule, nccl, 1, tree_chunk(schedule));
    } else {
        schedule->step = halving_step;
        cut_buffer(schedule, nccl, 1, RING_CHUNK);
    }
}

static void plan_direct(struct schedule *schedule, const struct nccl_config *nccl, bool unchunked)
{
    uint32_t n = schedule->layout->n_members;
    struct nccl_config whole = { .chunk = schedule->bytes + 1 };
    schedule->step = direct_step;
    schedule->n_channels = 1;
    schedule->n_lanes =
        (uint32_t)cw_min(nccl->channels == CW_AUTO ? PEERS_AT_ONCE : nccl->channels, n - 1);
    cut_buffer(schedule, unchunked ? &whole : nccl, n, DIRECT_CHUNK);
}

struct schedule schedule_of(const struct group_layout *layout, const struct nccl_config *nccl,
                            const struct schedule_request *request)
{
    uint32_t most = most_channels(nccl->channels, layout->widest);
    uint32_t n_channels = (uint32_t)cw_max(cw_min(request->bytes / LEAST_PER_CHANNEL, most), 1);
    struct schedule schedule = { .layout = layout,
                                 .collective = request->collective,
                                 .root = request->root,
                                 .n_channels = n_channels,
                                 .n_lanes = n_channels,
                                 .bytes = request->bytes };
    enum collective_kind kind = request->collective;
    if (layout->n_members == 1 || kind == BARRIER) {
        schedule.step = layout->n_members == 1 ? no_step : barrier_step;
        schedule.n_channels = schedule.n_lanes = 1;
    } else if (kind == ALL_REDUCE) {
        plan_all_reduce(&schedule, nccl, request);
    } else if (kind == ALL_GATHER || kind == REDUCE_SCATTER) {
        plan_ring(&schedule, nccl);
    } else if (kind == BROADCAST || kind == REDUCE) {
        schedule.step = chain_step;
        cut_buffer(&schedule, nccl, 1, TREE_CHUNK);
    } else if (kind == SEND_RECEIVE) {
        schedule.step = neighbour_step;
        cut_buffer(&schedule, nccl, 1, DIRECT_CHUNK);
    } else {
        plan_direct(&schedule, nccl, request->unchunked);
    }
    if (nccl->merged_rounds && schedule.step == ring_step && !request->keeps_hops)
        merge_ring(&schedule, nccl->merged_rounds, request);
    schedule.merges_sends = nccl->merged_rounds && schedule.n_chunks > 2 &&
                            (schedule.step == direct_step || schedule.step == halving_step ||
                             schedule.step == neighbour_step);
    return schedule;
}

struct course schedule_course(const struct schedule *schedule, uint32_t member, uint32_t lane)
{
    const struct group_layout *layout = schedule->layout;
    struct course course = { .member = member,
                             .lane = lane,
                             .channel = lane % schedule->n_channels,
                             .only_peer = NO_MEMBER };
    if (schedule->step == tree_step) {
        course.tree = layout_tree(layout, course.channel, member);
        for (int i = 0; i < MAX_CHILDREN; i++)
            if (course.tree.children[i] != NO_MEMBER)
                course.tree.children[course.n_children++] = course.tree.children[i];
    } else if (schedule->n_hops || schedule->step == chain_step) {
        uint32_t n = layout->n_members;
        course.ring = layout_ring(layout, course.channel);
        course.position = layout_ring_position(layout, course.channel, member);
        course.previous = course.ring[(course.position + n - 1) % n];
        course.only_peer = course.ring[(course.position + 1) % n];
    }
    return course;
}

/* Such steps come in phases of `n_chunks`. Sends fill one or, in a halving, just its start. */
int64_t schedule_sends_left(const struct schedule *schedule, const struct course *course,
                            uint64_t index)
{
    uint64_t least = 1, most = schedule->n_chunks - index % schedule->n_chunks;
    for (uint64_t count = most; least < most; count = (least + most + 1) / 2) {
        if (schedule_step(schedule, course, index + count - 1).kind == STEP_SEND)
            least = count;
        else
            most = count - 1;
    }
    return (int64_t)least;
}

struct even_load schedule_even_load(const struct schedule *schedule)
{
    int64_t n_peers = schedule->layout->n_members - 1, message = schedule->pieces[0].bytes;
    if (schedule->step == ring_step)
        return (struct even_load){ schedule->n_hops * schedule->bytes, message,
                                   schedule->n_chunks / schedule->n_slices * schedule->n_hops };
    if (schedule->collective == ALL_TO_ALL && n_peers)
        return (struct even_load){ n_peers * schedule->bytes, message,
                                   (uint64_t)divide_up(n_peers, schedule->n_lanes) };
    return (struct even_load){ 0 };
}

static int64_t channel_bytes(const struct schedule *schedule, const struct course *course,
                             uint32_t block)
{
    struct range last = channel_piece(schedule, course, block, schedule->n_chunks - 1);
    return last.offset + last.bytes - channel_piece(schedule, course, block, 0).offset;
}

/* The hops go through all blocks once or twice, but stop one or two short of that. */
bool schedule_ring_load(const struct schedule *schedule, const struct course *course,
                        struct lane_load *load)
{
    if (!schedule->n_hops)
        return false;
    uint32_t n = schedule->layout->n_members, n_laps = schedule->n_hops / (n - 1);
    int64_t n_longer = schedule->blocks.n_longer;
    *load = (struct lane_load){
        .bytes = n_laps * (n_longer * channel_bytes(schedule, course, 0) +
                           (n - n_longer) * channel_bytes(schedule, course, n - 1)),
        .n_messages = (int64_t)schedule->n_chunks * schedule->n_hops,
        .largest = channel_piece(schedule, course, 0, 0).bytes,
    };
    for (uint32_t hop = schedule->n_hops; hop < n_laps * n; hop++) {
        uint32_t origin = course->position + 2 * n - hop - (schedule->collective != ALL_GATHER);
        load->bytes -= channel_bytes(schedule, course, course->ring[origin % n]);
    }
    return true;
}
