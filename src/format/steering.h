/* The files of hashing and steering. Outputs are the caller's to free, also after a failure. */
#ifndef FORMAT_STEERING_H
#define FORMAT_STEERING_H

#include "format/table.h"
#include "format/write_json.h"
#include "plan/steer/calibrate.h"
#include "plan/steer/connections.h"

#define STEERING_FORMAT 1

/* ---- Addresses ---- */

struct address_text {
    char text[48];
};

/* IPv4 or IPv6; a prefix length after it is dropped. The message has no place. */
bool parse_address(const char *text, struct address *address, size_t *size, struct cw_error *err)
    CW_CHECKED;
struct address_text format_address(struct address address, size_t size);

/* One for each node. Every host must be listed. */
bool read_addresses(const char *path, const struct topology *topology, struct address **addresses,
                    size_t *size, struct notes *warnings, struct cw_error *err) CW_CHECKED;

/* Hosts by address. Set `model`, and free `hosts` at the end. */
struct address_book {
    const struct hash_model *model;
    struct map hosts;
};

/* The message has no place. */
bool address_book_find(struct address_book *book, const char *text, uint32_t *host,
                       struct cw_error *err) CW_CHECKED;

/* ---- Hash rules ---- */

/* Empty cells are as in `usual`, if the row has its profile. */
bool read_hash_rules(const char *path, const struct hash_recipe *usual, struct hash_model *model,
                     struct notes *warnings, struct cw_error *err) CW_CHECKED;
/* Those of a calibration, as read_hash_rules() takes them. */
bool write_hash_rules(FILE *file, const struct hash_model *model,
                      const struct calibration *calibration, struct cw_error *err) CW_CHECKED;
/* The same cells, by column. */
json_t *json_of_hash_rule(const struct hash_model *model, const struct calibrated_group *group);

/* Adds to those that are there. They point to `path`. */
bool read_observations(const char *path, const struct hash_model *model,
                       struct observations *observations, struct notes *warnings,
                       struct cw_error *err) CW_CHECKED;

/* ---- Source ports ---- */

bool read_ports(const char *path, const struct routes *routes, struct port_table *ports,
                struct notes *warnings, struct cw_error *err) CW_CHECKED;
/* Of a path as format_path() gives it, blanks aside. 0 for an empty text. */
uint32_t path_checksum(const char *text);
bool write_ports(FILE *file, const struct routes *routes, struct hashing hashing,
                 const struct steered_list *connections, struct cw_error *err) CW_CHECKED;
json_t *json_of_ports(const struct routes *routes, struct hashing hashing,
                      const struct steered_list *connections);

/* ---- Paths ---- */

/*
 * "0 > 128 > 137:2 > 129 > 16": a node's port is given where parallel cables leave it. The caller
 * frees it. NULL without memory.
 */
char *format_path(const struct topology *topology, const struct fabric_path *path);
/* { sport, flow_label, hash, links }, with the path that the tuple takes. */
json_t *json_of_route(const struct routes *routes, struct hashing hashing, struct five_tuple tuple);

/* ---- For the readers ---- */

bool table_check_format(struct table *table, size_t column, struct cw_error *err) CW_CHECKED;

#endif
