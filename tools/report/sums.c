#include "tools/report/sums.h"

#include "support/numbers.h"
#include "tools/report/messages.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Past this many lines of advice, the half that would gain least is forgotten. */
enum { MAX_ADVICE = 16384 };

/* 12 of a float's 23 bits of mantissa are kept, and a double loses more. */
#define ROUNDING_SAVING (11.0 / 32)

const char *const sums_grouping_names[GROUPINGS] = {
    [BY_PROGRAM] = "program", [BY_USER] = "user", [BY_JOB] = "job", [BY_FILE] = "file"};

static char *copy(const char *text)
{
    return messages_need(strndup(text, PATH_MAX));
}

/* `advice` is NULL for other items. */
static struct item *find(struct map *items, const char *group, const char *kind, const json_object *advice)
{
    const char *rule = documents_text(advice, "rule"), *settings = documents_text(advice, "settings");
    const uint64_t key =
        hash_mix(hash_mix(hash_mix(hash_mix(0, hash_text(group)), hash_text(kind)), hash_text(rule)),
                 hash_text(settings));
    struct item *item = map_get(items, key);

    if (item)
        return item;
    item = messages_need(malloc(sizeof *item));
    *item =
        (struct item){copy(group), copy(kind), copy(""), copy(""), copy(rule), .settings = copy(settings)};
    return messages_need(map_add(items, key, item, NULL) ? item : NULL);
}

static void replace(char **text, const char *fresh)
{
    free(*text);
    *text = copy(fresh);
}

static int most_first(double a, double b)
{
    return (a < b) - (a > b);
}

static double weight(const struct item *item)
{
    return item->gain + (double)item->processes + (double)item->figures.bytes_in +
           (double)item->figures.forwarded_bytes + (double)item->figures.bytes_read;
}

static int by_importance(const void *left, const void *right)
{
    const struct item *a = *(struct item *const *)left, *b = *(struct item *const *)right;
    int order = a->datasets ? most_first(a->gain_of_kind, b->gain_of_kind) : most_first(weight(a), weight(b));

    order = order ? order : strcmp(a->group, b->group);
    order = order ? order : strcmp(a->kind, b->kind);
    order = order ? order : most_first(a->gain, b->gain);
    return order ? order : strcmp(a->rule, b->rule);
}

bool sums_same_kind(const struct item *a, const struct item *b)
{
    return a && b && strcmp(a->group, b->group) == 0 && strcmp(a->kind, b->kind) == 0;
}

struct item **sums_sorted(const struct map *items)
{
    struct item **sorted = messages_need(calloc(items->count + 1, sizeof(struct item *)));
    size_t count = 0;

    for (size_t i = 0; i < items->capacity; i++)
        if ((sorted[count] = items->slots[i].value))
            sorted[count++]->gain_of_kind = 0;
    qsort(sorted, count, sizeof(struct item *), by_importance);
    for (size_t first = 0, end = 0; first < count;) {
        double gain = 0;
        for (; sums_same_kind(sorted[first], sorted[end]); end++)
            gain += sorted[end]->gain;
        while (first < end)
            sorted[first++]->gain_of_kind = gain;
    }
    qsort(sorted, count, sizeof(struct item *), by_importance);
    return sorted;
}

static int by_gain(const void *left, const void *right)
{
    const struct item *a = ((const struct map_slot *)left)->value,
                      *b = ((const struct map_slot *)right)->value;
    return most_first(a ? a->gain : -1, b ? b->gain : -1);
}

static void forget_lesser_half(struct map *items)
{
    struct map kept = {0};

    qsort(items->slots, items->capacity, sizeof *items->slots, by_gain);
    for (size_t i = 0; i < items->count; i++) {
        struct item *item = items->slots[i].value;
        if (i < items->count / 2) {
            messages_need(map_add(&kept, items->slots[i].key, item, NULL) ? item : NULL);
            continue;
        }
        void *parts[] = {item->group, item->kind,     item->text, item->example,
                         item->rule,  item->settings, item};
        for (size_t part = 0; part < COUNT_OF(parts); part++)
            free(parts[part]);
    }
    map_free(items, NULL);
    *items = kept;
}

static double bytes_to_gain(const json_object *dataset, const json_object *advice)
{
    const char *kind = documents_text(advice, "kind");

    if (strcmp(kind, "uncompressed") == 0)
        return documents_number(dataset, "estimated_saving") * documents_number(dataset, "forwarded_bytes");
    if (strcmp(kind, "unshuffled") == 0)
        return documents_number(dataset, "estimated_saving") * documents_number(dataset, "bytes_out");
    return strstr(documents_text(advice, "rule"), " keep_bits=")
               ? ROUNDING_SAVING * documents_number(dataset, "bytes_out")
               : 0;
}

