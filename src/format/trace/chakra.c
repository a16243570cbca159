/*
 * Chakra execution traces: each node becomes an operation, scheduled by its data dependencies.
 * Control dependencies are only counted: PyTorch's are the call tree, and many name absent nodes.
 */
#include "format/trace/chakra.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/units.h"

#define GPU_STREAM 0
#define CPU_STREAM 1
#define INPUT_VALUES 1

struct chakra {
    struct trace_reader *reader;
    struct chakra_files files;
    struct chakra_groups groups;

    /* Of the file being read. */
    uint32_t rank;
    struct program *program;
    struct map ids;
};

static const uint8_t collective_of_type[] = {
    ALL_REDUCE, REDUCE,     ALL_GATHER,     GATHER,         SCATTER,
    BROADCAST,  ALL_TO_ALL, REDUCE_SCATTER, REDUCE_SCATTER, BARRIER,
};

static void warn(const struct chakra *chakra, const char *text)
{
    notes_add(chakra->reader->warnings, (struct place){ .file = chakra->reader->path }, "%s", text);
}

static bool take_size(const struct chakra_node *node, struct op *op, struct cw_error *err)
{
    op->bytes = node->values[COMM_SIZE];
    return (op->bytes >= 0 && op->bytes <= MAX_TRACE_BYTES) ||
           cw_fail(err, "comm_size is %" PRId64 "; give 0 bytes to 1 PiB", op->bytes);
}

static bool make_local(const struct chakra *chakra, const struct chakra_node *node, struct op *op,
                       struct cw_error *err)
{
    if (node->microseconds > TIME_LIMIT / CW_US)
        return cw_fail(err, "it lasts %" PRIu64 " us, more than the limit of 11 days",
                       node->microseconds);
    if (!node->microseconds && node->values[NUM_OPS])
        warn(chakra, "computations that give num_ops but no duration take no time");
    op->kind = OP_COMPUTE;
    op->stream = node->values[IS_CPU_OP] ? CPU_STREAM : GPU_STREAM;
    op->duration = (cw_time)node->microseconds * CW_US;
    return true;
}

static bool make_message(const struct chakra *chakra, const struct chakra_node *node, struct op *op,
                         struct cw_error *err)
{
    bool sends = node->type == CHAKRA_SEND;
    enum chakra_attribute end = sends ? COMM_DST : COMM_SRC;
    int64_t peer = node->has[end] ? node->values[end] : chakra->rank;
    if (peer < 0 || (uint64_t)peer >= chakra->files.count)
        return cw_fail(err,
                       "it %s rank %" PRId64 ", which has no file; put the files of all ranks in "
                       "one folder, as PREFIX.RANK.et",
                       sends ? "sends to" : "receives from", peer);
    if (!take_size(node, op, err))
        return false;
    op->kind = sends ? OP_SEND : OP_RECEIVE;
    op->eager = sends;
    op->peer = (int32_t)peer;
    op->tag = node->values[COMM_TAG];
    trace_count(chakra->reader, sends ? "sends" : "receives", 1, op->bytes);
    return true;
}

static bool make_collective(struct chakra *chakra, const struct chakra_node *node, struct op *op,
                            struct cw_error *err)
{
    int64_t type = node->values[COMM_TYPE];
    if (type < 0 || type >= (int64_t)ARRAY_COUNT(collective_of_type))
        return cw_fail(err, "comm_type is %" PRId64 ", but Chakra's collectives are 0 to 9", type);
    if (!take_size(node, op, err))
        return false;
    if (node->has[INVOLVED_DIM])
        warn(chakra, "involved_dim is ignored: a collective without pg_name spans all ranks");
    op->kind = OP_COLLECTIVE;
    op->collective = collective_of_type[type];
    bool spreads = op->collective == BROADCAST || op->collective == SCATTER;
    bool collects = op->collective == REDUCE || op->collective == GATHER;
    enum chakra_attribute root = spreads ? COMM_SRC : COMM_DST;
    op->peer = (spreads || collects) && node->has[root]
                   ? (int32_t)cw_max(-1, cw_min(node->values[root], INT32_MAX))
                   : ANY_RANK;
    op->family = chakra_group_number(&chakra->groups, node->group);
    trace_count_collective(chakra->reader, op->collective, op->bytes);
    return op->family != NO_NUMBER || fail_no_memory(err);
}

