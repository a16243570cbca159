#include "run/lab_faults.h"

#include <string.h>

#include "sim/fault_list.h"

#define MAX_LAB_RATE INT64_C(100000000000)

static bool check_fault(const char *text, const struct fault *fault, struct cw_error *err)
{
    struct place place = { .file = text };
    if (fault->effect == FAULT_REHASH || fault->effect == FAULT_STORM)
        return fail_at(err, place, "a lab has only the faults of links and switches");
    if (fault->from || fault->to != CW_NEVER)
        return fail_at(err, place,
                       "a lab's fault begins now, and lasts until link-up or switch-up; leave out "
                       "`at` and `for`");
    if (!fault->silent && strcasestr(text, "silent"))
        return fail_at(err, place, "a lab's routes never hear of a fault; leave out `silent`");
    return fault->rate <= MAX_LAB_RATE || fail_at(err, place, "rate: give at most 100G");
}

static void change_end(const struct lab *lab, const struct fault *fault, uint32_t port,
                       struct lab_changes *changes)
{
    struct link_condition *condition = &changes->conditions[port];
    if (!changes->is_changed[port] || fault->effect == FAULT_REPAIR)
        *condition = lab_usual_condition(lab, port);
    changes->is_changed[port] = true;
    if (fault->effect == FAULT_SLOW)
        condition->rate = fault->rate;
    else if (fault->effect != FAULT_REPAIR)
        condition->loss = fault->effect == FAULT_DOWN ? 1 : fault->loss;
}

bool lab_add_fault(const struct lab *lab, const char *text, bool both_ways,
                   struct lab_changes *changes, struct cw_error *err)
{
    const struct topology *topology = lab->topology;
    struct fault fault;
    struct cable_walk walk = { 0 };
    if (!fault_parse(text, topology, &fault, err) || !check_fault(text, &fault, err))
        return false;
    for (const struct link_end *end; (end = fault_next_cable(topology, &fault, &walk));) {
        uint32_t port = (uint32_t)(end - topology->ports);
        change_end(lab, &fault, port, changes);
        if (both_ways)
            change_end(lab, &fault, topology_opposite(topology, port), changes);
    }
    return true;
}
