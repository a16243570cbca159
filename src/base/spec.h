/* A SPEC names a generator and its parameters in one word: `kind:key=value,...`. */
#ifndef BASE_SPEC_H
#define BASE_SPEC_H

#include "closwork/param.h"

/* What `closwork list` and `describe` show of a generator. */
struct spec_kind {
    const char *name;
    const char *summary;
    const char *example;
    const struct cw_param *params;
};

bool spec_has_kind(const char *spec, const char *kind);
/* Finds the SPEC's kind among those that `kind_at` gives. `what` names them in the message. */
bool spec_find_kind(const char *spec, const struct spec_kind *(*kind_at)(size_t index),
                    const char *what, size_t *index, struct cw_error *err) CW_CHECKED;

/*
 * Fills `config` from the presets and the SPEC's pairs. Text fields point into `*storage`, which
 * the caller frees, also after a failure.
 */
bool spec_parse(const char *spec, const struct cw_param *params, void *config, char **storage,
                struct cw_error *err) CW_CHECKED;
/* A copy in which `key` has `value`, in its old place or else at the end. NULL without memory. */
char *spec_with(const char *spec, const char *key, const char *value);

#endif
