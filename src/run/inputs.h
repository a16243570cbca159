/* The fabric and the workload that a scenario names, generated or read. */
#ifndef RUN_INPUTS_H
#define RUN_INPUTS_H

#include "fabric/routes.h"
#include "format/results.h"
#include "plan/aggregate/problem.h"
#include "run/scenario.h"
#include "sim/config.h"
#include "workload/job/runtime.h"

struct inputs;
struct size_distribution;

/* Jobs that come from the caller and not from the scenario. */
struct job_source {
    /* Fills an empty list. The fabric and the settings of `inputs` are loaded. */
    bool (*make)(void *argument, const struct inputs *inputs, struct job_list *jobs,
                 struct cw_error *err);
    void *argument;
    /* NULL, or gives their reductions trees in the planner's stead. */
    bool (*give_trees)(void *argument, struct reductions *reductions, struct cw_error *err);
};

/* Start from zero and do not move it. The caller frees it, also after a failure. */
struct inputs {
    struct settings settings; /* resolved */
    struct run_config run;
    struct sim_config sim;
    struct nccl_config nccl;
    struct agg_config aggregation; /* its adder_params */
    struct tina_config tina;
    struct topology topology;
    struct routes routes;
    struct hash_model hash_model; /* in use if `sim.hash_model` points to it */
    struct tenants tenants;       /* likewise, by `sim.tenants` */
    struct workload *workload;
    float *tuner_model;          /* that `sim` points to, or NULL */
    struct job_facts *job_facts; /* by job */
    size_t only_job;             /* from 1: the other jobs keep their hosts but do nothing */
    size_t only_tenant;          /* from 1: the others' flows are not sent */

    struct settings sources; /* topology, and flows or traffic, with absolute paths */
    struct settings files;   /* all that were read, the scenario's too, as values */
    struct notes *warnings;
    struct ranks *ranks; /* the scenario's */
};

/* Everything but the workload. `warnings` may be NULL; it is kept for the next call. */
bool inputs_load_fabric(struct inputs *inputs, const struct scenario *scenario,
                        struct notes *warnings, struct cw_error *err) CW_CHECKED;
/* Its first half: the settings and the topology, without routes. */
bool inputs_load_topology(struct inputs *inputs, const struct scenario *scenario,
                          struct notes *warnings, struct cw_error *err) CW_CHECKED;
/* Its second half. */
bool inputs_load_routes(struct inputs *inputs, struct cw_error *err) CW_CHECKED;
/* Each call starts the workload afresh. */
bool inputs_load_workload(struct inputs *inputs, struct cw_error *err) CW_CHECKED;
/* Adds the jobs that the scenario describes, if any. The caller frees them, also after a failure.
 */
bool inputs_make_jobs(struct inputs *inputs, struct job_list *jobs, struct cw_error *err)
    CW_CHECKED;
/* Makes these jobs the workload. It takes them over, also on failure. `source` may be NULL. */
bool inputs_take_jobs(struct inputs *inputs, struct job_list *jobs, const struct job_source *source,
                      struct cw_error *err) CW_CHECKED;
/* With the workload that is loaded. */
struct sim_setup inputs_sim_setup(struct inputs *inputs, struct scheme_set *schemes);
void inputs_free(struct inputs *inputs);

/* For the loaders of further files. This one records that the key's file is an input. */
bool note_source_file(struct inputs *inputs, const char *key, const char *path,
                      struct cw_error *err) CW_CHECKED;
/* Of a file that a SPEC names. */
bool inputs_read_sizes(struct inputs *inputs, const char *path, struct size_distribution *sizes,
                       struct cw_error *err) CW_CHECKED;
/* A reader names its file. For one that is missing, the place that asked for it matters too. */
bool fail_reading(const struct inputs *inputs, const char *key, const char *path,
                  struct cw_error *err);

#endif
