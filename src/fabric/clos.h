/*
 * The wiring that all fabrics of GPU servers share.
 *
 * A group of servers has a leaf for each rail and NIC port; GPU g of a server is on rail g modulo
 * `rails`. A group's leaves go to the planes in turn. In its pod, a leaf is linked to every spine
 * of its plane. Each plane has its own cores, which join the pods.
 */
#ifndef FABRIC_CLOS_H
#define FABRIC_CLOS_H

#include "fabric/topology.h"

struct uplinks {
    int64_t count, rate;
};

struct clos {
    int64_t servers, gpus_per_server;
    int64_t leaf_servers; /* in a group; the last may have fewer */
    int64_t rails, ports, planes;
    int64_t pod_groups;
    int64_t spines, cores; /* of one plane; the spines in one pod */
    int64_t rate;          /* of a NIC's port */
    struct uplinks leaf;   /* a multiple of `spines` */
    struct uplinks spine;  /* divides `cores`; unused with one pod */
    cw_time delay;
};

bool clos_build(const struct clos *clos, struct topology *topology, struct cw_error *err)
    CW_CHECKED;

#endif
