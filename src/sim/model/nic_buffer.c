#include "sim/model/nic_buffer.h"

#include <math.h>
#include <stdlib.h>

#include "sim/model/intake.h"
#include "sim/model/model.h"
#include "sim/model/telemetry.h"

bool nic_buffer_start(struct host *host)
{
    const struct model *model = host->model;
    struct nic_buffer *buffer = &host->intake->buffer;
    *buffer = (struct nic_buffer){ .head_at = CW_NEVER,
                                   .share = 1,
                                   .share_at = CW_NEVER,
                                   .view.cpu_share = 1,
                                   .timer_at = CW_NEVER };
    for (uint32_t i = 0; i < host->n_ports; i++)
        buffer->view.line_rate += model->port_facts[host->ports - model->ports + i].rate;
    if (!model->in_host.state_size)
        return true;
    buffer->scheme_state = array_aligned(model->in_host.state_size(model->host_config), 1);
    return buffer->scheme_state;
}

void nic_buffer_free(struct nic_buffer *buffer)
{
    free(buffer->packets.items);
    free(buffer->scheme_state);
}

/* ---- The CPU ---- */

static void follow_cpu(const struct memory_path *memory, struct nic_buffer *buffer, cw_time now)
{
    if (now < buffer->cpu_until)
        return;
    buffer->cpu = memory_cpu_traffic(memory, buffer->share, now, &buffer->cpu_until);
    buffer->capacity = fmax(memory_capacity(memory, buffer->cpu),
                            (double)MIN_LINK_RATE / BITS_PER_SECOND_IN_BYTE_PER_NS);
}

static double cpu_withheld(const struct memory_path *memory, const struct nic_buffer *buffer,
                           cw_time now)
{
    if (buffer->share == 1)
        return buffer->cpu_withheld;
    return buffer->cpu_withheld +
           (memory_cpu_bytes(memory, 1, buffer->share_since, now) -
            memory_cpu_bytes(memory, buffer->share, buffer->share_since, now));
}

static cw_time time_throttled(const struct nic_buffer *buffer, cw_time now)
{
    return buffer->time_throttled + (buffer->share < 1 ? now - buffer->share_since : 0);
}

static void consider_throttle(const struct model *model, struct nic_buffer *buffer, cw_time now)
{
    double wanted = fmin(fmax(buffer->view.cpu_share, 0), 1);
    if (buffer->view.throttling || wanted == buffer->share)
        return;
    buffer->view.throttling = true;
    buffer->next_share = wanted;
    buffer->share_at = now + model->config.host.throttle_delay;
}

static void apply_throttle(const struct model *model, struct nic_buffer *buffer, cw_time now)
{
    buffer->cpu_withheld = cpu_withheld(model->memory, buffer, now);
    buffer->time_throttled = time_throttled(buffer, now);
    buffer->share = buffer->next_share;
    buffer->share_since = buffer->cpu_until = now;
    buffer->share_at = CW_NEVER;
    buffer->view.throttling = false;
    consider_throttle(model, buffer, now);
}

/* ---- The host control ---- */

/* A packet counts in part while it crosses, or short intervals would see little but rounding. */
static double drained_by(const struct nic_buffer *buffer, cw_time now)
{
    if (buffer->head_at == CW_NEVER)
        return (double)buffer->drained;
    return (double)buffer->drained + timed_queue_head(&buffer->packets)->packet.bytes *
                                         (double)(now - buffer->head_from) /
                                         (double)(buffer->head_at - buffer->head_from);
}

static struct cw_self self_of(struct host *host, cw_time now)
{
    struct nic_buffer *buffer = &host->intake->buffer;
    return (struct cw_self){ .config = host->model->host_config,
                             .state = buffer->scheme_state,
                             .counters = host->worker->scheme_counters[CW_ROLE_HOST],
                             .timer = &buffer->timer_at,
                             .now = now };
}

