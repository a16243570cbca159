/* The parts of the reader of Chakra execution traces: files, records and process groups. */
#ifndef FORMAT_TRACE_CHAKRA_H
#define FORMAT_TRACE_CHAKRA_H

#include "format/source.h"
#include "format/trace/names.h"
#include "format/trace/protobuf.h"
#include "format/trace/reader.h"

/* Start from zero. */
struct chakra_files {
    struct rank_file {
        char *path;
        int64_t rank;
    } * items; /* in order of rank */
    size_t count, capacity;
    char *groups; /* the JSON file of groups, or NULL */
};

/* At least one, and without a gap in their ranks. The caller frees them, also after a failure. */
bool chakra_find_files(const char *path, struct chakra_files *files, struct cw_error *err)
    CW_CHECKED;
void chakra_files_free(struct chakra_files *files);

enum chakra_node_type {
    CHAKRA_METADATA = 1,
    CHAKRA_COMPUTE = 4,
    CHAKRA_SEND,
    CHAKRA_RECEIVE,
    CHAKRA_COLLECTIVE,
};

enum chakra_attribute {
    COMM_TYPE,
    COMM_SIZE,
    COMM_SRC,
    COMM_DST,
    COMM_TAG,
    IS_CPU_OP,
    NUM_OPS,
    INVOLVED_DIM, /* only whether it is there */
    PG_NAME,      /* a text */
    N_CHAKRA_ATTRIBUTES,
};

#define MAX_GROUP_NAME 255

struct chakra_node {
    uint64_t id, type, microseconds;
    bool has[N_CHAKRA_ATTRIBUTES];
    int64_t values[N_CHAKRA_ATTRIBUTES];
    char group[MAX_GROUP_NAME + 1];
    struct proto_bytes inputs; /* valid until the next node */
};

struct chakra_links {
    struct chakra_link {
        uint64_t before; /* an id */
        uint32_t after;  /* the node's place in its file */
    } * items;
    size_t count, capacity;
};

struct chakra_stream {
    struct source source;
    unsigned char *record;
    size_t record_size, record_capacity;
    uint64_t offset, record_offset;
    uint32_t n_nodes;
    bool at_end;
    struct chakra_links data, control; /* the dependencies of all nodes so far */
};

/* The caller closes it, also after a failure. */
bool chakra_open(struct chakra_stream *stream, const char *path, struct cw_error *err) CW_CHECKED;
/* Sets `at_end` if there is none. */
bool chakra_next(struct chakra_stream *stream, struct chakra_node *node, struct cw_error *err)
    CW_CHECKED;
void chakra_close(struct chakra_stream *stream);

/* Start from zero. */
struct chakra_groups {
    struct map numbers;
    struct group_name {
        char *text;
        struct process_group *groups; /* ranks may use one name for different groups */
        size_t n_groups, group_capacity;
        const struct process_group *last_used;
    } * names;
    size_t count, capacity;
};

/* NO_NUMBER without memory. */
uint32_t chakra_group_number(struct chakra_groups *groups, const char *name);
/* Whether a name is in use whose ranks are not known. */
bool chakra_lacks_groups(const struct chakra_groups *groups);
bool chakra_read_groups(struct chakra_groups *groups, const char *path, struct cw_error *err)
    CW_CHECKED;
/* From a metadata node's text. The message has no place. */
bool chakra_scan_groups(struct chakra_groups *groups, struct proto_bytes text, struct cw_error *err)
    CW_CHECKED;
/* n if the groups that the program uses list just the ranks 0 to n - 1; else 0. */
uint32_t chakra_common_group_size(const struct chakra_groups *groups,
                                  const struct program *program);
/*
 * Until this, a collective's `family` is the number of its group's name, its `bytes` are one rank's
 * input, and its `peer` is the root's rank or ANY_RANK.
 */
bool chakra_bind_groups(struct chakra_groups *groups, struct job *job, struct cw_error *err)
    CW_CHECKED;
void chakra_groups_free(struct chakra_groups *groups);

/* Puts the file and "node ID: " before the message that `err` holds. Returns false. */
bool fail_in_node(struct cw_error *err, const char *file, uint64_t id);

#endif
