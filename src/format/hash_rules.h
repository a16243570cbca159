/* What the reader and the writer of hash rules share. */
#ifndef FORMAT_HASH_RULES_H
#define FORMAT_HASH_RULES_H

#include "closwork/param.h"
#include "fabric/hash_functions.h"

/* Of `rule_columns`. Those from RULE_PROFILE to RULE_SELECT are settings. */
enum rule_column {
    RULE_SWITCH,
    RULE_PROFILE,
    RULE_ALGORITHM,
    RULE_FIELDS,
    RULE_SEED,
    RULE_SEED_POSITION,
    RULE_OFFSET,
    RULE_SYMMETRIC,
    RULE_SELECT,
    RULE_MEMBERS,
    RULE_CONFIRMED,
    RULE_BASE,
    RULE_VARIED,
    RULE_LEARNT,
    RULE_FORMAT,
    N_RULE_COLUMNS,
};

/* The parameter of a `struct sim_config` that the column gives. */
struct cw_param rule_param(enum rule_column column);

/* A key is written as x and then its bytes in hexadecimal, without the padding of IPv4. */
static inline bool is_written(size_t byte, size_t address_size)
{
    return byte < offsetof(union hash_key, sport) ? byte % IPV6_SIZE < address_size
                                                  : byte != offsetof(union hash_key, unused);
}

#endif
