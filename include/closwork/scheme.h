/*
 * The scheme interface: load balancers, congestion controls and loss recoveries.
 *
 * A scheme is told facts and returns decisions. It has no clock, no I/O and no globals, and it
 * never allocates: it declares the size of its state, and gets it zeroed. Each piece of state
 * belongs to one sender, receiver, switch or controller. A hook may be NULL, except that a recovery
 * needs on_send() and on_data() or on_packet(), and a scheme that sets its timer needs on_timer().
 */
#ifndef CLOSWORK_SCHEME_H
#define CLOSWORK_SCHEME_H

#include "closwork/fluid.h"
#include "closwork/packet.h"
#include "closwork/param.h"

/*
 * A plug-in keeps loading for as long as CW_SCHEME_ABI stays the same. Until it is raised:
 * - the plain members of cw_scheme, its groups of hooks, cw_param and cw_counter grow only at their
 *   ends, and zero in a new member means what its absence did;
 * - so do the structures that hooks get one of by pointer: cw_network, cw_self, cw_qp, cw_ack,
 *   cw_probe_reply, cw_notice, cw_arrival, cw_reception, cw_switch, cw_controller, cw_report,
 *   cw_router, cw_host and cw_tuned_port;
 * - there may be new groups of hooks, functions and constants, and more roles and counters;
 * - every other structure, and every function and constant, stays as it is.
 * A release that adds any of this raises CW_SCHEME_REVISION, and earlier ones refuse its plug-ins.
 */
#define CW_SCHEME_ABI 1
#define CW_SCHEME_REVISION 1

#define CW_MAX_COUNTERS 16
#define CW_MAX_PROBES 8
#define CW_FIRST_PORT 49152
#define CW_N_PORTS 16384

enum cw_role {
    CW_ROLE_LB,
    CW_ROLE_CC,
    CW_ROLE_RECOVERY,
    CW_N_ROLES, /* every connection has those; a run may do without the rest */
    CW_ROLE_HOST = CW_N_ROLES,
    CW_ROLE_TUNER,
    CW_N_ALL_ROLES,
};

enum cw_trait {
    CW_NEEDS_ECN = 1 << 0,          /* refused if switches do not mark */
    CW_NEEDS_CNP = 1 << 1,          /* receivers turn marks into CNPs */
    CW_NEEDS_ANY_ORDER = 1 << 2,    /* refused with a receiver that discards early packets */
    CW_MOVES_FLOWS = 1 << 3,        /* the sender changes path now and then, which may reorder */
    CW_SPREADS = 1 << 4,            /* one flow uses many paths at once */
    CW_KEEPS_EARLY = 1 << 5,        /* a recovery that stores packets beyond a gap */
    CW_STEERS_IN_SWITCHES = 1 << 6, /* a five-tuple does not tell the path */
    CW_RESTORES_ORDER = 1 << 7,     /* whatever paths they took, packets reach the host in order */
    CW_CUTS_PACKETS = 1 << 8,       /* pieces may cross the fabric sooner than a whole packet */
    CW_NEEDS_TELEMETRY = 1 << 9,    /* it may set CW_FLAG_TELEMETRY in on_send() and on_probe() */
    CW_NEEDS_ECHO = 1 << 10,        /* with that: replies carry the records back to the sender */
    CW_SETS_WINDOW = 1 << 11,       /* its `window` takes the place of the NIC's setting */
    CW_REPACES = 1 << 12,           /* a new rate also moves the time of the packet that waits */
    CW_READS_QUEUES = 1 << 13,      /* a congestion control that needs data to wait at ports */
    CW_TAKES_TRIMS = 1 << 14,       /* a recovery that resends what a CW_FLAG_TRIMMED NACK names */
    CW_NEEDS_HOST_DELAY = 1 << 15,  /* with the host model, every ACK tells its `host_delay` */
};

