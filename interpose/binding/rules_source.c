#include "interpose/binding/rules_source.h"

#include "support/log.h"
#include "support/text.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Kept, since the program may change folders, and must not get other rules halfway through. */
static struct {
    char path[SETTINGS_PATH_BYTES];
    char text[RULES_MAX_BYTES];
    size_t bytes; /* 0 if the file has an error */
} last;

/* With a file for each rank, every rank is a rank 0, so only the job's own speaks for them. */
static void load(const char *path, const struct team *team)
{
    struct failure failure = {0};
    struct rules rules = {0};
    size_t bytes = 0;
    char *text = rules_load(path, &bytes, &failure);

    memcpy(last.path, path, sizeof last.path);
    last.bytes = text && rules_parse(&rules, text, bytes, &failure) ? bytes : 0;
    if (last.bytes > 0)
        memcpy(last.text, text, bytes);
    if (failure.failed && (team->size > 1 || log_rank() == 0))
        log_warning("no rule applies, because of H5SLUICE_RULES=%s: %s", text_word(path).text, failure.cause);
    rules_free(&rules);
    free(text);
}

/* For free(). NULL if there are no rules. */
static char *copy_of_text(const char *path, const struct team *team, uint64_t *bytes, struct failure *failure)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&lock);
    if (strcmp(last.path, path) != 0)
        load(path, team);
    *bytes = last.bytes;
    char *text = last.bytes > 0 ? failure_calloc(failure, last.bytes, 1) : NULL;
    if (text)
        memcpy(text, last.text, last.bytes);
    pthread_mutex_unlock(&lock);
    return text;
}

/* Collective. Ranks may differ in how they name the file, so rank 0 decides. `scratch` has a byte a rule. */
static void keep_matching(struct rules *rules, const struct team *team, const char *file_name, char *scratch,
                          struct failure *failure)
{
    size_t kept = 0;

    for (size_t i = 0; i < rules->count && team->rank == 0; i++)
        scratch[i] = (char)rule_pattern_matches_file(&rules->items[i].pattern, file_name);
    team_broadcast(team, 0, scratch, rules->count, failure);
    for (size_t i = 0; i < rules->count; i++)
        if (scratch[i])
            rules->items[kept++] = rules->items[i];
    rules->count = kept;
}

static void sum_up(struct settings *settings, const struct rules *rules)
{
    for (const struct rule *rule = rules->items; rule < rules->items + rules->count; rule++) {
        const struct dataset_settings *values = &rule->values;
        if (values->is_ruled[RULE_DISABLE] &&
            (!values->disable || rule_pattern_is_for_whole_files(&rule->pattern)))
            settings->disable = values->disable;
        settings->rules_compress |= values->compress.codec != COMPRESS_NONE;
        settings->rules_defer |= values->defer;
    }
}

struct file_rules *rules_source_share(struct settings *settings, const struct team *team,
                                      const char *file_name)
{
    struct failure failure = {0};
    struct file_rules *own = NULL;
    uint64_t bytes = 0;

    if (!*settings->rules_path)
        return NULL;
    char *text = team->rank == 0 ? copy_of_text(settings->rules_path, team, &bytes, &failure) : NULL;
    if (team_agree_on_max(team, &bytes, 1, &failure) && bytes > 0) {
        own = failure_calloc(&failure, 1, sizeof *own);
        text = text ? text : failure_calloc(&failure, bytes, 1);
        if (team_agree(team, &failure) && own && text) {
            team_broadcast(team, 0, text, bytes, &failure);
            rules_parse(&own->rules, text, bytes, &failure);
            if (team_agree(team, &failure))
                keep_matching(&own->rules, team, file_name, text, &failure);
        }
    }
    free(text);
    if (failure.failed && team->rank == 0)
        log_warning("no rule applies to %s: %s", text_word(file_name).text, failure.cause);
    if (failure.failed || !own || own->rules.count == 0) {
        ruling_free_all(own);
        return NULL;
    }
    own->base = rules_base(settings);
    sum_up(settings, &own->rules);
    return own;
}
