#include "aggregation/engine/ruling.h"

#include "support/log.h"
#include "support/numbers.h"
#include "support/text.h"

#include <stdio.h>
#include <stdlib.h>

struct dataset_settings ruling_settings_for(const struct file_rules *rules, const char *path)
{
    struct dataset_settings settings = rules->base;

    for (size_t i = 0; i < rules->rules.count; i++)
        if (rules_match_dataset(&rules->rules.items[i], path))
            rules_apply(&rules->rules.items[i], &settings);
    if (settings.disable)
        return (struct dataset_settings){.disable = true};
    if (!*path)
        settings.keep_bits = 0;
    settings.is_ruled[RULE_CHUNK] = settings.chunk.bytes > 0 || settings.chunk.dimensions > 0;
    return settings;
}

static void log_lines(const struct rules *rules, const char *path)
{
    char lines[256] = "none";
    size_t used = 0;

    for (size_t i = 0; i < rules->count && used < sizeof lines; i++)
        if (rules_match_dataset(&rules->items[i], path))
            used += (size_t)snprintf(lines + used, sizeof lines - used, "%s%u", used ? "," : "",
                                     rules->items[i].line);
    LOG(LOG_ROUTE, "dataset=%s rules=%s", *path ? text_word(path).text : "(unnamed)", lines);
}

static uint64_t identity_of(const struct file_rules *rules, const char *path)
{
    return hash_mix(hash_text(path), rules->deletions);
}

bool ruling_is_current(const struct file_rules *rules, const struct ruling *ruling, const char *path)
{
    return ruling->identity == identity_of(rules, path);
}

bool ruling_depends_on_path(const struct file_rules *rules)
{
    for (size_t i = 0; i < rules->rules.count; i++)
        if (!rules_match_dataset(&rules->rules.items[i], ""))
            return true;
    return false;
}

struct ruling *ruling_make(struct file_rules *rules, uint64_t address, const char *path,
                           struct failure *failure)
{
    struct ruling *ruling = map_get(&rules->rulings, address);

    if (!ruling && (!(ruling = failure_calloc(failure, 1, sizeof *ruling)) ||
                    !map_add(&rules->rulings, address, ruling, failure))) {
        free(ruling);
        return NULL;
    }
    *ruling =
        (struct ruling){.settings = ruling_settings_for(rules, path), .identity = identity_of(rules, path)};
    if (log_enabled(LOG_ROUTE))
        log_lines(&rules->rules, path);
    return ruling;
}

void ruling_free_all(struct file_rules *rules)
{
    if (!rules)
        return;
    map_free(&rules->rulings, free);
    rules_free(&rules->rules);
    free(rules);
}
