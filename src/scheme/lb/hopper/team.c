#include "scheme/lb/hopper/team.h"

#define MAX_PATHS 64
#define REPLAYED_ROUNDS 8

struct path_row {
    cw_time rtt, measured_at; /* `rtt` is 0 if nobody knows it */
    uint32_t n_assigned;
};

/* Rows are in the order of the profiled ports. */
struct team_table {
    cw_time reported_at;
    uint32_t newest_member; /* that has reported */
    uint32_t mover;         /* the congested member with most left to send, or 0 */
    uint64_t mover_packets;
    struct path_row rows[MAX_PATHS];
};

size_t team_table_size(const void *config)
{
    return ((const struct hopper_config *)config)->coordinate ? sizeof(struct team_table) : 0;
}

static uint32_t count_paths(const struct cw_qp *qp)
{
    return (uint32_t)cw_min(qp->n_profiled_ports, MAX_PATHS);
}

static void note_rtt(struct path_row *row, cw_time rtt, cw_time measured_at)
{
    if (measured_at > row->measured_at) {
        row->rtt = rtt;
        row->measured_at = measured_at;
    }
}

static void note_own_result(struct path_row *row, const struct probe_cache *cache, int entry)
{
    if (entry != NO_ENTRY && cache->states[entry] == ENTRY_MEASURED)
        note_rtt(row, cache->rtts[entry], cache->times[entry]);
}

void team_report(const struct cw_self *self, const struct cw_qp *qp, void *untyped)
{
    const struct hopper *flow = self->state;
    struct team_table *table = untyped;
    uint16_t assigned = flow->phase == PHASE_HOLDING ? flow->next_port : qp->port;
    table->reported_at = self->now;
    table->newest_member = qp->team_member;
    for (uint32_t path = 0; path < count_paths(qp); path++) {
        uint16_t port = qp->profiled_ports[path];
        table->rows[path].n_assigned += port == assigned;
        if (port == qp->port)
            note_rtt(&table->rows[path], flow->last_rtt, flow->extra->sampled_at);
        note_own_result(&table->rows[path], &flow->cache, cache_find(&flow->cache, port));
    }
    bool is_congested = flow->avg > flow->th_cong && flow->phase != PHASE_HOLDING;
    if (is_congested && qp->posted - qp->acked > table->mover_packets) {
        table->mover = qp->team_member;
        table->mover_packets = qp->posted - qp->acked;
    }
}

/* Members that are too new for the table chose by this same rule, so their choices are replayed. */
void team_choose_first_port(struct cw_qp *qp)
{
    const struct team_table *table = qp->team_table;
    uint32_t n_paths = count_paths(qp), n_assigned[MAX_PATHS], best = 0;
    if (n_paths < 2)
        return;
    for (uint32_t path = 0; path < n_paths; path++)
        n_assigned[path] = table->rows[path].n_assigned;
    uint32_t n_unseen = (qp->team_member - table->newest_member - 1) % (REPLAYED_ROUNDS * n_paths);
    for (uint32_t i = 0; i <= n_unseen; i++) {
        best = 0;
        for (uint32_t path = 1; path < n_paths; path++)
            best = n_assigned[path] < n_assigned[best] ? path : best;
        n_assigned[best]++;
    }
    qp->port = qp->profiled_ports[best];
}

/* A table from before its last move does not give it another turn. */
bool team_gives_turn(const struct cw_self *self, const struct cw_qp *qp)
{
    const struct team_table *table = qp->team_table;
    const struct hopper *flow = self->state;
    return table->mover == qp->team_member && table->reported_at > flow->extra->moved_at;
}

/* cost = RTT + B/2 x the queue pairs on the path */
bool team_find_candidate(const struct cw_self *self, const struct cw_qp *qp)
{
    const struct team_table *table = qp->team_table;
    struct hopper *flow = self->state;
    cw_time oldest = self->now - flow->ttl;
    flow->extra->next_cost = CW_NEVER;
    for (uint32_t path = 0; path < count_paths(qp); path++) {
        uint16_t port = qp->profiled_ports[path];
        int entry = cache_find(&flow->cache, port);
        struct path_row row = table->rows[path];
        note_own_result(&row, &flow->cache, entry);
        cw_time cost = row.rtt + flow->base_rtt / 2 * row.n_assigned;
        if (port == qp->port || !row.rtt || row.measured_at < oldest ||
            cost >= flow->extra->next_cost ||
            (entry != NO_ENTRY && cache_is(&flow->cache, entry, ENTRY_UNUSABLE, oldest)))
            continue;
        flow->next_port = port;
        flow->next_rtt = row.rtt;
        flow->extra->next_cost = cost;
    }
    return flow->extra->next_cost != CW_NEVER;
}
