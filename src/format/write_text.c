#include "format/write_text.h"

#include <ctype.h>
#include <string.h>

#include "format/utf8.h"

size_t printable_length(const char *text)
{
    uint32_t code;
    size_t length = utf8_decode(text, &code);
    bool is_control = code < ' ' || (code >= 0x7f && code < 0xa0) || code == 0x2028 ||
                      code == 0x2029 || code == 0xfeff || code == 0xfffe || code == 0xffff;
    return is_control ? 0 : length;
}

void make_printable(char *text)
{
    while (*text) {
        size_t length = printable_length(text);
        if (!length)
            *text++ = '?';
        text += length;
    }
}

static bool is_plain_yaml(const char *text)
{
    if ((!isalnum((unsigned char)*text) && *text != '/') || strcasecmp(text, "null") == 0)
        return false;
    for (const char *c = text; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("/._-+=,:", *c))
            return false;
    return text[strlen(text) - 1] != ':';
}

void write_yaml_scalar(FILE *file, const char *text)
{
    if (is_plain_yaml(text)) {
        fputs(text, file);
        return;
    }
    fputc('"', file);
    for (size_t length; *text; text += length ? length : 1) {
        uint32_t code;
        length = utf8_decode(text, &code);
        if (printable_length(text))
            fprintf(file, "%s%.*s", strchr("\"\\", *text) ? "\\" : "", (int)length, text);
        else
            fprintf(file, "\\u%04x", (unsigned)code);
    }
    fputc('"', file);
}

void write_dot_text(FILE *file, const char *text, bool is_label)
{
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', file);
        fputc(*text, file);
        if (*text == '&' && is_label)
            fputs("amp;", file);
    }
}
