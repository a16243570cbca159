/* Schemes that load, each with a flaw that `closwork check` must find. */
#include <closwork/plugin.h>

static uint16_t n_opened;

static void count_globally(const struct cw_self *self, struct cw_qp *qp)
{
    (void)self;
    qp->port = (uint16_t)(CW_FIRST_PORT + n_opened++ % CW_N_PORTS);
}

static void hold_sender(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    (void)self;
    if (ack->psn == 50)
        qp->hold_until = CW_NEVER;
}

static void poll_for_ever(const struct cw_self *self, struct cw_qp *qp)
{
    qp->hold_until = CW_NEVER;
    *self->timer = self->now + CW_US;
}

static void crawl(const struct cw_self *self, struct cw_qp *qp)
{
    (void)self;
    qp->rate = qp->line_rate / 2;
}

struct tally {
    int64_t first, second;
};

static size_t pointer_size(const void *config)
{
    (void)config;
    return sizeof(struct tally *);
}

static void count_acks(const struct cw_self *self, struct cw_qp *qp, const struct cw_ack *ack)
{
    (void)qp, (void)ack;
    ((struct tally *)self->state)->second++;
}

static struct cw_verdict count_data(const struct cw_self *self, uint64_t *expected, uint64_t psn)
{
    ((struct tally *)self->state)->second++;
    bool is_next = psn == *expected;
    *expected += is_next;
    return (struct cw_verdict){ .accepted = is_next, .reply = CW_REPLY_NOW };
}

static size_t hold_size(const void *config, const struct cw_switch *sw)
{
    (void)config;
    (void)sw;
    return sizeof(struct cw_hold);
}

static int hoard(const struct cw_self *self, struct cw_switch *sw, struct cw_packet *packet,
                 const struct cw_next_hops *hops)
{
    (void)hops;
    if (packet->psn != 50)
        return CW_BY_HASH;
    cw_switch_hold(sw, self->state, packet, true);
    return CW_TAKEN;
}

static int give_index(const struct cw_self *self, struct cw_switch *sw, struct cw_packet *packet,
                      const struct cw_next_hops *hops)
{
    (void)self, (void)packet;
    return (int)cw_random_below(&sw->random, hops->count);
}

static int give_no_port(const struct cw_self *self, struct cw_switch *sw, struct cw_packet *packet,
                        const struct cw_next_hops *hops)
{
    (void)self, (void)hops;
    return packet->psn == 50 && !(packet->flags & CW_FLAG_RESENT) ? (int)sw->n_ports : CW_BY_HASH;
}

static int give_any_hop(const struct cw_self *self, struct cw_switch *sw, struct cw_packet *packet,
                        const struct cw_next_hops *hops)
{
    return hops->ports[give_index(self, sw, packet, hops)];
}

static void advance(const struct cw_self *self, struct cw_qp *qp, struct cw_packet *packet)
{
    (void)self;
    (void)packet;
    qp->next++;
}

static struct cw_verdict skip_gaps(const struct cw_self *self, uint64_t *expected, uint64_t psn)
{
    (void)self;
    *expected = psn + 1;
    return (struct cw_verdict){ .accepted = true, .reply = CW_REPLY_NOW };
}

static bool derive_too_much(void *config, const struct cw_network *network, struct cw_error *err)
{
    (void)err;
    *(cw_time *)config = network->base_rtt;
    return true;
}

static const struct cw_param short_gap[] = {
    { "gap", CW_PARAM_TIME, 0, .preset = "auto", .max = "1us", .help = "a gap" },
    { 0 },
};

static bool need_two_tiers(void *config, const struct cw_network *network, struct cw_error *err)
{
    (void)config;
    return network->max_links <= 4 || cw_fail(err, "it needs two tiers");
}

static bool refuse_all(void *config, const struct cw_network *network, struct cw_error *err)
{
    (void)config;
    return network->n_hosts > 1000 || cw_fail(err, "it needs a large fabric");
}

static bool refuse_silently(void *config, const struct cw_network *network, struct cw_error *err)
{
    (void)config;
    (void)err;
    return network->lossless;
}

#define SCHEME(its_name, ...)                                                                      \
    &(const struct cw_scheme)                                                                      \
    {                                                                                              \
        .abi = CW_SCHEME_ABI, .name = (its_name), .summary = "", __VA_ARGS__                       \
    }

#define FOR_DATA(hook) .in_switch = { .on_packet = (hook), .kinds = 1 << CW_PACKET_DATA }

CW_PLUGIN(SCHEME("global", .sender.on_start = count_globally),
          SCHEME("holder", .sender.on_ack = hold_sender),
          SCHEME("hoarder", .in_switch = { .state_size = hold_size,
                                           .on_packet = hoard,
                                           .kinds = 1 << CW_PACKET_DATA }),
          SCHEME("indexer", FOR_DATA(give_index), .fluid.kind = CW_FLUID_ONE_PATH),
          SCHEME("strayer", FOR_DATA(give_no_port)), SCHEME("undeclared", FOR_DATA(give_any_hop)),
          SCHEME("poller", .sender = { .on_start = poll_for_ever, .on_timer = poll_for_ever }),
          SCHEME("crawler", .role = CW_ROLE_CC, .sender.on_start = crawl),
          SCHEME("skipper", .role = CW_ROLE_RECOVERY, .sender.on_send = advance,
                 .receiver.on_data = skip_gaps),
          SCHEME("stateless", .sender.on_ack = count_acks),
          SCHEME("cramped", .role = CW_ROLE_CC,
                 .sender = { .state_size = pointer_size, .on_ack = count_acks }),
          SCHEME("spiller", .role = CW_ROLE_RECOVERY, .sender.on_send = advance,
                 .receiver = { .state_size = pointer_size, .on_data = count_data }),
          SCHEME("deriver", .params = short_gap, .config_size = sizeof(cw_time),
                 .configure = derive_too_much),
          SCHEME("two-tier", .configure = need_two_tiers),
          SCHEME("refuser", .configure = refuse_all), SCHEME("mute", .configure = refuse_silently));
