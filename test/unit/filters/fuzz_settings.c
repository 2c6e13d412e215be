/* Fuzzes the settings parser, with the input as each setting's value and as a variable's name. */
#include "support/settings/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void count_complaint(const char *message, void *count)
{
    if (strchr(message, '\n') || !strstr(message, SETTINGS_PREFIX))
        abort();
    ++*(int *)count;
}

static void read_variable(const char *name, const char *separator, const char *text)
{
    static struct settings settings;
    char *environment[2] = {NULL};
    int complaints = 0;

    if (asprintf(&environment[0], SETTINGS_PREFIX "%s%s%s", name, separator, text) < 0)
        abort();
    settings_read(&settings, environment, count_complaint, &complaints);
    if (complaints > 1 || settings.threads > SETTINGS_MAX_THREADS || !settings.buffer_bytes ||
        !settings.fragment_bytes || !memchr(settings.log_path, '\0', sizeof settings.log_path) ||
        !memchr(settings.report.path, '\0', sizeof settings.report.path))
        abort();
    free(environment[0]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    char *text = strndup((const char *)data, bytes);

    read_variable("", "", text);
    for (size_t i = 0; i < settings_count; i++)
        read_variable(settings_table[i].name, "=", text);
    free(text);
    return 0;
}