/* PyTorch gives the type of a collective or message also to the CPU's call that launches it. */
static bool communicates(const struct chakra_node *node)
{
    int64_t barrier = ARRAY_COUNT(collective_of_type) - 1;
    if (node->type == CHAKRA_COLLECTIVE)
        return node->has[COMM_SIZE] || node->values[COMM_TYPE] == barrier;
    return node->has[COMM_SIZE] || node->has[COMM_SRC] || node->has[COMM_DST];
}

static bool read_metadata(struct chakra *chakra, struct proto_bytes inputs, struct cw_error *err)
{
    struct proto_field field;
    while (inputs.size) {
        if (!proto_field(&inputs, &field))
            return cw_fail(err, "its inputs are damaged");
        if (field.number == INPUT_VALUES && !chakra_scan_groups(&chakra->groups, field.bytes, err))
            return false;
    }
    return true;
}

static bool make_op(struct chakra *chakra, const struct chakra_node *node, struct op *op,
                    struct cw_error *err)
{
    if (node->type > CHAKRA_COLLECTIVE)
        return cw_fail(err, "its type is %" PRIu64 ", but Chakra's types are 0 to 7", node->type);
    if (node->type == CHAKRA_METADATA && !read_metadata(chakra, node->inputs, err))
        return false;
    if (node->type >= CHAKRA_SEND && communicates(node))
        return node->type == CHAKRA_COLLECTIVE ? make_collective(chakra, node, op, err)
                                               : make_message(chakra, node, op, err);
    trace_count(chakra->reader,
                node->type == CHAKRA_COMPUTE ? "computations"
                : node->type >= CHAKRA_SEND  ? "calls_without_size"
                                             : "other_nodes",
                1, NO_BYTES);
    return make_local(chakra, node, op, err);
}

static bool add_node(struct chakra *chakra, const struct chakra_node *node, struct cw_error *err)
{
    struct op op = { .origin = node->id };
    if (number_of(&chakra->ids, id_key(node->id)) != NO_NUMBER)
        return cw_fail(err, "an earlier node has the same id");
    trace_count(chakra->reader, "nodes", 1, NO_BYTES);
    return make_op(chakra, node, &op, err) &&
           ((give_number(&chakra->ids, id_key(node->id), chakra->program->n_ops) &&
             program_add_op(chakra->program, op)) ||
            fail_no_memory(err));
}

static bool link_nodes(const struct chakra *chakra, const struct chakra_stream *stream,
                       struct cw_error *err)
{
    struct program *program = chakra->program;
    for (size_t i = 0; i < stream->data.count; i++) {
        const struct chakra_link *link = &stream->data.items[i];
        struct dependency dependency = { .before = number_of(&chakra->ids, id_key(link->before)),
                                         .after = link->after };
        if (dependency.before == NO_NUMBER) {
            cw_fail(err, "it depends on node %" PRIu64 ", which the file lacks; is it cut short?",
                    link->before);
            return fail_in_node(err, program->file, program->ops[link->after].origin);
        }
        if (!program_add_dependency(program, dependency))
            return fail_no_memory(err);
    }
    trace_count(chakra->reader, "dependencies", (int64_t)stream->data.count, NO_BYTES);
    if (!stream->control.count)
        return true;
    int64_t absent = 0;
    for (size_t i = 0; i < stream->control.count; i++)
        absent += number_of(&chakra->ids, id_key(stream->control.items[i].before)) == NO_NUMBER;
    trace_count(chakra->reader, "control_dependencies", (int64_t)stream->control.count, NO_BYTES);
    trace_count(chakra->reader, "control_dependencies_absent", absent, NO_BYTES);
    return true;
}

/*
 * Only their order pairs the collectives of different ranks, so timing must not change it. NCCL too
 * runs those of one group one at a time. `last` is zero, and has an entry for each group name.
 */
static bool chain_collectives(struct program *program, const uint32_t *order, uint32_t *last)
{
    for (size_t i = 0; i < program->n_ops; i++) {
        const struct op *op = &program->ops[order[i]];
        if (op->kind != OP_COLLECTIVE)
            continue;
        struct dependency dependency = { .before = last[op->family] - 1, .after = order[i] };
        if (last[op->family] && !program_add_dependency(program, dependency))
            return false;
        last[op->family] = order[i] + 1;
    }
    return true;
}

