#include "support/settings/rules.h"

#include "support/numbers.h"
#include "support/settings/values.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SPACES " \t\v\f"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define FIELD(name) offsetof(struct dataset_settings, name), sizeof((struct dataset_settings *)0)->name

/* As C, Fortran or ncdump spell it. With an f after it, it is the float nearest to the digits. */
static bool parse_real(const char *text, size_t bytes, locale_t locale, double *value)
{
    char digits[128], *end;

    if (bytes >= sizeof digits)
        return false;
    *(char *)mempcpy(digits, text, bytes) = '\0';
    char *fortran_exponent = strpbrk(digits, "xX") ? NULL : strpbrk(digits, "dD");
    if (fortran_exponent)
        *fortran_exponent = 'e';
    errno = 0;
    *value = strtod_l(digits, &end, locale);
    const bool is_float = *end == 'f' || *end == 'F';
    if (is_float)
        *value = strtof_l(digits, &end, locale);
    const bool is_in_range = errno != ERANGE || (isfinite(*value) && *value != 0);
    return end > digits && is_in_range && values_blank(end + is_float);
}

/* NaN and the infinities are always exact, and so take no place. */
static bool parse_missing(const char *text, void *field)
{
    const locale_t locale = newlocale(LC_ALL_MASK, "C", NULL);
    struct missing_values missing = {0};
    bool is_valid = locale != NULL;

    for (const char *at = values_is(text, "none") ? NULL : text; at && is_valid;) {
        const char *end = strchrnul(at, ',');
        double value;
        is_valid = missing.count < RULES_MAX_MISSING && parse_real(at, (size_t)(end - at), locale, &value);
        if (is_valid && isfinite(value))
            missing.values[missing.count++] = value;
        at = *end ? end + 1 : NULL;
    }
    if (locale)
        freelocale(locale);
    if (is_valid)
        *(struct missing_values *)field = missing;
    return is_valid;
}

static const struct {
    const char *name, *accepted;
    bool (*parse)(const char *text, void *field);
    size_t offset, bytes;
} keys[RULE_KEYS] = {
    [RULE_DISABLE] = {"disable", VALUES_SWITCH, values_switch, FIELD(disable)},
    [RULE_COMPRESS] = {"compress", VALUES_PIPELINE, values_compress, FIELD(compress)},
    [RULE_DEFLATE] = {"deflate", "fast, small or zlib", values_deflate, FIELD(deflate)},
    [RULE_DEFER] = {"defer", VALUES_SWITCH, values_switch, FIELD(defer)},
    [RULE_CHUNK] = {"chunk", "a shape such as 1x45x180, a size such as 4M, or auto", values_chunk,
                    FIELD(chunk)},
    [RULE_KEEP_BITS] = {"keep_bits", "a number from 1 to 52, or all", values_keep_bits, FIELD(keep_bits)},
    [RULE_MISSING] = {"missing", "up to 8 numbers with commas between, such as -999.9,1e20, or none",
                      parse_missing, FIELD(missing)},
};

/* Each process may read it, so a pipe will not do. */
char *rules_load(const char *path, size_t *bytes, struct failure *failure)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    char *text = NULL;

    if (fd < 0 || fstat(fd, &status) != 0)
        failure_record(failure, "%s", strerror(errno));
    else if (!S_ISREG(status.st_mode))
        failure_record(failure, "it is not a regular file");
    else if (status.st_size > RULES_MAX_BYTES)
        failure_record(failure, "it is larger than the limit of %d KiB", RULES_MAX_BYTES / 1024);
    else if ((text = failure_calloc(failure, *bytes = (size_t)status.st_size, 1)) &&
             read(fd, text, *bytes) != status.st_size)
        failure_record(failure, "it cannot be read to its end");
    if (fd >= 0)
        close(fd);
    if (!failure->failed)
        return text;
    free(text);
    return NULL;
}

static void trim_end(char *text)
{
    for (size_t length = strlen(text); length > 0 && strchr(SPACES, text[length - 1]);)
        text[--length] = '\0';
}

/* The first of `stops` outside double quotes, or the end. Sets whether a quote is left open there. */
static char *find_unquoted(char *text, const char *stops, bool *quoted)
{
    for (*quoted = false; *text && (*quoted || !strchr(stops, *text)); text++)
        *quoted ^= *text == '"';
    return text;
}

static char *without_quotes(char *text)
{
    char *out = text;

    for (const char *in = text; (*out = *in); in++)
        out += *in != '"';
    return text;
}

static bool parse_pattern(struct rules *rules, struct rule *rule, char *text, struct failure *failure)
{
    if (*text != '"' && strchr(text, '='))
        return FAILURE(failure, "a rule starts with a pattern, such as *");
    return rule_pattern_parse(&rule->pattern, without_quotes(text), &rules->arena, failure);
}

static bool assign(struct rule *rule, const char *name, char *value, struct failure *failure)
{
    size_t key = 0;

    while (key < RULE_KEYS && !values_is(name, keys[key].name))
        key++;
    if (key == RULE_KEYS)
        return FAILURE(failure,
                       "%.80s is not one of disable, compress, deflate, defer, chunk, keep_bits and missing",
                       text_word(name).text);
    trim_end(without_quotes(value));
    rule->values.is_ruled[key] = true;
    return (!values_blank(value) && keys[key].parse(value, (char *)&rule->values + keys[key].offset)) ||
           FAILURE(failure, "%s=%.60s is not valid: expected %s", keys[key].name,
                   text_word(value + strspn(value, SPACES)).text, keys[key].accepted);
}

