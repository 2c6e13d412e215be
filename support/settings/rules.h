/* A rules file: settings for particular files and datasets. docs/rules.md gives its format. */
#ifndef SUPPORT_SETTINGS_RULES_H
#define SUPPORT_SETTINGS_RULES_H

#include "support/settings/rule_pattern.h"
#include "support/settings/settings.h"

enum { RULES_MAX_BYTES = 64 * 1024, RULES_MAX_DIMENSIONS = 32, RULES_MAX_MISSING = 8 };

enum rule_key {
    RULE_DISABLE,
    RULE_COMPRESS,
    RULE_DEFLATE,
    RULE_DEFER,
    RULE_CHUNK,
    RULE_KEEP_BITS,
    RULE_MISSING,
    RULE_KEYS
};

/* A size, a shape, or with both 0, neither. */
struct chunk_request {
    uint64_t bytes;
    unsigned dimensions;
    uint64_t shape[RULES_MAX_DIMENSIONS];
};

/* Finite values that rounding leaves exact. In a dataset of floats each stands for the nearest float. */
struct missing_values {
    unsigned count;
    double values[RULES_MAX_MISSING];
};

struct dataset_settings {
    bool is_ruled[RULE_KEYS]; /* the value comes from a rule */
    bool disable;
    struct compress_request compress;
    enum deflate_mode deflate;
    bool defer;
    struct chunk_request chunk;
    unsigned keep_bits;
    struct missing_values missing;
};

struct rule {
    unsigned line;
    const char *text; /* without its comment */
    struct rule_pattern pattern;
    struct dataset_settings values;
};

/* Starts zeroed. */
struct rules {
    struct rule *items;
    size_t count, capacity;
    struct arena arena;
};

/* The file's bytes, for free(); or NULL. */
char *rules_load(const char *path, size_t *bytes, struct failure *failure);

/* After an error there are no rules, and the cause names the line. */
bool rules_parse(struct rules *rules, const char *text, size_t bytes, struct failure *failure);
void rules_free(struct rules *rules);

bool rules_match_dataset(const struct rule *rule, const char *path);

/* What the environment gives every dataset. */
struct dataset_settings rules_base(const struct settings *settings);

/* Replaces the values that the rule has. */
void rules_apply(const struct rule *rule, struct dataset_settings *settings);

#endif
