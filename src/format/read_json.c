#include "format/read_json.h"

#include <math.h>
#include <stdlib.h>

#include "base/blob.h"
#include "format/fields.h"

#define MAX_JSON_DEPTH 64

/* Comments become empty lines. With the last line's end, a cut file would fail a line too late. */
static bool join_lines(const char *path, struct blob *content, struct cw_error *err)
{
    struct text text;
    bool ok = text_open(&text, path, err) && (blob_add(content, "", 0) || fail_no_memory(err));
    while (ok && (ok = text_next_line(&text, err)) && !text.at_end)
        ok = (blob_add(content, "\n", text.place.line > 1) &&
              blob_add(content, text.line, comment_of(text.line) ? 0 : text.length)) ||
             fail_no_memory(err);
    text_close(&text);
    return ok;
}

static bool is_nested_within(json_t *value, unsigned depth)
{
    if (!depth)
        return !json_is_array(value) && !json_is_object(value);
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(value); i++)
        ok = is_nested_within(json_array_get(value, i), depth - 1);
    for (void *at = json_object_iter(value); ok && at; at = json_object_iter_next(value, at))
        ok = is_nested_within(json_object_iter_value(at), depth - 1);
    return ok;
}

bool parse_json_file(const char *path, size_t flags, const char *advice, json_t **value,
                     struct cw_error *err)
{
    struct blob content = { 0 };
    json_error_t flaw = { 0 };
    bool ok = join_lines(path, &content, err);
    *value = ok ? json_loadb(content.bytes, content.size, flags, &flaw) : NULL;
    free(content.bytes);
    if (!ok || (*value && is_nested_within(*value, MAX_JSON_DEPTH)))
        return ok;
    if (*value || json_error_code(&flaw) == json_error_stack_overflow) {
        json_decref(*value);
        *value = NULL;
        return fail_at(err, (struct place){ .file = path },
                       "it is nested deeper than the limit of %d", MAX_JSON_DEPTH);
    }
    if (!*flaw.text)
        return fail_no_memory(err);
    return fail_at(err, (struct place){ .file = path, .line = (uint64_t)cw_max(flaw.line, 0) },
                   "this is not valid JSON: %s; %s", flaw.text, advice);
}

bool read_json_file(const char *path, json_t **value, struct cw_error *err)
{
    return parse_json_file(path, JSON_REJECT_DUPLICATES, "repeat the command that wrote it", value,
                           err);
}

bool check_json_format(const json_t *root, int newest, const char *path, struct cw_error *err)
{
    struct place place = { .file = path };
    double format = json_number_value(json_object_get(root, "format"));
    if (format < 1)
        return fail_at(err, place,
                       "it has no format version as a number, so closwork did not write it");
    return format <= newest ||
           fail_at(err, place,
                   "it has format %g, and this closwork reads up to %d; use a newer one", format,
                   newest);
}

int64_t count_of_json(const json_t *value)
{
    if (!json_is_real(value))
        return json_is_integer(value) ? cw_max(json_integer_value(value), -1) : -1;
    double real = json_real_value(value);
    return real >= 0 && real <= 0x1p53 && real == floor(real) ? (int64_t)real : -1;
}
