/* Splits Graphviz DOT into names and marks. */
#ifndef FORMAT_TOPOLOGY_DOT_TOKENS_H
#define FORMAT_TOPOLOGY_DOT_TOKENS_H

#include "base/blob.h"
#include "format/text.h"

enum dot_token {
    DOT_END,
    DOT_WORD,   /* a bare name, which may be a keyword */
    DOT_STRING, /* in quotes or angle brackets */
    DOT_EDGE,   /* -- or -> */
    DOT_MARK,
};

/* Start with `source` alone, and free `text.bytes` at the end. */
struct dot_tokens {
    struct text *source;
    enum dot_token kind;
    struct blob text;
    uint64_t line;

    const char *rest; /* of the source's line */
};

bool dot_next(struct dot_tokens *tokens, struct cw_error *err) CW_CHECKED;
/* Says that `wanted` should stand in the place of the present token. Returns false. */
bool dot_fail(const struct dot_tokens *tokens, const char *wanted, struct cw_error *err);

#endif
