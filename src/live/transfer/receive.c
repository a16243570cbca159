#include "live/transfer/receive.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "live/transfer/arrival.h"
#include "live/transfer/udp.h"
#include "live/transfer/verbs.h"

#define MAX_RECORDS (4 * MAX_ARRIVALS)
#define MAX_GUESTS 16
#define TICK_NS INT64_C(50000000)
/* Before leaving, for a sender that missed its last answer. */
#define LINGER_NS INT64_C(1000000000)
#define NO_ANSWER N_WIRE_KINDS

/* It outlasts its transfer, so that a repeated request gets the same answer. */
struct record {
    enum {
        RECORD_FREE,
        RECORD_OPEN,
        RECORD_ENDED
    } state;
    bool sender_left;
    enum refusal refusal;
    uint64_t id;
    struct endpoint sender;
    int64_t opened_ns, heard_ns;
    int64_t share_of_quota;
    struct arrival arrival;
};

/* A sender's queue pairs. */
struct guest {
    struct carrier *carrier; /* NULL if the place is free */
    uint64_t id;
    struct endpoint sender;
    int64_t heard_ns;
    struct wire_card card;
};

struct file_receiver {
    const struct receive_config *config;
    struct receive_counts counts;
    int folder;
    struct carrier *udp;
    int64_t now_ns, n_open, quota_left;
    struct record *recent, records[MAX_RECORDS];
    struct guest guests[MAX_GUESTS];
    struct batch in, out;
};

/* ---- Transfers ---- */

static bool is_of(const struct record *record, uint64_t id, const struct endpoint *sender)
{
    return record->id == id && record->state != RECORD_FREE &&
           endpoint_same_host(&record->sender, sender);
}

static struct record *find_record(struct file_receiver *receiver, uint64_t id,
                                  const struct endpoint *sender)
{
    if (is_of(receiver->recent, id, sender))
        return receiver->recent;
    for (size_t i = 0; i < MAX_RECORDS; i++)
        if (is_of(&receiver->records[i], id, sender))
            return receiver->recent = &receiver->records[i];
    return NULL;
}

static void end_transfer(struct file_receiver *receiver, struct record *record,
                         enum refusal refusal)
{
    const struct inbox_file *file = &record->arrival.file;
    arrival_close(&record->arrival);
    record->state = RECORD_ENDED;
    record->refusal = refusal;
    receiver->n_open--;
    receiver->quota_left += refusal ? record->share_of_quota : 0;
    ++*(refusal ? &receiver->counts.failed : &receiver->counts.received);
    receiver->config->on_end(receiver->config->argument,
                             &(struct receipt){ file->name, record->sender, file->size, file->sum,
                                                refusal, file->error });
}

static bool takes_more(const struct file_receiver *receiver)
{
    int64_t begun = receiver->counts.received + receiver->counts.failed + receiver->n_open;
    return receiver->n_open < MAX_ARRIVALS &&
           (!receiver->config->count || begun < receiver->config->count);
}

/* It takes the place of the record that has been silent for longest. */
static struct record *begin_transfer(struct file_receiver *receiver,
                                     const struct wire_message *hello,
                                     const struct endpoint *sender)
{
    const struct receive_config *config = receiver->config;
    struct record *record = NULL;
    for (struct record *other = receiver->records; other < receiver->records + MAX_RECORDS; other++)
        if (other->state != RECORD_OPEN && (!record || other->heard_ns < record->heard_ns))
            record = other;
    if (!record || !takes_more(receiver))
        return NULL;
    *record = (struct record){
        .state = RECORD_OPEN, .id = hello->id, .sender = *sender, .opened_ns = receiver->now_ns
    };
    receiver->n_open++;
    enum refusal refusal = arrival_open(&record->arrival, hello->offer, config->catalog,
                                        receiver->folder, config->overwrite);
    if (!refusal && hello->offer->file_size > receiver->quota_left)
        refusal = REFUSED_QUOTA;
    if (refusal)
        end_transfer(receiver, record, refusal);
    else
        receiver->quota_left -= record->share_of_quota = hello->offer->file_size;
    return record;
}

static enum refusal continue_transfer(struct file_receiver *receiver, struct record *record,
                                      const struct wire_message *request,
                                      struct wire_message *answer)
{
    enum refusal refusal = NOT_REFUSED;
    if (request->kind != WIRE_DATA)
        answer->kind = request->kind + 1;
    if (record->state == RECORD_ENDED)
        return record->refusal;
    if (request->kind == WIRE_FINISH) {
        end_transfer(receiver, record, inbox_commit(&record->arrival.file, request->value));
        return record->refusal;
    }
    cw_time age = cw_min(receiver->now_ns - record->opened_ns, CW_NEVER / CW_NS) * CW_NS;
    if (request->kind == WIRE_DATA && !arrival_fits(&record->arrival, request))
        receiver->counts.malformed++;
    else if (request->kind == WIRE_DATA &&
             (refusal = arrival_take(&record->arrival, request, age, answer)))
        end_transfer(receiver, record, refusal);
    return refusal;
}

