/* What arrives from the network or the kernel. Whatever is decoded must encode to the same bytes.
 */
#include <endian.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fuzz/fuzz.h"
#include "live/agent/scrape.h"
#include "live/agent/wire.h"
#include "live/netlink_wire.h"
#include "live/transfer/arrival.h"
#include "live/wcmp/bgp_wire.h"
#include "scheme/control/wcmp/community.h"
#include "support/files.h"

#define MAX_RECEIVED_FILE (1 << 20)
#define NETLINK_HEADER 16
#define NETLINK_NEXT_HOP 8

static bool community(const struct fuzz_input *input, struct cw_error *err)
{
    struct community read;
    uint8_t again[COMMUNITY_SIZE];
    if (input->size != COMMUNITY_SIZE)
        return cw_fail(err, "not the size of a community");
    if (!community_decode(input->bytes, &read, err))
        return false;
    REQUIRE(community_encode(&read, again, err) && memcmp(again, input->bytes, sizeof again) == 0);
    return true;
}

static bool probe_datagram(const struct fuzz_input *input, struct cw_error *err)
{
    struct probe_message message = { 0 }, again;
    uint8_t bytes[PROBE_MESSAGE_SIZE];
    bool ok = probe_message_decode(input->bytes, input->size, &message);
    /* A mutation breaks the checksum, so the fields of a refused datagram make the trip too. */
    probe_message_encode(&message, bytes);
    REQUIRE(!ok || memcmp(bytes, input->bytes, sizeof bytes) == 0);
    REQUIRE(probe_message_decode(bytes, sizeof bytes, &again));
    REQUIRE(again.probe == message.probe && again.sequence == message.sequence &&
            again.held_ns == message.held_ns && again.is_reply == message.is_reply);
    return ok || cw_fail(err, "not a probe");
}

/* A copy with the right checksum, which no mutation would find. The caller frees it. */
static uint8_t *sealed(const uint8_t *bytes, size_t size)
{
    uint64_t check;
    uint8_t *copy = malloc(size + !size);
    REQUIRE(copy);
    memcpy(copy, bytes, size);
    if (size >= sizeof check) {
        check = htole64(wire_sum(bytes + sizeof check, size - sizeof check, 0));
        memcpy(copy, &check, sizeof check);
    }
    return copy;
}

static bool transfer_datagram(const struct fuzz_input *input, struct cw_error *err)
{
    struct wire_message message;
    union wire_scratch scratch;
    uint8_t *bytes = sealed(input->bytes, input->size), again[WIRE_MAX_SIZE];
    bool ok = wire_decode(bytes, input->size, &message, &scratch);
    if (ok) {
        REQUIRE(wire_encode(&message, again) == input->size);
        REQUIRE(memcmp(again, bytes, input->size) == 0);
        REQUIRE(wire_decode(input->bytes, input->size, &message, &scratch) ==
                (memcmp(input->bytes, bytes, input->size) == 0));
    }
    free(bytes);
    return ok || cw_fail(err, "not a datagram of a transfer");
}

