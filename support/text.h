/* Names from files and from the environment, made safe to print; and figures as the cells of a table. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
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

/* Copies JSON, with escapes for the unprintable characters that its strings may hold. */
void text_copy_json(FILE *out, const char *json);

/* Counts characters, not bytes. */
int text_columns(const char *word);

/* The first cell of a row. A word that is too wide has a line to itself. */
void text_print_padded(FILE *out, const char *indent, const char *word, int columns);

struct text_cell {
    char text[32];
};

struct text_cell text_count(uint64_t count);

/* As in "3.67", and "8.4 MB" with the suffix. Each is "-" for 0. */
struct text_cell text_factor(double factor);
struct text_cell text_size(double bytes, const char *suffix);

/* Text in memory. While it is open, this thread's numbers do not follow the program's locale. */
struct text_draft {
    FILE *out;
    char *text; /* for free(), once it is closed */
    size_t bytes;
    locale_t program_locale;
};

/* Each is false if memory is short. */
bool text_draft_open(struct text_draft *draft);
bool text_draft_close(struct text_draft *draft);

#endif
