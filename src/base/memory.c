#include "base/memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/strings.h"

static int64_t limit_in_file(const char *path)
{
    char text[32];
    read_first_line(path, text, sizeof text);
    int64_t limit = strtoll(text, NULL, 10);
    return limit > 0 ? limit : INT64_MAX; /* "max" reads as 0 */
}

/* The limits of a group's ancestors bind too. Shortens `group` on the way up. */
static int64_t limit_of_group(const char *mount, char *group, const char *file_name)
{
    int64_t limit = INT64_MAX;
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = '\0';
        char path[PATH_MAX];
        if (snprintf(path, sizeof path, "%s%s/%s", mount, group, file_name) < (int)sizeof path)
            limit = cw_min(limit, limit_in_file(path));
    }
    return limit;
}

static int64_t control_group_limit(void)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return INT64_MAX;
    int64_t limit = INT64_MAX;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        char *version_1 = strstr(line, ":memory:");
        if (version_1)
            limit = cw_min(limit,
                           limit_of_group("/sys/fs/cgroup/memory", version_1 + strlen(":memory:"),
                                          "memory.limit_in_bytes"));
        else if (strncmp(line, "0::", 3) == 0)
            limit = cw_min(limit, limit_of_group("/sys/fs/cgroup", line + 3, "memory.max"));
    }
    (void)fclose(file);
    return limit;
}

int64_t memory_available(void)
{
    int64_t limit = control_group_limit();
    int64_t pages = sysconf(_SC_PHYS_PAGES), page_size = sysconf(_SC_PAGESIZE);
    if (pages > 0 && page_size > 0)
        limit = cw_min(limit, pages * page_size);
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur < (rlim_t)limit)
        limit = (int64_t)address_space.rlim_cur;
    return limit;
}
