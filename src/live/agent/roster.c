/* From a share of a plan to duties and sockets, or to the reason why it cannot be sent. */
#include <errno.h>
#include <glob.h>
#include <ifaddrs.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/array.h"
#include "base/strings.h"
#include "fabric/hash.h"
#include "live/agent/agent.h"

/* A quarter of what a socket holds under Linux's default limit. */
#define PACKETS_PER_TICK 128

bool find_local_addresses(struct local_addresses *local, struct cw_error *err)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return cw_fail(err, "cannot list this host's addresses: %s", strerror(errno));
    bool ok = true;
    for (const struct ifaddrs *at = all; ok && at; at = at->ifa_next) {
        ok = ARRAY_RESERVE(local->items, local->capacity, local->count + 1);
        if (ok)
            local->items[local->count++] = endpoint_of(at->ifa_addr);
    }
    freeifaddrs(all);
    return ok || fail_no_memory(err);
}

bool is_local(const struct local_addresses *local, struct endpoint endpoint)
{
    endpoint = endpoint_with_port(endpoint, 0);
    for (size_t i = 0; i < local->count; i++)
        if (endpoint_equals(&local->items[i], &endpoint))
            return true;
    return false;
}

static int compare_id(const void *id, const void *duty)
{
    return compare_uint32(id, &((const struct duty *)duty)->task.id);
}

struct duty *roster_find(const struct roster *roster, uint32_t id)
{
    if (!roster->n_duties)
        return NULL;
    return bsearch(&id, roster->duties, roster->n_duties, sizeof *roster->duties, compare_id);
}

/* ---- Refusals ---- */

static bool has_roce_device(void)
{
    glob_t files = { 0 };
    bool found = false;
    glob("/sys/class/infiniband/*/ports/*/link_layer", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc && !found; i++) {
        char layer[16];
        read_first_line(files.gl_pathv[i], layer, sizeof layer);
        found = strcmp(layer, "Ethernet") == 0;
    }
    globfree(&files);
    return found;
}

static bool sends(const struct assignment *task)
{
    return task->is_sender || !task->is_one_way;
}

static bool check_share(const struct agent_config *config, const struct share *share,
                        struct cw_error *err)
{
    bool uses_roce_port = false;
    int64_t n_sending = 0;
    for (const struct assignment *task = share->items; task < share->items + share->count; task++) {
        uses_roce_port |= task->dport == ROCE_PORT;
        n_sending += sends(task);
        if (sends(task) && !has_route(&task->own, &task->peer))
            return cw_fail(err, "probe %" PRIu32 " cannot go from %s to its peer %s: %s", task->id,
                           endpoint_format(&task->own).text, endpoint_format(&task->peer).text,
                           strerror(errno));
    }
    if (uses_roce_port && has_roce_device())
        return cw_fail(err, "this host's RDMA NIC keeps UDP port 4791 for itself; plan with "
                            "--set dport=4792, or any other free port");
    int64_t rate = (n_sending * NS_PER_SECOND - 1) / in_ns(config->interval) + 1;
    return rate <= config->max_rate ||
           cw_fail(err,
                   "this host's share takes %" PRId64 " packets a second, and max_rate is %" PRId64
                   "; raise that or the interval, or plan with max_per_host",
                   rate, config->max_rate);
}

/* ---- Sockets ---- */

static struct agent_socket *find_socket(const struct roster *roster, const struct endpoint *local)
{
    for (size_t i = 0; i < roster->n_sockets; i++)
        if (endpoint_equals(&roster->sockets[i].local, local))
            return &roster->sockets[i];
    return NULL;
}

/* One that `old` has is shared with it. NULL on failure. */
static struct agent_socket *need_socket(struct roster *roster, const struct roster *old,
                                        struct endpoint local, struct cw_error *err)
{
    struct agent_socket *own = find_socket(roster, &local), *earlier = find_socket(old, &local);
    if (own)
        return own;
    own = &roster->sockets[roster->n_sockets];
    *own = earlier ? *earlier : (struct agent_socket){ .local = local, .fd = stamped_open(&local) };
    own->listens = false;
    if (own->fd >= 0) {
        roster->n_sockets++;
        return own;
    }
    cw_fail(err, "the plan needs UDP %s: %s; %s", endpoint_format(&local).text, strerror(errno),
            errno == EMFILE ? "raise the limit on open files"
                            : "free that port, or plan with another dport or --seed");
    return NULL;
}

