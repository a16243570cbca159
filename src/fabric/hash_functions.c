#include "fabric/hash_functions.h"

#include <string.h>
#include <strings.h>

#include "fabric/topology.h"

const char *const key_field_names[N_KEY_FIELDS] = { "sip",   "dip",   "proto",
                                                    "sport", "dport", "in_port" };

void key_make_symmetric(union hash_key *key)
{
    const union hash_key given = *key;
    if (memcmp(&given.sip, &given.dip, sizeof given.sip) > 0) {
        key->sip = given.dip;
        key->dip = given.sip;
    }
    if (key_get_port(given.sport) > key_get_port(given.dport)) {
        key_put_port(key->sport, key_get_port(given.dport));
        key_put_port(key->dport, key_get_port(given.sport));
    }
}

bool asic_has_field(const struct asic_function *function, enum key_field field)
{
    return memchr(function->fields, (int)field, function->n_fields);
}

bool asic_parse_fields(struct asic_function *function, const char *list, struct cw_error *err)
{
    static const char separators[] = ", \t";
    function->n_fields = 0;
    memset(function->fields, 0, sizeof function->fields);
    for (size_t length; *(list += strspn(list, separators)); list += length) {
        length = strcspn(list, separators);
        uint8_t field = 0;
        while (field < N_KEY_FIELDS && (strlen(key_field_names[field]) != length ||
                                        strncasecmp(key_field_names[field], list, length) != 0))
            field++;
        if (field == N_KEY_FIELDS)
            return cw_fail(err,
                           "no field '%.*s'; the fields are sip, dip, proto, sport, dport and "
                           "in_port",
                           (int)cw_min((int64_t)length, 40), list);
        if (asic_has_field(function, field))
            return cw_fail(err, "%s is listed twice; give it once", key_field_names[field]);
        function->fields[function->n_fields++] = field;
    }
    return function->n_fields || cw_fail(err, "no field is listed; give some, as in sip,dip,sport");
}

/* ---- Switch chips ---- */

/* A reflected CRC of 32 bits also inverts its result. */
static const struct crc {
    uint32_t polynomial, init;
    unsigned width;
    bool reflected;
} crcs[] = {
    [CRC16_CCITT] = { 0x1021, 0xffff, 16, false },
    [CRC16_XMODEM] = { 0x1021, 0, 16, false },
    [CRC16_ARC] = { 0x8005, 0, 16, true },
    [CRC16_BISYNC] = { 0x8005, 0, 16, false },
    [CRC32] = { 0x04c11db7, UINT32_MAX, 32, true },
    [CRC32C] = { 0x1edc6f41, UINT32_MAX, 32, true },
    [CRC32K] = { 0x741b8cd7, UINT32_MAX, 32, true },
};

static uint32_t reverse_bits(uint32_t x)
{
    x = (x & 0x55555555U) << 1 | (x >> 1 & 0x55555555U);
    x = (x & 0x33333333U) << 2 | (x >> 2 & 0x33333333U);
    return __builtin_bswap32((x & 0x0f0f0f0fU) << 4 | (x >> 4 & 0x0f0f0f0fU));
}

/* The register is kept in the top bits of a word. */
static uint32_t crc_of(enum hash_algorithm algorithm, uint32_t init, const uint8_t *bytes,
                       size_t size)
{
    const struct crc *crc = &crcs[algorithm];
    unsigned spare = 32 - crc->width;
    uint32_t state = (crc->init ^ init) << spare, polynomial = crc->polynomial << spare;
    for (size_t i = 0; i < size; i++) {
        state ^= crc->reflected ? reverse_bits(bytes[i]) : (uint32_t)bytes[i] << 24;
        for (int bit = 0; bit < 8; bit++)
            state = state << 1 ^ (state >> 31 ? polynomial : 0);
    }
    state = crc->reflected ? reverse_bits(state) : state >> spare;
    return spare ? state : ~state;
}

static uint32_t xor_of_words(uint32_t init, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        init ^= (uint32_t)bytes[i] << (i % 2 ? 0 : 8);
    return init & 0xffff;
}

static uint32_t fold(uint32_t hash, unsigned half)
{
    return (hash ^ hash >> half) & ((1U << half) - 1);
}

unsigned algorithm_width(enum hash_algorithm algorithm)
{
    if (algorithm <= CRC32K)
        return crcs[algorithm].width;
    return algorithm == XOR8 ? 8 : 16;
}

