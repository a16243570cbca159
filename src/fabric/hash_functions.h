/* What switches hash, the functions that they hash it with, and how a hash selects a member. */
#ifndef FABRIC_HASH_FUNCTIONS_H
#define FABRIC_HASH_FUNCTIONS_H

#include "closwork/types.h"

#define UDP_PROTOCOL 17
#define IPV4_SIZE 4
#define IPV6_SIZE 16
#define KEY_WORDS 5
#define N_BUCKETS 512

/* In network order. IPv4 takes the first four bytes, and the rest are zero. */
struct address {
    uint8_t bytes[IPV6_SIZE];
};

/* Every field is in network order. */
union hash_key {
    struct {
        struct address sip, dip;
        uint8_t sport[2], dport[2], in_port[2], proto, unused;
    };
    uint8_t bytes[8 * KEY_WORDS];
    uint64_t words[KEY_WORDS];
};

static inline void key_put_port(uint8_t *field, uint16_t port)
{
    field[0] = (uint8_t)(port >> 8);
    field[1] = (uint8_t)port;
}

static inline uint16_t key_get_port(const uint8_t *field)
{
    return (uint16_t)(field[0] << 8 | field[1]);
}

static inline union hash_key key_xor(union hash_key a, const union hash_key *b)
{
    for (int i = 0; i < KEY_WORDS; i++)
        a.words[i] ^= b->words[i];
    return a;
}

/* Puts the smaller address first, and the smaller port. */
void key_make_symmetric(union hash_key *key);

#define HASH_ALGORITHMS                                                                            \
    "crc16-ccitt|crc16-xmodem|crc16-arc|crc16-bisync|crc32|crc32c|crc32k|crc32-lo|crc32-hi|"       \
    "crc32-fold|crc-xor|xor16|xor8"

enum hash_algorithm {
    CRC16_CCITT,
    CRC16_XMODEM,
    CRC16_ARC,
    CRC16_BISYNC,
    CRC32,
    CRC32C,
    CRC32K,
    CRC32_LO,
    CRC32_HI,
    CRC32_FOLD,
    CRC_XOR,
    XOR16,
    XOR8,
    N_HASH_ALGORITHMS,
};

enum key_field {
    FIELD_SIP,
    FIELD_DIP,
    FIELD_PROTO,
    FIELD_SPORT,
    FIELD_DPORT,
    FIELD_IN_PORT,
    N_KEY_FIELDS,
};

enum seed_position {
    SEED_PREFIX,
    SEED_SUFFIX,
    SEED_INIT,
    N_SEED_POSITIONS,
};

enum member_selection {
    SELECT_MODULO,
    SELECT_THRESHOLD,
    SELECT_BUCKETS,
    N_SELECTIONS,
};

/* A switch chip's hash, but for its seed. It is affine over GF(2), in the key and in the seed. */
struct asic_function {
    uint8_t algorithm, seed_position;
    uint8_t n_fields, fields[N_KEY_FIELDS];
};

extern const char *const key_field_names[N_KEY_FIELDS];

/* From a list such as "sip,dip,proto". The message has no place. */
bool asic_parse_fields(struct asic_function *function, const char *list, struct cw_error *err)
    CW_CHECKED;
bool asic_has_field(const struct asic_function *function, enum key_field field);

unsigned algorithm_width(enum hash_algorithm algorithm);
/* Bit by bit. `init` is XORed into the start value. */
uint32_t algorithm_hash(enum hash_algorithm algorithm, uint32_t init, const uint8_t *bytes,
                        size_t size);
uint32_t asic_hash(const struct asic_function *function, uint32_t seed, const union hash_key *key,
                   size_t address_size);

/* The 31 bits of Linux's IPv4 multipath hash: policy 1 with the ports, policy 0 without. */
uint32_t linux_hash(uint32_t seed, const union hash_key *key, bool with_ports);

/* The first of `count` next hops whose bound, round(2^31 (i + 1) / count) - 1, is not below. */
static inline uint32_t linux_select(uint32_t hash, uint32_t count)
{
    return (uint32_t)((((uint64_t)hash + 1) * count - count / 2 - 1) >> 31);
}

static inline uint32_t rotate_hash(uint32_t hash, unsigned width, unsigned offset)
{
    uint64_t twice = (uint64_t)hash << width | hash;
    return (uint32_t)(twice >> (offset & (width - 1)) & ((UINT64_C(1) << width) - 1));
}

/* Buckets are as they were first filled. */
static inline uint32_t select_member(enum member_selection selection, uint32_t hash, unsigned width,
                                     uint32_t count)
{
    if (selection == SELECT_THRESHOLD)
        return (uint32_t)((uint64_t)hash * count >> width);
    return (selection == SELECT_BUCKETS ? hash % N_BUCKETS : hash) % count;
}

/*
 * The owner of a bucket once the members that are not `live` have left, in rising order. There are
 * at most N_BUCKETS buckets, and one member at least is live.
 */
uint32_t bucket_owner(uint32_t bucket, uint32_t n_buckets, const bool *live, uint32_t count);

#endif
