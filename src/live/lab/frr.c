#include "live/lab/frr.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "live/netlink.h"
#include "live/wcmp/session.h"

#define FIRST_PRIVATE_AS 64512
#define CONVERGENCE_SECONDS 30
/* A socket's path has 107 bytes at most, and a daemon may not be let through the folders above. */
#define HERE "/proc/self/cwd"

static uint32_t as_number_of(const struct topology *topology, uint32_t node)
{
    return FIRST_PRIVATE_AS + topology->nodes[node].ordinal;
}

void frr_write_config(FILE *file, const void *lab_switch)
{
    const struct lab_switch *site = lab_switch;
    const struct topology *topology = site->lab->topology;
    const struct node *node = &topology->nodes[site->node];
    struct short_text agent = format_ipv4(SESSION_ADDRESS);
    fprintf(file,
            "frr defaults datacenter\n"
            "router bgp %" PRIu32 "\n"
            " bgp router-id %s\n"
            " bgp bestpath as-path multipath-relax\n"
            " coalesce-time 0\n"
            " neighbor FABRIC peer-group\n"
            " neighbor FABRIC remote-as external\n"
            " neighbor FABRIC timers connect 1\n",
            as_number_of(topology, site->node),
            format_ipv4(lab_node_address(site->lab, site->node)).text);
    for (uint32_t port = node->first_port; port < node->first_port + node->n_ports; port++)
        if (topology->nodes[topology->ports[port].peer].is_switch)
            fprintf(
                file, " neighbor %s peer-group FABRIC\n",
                format_ipv4(lab_port_address(topology, topology_opposite(topology, port))).text);
    fprintf(file,
            " neighbor %s remote-as internal\n"
            " neighbor %s passive\n"
            " address-family ipv4 unicast\n"
            "  redistribute kernel\n"
            "  neighbor %s addpath-tx-all-paths\n"
            "  neighbor %s weight 40000\n"
            " exit-address-family\n"
            "exit\n",
            agent.text, agent.text, agent.text, agent.text);
}

void frr_write_agent_options(FILE *file, const void *lab_switch)
{
    const struct lab_switch *site = lab_switch;
    const struct topology *topology = site->lab->topology;
    const struct node *node = &topology->nodes[site->node];
    const char *before = " --downlinks ";
    fprintf(file, "--router %s", format_ipv4(lab_node_address(site->lab, site->node)).text);
    for (uint32_t port = node->first_port; port < node->first_port + node->n_ports; port++) {
        if (topology->nodes[topology->ports[port].peer].is_switch)
            continue;
        fprintf(file, "%s%s", before, lab_interface(topology, port).text);
        before = ",";
    }
    fputc('\n', file);
}

/* ---- The daemons ---- */

struct file_name {
    char text[PATH_MAX + 16];
};

static struct file_name file_name(const char *start, const char *middle, const char *end)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%s%s%s", start, middle, end);
    return name;
}

/* NULL if it is not installed. */
static const char *folder_of_daemons(void)
{
    static const char *const folders[] = { "/usr/lib/frr/", "/usr/libexec/frr/" };
    for (size_t i = 0; i < ARRAY_COUNT(folders); i++)
        if (access(file_name(folders[i], "bgpd", "").text, X_OK) == 0)
            return folders[i];
    return NULL;
}

bool frr_check(struct cw_error *err)
{
    return folder_of_daemons() ||
           cw_fail(err,
                   "there is no bgpd in /usr/lib/frr or /usr/libexec/frr; install the package frr");
}

/* A daemon locks its pid file for as long as it lives. */
bool frr_is_running(const char *folder)
{
    struct flock lock = { .l_type = F_WRLCK };
    int fd = open(file_name(folder, "/zebra.pid", "").text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool is_locked = fcntl(fd, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return is_locked;
}

static bool start_daemon(struct lab_switch site, const char *folder, const char *name,
                         const char *config, struct cw_error *err)
{
    struct file_name program = file_name(folder_of_daemons(), name, "");
    struct file_name pid_file = file_name(HERE "/", name, ".pid");
    struct file_name log = file_name("file:" HERE "/", name, ".log");
    const char *socket = HERE "/zserv.api";
    /* clang-format off */
    const char *const argv[] = {
        "env", "-C", folder, program.text, "--daemon", "--user", "root", "--group", "frrvty",
        "--config_file", config, "--pid_file", pid_file.text, "--log", log.text,
        "--socket", socket, "--vty_socket", HERE, "--vty_port", "0", NULL,
    };
    /* clang-format on */
    return netns_run(lab_namespace(site.lab, site.node).text, argv, "", err) ||
           fail_within(err, (struct place){ .file = folder }, name);
}

bool frr_start(struct lab_switch site, const char *folder, struct cw_error *err)
{
    return start_daemon(site, folder, "zebra", "/dev/null", err) &&
           start_daemon(site, folder, "bgpd", HERE "/bgpd.conf", err);
}

/* ---- Convergence ---- */

static void count_next_hops(void *count, const struct kernel_route *route)
{
    if (route->prefix_length == 32)
        *(size_t *)count += route->n_next_hops;
}

static bool count_installed(void *count, struct cw_error *err)
{
    *(size_t *)count = 0;
    struct netlink_listener listener = { .on_route = count_next_hops, .argument = count };
    return netlink_list(NETLINK_ROUTES, &listener, err);
}

static size_t count_expected(const struct lab *lab, uint32_t node)
{
    uint16_t scratch[MAX_PORTS];
    size_t count = 0;
    for (uint32_t i = 0; i < lab->topology->n_hosts; i++)
        count += hash_next_hops(lab->model->routes, node, lab->topology->hosts[i], scratch).count;
    return count;
}

bool frr_wait_for_routes(const struct lab *lab, struct cw_error *err)
{
    int64_t end_ms = monotonic_ms() + CONVERGENCE_SECONDS * INT64_C(1000);
    for (uint32_t i = 0; i < lab->topology->n_switches;) {
        uint32_t node = lab->topology->switches[i];
        size_t count, expected = count_expected(lab, node);
        struct short_text scratch;
        if (!netns_visit(lab_namespace(lab, node).text, count_installed, &count, err))
            return false;
        if (count == expected)
            i++;
        else if (monotonic_ms() < end_ms)
            poll(NULL, 0, 50);
        else
            return cw_fail(err,
                           "after %d s, switch %.60s has %zu next hops in place of %zu; FRR goes "
                           "on, so clear any fault, or see its logs in the lab's folder",
                           CONVERGENCE_SECONDS, topology_name(lab->topology, node, &scratch), count,
                           expected);
    }
    return true;
}
