/* Fuzzes the settings parser, with the input as each setting's value and as a variable's name. */
#include "support/settings/rules.h"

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

static void read_rules(const char *text, size_t bytes)
{
    struct dataset_settings settings = {0};
    struct failure failure = {0};
    struct rules rules = {0};

    if (!rules_parse(&rules, text, bytes, &failure) && (rules.count > 0 || strchr(failure.cause, '\n')))
        abort();
    for (size_t i = 0; i < rules.count; i++) {
        rules_match_dataset(&rules.items[i], "/fields/temperature");
        rules_apply(&rules.items[i], &settings);
    }
    if (settings.keep_bits > 52 || settings.chunk.dimensions > RULES_MAX_DIMENSIONS ||
        settings.compress.value_count > COMPRESS_MAX_VALUES)
        abort();
    rules_free(&rules);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    char *text = strndup((const char *)data, bytes);

    read_variable("", "", text);
    for (size_t i = 0; i < settings_count; i++)
        read_variable(settings_table[i].name, "=", text);
    free(text);
    read_rules((const char *)data, bytes);
    return 0;
}