/* ---- Queue pairs ---- */

static void dismiss(struct guest *guest)
{
    carrier_close(guest->carrier);
    guest->carrier = NULL;
}

static enum refusal admit(struct file_receiver *receiver, const struct wire_message *join,
                          const struct endpoint *sender, struct wire_message *answer)
{
    struct guest *guest = NULL;
    if (!receiver->config->end.verbs)
        return REFUSED_VERBS;
    for (struct guest *other = receiver->guests; other < receiver->guests + MAX_GUESTS; other++) {
        bool is_repeat =
            other->carrier && other->id == join->id && endpoint_same_host(&other->sender, sender);
        if (is_repeat || (!other->carrier && !guest))
            guest = other;
    }
    if (guest && !guest->carrier) {
        struct cw_error err;
        *guest = (struct guest){
            .id = join->id, .sender = *sender, .heard_ns = receiver->now_ns, .card = *join->card
        };
        if (!verbs_open(&receiver->config->end, &guest->card, &guest->carrier, &err) ||
            !verbs_connect(guest->carrier, sender, join->card, &err)) {
            dismiss(guest);
            receiver->config->on_device_error(sender, &err);
            return REFUSED_DEVICE;
        }
    }
    if (!guest || guest->card.n_paths != join->card->n_paths)
        return REFUSED_BUSY;
    answer->kind = WIRE_JOINED;
    answer->card = &guest->card;
    return NOT_REFUSED;
}

/* ---- Requests ---- */

static void see_off(struct file_receiver *receiver, struct record *record, uint64_t id)
{
    if (record && record->state == RECORD_OPEN)
        end_transfer(receiver, record, REFUSED_ABANDONED);
    if (record)
        record->sender_left = true;
    for (size_t i = 0; i < MAX_GUESTS; i++)
        if (receiver->guests[i].id == id)
            receiver->guests[i].id = receiver->guests[i].heard_ns = 0;
}

/* No answer to a stranger is longer than its request, and no answer is ever answered. */
static enum refusal take_request(struct file_receiver *receiver, const struct carrier *carrier,
                                 const struct datagram *datagram,
                                 const struct wire_message *request, struct wire_message *answer)
{
    struct record *record = find_record(receiver, request->id, &datagram->peer);
    if (!record && request->kind == WIRE_HELLO &&
        !(record = begin_transfer(receiver, request, &datagram->peer)))
        return REFUSED_BUSY;
    if (record)
        record->heard_ns = receiver->now_ns;
    switch (request->kind) {
    case WIRE_JOIN:
        return admit(receiver, request, &datagram->peer, answer);
    case WIRE_PING:
        answer->kind = WIRE_PONG;
        answer->value = (uint64_t)cw_min(carrier->room_datagrams,
                                         carrier->room_bytes / (int64_t)datagram->size);
        return record ? record->refusal : NOT_REFUSED;
    case WIRE_CLOSE:
        see_off(receiver, record, request->id);
        return NOT_REFUSED;
    case WIRE_PROBE:
        if (record && !(request->flags & (CW_FLAG_ANSWER | CW_FLAG_TELEMETRY)))
            return NOT_REFUSED;
        /* fall through */
    case WIRE_HELLO:
    case WIRE_DATA:
    case WIRE_FINISH:
        receiver->counts.strays += !record;
        return record ? continue_transfer(receiver, record, request, answer) : REFUSED_UNKNOWN;
    default:
        receiver->counts.strays++;
        return NOT_REFUSED;
    }
}

static void take_datagram(struct file_receiver *receiver, const struct carrier *carrier,
                          const struct datagram *datagram)
{
    struct wire_message request;
    union wire_scratch scratch;
    if (!wire_decode(datagram->bytes, datagram->size, &request, &scratch)) {
        receiver->counts.malformed++;
        return;
    }
    uint8_t echoed = request.flags & (CW_FLAG_RESENT | CW_FLAG_CC_ECHOED | CW_FLAG_TELEMETRY);
    struct wire_message answer = { .kind = NO_ANSWER,
                                   .flags = echoed | (datagram->marked ? CW_FLAG_MARKED : 0),
                                   .port = request.port,
                                   .id = request.id,
                                   .psn = request.psn,
                                   .sent_at = request.sent_at,
                                   .note = request.note };
    enum refusal refusal = take_request(receiver, carrier, datagram, &request, &answer);
    if (refusal) {
        answer.kind = WIRE_REFUSAL;
        answer.value = refusal;
    }
    if (answer.kind == NO_ANSWER)
        return;
    answer.held_ns = (uint32_t)cw_min(cw_max(monotonic_ns() - datagram->arrived_ns, 0), UINT32_MAX);
    struct datagram *reply = &receiver->out.items[receiver->out.count++];
    reply->size = wire_encode(&answer, reply->bytes);
    reply->port = datagram->port;
    reply->peer = datagram->peer;
}

