/* What a file's rules say of each dataset. */
#ifndef AGGREGATION_ENGINE_RULING_H
#define AGGREGATION_ENGINE_RULING_H

#include "filters/pipeline.h"
#include "filters/rounding.h"
#include "support/map.h"
#include "support/settings/rules.h"

struct ruling {
    struct dataset_settings settings;
    struct rounding rounding;     /* see rounding_marks.h */
    struct changed_range changed; /* on this rank */
    uint64_t identity;            /* see ruling_is_current() */

    /* These are set only if the dataset was created in this opening. */
    bool is_new;
    bool has_other_chunks, has_other_filters; /* than the program chose */
    bool knows_own_pipeline;                  /* we have codecs for all that the program chose */
    size_t own_filter_count;
    struct pipeline own_pipeline;
};

struct file_rules {
    struct rules rules; /* those whose pattern matches the file */
    struct dataset_settings base;
    struct map rulings; /* by address */
    uint64_t deletions; /* so far */
};

/* `path` is empty for a dataset whose name is unknown. That is never rounded, since a rule may spare it. */
struct dataset_settings ruling_settings_for(const struct file_rules *rules, const char *path);

/* Makes the ruling of the dataset at `address`, in the place of any before; or gives NULL. */
struct ruling *ruling_make(struct file_rules *rules, uint64_t address, const char *path,
                           struct failure *failure);

/* False if the ruling was made for another path, or before a deletion, and so perhaps for another dataset. */
bool ruling_is_current(const struct file_rules *rules, const struct ruling *ruling, const char *path);

/* False if all datasets are ruled alike. */
bool ruling_depends_on_path(const struct file_rules *rules);

/* Takes NULL too. */
void ruling_free_all(struct file_rules *rules);

#endif
