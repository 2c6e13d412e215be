#include "support/settings/rule_pattern.h"

#include "support/numbers.h"
#include "support/path.h"
#include "support/text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#define AS_A_NAME "; in a name, put \\ before it"

/* The first of `stops` that is neither in brackets nor after a backslash, or an open bracket; or NULL. */
static char *find_plain(char *text, const char *stops)
{
    for (; *text; text++)
        if (*text == '\\' && text[1]) {
            text++;
        } else if (*text == '[') {
            char *end = text + 1 + (text[1] == '!' || text[1] == '^');
            end += *end == ']';
            while (*end && *end != ']') {
                const size_t letters =
                    end[0] == '[' && end[1] == ':' ? strspn(end + 2, "abcdeghilmnoprstuwx") : 0;
                end += letters && strncmp(end + 2 + letters, ":]", 2) == 0 ? letters + 4 : 1;
            }
            if (!*end)
                return text;
            text = end;
        } else if (strchr(stops, *text)) {
            return text;
        }
    return NULL;
}

/* As in restart.h5, restart.nc.0001, restart.nc* and restart.h5/state. */
static bool looks_like_file(char *text)
{
    static const char *const endings[] = {"h5", "hdf5", "hdf", "he5", "nc", "nc4"};

    for (char *dot = text; (dot = find_plain(dot, ".")) && *dot == '.'; dot++)
        for (size_t i = 0; i < COUNT_OF(endings); i++)
            if (strncasecmp(dot + 1, endings[i], strlen(endings[i])) == 0 &&
                !isalnum((unsigned char)dot[1 + strlen(endings[i])]))
                return true;
    return false;
}

/* What a shell, a regular expression or a list would mean by a character. Here it would only be itself. */
static const char *foreign_syntax(char *part, bool is_file)
{
    static const struct {
        const char *characters, *cause;
    } signs[] = {
        {"[", "a [ is not closed" AS_A_NAME},
        {"$`", "$ and ` are not expanded; leave out the folder, or write its name"},
        {"{,;|", "one pattern takes no list with { , ; or |; write a rule for each name"},
        {":", "it has a second colon" AS_A_NAME},
    };
    const size_t length = strlen(part);

    if (length == 0)
        return "a part of it is empty; * matches all";
    if (*part == '\'' || part[length - 1] == '\'')
        return "a pattern takes double quotes, and not single ones";
    if (isspace((unsigned char)*part) || isspace((unsigned char)part[length - 1]))
        return "a name in it starts or ends with a space";
    if (*part == '~')
        return "~ is not expanded; leave out the folder, or write its name";
    if (*part == '!')
        return "! does not negate; write a later rule with disable=yes";
    if (*part == '^' || strncmp(part, ".*", 2) == 0 || strstr(part, "/.*"))
        return "it is not a regular expression; * alone matches any text";
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (find_plain(part, signs[i].characters))
            return signs[i].cause;
    for (const char *at = part; (at = strchr(at, '\\')); at += 2)
        if (!at[1] || isalnum((unsigned char)at[1]) || (is_file && at[1] == '*'))
            return "\\ is out of place; use / between folders, and double quotes around spaces";
    if (is_file && find_plain(part, "%"))
        return "% is not a wildcard; use *";
    if (!is_file && (strncmp(part, "../", 3) == 0 || strstr(part, "/../")))
        return "a dataset's path has no ..";
    return NULL;
}

/* a//b and a/./b become a/b, and ./a becomes a. */
static char *simplify(char *path)
{
    char *out = path;

    for (const char *in = path; *in; in++) {
        const bool starts_name = out == path || out[-1] == '/';
        if (starts_name && in[0] == '.' && (in[1] == '/' || !in[1]))
            continue;
        if (*in != '/' || !starts_name || in == path)
            *out++ = *in;
    }
    *out = '\0';
    return path;
}

/* A group or a folder, with / at its end, stands for all that is in it. */
static const char *complete(const char *part, const char *prefix, struct arena *arena,
                            struct failure *failure)
{
    const size_t bytes = strlen(prefix) + strlen(part) + 2;
    char *copy = arena_allocate(arena, bytes, failure);

    if (copy)
        snprintf(copy, bytes, "%s%s%s", prefix, part, !*part || part[strlen(part) - 1] == '/' ? "*" : "");
    return copy;
}

static const char *misplaced_name(char *file, char *dataset)
{
    if (!file && looks_like_file(dataset))
        return strchr(dataset, '/')
                   ? "has a file's name in it; write FILE:DATASET, or FILE:* for all its datasets"
                   : "looks like a file's name; for all its datasets, add :* to it";
    if (file && looks_like_file(dataset) && !looks_like_file(file))
        return "has a file's name after the colon; write FILE:DATASET";
    return NULL;
}

