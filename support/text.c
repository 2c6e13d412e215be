#include "support/text.h"

#include "support/numbers.h"

#include <inttypes.h>
#include <string.h>

static bool is_printable(uint32_t code)
{
    bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
    bool separator_or_override = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return !control && !separator_or_override && !surrogate && code <= 0x10ffff;
}

size_t text_printable_bytes(const char *text)
{
    static const uint32_t least_code[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;

    if (bytes[0] < 0x80)
        return is_printable(bytes[0]);
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;

    size_t length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    return code >= least_code[length] && is_printable(code) ? length : 0;
}

static bool needs_quotes(const char *name)
{
    if (!*name || strpbrk(name, " \"'\\="))
        return true;
    for (size_t length; *name; name += length)
        if ((length = text_printable_bytes(name)) == 0)
            return true;
    return false;
}

struct text_word text_word(const char *name)
{
    struct text_word word;
    const char *quote = needs_quotes(name) ? "\"" : "";
    const char *full = word.text + sizeof word.text - sizeof "\\xNN...\"";
    char *out = stpcpy(word.text, quote);

    while (*name && out < full) {
        size_t length = text_printable_bytes(name);
        if (length == 0) {
            out += snprintf(out, sizeof "\\xNN", "\\x%02x", (unsigned char)*name++);
            continue;
        }
        if (*name == '"' || *name == '\\')
            *out++ = '\\';
        out = mempcpy(out, name, length);
        name += length;
    }
    stpcpy(stpcpy(out, *name ? "..." : ""), quote);
    return word;
}

/* Escapes the unprintable character at `text` and gives its length. */
static size_t print_json_escape(FILE *out, const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = bytes[0] < 0x80 ? 1 : bytes[0] == 0xc2 ? 2 : bytes[0] == 0xe2 ? 3 : 0;
    unsigned code = length > 1 ? bytes[0] & (0x7fU >> length) : bytes[0];

    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            length = 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (length == 0) {
        fprintf(out, "\\\\x%02x", bytes[0]);
        return 1;
    }
    fprintf(out, "\\u%04x", code);
    return length;
}

void text_print_json(FILE *out, const char *text)
{
    fputc('"', out);
    while (*text) {
        size_t length = text_printable_bytes(text);
        if (*text == '"' || *text == '\\')
            fputc('\\', out);
        fwrite(text, 1, length, out);
        text += length ? length : print_json_escape(out, text);
    }
    fputc('"', out);
}

void text_copy_json(FILE *out, const char *json)
{
    while (*json) {
        size_t length = 0;
        for (size_t more; (more = text_printable_bytes(json + length)) > 0;)
            length += more;
        fwrite(json, 1, length, out);
        json += length ? length : print_json_escape(out, json);
    }
}

int text_columns(const char *word)
{
    int columns = 0;
    for (; *word; word++)
        columns += ((unsigned char)*word & 0xc0) != 0x80;
    return columns;
}

void text_print_padded(FILE *out, const char *indent, const char *word, int columns)
{
    const int padding = columns - text_columns(word);

    if (padding >= 0)
        fprintf(out, "%s%s%*s", indent, word, padding, "");
    else
        fprintf(out, "%s%s\n%s%*s", indent, word, indent, columns, "");
}

struct text_cell text_count(uint64_t count)
{
    struct text_cell cell;
    snprintf(cell.text, sizeof cell.text, "%" PRIu64, count);
    return cell;
}

struct text_cell text_factor(double factor)
{
    struct text_cell cell = {"-"};
    if (factor > 0)
        snprintf(cell.text, sizeof cell.text, "%.*f", factor < 100 ? 2 : 0, factor);
    return cell;
}

struct text_cell text_size(double bytes, const char *suffix)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    struct text_cell cell = {"-"};
    size_t unit = 0;

    for (; bytes >= 999.95 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1000;
    if (bytes > 0)
        snprintf(cell.text, sizeof cell.text, "%.*f %s%s", unit > 0, bytes, units[unit], suffix);
    return cell;
}

bool text_draft_open(struct text_draft *draft)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);

    *draft = (struct text_draft){0};
    draft->out = c_locale ? open_memstream(&draft->text, &draft->bytes) : NULL;
    if (draft->out)
        draft->program_locale = uselocale(c_locale);
    else if (c_locale)
        freelocale(c_locale);
    return draft->out;
}

bool text_draft_close(struct text_draft *draft)
{
    const bool failed = ferror(draft->out);

    freelocale(uselocale(draft->program_locale));
    return fclose(draft->out) == 0 && !failed && draft->text;
}
