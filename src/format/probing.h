/* The files of probing: a plan's folder, and what its probes measured. */
#ifndef FORMAT_PROBING_H
#define FORMAT_PROBING_H

#include "base/settings.h"
#include "fabric/link_name.h"
#include "format/write_json.h"
#include "plan/probe/locate.h"

#define PROBING_FORMAT 1
#define PLAN_FILE "plan.json"
#define PROBES_FILE "probes.csv"

/* ---- Edges ---- */

struct link_name name_of_edge(const struct probe_fabric *fabric, uint32_t edge);
/* The names of the edges in a class, from its leader. */
json_t *json_of_class(const struct probe_fabric *fabric, const struct probe_columns *columns,
                      uint32_t leader);

/* ---- The plan ---- */

struct short_text format_digest(struct probe_digest digest);
/* `fabric_settings` are those that make the fabric and its hashes again. */
json_t *json_of_probe_plan(const struct probe_plan *plan, const struct settings *fabric_settings);

/* Fails if writing there would replace a file that is not of a plan. */
bool check_plan_folder(const char *folder, struct cw_error *err) CW_CHECKED;
/* Both files are whole before either gets its name. */
bool write_probe_plan(const char *folder, const struct probe_plan *plan,
                      const struct settings *fabric_settings, struct cw_error *err) CW_CHECKED;

/* Zero is empty. */
struct stored_plan {
    struct settings fabric_settings, probe_settings;
    struct probe_digest digest;
    int64_t n_probes;
};

/* The caller frees it, also after a failure. */
bool read_stored_plan(const char *folder, struct stored_plan *stored, struct cw_error *err)
    CW_CHECKED;
void stored_plan_free(struct stored_plan *stored);
/* In order of their ids. A probe whose hosts are gone, or have no route, is left out. */
bool read_probes(const char *folder, const struct probe_fabric *fabric, struct probe_set *set,
                 struct notes *warnings, struct cw_error *err) CW_CHECKED;

/* ---- Results ---- */

/* By probe. Zero is empty. */
struct probe_readings {
    struct probe_result *results;
    struct place *places; /* they point to the paths */
};

/* Adds to those of earlier files. The set is in order of its ids. */
bool read_probe_results(const char *path, const struct probe_set *set, struct probe_readings *all,
                        struct notes *warnings, struct cw_error *err) CW_CHECKED;
void probe_readings_free(struct probe_readings *all);

#endif
