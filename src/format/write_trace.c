#include "format/write_trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "fabric/link_name.h"
#include "format/results.h"
#include "format/write_csv.h"
#include "format/write_json.h"

/* The CSV file has `value / 10^decimals`, in `unit`. A metric with a `track` is a counter. */
static const struct metric {
    const char *name, *unit;
    unsigned decimals;
    const char *track;
    int64_t track_unit;
} metrics[N_TRACE_METRICS] = {
    [TRACE_RATE] = { "rate", "bps", 0, "rate (Gb/s)", 1000000000 },
    [TRACE_WINDOW] = { "window", "bytes", 0, "window (KB)", 1000 },
    [TRACE_IN_FLIGHT] = { "in_flight", "bytes", 0, "in flight (KB)", 1000 },
    [TRACE_SOURCE_PORT] = { "source_port", "port", 0, NULL, 0 },
    [TRACE_RTT] = { "rtt", "ns", 3, "RTT (us)", CW_US },
    [TRACE_PROBE_RTT] = { "probe_rtt", "ns", 3, "probe RTT (us)", CW_US },
    [TRACE_MARK] = { "mark", "count", 0, NULL, 0 },
    [TRACE_RETRANSMIT] = { "retransmit", "psn", 0, NULL, 0 },
    [TRACE_TIMEOUT] = { "timeout", "count", 0, NULL, 0 },
    [TRACE_START] = { "start", "bytes", 0, NULL, 0 },
    [TRACE_END] = { "finished", "boolean", 0, NULL, 0 },
    [TRACE_LINK_RATE] = { "rate", "bps", 0, "rate (Gb/s)", 1000000000 },
    [TRACE_LINK_QUEUE] = { "queue", "bytes", 0, "queue (KB)", 1000 },
    [TRACE_LINK_PAUSED] = { "paused", "boolean", 0, NULL, 0 },
};

static const struct metric path_move = { "path_move", "port", 0, NULL, 0 };

struct link_state {
    bool named, paused;
};

struct open_flow {
    uint64_t id;
    bool has_port; /* so that another one is a move */
};

struct trace_writer {
    const struct topology *topology;
    FILE *json;
    const char *separator;
    struct link_state *links; /* by port */
    struct open_flow *flows;
    size_t n_flows, flow_capacity;
    struct csv_writer csv;
};

static bool is_of_link(const struct trace_event *event)
{
    return event->metric >= TRACE_LINK_RATE;
}

static size_t n_ports_of(const struct trace_writer *writer)
{
    return 2 * (size_t)writer->topology->n_links;
}

struct trace_writer *trace_writer_new(struct trace_files files, const struct topology *topology)
{
    struct trace_writer *writer = calloc(1, sizeof *writer);
    if (!writer)
        return NULL;
    writer->topology = topology;
    writer->json = files.json;
    writer->separator = "";
    writer->csv.file = files.csv;
    writer->links = calloc(n_ports_of(writer), sizeof *writer->links);
    if (!writer->links) {
        free(writer);
        return NULL;
    }
    fputs("time_ns,flow,link,from,to,metric,value,unit\n", files.csv);
    fprintf(files.json,
            "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"program\":\"closwork\",\"format\":%d},"
            "\"traceEvents\":[",
            RESULTS_FORMAT);
    return writer;
}

static void put_row(struct trace_writer *writer, const struct trace_event *event,
                    const struct metric *metric)
{
    struct csv_writer *csv = &writer->csv;
    const struct topology *topology = writer->topology;
    csv_put_ns(csv, event->time);
    if (is_of_link(event)) {
        csv_put_text(csv, "");
        csv_put_count(csv, topology->ports[event->subject].link);
        csv_put_node(csv, topology, topology_owner(topology, event->subject));
        csv_put_node(csv, topology, topology->ports[event->subject].peer);
    } else {
        csv_put_count(csv, event->subject);
        for (int i = 0; i < 3; i++)
            csv_put_text(csv, "");
    }
    csv_put_text(csv, metric->name);
    if (event->value < 0) /* a window that has been lifted */
        csv_put_text(csv, "");
    else
        csv_put_fixed(csv, (uint64_t)event->value, metric->decimals);
    csv_put_text(csv, metric->unit);
    csv_end_row(csv);
}

/* Each flow and link is a process. `name` is JSON's text; `key` is NULL for no argument. */
static void put_event(struct trace_writer *writer, const struct trace_event *event, char phase,
                      const char *name, const char *key, const char *value)
{
    uint64_t process = 1 + event->subject + (is_of_link(event) ? 0 : n_ports_of(writer));
    fprintf(writer->json,
            "%s\n{\"ph\":\"%c\",\"pid\":%" PRIu64 ",\"tid\":%" PRIu64 ",\"ts\":%s,\"name\":\"%s\"",
            writer->separator, phase, process, process, format_decimal(event->time, CW_US).text,
            name);
    if (key)
        fprintf(writer->json, ",\"args\":{\"%s\":%s}", key, value);
    fputc('}', writer->json);
    writer->separator = ",";
}

