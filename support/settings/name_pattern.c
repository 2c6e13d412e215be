#include "support/settings/name_pattern.h"

#include "support/numbers.h"
#include "support/text.h"

#include <string.h>
#include <sys/stat.h>

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define PLAIN DIGITS LOWER_CASE UPPER_CASE "/_-+."

/* The digit of ".h5", ".nc4" or a model's stream ".h0" tells a kind of file, and counts nothing. */
static size_t number_bytes(const char *name, const char *at)
{
    const size_t bytes = strspn(at, DIGITS);
    const char *word = at;

    while (word > name && strchr(LOWER_CASE, word[-1]))
        word--;
    return bytes == 1 && word < at && word > name && word[-1] == '.' ? 0 : bytes;
}

/* A rule gives some meaning to nearly every sign, or refuses it. A dot can look like a file's, or like ".*".
 */
static char *put_name(char *out, const char *name, bool is_file, unsigned wildcards)
{
    const char *full = out + NAME_PATTERN_PART_BYTES - sizeof "UTF8*", *at = name;
    const char *plain = wildcards & NAME_PATTERN_STARS ? PLAIN "*" : PLAIN;

    while (*at && out < full) {
        const size_t number = wildcards & NAME_PATTERN_NUMBERS ? number_bytes(name, at) : 0;
        const size_t length =
            number || ((unsigned char)*at < 0x80 && !strchr(plain, *at)) ? 0 : text_printable_bytes(at);
        if (*at == '.' && (!is_file || at == name))
            *out++ = '\\';
        out =
            length ? mempcpy(out, at, length) : stpcpy(out, number || (unsigned char)*at >= 0x80 ? "*" : "?");
        at += larger(length + number, 1);
    }
    return stpcpy(out, *at ? "*" : "");
}

static bool is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

struct name_pattern name_pattern_for(const char *file_name, unsigned wildcards, const char *path)
{
    char text[2 * NAME_PATTERN_PART_BYTES], *end = text;
    struct name_pattern pattern;

    if (file_name)
        end = stpcpy(put_name(end, basename(file_name), true, wildcards), ":");
    put_name(end, *path == '/' ? path : "*", false, *path == '/' ? 0 : NAME_PATTERN_STARS);
    snprintf(pattern.text, sizeof pattern.text, is_ascii(text) ? "%s" : "\"%s\"", text);
    return pattern;
}

/* "CMIP6" and "run12a" change between digits, small letters and capitals once or twice; a UUID does so often.
 */
static bool has_random_word(const char *name)
{
    enum { MAX_RUNS = 4 };
    unsigned runs = 0;

    while (*name && runs <= MAX_RUNS) {
        const size_t bytes = strspn(name, DIGITS) + strspn(name, LOWER_CASE) + strspn(name, UPPER_CASE);
        runs = bytes > 0 ? runs + 1 : 0;
        name += larger(bytes, 1);
    }
    return runs > MAX_RUNS;
}

/* NCO and Python put "tmp" in the name. Whatever its name, a file from mkstemp() is private. */
bool name_pattern_is_temporary(const char *file_name)
{
    struct stat file;

    return strstr(basename(file_name), "tmp") || has_random_word(basename(file_name)) ||
           (stat(file_name, &file) == 0 && (file.st_mode & ACCESSPERMS) == (S_IRUSR | S_IWUSR));
}