/* The steps of deferred writes run in calls on the file, which the dataset's own time in calls leaves out. */
static void add_advice(struct sums *sums, const char *group, const json_object *dataset,
                       const json_object *advice)
{
    const double bytes = bytes_to_gain(dataset, advice);
    const double in_calls = documents_number(dataset, "total_seconds"),
                 in_steps = documents_number(dataset, "seconds");
    const double gain = bytes > 0 ? bytes : in_calls > in_steps ? in_calls : in_steps;
    struct map *items = bytes > 0 ? &sums->space_advice : &sums->time_advice;

    if (items->count >= MAX_ADVICE)
        forget_lesser_half(items);
    struct item *item = find(items, group, documents_text(advice, "kind"), advice);
    item->gain += gain;
    if (item->datasets++ == 0 || gain > item->largest_gain) {
        item->largest_gain = gain;
        replace(&item->text, documents_text(advice, "text"));
        replace(&item->example, documents_text(dataset, "path"));
    }
}

static void add_figures(struct figures *sum, const struct figures *more)
{
    sum->openings += more->openings;
    sum->bytes_in += more->bytes_in;
    sum->bytes_out += more->bytes_out;
    sum->forwarded_bytes += more->forwarded_bytes;
    sum->bytes_read += more->bytes_read;
    sum->call_seconds += more->call_seconds;
    sum->cpu_seconds += more->cpu_seconds;
    sum->saved_seconds += more->saved_seconds;
}

static const char *group_of(enum grouping by, const json_object *document, const json_object *file)
{
    const char *name = by == BY_FILE
                           ? documents_text(file, "file")
                           : documents_text(document, by == BY_JOB ? "job_id" : sums_grouping_names[by]);
    return *name ? name : "(unknown)";
}

/* Advice and reasons are about a program's next run, and not about one file. */
static const char *addressee(const struct sums *sums, const json_object *document)
{
    return group_of(sums->by == BY_FILE ? BY_PROGRAM : sums->by, document, NULL);
}

static void add_file(struct sums *sums, const json_object *document, const json_object *file)
{
    struct figures figures = {.openings = 1,
                              .call_seconds = documents_number(file, "total_seconds"),
                              .cpu_seconds = documents_number(document, "cpu_seconds") *
                                             documents_number(file, "ranks")};
    const json_object *dataset, *advice;
    const char *reason = "";
    uint64_t most_forwarded_bytes = 0;

    for (size_t i = 0; (dataset = documents_item(file, "datasets", i)); i++) {
        const uint64_t forwarded_bytes = documents_count(dataset, "forwarded_bytes");
        figures.bytes_in += documents_count(dataset, "bytes_in");
        figures.bytes_out += documents_count(dataset, "bytes_out");
        figures.forwarded_bytes += forwarded_bytes;
        figures.bytes_read += documents_count(dataset, "bytes_read");
        figures.saved_seconds += documents_number(dataset, "estimated_cpu_seconds_saved");
        if (!*reason || forwarded_bytes > most_forwarded_bytes) {
            most_forwarded_bytes = forwarded_bytes;
            reason = documents_text(dataset, "forward_reason");
        }
        for (size_t j = 0; (advice = documents_item(dataset, "advice", j)); j++)
            add_advice(sums, addressee(sums, document), dataset, advice);
    }
    add_figures(&sums->total, &figures);
    add_figures(&find(&sums->groups, group_of(sums->by, document, file), "", NULL)->figures, &figures);
    if (*reason && figures.bytes_in == 0 && figures.bytes_read == 0)
        add_figures(&find(&sums->no_gains, addressee(sums, document), reason, NULL)->figures, &figures);
}

void sums_add(struct sums *sums, json_object *document)
{
    const json_object *job = json_object_object_get(document, "job"), *file;

    sums->reports++;
    sums->total.avoidable_bytes += documents_count(job, "avoidable_bytes");
    sums->last_unix_us = larger(sums->last_unix_us, documents_count(document, "written_unix_us"));
    sums->longest_process_us =
        larger(sums->longest_process_us,
               larger(documents_count(document, "process_total_us"), documents_count(job, "total_us")));
    for (size_t i = 0; (file = documents_item(document, "files", i)); i++)
        add_file(sums, document, file);
    if (*documents_text(document, "reason")) {
        struct item *item =
            find(&sums->no_gains, addressee(sums, document), documents_text(document, "reason"), NULL);
        item->processes++;
        replace(&item->text, documents_text(document, "cause"));
    }
}