/* Takes over `name`. */
static bool name_process(struct trace_writer *writer, const struct trace_event *event, json_t *name)
{
    char *quoted = dump_json(name, JSON_ENCODE_ANY);
    json_decref(name);
    if (!quoted)
        return false;
    put_event(writer, event, 'M', "process_name", "name", quoted);
    put_event(writer, event, 'M', "thread_name", "name", "\"events\"");
    free(quoted);
    return true;
}

static bool put_link_event(struct trace_writer *writer, const struct trace_event *event)
{
    const struct topology *topology = writer->topology;
    struct link_state *link = &writer->links[event->subject];
    if (!link->named) {
        char name[sizeof(struct link_name) + 8];
        snprintf(name, sizeof name, "link %s", link_name_of(topology, event->subject).text);
        if (!name_process(writer, event, json_of_text(name)))
            return false;
        link->named = true;
    }
    if (event->metric == TRACE_LINK_PAUSED && link->paused != (event->value != 0)) {
        link->paused = !link->paused;
        put_event(writer, event, link->paused ? 'B' : 'E', "paused", NULL, NULL);
    }
    return true;
}

static bool start_flow(struct trace_writer *writer, const struct trace_event *event)
{
    if (!ARRAY_RESERVE(writer->flows, writer->flow_capacity, writer->n_flows + 1))
        return false;
    writer->flows[writer->n_flows++] = (struct open_flow){ .id = event->subject };
    return name_process(writer, event, json_sprintf("flow %" PRIu64, event->subject));
}

/* NULL if it has ended. */
static struct open_flow *find_flow(const struct trace_writer *writer, uint64_t id)
{
    for (size_t i = writer->n_flows; i-- > 0;)
        if (writer->flows[i].id == id)
            return &writer->flows[i];
    return NULL;
}

static void put_value(struct trace_writer *writer, const struct trace_event *event,
                      const struct metric *metric)
{
    struct short_text value =
        format_decimal(cw_max(event->value, 0), metric->track ? metric->track_unit : 1);
    if (metric->track)
        put_event(writer, event, 'C', metric->track, "value", value.text);
    else if (event->metric == TRACE_START)
        put_event(writer, event, 'B', "flow", "bytes", value.text);
    else if (event->metric == TRACE_END)
        put_event(writer, event, 'E', "flow", "finished", value.text);
    else if (!is_of_link(event))
        put_event(writer, event, 'i', metric->name, metric->unit, value.text);
}

bool trace_writer_put(struct trace_writer *writer, const struct trace_event *event,
                      struct cw_error *err)
{
    const struct metric *metric = &metrics[event->metric];
    if ((is_of_link(event) && !put_link_event(writer, event)) ||
        (event->metric == TRACE_START && !start_flow(writer, event)))
        return fail_no_memory(err);
    struct open_flow *flow;
    if (event->metric == TRACE_SOURCE_PORT && (flow = find_flow(writer, event->subject))) {
        metric = flow->has_port ? &path_move : metric;
        flow->has_port = true;
    }
    if (event->metric == TRACE_END && (flow = find_flow(writer, event->subject)))
        *flow = writer->flows[--writer->n_flows];
    put_row(writer, event, metric);
    put_value(writer, event, metric);
    return (!ferror(writer->json) && !ferror(writer->csv.file)) ||
           cw_fail(err,
                   "cannot write the trace: %s; free some space, or trace fewer flows and links",
                   strerror(errno));
}

void trace_writer_finish(struct trace_writer *writer, cw_time end)
{
    for (size_t i = 0; i < writer->n_flows; i++) {
        struct trace_event event = { .time = end,
                                     .subject = writer->flows[i].id,
                                     .metric = TRACE_END };
        put_row(writer, &event, &metrics[TRACE_END]);
        put_value(writer, &event, &metrics[TRACE_END]);
    }
    for (size_t port = 0; port < n_ports_of(writer); port++) {
        struct trace_event event = { .time = end, .subject = port, .metric = TRACE_LINK_PAUSED };
        if (writer->links[port].paused)
            put_event(writer, &event, 'E', "paused", NULL, NULL);
    }
    fputs("\n]}\n", writer->json);
    csv_flush(&writer->csv);
}

void trace_writer_free(struct trace_writer *writer)
{
    if (!writer)
        return;
    free(writer->links);
    free(writer->flows);
    free(writer);
}
