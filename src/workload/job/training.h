/* One iteration of training, as a program for each stage of the pipeline. */
#ifndef WORKLOAD_JOB_TRAINING_H
#define WORKLOAD_JOB_TRAINING_H

#include "workload/job/job.h"
#include "workload/job/training_model.h"

/* Fills a new job of model_ranks() ranks, numbered with TP fastest, then DP, then PP. */
bool training_build(const struct training_model *model, struct job *job, struct cw_error *err)
    CW_CHECKED;

#endif
