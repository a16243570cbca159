#include "format/topology/dot_tokens.h"

#include "format/topology/scan.h"

static struct place place_of(const struct dot_tokens *tokens)
{
    return (struct place){ .file = tokens->source->place.file, .line = tokens->line };
}

static bool next_line(struct dot_tokens *tokens, struct cw_error *err)
{
    if (!text_next_line(tokens->source, err))
        return false;
    tokens->rest = tokens->source->line;
    return true;
}

/* Inside something that `closer` has yet to end. */
static bool continue_line(struct dot_tokens *tokens, const char *closer, struct cw_error *err)
{
    return next_line(tokens, err) &&
           (!tokens->source->at_end ||
            fail_at(err, place_of(tokens), "what opens here is never closed by %s", closer));
}

static bool skip_comment(struct dot_tokens *tokens, struct cw_error *err)
{
    const char *end = strstr(tokens->rest + 2, "*/");
    for (; !end; end = strstr(tokens->rest, "*/"))
        if (!continue_line(tokens, "*/", err))
            return false;
    tokens->rest = end + 2;
    return true;
}

static bool skip_space(struct dot_tokens *tokens, struct cw_error *err)
{
    for (;;) {
        const char *at = tokens->rest = past_blanks(tokens->rest ? tokens->rest : "");
        bool is_comment = at[0] == '/' && at[1] == '*';
        bool ends_line = !*at || *at == '#' || (at[0] == '/' && at[1] == '/');
        tokens->line = tokens->source->place.line;
        if (tokens->source->at_end || (!is_comment && !ends_line))
            return true;
        if (!(is_comment ? skip_comment : next_line)(tokens, err))
            return false;
    }
}

static bool put(struct dot_tokens *tokens, const char *bytes, size_t count, struct cw_error *err)
{
    if (tokens->text.size + count > MAX_LINE_SIZE)
        return fail_at(err, place_of(tokens), "a string is longer than the limit of 16 MiB");
    return blob_add(&tokens->text, bytes, count) || fail_no_memory(err);
}

static bool take(struct dot_tokens *tokens, size_t count, struct cw_error *err)
{
    tokens->rest += count;
    return put(tokens, tokens->rest - count, count, err);
}

/* A line break becomes a space, or nothing after a backslash. */
static bool take_quoted(struct dot_tokens *tokens, struct cw_error *err)
{
    for (tokens->rest++; *tokens->rest != '"';) {
        const char *at = tokens->rest;
        bool is_escape = *at == '\\';
        tokens->rest += is_escape && (at[1] == '"' || at[1] == '\\');
        bool ok = at[is_escape] ? take(tokens, 1, err)
                                : put(tokens, " ", !is_escape, err) &&
                                      continue_line(tokens, "a quote (\")", err);
        if (!ok)
            return false;
    }
    tokens->rest++;
    return true;
}

/* "a" + "b" is one string. */
static bool take_strings(struct dot_tokens *tokens, struct cw_error *err)
{
    uint64_t line = tokens->line;
    do {
        if (!skip_space(tokens, err))
            return false;
        if (*tokens->rest != '"')
            return fail_at(err, place_of(tokens), "expected a string in quotes after '+'");
        if (!take_quoted(tokens, err) || !skip_space(tokens, err))
            return false;
    } while (scan_mark(&tokens->rest, '+'));
    tokens->line = line;
    return true;
}

static bool take_html(struct dot_tokens *tokens, struct cw_error *err)
{
    tokens->rest++;
    for (size_t depth = 1;;) {
        char c = *tokens->rest;
        depth += (size_t)(c == '<') - (c == '>');
        if (!depth)
            return scan_mark(&tokens->rest, '>');
        if (c ? !take(tokens, 1, err) : !continue_line(tokens, "'>'", err))
            return false;
    }
}

static bool starts_edge(const char *at)
{
    return at[0] == '-' && (at[1] == '-' || at[1] == '>');
}

/* Graphviz splits leaf-1 and 400G in two unless they are quoted; people mean one word. */
static size_t word_length(const char *start)
{
    const char *at = start;
    while (isalnum((unsigned char)*at) || (unsigned char)*at >= 0x80 ||
           (*at && strchr("_.-", *at) && !starts_edge(at)))
        at++;
    return (size_t)(at - start);
}

bool dot_next(struct dot_tokens *tokens, struct cw_error *err)
{
    tokens->text.size = 0;
    if (!put(tokens, "", 0, err) || !skip_space(tokens, err))
        return false;
    const char *at = tokens->rest;
    size_t length = word_length(at);
    if (*at == '"' || *at == '<') {
        tokens->kind = DOT_STRING;
        return (*at == '"' ? take_strings : take_html)(tokens, err);
    }
    tokens->kind = !*at ? DOT_END : length ? DOT_WORD : starts_edge(at) ? DOT_EDGE : DOT_MARK;
    if (tokens->kind == DOT_EDGE || tokens->kind == DOT_MARK)
        length = tokens->kind == DOT_EDGE ? 2 : 1;
    return take(tokens, length, err);
}

bool dot_fail(const struct dot_tokens *tokens, const char *wanted, struct cw_error *err)
{
    if (tokens->kind == DOT_END)
        return fail_at(err, place_of(tokens), "expected %s, but the file ends; is it cut short?",
                       wanted);
    return fail_at(err, place_of(tokens), "expected %s, but found '%.60s'%s", wanted,
                   tokens->text.bytes,
                   *tokens->text.bytes == '\'' ? "; DOT takes double quotes" : "");
}
