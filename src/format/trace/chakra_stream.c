/* One rank's file: records of a length and a message, first the metadata and then the nodes. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/trace/chakra.h"

#define READ_STEP ((size_t)1 << 16)

enum node_field {
    NODE_ID = 1,
    NODE_TYPE = 3,
    NODE_CONTROL_DEPENDENCIES,
    NODE_DATA_DEPENDENCIES,
    NODE_DURATION = 7,
    NODE_INPUTS,
    NODE_ATTRIBUTE = 10,
};

enum attribute_field {
    ATTRIBUTE_NAME = 1,
    ATTRIBUTE_DOUBLE = 3,
    ATTRIBUTE_FLOAT = 5,
    ATTRIBUTE_SINT32 = 15,
    ATTRIBUTE_SINT64 = 17,
    ATTRIBUTE_SFIXED32 = 23,
    ATTRIBUTE_STRING = 29,
    ATTRIBUTE_LAST = 32,
};

static const char *const attribute_names[N_CHAKRA_ATTRIBUTES] = {
    [COMM_TYPE] = "comm_type", [COMM_SIZE] = "comm_size",       [COMM_SRC] = "comm_src",
    [COMM_DST] = "comm_dst",   [COMM_TAG] = "comm_tag",         [IS_CPU_OP] = "is_cpu_op",
    [NUM_OPS] = "num_ops",     [INVOLVED_DIM] = "involved_dim", [PG_NAME] = "pg_name",
};

bool fail_in_node(struct cw_error *err, const char *file, uint64_t id)
{
    char node[32];
    snprintf(node, sizeof node, "node %" PRIu64, id);
    return fail_within(err, (struct place){ .file = file }, node);
}

static bool fail_record(const struct chakra_stream *stream, const char *cause, struct cw_error *err)
{
    return fail_at(err, (struct place){ .file = stream->source.path },
                   "the record at byte %" PRIu64 ", after %" PRIu32 " nodes, %s",
                   stream->record_offset, stream->n_nodes, cause);
}

static bool fail_damaged(const struct chakra_stream *stream, struct cw_error *err)
{
    return fail_record(stream, "is damaged, or this is no Chakra execution trace", err);
}

static bool read_exactly(struct chakra_stream *stream, unsigned char *bytes, size_t size,
                         struct cw_error *err)
{
    size_t got;
    if (!source_read(&stream->source, bytes, size, &got, err))
        return false;
    stream->offset += got;
    stream->at_end = stream->offset == stream->record_offset;
    return got == size || stream->at_end ||
           fail_record(stream, "runs past the end of the file, which is cut short or damaged", err);
}

static bool read_record(struct chakra_stream *stream, struct cw_error *err)
{
    unsigned char digits[MAX_VARINT_SIZE] = { 0 };
    struct proto_bytes length = { digits, 0 };
    uint64_t size;
    stream->record_offset = stream->offset;
    do {
        if (!read_exactly(stream, &digits[length.size], 1, err))
            return false;
    } while (digits[length.size++] >= 0x80 && length.size < sizeof digits);
    if (!proto_varint(&length, &size))
        return fail_damaged(stream, err);
    /* In steps, so that a false length takes no more memory than the file has bytes. */
    for (stream->record_size = 0; stream->record_size < size;) {
        size_t have = stream->record_size, step = size - have < READ_STEP ? size - have : READ_STEP;
        if (!ARRAY_RESERVE(stream->record, stream->record_capacity, have + step))
            return fail_no_memory(err);
        if (!read_exactly(stream, stream->record + have, step, err))
            return false;
        stream->record_size += step;
    }
    return true;
}

bool chakra_open(struct chakra_stream *stream, const char *path, struct cw_error *err)
{
    *stream = (struct chakra_stream){ 0 };
    if (!source_open(&stream->source, path, err) || !read_record(stream, err))
        return false;
    if (stream->at_end)
        return fail_at(err, (struct place){ .file = path }, "the file is empty");
    struct proto_field field;
    for (struct proto_bytes rest = { stream->record, stream->record_size }; rest.size;) {
        if (!proto_field(&rest, &field))
            return fail_damaged(stream, err);
        if (field.number <= NODE_TYPE && field.wire != PROTO_BYTES)
            return fail_record(stream, "is not the metadata that starts a Chakra execution trace",
                               err);
    }
    return true;
}

void chakra_close(struct chakra_stream *stream)
{
    source_close(&stream->source);
    free(stream->record);
    free(stream->data.items);
    free(stream->control.items);
}

static bool whole_real(const struct proto_field *field, int64_t *value)
{
    double real;
    float single;
    uint32_t low = (uint32_t)field->value;
    memcpy(&real, &field->value, sizeof real);
    memcpy(&single, &low, sizeof single);
    real = field->number == ATTRIBUTE_FLOAT ? single : real;
    *value = real > -0x1p62 && real < 0x1p62 ? (int64_t)real : 0;
    return (double)*value == real;
}

