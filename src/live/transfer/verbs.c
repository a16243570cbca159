#include "live/transfer/verbs.h"

#ifndef CLOSWORK_VERBS

bool verbs_open(const struct end_config *end, struct wire_card *card, struct carrier **carrier,
                struct cw_error *err)
{
    (void)card;
    *carrier = NULL;
    return verbs_check(&end->local, err);
}

bool verbs_connect(struct carrier *carrier, const struct endpoint *peer,
                   const struct wire_card *card, struct cw_error *err)
{
    (void)carrier;
    (void)card;
    return verbs_check(peer, err);
}

#else

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "fabric/hash_ports.h"
#include "live/transfer/verbs_device.h"

#define SEND_SLOTS 128
/* Shared out among the queue pairs. All slots fit the usual 8 MiB that a user may pin. */
#define RECEIVE_SLOTS 1536
#define MAX_RECEIVE_DEPTH 512
#define HOP_LIMIT 64
#define ROCE_HEADERS (14 + 8 + 12 + 4) /* Ethernet, UDP, BTH and ICRC */
#define SEND_PATIENCE_NS INT64_C(100000000)

/* A slot holds one MTU. Those for sending come first; then each queue pair has `depth`. */
struct verbs {
    struct carrier carrier;
    struct verbs_device device;
    struct endpoint peer;
    struct wire_card card;
    uint32_t depth;
    uint8_t traffic_class;

    struct ibv_pd *domain;
    struct ibv_comp_channel *channel;
    struct ibv_cq *sent, *received;
    struct ibv_qp *queue_pairs[WIRE_MAX_PATHS];
    struct ibv_mr *region;
    uint8_t *slots;
    bool is_armed;
    uint32_t n_free, free_slots[SEND_SLOTS];
};

static bool fail_to(const char *what, int error, struct cw_error *err)
{
    return cw_fail(err, "the RDMA device cannot %s: %s", what, strerror(error));
}

static uint8_t *slot_at(const struct verbs *verbs, uint64_t slot)
{
    return verbs->slots + slot * verbs->card.mtu;
}

static uint32_t path_of_slot(const struct verbs *verbs, uint64_t slot)
{
    return (uint32_t)(slot - SEND_SLOTS) / verbs->depth;
}

static uint32_t path_of_port(const struct verbs *verbs, uint16_t port)
{
    for (uint32_t i = 0; i < verbs->card.n_paths; i++)
        if (verbs->card.ports[i] == port)
            return i;
    return (uint32_t)(port % cw_max(verbs->card.n_paths, 1));
}

/* Negative on a failure. */
static int take_completions(struct ibv_cq *queue, struct ibv_wc *done, struct cw_error *err)
{
    int count = ibv_poll_cq(queue, BATCH_SIZE, done);
    if (count < 0)
        fail_to("report its work", EIO, err);
    for (int i = 0; i < count; i++) {
        if (done[i].status != IBV_WC_SUCCESS) {
            cw_fail(err, "queue pair %u failed with status %d (vendor's code %u)", done[i].qp_num,
                    done[i].status, done[i].vendor_err);
            return -1;
        }
    }
    return count;
}

/* ---- Sending ---- */

/* Until so many slots are free, or for a moment at most. */
static bool reap(struct verbs *verbs, size_t wanted, struct cw_error *err)
{
    for (int64_t start = monotonic_ns();
         verbs->n_free < wanted && monotonic_ns() - start < SEND_PATIENCE_NS;) {
        struct ibv_wc done[BATCH_SIZE];
        int count = take_completions(verbs->sent, done, err);
        if (count < 0)
            return false;
        for (int i = 0; i < count; i++)
            verbs->free_slots[verbs->n_free++] = (uint32_t)done[i].wr_id;
    }
    return true;
}

/* Neighbours on one path are posted as one list. What finds no slot is lost. */
static bool send_batch(struct carrier *carrier, struct batch *batch, struct cw_error *err)
{
    struct verbs *verbs = (struct verbs *)carrier;
    struct ibv_sge parts[BATCH_SIZE];
    struct ibv_send_wr requests[BATCH_SIZE], *bad;
    bool ok = reap(verbs, batch->count, err);
    size_t count = (size_t)cw_min((int64_t)batch->count, verbs->n_free);
    batch->count = 0;
    for (size_t i = 0, first = 0; ok && i < count; i++) {
        const struct datagram *datagram = &batch->items[i];
        if (datagram->size > carrier->max_size)
            return fail_to("send more than its MTU", EMSGSIZE, err);
        uint32_t slot = verbs->free_slots[--verbs->n_free];
        bool ends_list = i + 1 == count || datagram[1].port != datagram->port;
        memcpy(slot_at(verbs, slot), datagram->bytes, datagram->size);
        parts[i] = (struct ibv_sge){ (uintptr_t)slot_at(verbs, slot), (uint32_t)datagram->size,
                                     verbs->region->lkey };
        requests[i] = (struct ibv_send_wr){ .wr_id = slot,
                                            .next = ends_list ? NULL : &requests[i + 1],
                                            .sg_list = &parts[i],
                                            .num_sge = 1,
                                            .opcode = IBV_WR_SEND,
                                            .send_flags = IBV_SEND_SIGNALED };
        if (!ends_list)
            continue;
        int error = ibv_post_send(verbs->queue_pairs[path_of_port(verbs, datagram->port)],
                                  &requests[first], &bad);
        ok = !error || fail_to("send", error, err);
        first = i + 1;
    }
    return ok;
}

