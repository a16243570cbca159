/* The files of htsim: fat trees (.topo) and connection matrices (.cm). Both are lines of words. */
#ifndef FORMAT_HTSIM_H
#define FORMAT_HTSIM_H

#include "fabric/routes.h"
#include "format/table.h"
#include "workload/workload.h"

/* Whether a line shows a file to be of that format. Both begin with `Nodes`, which does not. */
bool starts_htsim_topology(const char *line);
bool starts_htsim_flows(const char *line);

/* These read from the start of the table's text. The topology is left unfinished. */
bool read_htsim_topology(struct table *table, struct topology *topology, struct cw_error *err)
    CW_CHECKED;
/* `source` goes into the summary. The caller frees the workload, also after a failure. */
bool read_htsim_flows(struct table *table, const struct routes *routes, const char *source,
                      struct workload **workload, struct cw_error *err) CW_CHECKED;

/* ---- For both readers. Words are the fields of the table's row. ---- */

/* The index of a word among `names`, which end with NULL, in any letter case. */
bool htsim_choose(const struct table *table, size_t word, const char *const *names,
                  const char *what, int *index, struct cw_error *err) CW_CHECKED;

struct htsim_range {
    enum dimension dimension;
    int64_t bare_unit, min, max;
};

/* The value that follows the key at `word`. */
bool htsim_value(struct table *table, size_t word, struct htsim_range range, int64_t *value,
                 struct cw_error *err) CW_CHECKED;
/* The same for a line of only a key and its value, which must still be CW_AUTO. */
bool htsim_setting(struct table *table, struct htsim_range range, int64_t *value,
                   struct cw_error *err) CW_CHECKED;

#endif