uint32_t algorithm_hash(enum hash_algorithm algorithm, uint32_t init, const uint8_t *bytes,
                        size_t size)
{
    switch (algorithm) {
    case CRC32_LO:
        return crc_of(CRC32, init, bytes, size) & 0xffff;
    case CRC32_HI:
        return crc_of(CRC32, init, bytes, size) >> 16;
    case CRC32_FOLD:
        return fold(crc_of(CRC32, init, bytes, size), 16);
    case CRC_XOR:
        return (crc_of(CRC16_BISYNC, init, bytes, size) & 0xff00) |
               fold(xor_of_words(0, bytes, size), 8);
    case XOR16:
        return xor_of_words(init, bytes, size);
    case XOR8:
        return fold(xor_of_words(init & 0xff, bytes, size), 8);
    default:
        return crc_of(algorithm, init, bytes, size);
    }
}

static uint8_t *append_seed(uint8_t *end, uint32_t seed)
{
    key_put_port(end, (uint16_t)(seed >> 16));
    key_put_port(end + 2, (uint16_t)seed);
    return end + sizeof seed;
}

uint32_t asic_hash(const struct asic_function *function, uint32_t seed, const union hash_key *key,
                   size_t address_size)
{
    const uint8_t *const starts[N_KEY_FIELDS] = { key->sip.bytes, key->dip.bytes, &key->proto,
                                                  key->sport,     key->dport,     key->in_port };
    const size_t sizes[N_KEY_FIELDS] = { address_size, address_size, 1, 2, 2, 2 };
    uint8_t bytes[sizeof *key + sizeof seed] = { 0 }, *end = bytes;
    if (function->seed_position == SEED_PREFIX)
        end = append_seed(end, seed);
    for (unsigned i = 0; i < function->n_fields; i++)
        end = mempcpy(end, starts[function->fields[i]], sizes[function->fields[i]]);
    if (function->seed_position == SEED_SUFFIX)
        end = append_seed(end, seed);
    return algorithm_hash(function->algorithm, function->seed_position == SEED_INIT ? seed : 0,
                          bytes, (size_t)(end - bytes));
}

uint32_t bucket_owner(uint32_t bucket, uint32_t n_buckets, const bool *live, uint32_t count)
{
    if (live[bucket % count])
        return bucket % count;
    uint16_t owners[N_BUCKETS] = { 0 }, held[MAX_PORTS];
    memset(held, 0, count * sizeof *held);
    for (uint32_t b = 0; b < n_buckets; b++)
        held[owners[b] = (uint16_t)(b % count)]++;
    for (uint32_t gone = 0; !live[owners[bucket]]; gone++) {
        for (uint32_t b = 0; !live[gone] && b < n_buckets; b++) {
            if (owners[b] != gone)
                continue;
            uint32_t heir = gone;
            for (uint32_t i = 0; i < count; i++)
                if ((live[i] || i > gone) && (heir == gone || held[i] < held[heir]))
                    heir = i;
            held[owners[b] = (uint16_t)heir]++;
        }
    }
    return owners[bucket];
}

/* ---- Linux ---- */

static inline uint64_t rotate_word(uint64_t x, int bits)
{
    return x << bits | x >> (64 - bits);
}

static inline void sip_rounds(uint64_t v[4], int count)
{
    while (count--) {
        v[0] += v[1];
        v[1] = rotate_word(v[1], 13) ^ v[0];
        v[0] = rotate_word(v[0], 32);
        v[2] += v[3];
        v[3] = rotate_word(v[3], 16) ^ v[2];
        v[0] += v[3];
        v[3] = rotate_word(v[3], 21) ^ v[0];
        v[2] += v[1];
        v[1] = rotate_word(v[1], 17) ^ v[2];
        v[2] = rotate_word(v[2], 32);
    }
}

static uint64_t little_endian(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

/* SipHash-2-4 of the kernel's 48 bytes of flow keys, as a little-endian machine lays them out. */
uint32_t linux_hash(uint32_t seed, const union hash_key *key, bool with_ports)
{
    uint64_t sip = little_endian(key->sip.bytes, 4), dip = little_endian(key->dip.bytes, 4);
    uint64_t sport = little_endian(key->sport, 2), dport = little_endian(key->dport, 2);
    uint64_t ports = dport < sport ? dport | sport << 16 : sport | dport << 16;
    const uint64_t words[] = {
        [0] = with_ports ? (uint64_t)key->proto << 16 : 0,
        [3] = with_ports ? ports << 32 : 0,
        [4] = (dip < sip ? dip : sip) << 32,
        [5] = dip < sip ? sip : dip,
        [6] = UINT64_C(48) << 56,
    };
    uint64_t secret = (uint64_t)seed << 32 | seed;
    uint64_t v[4] = { secret ^ 0x736f6d6570736575, secret ^ 0x646f72616e646f6d,
                      secret ^ 0x6c7967656e657261, secret ^ 0x7465646279746573 };
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        v[3] ^= words[i];
        sip_rounds(v, 2);
        v[0] ^= words[i];
    }
    v[2] ^= 0xff;
    sip_rounds(v, 4);
    return (uint32_t)(v[0] ^ v[1] ^ v[2] ^ v[3]) >> 1;
}