/* A value may have spaces in it, as a setting's may. It ends before the word that the next = follows. */
static char *cut_off_next(char *value)
{
    char *at = strchr(value, '=');

    if (!at)
        return NULL;
    while (at > value && strchr(SPACES, at[-1]))
        at--;
    while (at > value && !strchr(SPACES, at[-1]))
        at--;
    if (at == value)
        return NULL;
    at[-1] = '\0';
    return at;
}

static bool parse_values(struct rule *rule, char *words, struct failure *failure)
{
    for (char *next; words; words = next) {
        char *equals = strchr(words, '=');
        if (!equals)
            return FAILURE(failure, "expected key=value after the pattern");
        *equals = '\0';
        trim_end(words);
        next = cut_off_next(equals + 1);
        if (!assign(rule, words + strspn(words, SPACES), equals + 1, failure))
            return false;
    }
    return true;
}

static char *copy_text(struct rules *rules, const char *text, size_t bytes, struct failure *failure)
{
    char *copy = arena_allocate(&rules->arena, bytes + 1, failure);

    if (copy)
        *(char *)mempcpy(copy, text, bytes) = '\0';
    return copy;
}

static bool may_cause_rounding(const struct dataset_settings *values)
{
    return values->keep_bits > 0 || (values->is_ruled[RULE_DISABLE] && !values->disable);
}

static bool undoes(const struct dataset_settings *later, const struct dataset_settings *earlier)
{
    return earlier->disable
               ? later->is_ruled[RULE_DISABLE] && !later->disable
               : earlier->is_ruled[RULE_KEEP_BITS] && earlier->keep_bits == 0 && later->keep_bits > 0;
}

/* People who expect the first match to win put their exclusions first, where they would have no effect. */
static bool check_exclusions_stand(const struct rules *rules, const struct rule *later,
                                   struct failure *failure)
{
    if (!rule_pattern_is_for_whole_files(&later->pattern) && strcmp(later->pattern.dataset, "/*") != 0)
        return true;
    for (size_t i = 0; i < rules->count; i++) {
        const struct rule *earlier = &rules->items[i];
        const char *file = earlier->pattern.file, *later_file = later->pattern.file;
        const bool has_same_files = file && later_file ? strcmp(file, later_file) == 0 : file == later_file;
        if (undoes(&later->values, &earlier->values) &&
            (has_same_files ? strcmp(earlier->pattern.dataset, later->pattern.dataset) != 0 : !later_file))
            return FAILURE(failure, "it undoes all of line %u; put the exclusion after the general rule",
                           earlier->line);
    }
    return true;
}

static bool parse_line(struct rules *rules, unsigned number, char *line, struct failure *failure)
{
    static const char *const lookalikes[] = {"\u2018", "\u2019", "\u201c", "\u201d",
                                             "\u00a0", "\u202f", "\u200b", BYTE_ORDER_MARK};
    bool quoted;

    *find_unquoted(line, "#", &quoted) = '\0';
    if (quoted)
        return FAILURE(failure, "a double quote is not closed");
    for (size_t i = 0; i < COUNT_OF(lookalikes); i++)
        if (strstr(line, lookalikes[i]))
            return FAILURE(failure,
                           "it has a curly quote, or a no-break or invisible space; type the plain one");
    line += strspn(line, SPACES);
    trim_end(line);
    if (!*line)
        return true;

    struct rule rule = {number, .text = copy_text(rules, line, strlen(line), failure)};
    char *words = find_unquoted(line, SPACES, &quoted);
    if (*words)
        *words++ = '\0';
    if (!rule.text || !parse_pattern(rules, &rule, line, failure) || !parse_values(&rule, words, failure) ||
        !check_exclusions_stand(rules, &rule, failure) ||
        !MEMORY_GROW(&rules->items, &rules->capacity, rules->count + 1, failure))
        return false;
    rule.pattern.covers_contents = !may_cause_rounding(&rule.values);
    rules->items[rules->count++] = rule;
    return true;
}

bool rules_parse(struct rules *rules, const char *text, size_t bytes, struct failure *failure)
{
    struct failure cause = {0};
    unsigned number = 0;

    if (memchr(text, '\0', bytes))
        return FAILURE(failure, "it is not UTF-8 text; if it is UTF-16, save it as UTF-8");
    for (char *line = copy_text(rules, text, bytes, &cause), *next; line && *line && !cause.failed;
         line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
        *end = '\0';

        /* Files that were joined may each have one. */
        if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
            line += strlen(BYTE_ORDER_MARK);
        parse_line(rules, ++number, line, &cause);
    }
    if (cause.failed)
        rules_free(rules);
    return !cause.failed || FAILURE(failure, "line %u: %s", number, cause.cause);
}

void rules_free(struct rules *rules)
{
    free(rules->items);
    arena_free(&rules->arena);
    *rules = (struct rules){0};
}

bool rules_match_dataset(const struct rule *rule, const char *path)
{
    return rule_pattern_matches_dataset(&rule->pattern, path);
}

struct dataset_settings rules_base(const struct settings *settings)
{
    return (struct dataset_settings){.disable = settings->disable,
                                     .compress = settings->compress,
                                     .deflate = settings->deflate,
                                     .defer = settings->defer};
}

void rules_apply(const struct rule *rule, struct dataset_settings *settings)
{
    for (size_t key = 0; key < RULE_KEYS; key++)
        if (rule->values.is_ruled[key]) {
            settings->is_ruled[key] = true;
            memcpy((char *)settings + keys[key].offset, (const char *)&rule->values + keys[key].offset,
                   keys[key].bytes);
        }
}
