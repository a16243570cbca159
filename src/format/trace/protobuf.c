#include "format/trace/protobuf.h"

static bool take(struct proto_bytes *rest, uint64_t size, struct proto_bytes *taken)
{
    if (size > rest->size)
        return false;
    *taken = (struct proto_bytes){ rest->at, size };
    rest->at += size;
    rest->size -= size;
    return true;
}

bool proto_varint(struct proto_bytes *rest, uint64_t *value)
{
    *value = 0;
    struct proto_bytes byte;
    for (unsigned i = 0; i < MAX_VARINT_SIZE && take(rest, 1, &byte); i++) {
        *value |= (uint64_t)(*byte.at & 0x7f) << 7 * i;
        if (*byte.at < 0x80)
            return true;
    }
    return false;
}

static bool take_fixed(struct proto_bytes *rest, size_t size, uint64_t *value)
{
    struct proto_bytes bytes;
    if (!take(rest, size, &bytes))
        return false;
    while (size-- > 0)
        *value = *value << 8 | bytes.at[size];
    return true;
}

bool proto_field(struct proto_bytes *rest, struct proto_field *field)
{
    uint64_t key, size;
    if (!proto_varint(rest, &key) || key >> 3 == 0)
        return false;
    *field = (struct proto_field){ .number = key >> 3, .wire = (enum proto_wire)(key & 7) };
    switch (field->wire) {
    case PROTO_VARINT:
        return proto_varint(rest, &field->value);
    case PROTO_FIXED_64:
        return take_fixed(rest, 8, &field->value);
    case PROTO_FIXED_32:
        return take_fixed(rest, 4, &field->value);
    case PROTO_BYTES:
        return proto_varint(rest, &size) && take(rest, size, &field->bytes);
    default:
        return false;
    }
}