/* Each byte after the offer stands for a packet of data with that number. */
static bool receive(const struct fuzz_input *input, size_t at, const struct wire_offer *offer,
                    struct cw_error *err)
{
    static const uint8_t zeros[WIRE_MAX_BODY];
    struct arrival arrival;
    int folder = open(temp_folder("inbox").text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    REQUIRE(folder >= 0);
    enum refusal refusal =
        arrival_open(&arrival, offer, &(struct scheme_catalog){ 0 }, folder, false);
    for (; !refusal && at < input->size; at++) {
        int64_t psn = input->bytes[at], left = offer->file_size - psn * offer->payload;
        struct wire_message ack = { 0 }, data = { .psn = (uint64_t)psn, .data = zeros };
        data.size = (size_t)cw_min(left, offer->payload);
        if (arrival_fits(&arrival, &data))
            refusal = arrival_take(&arrival, &data, (cw_time)at * CW_US, &ack);
        REQUIRE(arrival.expected <= arrival.n_packets);
    }
    arrival_close(&arrival);
    close(folder);
    return !refusal || cw_fail(err, "%s", refusal_text(refusal));
}

/* The size of a hello in one byte, the hello with its recovery's settings, and the packets. */
static bool transfer_offer(const struct fuzz_input *input, struct cw_error *err)
{
    struct wire_message hello;
    union wire_scratch scratch;
    size_t size = input->size ? input->bytes[0] : 0;
    if (size >= input->size)
        return cw_fail(err, "cut short");
    uint8_t *bytes = sealed(input->bytes + 1, size);
    bool ok = wire_decode(bytes, size, &hello, &scratch) && hello.kind == WIRE_HELLO;
    free(bytes);
    if (!ok || hello.offer->file_size > MAX_RECEIVED_FILE)
        return cw_fail(err, "not the offer of a small file");
    snprintf(hello.offer->name, sizeof hello.offer->name, "file");
    return receive(input, 1 + size, hello.offer, err);
}

static bool bgp_message(const struct fuzz_input *input, struct cw_error *err)
{
    struct bgp_message message, again;
    struct bgp_route route;
    struct bgp_packet packet;
    const uint8_t bandwidths[2 * COMMUNITY_SIZE] = { 0 };
    if (!bgp_decode((struct bgp_span){ (const uint8_t *)input->bytes, input->size }, &message, err))
        return false;
    struct bgp_update *update = &message.update;
    while (update->attributes.size <= BGP_MAX_ATTRIBUTES &&
           bgp_next_route(&update->announced, &route)) {
        bgp_encode_announcement(&packet, route, update->attributes,
                                (struct bgp_span){ bandwidths, sizeof bandwidths });
        REQUIRE(bgp_decode((struct bgp_span){ packet.bytes, packet.size }, &again, err));
        REQUIRE(again.update.path.next_hop == update->path.next_hop);
    }
    return message.type != BGP_INCOMPLETE || cw_fail(err, "cut short");
}

/* A request may come in parts, and the first that is complete decides. */
static bool metrics_request(const struct fuzz_input *input, struct cw_error *err)
{
    const char *bytes = (const char *)input->bytes;
    enum scrape_request whole = scrape_request_of(bytes, input->size);
    enum scrape_request half = scrape_request_of(bytes, input->size / 2);
    REQUIRE(half == REQUEST_INCOMPLETE || half == whole);
    if (whole == REQUEST_INCOMPLETE)
        return cw_fail(err, "cut short");
    REQUIRE((whole == REQUEST_FOR_METRICS) == (fnmatch("GET /metrics[ ?]*", input->text, 0) == 0));
    return whole == REQUEST_FOR_METRICS || cw_fail(err, "not found");
}

/* `left` is the input's bytes that nothing has accounted for. */
static void account_for(void *left, size_t size)
{
    REQUIRE(*(size_t *)left >= size);
    *(size_t *)left -= size;
}

static void check_link(void *left, const struct kernel_link *link)
{
    REQUIRE(memchr(link->name, '\0', sizeof link->name));
    account_for(left, NETLINK_HEADER + strlen(link->name));
}

static void check_queue(void *left, const struct kernel_queue *queue)
{
    REQUIRE(queue->rate >= 0);
    account_for(left, NETLINK_HEADER);
}

static void check_route(void *left, const struct kernel_route *route)
{
    REQUIRE(route->n_next_hops > 0);
    account_for(left, NETLINK_HEADER + (route->n_next_hops - 1) * NETLINK_NEXT_HOP);
}

static bool netlink_answer(const struct fuzz_input *input, struct cw_error *err)
{
    size_t left = input->size;
    struct netlink_listener listener = { check_link, check_queue, check_route, &left };
    int code = netlink_decode(input->bytes, input->size, &listener);
    REQUIRE(code >= NETLINK_MORE);
    return (code <= 0 && left < input->size) || cw_fail(err, "no link, queue or route");
}

const struct fuzz_target wire_targets[] = {
    { "bgp-message", bgp_message, { 0 } },
    { "community", community, { 0 } },
    { "metrics-request", metrics_request, { 0 } },
    { "netlink-answer", netlink_answer, { 0 } },
    { "probe-datagram", probe_datagram, { 0 } },
    { "transfer-datagram", transfer_datagram, { 0 } },
    { "transfer-offer", transfer_offer, { 0 } },
    { 0 },
};
