/*
 * ECMP, except that a mishap strikes in the middle of its run. The environment chooses which, since
 * a setting would change the run's ID.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <closwork/plugin.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static void strike(const struct cw_self *self, struct cw_qp *qp)
{
    (void)self;
    (void)qp;
    const char *for_run = getenv("SIGNAL_RUN"), *for_sweep = getenv("SIGNAL_SWEEP");
    if (for_run)
        raise((int)strtol(for_run, NULL, 10));
    if (for_sweep) {
        kill(getppid(), (int)strtol(for_sweep, NULL, 10));
        sleep(60); /* The sweep's end must end this run too. */
    }
}

CW_PLUGIN(&(const struct cw_scheme){
    .abi = CW_SCHEME_ABI, .name = "mishap", .summary = "", .sender.on_start = strike });