/* ---- Receiving ---- */

static bool post_slot(struct verbs *verbs, uint64_t slot, struct cw_error *err)
{
    struct ibv_sge part = { (uintptr_t)slot_at(verbs, slot), verbs->card.mtu, verbs->region->lkey };
    struct ibv_recv_wr *bad, request = { .wr_id = slot, .sg_list = &part, .num_sge = 1 };
    int error = ibv_post_recv(verbs->queue_pairs[path_of_slot(verbs, slot)], &request, &bad);
    return !error || fail_to("take a buffer", error, err);
}

/* One request brings one event. */
static bool arm(struct verbs *verbs, struct cw_error *err)
{
    struct ibv_cq *queue;
    void *context;
    while (verbs->device.calls.get_cq_event(verbs->channel, &queue, &context) == 0) {
        verbs->device.calls.ack_cq_events(queue, 1);
        verbs->is_armed = false;
    }
    int error = verbs->is_armed ? 0 : ibv_req_notify_cq(verbs->received, 0);
    verbs->is_armed = true;
    return !error || fail_to("signal arrivals", error, err);
}

/* What came before the queue was armed raises no event, so it is polled once more. */
static bool receive_batch(struct carrier *carrier, struct batch *batch, struct cw_error *err)
{
    struct verbs *verbs = (struct verbs *)carrier;
    struct ibv_wc done[BATCH_SIZE];
    int count = take_completions(verbs->received, done, err);
    if (count == 0)
        count = arm(verbs, err) ? take_completions(verbs->received, done, err) : -1;
    int64_t now = monotonic_ns();
    for (batch->count = 0; (int)batch->count < count; batch->count++) {
        struct datagram *datagram = &batch->items[batch->count];
        uint64_t slot = done[batch->count].wr_id;
        datagram->size = done[batch->count].byte_len;
        datagram->port = verbs->card.ports[path_of_slot(verbs, slot)];
        datagram->peer = verbs->peer;
        datagram->arrived_ns = now;
        datagram->marked = false;
        memcpy(datagram->bytes, slot_at(verbs, slot), datagram->size);
        if (!post_slot(verbs, slot, err))
            return false;
    }
    return count >= 0;
}

/* ---- Setting up ---- */

static void close_verbs(struct carrier *carrier)
{
    struct verbs *verbs = (struct verbs *)carrier;
    const struct verbs_calls *calls = &verbs->device.calls;
    struct cw_error ignored;
    if (verbs->sent)
        reap(verbs, SEND_SLOTS, &ignored);
    for (uint32_t i = 0; i < WIRE_MAX_PATHS && verbs->queue_pairs[i]; i++)
        calls->destroy_qp(verbs->queue_pairs[i]);
    if (verbs->region)
        calls->dereg_mr(verbs->region);
    if (verbs->sent)
        calls->destroy_cq(verbs->sent);
    if (verbs->received)
        calls->destroy_cq(verbs->received);
    if (verbs->channel)
        calls->destroy_comp_channel(verbs->channel);
    if (verbs->domain)
        calls->dealloc_pd(verbs->domain);
    verbs_device_close(&verbs->device);
    free(verbs->slots);
    free(verbs);
}

static bool make_queues(struct verbs *verbs, struct cw_error *err)
{
    const struct verbs_calls *calls = &verbs->device.calls;
    struct ibv_context *context = verbs->device.context;
    uint32_t n_receiving = verbs->card.n_paths * verbs->depth;
    size_t size = (size_t)(SEND_SLOTS + n_receiving) * verbs->card.mtu;
    if (!(verbs->slots = memory_aligned(size)))
        return fail_no_memory(err);
    if (!(verbs->domain = calls->alloc_pd(context)) ||
        !(verbs->channel = calls->create_comp_channel(context)) ||
        fcntl(verbs->channel->fd, F_SETFL, O_NONBLOCK) ||
        !(verbs->sent = calls->create_cq(context, SEND_SLOTS, NULL, NULL, 0)) ||
        !(verbs->received = calls->create_cq(context, (int)n_receiving, NULL, verbs->channel, 0)))
        return fail_to("make its queues", errno, err);
    verbs->carrier.fd = verbs->channel->fd;
    verbs->region = calls->reg_mr(verbs->domain, verbs->slots, size, IBV_ACCESS_LOCAL_WRITE);
    return verbs->region || fail_to("pin memory (see `ulimit -l`)", errno, err);
}

