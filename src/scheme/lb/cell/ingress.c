/* The ingress leaf: virtual output queues that ask for credit and spend it on cells. */
#include "scheme/lb/cell/state.h"

static struct voq *voq_of(const struct visit *at, uint32_t host, unsigned traffic_class)
{
    return &at->state->voqs[(size_t)host * at->config->n_classes + traffic_class];
}

/* The cells are equally long, or the short last one could fall on the same link every time. */
static void send_cells(const struct visit *at, struct voq *voq, const struct cw_packet *packet)
{
    const struct cell_config *config = at->config;
    struct cw_next_hops hops = cw_switch_next_hops(at->sw, packet->dst);
    struct cw_packet cell = *packet;
    cell.kind = CW_PACKET_SWITCH_DATA;
    cell.tag[TAG_SEQUENCE] = voq->next_sequence++;
    cell.tag[TAG_PACKET_BYTES] = packet->bytes;
    /* An empty queue keeps the rest of its last credit, but the egress must not wait for it. */
    cell.tag[TAG_CREDIT] = (uint32_t)(voq->packets.head ? voq->used : voq->asked);

    int64_t left = packet->bytes;
    for (int64_t n_cells = (left + config->size - 1) / config->size; n_cells; n_cells--) {
        int64_t share = left / n_cells;
        left -= share;
        cell.bytes = (uint16_t)(share + config->header);
        cw_switch_send(at->sw, &cell, cell_next_link(at, cell.dst, hops));
        at->counters[CELLS]++;
    }
}

static void spend_credit(const struct visit *at, struct voq *voq)
{
    while (voq->packets.head && voq->used < voq->granted) {
        struct cw_packet packet = cw_switch_unhold(at->sw, &voq->packets, true);
        voq->used += packet.bytes;
        cw_switch_mark(at->sw, &packet, voq->packets.bytes);
        if (is_local(at, packet.dst))
            cw_switch_send(at->sw, &packet, CW_BY_HASH);
        else
            send_cells(at, voq, &packet);
    }
}

static void watch(const struct visit *at, struct voq *voq, const struct cw_packet *address)
{
    voq->watched = true;
    hold_for(at, &at->state->retry_alarms, *address, at->config->retry);
}

void ingress_take_packet(const struct visit *at, const struct cw_packet *packet)
{
    struct voq *voq = voq_of(at, packet->dst, packet->traffic_class);
    voq->heard |= voq->watched && !voq->packets.head;
    if (!cw_switch_hold(at->sw, &voq->packets, packet, true))
        return;
    voq->sender = packet->src;
    at->counters[PEAK_VOQ] = cw_max(at->counters[PEAK_VOQ], voq->packets.bytes);

    int64_t credit = at->config->credit, lacking = voq->used + voq->packets.bytes - voq->asked;
    if (lacking > 0) {
        voq->asked += (lacking + credit - 1) / credit * credit;
        at->counters[REQUESTS]++;
        cell_tell(at, *packet, MESSAGE_REQUEST, voq->asked);
    }
    spend_credit(at, voq);
    if (voq->packets.head && !voq->watched)
        watch(at, voq, packet);
}

void ingress_take_grant(const struct visit *at, const struct cw_packet *grant)
{
    struct voq *voq = voq_of(at, grant->src, grant->traffic_class);
    voq->granted = cw_max(voq->granted, wide_tag(grant));
    voq->asked = cw_max(voq->asked, voq->granted);
    voq->heard = voq->watched;
    voq->unanswered = 0;
    spend_credit(at, voq);
}

/* The host cannot be reached, and its queue must not keep the senders paused. */
static void flush(const struct visit *at, struct voq *voq)
{
    for (; voq->packets.head; at->counters[FLUSHED_PACKETS]++) {
        cw_switch_unhold(at->sw, &voq->packets, true);
        cw_switch_count_drop(at->sw);
    }
    voq->asked = voq->granted;
    voq->unanswered = 0;
}

static void check_on(const struct visit *at, struct cw_packet address)
{
    struct voq *voq = voq_of(at, address.dst, address.traffic_class);
    bool starved = voq->packets.head && !voq->heard;
    voq->watched = voq->heard = false;
    if (starved && voq->unanswered++ == at->config->retries) {
        flush(at, voq);
    } else if (starved) {
        address.src = voq->sender;
        at->counters[REPEATED_REQUESTS]++;
        cell_tell(at, address, MESSAGE_REPEATED_REQUEST, voq->asked);
    }
    if (voq->packets.head)
        watch(at, voq, &address);
}

void ingress_on_timer(const struct visit *at)
{
    while (first_due(&at->state->retry_alarms) <= at->now)
        check_on(at, cw_switch_unhold(at->sw, &at->state->retry_alarms, false));
}
