#include "live/agent/agent.h"

#include <errno.h>
#include <netinet/ip.h>

/* Of one socket in one tick, so that a flood cannot keep the agent from sending. */
#define MAX_BATCHES 256
/* A stamp costs about as much as its packet, so a probe is timed only this often. */
#define TIMING_GAP_NS (NS_PER_SECOND / 10)
#define ANSWER_BURST_NS (NS_PER_SECOND / 2)

#define FIELD(key, kind) .name = #key, .type = (kind), .offset = offsetof(struct agent_config, key)

/* clang-format off */
const struct cw_param agent_params[] = {
    { FIELD(interval, CW_PARAM_TIME), .preset = "20ms", .min = "1ms", .max = "60s",
      .help = "between two packets of a probe" },
    { FIELD(window, CW_PARAM_TIME), .preset = "20s", .min = "200ms", .max = "3600s",
      .help = "that one file of results covers" },
    { FIELD(timeout, CW_PARAM_TIME), .preset = "500ms", .min = "200ms", .max = "4s",
      .help = "after which a packet is lost" },
    { FIELD(windows, CW_PARAM_COUNT), .preset = "0", .min = "0", .max = "1000000",
      .help = "after which the agent exits; 0: never" },
    { FIELD(grace, CW_PARAM_TIME), .preset = "2s", .min = "0s", .max = "3600s",
      .help = "in which the agent only answers: at its start, and after its last window" },
    { FIELD(max_rate, CW_PARAM_COUNT), .preset = "10000", .min = "1", .max = "1000000",
      .help = "packets that the agent sends in a second, replies included" },
    { 0 },
};
/* clang-format on */

/* ---- Sending ---- */

/* False if the packet stayed here for want of memory. Any other failure is a loss on its path. */
static bool transmit(struct agent *agent, const struct duty *duty,
                     const struct probe_message *message)
{
    struct agent_socket *socket = &agent->roster.sockets[duty->sender];
    struct endpoint to = endpoint_with_port(duty->task.peer, duty->task.dport);
    uint8_t bytes[PROBE_MESSAGE_SIZE];
    probe_message_encode(message, bytes);
    if (stamped_send(socket->fd, &to, (uint8_t)(duty->task.dscp << 2 | IPTOS_ECN_ECT0),
                     message->is_timed, bytes, sizeof bytes)) {
        agent->counters[message->is_reply ? AGENT_ANSWERED : AGENT_SENT]++;
        socket->n_unstamped += message->is_timed;
        return true;
    }
    agent->counters[AGENT_SEND_ERRORS]++;
    return errno != ENOMEM && errno != ENOBUFS;
}

static void send_due(struct agent *agent, struct duty *duty, int64_t now)
{
    int64_t interval = in_ns(agent->config.interval);
    uint32_t stride = (uint32_t)cw_max(TIMING_GAP_NS / interval, 1);
    struct flights *flights = &duty->flights;
    /* Each probe has a phase of its own, which spreads the packets of a long interval. */
    if (duty->next_due < now - AGENT_BACKLOG_NS)
        duty->next_due = now + (int64_t)(cw_mix64(duty->session) % (uint64_t)interval);
    for (; duty->next_due <= now; duty->next_due += interval) {
        struct probe_message probe = { .is_timed =
                                           !duty->task.is_one_way && flights->next % stride == 0,
                                       .probe = duty->task.id,
                                       .session = duty->session,
                                       .sequence = flights->next,
                                       .held_ns = NOT_HELD };
        if (duty->task.is_one_way)
            flights->next += transmit(agent, duty, &probe);
        else if (!flights_are_full(flights) && transmit(agent, duty, &probe))
            flights_add(flights, now);
    }
}

static void note_departure(struct agent *agent, const struct stamped_datagram *echo)
{
    struct probe_message message;
    struct duty *duty;
    if (echo->size < PROBE_MESSAGE_SIZE ||
        !probe_message_decode(echo->bytes + echo->size - PROBE_MESSAGE_SIZE, PROBE_MESSAGE_SIZE,
                              &message) ||
        !(duty = roster_find(&agent->roster, message.probe)))
        return;
    struct probe_message *last = &duty->last_timed;
    int64_t held = echo->stamp - duty->last_stamp;
    if (!message.is_reply && duty->flights.ring && message.session == duty->session) {
        flights_note_departure(&duty->flights, message.sequence, echo->stamp);
    } else if (message.is_reply && message.session == last->session &&
               message.sequence == last->sequence && held >= 0 && held < NOT_HELD) {
        last->held_sequence = message.sequence;
        last->held_ns = (uint32_t)held;
    }
}

static void read_departures(struct agent *agent, struct agent_socket *socket)
{
    struct stamped_datagram batch[STAMPED_BATCH];
    for (size_t count = STAMPED_BATCH; socket->n_unstamped > 0 && count == STAMPED_BATCH;) {
        count = stamped_read(socket->fd, DEPARTED, batch);
        for (size_t i = 0; i < count; i++)
            note_departure(agent, &batch[i]);
        socket->n_unstamped -= (int64_t)count;
    }
}

/* ---- Receiving ---- */

static void answer(struct agent *agent, struct duty *duty, struct probe_message message,
                   int64_t stamp)
{
    const struct probe_message *last = &duty->last_timed;
    message.is_reply = true;
    message.held_sequence = last->held_sequence;
    message.held_ns = message.session == last->session ? last->held_ns : NOT_HELD;
    if (message.is_timed) {
        duty->last_timed = message;
        duty->last_stamp = stamp;
    }
    transmit(agent, duty, &message);
}