static bool order_nodes(const struct chakra *chakra, struct cw_error *err)
{
    struct program *program = chakra->program;
    uint32_t *order = calloc(program->n_ops + chakra->groups.count + 1, sizeof *order);
    if (!order)
        return fail_no_memory(err);
    bool ok = program_check(program, order, err) &&
              (chain_collectives(program, order, order + program->n_ops) || fail_no_memory(err));
    free(order);
    return ok;
}

static bool read_nodes(struct chakra *chakra, struct chakra_stream *stream, struct cw_error *err)
{
    for (struct chakra_node node; chakra_next(stream, &node, err);) {
        if (stream->at_end)
            return true;
        if (!add_node(chakra, &node, err))
            return fail_in_node(err, stream->source.path, node.id);
    }
    return false;
}

static bool read_rank(struct chakra *chakra, uint32_t rank, struct cw_error *err)
{
    const char *path = chakra->files.items[rank].path;
    chakra->rank = chakra->reader->job->program_of_rank[rank] = rank;
    chakra->program = trace_add_program(chakra->reader, path, "node", err);
    if (!chakra->program)
        return false;
    struct chakra_stream stream;
    bool ok = chakra_open(&stream, path, err) && read_nodes(chakra, &stream, err) &&
              link_nodes(chakra, &stream, err) && order_nodes(chakra, err) &&
              trace_note_file(chakra->reader, path, err);
    if (ok && !stream.n_nodes)
        notes_add(chakra->reader->warnings, (struct place){ .file = path },
                  "the file has no nodes, so its rank does nothing");
    chakra_close(&stream);
    map_free(&chakra->ids, NULL);
    return ok;
}

/* In data-parallel training all ranks do the same, so often only one is recorded. */
static bool copy_lone_rank(const struct chakra *chakra, struct cw_error *err)
{
    struct trace_reader *reader = chakra->reader;
    struct job *job = reader->job;
    bool has_collective = false;
    for (size_t i = 0; i < chakra->program->n_ops; i++) {
        uint8_t kind = chakra->program->ops[i].kind;
        if (kind == OP_SEND || kind == OP_RECEIVE)
            return true;
        has_collective |= kind == OP_COLLECTIVE;
    }
    uint32_t listed = chakra_common_group_size(&chakra->groups, chakra->program);
    uint32_t n_ranks = listed ? listed : reader->n_gpus;
    if (!has_collective || n_ranks < 2)
        return true;
    free(job->program_of_rank);
    job->program_of_rank = array_aligned(n_ranks, sizeof *job->program_of_rank);
    job->n_ranks = n_ranks;
    notes_add(reader->warnings, (struct place){ .file = reader->path },
              "only one rank has a file, so %" PRIu32 " ranks all run that one, as in "
              "data-parallel training",
              n_ranks);
    return job->program_of_rank || fail_no_memory(err);
}

static bool read_files(struct chakra *chakra, struct cw_error *err)
{
    struct trace_reader *reader = chakra->reader;
    const struct chakra_files *files = &chakra->files;
    if (!trace_start_job(reader, (uint32_t)files->count, err))
        return false;
    for (uint32_t rank = 0; rank < files->count; rank++)
        if (!read_rank(chakra, rank, err))
            return false;
    /* PREFIX.json may be something else, such as the trace that these files were made from. */
    if (files->groups && chakra_lacks_groups(&chakra->groups) &&
        (!chakra_read_groups(&chakra->groups, files->groups, err) ||
         !trace_note_file(reader, files->groups, err)))
        return false;
    return (files->count > 1 || copy_lone_rank(chakra, err)) &&
           chakra_bind_groups(&chakra->groups, reader->job, err);
}

bool read_chakra(struct trace_reader *reader, struct cw_error *err)
{
    struct chakra chakra = { .reader = reader };
    bool ok = chakra_find_files(reader->path, &chakra.files, err) && read_files(&chakra, err);
    chakra_files_free(&chakra.files);
    chakra_groups_free(&chakra.groups);
    return ok;
}
