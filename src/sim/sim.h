/* The packet simulator, from outside: prepare a model, run a workload on it, read the result. */
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include "base/ranks.h"
#include "fabric/routes.h"
#include "scheme/registry.h"
#include "sim/config.h"
#include "sim/pings.h"
#include "sim/recording.h"
#include "workload/job/outcome.h"
#include "workload/workload.h"

#define MAX_THREADS 256

/* The id comes first, so that records can be sorted by it. */
struct flow_record {
    uint64_t id;
    int64_t bytes;
    cw_time start;
    cw_time fct; /* CW_NEVER if unfinished */
    cw_time ideal;
    uint32_t src, dst;
    /* What its connection did since the message before it ended. */
    uint32_t retransmits, timeouts, path_moves;
    uint16_t traffic_class;
    uint16_t is_barred; /* the tenants' rules drop its first packet, or the ACK */
};

/* One direction of a link, at its sending end. */
struct port_record {
    int64_t bytes;      /* on the wire, of all kinds */
    int64_t peak_queue; /* bytes of data */
    double mean_queue;
    int64_t marks;
    int64_t drops;  /* for want of buffer, and lost on the link */
    cw_time paused; /* summed over the classes */
};

/* A host of the host model that was sent data. */
struct host_record {
    int64_t node;
    int64_t bytes; /* that left its NIC's buffer, headers included */
    int64_t peak_buffer, drops;
    cw_time paused, throttled;
    double buffer_area;              /* bytes x picoseconds */
    double cpu_wanted, cpu_withheld; /* bytes of memory traffic */
};

enum sim_counter {
    COUNT_DATA_PACKET_HOPS,
    COUNT_DROPS, /* all of the next seven */
    COUNT_BUFFER_DROPS,
    COUNT_LINK_LOSSES,
    COUNT_UNROUTABLE,
    COUNT_WATCHDOG_DROPS,
    COUNT_SCHEME_DROPS,
    COUNT_HOST_DROPS,
    COUNT_DENIED,
    COUNT_RETRANSMITS,
    COUNT_NEEDLESS_RETRANSMITS,
    COUNT_TIMEOUTS,
    COUNT_NACKS,
    COUNT_OUT_OF_ORDER,
    COUNT_ECN_MARKS,
    COUNT_CNPS,
    COUNT_PFC_PAUSES,
    COUNT_PFC_RESUMES,
    COUNT_WATCHDOG_TRIPS,
    COUNT_PATH_MOVES,
    COUNT_SAME_PATH_MOVES,
    COUNT_FAILED_QPS,
    COUNT_TRIMS,
    COUNT_SWITCH_SUMS,
    COUNT_SLOT_COLLISIONS,
    COUNT_SUM_OVERFLOWS,
    COUNT_WRONG_SUMS,
    N_SIM_COUNTERS,
};

/* By enum sim_counter, then the end mark. */
extern const struct cw_counter sim_counters[];

enum sim_ending {
    END_WORKLOAD,
    END_UNTIL,
    END_STALLED,
    END_INTERRUPTED,
};

struct sim_result {
    enum sim_ending ending;
    bool is_approximate;      /* it comes from the fast mode */
    cw_time first_start, end; /* the span that utilisation and mean queues refer to */
    cw_time last_progress;    /* of the workload, to within a window */
    int64_t counters[N_SIM_COUNTERS];
    int64_t scheme_counters[CW_N_ALL_ROLES][CW_MAX_COUNTERS];
    struct port_record *ports;  /* as `topology->ports` */
    struct notes failed_checks; /* empty, unless the run contradicts itself */
    struct notes diagnosis;     /* if flows are left: who waits for what */
    struct timeline *timeline;  /* if the observer wanted it */
    struct job_outcomes jobs;
    struct host_record *hosts; /* NULL without the host model */
    size_t n_hosts;
    struct ping_record *pings; /* by five-tuple of `config->pings` */
    size_t n_pings;
    int64_t *summed;    /* by reduction: wire bytes of one stream that its PS has completed */
    float *tuner_model; /* with tuner.train=on, if there was anything to learn from */
    unsigned threads;
    int64_t windows; /* that were opened */
};

struct sim_progress {
    cw_time now;
    uint64_t flows_ended;
    int64_t bytes_delivered;
};

/* Calls come from any of the run's threads, but never two at once. */
struct sim_observer {
    /* Once for each flow that started. Unless the run is interrupted, for those left too, up to a
     * limit. */
    bool (*on_flow)(void *argument, const struct flow_record *record, struct cw_error *err);
    /* May be NULL. Comes every few milliseconds of work. False interrupts the run. */
    bool (*on_progress)(void *argument, const struct sim_progress *progress);
    void *argument;
    /* May be NULL. Gets the events of trace.flows and trace.links, in order of time. */
    bool (*on_trace)(void *argument, const struct trace_event *event, struct cw_error *err);
    bool wants_timeline;
};

/* All of it is borrowed, and outlives the simulator. */
struct sim_setup {
    const struct routes *routes;
    struct sim_config *config;  /* what is CW_AUTO and alike everywhere gets its value */
    struct scheme_set *schemes; /* chosen; they get configured */
    struct workload *workload;
    unsigned threads; /* 0: as many as pay off */
    /*
     * NULL in one process. Otherwise each rank has the same setup and an observer with the same
     * hooks, and only the first rank's result is whole.
     */
    struct ranks *ranks;
    /*
     * Bytes after each scheme's state in a connection; a multiple of 16. A write to them fails the
     * run's checks.
     */
    size_t state_guard;
};

struct sim;

/* Refuses a fabric that is too large for the memory at once, before its routes take time. */
bool sim_check_fabric_fits(const struct topology *topology, const struct ranks *ranks,
                           struct cw_error *err) CW_CHECKED;
/* Derives and checks the settings. Every refusal that does not depend on the run comes here. */
bool sim_new(const struct sim_setup *setup, struct sim **sim, struct notes *warnings,
             struct cw_error *err) CW_CHECKED;
const struct cw_network *sim_network(const struct sim *sim);
/* Once per simulator. The caller frees `result`, also after a failure. */
bool sim_run(struct sim *sim, const struct sim_observer *observer, struct sim_result *result,
             struct cw_error *err) CW_CHECKED;
/* After the run: warns of settings that it gave no chance to matter. */
void sim_note_unused(const struct sim *sim, const struct sim_result *result,
                     struct notes *warnings);
void sim_free(struct sim *sim);
void sim_result_free(struct sim_result *result);

#endif
