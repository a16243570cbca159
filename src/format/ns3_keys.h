/* What each key of an ns-3 RDMA config.txt (HPCC, ConWeave) means here. */
#ifndef FORMAT_NS3_KEYS_H
#define FORMAT_NS3_KEYS_H

#include "base/units.h"

enum ns3_use {
    NS3_NO_EFFECT,  /* on results */
    NS3_READ_ALONG, /* by the conversion of another key */
    NS3_FIXED,      /* only the value `text` is modelled */
    NS3_QUANTITY,   /* of `dimension`, in `unit` */
    NS3_REAL,
    NS3_MODE, /* a number that picks one of `names` */
    NS3_FILE,
    NS3_BUFFER,
    NS3_ACK_INTERVAL,
    NS3_WINDOW,
    NS3_IRN,
    NS3_ECN_MAP,
    NS3_LINK_DOWN,
};

#define NS3_N_MODES 10

struct ns3_key {
    const char *name;
    enum ns3_use use;
    const char *setting;
    enum dimension dimension;
    int64_t unit;
    const char *const *names; /* NS3_N_MODES of them; NULL for one that is not modelled */
    const char *text;
    /* The row applies only if an earlier row gave this setting one of these values. */
    struct {
        const char *setting, *values;
    } when;
    const char *if_absent; /* the setting's value; NULL leaves it to the preset */
    bool conweave_only;    /* HPCC's simulator does not know it */
};

/* Ends with a NULL name. A key has a row for each meaning, and they are applied in order. */
extern const struct ns3_key ns3_keys[];

/* Its first row, or NULL. Letter case does not matter. */
const struct ns3_key *ns3_key_find(const char *name);

#endif
