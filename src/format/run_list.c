#include "format/run_list.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "format/numbers.h"
#include "format/text.h"

#define FIRST_LINE "closwork slurm runs, format 1"
#define ID_DIGITS 16

void write_run_list(FILE *file, const void *content)
{
    const struct run_list *list = content;
    fputs(FIRST_LINE "\n", file);
    for (size_t i = 0; i < list->count; i++)
        fprintf(file, "%zu %" PRIx64 "\n", list->items[i].index, list->items[i].id);
}

static bool fail_damaged(struct place place, struct cw_error *err)
{
    return fail_at(err, place,
                   "this is no list of runs that this version can read; start the sweep again");
}

static bool read_run(const struct text *text, struct run_list *list, struct cw_error *err)
{
    int64_t index;
    const char *gap = text->line + read_digits(text->line, &index), *id = gap + (*gap == ' ');
    size_t length = strspn(id, "0123456789abcdef");
    if (gap == text->line || gap == id || !length || length > ID_DIGITS || id[length])
        return fail_damaged(text->place, err);
    if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
        return fail_no_memory(err);
    list->items[list->count++] = (struct listed_run){ (size_t)index, strtoull(id, NULL, 16) };
    return true;
}

bool read_run_list(const char *path, struct run_list *list, struct cw_error *err)
{
    struct text text;
    bool ok = text_open(&text, path, err) && text_next_line(&text, err) &&
              (strcmp(text.line, FIRST_LINE) == 0 || fail_damaged(text.place, err));
    while (ok && (ok = text_next_line(&text, err)) && !text.at_end)
        ok = read_run(&text, list, err);
    text_close(&text);
    return ok;
}
