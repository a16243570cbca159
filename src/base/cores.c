#include "base/cores.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/strings.h"
#include "closwork/types.h"

unsigned cores_allowed(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) : 1;
}

/* The load average alone would count work that has ended, and the run queue any passing task. */
static int64_t cores_busy(void)
{
    char line[128];
    read_first_line("/proc/loadavg", line, sizeof line);
    const char *slash = strchr(line, '/');
    const char *running = slash ? memrchr(line, ' ', (size_t)(slash - line)) : NULL;
    return running ? cw_min(strtoll(line, NULL, 10), strtoll(running, NULL, 10) - 1) : 0;
}

unsigned cores_idle(void)
{
    return (unsigned)cw_max(cw_min(cores_allowed(), sysconf(_SC_NPROCESSORS_ONLN) - cores_busy()),
                            1);
}