static bool is_as_planned(const struct assignment *task, const struct probe_message *message,
                          const struct endpoint *from, const struct endpoint *at)
{
    struct endpoint inbox = endpoint_with_port(task->own, task->dport);
    return message->is_reply == task->is_sender && !(message->is_reply && task->is_one_way) &&
           endpoint_equals(from, &task->peer) && endpoint_equals(at, &inbox);
}

static void receive(struct agent *agent, const struct agent_socket *socket,
                    const struct stamped_datagram *datagram, int64_t now)
{
    int64_t *counters = agent->counters;
    struct probe_message message;
    if (!probe_message_decode(datagram->bytes, datagram->size, &message)) {
        counters[AGENT_MALFORMED]++;
        return;
    }
    struct duty *duty = roster_find(&agent->roster, message.probe);
    if (!duty || !is_as_planned(&duty->task, &message, &datagram->from, &socket->local)) {
        counters[AGENT_UNPLANNED]++;
        return;
    }
    counters[AGENT_OTHER_CLASS] += datagram->traffic_class >> 2 != duty->task.dscp;
    message.was_marked |= IPTOS_ECN(datagram->traffic_class) == IPTOS_ECN_CE;
    if (message.is_reply)
        counters[AGENT_LATE] +=
            message.session != duty->session ||
            !flights_note_reply(&duty->flights, &message, datagram->stamp, &duty->tally);
    else if (duty->task.is_one_way)
        counters[AGENT_LATE] +=
            !arrivals_note(&duty->arrivals, &message, message.was_marked, &duty->tally);
    else if (allowance_take(&duty->allowance, now, agent->roster.answer_spacing, ANSWER_BURST_NS))
        answer(agent, duty, message, datagram->stamp);
    else
        counters[AGENT_OVER_RATE]++;
}

/* Returns how many there were. */
static int64_t read_arrivals(struct agent *agent, struct agent_socket *socket, int64_t now)
{
    struct stamped_datagram batch[STAMPED_BATCH];
    size_t count = STAMPED_BATCH;
    int64_t n_read = 0;
    for (int n_batches = 0; count == STAMPED_BATCH && n_batches < MAX_BATCHES; n_batches++) {
        count = stamped_read(socket->fd, ARRIVED, batch);
        for (size_t i = 0; i < count; i++)
            receive(agent, socket, &batch[i], now);
        n_read += (int64_t)count;
    }
    if (n_read >= STAMPED_BATCH) {
        uint32_t n_drops = stamped_drops(socket->fd);
        agent->counters[AGENT_OVERFLOWED] += (uint32_t)(n_drops - socket->n_drops);
        socket->n_drops = n_drops;
    }
    return n_read;
}

bool agent_tick(struct agent *agent, int64_t now)
{
    struct roster *roster = &agent->roster;
    int64_t most_read = 0;
    for (size_t i = 0; i < roster->n_sockets; i++) {
        struct agent_socket *socket = &roster->sockets[i];
        /* Stamps are late if the NIC had a queue, and missing if stray datagrams took their room.
         */
        read_departures(agent, socket);
        if (socket->listens || socket->n_unstamped > 0)
            most_read = cw_max(most_read, read_arrivals(agent, socket, now));
        socket->n_unstamped = 0;
    }
    int64_t overdue = cw_min(now - in_ns(agent->config.timeout), agent->window_end);
    for (struct duty *duty = roster->duties; duty < roster->duties + roster->n_duties; duty++) {
        if (duty->flights.ring)
            flights_settle(&duty->flights, overdue, &duty->tally);
        if (duty->task.is_sender && now >= agent->first_send && now < agent->last_send)
            send_due(agent, duty, now);
    }
    for (size_t i = 0; i < roster->n_sockets; i++)
        read_departures(agent, &roster->sockets[i]);
    /* Half of what a socket holds under Linux's default limit. */
    return most_read >= 8 * STAMPED_BATCH;
}

/* ---- Windows ---- */

/* An endless agent's end on multiples of the real-time clock, so that all hosts' windows agree. */
static void open_window(struct agent *agent, int64_t start, int64_t now)
{
    int64_t length = in_ns(agent->config.window), ahead = clock_ns(CLOCK_REALTIME) - now;
    agent->window_start = start;
    agent->window_end = start + length;
    if (!agent->config.windows) {
        int64_t earliest = cw_max(start, now - in_ns(agent->config.timeout)) + length / 2;
        agent->window_end = ((earliest + ahead) / length + 1) * length - ahead;
    }
}

void agent_start(struct agent *agent, int64_t now)
{
    const struct agent_config *config = &agent->config;
    agent->first_send = now + in_ns(config->grace);
    agent->last_send =
        config->windows ? agent->first_send + config->windows * in_ns(config->window) : INT64_MAX;
    open_window(agent, agent->first_send, now);
}

bool agent_close_window(struct agent *agent, int64_t now)
{
    const struct roster *roster = &agent->roster;
    int64_t end = agent->window_end;
    if (end > agent->last_send || now < end + in_ns(agent->config.timeout))
        return false;
    int64_t n_due = (end - agent->window_start) / in_ns(agent->config.interval);
    for (struct duty *duty = roster->duties; duty < roster->duties + roster->n_duties; duty++) {
        if (duty->task.is_one_way && !duty->task.is_sender)
            arrivals_settle(&duty->arrivals, n_due, &duty->tally);
        tally_close_window(&duty->tally);
    }
    agent->counters[AGENT_WINDOWS]++;
    now = monotonic_ns();
    agent->last_window_end = end + clock_ns(CLOCK_REALTIME) - now;
    open_window(agent, end, now);
    return true;
}

bool agent_is_done(const struct agent *agent, int64_t now)
{
    return agent->window_end > agent->last_send &&
           now - in_ns(agent->config.grace) >= agent->last_send;
}
