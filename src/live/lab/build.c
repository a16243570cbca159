/* Makes the namespaces, their links and their routes. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/bpf.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/array.h"
#include "base/text_stream.h"
#include "live/lab/lab.h"

/* Of Linux 6.6; older headers lack them. */
#define ATTACH_AT_INGRESS 46
#define PASS_ON (-1)

struct site {
    const struct lab *lab;
    uint32_t node;
    int hash_eraser; /* -1 if there is none */
    struct notes *warnings;
};

/* ---- The kernel's settings ---- */

static bool set_sysctl(const char *name, uint32_t value)
{
    char path[128];
    snprintf(path, sizeof path, "/proc/sys/net/%s", name);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool ok = dprintf(fd, "%" PRIu32 "\n", value) > 0;
    return close(fd) == 0 && ok;
}

static bool set_sysctls(void *argument, struct cw_error *err)
{
    const struct site *site = argument;
    struct kernel_hash hash = lab_hash_of(site->lab->model, site->node);
    const struct {
        const char *name;
        uint32_t value;
        const char *advice; /* NULL if the lab works without it */
    } settings[] = {
        { "ipv4/ip_forward", site->lab->topology->nodes[site->node].is_switch, "" },
        { "ipv4/conf/all/rp_filter", 0, "" },
        { "ipv4/conf/default/rp_filter", 0, "" },
        { "ipv4/fib_multipath_hash_policy", hash.reads_ports,
          "; a lab needs a kernel with CONFIG_IP_ROUTE_MULTIPATH" },
        { "ipv4/fib_multipath_hash_seed", hash.seed, "; a lab needs Linux 6.11 or later" },
        { "ipv4/icmp_errors_use_inbound_ifaddr", 1, NULL },
        { "ipv6/conf/default/disable_ipv6", 1, NULL },
    };
    for (size_t i = 0; i < ARRAY_COUNT(settings); i++)
        if (!set_sysctl(settings[i].name, settings[i].value) && settings[i].advice)
            return cw_fail(err, "cannot set net/%s: %s%s", settings[i].name, strerror(errno),
                           settings[i].advice);
    return true;
}

/*
 * A connected socket gives its packets a random hash. A wire would lose it, but a veth pair carries
 * it along, and the next router would take it for that of the five-tuple. This program drops it.
 */
static int load_hash_eraser(void)
{
    const struct bpf_insn program[] = {
        { .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_set_hash_invalid },
        { .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_0, .imm = PASS_ON },
        { .code = BPF_JMP | BPF_EXIT },
    };
    union bpf_attr request;
    memset(&request, 0, sizeof request);
    request.prog_type = BPF_PROG_TYPE_SCHED_CLS;
    request.insn_cnt = ARRAY_COUNT(program);
    request.insns = (uintptr_t)program;
    request.license = (uintptr_t) "MIT";
    return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof request);
}

static void warn_of_socket_hashes(struct notes *warnings)
{
    notes_add(warnings, NO_PLACE,
              "the kernel refuses an eBPF program (%s), so connected sockets will not take the "
              "predicted paths; send with sendto()",
              strerror(errno));
}

static bool attach_hash_eraser(void *argument, struct cw_error *err)
{
    const struct site *site = argument;
    const struct node *node = &site->lab->topology->nodes[site->node];
    for (uint32_t port = node->first_port; port < node->first_port + node->n_ports; port++) {
        union bpf_attr request;
        memset(&request, 0, sizeof request);
        request.target_fd = if_nametoindex(lab_interface(site->lab->topology, port).text);
        request.attach_bpf_fd = (uint32_t)site->hash_eraser;
        request.attach_type = ATTACH_AT_INGRESS;
        if (!request.target_fd)
            return cw_fail(err, "an interface of the lab is missing: %s", strerror(errno));
        if (syscall(SYS_bpf, BPF_PROG_ATTACH, &request, sizeof request) != 0)
            warn_of_socket_hashes(site->warnings);
    }
    return true;
}

/* ---- Batches for ip(8) ---- */

static struct short_text mac_of(uint32_t port)
{
    struct short_text mac;
    snprintf(mac.text, sizeof mac.text, "02:00:00:00:%02" PRIx32 ":%02" PRIx32, port >> 8,
             port & 255);
    return mac;
}

static void write_namespaces(FILE *batch, const struct site *site)
{
    for (uint32_t node = 0; node < site->lab->topology->n_nodes; node++)
        fprintf(batch, "netns add %s\n", lab_namespace(site->lab, node).text);
}

/* Without segmentation offload, losses and queues see the packets that a wire would carry. */
static void write_veth_end(FILE *batch, const struct lab *lab, uint32_t port)
{
    fprintf(batch, " name %s address %s mtu %d gso_max_segs 1 numtxqueues 1 numrxqueues 1",
            lab_interface(lab->topology, port).text, mac_of(port).text, (int)lab->mtu);
}

