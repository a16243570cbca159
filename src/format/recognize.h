/* Tells the kind and the form of an input file from its first lines. */
#ifndef FORMAT_RECOGNIZE_H
#define FORMAT_RECOGNIZE_H

#include "format/table.h"

enum input_kind {
    INPUT_FLOWS,
    INPUT_TOPOLOGY,
    INPUT_SIZES,
    INPUT_SCENARIO,
    /* The headers of the rest are too short to tell a file's kind by. Only jobs may be YAML. */
    INPUT_PORTS,
    INPUT_ADDRESSES,
    INPUT_HASH_RULES,
    INPUT_OBSERVATIONS,
    INPUT_PROBES,
    INPUT_PROBE_SHARE,
    INPUT_PROBE_RESULTS,
    INPUT_JOBS,
    INPUT_ADDERS,
    INPUT_NETWORK_PLAN, /* only named when it is given for another kind */
    N_INPUT_KINDS,
};

enum input_form {
    FORM_CSV,   /* the table's header is set, and its rows come next */
    FORM_NS3,   /* the first line that is no title comes next */
    FORM_YAML,  /* the text is at its start */
    FORM_HTSIM, /* likewise */
    /* Topologies only. The text is at its start. */
    FORM_DOT,
    FORM_IBNETDISCOVER,
    FORM_SLURM,
};

/* Each kind's CSV columns lie with its reader. */
extern const struct column flow_columns[], link_columns[], size_columns[];
extern const struct column port_columns[], address_columns[], rule_columns[], observation_columns[];
extern const struct column probe_columns[], share_columns[], probe_result_columns[];
extern const struct column job_columns[], adder_columns[];

/* Refuses a file of another kind by name. The caller closes `table`, also after a failure. */
bool open_input(struct table *table, const char *path, enum input_kind kind, enum input_form *form,
                struct notes *warnings, struct cw_error *err) CW_CHECKED;

#endif
