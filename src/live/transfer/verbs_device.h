/* libibverbs, loaded so that the program starts without it, and the device that has an address. */
#ifndef LIVE_TRANSFER_VERBS_DEVICE_H
#define LIVE_TRANSFER_VERBS_DEVICE_H

#include <infiniband/verbs.h>

#include "live/endpoint.h"

/* Those that the header does not inline. */
/* clang-format off */
#define VERBS_CALLS(X) \
    X(get_device_list) X(free_device_list) X(open_device) X(close_device) X(query_port) \
    X(alloc_pd) X(dealloc_pd) X(reg_mr) X(dereg_mr) \
    X(create_comp_channel) X(destroy_comp_channel) X(get_cq_event) X(ack_cq_events) \
    X(create_cq) X(destroy_cq) X(create_qp) X(modify_qp) X(destroy_qp)
/* clang-format on */

struct verbs_calls {
#define DECLARE_CALL(name) __typeof__(ibv_##name) *(name);
    VERBS_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
    __typeof__(_ibv_query_gid_table) *query_gid_table;
};

struct verbs_device {
    struct verbs_calls calls;
    struct ibv_context *context;
    struct ibv_gid_entry gid;
    enum ibv_mtu mtu;
};

/* Start from zero. The caller closes it, also after a failure. */
bool verbs_device_open(struct verbs_device *device, const struct endpoint *local,
                       struct cw_error *err) CW_CHECKED;
void verbs_device_close(struct verbs_device *device);

#endif
