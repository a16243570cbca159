/* The wire format of Protocol Buffers, read without a schema. */
#ifndef FORMAT_TRACE_PROTOBUF_H
#define FORMAT_TRACE_PROTOBUF_H

#include "closwork/types.h"

#define MAX_VARINT_SIZE 10

enum proto_wire {
    PROTO_VARINT = 0,
    PROTO_FIXED_64 = 1,
    PROTO_BYTES = 2,
    PROTO_FIXED_32 = 5,
};

struct proto_bytes {
    const unsigned char *at;
    size_t size;
};

struct proto_field {
    uint64_t number;
    enum proto_wire wire;
    uint64_t value;           /* of all but PROTO_BYTES */
    struct proto_bytes bytes; /* empty but for PROTO_BYTES */
};

/* These take from the front of `rest`. False if it is malformed or ends too soon. */
bool proto_varint(struct proto_bytes *rest, uint64_t *value) CW_CHECKED;
bool proto_field(struct proto_bytes *rest, struct proto_field *field) CW_CHECKED;

#endif
