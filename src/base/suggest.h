/* Finds the name that a user probably meant. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include <stddef.h>

/* Start with { .typed = text }, offer every valid name, then read `hint`. */
struct suggestion {
    const char *typed;
    size_t distance;
    char hint[128]; /* " (did you mean 'x'?)", or empty if nothing is close */
};

void suggestion_offer(struct suggestion *suggestion, const char *name);

#endif