/* The peer gets no access to memory: it can only fill the buffers that are posted. */
static bool make_queue_pair(struct verbs *verbs, uint32_t path, struct cw_error *err)
{
    const struct verbs_calls *calls = &verbs->device.calls;
    struct ibv_qp_init_attr shape = { .send_cq = verbs->sent,
                                      .recv_cq = verbs->received,
                                      .cap = { .max_send_wr = SEND_SLOTS,
                                               .max_recv_wr = verbs->depth,
                                               .max_send_sge = 1,
                                               .max_recv_sge = 1 },
                                      .qp_type = IBV_QPT_UC };
    struct ibv_qp *queue_pair = verbs->queue_pairs[path] = calls->create_qp(verbs->domain, &shape);
    if (!queue_pair)
        return fail_to("make an unreliable connected queue pair", errno, err);
    verbs->card.queue_pairs[path] = queue_pair->qp_num;
    struct ibv_qp_attr init = { .qp_state = IBV_QPS_INIT,
                                .port_num = (uint8_t)verbs->device.gid.port_num };
    int error = calls->modify_qp(
        queue_pair, &init, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
    bool ok = !error || fail_to("start a queue pair", error, err);
    for (uint32_t i = 0; ok && i < verbs->depth; i++)
        ok = post_slot(verbs, SEND_SLOTS + path * verbs->depth + i, err);
    return ok;
}

static uint16_t bytes_of_mtu(enum ibv_mtu mtu)
{
    return (uint16_t)(256 << (mtu - IBV_MTU_256));
}

bool verbs_open(const struct end_config *end, struct wire_card *card, struct carrier **carrier,
                struct cw_error *err)
{
    struct verbs *verbs = calloc(1, sizeof *verbs);
    *carrier = (struct carrier *)verbs;
    if (!verbs)
        return fail_no_memory(err);
    verbs->depth = (uint32_t)cw_min(RECEIVE_SLOTS / card->n_paths, MAX_RECEIVE_DEPTH);
    verbs->carrier =
        (struct carrier){ send_batch,
                          receive_batch,
                          close_verbs,
                          .overhead = ROCE_HEADERS + (endpoint_is_v6(&end->local) ? 40 : 20),
                          .room_bytes = INT64_MAX,
                          .room_datagrams = verbs->depth };
    for (; verbs->n_free < SEND_SLOTS; verbs->n_free++)
        verbs->free_slots[verbs->n_free] = verbs->n_free;
    verbs->traffic_class = (uint8_t)(end->dscp << 2);
    if (!verbs_device_open(&verbs->device, &end->local, err))
        return false;
    verbs->card = *card;
    verbs->card.mtu = bytes_of_mtu(verbs->device.mtu);
    memcpy(verbs->card.gid, verbs->device.gid.gid.raw, sizeof card->gid);
    bool ok = make_queues(verbs, err);
    for (uint32_t path = 0; ok && path < card->n_paths; path++)
        ok = make_queue_pair(verbs, path, err);
    *card = verbs->card;
    return ok;
}

bool verbs_connect(struct carrier *carrier, const struct endpoint *peer,
                   const struct wire_card *card, struct cw_error *err)
{
    struct verbs *verbs = (struct verbs *)carrier;
    const struct verbs_device *device = &verbs->device;
    struct in6_addr address = endpoint_address(peer);
    if (card->n_paths != verbs->card.n_paths ||
        memcmp(card->gid, address.s6_addr, sizeof card->gid) != 0)
        return cw_fail(err,
                       "the queue pairs that %s offers are not its own, or not those asked for",
                       endpoint_host(peer).text);
    struct ibv_qp_attr ready = { .qp_state = IBV_QPS_RTR,
                                 .path_mtu = device->mtu,
                                 .ah_attr = { .grh = { .sgid_index = (uint8_t)device->gid.gid_index,
                                                       .hop_limit = HOP_LIMIT,
                                                       .traffic_class = verbs->traffic_class },
                                              .is_global = 1,
                                              .port_num = (uint8_t)device->gid.port_num } };
    while (ready.path_mtu > IBV_MTU_256 && bytes_of_mtu(ready.path_mtu) > card->mtu)
        ready.path_mtu--;
    memcpy(ready.ah_attr.grh.dgid.raw, card->gid, sizeof card->gid);
    carrier->max_size = bytes_of_mtu(ready.path_mtu);
    verbs->peer = *peer;
    for (uint32_t path = 0; path < card->n_paths; path++) {
        ready.dest_qp_num = card->queue_pairs[path];
        ready.ah_attr.grh.flow_label = flow_label_of_port(verbs->card.ports[path]);
        int error = device->calls.modify_qp(verbs->queue_pairs[path], &ready,
                                            IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
                                                IBV_QP_DEST_QPN | IBV_QP_RQ_PSN);
        if (!error)
            error = device->calls.modify_qp(verbs->queue_pairs[path],
                                            &(struct ibv_qp_attr){ .qp_state = IBV_QPS_RTS },
                                            IBV_QP_STATE | IBV_QP_SQ_PSN);
        if (error)
            return fail_to("connect a queue pair", error, err);
    }
    return true;
}

#endif
