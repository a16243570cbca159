#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/strings.h"
#include "format/agent_files.h"
#include "format/probing.h"
#include "format/read_stored.h"

#define RESULTS_HEADER "probe,sent,lost,delay_us,min_delay_us,marked,sport,window_end_s,format"
#define METRIC "closwork_agent_"

static bool starts_as_results(const char *path)
{
    char line[sizeof RESULTS_HEADER + 1];
    read_first_line(path, line, sizeof line);
    return strcmp(line, RESULTS_HEADER) == 0;
}

bool check_results_file(const char *path, struct cw_error *err)
{
    struct place place = { .file = path };
    struct stored_path copy;
    struct stat status;
    snprintf(copy.text, sizeof copy.text, "%s", path);
    /* An empty one is what a power cut leaves, and must not keep a service from starting. */
    if (lstat(path, &status) == 0 &&
        !(S_ISREG(status.st_mode) && (!status.st_size || starts_as_results(path))))
        return fail_at(err, place,
                       "this is not a file of an agent's results, so it will not be replaced; "
                       "choose another --results");
    return access(dirname(copy.text), W_OK) == 0 ||
           fail_at(err, place, "cannot write into its folder: %s", strerror(errno));
}

static struct short_text in_microseconds(int64_t ns)
{
    return ns == NO_SAMPLE ? (struct short_text){ "" } : format_decimal(ns, 1000);
}

static struct short_text window_end_of(const struct agent *agent)
{
    return format_decimal((agent->last_window_end + 500000) / 1000000, 1000);
}

void write_agent_results(FILE *file, const void *source)
{
    const struct agent *agent = source;
    fputs(RESULTS_HEADER "\n", file);
    for (size_t i = 0; i < agent->roster.n_duties; i++) {
        const struct duty *duty = &agent->roster.duties[i];
        const struct probe_window *last = &duty->tally.last;
        if (reports(&duty->task))
            fprintf(file, "%" PRIu32 ",%" PRId64 ",%" PRId64 ",%s,%s,%" PRId64 ",%u,%s,%d\n",
                    duty->task.id, last->counts.sent, last->counts.lost,
                    in_microseconds(last->median_ns).text, in_microseconds(last->least_ns).text,
                    last->counts.marked, endpoint_port(&duty->task.own), window_end_of(agent).text,
                    PROBING_FORMAT);
    }
}

/* ---- Prometheus ---- */

struct metric {
    const char *name, *help;
};

static const struct metric counters[N_AGENT_COUNTERS] = {
    [AGENT_SENT] = { "sent_total", "Packets of this host's probes." },
    [AGENT_ANSWERED] = { "answered_total", "Replies to the probes of others." },
    [AGENT_MALFORMED] = { "malformed_total", "Datagrams that were no probe or reply." },
    [AGENT_UNPLANNED] = { "unplanned_total", "Probes and replies that are not in the plan." },
    [AGENT_LATE] = { "late_total", "Packets that came after their time, or twice." },
    [AGENT_OVER_RATE] = { "over_rate_total", "Probes left unanswered because of max_rate." },
    [AGENT_OVERFLOWED] = { "overflowed_total", "Datagrams that found the socket full." },
    [AGENT_OTHER_CLASS] = { "other_class_total", "Packets that came with another DSCP." },
    [AGENT_SEND_ERRORS] = { "send_errors_total", "Packets that the kernel would not send." },
    [AGENT_WINDOWS] = { "windows_total", "Windows that have ended." },
    [AGENT_WRITE_ERRORS] = { "write_errors_total", "Windows whose results were not written." },
    [AGENT_RELOADS] = { "reloads_total", "Plans that were taken over." },
    [AGENT_RELOAD_ERRORS] = { "reload_errors_total", "Plans that were refused." },
};

enum probe_metric {
    PACKETS,
    LOST,
    MARKED,
    DELAY,
    N_PROBE_METRICS,
};

static const struct metric of_probes[N_PROBE_METRICS] = {
    [PACKETS] = { "probe_packets_total", "Packets of the probe whose fate is known." },
    [LOST] = { "probe_lost_total", "Those that were lost." },
    [MARKED] = { "probe_marked_total", "Those that got ECN's congestion mark." },
    [DELAY] = { "probe_delay_seconds", "The median round trip of the last window." },
};

static void introduce(FILE *file, struct metric metric)
{
    fprintf(file, "# HELP " METRIC "%s %s\n# TYPE " METRIC "%s %s\n", metric.name, metric.help,
            metric.name, strstr(metric.name, "_total") ? "counter" : "gauge");
}

static void write_sample(FILE *file, const struct duty *duty, enum probe_metric metric)
{
    const struct tally *tally = &duty->tally;
    const int64_t values[] = { tally->total.sent, tally->total.lost, tally->total.marked,
                               tally->last.counts.sent ? tally->last.median_ns : NO_SAMPLE };
    if (reports(&duty->task) && values[metric] != NO_SAMPLE)
        fprintf(file, METRIC "%s{probe=\"%" PRIu32 "\",peer=\"%s\"} %s\n", of_probes[metric].name,
                duty->task.id, endpoint_format(&duty->task.peer).text,
                format_decimal(values[metric], metric == DELAY ? NS_PER_SECOND : 1).text);
}

void write_agent_metrics(FILE *file, const void *source)
{
    const struct agent *agent = source;
    for (size_t i = 0; i < N_AGENT_COUNTERS; i++) {
        introduce(file, counters[i]);
        fprintf(file, METRIC "%s %" PRId64 "\n", counters[i].name, agent->counters[i]);
    }
    introduce(file, (struct metric){ "probes", "Probes that this host sends or receives." });
    fprintf(file, METRIC "probes %zu\n", agent->roster.n_duties);
    for (enum probe_metric metric = 0; metric < N_PROBE_METRICS; metric++) {
        introduce(file, of_probes[metric]);
        for (size_t i = 0; i < agent->roster.n_duties; i++)
            write_sample(file, &agent->roster.duties[i], metric);
    }
}
