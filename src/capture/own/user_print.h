/* Writes an event's print format so that trace-cmd shows what the kernel would. */
#pragma once

#include "base/buf.h"

/* `arguments` is C text with no constants left in it. `fields` has the format's lines for them. */
void user_print(struct buf *out, const char *format, const char *arguments, const char *fields);

/* A word, a quoted run or one character. */
struct span c_token(const char *text);

/* Up to a closing bracket that it did not open, or one of `stops` outside all brackets. */
struct span c_balanced(const char *text, const char *stops);

void c_quote(struct buf *out, struct span text);
