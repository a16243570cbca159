/* The cases that every scheme must pass, whether built in or from a plug-in. */
#ifndef RUN_CONFORMANCE_H
#define RUN_CONFORMANCE_H

#include "run/scenario.h"

#define N_CONFORMANCE_CASES 12

enum case_outcome {
    CASE_PASSED,
    CASE_SKIPPED, /* the scheme refused that network */
    CASE_FAILED,
};

struct case_report {
    const char *name, *demand;
    enum case_outcome outcome;
    struct cw_error why; /* unless it passed */
};

struct conformance {
    struct case_report cases[N_CONFORMANCE_CASES];
    size_t counts[CASE_FAILED + 1]; /* by outcome */
};

/*
 * `base` holds the scheme's plug-in and any settings; each case lays its own over them. False if
 * `base` is refused, so that nothing could be checked.
 */
bool conformance_check(const struct scenario *base, const struct cw_scheme *scheme,
                       struct conformance *report, struct cw_error *err) CW_CHECKED;

/* No case failed, and the scheme did not refuse all that simulate. */
bool conformance_passed(const struct conformance *report);

#endif