/* What an operator knows before a run. Defaults are derived from it. */
struct cw_network {
    cw_time base_rtt;  /* the longest unloaded round trip of a full packet */
    int64_t line_rate; /* of the fastest NIC */
    int64_t bdp;       /* bytes */
    int64_t payload, header;
    uint32_t n_hosts;
    uint32_t n_edges;       /* switches with hosts */
    uint32_t max_links;     /* on a shortest path between hosts */
    bool multi_homed;       /* some host is on several switches */
    bool lossless;          /* PFC is on and no link loses packets */
    bool reordering_marks;  /* compat: a reply to a packet beyond a gap counts as marked */
    unsigned traits;        /* of all the schemes in the run */
    bool ecn;               /* switches mark packets */
    uint32_t n_nodes;       /* hosts and switches: cw_packet.src and .dst are below it */
    uint32_t n_classes;     /* in use: cw_packet.traffic_class is below it */
    cw_time signal_delay;   /* the least that a report or an order takes */
    int64_t record_bytes;   /* of one cw_hop on the wire */
    cw_time added_rtt;      /* by a load balancer: it is in `base_rtt` here, but not in a cw_qp's */
    int64_t trim_queue;     /* bytes at which a switch port trims packets; 0 if none does */
    bool switches_tag_acks; /* so their tags are not free for on_reply() */
    int64_t ack_lag;        /* packets that may arrive while a coalesced ACK waits */
    /* 0 without the host model: a host's links together, and its PCIe credit in bytes. */
    int64_t host_rate, host_credits;
};

/* The first argument of every hook. */
struct cw_self {
    const void *config;
    void *state;
    int64_t *counters; /* in the order of the scheme's table; add, or raise a CW_COUNTER_PEAK */
    /*
     * Set it to get on_timer(); CW_NEVER cancels. It is NULL where the hooks have no on_timer(): in
     * routing agents, tuners, a congestion control's side in a switch, and a receiver's on_data(),
     * on_telemetry() and on_reply().
     */
    cw_time *timer;
    cw_time now;
    /*
     * In a sender: shared by the connections from this host to one edge switch, for the whole run.
     * NULL if peer_state_size() is absent or 0.
     */
    void *peer_state;
};

/* ---- Senders ---- */

struct cw_signal;

struct cw_probe {
    cw_time delay; /* before it leaves */
    int64_t bytes; /* payload; more than a packet's goes as a train, answered at its end */
    uint16_t port;
};

struct cw_probe_list {
    struct cw_probe items[CW_MAX_PROBES];
    uint32_t count;
};

/* The sending end of a connection. Packet sequence numbers (PSNs) count packets from 0. */
struct cw_qp {
    /* Facts, kept by the NIC. */
    uint64_t acked;    /* all PSNs below are acknowledged */
    uint64_t sent;     /* one past the highest PSN ever sent */
    uint64_t posted;   /* one past the last PSN of the messages so far */
    cw_time last_send; /* of the newest data packet */
    cw_time base_rtt;  /* unloaded, of a full packet to this destination */
    int64_t line_rate;

    /* The recovery's decisions. */
    uint64_t next;     /* the PSN to send next */
    uint64_t limit;    /* no PSN from here on may go; starts unlimited */
    int64_t in_flight; /* packets believed to be in the network */
    cw_time timeout;   /* from the latest send or progress; the NIC backs it off */

    /* The congestion control's. */
    int64_t rate;   /* starts at the line rate */
    int64_t window; /* wait while this much payload is in flight; starts at the NIC's setting */

    /* The load balancer's. */
    cw_time hold_until; /* send no data before */
    uint16_t port;      /* UDP source port */

    struct cw_random random;      /* the load balancer's stream */
    struct cw_probe_list *probes; /* see cw_send_probe() */

    /* If wants_profile(): a source port for each distinct path, found once, before the run. */
    const uint16_t *profiled_ports;
    uint32_t n_profiled_ports;
    int64_t path_rate; /* of the slowest link on the fastest path; 0 if unknown */

    /* See team_table_size(). NULL and 0 for a connection that is in no team. */
    const void *team_table;
    uint32_t team_member; /* from 1, in the order in which the members were set up */
    bool unmanaged;       /* its job wants controllers to leave it alone */

    /* Packets given up for lost so far, modulo 2^32, if the recovery judges them one by one. */
    uint32_t lost;
};

struct cw_ack {
    uint64_t psn;              /* of the packet answered */
    uint64_t newly_acked;      /* packets by which `acked` has just grown */
    uint64_t cumulative;       /* as carried; below `acked` if this ACK was overtaken */
    cw_time sent_at, rtt;      /* of the packet answered */
    uint16_t port;             /* its source port */
    uint8_t flags;             /* enum cw_packet_flag */
    uint32_t n_hops;           /* with CW_NEEDS_ECHO: the telemetry of the packet answered */
    const struct cw_hop *hops; /* in the order of its path; valid during the call */
    uint8_t n_links;           /* that the ACK crossed, modulo 256 */
    const uint32_t *tag;       /* its three tags; valid during the call */
    cw_time host_delay;        /* in the receiver's NIC, if the ACK tells it; not part of `rtt` */
};

