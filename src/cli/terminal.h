/* The process's own side of a run: signals, warnings and the progress line. */
#ifndef CLI_TERMINAL_H
#define CLI_TERMINAL_H

#include "format/write_json.h"
#include "report/page.h"
#include "run/run.h"

/* In bold only on a terminal, and never with NO_COLOR. */
struct page terminal_page(FILE *file);
/* Standard error, once all of `out` is written. After text, a heading keeps its distance. */
struct page begin_messages(struct page *out, bool after_text);
/* Takes over `value`, which is NULL if memory ran out. */
void print_json(struct page *out, json_t *value);

struct warnings_mark {
    size_t count;
    bool exhausted;
};

void print_warnings(const struct notes *warnings);
struct warnings_mark mark_warnings(const struct notes *warnings);
/* From the mark on, which it moves to the end. */
void print_new_warnings(const struct notes *warnings, struct warnings_mark *printed);
/* A refusal, or why work has failed. */
void print_failure(const char *format, ...) CW_PRINTF(1, 2);
/* Says where the results and their page are. */
void print_folder(struct page *out, const char *folder);

/* A closed pipe or a file size limit then fails the write, and does not end the process. */
void survive_failed_writes(void);
bool pipe_was_closed(void);
/* jansson would go on, and drop a key or a character of what it reads or writes. */
void end_if_json_lacks_memory(void);

/* From here on, SIGINT and SIGTERM only ask for the run to stop; asked again, the process ends. */
void catch_interruptions(void);
bool interrupted(void);

/* On standard error, if that is a terminal and the work takes long enough. */
struct progress_line {
    const char *label;   /* of the present run; may be NULL */
    size_t index, count; /* of runs */
    bool enabled, shown;
    double started, next_update;
};

struct progress_line progress_start(size_t count);
/* A run_watcher's hook. */
bool progress_update(void *line, double share, const struct sim_progress *progress);
/* Likewise for sweep_execute(). */
bool progress_update_sweep(void *line, double share, size_t n_ended, size_t count);
void progress_clear(struct progress_line *line);

#endif
