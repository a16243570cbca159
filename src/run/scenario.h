/* A scenario: settings in layers. Later wins: defaults, the preset, then all else as it comes. */
#ifndef RUN_SCENARIO_H
#define RUN_SCENARIO_H

#include "base/ranks.h"
#include "run/keys.h"

/* Zero is all defaults. Runs only read it, so any number may share one. */
struct scenario {
    struct settings given;
    struct settings files; /* those that were loaded, plug-ins too, as values */
    struct notes warnings;
    struct scheme_catalog catalog; /* with the schemes of its plug-ins */
    struct ranks *ranks;           /* borrowed: those that share its runs, or NULL */
};

/* Keys and values are not checked until scenario_resolve(), but plug-ins are loaded at once. */
bool scenario_set(struct scenario *scenario, const char *key, const char *value, struct place place,
                  struct cw_error *err) CW_CHECKED;
/* In order, except that keys such as traffic.load come after every whole SPEC. */
bool scenario_set_layers(struct scenario *scenario, const struct settings *const *layers,
                         size_t count, struct cw_error *err) CW_CHECKED;
bool scenario_load(struct scenario *scenario, const char *path, struct cw_error *err) CW_CHECKED;
/* `copy` starts from zero. The caller frees it, also after a failure. */
bool scenario_copy(struct scenario *copy, const struct scenario *scenario, struct cw_error *err)
    CW_CHECKED;
void scenario_free(struct scenario *scenario);

/*
 * Lays the given settings over the preset's and checks each. `config` points into `settings`,
 * which the caller frees, also after a failure.
 */
bool scenario_resolve(const struct scenario *scenario, struct settings *settings,
                      struct run_config *config, struct cw_error *err) CW_CHECKED;

/* "traffic" for traffic.load, and NULL for a key that is no part of a SPEC. */
const char *spec_owner(const char *key);
/* Removes the keys such as traffic.load that belong to the SPEC which `key` replaces, if any. */
void discard_spec_parts(struct settings *settings, const char *key);

/* Where a key was set, or no place if it is at its default. */
struct place place_of_key(const struct settings *settings, const char *key);
/* Adds a path to a set of files. */
bool note_file(struct settings *files, const char *path, struct cw_error *err) CW_CHECKED;

#endif