/* The node makes its links to later nodes. Fixed neighbours keep ARP out of every measurement. */
static void write_links(FILE *batch, const struct site *site)
{
    const struct topology *topology = site->lab->topology;
    const struct node *node = &topology->nodes[site->node];
    fprintf(batch, "link set lo up\naddress add %s/32 dev lo\n",
            format_ipv4(lab_node_address(site->lab, site->node)).text);
    for (uint32_t port = node->first_port; port < node->first_port + node->n_ports; port++) {
        uint32_t far = topology_opposite(topology, port), peer = topology->ports[port].peer;
        struct short_text name = lab_interface(topology, port);
        if (peer > site->node) {
            fputs("link add", batch);
            write_veth_end(batch, site->lab, port);
            fputs(" type veth peer", batch);
            write_veth_end(batch, site->lab, far);
            fprintf(batch, " netns %s\n", lab_namespace(site->lab, peer).text);
        }
        fprintf(batch, "address add %s/31 dev %s\nlink set %s up\n",
                format_ipv4(lab_port_address(topology, port)).text, name.text, name.text);
    }
}

static void write_route(FILE *batch, const struct site *site, uint32_t host)
{
    const struct lab *lab = site->lab;
    const struct node *node = &lab->topology->nodes[site->node];
    uint16_t scratch[MAX_PORTS];
    struct cw_next_hops hops = hash_next_hops(lab->model->routes, site->node, host, scratch);
    if (!hops.count || (lab->routing == LAB_EXTERNAL && node->is_switch &&
                        topology_port(lab->topology, site->node, hops.ports[0])->peer != host))
        return;
    fprintf(batch, "route add %s/32 src %s", format_ipv4(lab_node_address(lab, host)).text,
            format_ipv4(lab_node_address(lab, site->node)).text);
    for (uint32_t i = 0; i < hops.count; i++) {
        uint32_t port = node->first_port + hops.ports[i];
        fprintf(batch, " nexthop via %s dev %s",
                format_ipv4(lab_port_address(lab->topology, topology_opposite(lab->topology, port)))
                    .text,
                lab_interface(lab->topology, port).text);
    }
    fputc('\n', batch);
}

static void write_routes(FILE *batch, const struct site *site)
{
    const struct topology *topology = site->lab->topology;
    const struct node *node = &topology->nodes[site->node];
    for (uint32_t port = node->first_port; port < node->first_port + node->n_ports; port++) {
        uint32_t far = topology_opposite(topology, port);
        fprintf(batch, "neighbour replace %s lladdr %s dev %s nud permanent\n",
                format_ipv4(lab_port_address(topology, far)).text, mac_of(far).text,
                lab_interface(topology, port).text);
    }
    for (uint32_t i = 0; i < topology->n_hosts; i++)
        if (topology->hosts[i] != site->node)
            write_route(batch, site, topology->hosts[i]);
}

/* In the site's namespace, if it has one. */
static bool run_batch(void (*write_batch)(FILE *batch, const struct site *site),
                      const struct site *site, struct cw_error *err)
{
    const char *const argv[] = { "ip", "-batch", "-", NULL };
    char *text = NULL;
    size_t size;
    FILE *batch = open_text_stream(&text, &size);
    if (!batch)
        return fail_no_memory(err);
    write_batch(batch, site);
    bool is_whole = !ferror(batch);
    bool ok = (fclose(batch) == 0 && is_whole) || fail_no_memory(err);
    ok = ok && netns_run(site->node == NO_NODE ? NULL : lab_namespace(site->lab, site->node).text,
                         argv, text, err);
    free(text);
    return ok;
}

static bool apply_usual_conditions(const struct lab *lab, struct notes *warnings,
                                   struct cw_error *err)
{
    for (uint32_t port = 0; port < 2 * lab->topology->n_links; port++) {
        struct link_condition usual = lab_usual_condition(lab, port);
        if ((usual.rate || usual.loss > 0) && !lab_set_condition(lab, port, usual, warnings, err))
            return false;
    }
    return true;
}

bool lab_build(const struct lab *lab, struct notes *warnings, struct cw_error *err)
{
    uint32_t n_nodes = lab->topology->n_nodes;
    struct site site = { lab, NO_NODE, load_hash_eraser(), warnings };
    if (site.hash_eraser < 0)
        warn_of_socket_hashes(warnings);
    bool ok = run_batch(write_namespaces, &site, err);
    for (site.node = 0; ok && site.node < n_nodes; site.node++)
        ok = netns_visit(lab_namespace(lab, site.node).text, set_sysctls, &site, err);
    for (site.node = 0; ok && site.node < n_nodes; site.node++)
        ok = run_batch(write_links, &site, err);
    for (site.node = 0; ok && site.node < n_nodes; site.node++)
        ok = run_batch(write_routes, &site, err) &&
             (site.hash_eraser < 0 ||
              netns_visit(lab_namespace(lab, site.node).text, attach_hash_eraser, &site, err));
    if (site.hash_eraser >= 0)
        close(site.hash_eraser);
    return ok && apply_usual_conditions(lab, warnings, err);
}
