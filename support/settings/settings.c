#include "support/settings/settings.h"

#include "support/numbers.h"
#include "support/settings/values.h"
#include "support/text.h"

#include <stdio.h>
#include <string.h>

#define FIELD(name) offsetof(struct settings, name)
#define SWITCH VALUES_SWITCH
#define PATH(example) "a path such as " example " or /dev/stdout, shorter than 4096 bytes"
#define SIZE "a size such as 4096, 512K, 64M or 1.5GiB"

/* docs/performance.md has the measurements behind the default of FRAGMENT. */
const struct setting settings_table[] = {
    {"DISABLE", "0", SWITCH, "Forward everything to HDF5.", values_switch, FIELD(disable)},
    {"MIN_BYTES", "0", SIZE, "Leave to HDF5 the datasets whose maximum size is below this.", values_size,
     FIELD(min_bytes)},
    {"LINK_THRESHOLD", "auto", "auto or a whole number of chunks",
     "Average chunks per rank at or above which a write uses linked-chunk I/O.", values_threshold,
     FIELD(link_threshold)},
    {"OWNER", "balanced", "balanced or writer", "Which rank filters a chunk.", values_owner, FIELD(owner)},
    {"BUFFER", "64M", SIZE ", above 0", "Working memory per rank.", values_positive_size,
     FIELD(buffer_bytes)},
    {"FRAGMENT", "256K", SIZE ", above 0", "Largest message of data between ranks.", values_positive_size,
     FIELD(fragment_bytes)},
    {"THREADS", "auto", "auto or a number from 1 to 256", "Filter threads per rank.", values_threads,
     FIELD(threads)},
    {"DEFLATE", "fast", "fast, small or zlib", "How deflate trades size for speed.", values_deflate,
     FIELD(deflate)},
    {"RESERVE", "1", SWITCH, "Set disk space aside before each write, so that a full disk damages nothing.",
     values_switch, FIELD(reserve)},
    {"DEFER", "0", SWITCH, "Make every write to a routed dataset a local call, committed later.",
     values_switch, FIELD(defer)},
    {"SERIAL", "0", SWITCH, "Also take the files that are not opened with MPI-IO.", values_switch,
     FIELD(serial)},
    {"BACKGROUND", "0", SWITCH, "Return from a write once its data is copied; spare threads filter it.",
     values_switch, FIELD(background)},
    {"COMPRESS", "none", VALUES_PIPELINE, "Give new unfiltered datasets a pipeline such as shuffle+lz4.",
     values_compress, FIELD(compress)},
    {"COMPRESS_MIN_BYTES", "1M", SIZE, "Compress only the datasets of at least this size.", values_size,
     FIELD(compress_min_bytes)},
    {"READS", "0", SWITCH, "Route reads of filtered datasets too, in read-only files as well.", values_switch,
     FIELD(reads)},
    {"RULES", "none", "none, or the path of a rules file, shorter than 4096 bytes",
     "A file of settings for particular files and datasets.", values_rules, FIELD(rules_path)},
    {"JOURNAL_LIMIT", "256M", SIZE, "Commit at a collective call once a rank's journal is larger than this.",
     values_size, FIELD(journal_limit_bytes)},
    {"WAIT", "5s", "a time such as 5, 0.5s or 200ms, of at most a day",
     "Under DEFER, COMPRESS and READS, the longest that a collective read or write waits for the other "
     "ranks.",
     values_time, FIELD(wait_nanoseconds)},
    {"DEBUG", "none",
     "a comma list of route, owner, pack, unpack, position, copy, filter, io and read, or all",
     "What to log.", values_debug, FIELD(debug)},
    {"LOG", "stderr", "stderr, or " PATH("log.%r"), "Where to log; %r in a path is the rank.", values_log,
     FIELD(log_path)},
    {"REPORT", "none", "1, 0, or " PATH("report.jsonl, a folder"),
     "Summarise the job: 1 for a table on stderr, a file or folder for lines of JSON.", values_report,
     FIELD(report)},
    {"QUIET", "0", SWITCH, "Print no notice that a program or a file is left to HDF5.", values_switch,
     FIELD(quiet)},
};
const size_t settings_count = COUNT_OF(settings_table);

void settings_defaults(struct settings *settings)
{
    memset(settings, 0, sizeof *settings);
    for (size_t i = 0; i < settings_count; i++)
        settings_assign(settings, &settings_table[i], settings_table[i].default_value);
}

bool settings_assign(struct settings *settings, const struct setting *setting, const char *text)
{
    return values_blank(text) || setting->parse(text, (char *)settings + setting->field_offset);
}

static const struct setting *find_setting(const char *name)
{
    for (size_t i = 0; i < settings_count; i++)
        if (strcmp(name, settings_table[i].name) == 0)
            return &settings_table[i];
    return NULL;
}

static void describe_unknown(const char *variable, char *message, size_t capacity)
{
    size_t used =
        (size_t)snprintf(message, capacity, "%s is not a setting and is ignored; after %s comes one of",
                         text_word(variable).text, SETTINGS_PREFIX);
    for (size_t i = 0; i < settings_count && used < capacity; i++)
        used +=
            (size_t)snprintf(message + used, capacity - used, "%s %s", i ? "," : "", settings_table[i].name);
}

void settings_read(struct settings *settings, char *const *environment,
                   void (*complain)(const char *message, void *context), void *context)
{
    const size_t prefix_bytes = strlen(SETTINGS_PREFIX);

    settings_defaults(settings);
    for (; environment && *environment; environment++) {
        const char *equals = strchr(*environment, '=');
        if (!equals || strncmp(*environment, SETTINGS_PREFIX, prefix_bytes) != 0 || values_blank(equals + 1))
            continue;

        char variable[128];
        char message[2 * TEXT_WORD_BYTES];
        snprintf(variable, sizeof variable, "%.*s", (int)(equals - *environment), *environment);
        const struct setting *setting = find_setting(variable + prefix_bytes);
        if (setting && settings_assign(settings, setting, equals + 1))
            continue;

        if (setting)
            snprintf(message, sizeof message, "%s=%s is not valid: expected %s; using the default, %s",
                     variable, text_word(equals + 1).text, setting->accepted, setting->default_value);
        else
            describe_unknown(variable, message, sizeof message);
        if (complain)
            complain(message, context);
    }
}
