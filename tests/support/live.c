#include "support/live.h"

#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "live/lab/frr.h"
#include "run/lab.h"

#define SKIPPED 77 /* as tests/CMakeLists.txt tells CTest */

void need_namespaces(void)
{
    struct cw_error err;
    if (netns_check_privilege(&err))
        return;
    printf("Skipped: %s\n", err.message);
    exit(SKIPPED);
}

void need_frr(void)
{
    struct cw_error err;
    need_namespaces();
    if (!frr_check(&err)) {
        printf("Skipped: %s\n", err.message);
        exit(SKIPPED);
    }
}

void start_lab(const char *options)
{
    assert_int_equal(stop_lab(NULL), 0);
    struct outcome outcome = shell("closwork lab up lab %s", options);
    if (outcome.status)
        fail_msg("lab up %s: %s", options, outcome.err);
}

int stop_lab(void **state)
{
    (void)state;
    return shell("closwork lab down lab").status;
}

void assert_soon(const char *command)
{
    for (int i = 0; i < 200; i++, poll(NULL, 0, 50))
        if (shell("%s", command).status == 0)
            return;
    struct outcome last = shell("%s", command);
    if (last.status)
        fail_msg("`%s` keeps giving %d: %s%s", command, last.status, last.out, last.err);
}

void inside_node(const char *node, bool (*work)(void *argument, struct cw_error *err),
                 void *argument)
{
    struct open_lab opened = { 0 };
    struct cw_error err;
    assert_ok(lab_open(temp_path("lab").text, &opened, &err));
    struct netns_name name = lab_namespace(&opened.lab, topology_find(opened.lab.topology, node));
    lab_close(&opened);
    assert_ok(netns_visit(name.text, work, argument, &err));
}

static bool open_udp(void *fd, struct cw_error *err)
{
    return (*(int *)fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)) >= 0 ||
           cw_fail(err, "no socket");
}

static struct sockaddr_in ipv4_endpoint(const char *address, uint16_t port)
{
    return (struct sockaddr_in){ .sin_family = AF_INET,
                                 .sin_port = htons(port),
                                 .sin_addr.s_addr = inet_addr(address) };
}

int lab_socket(const char *node, const char *address, uint16_t port)
{
    struct sockaddr_in own = ipv4_endpoint(address, port);
    int fd = -1;
    inside_node(node, open_udp, &fd);
    assert_int_equal(bind(fd, (struct sockaddr *)&own, sizeof own), 0);
    return fd;
}

void aim_socket(int fd, const char *address, uint16_t port)
{
    struct sockaddr_in peer = ipv4_endpoint(address, port);
    assert_int_equal(connect(fd, (struct sockaddr *)&peer, sizeof peer), 0);
}
