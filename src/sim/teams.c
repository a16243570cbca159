#include "sim/teams.h"

#include <stdlib.h>
#include <string.h>

struct teammate {
    struct teammate *next;
    struct sender *sender;
    uint32_t generation;
    uint16_t ports[];
};

struct team {
    struct team *next;
    struct teammate *first, *last;
    uint32_t n_joined;
    _Alignas(CACHE_LINE) char tables[]; /* the one that is seen, then the one on its way */
};

static size_t table_size(const struct model *model)
{
    const struct role *lb = &model->roles[CW_ROLE_LB];
    size_t size = lb->sender.team_table_size ? lb->sender.team_table_size(lb->config) : 0;
    return size_rounded_up(size, CACHE_LINE);
}

/* By the links between the edge switches, which all members share, in an order of the team's own.
 */
static uint64_t rank_of_path(const struct model *model, struct five_tuple tuple, uint64_t salt)
{
    uint32_t path[MAX_PATH_LINKS];
    uint32_t n_links = hash_path(model->routes, model->hashing, tuple, path, MAX_PATH_LINKS);
    for (uint32_t i = 1; i + 1 < n_links && i < MAX_PATH_LINKS; i++)
        salt = cw_mix64(salt + path[i]);
    return salt;
}

static void sort_ports(const struct model *model, struct teammate *mate, uint32_t src,
                       uint64_t salt)
{
    struct sender *sender = mate->sender;
    uint64_t ranks[MAX_PROFILED_PORTS];
    for (uint32_t i = 0; i < sender->qp.n_profiled_ports; i++) {
        uint16_t port = sender->qp.profiled_ports[i];
        uint64_t rank =
            rank_of_path(model, (struct five_tuple){ src, sender->dst, port, sender->dport }, salt);
        uint32_t at = i;
        for (; at && ranks[at - 1] > rank; at--) {
            ranks[at] = ranks[at - 1];
            mate->ports[at] = mate->ports[at - 1];
        }
        ranks[at] = rank;
        mate->ports[at] = port;
    }
    sender->qp.profiled_ports = mate->ports;
}

static struct team *find_team(struct teams *teams, uint64_t edges, uint32_t collective, size_t size)
{
    struct team *team = map_find(&teams->by_key, edges, collective);
    if (team)
        return team;
    team = array_aligned(1, sizeof *team + 2 * size);
    if (!team || !map_add(&teams->by_key, edges, collective, team)) {
        free(team);
        return NULL;
    }
    team->next = teams->first;
    teams->first = team;
    return team;
}

bool teams_join(struct teams *teams, const struct model *model, struct connection *connection,
                uint32_t collective)
{
    size_t size = table_size(model);
    if (!size)
        return true;
    struct sender *sender = sender_of(&model->connections, connection);
    uint64_t edges =
        (uint64_t)model->edge_of_host[connection->src] << 32 | model->edge_of_host[connection->dst];
    struct team *team = find_team(teams, edges, collective, size);
    struct teammate *mate =
        team ? malloc(sizeof *mate + sender->qp.n_profiled_ports * sizeof *mate->ports) : NULL;
    if (!mate)
        return false;
    *mate = (struct teammate){ .sender = sender, .generation = sender->generation };
    *(team->first ? &team->last->next : &team->first) = mate;
    team->last = mate;
    sender->qp.team_table = team->tables;
    sender->qp.team_member = ++team->n_joined;
    sort_ports(model, mate, connection->src,
               cw_mix64(cw_mix64(edges + (uint64_t)model->config.seed) + collective));
    return true;
}

static void gather_reports(struct team *team, const struct model *model, size_t size, cw_time now)
{
    const struct role *lb = &model->roles[CW_ROLE_LB];
    memcpy(team->tables, team->tables + size, size);
    memset(team->tables + size, 0, size);
    for (struct teammate **place = &team->first; *place;) {
        struct teammate *mate = *place;
        struct sender *sender = mate->sender;
        if (sender->closed || sender->generation != mate->generation) {
            *place = mate->next;
            free(mate);
            continue;
        }
        struct cw_self self = { .config = lb->config,
                                .state = (char *)sender + lb->sender_state_at,
                                .now = now };
        if (sender->started && lb->sender.on_report)
            lb->sender.on_report(&self, &sender->qp, team->tables + size);
        team->last = mate;
        place = &mate->next;
    }
}

/* Nothing has changed since the last window, so of the periods since then only two matter. */
void teams_catch_up(struct teams *teams, const struct model *model, cw_time base_rtt, cw_time now)
{
    cw_time period = on_grid(cw_max(base_rtt, model->config.signal_delay), model->window);
    cw_time last = now - now % period;
    for (cw_time time = cw_max(teams->reported_at + period, last - period); time <= last;
         time += period)
        for (struct team *team = teams->first; team; team = team->next)
            gather_reports(team, model, table_size(model), time);
    teams->reported_at = last;
}

void teams_free(struct teams *teams)
{
    for (struct team *team = teams->first; team; team = team->next)
        while (team->first) {
            struct teammate *mate = team->first;
            team->first = mate->next;
            free(mate);
        }
    map_free(&teams->by_key, free);
}
