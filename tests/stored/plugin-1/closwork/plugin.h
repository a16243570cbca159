/*
 * The entry point of a plug-in: a shared object with one or more schemes. One of its files ends in
 *
 *     CW_PLUGIN(&my_scheme, &my_other_scheme);
 *
 * It links against nothing: the program that loads it supplies the cw_ functions.
 */
#ifndef CLOSWORK_PLUGIN_H
#define CLOSWORK_PLUGIN_H

#include "closwork/controller.h"
#include "closwork/host.h"
#include "closwork/router.h"
#include "closwork/tuner.h"

struct cw_extent {
    uint32_t offset, size;
};

#define CW_N_EXTENTS 9

/* The tables as the plug-in's headers had them, so that a later release can read them. */
struct cw_layout {
    uint32_t param_size, counter_size;
    uint32_t n_extents;
    struct cw_extent extents[CW_N_EXTENTS]; /* of a cw_scheme's plain members, then of each group */
};

/* clang-format off */
#define CW_EXTENT(group) { offsetof(struct cw_scheme, group), sizeof(((struct cw_scheme *)0)->group) }
#define CW_LAYOUT \
    { sizeof(struct cw_param), sizeof(struct cw_counter), CW_N_EXTENTS, \
      { { 0, offsetof(struct cw_scheme, sender) }, CW_EXTENT(sender), CW_EXTENT(receiver), \
        CW_EXTENT(in_switch), CW_EXTENT(controller), CW_EXTENT(router), CW_EXTENT(in_host), \
        CW_EXTENT(tuner), CW_EXTENT(fluid) } }
/* clang-format on */

struct cw_plugin {
    uint32_t abi; /* first in every version */
    uint32_t revision;
    const struct cw_scheme *const *schemes; /* up to a NULL */
    struct cw_layout layout;
};

#define CW_PLUGIN(...)                                                                             \
    static const struct cw_scheme *const cw_plugin_schemes[] = { __VA_ARGS__, NULL };              \
    extern __attribute__((visibility("default"))) const struct cw_plugin closwork_plugin;          \
    const struct cw_plugin closwork_plugin = { CW_SCHEME_ABI, CW_SCHEME_REVISION,                  \
                                               cw_plugin_schemes, CW_LAYOUT }

#endif
