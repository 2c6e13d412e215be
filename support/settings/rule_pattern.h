/* The files and datasets that a rule is for: DATASET or FILE:DATASET, with the wildcards of fnmatch(). */
#ifndef SUPPORT_SETTINGS_RULE_PATTERN_H
#define SUPPORT_SETTINGS_RULE_PATTERN_H

#include "support/memory.h"

struct rule_pattern {
    const char *file; /* NULL for any */
    const char *dataset;
    bool covers_contents; /* of a group or folder that it names */
};

/*
 * Changes `text`, which has no quotes. A pattern that would match nothing that its writer meant is refused,
 * since it might fail to spare a restart file.
 */
bool rule_pattern_parse(struct rule_pattern *pattern, char *text, struct arena *arena,
                        struct failure *failure);

bool rule_pattern_matches_file(const struct rule_pattern *pattern, const char *file_name);
bool rule_pattern_matches_dataset(const struct rule_pattern *pattern, const char *path);

bool rule_pattern_is_for_whole_files(const struct rule_pattern *pattern);

#endif