static bool whole_number(const struct proto_field *field, int64_t *value)
{
    switch (field->number) {
    case ATTRIBUTE_DOUBLE:
    case ATTRIBUTE_FLOAT:
        return field->wire != PROTO_BYTES && whole_real(field, value);
    case ATTRIBUTE_SINT32:
    case ATTRIBUTE_SINT64:
        *value = (int64_t)(field->value >> 1) ^ -(int64_t)(field->value & 1);
        break;
    case ATTRIBUTE_SFIXED32:
        *value = (int32_t)field->value;
        break;
    default:
        *value = (int64_t)field->value;
    }
    return field->wire != PROTO_BYTES;
}

static bool set_group(struct chakra_node *node, const struct proto_field *value)
{
    int64_t number;
    if (value->number && whole_number(value, &number))
        snprintf(node->group, sizeof node->group, "%" PRId64, number);
    else if (value->number == ATTRIBUTE_STRING && value->bytes.size <= MAX_GROUP_NAME)
        snprintf(node->group, sizeof node->group, "%.*s", (int)value->bytes.size,
                 (const char *)value->bytes.at);
    else
        return !value->number;
    return true;
}

static bool read_attribute(const struct chakra_stream *stream, struct proto_bytes rest,
                           struct chakra_node *node, struct cw_error *err)
{
    struct proto_bytes name = { 0 };
    struct proto_field field, value = { 0 };
    while (rest.size) {
        if (!proto_field(&rest, &field))
            return fail_damaged(stream, err);
        if (field.number == ATTRIBUTE_NAME)
            name = field.bytes;
        else if (field.number >= ATTRIBUTE_DOUBLE && field.number <= ATTRIBUTE_LAST)
            value = field;
    }
    for (enum chakra_attribute a = 0; name.size && a < N_CHAKRA_ATTRIBUTES; a++) {
        if (strlen(attribute_names[a]) != name.size ||
            memcmp(attribute_names[a], name.at, name.size) != 0)
            continue;
        node->has[a] = true;
        if (a == PG_NAME ? set_group(node, &value)
                         : whole_number(&value, &node->values[a]) || a >= NUM_OPS)
            return true;
        cw_fail(err, "%s is not %s", attribute_names[a],
                a == PG_NAME ? "a name of at most 255 bytes" : "a whole number");
        return fail_in_node(err, stream->source.path, node->id);
    }
    return true;
}

static bool add_link(struct chakra_links *links, uint64_t before, uint32_t after,
                     struct cw_error *err)
{
    if (!ARRAY_RESERVE(links->items, links->capacity, links->count + 1))
        return fail_no_memory(err);
    links->items[links->count++] = (struct chakra_link){ before, after };
    return true;
}

/* The ids come one to a field, or packed. */
static bool read_links(struct chakra_stream *stream, const struct proto_field *field,
                       struct chakra_links *links, struct cw_error *err)
{
    if (field->wire == PROTO_VARINT)
        return add_link(links, field->value, stream->n_nodes, err);
    if (field->wire != PROTO_BYTES)
        return fail_damaged(stream, err);
    uint64_t id;
    for (struct proto_bytes rest = field->bytes; rest.size;) {
        if (!proto_varint(&rest, &id))
            return fail_damaged(stream, err);
        if (!add_link(links, id, stream->n_nodes, err))
            return false;
    }
    return true;
}

static bool read_field(struct chakra_stream *stream, const struct proto_field *field,
                       struct chakra_node *node, struct cw_error *err)
{
    switch (field->number) {
    case NODE_ID:
        node->id = field->value;
        break;
    case NODE_TYPE:
        node->type = field->value;
        break;
    case NODE_DURATION:
        node->microseconds = field->value;
        break;
    case NODE_CONTROL_DEPENDENCIES:
        return read_links(stream, field, &stream->control, err);
    case NODE_DATA_DEPENDENCIES:
        return read_links(stream, field, &stream->data, err);
    case NODE_ATTRIBUTE:
        return read_attribute(stream, field->bytes, node, err);
    case NODE_INPUTS:
        node->inputs = field->bytes;
        return true;
    default:
        return true;
    }
    return field->wire == PROTO_VARINT || fail_damaged(stream, err);
}

bool chakra_next(struct chakra_stream *stream, struct chakra_node *node, struct cw_error *err)
{
    *node = (struct chakra_node){ 0 };
    if (!read_record(stream, err))
        return false;
    struct proto_field field;
    for (struct proto_bytes rest = { stream->record, stream->record_size }; rest.size;) {
        if (!proto_field(&rest, &field))
            return fail_damaged(stream, err);
        if (!read_field(stream, &field, node, err))
            return false;
    }
    stream->n_nodes += !stream->at_end;
    return true;
}
