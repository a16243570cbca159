#include "live/netns.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/capability.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"
#include "live/tool.h"

#define NETNS_FOLDER "/run/netns"
#define OWN_NETNS "/proc/thread-self/ns/net"
#define GRACE_MS 2000

struct netns_path {
    char text[sizeof NETNS_FOLDER + NAME_MAX + 1];
};

static struct netns_path path_of(const char *name)
{
    struct netns_path path;
    snprintf(path.text, sizeof path.text, NETNS_FOLDER "/%s", name);
    return path;
}

bool netns_check_privilege(struct cw_error *err)
{
    struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
    uint32_t needed = 1U << CAP_NET_ADMIN | 1U << CAP_SYS_ADMIN;
    return (syscall(SYS_capget, &header, sets) == 0 && (sets[0].effective & needed) == needed) ||
           cw_fail(err, "network namespaces need CAP_NET_ADMIN and CAP_SYS_ADMIN; run it as root");
}

static const char *next_name(DIR *folder, const char *prefix)
{
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
            return entry->d_name;
    return NULL;
}

size_t netns_count(const char *prefix)
{
    DIR *folder = opendir(NETNS_FOLDER);
    size_t count = 0;
    while (next_name(folder, prefix))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

bool netns_visit(const char *name, bool (*work)(void *argument, struct cw_error *err),
                 void *argument, struct cw_error *err)
{
    int home = open(OWN_NETNS, O_RDONLY | O_CLOEXEC);
    int there = open(path_of(name).text, O_RDONLY | O_CLOEXEC);
    bool ok = (home >= 0 && there >= 0 && setns(there, CLONE_NEWNET) == 0) ||
              cw_fail(err, "cannot enter the namespace %s: %s", name, strerror(errno));
    if (ok) {
        ok = work(argument, err);
        if (setns(home, CLONE_NEWNET) != 0)
            ok = cw_fail(err, "cannot leave the namespace %s: %s", name, strerror(errno));
    }
    if (home >= 0)
        close(home);
    if (there >= 0)
        close(there);
    return ok;
}

/* ---- Programs ---- */

static const char *remedy_for(const char *program)
{
    return strcmp(program, "nft") == 0 ? "install nftables, and have it on the PATH"
                                       : "install iproute2, and have it on the PATH";
}

static bool call_tool(void *call, struct cw_error *err)
{
    return run_tool(call, err);
}

bool netns_run(const char *name, const char *const *argv, const char *input, struct cw_error *err)
{
    struct tool_call call = { argv, input, .remedy = remedy_for(argv[0]) };
    return name ? netns_visit(name, call_tool, &call, err) : run_tool(&call, err);
}

bool netns_exec(const char *name, const char *const *argv, struct cw_error *err)
{
    const char *const start[] = { "ip", "netns", "exec", name };
    size_t count = 0;
    while (argv[count])
        count++;
    const char **whole = calloc(ARRAY_COUNT(start) + count + 1, sizeof *whole);
    if (!whole)
        return fail_no_memory(err);
    memcpy(whole, start, sizeof start);
    memcpy(whole + ARRAY_COUNT(start), argv, count * sizeof *argv);
    execvp(whole[0], (char *const *)whole);
    cw_fail(err, "cannot start %s: %s; %s", whole[0], strerror(errno), remedy_for(whole[0]));
    free(whole);
    return false;
}

/* ---- Removal ---- */

struct doomed {
    struct doomed_netns {
        struct netns_path path;
        struct stat identity;
    } * items;
    size_t count, capacity;
};

static bool is_doomed(const struct doomed *doomed, const char *link)
{
    struct stat own;
    if (stat(link, &own) != 0)
        return false;
    for (size_t i = 0; i < doomed->count; i++)
        if (doomed->items[i].identity.st_ino == own.st_ino &&
            doomed->items[i].identity.st_dev == own.st_dev)
            return true;
    return false;
}

static bool list_doomed(const char *prefix, struct doomed *doomed, struct cw_error *err)
{
    DIR *folder = opendir(NETNS_FOLDER);
    bool ok = true;
    for (const char *name; ok && (name = next_name(folder, prefix));) {
        struct doomed_netns netns = { .path = path_of(name) };
        if (lstat(netns.path.text, &netns.identity) != 0)
            continue;
        ok = ARRAY_RESERVE(doomed->items, doomed->capacity, doomed->count + 1) ||
             fail_no_memory(err);
        if (ok)
            doomed->items[doomed->count++] = netns;
    }
    if (folder)
        closedir(folder);
    return ok;
}

/* Returns how many there are. Signal 0 only counts them. */
static size_t signal_residents(const struct doomed *doomed, int number)
{
    DIR *processes = opendir("/proc");
    size_t count = 0;
    for (const char *name; (name = next_name(processes, ""));) {
        char link[NAME_MAX + 32];
        long pid = strtol(name, NULL, 10);
        snprintf(link, sizeof link, "/proc/%s/ns/net", name);
        if (pid <= 1 || !is_doomed(doomed, link))
            continue;
        /* Checked again with a handle, in case the number has gone to another process. */
        int handle = (int)syscall(SYS_pidfd_open, pid, 0);
        if (handle < 0)
            continue;
        count +=
            is_doomed(doomed, link) && syscall(SYS_pidfd_send_signal, handle, number, NULL, 0) == 0;
        close(handle);
    }
    if (processes)
        closedir(processes);
    return count;
}

static size_t end_residents(const struct doomed *doomed)
{
    size_t count = signal_residents(doomed, SIGTERM), n_left = count;
    for (int waited = 0; n_left && waited < 2 * GRACE_MS; waited += 20) {
        poll(NULL, 0, 20);
        n_left = signal_residents(doomed, waited < GRACE_MS ? 0 : SIGKILL);
    }
    return count;
}

bool netns_remove_all(const char *prefix, size_t *n_removed, size_t *n_ended, struct cw_error *err)
{
    struct doomed doomed = { 0 };
    bool ok = list_doomed(prefix, &doomed, err) &&
              (!is_doomed(&doomed, OWN_NETNS) ||
               cw_fail(err, "this process is inside the lab; take it down from outside"));
    *n_ended = ok && doomed.count ? end_residents(&doomed) : 0;
    *n_removed = doomed.count;
    for (size_t i = 0; ok && i < doomed.count; i++) {
        const char *path = doomed.items[i].path.text;
        umount2(path, MNT_DETACH | UMOUNT_NOFOLLOW); /* A crash may have come before the mount. */
        ok = unlink(path) == 0 || errno == ENOENT ||
             cw_fail(err, "cannot remove %s: %s", path, strerror(errno));
    }
    free(doomed.items);
    return ok;
}
