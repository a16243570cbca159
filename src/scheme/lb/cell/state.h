/*
 * What the parts of the cell fabric share.
 *
 * A stream is the traffic of one class from one leaf to one host. Its ingress end is a virtual
 * output queue (struct voq) and its egress end a struct source. The two exchange only running
 * totals, so any message makes good the loss of those before it.
 */
#ifndef SCHEME_LB_CELL_STATE_H
#define SCHEME_LB_CELL_STATE_H

#include "base/timers.h"
#include "closwork/switch.h"

struct cell_config {
    int64_t size, header, credit, control_bytes, retries;
    double speedup;
    cw_time latency, window, queue, retry, credit_timeout, reassembly_timeout;

    cw_time added_rtt;
    int64_t full_packet;
    uint32_t n_nodes, n_edges, n_classes;
};

enum cell_counter {
    CELLS,
    REQUESTS,
    GRANTS,
    REPEATED_REQUESTS,
    EXPIRED_CREDITS,
    INCOMPLETE_PACKETS,
    LATE_CELLS,
    FLUSHED_PACKETS,
    PEAK_VOQ,
    PEAK_REASSEMBLY,
};

extern const struct cw_param cell_params[];
extern const struct cw_counter cell_counters[];
bool cell_configure(void *config, const struct cw_network *network, struct cw_error *err);

/* The tags of a cell. Its packet's record in reassembly has the source in place of the credit. */
enum {
    TAG_SEQUENCE,
    TAG_PACKET_BYTES,
    TAG_CREDIT, /* low bits of the total that the ingress has no more use for */
    TAG_SOURCE = TAG_CREDIT,
};

/* A control packet has a total in its first two tags, and one of these in the last. */
enum message {
    MESSAGE_REQUEST,
    MESSAGE_REPEATED_REQUEST,
    MESSAGE_GRANT,
};

#define TAG_MESSAGE 2

static inline int64_t wide_tag(const struct cw_packet *packet)
{
    return (int64_t)((uint64_t)packet->tag[1] << 32 | packet->tag[0]);
}

static inline void set_wide_tag(struct cw_packet *packet, int64_t value)
{
    packet->tag[0] = (uint32_t)value;
    packet->tag[1] = (uint32_t)((uint64_t)value >> 32);
}

struct voq {
    struct cw_hold packets;
    int64_t asked, granted, used; /* bytes of credit; a packet may overdraw it */
    uint32_t next_sequence;
    uint32_t sender; /* the host to which grants are addressed */
    uint16_t unanswered;
    bool watched, heard;
};

struct source {
    int64_t asked, granted;
    int64_t settled; /* credit that came back as cells, or expired */
    struct source *next_waiting;
    uint32_t next_sequence;
    uint32_t sender;
};

/* The credit scheduler of one host's port. */
struct outlet {
    struct timer timer;
    struct source *first_waiting, *last_waiting;
    cw_time free_at;
    int64_t outstanding; /* granted and not settled */
    int64_t reassembling;
    uint32_t host;
};

#define BUCKETS_PER_OUTLET 64

/* A switch without hosts has only `turns`. */
struct cell_switch {
    uint32_t *turns;         /* of the round robin, by destination leaf */
    struct voq *voqs;        /* by host, then class */
    uint16_t *outlet_of;     /* by host; from 1, and 0 until it has traffic */
    struct outlet *outlets;  /* with a source for each leaf and class */
    struct source *sources;  /* by outlet, then leaf, then class */
    struct cw_hold *buckets; /* a hash table of the packets in reassembly */
    uint32_t n_outlets, n_buckets;
    struct timers grant_timers;

    cw_time gap_wait, gap_wait_grew_at;

    /* No delay of these ever shrinks, so each is in order of the times in its packets' wide tags.
     */
    struct cw_hold retry_alarms, credit_alarms, gap_alarms, delay_line;
};

/* The arguments of the hook that is running. */
struct visit {
    const struct cell_config *config;
    struct cell_switch *state;
    struct cw_switch *sw;
    int64_t *counters;
    cw_time now;
};

static inline bool is_local(const struct visit *at, uint32_t host)
{
    return at->sw->edge_of_host[host] == at->sw->edge;
}

static inline void hold_for(const struct visit *at, struct cw_hold *line, struct cw_packet packet,
                            cw_time delay)
{
    set_wide_tag(&packet, at->now + delay);
    cw_switch_hold(at->sw, line, &packet, false);
}

static inline cw_time first_due(const struct cw_hold *line)
{
    return line->head ? wide_tag(cw_hold_peek(line)) : CW_NEVER;
}

static inline uint32_t sources_per_outlet(const struct cell_config *config)
{
    return config->n_edges * config->n_classes;
}

static inline struct outlet *outlet_of_source(const struct visit *at, const struct source *source)
{
    return &at->state
                ->outlets[(size_t)(source - at->state->sources) / sources_per_outlet(at->config)];
}

/* cell.c */
/* The next link in turn towards a host. */
int cell_next_link(const struct visit *at, uint32_t host, struct cw_next_hops hops);
/* Sends a packet's addresses and class, with a message, to the leaf of its `dst`: maybe this one.
 */
void cell_tell(const struct visit *at, struct cw_packet address, enum message message,
               int64_t total);

/* ingress.c */
void ingress_take_packet(const struct visit *at, const struct cw_packet *packet);
void ingress_take_grant(const struct visit *at, const struct cw_packet *grant);
void ingress_on_timer(const struct visit *at);

/* credits.c */
struct source *credits_source_of(const struct visit *at, const struct cw_packet *packet);
void credits_take_request(const struct visit *at, const struct cw_packet *request);
void credits_take_cell(const struct visit *at, struct source *source, const struct cw_packet *cell);
void credits_on_timer(const struct visit *at);

/* reassembly.c */
void reassembly_take_cell(const struct visit *at, struct source *source,
                          const struct cw_packet *cell);
void reassembly_on_timer(const struct visit *at);

#endif
