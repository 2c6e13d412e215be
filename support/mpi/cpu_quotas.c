#include "support/mpi/cpu_quotas.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool lists_cpu(char *list)
{
    for (const char *word; (word = strsep(&list, ","));)
        if (strcmp(word, "cpu") == 0)
            return true;
    return false;
}

/* Lines are NUMBER:CONTROLLERS:PATH. That of v2 lists none, and counts unless one of v1 has ours. */
static bool find_own_cgroup(char *path, bool *is_v1)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    char *line = NULL;

    *path = '\0';
    *is_v1 = false;
    for (size_t capacity = 0; file && !*is_v1 && getline(&line, &capacity, file) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (rest && (!*controllers || (*is_v1 = lists_cpu(controllers))))
            snprintf(path, PATH_MAX, "%s", strsep(&rest, "\n"));
    }
    free(line);
    if (file)
        fclose(file);
    return *path;
}

/* The kernel writes a space or a backslash as \ and three octal digits. */
static const char *unescape(char *path)
{
    char *out = path;

    for (const char *in = path; *in; in++)
        if (*in == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out++ = (char)strtol((char[]){in[1], in[2], in[3], '\0'}, NULL, 8);
            in += 3;
        } else {
            *out++ = *in;
        }
    *out = '\0';
    return path;
}

/* The number at `place` in the file. 0 for "max", and negative for v1's "-1". */
static double number_in(const char *folder, const char *name, int place)
{
    char path[PATH_MAX], line[64] = "", *rest = line;
    FILE *file = snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
    long long number = 0;

    if (!file)
        return 0;
    for (int i = fgets(line, sizeof line, file) ? 0 : INT_MAX; i <= place; i++)
        number = strtoll(rest, &rest, 10);
    fclose(file);
    return (double)number;
}

static void add_quota(struct cpu_quotas *quotas, const char *folder, bool is_v1)
{
    const double time = number_in(folder, is_v1 ? "cpu.cfs_quota_us" : "cpu.max", 0);
    const double period = time > 0 ? number_in(folder, is_v1 ? "cpu.cfs_period_us" : "cpu.max", !is_v1) : 0;
    struct stat status;

    if (period > 0 && quotas->count < CPU_QUOTAS_MAX && stat(folder, &status) == 0)
        quotas->items[quotas->count++] = (struct cpu_quota){time / period, status.st_ino};
}

/*
 * A line is ID PARENT DEVICE ROOT PLACE OPTIONS... - TYPE SOURCE CONTROLLERS. In a container, ROOT is often
 * its own cgroup, and what is above that cannot be seen.
 */
static void add_from_mount(struct cpu_quotas *quotas, char *line, const char *own, bool is_v1)
{
    enum { ROOT = 3, PLACE, FIELDS };
    char *fields[FIELDS], *rest = strstr(line, is_v1 ? " - cgroup " : " - cgroup2 ");
    char folder[PATH_MAX];

    line[strcspn(line, "\n")] = '\0';
    if (!rest || (is_v1 && !lists_cpu(strrchr(rest, ' ') + 1)))
        return;
    for (size_t i = 0; i < FIELDS; i++)
        if (!(fields[i] = strsep(&line, " ")))
            return;
    const char *root = unescape(fields[ROOT]), *place = unescape(fields[PLACE]);
    const size_t hidden = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(own, root, hidden) != 0 || (own[hidden] && own[hidden] != '/') ||
        snprintf(folder, sizeof folder, "%s%s", place, strcmp(own, "/") == 0 ? "" : own + hidden) >= PATH_MAX)
        return;
    for (char *end = strchr(folder, '\0'); end; end = strrchr(folder + strlen(place), '/')) {
        *end = '\0';
        add_quota(quotas, folder, is_v1);
    }
}

struct cpu_quotas cpu_quotas_read(void)
{
    struct cpu_quotas quotas = {0};
    char own[PATH_MAX], *line = NULL;
    bool is_v1;
    FILE *mounts = find_own_cgroup(own, &is_v1) ? fopen("/proc/self/mountinfo", "re") : NULL;

    /* Of several mounts of the hierarchy, one may show more of it than another. */
    for (size_t capacity = 0; mounts && getline(&line, &capacity, mounts) > 0;) {
        struct cpu_quotas shown = {0};
        add_from_mount(&shown, line, own, is_v1);
        if (shown.count > quotas.count)
            quotas = shown;
    }
    free(line);
    if (mounts)
        fclose(mounts);
    return quotas;
}
