#include "interpose/registry/rulings.h"

#include "aggregation/engine/rounding_marks.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Drops what HDF5 ignores in a path: a second slash, a last one, and the name ".". */
static void tidy(char *path)
{
    char *out = path;

    for (const char *in = path; *in;) {
        const size_t length = 1 + strcspn(in + 1, "/");
        if (length > 2 || (length == 2 && in[1] != '.'))
            out = (char *)memmove(out, in, length) + length;
        in += length;
    }
    *out = '\0';
}

static char *join(const char *group, const char *name)
{
    char *path = NULL;

    if (asprintf(&path, "%s/%s", *name == '/' ? "" : group, name) < 0)
        return NULL;
    tidy(path);
    return path;
}

/* NULL also if the location has no path. */
static char *path_of(hid_t location, const char *name)
{
    const ssize_t length = *name == '/' ? 0 : h5.Iget_name(location, NULL, 0);
    char *group = length > 0 || *name == '/' ? calloc((size_t)length + 1, 1) : NULL;

    if (group && length > 0)
        h5.Iget_name(location, group, (size_t)length + 1);
    char *path = group ? join(group, name) : NULL;
    free(group);
    return path;
}

/* HDF5 searches the file for the path of a nameless group, so if one rank has to, all do. */
char *rulings_agree_on_path(const struct open_file *file, hid_t location, const char *name)
{
    const struct team *team = &file->file.team;
    uint64_t searches = file->has_nameless_groups && *name != '/', address = 0;
    char agreed[PATH_MAX] = "";

    if (team->size == 1)
        return path_of(location, name);
    team_agree_on_max(team, &searches, 1, NULL);
    const hid_t nameless = searches && real_hdf5_address_of(location, &address, NULL)
                               ? real_hdf5_open_address(location, address)
                               : H5I_INVALID_HID;
    char *path = path_of(nameless >= 0 ? nameless : location, name);
    real_hdf5_release(nameless);

    /* The ranks may have come to one group by different links. */
    snprintf(agreed, sizeof agreed, "%s", path ? path : "");
    team_broadcast(team, 0, agreed, sizeof agreed, NULL);
    if (strlen(agreed) + 1 == sizeof agreed || (path && strcmp(path, agreed) == 0))
        return path;
    free(path);
    return strdup(agreed);
}

static bool is_settled_together(const struct open_file *file)
{
    return !file->is_serial && !file->file.read_only;
}

struct walk {
    struct file_rules *rules;
    const char *top;
};

static void settle_one(const char *name, uint64_t address, void *context)
{
    const struct walk *walk = context;
    char *path = walk->top ? join(walk->top, name) : NULL;

    ruling_make(walk->rules, address, path ? path : "", NULL);
    free(path);
}

void rulings_settle_all(struct open_file *file, hid_t location, const char *name)
{
    if (!file->file.rules || !is_settled_together(file))
        return;
    char *top = rulings_agree_on_path(file, location, name);

    real_hdf5_visit_datasets(location, name, settle_one, &(struct walk){file->file.rules, top}, NULL);
    free(top);
}

struct ruling *rulings_find(const struct open_file *file, hid_t dataset, uint64_t address, bool may_ask_name,
                            struct failure *failure)
{
    struct file_rules *rules = file->file.rules;
    struct ruling *ruling = map_get(&rules->rulings, address);

    if (is_settled_together(file)) {
        if (!ruling)
            ruling = ruling_make(rules, address, ruling_depends_on_path(rules) ? "" : "/", failure);
    } else {
        char *path = may_ask_name ? path_of(dataset, ".") : NULL;
        if (!ruling || !ruling_is_current(rules, ruling, path ? path : ""))
            ruling = ruling_make(rules, address, path ? path : "", failure);
        free(path);
    }
    if (ruling && !file->file.read_only)
        rounding_marks_read(ruling, dataset);
    return ruling;
}
