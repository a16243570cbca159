/* cmocka, and what most tests need beside it. */
#ifndef SUPPORT_CHECK_H
#define SUPPORT_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "closwork/types.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* For calls that report to a `struct cw_error err` in scope. */
#define assert_ok(call) check_ok((call), &err, __FILE__, __LINE__)
#define assert_refused(call, text) check_refused((call), &err, (text), __FILE__, __LINE__)
#define assert_contains(text, part) check_contains((text), (part), __FILE__, __LINE__)
/* Within a share of what is expected. */
#define assert_near(value, expected, share)                                                        \
    check_near((double)(value), (double)(expected), (share), __FILE__, __LINE__)

void check_ok(bool ok, const struct cw_error *err, const char *file, int line);
void check_refused(bool ok, const struct cw_error *err, const char *text, const char *file,
                   int line);
void check_contains(const char *text, const char *part, const char *file, int line);
void check_near(double value, double expected, double share, const char *file, int line);

struct path {
    char text[1024];
};

/* A public sample or reference file, from beside the checkout. Skips the test if it is absent. */
struct path shared_path(const char *name);

#endif
