/* From the faults of a run to the conditions of a lab's links. */
#ifndef RUN_LAB_FAULTS_H
#define RUN_LAB_FAULTS_H

#include "run/lab.h"

/* By index into `topology->ports`: what that end is to send like. Zero is no change. */
struct lab_changes {
    bool is_changed[2 * MAX_LAB_LINKS];
    struct link_condition conditions[2 * MAX_LAB_LINKS];
};

/* Adds the fault that a SPEC describes. Without `both_ways`, only its first node's ends change. */
bool lab_add_fault(const struct lab *lab, const char *text, bool both_ways,
                   struct lab_changes *changes, struct cw_error *err) CW_CHECKED;

#endif