static void carry_out(struct host *host, cw_time timer_before, cw_time now)
{
    struct nic_buffer *buffer = &host->intake->buffer;
    if (buffer->timer_at != timer_before) {
        buffer->timer_at = cw_max(buffer->timer_at, now + 1);
        buffer->timer_set_at = now;
        buffer->drained_when_set = drained_by(buffer, now);
    }
    consider_throttle(host->model, buffer, now);
}

static void fire_scheme_timer(struct host *host, cw_time now)
{
    const struct model *model = host->model;
    struct nic_buffer *buffer = &host->intake->buffer;
    double rate = (drained_by(buffer, now) - buffer->drained_when_set) * CW_NS /
                  (double)(now - buffer->timer_set_at);
    follow_cpu(model->memory, buffer, now);
    buffer->view.drain_rate = rate * BITS_PER_SECOND_IN_BYTE_PER_NS;
    buffer->view.occupancy = memory_occupancy(model->memory, buffer->cpu, rate) / CW_LINE_BYTES;
    buffer->timer_at = CW_NEVER;
    struct cw_self self = self_of(host, now);
    if (model->in_host.on_timer)
        model->in_host.on_timer(&self, &buffer->view);
    carry_out(host, CW_NEVER, now);
}

static void show_packet(struct host *host, struct cw_packet *packet, cw_time now)
{
    struct nic_buffer *buffer = &host->intake->buffer;
    struct receiver *receiver =
        receiver_of(connection_at(&host->model->connections, packet->connection));
    if (!receiver_is_open(receiver, packet, now))
        return;
    struct cw_self self = self_of(host, now);
    cw_time timer_before = buffer->timer_at;
    host->model->in_host.on_packet(&self, &buffer->view, packet, receiver->last_drained);
    receiver->last_drained = now;
    carry_out(host, timer_before, now);
}

/* ---- The FIFO ---- */

static void set_pausing(struct host *host, bool is_pausing, cw_time now)
{
    struct nic_buffer *buffer = &host->intake->buffer;
    buffer->is_pausing = is_pausing;
    buffer->time_paused += is_pausing ? -now : now;
    if (!host->is_storming)
        host_send_pauses(host, is_pausing, now);
}

static void start_crossing(const struct model *model, struct nic_buffer *buffer, cw_time now)
{
    follow_cpu(model->memory, buffer, now);
    double bytes = timed_queue_head(&buffer->packets)->packet.bytes;
    buffer->head_from = now;
    buffer->head_at = now + (cw_time)ceil(bytes * CW_NS / buffer->capacity);
}

void nic_buffer_admit(struct host *host, const struct cw_packet *packet, cw_time now)
{
    const struct sim_config *config = &host->model->config;
    struct nic_buffer *buffer = &host->intake->buffer;
    if (buffer->view.buffered + packet->bytes > config->host.buffer) {
        buffer->drops++;
        host->worker->counters[COUNT_HOST_DROPS]++;
        host->worker->lossless_drops += config->pfc;
        telemetry_discard(host->worker, packet);
        return;
    }
    if (!timed_queue_push(&buffer->packets, packet, now)) {
        worker_note_no_memory(host->worker);
        return;
    }
    buffer->view.buffered += packet->bytes;
    buffer->peak = cw_max(buffer->peak, buffer->view.buffered);
    buffer->area -= (byte_picoseconds)now * packet->bytes;
    if (buffer->head_at == CW_NEVER)
        start_crossing(host->model, buffer, now);
    if (config->pfc && !buffer->is_pausing && buffer->view.buffered >= config->host.pause)
        set_pausing(host, true, now);
}