/* One batch. False if the carrier has broken, which only a guest's can. */
static bool serve_batch(struct file_receiver *receiver, struct carrier *carrier,
                        struct cw_error *err)
{
    if (!carrier->receive(carrier, &receiver->in, err))
        return false;
    receiver->now_ns = monotonic_ns();
    for (size_t i = 0; i < receiver->in.count; i++)
        take_datagram(receiver, carrier, &receiver->in.items[i]);
    return carrier->send(carrier, &receiver->out, err);
}

static void serve_round(struct file_receiver *receiver)
{
    struct pollfd fds[MAX_GUESTS + 1] = { { .fd = receiver->udp->fd, .events = POLLIN } };
    size_t n_fds = 1;
    struct cw_error err;
    bool is_idle = serve_batch(receiver, receiver->udp, &err) && !receiver->in.count;
    for (struct guest *guest = receiver->guests; guest < receiver->guests + MAX_GUESTS; guest++) {
        if (guest->carrier && !serve_batch(receiver, guest->carrier, &err)) {
            dismiss(guest);
            receiver->config->on_device_error(&guest->sender, &err);
        }
        if (!guest->carrier)
            continue;
        if (receiver->in.count && guest->heard_ns)
            guest->heard_ns = receiver->now_ns;
        is_idle &= !receiver->in.count;
        fds[n_fds++] = (struct pollfd){ .fd = guest->carrier->fd, .events = POLLIN };
    }
    if (is_idle)
        carrier_wait(fds, n_fds, TICK_NS);
}

/* Gives up silent senders. True once the count is reached and no sender may still ask. */
static bool review(struct file_receiver *receiver)
{
    int64_t oldest = receiver->now_ns - receiver->config->end.timeout / CW_NS;
    bool is_awaited = false;
    for (struct guest *guest = receiver->guests; guest < receiver->guests + MAX_GUESTS; guest++)
        if (guest->heard_ns < oldest || !guest->heard_ns)
            dismiss(guest);
    for (struct record *record = receiver->records; record < receiver->records + MAX_RECORDS;
         record++) {
        if (record->state == RECORD_OPEN && record->heard_ns < oldest)
            end_transfer(receiver, record, REFUSED_SILENCE);
        is_awaited |= record->state == RECORD_ENDED && !record->sender_left &&
                      record->heard_ns > receiver->now_ns - LINGER_NS;
    }
    return !receiver->n_open && !takes_more(receiver) && !is_awaited;
}

struct receive_counts receiver_serve(struct file_receiver *receiver)
{
    bool (*interrupted)(void) = receiver->config->end.interrupted;
    for (int64_t next_review = 0; !(interrupted && interrupted());) {
        serve_round(receiver);
        if (receiver->now_ns < next_review && receiver->n_open)
            continue;
        next_review = receiver->now_ns + TICK_NS;
        if (review(receiver))
            break;
    }
    for (size_t i = 0; i < MAX_RECORDS; i++)
        if (receiver->records[i].state == RECORD_OPEN)
            end_transfer(receiver, &receiver->records[i], REFUSED_STOPPED);
    return receiver->counts;
}

bool receiver_listen(const struct receive_config *config, struct file_receiver **made,
                     struct cw_error *err)
{
    struct file_receiver *receiver = *made = calloc(1, sizeof *receiver);
    if (!receiver)
        return fail_no_memory(err);
    receiver->config = config;
    receiver->recent = receiver->records;
    receiver->quota_left = config->quota;
    receiver->folder = open(config->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (receiver->folder < 0 || faccessat(receiver->folder, ".", W_OK, AT_EACCESS))
        return cw_fail(err,
                       "cannot receive into %.400s: %s; give a folder that exists and is writable",
                       config->folder, strerror(errno));
    return udp_listen(&config->end, &receiver->udp, err) &&
           (!config->end.verbs || verbs_check(&config->end.local, err));
}

void receiver_close(struct file_receiver *receiver)
{
    if (!receiver)
        return;
    for (size_t i = 0; i < MAX_GUESTS; i++)
        dismiss(&receiver->guests[i]);
    carrier_close(receiver->udp);
    if (receiver->folder >= 0)
        close(receiver->folder);
    free(receiver);
}
