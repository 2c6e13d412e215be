#include "support/settings/values.h"

#include "support/log.h"
#include "support/numbers.h"
#include "support/settings/rules.h"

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

bool values_is(const char *text, const char *word)
{
    return is(text, word);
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

/* Those that are typed replace the usual ones; a single one replaces only the one at `main`. */
static bool take_plugin_values(const char **text, struct compress_request *request, unsigned main)
{
    unsigned values[COMPRESS_MAX_VALUES], count = 0;
    uint64_t value;

    if (!take(text, ":"))
        return true;
    do {
        if (count == COMPRESS_MAX_VALUES || !take_number(text, &value) || value > UINT32_MAX)
            return false;
        values[count++] = (unsigned)value;
    } while (take(text, ","));
    if (count == 1 && request->value_count > 0)
        request->values[main] = values[0];
    else
        memcpy(request->values, values, (request->value_count = count) * sizeof *values);
    return true;
}

static bool take_plugin(const char **text, struct compress_request *request)
{
    enum { BITSHUFFLE_LZ4 = 2, BLOSC_LEVEL = 5, BLOSC_SHUFFLE = 1, BLOSC_LZ4 = 1, ZFP_REVERSIBLE = 5 };
    enum { SZIP_NEAREST_NEIGHBOUR = 1 | 32 | 128, SZIP_BLOCK = 16, MOST_NUMBER = 65535 };
    static const struct {
        const char *name;
        unsigned number, main, count, values[7];
    } plugins[] = {
        {"bitshuffle", 32008, 0, 2, {0, BITSHUFFLE_LZ4}},
        {"blosc2", 32026, 4, 7, {0, 0, 0, 0, BLOSC_LEVEL, BLOSC_SHUFFLE, BLOSC_LZ4}},
        {"zfp", 32013, 0, 6, {ZFP_REVERSIBLE}},
        {"szip", 4, 1, 2, {SZIP_NEAREST_NEIGHBOUR, SZIP_BLOCK}},
    };
    uint64_t number = 0;

    request->codec = COMPRESS_PLUGIN;
    for (size_t i = 0; i < COUNT_OF(plugins); i++)
        if (take(text, plugins[i].name)) {
            request->plugin = plugins[i].number;
            request->value_count = plugins[i].count;
            memcpy(request->values, plugins[i].values, sizeof plugins[i].values);
            return take_plugin_values(text, request, plugins[i].main);
        }

    /* Whoever types COMPRESS=1 or COMPRESS=6 means a switch or a level. Plugins are numbered from 256. */
    if (!take_number(text, &number) || number <= UINT8_MAX || number > MOST_NUMBER)
        return false;
    request->plugin = (unsigned)number;
    return take_plugin_values(text, request, 0);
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
    return take_plugin(text, request);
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

bool values_rules(const char *text, void *field)
{
    return copy_path(is_off(text) ? "" : text, field);
}

/* A bare number is the shape of a chunk of one dimension. */
bool values_chunk(const char *text, void *field)
{
    struct chunk_request request = {0};
    const char *rest = text;

    while (request.dimensions < COUNT_OF(request.shape) &&
           take_number(&rest, &request.shape[request.dimensions]) &&
           request.shape[request.dimensions++] > 0) {
        if (values_blank(rest)) {
            *(struct chunk_request *)field = request;
            return true;
        }
        if (!take(&rest, "x") && !take(&rest, ",") && !take(&rest, "\xc3\x97"))
            break;
    }
    request = (struct chunk_request){0};
    if (!is(text, "auto") && !is(text, "none") && !values_positive_size(text, &request.bytes))
        return false;
    *(struct chunk_request *)field = request;
    return true;
}

bool values_keep_bits(const char *text, void *field)
{
    enum { DOUBLE_MANTISSA_BITS = 52 };
    uint64_t bits = 0;

    if (!is(text, "all") && !is(text, "none") && !is(text, "off") && !is(text, "no") &&
        !(values_count(text, &bits) && bits >= 1 && bits <= DOUBLE_MANTISSA_BITS))
        return false;
    *(unsigned *)field = (unsigned)bits;
    return true;
}