static void end_crossing(struct host *host, cw_time now)
{
    const struct model *model = host->model;
    struct nic_buffer *buffer = &host->intake->buffer;
    struct parcel head = timed_queue_pop(&buffer->packets);
    buffer->view.buffered -= head.packet.bytes;
    buffer->drained += head.packet.bytes;
    buffer->area += (byte_picoseconds)now * head.packet.bytes;
    buffer->head_at = CW_NEVER;
    if (buffer->packets.count)
        start_crossing(model, buffer, now);
    if (buffer->is_pausing && buffer->view.buffered <= model->config.host.resume)
        set_pausing(host, false, now);

    if (model->in_host.on_packet)
        show_packet(host, &head.packet, now);
    struct host_news news = { .rate = buffer->view.flow_rate,
                              .delay = now - head.time,
                              .lifetime = cw_min(buffer->view.news_lifetime, TIME_LIMIT) };
    if (news.lifetime > 0 || model->traits & CW_NEEDS_HOST_DELAY)
        receiver_receive_with_news(host, &head.packet, &news, now);
    else
        receiver_receive(host, &head.packet, now);
}

void nic_buffer_advance(struct host *host, cw_time now)
{
    struct nic_buffer *buffer = &host->intake->buffer;
    if (buffer->share_at <= now)
        apply_throttle(host->model, buffer, now);
    if (buffer->head_at <= now)
        end_crossing(host, now);
    if (buffer->timer_at <= now)
        fire_scheme_timer(host, now);
}

/* ---- Totals ---- */

static double area_until(const struct nic_buffer *buffer, cw_time now)
{
    return (double)(buffer->area + (byte_picoseconds)now * buffer->view.buffered);
}

/* Floating-point sums depend on their order, so these are kept in whole bytes. */
struct host_totals nic_buffer_totals(const struct model *model, cw_time now)
{
    if (!model->config.host.on)
        return (struct host_totals){ 0 };
    struct sums {
        byte_picoseconds area, withheld;
    } own = { 0 }, all = { 0 };
    for (uint32_t i = 0; i < model->topology->n_hosts; i++) {
        const struct nic_buffer *buffer = &model->intakes[i].buffer;
        if (buffer->peak) {
            own.area += buffer->area + (byte_picoseconds)now * buffer->view.buffered;
            own.withheld += (byte_picoseconds)round(cpu_withheld(model->memory, buffer, now));
        }
    }
    size_t count = 1;
    const struct sums *parts = ranks_gather(model->ranks, &own, &count, sizeof own);
    for (size_t i = 0; i < count; i++) {
        all.area += parts[i].area;
        all.withheld += parts[i].withheld;
    }
    return (struct host_totals){ (double)all.area, (double)all.withheld };
}

bool nic_buffer_collect(const struct model *model, struct sim_result *result)
{
    if (!model->config.host.on)
        return true;
    result->hosts = calloc(model->topology->n_hosts, sizeof *result->hosts);
    if (!result->hosts)
        return false;
    cw_time end = cw_max(result->end, result->first_start);
    double cpu_wanted = memory_cpu_bytes(model->memory, 1, result->first_start, end);
    for (uint32_t i = 0; i < model->topology->n_hosts; i++) {
        const struct nic_buffer *buffer = &model->intakes[i].buffer;
        if (buffer->peak)
            result->hosts[i] = (struct host_record){
                .node = model->topology->hosts[i],
                .bytes = buffer->drained,
                .peak_buffer = buffer->peak,
                .drops = buffer->drops,
                .paused = buffer->time_paused + (buffer->is_pausing ? end : 0),
                .throttled = time_throttled(buffer, end),
                .buffer_area = area_until(buffer, end),
                .cpu_wanted = cpu_wanted,
                .cpu_withheld = cpu_withheld(model->memory, buffer, end),
            };
    }
    ranks_merge_at_first(model->ranks, result->hosts, model->topology->n_hosts,
                         sizeof *result->hosts);
    for (uint32_t i = 0; i < model->topology->n_hosts; i++)
        if (result->hosts[i].peak_buffer)
            result->hosts[result->n_hosts++] = result->hosts[i];
    return true;
}
