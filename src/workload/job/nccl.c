#include "workload/job/runtime.h"

#define FIELD(member) .offset = offsetof(struct nccl_config, member)

/* clang-format off */
const struct cw_param nccl_params[] = {
    { "nccl.algorithm", CW_PARAM_CHOICE, FIELD(algorithm), .preset = "auto",
      .choices = ALGORITHM_NAMES,
      .help = "of all-reduce; auto: ring or tree, whichever a latency and rate model favours" },
    { "nccl.channels", CW_PARAM_COUNT, FIELD(channels), .preset = "auto", .min = "1", .max = "64",
      .help = "rings or trees of a collective; auto: two per GPU that it has in a server" },
    { "nccl.chunk", CW_PARAM_BYTES, FIELD(chunk), .preset = "auto", .min = "128B", .max = "1GiB",
      .help = "largest message; auto: 1 MiB on a ring, 512 KiB on a tree, else 128 KiB" },
    { "nccl.buffer", CW_PARAM_BYTES, FIELD(buffer), .preset = "4MiB", .min = "128B", .max = "64GiB",
      .help = "unacknowledged bytes per connection, in at most 8 messages" },
    { "nccl.qps", CW_PARAM_COUNT, FIELD(qps), .preset = "1", .min = "1", .max = "128",
      .help = "queue pairs per connection, as NCCL_IB_QPS_PER_CONNECTION" },
    { "nccl.split", CW_PARAM_BOOL, FIELD(split_on_qps), .preset = "off",
      .help = "split each message over the queue pairs instead of taking turns" },
    { "nccl.pxn", CW_PARAM_BOOL, FIELD(pxn), .preset = "on",
      .help = "data for another rail first crosses NVLink to the local GPU on that rail" },
    { "nccl.closed_form", CW_PARAM_BOOL, FIELD(closed_form), .preset = "on",
      .help = "a ring or all-to-all inside one server takes a formula; off: chunk by chunk" },
    { 0 },
};
/* clang-format on */
