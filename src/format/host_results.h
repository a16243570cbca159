/* The figures of the host model, and their place in summary.json. */
#ifndef FORMAT_HOST_RESULTS_H
#define FORMAT_HOST_RESULTS_H

#include "format/results.h"
#include "format/write_json.h"

#define N_HOSTS_NAMED 5

/* Of one host, or the means over several. Shares of time are of the whole run. */
struct host_figures {
    double drained_gbps;
    double mean_wait;           /* of a byte in the NIC's buffer, in picoseconds */
    int64_t peak_buffer, drops; /* over several, the highest and the sum */
    double paused, throttled;
    double cpu_wanted, cpu_achieved; /* GB/s */
    double cpu_lost;                 /* a share of what it wanted */
};

struct host_figures host_figures_of(const struct results *results, const struct host_record *hosts,
                                    size_t count);
/* Those whose CPU lost most, then those with the fullest buffers. Returns their number. */
size_t hosts_worst_hit(const struct results *results,
                       const struct host_record *worst[N_HOSTS_NAMED + 1]);

/* JSON's null without the host model, and NULL without memory. */
json_t *json_of_hosts(const struct results *results);

#endif
