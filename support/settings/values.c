#include "support/settings/values.h"

#include "support/log.h"
#include "support/numbers.h"
#include "support/settings/settings.h"

#include <string.h>

/* Nothing here uses <ctype.h> or strtod(), whose answers follow the program's locale. */
#define SPACES " \t\r\n\v\f"

enum { DEFAULT_GZIP_LEVEL = 4, MAX_GZIP_LEVEL = 9, DEFAULT_ZSTD_LEVEL = 3, MAX_ZSTD_LEVEL = 22 };

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, SPACES);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static int lower_case(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool values_blank(const char *text)
{
    return *skip_spaces(text) == '\0';
}

/* Moves past `word`, which is in lower case, if it comes next. */
static bool take(const char **text, const char *word)
{
    const char *at = skip_spaces(*text);
    for (; *word; word++, at++)
        if (lower_case(*at) != *word)
            return false;
    *text = at;
    return true;
}

static bool take_number(const char **text, uint64_t *number)
{
    const char *at = skip_spaces(*text);
    if (!is_digit(*at))
        return false;
    for (*number = 0; is_digit(*at); at++)
        if (__builtin_mul_overflow(*number, 10, number) || __builtin_add_overflow(*number, *at - '0', number))
            return false;
    *text = at;
    return true;
}

static bool is(const char *text, const char *word)
{
    return take(&text, word) && values_blank(text);
}

static bool is_on(const char *text)
{
    return is(text, "1") || is(text, "yes") || is(text, "on") || is(text, "true");
}

static bool is_off(const char *text)
{
    return is(text, "0") || is(text, "no") || is(text, "off") || is(text, "false") || is(text, "none");
}

bool values_switch(const char *text, void *field)
{
    if (!is_on(text) && !is_off(text))
        return false;
    *(bool *)field = is_on(text);
    return true;
}

bool values_count(const char *text, void *field)
{
    uint64_t count;
    if (!take_number(&text, &count) || !values_blank(text))
        return false;
    *(uint64_t *)field = count;
    return true;
}

bool values_threshold(const char *text, void *field)
{
    uint64_t count = LINK_THRESHOLD_AUTO;
    if (!is(text, "auto") && !values_count(text, &count))
        return false;
    *(uint64_t *)field = is(text, "auto") ? count : smaller(count, LINK_THRESHOLD_AUTO - 1);
    return true;
}

static double take_fraction(const char **text)
{
    double fraction = 0;
    double weight = 1;
    if (**text == '.' && is_digit((*text)[1]))
        for (++*text; is_digit(**text); ++*text) {
            weight /= 10;
            fraction += weight * (**text - '0');
        }
    return fraction;
}

static uint64_t take_unit(const char **text)
{
    static const char *const prefixes[] = {"k", "m", "g", "t"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (take(text, prefixes[i])) {
            (void)(take(text, "ib") || take(text, "i") || take(text, "b"));
            return KIB << 10 * i;
        }
    (void)(take(text, "bytes") || take(text, "b"));
    return 1;
}

bool values_size(const char *text, void *field)
{
    uint64_t bytes;
    if (!take_number(&text, &bytes))
        return false;
    double fraction = take_fraction(&text);
    uint64_t unit = take_unit(&text);
    if (!values_blank(text) || (unit == 1 && fraction > 0) || __builtin_mul_overflow(bytes, unit, &bytes) ||
        __builtin_add_overflow(bytes, (uint64_t)(fraction * (double)unit), &bytes))
        return false;
    *(uint64_t *)field = bytes;
    return true;
}

bool values_time(const char *text, void *field)
{
    enum { DAY_SECONDS = 24 * 60 * 60 };
    uint64_t whole;

    if (!take_number(&text, &whole))
        return false;
    double seconds = (double)whole + take_fraction(&text);
    if (is(text, "ms"))
        seconds /= 1000;
    else if (is(text, "min"))
        seconds *= 60;
    else if (!is(text, "s") && !is(text, "sec") && !values_blank(text))
        return false;
    if (seconds > DAY_SECONDS)
        return false;
    *(uint64_t *)field = (uint64_t)(seconds * 1e9);
    return true;
}

bool values_positive_size(const char *text, void *field)
{
    uint64_t bytes;
    if (!values_size(text, &bytes) || bytes == 0)
        return false;
    *(uint64_t *)field = bytes;
    return true;
}

bool values_threads(const char *text, void *field)
{
    uint64_t threads = 0;
    if (!is(text, "auto") &&
        !(values_count(text, &threads) && threads >= 1 && threads <= SETTINGS_MAX_THREADS))
        return false;
    *(unsigned *)field = (unsigned)threads;
    return true;
}

bool values_owner(const char *text, void *field)
{
    if (!is(text, "balanced") && !is(text, "writer"))
        return false;
    *(enum owner_policy *)field = is(text, "writer") ? OWNER_WRITER : OWNER_BALANCED;
    return true;
}

bool values_deflate(const char *text, void *field)
{
    static const char *const names[] = {
        [DEFLATE_FAST] = "fast", [DEFLATE_SMALL] = "small", [DEFLATE_ZLIB] = "zlib"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (is(text, names[i])) {
            *(enum deflate_mode *)field = (enum deflate_mode)i;
            return true;
        }
    return false;
}

static bool take_codec(const char **text, struct compress_request *request)
{
    static const struct {
        const char *name;
        enum compress_codec codec;
        unsigned least, usual, most;
    } codecs[] = {
        {"lz4", COMPRESS_LZ4, 0, 0, 0},
        {"gzip", COMPRESS_GZIP, 0, DEFAULT_GZIP_LEVEL, MAX_GZIP_LEVEL},
        {"deflate", COMPRESS_GZIP, 0, DEFAULT_GZIP_LEVEL, MAX_GZIP_LEVEL},
        {"zstd", COMPRESS_ZSTD, 1, DEFAULT_ZSTD_LEVEL, MAX_ZSTD_LEVEL},
    };
    for (size_t i = 0; i < COUNT_OF(codecs); i++) {
        if (!take(text, codecs[i].name))
            continue;
        uint64_t level = codecs[i].usual;
        if (codecs[i].most > 0 && take(text, ":") && !take_number(text, &level))
            return false;
        request->codec = codecs[i].codec;
        request->level = (unsigned)level;
        return level >= codecs[i].least && level <= codecs[i].most;
    }
    return false;
}

bool values_compress(const char *text, void *field)
{
    struct compress_request request = {.codec = COMPRESS_NONE};
    if (!is_off(text)) {
        do {
            if (!request.shuffle && take(&text, "shuffle"))
                request.shuffle = true;
            else if (!request.fletcher32 && take(&text, "fletcher32"))
                request.fletcher32 = true;
            else if (request.codec != COMPRESS_NONE || !take_codec(&text, &request))
                return false;
        } while (take(&text, "+"));
        if (!values_blank(text) || request.codec == COMPRESS_NONE)
            return false;
    }
    *(struct compress_request *)field = request;
    return true;
}

static unsigned take_categories(const char **text)
{
    if (take(text, "all"))
        return (1U << LOG_CATEGORIES) - 1;
    for (unsigned category = 0; category < LOG_CATEGORIES; category++)
        if (take(text, log_category_names[category]))
            return 1U << category;
    return 0;
}

bool values_debug(const char *text, void *field)
{
    unsigned categories = 0;
    if (is_off(text))
        text = "";
    while (!values_blank(text)) {
        unsigned named = take_categories(&text);
        if (!named || !strchr("," SPACES, *text))
            return false;
        categories |= named;
        take(&text, ",");
    }
    *(unsigned *)field = categories;
    return true;
}

/* Whoever types one of these means no file, and would not look for one of that name. */
static bool is_no_path(const char *text)
{
    uint64_t number;
    return is_on(text) || is_off(text) || is(text, "y") || is(text, "n") || is(text, "stdout") ||
           is(text, "-") || (values_count(text, &number) && number < 10);
}

static bool copy_path(const char *text, char *path)
{
    if (is_no_path(text))
        return false;
    text = skip_spaces(text);
    size_t length = strlen(text);
    while (length > 0 && strchr(SPACES, text[length - 1]))
        length--;
    if (length >= SETTINGS_PATH_BYTES)
        return false;
    *(char *)mempcpy(path, text, length) = '\0';
    return true;
}

bool values_log(const char *text, void *field)
{
    return copy_path(is(text, "stderr") ? "" : text, field);
}

bool values_report(const char *text, void *field)
{
    struct report_request *request = field;
    if (!copy_path(is_on(text) || is_off(text) || is(text, "stderr") ? "" : text, request->path))
        return false;
    request->wanted = !is_off(text);
    return true;
}