struct cw_probe_reply {
    cw_time sent_at, rtt;
    uint16_t port;
    bool marked;
    uint32_t n_hops; /* as in an ACK */
    const struct cw_hop *hops;
};

/* What a congestion control in a switch tells a sender: see cw_switch_notify(). */
struct cw_notice {
    cw_time sent_at; /* of the packet that caused it */
    uint32_t values[2];
};

struct cw_sender_ops {
    size_t (*state_size)(const void *config);
    /* The connection opens. */
    void (*on_start)(const struct cw_self *self, struct cw_qp *qp);
    /* A message was posted; `posted` includes it. */
    void (*on_message)(const struct cw_self *self, struct cw_qp *qp, int64_t bytes);
    /*
     * PSN `next` is about to leave, on `port` as the hooks leave it. The order is load balancer,
     * congestion control, recovery, which advances `next`. Then the NIC updates its facts.
     */
    void (*on_send)(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet);
    /* An ACK or NACK came and `acked` includes it. The order is the reverse. */
    void (*on_ack)(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack);
    void (*on_cnp)(const struct cw_self *self, struct cw_qp *qp);
    void (*on_probe_reply)(const struct cw_self *self, struct cw_qp *qp,
                           const struct cw_probe_reply *reply);
    /* `timeout` passed with packets unacknowledged. The recovery must make something sendable. */
    void (*on_timeout)(const struct cw_self *self, struct cw_qp *qp);
    /* `*self->timer` came, and is CW_NEVER again. */
    void (*on_timer)(const struct cw_self *self, struct cw_qp *qp);

    size_t (*peer_state_size)(const void *config);
    bool (*wants_profile)(const void *config);
    /* A packet of a probe was made, whichever scheme asked for it. It may edit flags and tags. */
    void (*on_probe)(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet);

    /*
     * Of a load balancer. The connections of one collective between two edge switches are a team.
     * Once a base RTT each member in turn adds its report to a zeroed table, and one RTT later that
     * is their `team_table`. Their profiled ports are in the same order of paths. on_report() may
     * change nothing but the table; its `self` has only `config`, `state` and `now`.
     */
    size_t (*team_table_size)(const void *config);
    void (*on_report)(const struct cw_self *self, const struct cw_qp *qp, void *table);

    /* From the scheme's controller. */
    void (*on_order)(const struct cw_self *self, struct cw_qp *qp, const struct cw_signal *order);
    /* The connection has finished or failed. One that outlasts the run gets no call. */
    void (*on_close)(const struct cw_self *self, struct cw_qp *qp);

    /* Of a congestion control, from its own side in a switch. */
    void (*on_notice)(const struct cw_self *self, struct cw_qp *qp, const struct cw_notice *notice);
};

/* Asks for a probe in the connection's data class. False if this hook has asked for too many. */
static inline bool cw_send_probe(struct cw_qp *qp, struct cw_probe probe)
{
    if (qp->probes->count == CW_MAX_PROBES)
        return false;
    qp->probes->items[qp->probes->count++] = probe;
    return true;
}

static inline uint16_t cw_random_port(struct cw_random *random)
{
    return (uint16_t)(CW_FIRST_PORT + cw_random_below(random, CW_N_PORTS));
}

/* ---- Receivers ---- */

enum cw_reply {
    CW_REPLY_NONE,
    CW_REPLY_LATER, /* may be coalesced with later ones */
    CW_REPLY_NOW,
};

struct cw_verdict {
    bool accepted;  /* its payload is new, and was placed */
    bool duplicate; /* its payload had been placed before */
    uint8_t reply;  /* enum cw_reply */
    uint8_t flags;  /* to add to the ACK: CW_FLAG_NACK, CW_FLAG_SELECTIVE, CW_FLAG_MARKED */
};

/* Data or a probe that came with telemetry. Valid during the call. */
struct cw_arrival {
    const struct cw_packet *packet; /* at the size at which it was sent */
    const struct cw_hop *hops;      /* in the order of its path */
    uint32_t n_hops;
};

enum cw_nack {
    CW_NACK_NONE,
    CW_NACK_MISSING, /* it has not come */
    CW_NACK_EVICTED, /* it was accepted, and is now given up; `bytes` must be its own */
};

