/* The simulated fabric: its nodes and ports, and the settings and schemes that they follow. */
#ifndef SIM_MODEL_MODEL_H
#define SIM_MODEL_MODEL_H

#include "sim/model/capture.h"
#include "sim/model/groups.h"
#include "sim/model/host.h"
#include "sim/model/memory_path.h"
#include "sim/model/switch.h"

struct role {
    const void *config;
    size_t sender_state_at; /* from the start of struct sender */
    struct cw_sender_ops sender;
    size_t receiver_state_at; /* from the end of struct receiver; 0 for the recovery */
    void (*on_telemetry)(const struct cw_self *self, const struct cw_arrival *arrival);
};

/* It changes only between windows, apart from what each node owns. */
struct model {
    struct sim_config config;
    unsigned n_classes;
    unsigned traits;
    uint32_t routes_epoch; /* grows when routes or hash seeds change */
    bool sends_cnps, marks_are_cnps, takes_reports;
    bool plain_acks; /* none is kept back, or edited by the recovery */
    struct connection_table connections;
    struct role roles[CW_N_ROLES];
    struct cw_receiver_ops at_receiver;
    struct cw_switch_ops in_switch; /* the load balancer's */
    struct cw_switch_ops cc_in_switch;

    const struct topology *topology;
    const struct routes *routes;
    struct hashing hashing;
    cw_time window;
    struct trail_table trails;

    struct host *hosts;           /* by ordinal */
    struct switch_node *switches; /* by ordinal */
    struct port *ports;           /* as `topology->ports` */
    struct cw_port_facts *port_facts;
    uint32_t *edge_of_host;
    char *reception_states; /* the recovery's for each host, `reception_size` apart */
    size_t reception_size;
    void *node_memory; /* the heads of their queues, and their counters */

    struct worker **workers;
    unsigned n_workers;

    struct intake *intakes; /* by ordinal; NULL if no host needs one */
    const struct memory_path *memory;
    struct cw_host_ops in_host; /* zero without a host control */
    const void *host_config;

    /* Of another rank's node there is only the struct, without a worker; its ports are zero. */
    struct ranks *ranks;     /* NULL in one process, as is the next */
    const uint16_t *rank_of; /* by node */
    unsigned rank;
    cw_time short_delay; /* as the blueprint's */

    struct group_table *groups; /* NULL without routing agents */
    struct capture *captures;   /* as `ports`; NULL unless those agents want them */
    cw_time capture_threshold;

    struct pinging *pinging; /* or NULL */
    struct tina *tina;       /* or NULL */
};

static inline bool model_is_switch(const struct model *model, uint32_t node)
{
    return model->topology->nodes[node].is_switch;
}

static inline bool model_holds(const struct model *model, uint32_t node)
{
    return !model->rank_of || model->rank_of[node] == model->rank;
}

static inline bool model_holds_port(const struct model *model, size_t port)
{
    return !model->rank_of || model_holds(model, topology_owner(model->topology, port));
}

static inline struct host *model_host(const struct model *model, uint32_t node)
{
    return &model->hosts[model->topology->nodes[node].ordinal];
}

static inline struct switch_node *model_switch(const struct model *model, uint32_t node)
{
    return &model->switches[model->topology->nodes[node].ordinal];
}

/* Rounds up to the start of a window. */
static inline cw_time on_grid(cw_time time, cw_time window)
{
    return time == CW_NEVER ? time : (time + window - 1) / window * window;
}

/* The PSN with these low bits that is nearest to another. */
static inline uint64_t widen_psn(uint32_t low_bits, uint64_t near)
{
    return near + (uint64_t)(int64_t)(int32_t)(low_bits - (uint32_t)near);
}

/* Consecutive ports that this rank holds. Start from zero. */
struct port_run {
    uint32_t first, end;
    uint32_t next_node;
};

/* Steps to the next run; false after the last. */
bool model_next_ports(const struct model *model, struct port_run *run);

struct blueprint;

/* The caller frees the model, also after a failure. */
bool model_build(struct model *model, const struct blueprint *blueprint, struct cw_error *err)
    CW_CHECKED;
/* Gives each node to workers[owners[node]]; `owners` is NULL if there is one. Starts the schemes.
 */
bool model_attach(struct model *model, struct worker **workers, unsigned n_workers,
                  const uint16_t *owners, struct cw_error *err) CW_CHECKED;
/* Makes all nodes use other routes or hash seeds. */
void model_set_forwarding(struct model *model, const struct routes *routes, struct hashing hashing);
void model_free(struct model *model);

#endif
