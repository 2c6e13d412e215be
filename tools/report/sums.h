/* Adds reports up: for each group, for each reason that gained it nothing, and for each line of advice. */
#ifndef TOOLS_REPORT_SUMS_H
#define TOOLS_REPORT_SUMS_H

#include "support/map.h"
#include "tools/report/documents.h"

enum grouping { BY_PROGRAM, BY_USER, BY_JOB, BY_FILE, GROUPINGS };
extern const char *const sums_grouping_names[GROUPINGS];

struct figures {
    uint64_t openings;
    uint64_t bytes_in, bytes_out, forwarded_bytes, avoidable_bytes, bytes_read;
    double call_seconds, cpu_seconds, saved_seconds;
};

/* Each kind of item uses the fields that it needs. Texts are as the reports have them, and never NULL. */
struct item {
    char *group;
    char *kind;    /* the word for the reason or the advice */
    char *text;    /* its sentence; of advice, for the dataset that would gain most */
    char *example; /* that dataset */
    char *rule, *settings;
    struct figures figures;
    uint64_t processes, datasets;
    double gain, largest_gain,
        gain_of_kind; /* in all datasets; in one; and with the group's others of its kind */
};

/* Starts zeroed but for `by`. The maps hold items. */
struct sums {
    enum grouping by;
    struct figures total;
    uint64_t reports, last_unix_us, longest_process_us;
    struct map groups, no_gains;
    struct map space_advice, time_advice; /* gains in bytes; and at most so many seconds */
};

void sums_add(struct sums *sums, json_object *document);

/* The items, the most important first, and then NULL; for free(). Advice of one group and kind is together.
 */
struct item **sums_sorted(const struct map *items);

bool sums_same_kind(const struct item *a, const struct item *b);

#endif