/* The receiving end of a connection, for a recovery with on_packet(). */
struct cw_reception {
    uint64_t expected; /* the first PSN not yet placed; the recovery advances it */
    void *host_state;  /* shared by the connections into this host, for the whole run */
    /* Set these to send a NACK in answer to a data packet of any of those connections. */
    enum cw_nack nack;
    struct cw_packet nacked;
};

struct cw_receiver_ops {
    size_t (*state_size)(const void *config);
    /* Data came. The recovery advances `*expected`, the first PSN not yet placed. */
    struct cw_verdict (*on_data)(const struct cw_self *self, uint64_t *expected, uint64_t psn);
    /* For any role. It comes before on_data(), also for a duplicate. */
    void (*on_telemetry)(const struct cw_self *self, const struct cw_arrival *arrival);
    /*
     * Of a recovery: an ACK is about to leave, and it may set its flags and tags. `cause` is the
     * packet that just came, or NULL if the ACK was kept back. The NACK of a trim does not pass
     * here.
     */
    void (*on_reply)(const struct cw_self *self, uint64_t expected, const struct cw_packet *cause,
                     struct cw_packet *ack);

    /*
     * In place of on_data(), for a recovery whose receivers share something or need a timer. Its
     * ACKs are never coalesced. Its state never moves, so the host's may point to it until
     * on_close(), which can send nothing.
     */
    struct cw_verdict (*on_packet)(const struct cw_self *self, struct cw_reception *reception,
                                   const struct cw_packet *packet, uint64_t psn);
    size_t (*host_state_size)(const void *config);
    void (*on_timer)(const struct cw_self *self, struct cw_reception *reception);
    void (*on_close)(const struct cw_self *self, struct cw_reception *reception);
};

/* ---- Switches: see closwork/switch.h ---- */

struct cw_switch;
struct cw_next_hops;

/*
 * A load balancer and a congestion control can both run in a switch, each with its own state. The
 * second has state_size(), on_start(), `kinds` and on_enqueue(), and no timer.
 */
struct cw_switch_ops {
    size_t (*state_size)(const void *config, const struct cw_switch *sw);
    void (*on_start)(const struct cw_self *self, struct cw_switch *sw);
    /*
     * A packet of a kind in `kinds` came, and `hops` are the live ports on shortest paths to its
     * destination (at least one). Returns a port (not its place in `hops`), CW_BY_HASH or CW_TAKEN.
     * It may edit the packet.
     */
    int (*on_packet)(const struct cw_self *self, struct cw_switch *sw, struct cw_packet *packet,
                     const struct cw_next_hops *hops);
    void (*on_timer)(const struct cw_self *self, struct cw_switch *sw);
    unsigned kinds; /* a bit for each, as in 1 << CW_PACKET_DATA; other packets go by the hash */
    /* What it adds to an unloaded round trip. The other roles size their windows to cover it. */
    cw_time (*added_rtt)(const void *config);
    /* From the scheme's controller. To do more than change its state, it sets the timer to now. */
    void (*on_order)(const struct cw_self *self, const struct cw_switch *sw,
                     const struct cw_signal *order);
    /*
     * Of a congestion control: a packet of a kind in `kinds` is about to join the queue of `port`,
     * or be dropped there. Packets that schemes send come here too. It may edit the flags.
     */
    void (*on_enqueue)(const struct cw_self *self, struct cw_switch *sw, struct cw_packet *packet,
                       uint32_t port);
};

/* ---- Controllers: see closwork/controller.h ---- */

struct cw_controller;
struct cw_report;

/* A controller's state grows with the traffic, so it may allocate. False means out of memory. */
struct cw_controller_ops {
    size_t (*state_size)(const void *config);
    bool (*on_start)(const struct cw_self *self, struct cw_controller *controller);
    bool (*on_report)(const struct cw_self *self, struct cw_controller *controller,
                      const struct cw_report *report);
    /* It comes before the reports of the same time, and never keeps a run going. */
    bool (*on_timer)(const struct cw_self *self, struct cw_controller *controller);
    /* Frees what the hooks allocated. The state may still be all zero. */
    void (*release)(void *state);
    bool (*wants_oracle)(const void *config);
};

/* ---- Routing agents: see closwork/router.h ---- */

struct cw_router;
struct cw_router_timing;
struct cw_port_sample;
struct cw_weighted_path;

