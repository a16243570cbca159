/* Runs one scenario on the engine or on its naive twin, and prints the data packet-hops. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/trial.h"

int main(int argc, char **argv)
{
    if (argc < 4) {
        fprintf(stderr, "usage: %s twin|THREADS TOPOLOGY TRAFFIC ['KEY=VALUE ...']\n", argv[0]);
        return 2;
    }
    struct trial_setup setup = { .on_twin = strcmp(argv[1], "twin") == 0,
                                 .threads = (unsigned)strtoul(argv[1], NULL, 10),
                                 .spec = argv[2],
                                 .traffic = argv[3],
                                 .settings = argv[4] };
    struct trial trial;
    struct cw_error err;
    bool ok = trial_run(&trial, &setup, &err);
    if (ok)
        printf("{\"counters\": {\"data_packet_hops\": %" PRId64 "}, \"longest_fct_ps\": %" PRId64
               "}\n",
               trial.result.counters[COUNT_DATA_PACKET_HOPS], trial_longest_fct(&trial));
    else
        fprintf(stderr, "%s\n", err.message);
    trial_free(&trial);
    return ok ? 0 : 2;
}
