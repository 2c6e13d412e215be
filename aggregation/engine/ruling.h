/*
 * What a file's rules say of one dataset. It is settled when the dataset is first met and holds until the
 * file closes, since a second name must not lead to another route.
 */
#ifndef AGGREGATION_ENGINE_RULING_H
#define AGGREGATION_ENGINE_RULING_H

#include "filters/rounding.h"
#include "support/map.h"
#include "support/settings/rules.h"

struct ruling {
    struct dataset_settings settings;
    struct rounding rounding; /* see rounding_marks.h */
    bool is_recast;    /* it was created in this opening, with other chunks or filters than the program's */
    bool has_our_mark; /* likewise, and the program does not know of the attribute */
    bool has_been_rounded;
};

struct file_rules {
    struct rules rules; /* those whose pattern matches the file */
    struct dataset_settings base;
    struct map rulings; /* by address */
};

/* `path` is empty for a dataset whose name is unknown. That is never rounded, since a rule may spare it. */
struct dataset_settings ruling_settings_for(const struct file_rules *rules, const char *path);

/* Makes the ruling of the dataset at `address`, in the place of any before; or gives NULL. */
struct ruling *ruling_make(struct file_rules *rules, uint64_t address, const char *path,
                           struct failure *failure);

/* Takes NULL too. */
void ruling_free_all(struct file_rules *rules);

#endif
