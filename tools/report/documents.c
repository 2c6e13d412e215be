#include "tools/report/documents.h"

#include "support/numbers.h"
#include "support/text.h"
#include "tools/report/messages.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Every line starts with this, and no JSON string can hold it. */
#define LINE_START "{\"h5sluice\":"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"

/* That is 200,000 datasets in one file, and parsed they take twenty times as much. */
#define MAX_DOCUMENT_BYTES (256 * MIB)
enum { MAX_WARNINGS_PER_FILE = 10, MAX_OPEN_FOLDERS = 32 };

/* A document is one line, unless its brace has a line to itself, as in the output of --json. */
enum place { BETWEEN, IN_LINE, IN_INDENTED, IN_DAMAGE };

struct reader {
    const char *path;
    json_tokener *tokener;
    enum place place;
    size_t line, first_line, document_bytes, warnings;
    bool at_line_start;
};

/* nftw() passes no context. */
static void (*visitor)(json_object *document);
static bool has_read_all;

const char *documents_text(const json_object *object, const char *key)
{
    json_object *member = json_object_object_get(object, key);
    return json_object_is_type(member, json_type_string) ? json_object_get_string(member) : "";
}

double documents_number(const json_object *object, const char *key)
{
    const double number = json_object_get_double(json_object_object_get(object, key));
    return isfinite(number) && number > 0 ? number : 0;
}

uint64_t documents_count(const json_object *object, const char *key)
{
    const int64_t count = json_object_get_int64(json_object_object_get(object, key));
    return count > 0 ? (uint64_t)count : 0;
}

json_object *documents_item(const json_object *object, const char *key, size_t index)
{
    const json_object *array = json_object_object_get(object, key);
    return json_object_is_type(array, json_type_array) ? json_object_array_get_idx(array, index) : NULL;
}

static void skip(struct reader *reader, const char *cause)
{
    if (++reader->warnings <= MAX_WARNINGS_PER_FILE)
        messages_warn("%s: line %zu %s, and is skipped", text_word(reader->path).text, reader->first_line,
                      cause);
    reader->place = IN_DAMAGE;
}

static void accept_document(struct reader *reader, json_object *document)
{
    reader->place = BETWEEN;
    if (*documents_text(document, "h5sluice") &&
        json_object_is_type(json_object_object_get(document, "files"), json_type_array))
        visitor(document);
    else
        skip(reader, "is JSON, but no report of h5sluice's");
    json_object_put(document);
    messages_count_report();
}

static size_t blank_bytes(const char *text, size_t bytes)
{
    size_t blank = 0;
    while (blank < bytes && text[blank] && strchr(BLANKS, text[blank]))
        blank++;
    return blank;
}

static bool starts_with(const char *text, size_t bytes, const char *start)
{
    return bytes >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

static void begin_document(struct reader *reader, const char *text, size_t bytes)
{
    reader->first_line = reader->line;
    reader->document_bytes = 0;
    reader->place = 1 + blank_bytes(text + 1, bytes - 1) == bytes ? IN_INDENTED : IN_LINE;
    json_tokener_reset(reader->tokener);
    if (starts_with(text, bytes, "\xff\xfe") || starts_with(text, bytes, "\xfe\xff"))
        skip(reader, "starts UTF-16 text, where a report is UTF-8");
    else if (*text != '{')
        skip(reader, "is not the start of a report");
}

/* A piece has a newline only at its end, and LINE_START only at its start. */
static void read_piece(struct reader *reader, const char *text, size_t bytes)
{
    const bool starts_document =
        starts_with(text, bytes, LINE_START) || (reader->at_line_start && *text == '{');
    const bool ends_line = text[bytes - 1] == '\n';

    if (starts_document && (reader->place == IN_LINE || reader->place == IN_INDENTED))
        skip(reader, "is torn");
    if (starts_document)
        reader->place = BETWEEN;
    for (size_t used; bytes > 0 && reader->place != IN_DAMAGE; text += used, bytes -= used) {
        if (reader->place == BETWEEN) {
            used = starts_with(text, bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK)
                                                             : blank_bytes(text, bytes);
            if (used == 0)
                begin_document(reader, text, bytes);
            continue;
        }
        json_object *document = json_tokener_parse_ex(reader->tokener, text, (int)bytes);
        used = document ? json_tokener_get_parse_end(reader->tokener) : bytes;
        if (document)
            accept_document(reader, document);
        else if (json_tokener_get_error(reader->tokener) != json_tokener_continue ||
                 (reader->place == IN_LINE && ends_line))
            skip(reader, "is torn");
        else if ((reader->document_bytes += bytes) > MAX_DOCUMENT_BYTES)
            skip(reader, "starts a document of more than 256 MiB");
    }
    reader->line += ends_line;
    reader->at_line_start = ends_line;
}

/* Gives the bytes that it took. It leaves an end that may be the first part of a LINE_START. */
static size_t read_block(struct reader *reader, const char *block, size_t bytes, bool is_last)
{
    const char *at = block, *end = block + bytes;

    while (at < end) {
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        const char *stop = newline ? newline + 1 : end;
        const char *next = memmem(at + 1, (size_t)(stop - at - 1), LINE_START, strlen(LINE_START));
        if (!newline && !next && !is_last && at > block)
            break;
        stop = next ? next : newline || is_last ? stop : end - strlen(LINE_START);
        read_piece(reader, at, (size_t)(stop - at));
        at = stop;
    }
    return (size_t)(at - block);
}

static void fail(const char *path)
{
    messages_warn("cannot read %s: %s", text_word(path).text, strerror(errno));
    has_read_all = false;
}

static void read_file(const char *path, int fd)
{
    static char block[MIB];
    struct reader reader = {path, .line = 1, .at_line_start = true};
    FILE *in = fd < 0 ? NULL : fdopen(fd, "r");

    if (!in) {
        fail(path);
        return;
    }
    reader.tokener = messages_need(json_tokener_new());
    for (size_t held = 0; !feof(in) && !ferror(in);) {
        held += fread(block + held, 1, sizeof block - held, in);
        const size_t taken = read_block(&reader, block, held, held < sizeof block);
        memmove(block, block + taken, held -= taken);
    }
    if (ferror(in))
        fail(path);
    if (reader.place == IN_LINE || reader.place == IN_INDENTED)
        skip(&reader, "is torn");
    if (reader.warnings > MAX_WARNINGS_PER_FILE)
        messages_warn("%s: and %zu more lines", text_word(path).text,
                      reader.warnings - MAX_WARNINGS_PER_FILE);
    json_tokener_free(reader.tokener);
    fclose(in);
}

/* Anyone can put a link or a pipe in a site's folder, also between the listing and the opening. */
static int read_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)place;
    if (type == FTW_DNR || type == FTW_NS)
        fail(path);
    else if (type == FTW_F && S_ISREG(file->st_mode))
        read_file(path, open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY));
    else if (type != FTW_D)
        messages_warn("%s is not a plain file, and is skipped", text_word(path).text);
    return 0;
}

bool documents_read(const char *path, void (*visit)(json_object *document))
{
    char folder[PATH_MAX];
    struct stat file;

    visitor = visit;
    has_read_all = true;
    if (strcmp(path, "-") == 0)
        read_file("stdin", dup(STDIN_FILENO));
    else if (stat(path, &file) != 0 || !S_ISDIR(file.st_mode))
        read_file(path, open(path, O_RDONLY | O_NOCTTY));
    else if (!realpath(path, folder) || nftw(folder, read_entry, MAX_OPEN_FOLDERS, FTW_PHYS) != 0)
        fail(path);
    return has_read_all;
}
