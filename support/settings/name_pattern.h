/* Writes the pattern of a rule, which rule_pattern.h reads, so that it also fits the files of the next run.
 */
#ifndef SUPPORT_SETTINGS_NAME_PATTERN_H
#define SUPPORT_SETTINGS_NAME_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

enum { NAME_PATTERN_PART_BYTES = 512 };
enum { NAME_PATTERN_STARS = 1, NAME_PATTERN_NUMBERS = 2 };

/* Printable, and in quotes where a rules file needs them. */
struct name_pattern {
    char text[2 * (size_t)NAME_PATTERN_PART_BYTES + sizeof "\"\""];
};

/*
 * A `file_name` of NULL stands for any file, and a `path` that does not start with / for any dataset.
 * `wildcards` says what in the file's name is to match anything.
 */
struct name_pattern name_pattern_for(const char *file_name, unsigned wildcards, const char *path);

/* True if the file seems to have a random name, which no pattern could foresee. */
bool name_pattern_is_temporary(const char *file_name);

#endif
