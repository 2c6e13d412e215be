#include "interpose/report/report_series.h"

#include "interpose/report/report_relay.h"
#include "support/log.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NUMBER "0123456789*"

struct series {
    struct report_head head;
    struct report report;
    char name[];
};

/* What the relay carries for a series, followed by the name, and then each record with its path. */
struct envelope {
    struct report_head head;
    uint64_t record_count;
    double process_seconds;
};

static uint64_t hash_without_numbers(const char *name)
{
    uint64_t hash = 0;

    for (; *name; name += larger(strspn(name, NUMBER), 1))
        hash = hash_mix(hash, strchr(NUMBER, *name) ? 0 : (unsigned char)*name);
    return hash;
}

/* Puts a star for each number that is another in `name`. The pattern never grows. */
static void widen(struct series *series, const char *name)
{
    char *out = series->name;

    for (const char *old = series->name; *old && *name;) {
        const size_t old_bytes = larger(strspn(old, NUMBER), 1), bytes = larger(strspn(name, NUMBER), 1);
        if (old_bytes == bytes && memcmp(old, name, bytes) == 0) {
            out = (char *)memmove(out, old, bytes) + bytes;
        } else {
            *out++ = '*';
            series->head.is_pattern = true;
        }
        old += old_bytes;
        name += bytes;
    }
    *out = '\0';
}

/* NULL if memory is short. */
static struct series *enter(struct report_series *all, const struct report_head *head, const char *name)
{
    const uint64_t key = hash_without_numbers(name);
    struct series *series = map_get(&all->by_name, key);

    if (series) {
        widen(series, name);
        series->head.is_pattern |= head->is_pattern;
        series->head.incomplete |= head->incomplete;
        series->head.openings += head->openings;
        series->head.ranks = head->ranks > series->head.ranks ? head->ranks : series->head.ranks;
        return series;
    }
    series = calloc(1, sizeof *series + strlen(name) + 1);
    if (!series || !map_add(&all->by_name, key, series, NULL)) {
        free(series);
        return NULL;
    }
    series->head = *head;
    memcpy(series->name, name, strlen(name) + 1);
    return series;
}

bool report_series_add(struct report_series *all, const struct report_head *head, const char *file_name,
                       const struct report *report)
{
    struct series *series = enter(all, head, file_name);

    for (const struct report_node *node = report->first; series && node; node = node->next)
        if (!node->record.renamed_hash)
            report_records_add(&series->report, &node->record, node->path, LATER_OPENING);
    if (all->relay == 0)
        all->relay = report_relay_join();
    return series;
}

static void free_series(void *series)
{
    report_records_free(&((struct series *)series)->report);
    free(series);
}

void report_series_free(struct report_series *all)
{
    map_free(&all->by_name, free_series);
    *all = (struct report_series){0};
}

static void put(FILE *out, const void *item, size_t bytes, const char *text)
{
    fwrite(item, bytes, 1, out);
    fwrite(text, strlen(text) + 1, 1, out);
}

/* Copies out the next item, and gives the text that follows it; or NULL at the end. */
static const char *take(const char **at, const char *end, void *item, size_t bytes)
{
    const char *last =
        (size_t)(end - *at) > bytes ? memchr(*at + bytes, '\0', (size_t)(end - *at) - bytes) : NULL;
    if (!last)
        return NULL;

    const char *text = *at + bytes;
    memcpy(item, *at, bytes);
    *at = last + 1;
    return text;
}

static void hand_on(struct report_series *all)
{
    struct text_draft draft;

    if (!text_draft_open(&draft))
        return;
    for (size_t i = 0; i < all->by_name.capacity; i++) {
        struct series *series = all->by_name.slots[i].value;
        if (!series)
            continue;
        series->head.incomplete |= series->report.incomplete;
        put(draft.out, &(struct envelope){series->head, series->report.nodes.count, all->seconds},
            sizeof(struct envelope), series->name);
        for (const struct report_node *node = series->report.first; node; node = node->next)
            put(draft.out, &node->record, sizeof node->record, node->path);
    }
    if (text_draft_close(&draft) && report_relay_hand_on(all->relay, draft.text, draft.bytes))
        map_free(&all->by_name, free_series);
    free(draft.text);
}

static void take_over(struct report_series *all)
{
    struct envelope envelope;
    struct report_record record;
    size_t bytes = 0;
    char *left = report_relay_leave(all->relay, &bytes);

    for (const char *at = left, *name, *path;
         left && (name = take(&at, left + bytes, &envelope, sizeof envelope));) {
        struct series *series = enter(all, &envelope.head, name);
        all->seconds = envelope.process_seconds > all->seconds ? envelope.process_seconds : all->seconds;
        while (envelope.record_count-- > 0 && (path = take(&at, left + bytes, &record, sizeof record)))
            if (series)
                report_records_add(&series->report, &record, path, OTHER_PROCESS);
    }
    free(left);
}

/* In one write, so that other ranks' lines do not fall into it. */
static bool print_table(const struct report_series *all)
{
    struct report_summary *files = calloc(all->by_name.count, sizeof *files);
    struct text_draft draft = {0};
    size_t count = 0;
    bool done = files;

    for (size_t i = 0; done && i < all->by_name.capacity; i++) {
        const struct series *series = all->by_name.slots[i].value;
        if (series) {
            files[count] = (struct report_summary){series->name, .head = series->head};
            done = report_records_list(&series->report, &files[count++]);
        }
    }
    if ((done = done && text_draft_open(&draft))) {
        report_table(draft.out, files, count, all->seconds);
        if ((done = text_draft_close(&draft)))
            log_write(STDERR_FILENO, draft.text, draft.bytes);
    }
    while (count > 0)
        free(files[--count].rows);
    free(files);
    free(draft.text);
    return done;
}

void report_series_end(struct report_series *all)
{
    if (all->relay > 0) {
        hand_on(all);
        take_over(all);
    }
    if (all->by_name.count > 0 && !print_table(all))
        log_warning("no report: out of memory");
    report_series_free(all);
}
