/* The `faults` setting: SPECs, separated by semicolons, that say what breaks and when. */
#ifndef SIM_FAULT_LIST_H
#define SIM_FAULT_LIST_H

#include "base/spec.h"
#include "fabric/topology.h"

enum fault_effect {
    FAULT_DOWN,
    FAULT_SLOW,
    FAULT_LOSSY,
    FAULT_REHASH,
    FAULT_STORM,
    FAULT_REPAIR, /* only while parsing: it ends earlier faults */
};

struct fault {
    enum fault_effect effect;
    cw_time from, to;
    uint32_t node, peer; /* the cables between the two; all of the node's if peer is NO_NODE */
    int64_t cable;       /* which of them, or CW_AUTO for all */
    int64_t rate;
    double loss;
    bool silent; /* routing never hears of it */
};

/* Zero is empty. */
struct fault_list {
    struct fault *items;
    size_t count, capacity;
};

/* NULL past the last. */
const struct spec_kind *fault_kind(size_t index);

/* One SPEC. Its `node` is the one that is named first. */
bool fault_parse(const char *text, const struct topology *topology, struct fault *fault,
                 struct cw_error *err) CW_CHECKED;

/* Zero is the start. */
struct cable_walk {
    uint32_t port;
    int64_t n_seen;
};

/* Steps to the fault's next cable, and gives its end at the fault's node; or NULL. */
const struct link_end *fault_next_cable(const struct topology *topology, const struct fault *fault,
                                        struct cable_walk *walk);

/* The caller frees the list, also after a failure. */
bool fault_list_parse(struct fault_list *list, const char *text, const struct topology *topology,
                      struct cw_error *err) CW_CHECKED;
bool fault_list_has(const struct fault_list *list, enum fault_effect effect);
void fault_list_free(struct fault_list *list);

#endif
