#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/param.h"
#include "format/probing.h"
#include "format/read_stored.h"
#include "format/steering.h"
#include "format/whole_file.h"
#include "format/write_csv.h"
#include "format/write_json.h"

struct link_name name_of_edge(const struct probe_fabric *fabric, uint32_t edge)
{
    return link_name_of(fabric->topology, fabric->port_of_edge[edge]);
}

json_t *json_of_class(const struct probe_fabric *fabric, const struct probe_columns *columns,
                      uint32_t leader)
{
    json_t *names = json_array();
    for (uint32_t edge = leader; edge != NO_EDGE; edge = columns->next_alike[edge])
        names = json_with_item(names, json_of_text(name_of_edge(fabric, edge).text));
    return names;
}

struct short_text format_digest(struct probe_digest digest)
{
    struct short_text text;
    snprintf(text.text, sizeof text.text, "%08" PRIx32 "-%08" PRIx32 "-%08" PRIx32, digest.fabric,
             digest.tuples, digest.paths);
    return text;
}

static json_t *json_of_links(const struct probe_plan *plan)
{
    const struct probe_fabric *fabric = &plan->fabric;
    const struct probe_coverage *coverage = &plan->coverage;
    json_t *unreachable = json_array(), *alike = json_array();
    for (uint32_t edge = 0; edge < fabric->n_edges; edge++) {
        if (!probe_column(&plan->columns, edge).count && !edge_is_excluded(fabric, edge))
            unreachable =
                json_with_item(unreachable, json_of_text(name_of_edge(fabric, edge).text));
        if (plan->columns.leader[edge] == edge && plan->columns.next_alike[edge] != NO_EDGE)
            alike = json_with_item(alike, json_of_class(fabric, &plan->columns, edge));
    }
    return json_pack("{si si si si si so so}", "total", (int)fabric->n_edges, "covered",
                     (int)coverage->n_covered, "told_apart", (int)coverage->n_distinct,
                     "below_redundancy", (int)coverage->n_thin, "excluded",
                     (int)coverage->n_excluded, "unreachable", unreachable, "indistinguishable",
                     alike);
}

/* They are read back, so unlike a page's they are not cut. */
static json_t *json_of_whole_settings(const struct settings *settings)
{
    json_t *object = json_object();
    for (size_t i = 0; i < settings->count; i++)
        object = json_with(object, settings->items[i].key, json_of_text(settings->items[i].value));
    return object;
}

json_t *json_of_probe_plan(const struct probe_plan *plan, const struct settings *fabric_settings)
{
    const struct probe_coverage *coverage = &plan->coverage;
    json_t *settings = json_object();
    for (const struct cw_param *param = probe_plan_params; param->name; param++) {
        struct short_text scratch;
        settings = json_with(settings, param->name,
                             json_of_text(param_get(param, &plan->config, &scratch)));
    }
    return json_pack(
        "{si si si si ss ss so so so}", "format", PROBING_FORMAT, "probes", (int)plan->set.count,
        "lower_bound", (int)cw_max(coverage->to_cover, coverage->to_identify), "most_per_host",
        (int)coverage->most_per_host, "hash", hash_certainty_name(coverage->certainty), "digest",
        format_digest(probe_digest_of(&plan->fabric, &plan->set)).text, "settings", settings,
        "fabric", json_of_whole_settings(fabric_settings), "links", json_of_links(plan));
}

static void put_address(struct csv_writer *csv, const struct probe_fabric *fabric, uint32_t host)
{
    size_t size;
    struct address address = probe_address(fabric, host, &size);
    csv_put_text(csv, format_address(address, size).text);
}

static void fill_probes(FILE *file, const void *content)
{
    const struct probe_plan *plan = content;
    struct csv_writer csv = { .file = file };
    fputs("id,src,dst,src_ip,dst_ip,sport,dport,dscp\n", file);
    for (uint32_t i = 0; i < plan->set.count; i++) {
        struct five_tuple tuple = plan->set.probes[i].tuple;
        csv_put_count(&csv, plan->set.probes[i].id);
        csv_put_node(&csv, plan->fabric.topology, tuple.src);
        csv_put_node(&csv, plan->fabric.topology, tuple.dst);
        put_address(&csv, &plan->fabric, tuple.src);
        put_address(&csv, &plan->fabric, tuple.dst);
        csv_put_count(&csv, tuple.sport);
        csv_put_count(&csv, tuple.dport);
        csv_put_count(&csv, (uint64_t)plan->config.dscp);
        csv_end_row(&csv);
    }
    csv_flush(&csv);
}

static void fill_summary(FILE *file, const void *text)
{
    fprintf(file, "%s\n", (const char *)text);
}

bool check_plan_folder(const char *folder, struct cw_error *err)
{
    struct stat status;
    struct stored_plan stored = { 0 };
    struct cw_error ignored;
    bool is_free = lstat(stored_path(folder, PLAN_FILE).text, &status) != 0 &&
                   lstat(stored_path(folder, PROBES_FILE).text, &status) != 0;
    bool ok = is_free || read_stored_plan(folder, &stored, &ignored);
    stored_plan_free(&stored);
    if (!*folder)
        return cw_fail(err, "--out needs the name of a folder");
    return ok || fail_at(err, (struct place){ .file = folder },
                         "its " PLAN_FILE " or " PROBES_FILE " is not of a plan that this closwork "
                         "reads, so it will not be replaced; move it, or choose another --out");
}

bool write_probe_plan(const char *folder, const struct probe_plan *plan,
                      const struct settings *fabric_settings, struct cw_error *err)
{
    if (!check_plan_folder(folder, err))
        return false;
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return fail_at(err, (struct place){ .file = folder },
                       "cannot write the plan: %s; choose another --out", strerror(errno));
    char *summary = text_of_json(json_of_probe_plan(plan, fabric_settings));
    struct stored_path summary_path = stored_path(folder, PLAN_FILE);
    struct stored_path probes_path = stored_path(folder, PROBES_FILE);
    /* The summary marks the folder as ours, so it comes first. Its digest exposes stale probes. */
    const struct whole_file files[] = {
        { summary_path.text, fill_summary, summary, .is_durable = true },
        { probes_path.text, fill_probes, plan, .is_durable = true }
    };
    bool ok = summary ? write_whole_files(files, ARRAY_COUNT(files), err) : fail_no_memory(err);
    free(summary);
    return ok;
}
