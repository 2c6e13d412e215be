#include "tools/launcher/options.h"

#include "support/numbers.h"
#include "support/settings/settings.h"
#include "support/settings/values.h"
#include "support/text.h"
#include "tools/launcher/program.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HELP_COLUMNS = 80, HELP_INDENT = 6 };

static const struct {
    const char *name, *alias, *meaning;
} actions[] = {
    [ACTION_CHECK] = {"--check", NULL,
                      "Say which HDF5 and MPI the program loads, and whether it is supported."},
    [ACTION_SHOW_SETTINGS] = {"--show-settings", NULL, "Print each setting's value and where it came from."},
    [ACTION_VERSION] = {"--version", "-V", "Print the version and the MPI that this build supports."},
    [ACTION_HELP] = {"--help", "-h", "Print this text."},
};

struct name {
    char text[64];
};

static struct name variable_of(const struct setting *setting)
{
    struct name name;
    snprintf(name.text, sizeof name.text, SETTINGS_PREFIX "%s", setting->name);
    return name;
}

static struct name option_of(const struct setting *setting)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "--%s", setting->name);
    for (char *at = name.text; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower(*at));
    return name;
}

static bool is_switch(const struct setting *setting)
{
    return setting->parse == values_switch;
}

static bool value_is_optional(const struct setting *setting)
{
    return is_switch(setting) || setting->parse == values_report;
}

static bool is_valid(const struct setting *setting, const char *value)
{
    struct settings unused;
    return settings_assign(&unused, setting, value);
}

/* True if `word` is `option`, with or without "=VALUE". */
static bool names(const char *word, const char *option)
{
    return option && strcspn(word, "=") == strlen(option) && strncmp(word, option, strlen(option)) == 0;
}

static bool has_separator(char *const *words)
{
    while (*words && strcmp(*words, "--") != 0)
        words++;
    return *words != NULL;
}

/* Tells "--report out.json ./app" from "--report ./app argument". h5sluice(1) gives the rules. */
static bool optional_value_follows(const struct setting *setting, char *const *words)
{
    char path[PATH_MAX];
    bool unused;
    if (!words[0] || words[0][0] == '-')
        return false;

    /* "true" and "yes" are programs too, and to run one would pass over the user's. */
    bool is_program = program_find(words[0], path) == 0;
    if (values_switch(words[0], &unused))
        return words[1] || !is_program;
    if (is_program)
        return false;
    if (is_switch(setting))
        return has_separator(words) && !strchr(words[0], '/');

    struct stat file;
    const char *extension = strrchr(words[0], '.');
    return has_separator(words) ||
           (extension && (strcasecmp(extension, ".json") == 0 || strcasecmp(extension, ".jsonl") == 0)) ||
           (words[1] && stat(words[0], &file) == 0 && S_ISDIR(file.st_mode));
}

/* Moves `*words` past the value, if that is a word of its own. NULL if one is needed and none is there. */
static const char *take_value(const struct setting *setting, const char *option_word, char ***words)
{
    const char *equals = strchr(option_word, '=');
    if (equals)
        return equals + 1;
    if (value_is_optional(setting))
        return optional_value_follows(setting, *words) ? *(*words)++ : "1";
    return **words && strncmp(**words, "--", 2) != 0 ? *(*words)++ : NULL;
}

static bool assign(const struct setting *setting, const char *value, struct failure *failure)
{
    if (!value)
        return FAILURE(failure, "%s needs a value: %s", option_of(setting).text, setting->accepted);
    if (!is_valid(setting, value))
        return FAILURE(failure, "%s: %.80s is not valid: expected %s", option_of(setting).text,
                       text_word(value).text, setting->accepted);
    return setenv(variable_of(setting).text, value, 1) == 0 || FAILURE(failure, "out of memory");
}

static bool take_option(struct options *options, char ***words, struct failure *failure)
{
    char *word = *(*words)++;

    for (size_t i = 0; i < COUNT_OF(actions); i++)
        if (names(word, actions[i].name) || names(word, actions[i].alias)) {
            options->action = (enum action)larger(options->action, i);
            return !strchr(word, '=') || FAILURE(failure, "%s takes no value", actions[i].name);
        }
    for (size_t i = 0; i < settings_count; i++) {
        const struct setting *setting = &settings_table[i];
        if (names(word, option_of(setting).text)) {
            options->given |= (uint64_t)1 << i;
            return assign(setting, take_value(setting, word, words), failure);
        }
    }
    word[strcspn(word, "=")] = '\0';
    return FAILURE(failure, "unknown option %s", text_word(word).text);
}

bool options_parse(struct options *options, char **words, struct failure *failure)
{
    *options = (struct options){.action = ACTION_RUN};
    while (*words && **words == '-' && strcmp(*words, "--") != 0)
        if (!take_option(options, &words, failure))
            return false;
    options->command = words + (*words && strcmp(*words, "--") == 0);

    bool needs_program = options->action == ACTION_RUN || options->action == ACTION_CHECK;
    return !needs_program || options->command[0] || FAILURE(failure, "no program was named");
}

static void print_wrapped(const char *text)
{
    const size_t room = HELP_COLUMNS - HELP_INDENT;
    while (*text) {
        const char *space = strlen(text) > room ? memrchr(text, ' ', room) : NULL;
        size_t length = space ? (size_t)(space - text) : strlen(text);
        printf("%*s%.*s\n", HELP_INDENT, "", (int)length, text);
        text += length + (space != NULL);
    }
}

void options_print_help(void)
{
    puts("Usage: h5sluice [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
         "Runs a parallel HDF5 program with libh5sluice.so preloaded, which makes its\n"
         "compressed writes faster. Put it after mpirun or srun, to reach every rank:\n"
         "\n"
         "  mpirun -np 4 h5sluice --report -- ./app\n"
         "\n"
         "Settings. Each option overrides the variable beside it.");
    for (size_t i = 0; i < settings_count; i++) {
        const struct setting *setting = &settings_table[i];
        char text[512];
        int columns =
            printf("  %s%s", option_of(setting).text, value_is_optional(setting) ? "[=VALUE]" : " VALUE");
        printf("%*s\n", HELP_COLUMNS - columns, variable_of(setting).text);
        snprintf(text, sizeof text, "%s Takes %s. Default: %s.", setting->meaning, setting->accepted,
                 setting->default_value);
        print_wrapped(text);
    }

    puts("\nInstead of running the program:");
    for (size_t i = ACTION_CHECK; i < COUNT_OF(actions); i++) {
        printf("  %s%s%s\n", actions[i].name, actions[i].alias ? ", " : "",
               actions[i].alias ? actions[i].alias : "");
        print_wrapped(actions[i].meaning);
    }
    puts("\nSee h5sluice(1) and h5sluice-settings(7).");
}

static void warn(const char *message, void *context)
{
    (void)context;
    fprintf(stderr, "h5sluice: warning: %s\n", message);
}

void options_print_settings(const struct options *options)
{
    struct settings unused;
    settings_read(&unused, environ, warn, NULL);

    for (size_t i = 0; i < settings_count; i++) {
        const struct setting *setting = &settings_table[i];
        const char *value = getenv(variable_of(setting).text);
        const char *origin = options->given >> i & 1 ? "option" : "environment";

        if (!value || values_blank(value) || !is_valid(setting, value)) {
            value = setting->default_value;
            origin = "default";
        }
        printf("%-28s %-16s %s\n", variable_of(setting).text, text_word(value).text, origin);
    }
}
