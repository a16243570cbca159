/* A congestion control that brings its own load balancer and recovery, each with counters. */
#include <closwork/plugin.h>

struct config {
    int64_t window;
};

static void move(const struct cw_self *self, struct cw_qp *qp)
{
    qp->port = cw_random_port(&qp->random);
    self->counters[0]++;
}

static void set_timeout(const struct cw_self *self, struct cw_qp *qp)
{
    (void)self;
    qp->timeout = 100 * qp->base_rtt;
}

static void go_to(struct cw_qp *qp, uint64_t psn)
{
    qp->next = psn > qp->acked ? psn : qp->acked;
    qp->in_flight = (int64_t)(qp->next - qp->acked);
}

static void advance(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    (void)self, (void)packet;
    go_to(qp, qp->next + 1);
}

static void follow(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    (void)self, (void)ack;
    go_to(qp, qp->next);
}

static void go_back(const struct cw_self *self, struct cw_qp *qp)
{
    (void)self;
    go_to(qp, qp->acked);
}

static struct cw_verdict place(const struct cw_self *self, uint64_t *expected, uint64_t psn)
{
    struct cw_verdict verdict = { psn == *expected, psn < *expected, CW_REPLY_NOW, 0 };
    *expected += verdict.accepted;
    self->counters[0] += verdict.accepted;
    return verdict;
}

static void open_window(const struct cw_self *self, struct cw_qp *qp)
{
    qp->window = ((const struct config *)self->config)->window;
}

static bool configure(void *untyped, const struct cw_network *network, struct cw_error *err)
{
    struct config *config = untyped;
    if (config->window == CW_AUTO)
        config->window = network->bdp;
    return config->window >= network->payload || cw_fail(err, "the window holds no packet");
}

static const struct cw_scheme paths = {
    .abi = CW_SCHEME_ABI,
    .name = "x-trio",
    .role = CW_ROLE_LB,
    .summary = "a new path at each timeout",
    .traits = CW_MOVES_FLOWS,
    .counters = (const struct cw_counter[]){ { "moves", CW_COUNTER_SUM, "new ports" }, { 0 } },
    .sender.on_timeout = move,
};

static const struct cw_scheme repair = {
    .abi = CW_SCHEME_ABI,
    .name = "x-trio",
    .role = CW_ROLE_RECOVERY,
    .summary = "goes back at a timeout",
    .counters = (const struct cw_counter[]){ { "placed", CW_COUNTER_SUM, "packets" }, { 0 } },
    .sender = { .on_start = set_timeout,
                .on_send = advance,
                .on_ack = follow,
                .on_timeout = go_back },
    .receiver.on_data = place,
};

static const struct cw_param params[] = {
    { "window", CW_PARAM_BYTES, offsetof(struct config, window), .preset = "auto",
      .help = "fixed" },
    { 0 },
};

static const struct cw_scheme trio = {
    .abi = CW_SCHEME_ABI,
    .name = "x-trio",
    .role = CW_ROLE_CC,
    .summary = "a fixed window",
    .traits = CW_SETS_WINDOW,
    .params = params,
    .config_size = sizeof(struct config),
    .configure = configure,
    .own_lb = &paths,
    .own_recovery = &repair,
    .sender.on_start = open_window,
};

CW_PLUGIN(&trio);