static bool open_sockets(struct roster *roster, const struct roster *old, struct duty *duty,
                         struct cw_error *err)
{
    const struct assignment *task = &duty->task;
    struct endpoint inbox = endpoint_with_port(task->own, task->dport);
    struct agent_socket *socket;
    if (sends(task)) {
        if (!(socket = need_socket(roster, old, task->own, err)))
            return false;
        duty->sender = (size_t)(socket - roster->sockets);
    }
    if (task->is_sender && task->is_one_way)
        return true;
    if ((socket = need_socket(roster, old, inbox, err)))
        socket->listens = true;
    return socket;
}

/* ---- Changing over ---- */

static bool is_same_task(const struct assignment *a, const struct assignment *b)
{
    return a->is_sender == b->is_sender && a->is_one_way == b->is_one_way && a->dscp == b->dscp &&
           a->dport == b->dport && endpoint_equals(&a->own, &b->own) &&
           endpoint_equals(&a->peer, &b->peer);
}

/* One that the agent has shares its ring with the new. */
static bool make_duty(const struct agent *agent, const struct assignment *task, struct duty *duty,
                      struct cw_error *err)
{
    const struct duty *earlier = roster_find(&agent->roster, task->id);
    int64_t interval = in_ns(agent->config.interval);
    int64_t longest_flight = in_ns(agent->config.timeout) + 2 * AGENT_BACKLOG_NS;
    if (earlier && is_same_task(&earlier->task, task)) {
        *duty = *earlier;
        return true;
    }
    *duty = (struct duty){ .task = *task, .last_timed.held_ns = NOT_HELD };
    if (getrandom(&duty->session, sizeof duty->session, 0) != sizeof duty->session)
        return cw_fail(err, "the kernel gives no random numbers: %s", strerror(errno));
    return !task->is_sender || task->is_one_way ||
           flights_init(&duty->flights, (uint32_t)(longest_flight / interval + 2)) ||
           fail_no_memory(err);
}

/* Leaves what `kept` shares with it. */
static void free_roster(struct roster *roster, const struct roster *kept)
{
    for (size_t i = 0; i < roster->n_duties; i++) {
        const struct duty *heir = roster_find(kept, roster->duties[i].task.id);
        if (!heir || heir->flights.ring != roster->duties[i].flights.ring)
            free(roster->duties[i].flights.ring);
    }
    for (size_t i = 0; i < roster->n_sockets; i++)
        if (!find_socket(kept, &roster->sockets[i].local))
            close(roster->sockets[i].fd);
    free(roster->duties);
    free(roster->sockets);
}

/* What the agent's own probes leave of max_rate goes to the others' in equal parts. */
static int64_t answer_spacing(const struct agent_config *config, const struct share *share)
{
    double rate = (double)config->max_rate;
    int64_t n_answered = 0;
    for (size_t i = 0; i < share->count; i++) {
        if (share->items[i].is_sender)
            rate -= (double)CW_SECOND / (double)config->interval;
        else
            n_answered += sends(&share->items[i]);
    }
    return n_answered ? (int64_t)((double)(n_answered * NS_PER_SECOND) / rate) : 0;
}

bool agent_load(struct agent *agent, const struct share *share, struct cw_error *err)
{
    if (!check_share(&agent->config, share, err))
        return false;
    int64_t tick_ns =
        PACKETS_PER_TICK * in_ns(agent->config.interval) / cw_max((int64_t)share->count, 1);
    struct roster next = { .tick_ns = cw_min(tick_ns, LONGEST_TICK_NS),
                           .duties = calloc(share->count + 1, sizeof *next.duties),
                           .sockets = calloc(2 * share->count + 1, sizeof *next.sockets),
                           .answer_spacing = answer_spacing(&agent->config, share) };
    bool ok = next.duties && next.sockets;
    if (!ok)
        fail_no_memory(err);
    for (size_t i = 0; ok && i < share->count; i++) {
        struct duty *duty = &next.duties[next.n_duties++];
        ok = make_duty(agent, &share->items[i], duty, err) &&
             open_sockets(&next, &agent->roster, duty, err);
    }
    if (!ok) {
        free_roster(&next, &agent->roster);
        return false;
    }
    free_roster(&agent->roster, &next);
    agent->roster = next;
    return true;
}

void agent_free(struct agent *agent)
{
    free_roster(&agent->roster, &(struct roster){ 0 });
}
