/* Names from files and from the environment, made safe to print. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include <stddef.h>
#include <stdio.h>

enum { TEXT_WORD_BYTES = 1024 };

struct text_word {
    char text[TEXT_WORD_BYTES];
};

/*
 * `name` as one word of a log line. A plain name is unchanged. Any other stands in double quotes,
 * with \" and \\ for those two and \xNN for each byte that is not part of a printable character.
 * A name too long for the result is cut, and ends in "...".
 */
struct text_word text_word(const char *name);

/*
 * The length in bytes of the printable UTF-8 character at `text`. It is 0 for invalid UTF-8, and for
 * the characters that move a terminal's cursor, end a line or reverse the text around them.
 */
size_t text_printable_bytes(const char *text);

/* A JSON string. JSON has no form for a byte that is not UTF-8, so that becomes the four characters \xNN. */
void text_print_json(FILE *out, const char *text);

#endif