bool rule_pattern_parse(struct rule_pattern *pattern, char *text, struct arena *arena,
                        struct failure *failure)
{
    const struct text_word whole = text_word(text);
    char *colon = find_plain(text, ":"), *file = NULL, *dataset = text;

    if (colon && *colon == ':') {
        if (colon > text && isdigit((unsigned char)colon[-1]) && isdigit((unsigned char)colon[1]) &&
            !looks_like_file(text))
            return FAILURE(failure,
                           "%.60s has a colon between digits; write \\: in a name, or :/ after a file's",
                           whole.text);
        file = text;
        dataset = colon + 1 + (colon[1] == ':');
        *colon = '\0';
    }
    const char *cause = file ? foreign_syntax(file, true) : NULL;
    if (cause || (cause = foreign_syntax(dataset, false)))
        return FAILURE(failure, "in the pattern %.60s, %s", whole.text, cause);
    if ((cause = misplaced_name(file, dataset)))
        return FAILURE(failure, "%.60s %s", whole.text, cause);

    if (file && strcmp(file, "*") != 0) {
        const bool is_here = *file == '.' && (file[1] == '/' || !file[1]);
        pattern->file = complete(simplify(file), is_here ? "./" : "", arena, failure);
    }
    simplify(dataset);
    pattern->dataset = complete(strcmp(dataset, "/") == 0 ? "" : dataset, "", arena, failure);
    return !failure->failed;
}

static int flags_of(const struct rule_pattern *pattern)
{
    return pattern->covers_contents ? FNM_LEADING_DIR : 0;
}

/* The folders before its first wildcard may be reached by a link, or from the working folder. */
static bool matches_from_real_folder(const struct rule_pattern *pattern, const char *path)
{
    const char *slash = memrchr(pattern->file, '/', strcspn(pattern->file, "*?[\\"));
    char folder[PATH_MAX], real[PATH_MAX];

    if (!slash)
        return false;
    snprintf(folder, sizeof folder, "%.*s/", (int)(slash - pattern->file), pattern->file);
    const size_t length = realpath(folder, real) ? strlen(real) : 0;
    return length > 0 && strncmp(path, real, length) == 0 && path[length] == '/' &&
           fnmatch(slash + 1, path + length + 1, flags_of(pattern)) == 0;
}

/* A relative pattern may match any end of the path, but ./ alone is the working folder. */
static bool matches_path(const struct rule_pattern *pattern, const char *path)
{
    const char *end = pattern->file;

    if (strncmp(end, "./", 2) == 0 && strcmp(end, "./*") != 0)
        end += 2;
    if (*end == '/' && fnmatch(end, path, flags_of(pattern)) == 0)
        return true;
    for (const char *slash = path; *end != '/' && slash; slash = strchr(slash + 1, '/'))
        if (fnmatch(end, slash + 1, flags_of(pattern)) == 0)
            return true;
    return matches_from_real_folder(pattern, path);
}

/* The file may itself be a link, or with some drivers not be there at all. */
static bool resolve_folder(const char *file_name, char *path)
{
    const char *base = basename(file_name);
    char folder[PATH_MAX];

    snprintf(folder, sizeof folder, "%.*s.", (int)(base - file_name), file_name);
    if (!realpath(folder, path))
        return false;
    const size_t used = path[1] ? strlen(path) : 0;
    return (size_t)snprintf(path + used, PATH_MAX - used, "/%s", base) < PATH_MAX - used;
}

bool rule_pattern_matches_file(const struct rule_pattern *pattern, const char *file_name)
{
    const char *colon = strchr(file_name, ':');
    char path[PATH_MAX];

    if (!pattern->file)
        return true;
    if (strchr(pattern->file, '/') && fnmatch(pattern->file, file_name, flags_of(pattern)) == 0)
        return true;
    if (colon && access(file_name, F_OK) != 0 && path_resolve(file_name, path))
        file_name = colon + 1;
    if (!strchr(pattern->file, '/'))
        return fnmatch(pattern->file, basename(file_name), 0) == 0;
    return (resolve_folder(file_name, path) && matches_path(pattern, path)) ||
           (realpath(file_name, path) && matches_path(pattern, path));
}

/* HDF5 takes a/./b and a//b for a/b, and may report the name as the program gave it. */
bool rule_pattern_matches_dataset(const struct rule_pattern *pattern, const char *path)
{
    char simple[PATH_MAX];

    if ((strstr(path, "//") || strstr(path, "./")) && strlen(path) < sizeof simple)
        path = simplify(memcpy(simple, path, strlen(path) + 1));
    return fnmatch(pattern->dataset, path, flags_of(pattern)) == 0 ||
           (*path == '/' && fnmatch(pattern->dataset, path + 1, flags_of(pattern)) == 0);
}

bool rule_pattern_is_for_whole_files(const struct rule_pattern *pattern)
{
    return strcmp(pattern->dataset, "*") == 0;
}