/* All or none. Their `self` has no timer, and its pointers stay the same throughout the run. */
struct cw_router_ops {
    void (*timing)(const void *config, struct cw_router_timing *timing);
    size_t (*state_size)(const void *config, const struct cw_router *router);
    void (*on_start)(const struct cw_self *self, const struct cw_router *router);
    /* At the start and when routes change. Ports that face hosts mean that the subnet is here. */
    void (*on_route)(const struct cw_self *self, uint32_t destination,
                     const struct cw_next_hops *hops);
    /* By port. False promises that the same samples again would change nothing. */
    bool (*on_samples)(const struct cw_self *self, const struct cw_port_sample *samples);
    void (*on_advertisement)(const struct cw_self *self, uint32_t destination, uint32_t port,
                             float value);
    /* Asked once a period, and after other advertisements or routes came. NaN for none. */
    float (*advertise)(const struct cw_self *self, uint32_t destination);
    /* Time to set the weights. False promises that another update would change nothing. */
    bool (*on_update)(const struct cw_self *self, uint32_t destination);
    /* Read after on_route() and on_update(). */
    void (*path)(const struct cw_self *self, uint32_t destination, uint32_t port,
                 struct cw_weighted_path *path);
};

/* ---- Host controls: see closwork/host.h ---- */

struct cw_host;

struct cw_host_ops {
    size_t (*state_size)(const void *config);
    /*
     * Data or a probe leaves the NIC's buffer, as its connection's last packet did at `previous`
     * (0 if there was none). The hook may mark it.
     */
    void (*on_packet)(const struct cw_self *self, struct cw_host *host, struct cw_packet *packet,
                      cw_time previous);
    void (*on_timer)(const struct cw_self *self, struct cw_host *host);
};

/* ---- Tuners: see closwork/tuner.h ---- */

struct cw_tuned_port;
struct cw_model_shape;

struct cw_tuner_ops {
    size_t (*state_size)(const void *config);
    size_t (*port_state_size)(const void *config);
    /* Before its first on_interval(). `model` is NULL unless one was loaded. */
    void (*on_start)(const struct cw_self *self, struct cw_random *random, const float *model);
    /* Before the run, for the first thresholds. There is no `self->state` yet. */
    void (*on_port_start)(const struct cw_self *self, struct cw_tuned_port *port);
    /* An interval has ended. Of those in which the port stays idle, only the first is told. */
    void (*on_interval)(const struct cw_self *self, struct cw_tuned_port *port);
    /* Both or neither. save() writes as many values as the shape says. */
    void (*model_shape)(const void *config, struct cw_model_shape *shape);
    void (*save)(const struct cw_self *self, float *model);
};

/* ---- The table ---- */

enum cw_counter_type {
    CW_COUNTER_SUM,
    CW_COUNTER_PEAK,
    CW_COUNTER_TIME, /* a sum of cw_time */
};

struct cw_counter {
    const char *name; /* NULL ends a table */
    enum cw_counter_type type;
    const char *help;
};

/* ECN thresholds, in base round trips of a port's rate. */
struct cw_marking {
    double kmin, kmax, pmax;
};

struct cw_scheme {
    uint32_t abi; /* CW_SCHEME_ABI */
    const char *name;
    enum cw_role role;
    unsigned traits;
    const char *summary;     /* one line */
    const char *description; /* the mechanism, its source, and which parts are our own */

    const struct cw_param *params;
    size_t config_size;
    /* Derives what is CW_AUTO and checks the parameters against each other and the network. */
    bool (*configure)(void *config, const struct cw_network *network, struct cw_error *err);

    const struct cw_counter *counters;
    /* Shown if the first counter stays 0: why the scheme never had cause to act. */
    const char *idle_reason;

    /* Of a congestion control: what ecn.kmin, ecn.kmax and ecn.pmax mean by auto, unless zero. */
    struct cw_marking marking;

    /*
     * Of a congestion control: what fills the other two roles when it is chosen, unless NULL. A
     * table that shares its name is a part of it, with its `config` and no parameters or
     * configure(). Any other is a scheme by itself, which a plug-in lists too.
     */
    const struct cw_scheme *own_lb, *own_recovery;

    /* The groups of hooks. Plain members go above, and CW_LAYOUT lists each group. */
    struct cw_sender_ops sender;
    struct cw_receiver_ops receiver;
    struct cw_switch_ops in_switch;
    struct cw_controller_ops controller; /* of a load balancer */
    struct cw_router_ops router;         /* likewise */
    struct cw_host_ops in_host;          /* of a host control */
    struct cw_tuner_ops tuner;
    struct cw_fluid fluid; /* what it is in the fast mode */
};

#endif
