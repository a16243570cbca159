#include "cli/terminal.h"

#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "cli/command.h"
#include "format/page_file.h"
#include "format/read_stored.h"
#include "format/write_text.h"
#include "report/parts.h"

#define SECONDS_PER_UPDATE 0.2

/* A signal handler has nowhere else to write. */
static atomic_long interrupted_at;
static atomic_bool pipe_closed;

static bool is_terminal(FILE *file)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(file)) && !(kind && strcmp(kind, "dumb") == 0);
}

struct page terminal_page(FILE *file)
{
    const char *no_color = getenv("NO_COLOR");
    return (struct page){ .file = file, .bold = is_terminal(file) && !(no_color && *no_color) };
}

void print_folder(struct page *out, const char *folder)
{
    page_text(out, 0, "The results are in %s; for charts, open %s", folder,
              stored_path(folder, PAGE_FILE).text);
}

void print_json(struct page *out, json_t *value)
{
    struct cw_error ignored;
    if (!write_json(out->file, value, &ignored))
        out->no_memory = true;
}

struct page begin_messages(struct page *out, bool after_text)
{
    page_flush(out);
    struct page messages = terminal_page(stderr);
    messages.started = after_text;
    return messages;
}

struct warnings_mark mark_warnings(const struct notes *warnings)
{
    return (struct warnings_mark){ warnings->count, warnings->exhausted };
}

void print_new_warnings(const struct notes *warnings, struct warnings_mark *printed)
{
    for (size_t i = printed->count; i < warnings->count; i++)
        fprintf(stderr, "closwork: warning: %s\n", warnings->lines[i]);
    if (warnings->exhausted && !printed->exhausted)
        fputs("closwork: warning: memory ran out, so further warnings were lost\n", stderr);
    *printed = mark_warnings(warnings);
}

void print_warnings(const struct notes *warnings)
{
    print_new_warnings(warnings, &(struct warnings_mark){ 0 });
}

void print_failure(const char *format, ...)
{
    char line[2 * sizeof(struct cw_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    make_printable(line);
    fprintf(stderr, "closwork: %s\n", line);
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART };
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

static void on_closed_pipe(int number)
{
    (void)number;
    pipe_closed = true;
}

void survive_failed_writes(void)
{
    handle(SIGPIPE, on_closed_pipe);
    handle(SIGXFSZ, SIG_IGN);
}

static void *allocate_or_end(size_t size)
{
    void *memory = malloc(size);
    if (!memory) {
        fputs("closwork: out of memory\n", stderr);
        _exit(STATUS_REFUSED);
    }
    return memory;
}

void end_if_json_lacks_memory(void)
{
    json_set_alloc_funcs(allocate_or_end, free);
}

bool pipe_was_closed(void)
{
    return pipe_closed;
}

/* Two signals at once are one request: timeout(1), for one, sends to the process and its group. */
static void on_interruption(int number)
{
    (void)number;
    long now = (long)time(NULL) + 1, first = 0;
    if (!atomic_compare_exchange_strong(&interrupted_at, &first, now) && now - first >= 2)
        _exit(STATUS_INTERRUPTED);
}

void catch_interruptions(void)
{
    handle(SIGINT, on_interruption);
    handle(SIGTERM, on_interruption);
    handle(SIGUSR1, on_interruption); /* mpirun passes this one on, and kills nobody afterwards */
}

bool interrupted(void)
{
    return interrupted_at != 0;
}

struct progress_line progress_start(size_t count)
{
    double now = wall_clock();
    return (struct progress_line){ .count = count,
                                   .enabled = is_terminal(stderr),
                                   .started = now,
                                   .next_update = now + 2 * SECONDS_PER_UPDATE };
}

static void add_time_left(struct phrase *phrase, double seconds)
{
    if (seconds < 100)
        phrase_add(phrase, ", ", "about %.0f s left", ceil(seconds));
    else if (seconds < 6000)
        phrase_add(phrase, ", ", "about %.0f min left", seconds / 60);
    else
        phrase_add(phrase, ", ", "about %.1f h left", seconds / 3600);
}

static bool is_due(struct progress_line *line)
{
    if (!line->enabled || wall_clock() < line->next_update)
        return false;
    line->next_update = wall_clock() + SECONDS_PER_UPDATE;
    return true;
}

static void show(struct progress_line *line, double done, const char *detail)
{
    struct phrase phrase = { "" };
    phrase_add(&phrase, "", "%.0f%%", floor(100 * done));
    if (done > 0)
        add_time_left(&phrase, (wall_clock() - line->started) * (1 - done) / done);
    phrase_add(&phrase, "; ", "%s", detail);
    /* A line that wraps cannot be overwritten. */
    struct winsize size = { 0 };
    int width = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
    fprintf(stderr, "\r%.*s\033[K", width - 1, phrase.text);
    line->shown = true;
}

bool progress_update(void *line, double share, const struct sim_progress *progress)
{
    struct progress_line *own = line;
    if (is_due(own)) {
        struct phrase detail = { "" };
        phrase_add(&detail, "", "%s%s%s flows ended in %s", own->label ? own->label : "",
                   own->label ? ": " : "", show_count(progress->flows_ended).text,
                   show_time((double)progress->now).text);
        show(own, ((double)own->index + share) / (double)own->count, detail.text);
    }
    return !interrupted();
}

bool progress_update_sweep(void *line, double share, size_t n_ended, size_t count)
{
    if (is_due(line)) {
        struct phrase detail = { "" };
        phrase_add(&detail, "", "%zu of %zu runs ended", n_ended, count);
        show(line, share, detail.text);
    }
    return !interrupted();
}

void progress_clear(struct progress_line *line)
{
    if (line->shown)
        fputs("\r\033[K", stderr);
    line->shown = false;
}
