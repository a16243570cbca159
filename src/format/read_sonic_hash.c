/*
 * SONiC gives a switch its seed and offset by its role (switch.json.j2 in sonic-buildimage), and
 * may name the algorithm and the fields in the table SWITCH_HASH.
 */
#include <string.h>

#include "base/array.h"
#include "format/device_hash.h"
#include "format/header.h"
#include "format/numbers.h"
#include "format/read_json.h"

/* The first whose name is part of the switch's type applies. */
static const struct role {
    const char *name;
    int64_t seed, offset;
} roles[] = {
    { "ToRRouter", 0, 0 },         { "LeafRouter", 10, 10 },       { "SpineRouter", 25, 0 },
    { "LowerRegionalHub", 60, 0 }, { "FabricRegionalHub", 70, 0 }, { "UpperRegionalHub", 80, 0 },
};

struct translation {
    const char *theirs, *ours;
};

static const struct translation algorithms[] = {
    { "CRC", "crc16-ccitt" },   { "CRC_CCITT", "crc16-ccitt" }, { "CRC_32LO", "crc32-lo" },
    { "CRC_32HI", "crc32-hi" }, { "CRC_XOR", "crc-xor" },       { "XOR", "xor16" },
};

/* SONiC's are a set, so the order is that of our default. */
static const struct translation fields[] = {
    { "SRC_IP", "sip" },        { "DST_IP", "dip" },        { "IP_PROTOCOL", "proto" },
    { "L4_SRC_PORT", "sport" }, { "L4_DST_PORT", "dport" }, { "IN_PORT", "in_port" },
};

#define FIVE_TUPLE 0x1fU

static const char *text_of(const json_t *table, const char *key)
{
    const char *text = json_string_value(json_object_get(table, key));
    return text ? text : "";
}

/* Leaves `*value` alone if there is none. */
static bool take_number(const json_t *table, const char *key, int64_t *value, struct cw_error *err)
{
    const json_t *given = json_object_get(table, key);
    if (json_is_number(given))
        *value = count_of_json(given);
    return !given ||
           ((json_is_number(given) || read_plain_count(text_of(table, key), value)) &&
            *value >= 0 && *value <= UINT32_MAX) ||
           cw_fail(err, "%s is not a number of 32 bits", key);
}

static struct role role_of(const char *type, struct place place, struct notes *warnings)
{
    for (size_t i = 0; i < ARRAY_COUNT(roles); i++)
        if (strstr(type, roles[i].name))
            return roles[i];
    notes_add(warnings, place, "the type '%.60s' is no role such as LeafRouter, so its seed is 0",
              type);
    return roles[0];
}

static bool take_seed(const json_t *device, struct place place, struct device_hash *hash,
                      struct notes *warnings, struct cw_error *err)
{
    int64_t chip = 0;
    if (!json_object_get(device, "ecmp_hash_seed")) {
        struct role role = role_of(text_of(device, "type"), place, warnings);
        hash->seed = role.seed;
        hash->offset = role.offset;
    }
    if (strcmp(text_of(device, "switch_type"), "chassis-packet") == 0)
        hash->offset = 0;
    if (!take_number(device, "ecmp_hash_seed", &hash->seed, err) ||
        !take_number(device, "namespace_id", &chip, err))
        return false;
    hash->seed = (hash->seed + chip) & UINT32_MAX;
    return true;
}

static bool take_algorithm(const char *name, struct device_hash *hash, struct cw_error *err)
{
    for (size_t i = 0; i < ARRAY_COUNT(algorithms); i++) {
        if (strcasecmp(*name ? name : "CRC", algorithms[i].theirs) == 0) {
            hash->algorithm = algorithms[i].ours;
            return true;
        }
    }
    return cw_fail(
        err, "ecmp_hash_algorithm is %.60s, which %s", name,
        is_listed(name, "RANDOM|ROUND_ROBIN")
            ? "sprays packets, so no five-tuple has a path; choose a CRC"
            : "is not modelled; learn the switch's choices with `closwork hash calibrate`");
}

/* Returns its bit. A packet that is in no tunnel has no inner fields. */
static unsigned bit_of_field(const char *name, struct place place, struct notes *warnings)
{
    for (size_t i = 0; i < ARRAY_COUNT(fields); i++)
        if (strcasecmp(name, fields[i].theirs) == 0)
            return 1U << i;
    if (strncasecmp(name, "INNER_", strlen("INNER_")) != 0)
        notes_add(warnings, place, "the hash field %.60s is not modelled, and is left out", name);
    return 0;
}

static bool take_fields(const json_t *list, struct place place, struct device_hash *hash,
                        struct notes *warnings, struct cw_error *err)
{
    unsigned chosen = list ? 0 : FIVE_TUPLE;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (!name)
            return cw_fail(err, "ecmp_hash must list names, such as \"SRC_IP\"");
        chosen |= bit_of_field(name, place, warnings);
    }
    for (size_t i = 0, used = 0; i < ARRAY_COUNT(fields); i++)
        if (chosen & 1U << i)
            used += (size_t)snprintf(hash->fields + used, sizeof hash->fields - used, "%s%s",
                                     used ? " " : "", fields[i].ours);
    return chosen ||
           cw_fail(err, "ecmp_hash is not a list with an address, a port or the protocol");
}

static bool take_tables(const json_t *root, struct place place, struct device_hash *hash,
                        struct notes *warnings, struct cw_error *err)
{
    const json_t *device = json_object_get(json_object_get(root, "DEVICE_METADATA"), "localhost");
    const json_t *global = json_object_get(json_object_get(root, "SWITCH_HASH"), "GLOBAL");
    if (!json_is_object(device))
        return cw_fail(err, "it has no DEVICE_METADATA for localhost, so it is not SONiC's "
                            "config_db.json");
    *hash = (struct device_hash){ .profile = "asic" };
    snprintf(hash->name, sizeof hash->name, "%s", text_of(device, "hostname"));
    notes_add(warnings, NO_PLACE,
              "SONiC's settings do not tell a chip's polynomial, key layout or order of next hops; "
              "confirm the rules with `closwork hash calibrate`");
    return take_seed(device, place, hash, warnings, err) &&
           take_algorithm(text_of(global, "ecmp_hash_algorithm"), hash, err) &&
           take_fields(json_object_get(global, "ecmp_hash"), place, hash, warnings, err);
}

bool read_sonic_hash(const char *path, struct device_hash *hash, struct notes *warnings,
                     struct cw_error *err)
{
    struct place place = { .file = path };
    json_t *root;
    bool ok = parse_json_file(path, 0, "give SONiC's config_db.json unchanged", &root, err) &&
              (take_tables(root, place, hash, warnings, err) || fail_within(err, place, NULL));
    json_decref(root);
    return ok;
}
