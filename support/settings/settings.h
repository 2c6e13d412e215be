/* The H5SLUICE_ environment variables: one table declares them, and this module reads them. */
#ifndef SUPPORT_SETTINGS_SETTINGS_H
#define SUPPORT_SETTINGS_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SETTINGS_PREFIX "H5SLUICE_"

enum { SETTINGS_PATH_BYTES = 4096, SETTINGS_MAX_THREADS = 256 };

#define LINK_THRESHOLD_AUTO UINT64_MAX

enum owner_policy { OWNER_BALANCED, OWNER_WRITER };
enum deflate_mode { DEFLATE_FAST, DEFLATE_SMALL, DEFLATE_ZLIB };
enum compress_codec { COMPRESS_NONE, COMPRESS_GZIP, COMPRESS_LZ4, COMPRESS_ZSTD, COMPRESS_PLUGIN };
enum { COMPRESS_MAX_VALUES = 16 };

/* The pipeline for datasets that asked for none. Its filters apply in the order of the fields. */
struct compress_request {
    bool shuffle;
    enum compress_codec codec;
    unsigned level;
    bool fletcher32;

    /* For COMPRESS_PLUGIN, in the place of `level`. */
    unsigned plugin;
    unsigned value_count;
    unsigned values[COMPRESS_MAX_VALUES];
};

/* Plain bytes, so that rank 0 can broadcast them. */
struct settings {
    bool disable;
    uint64_t min_bytes;
    uint64_t link_threshold;
    enum owner_policy owner;
    uint64_t buffer_bytes;
    uint64_t fragment_bytes;
    unsigned threads; /* 0 is auto */
    enum deflate_mode deflate;
    bool reserve;
    bool defer;
    bool serial;
    bool background;
    uint64_t journal_limit_bytes;
    uint64_t wait_nanoseconds;
    struct compress_request compress;
    uint64_t compress_min_bytes;
    bool reads;
    char rules_path[SETTINGS_PATH_BYTES]; /* empty is none */
    bool rules_compress, rules_defer;     /* no settings, but what the rules ask for some dataset of a file */
    bool quiet;
    unsigned debug;                     /* a bit for each enum log_category */
    char log_path[SETTINGS_PATH_BYTES]; /* empty is stderr */
    struct report_request {
        bool wanted;
        char path[SETTINGS_PATH_BYTES]; /* empty is a table on stderr */
    } report;
};

static inline bool settings_may_compress(const struct settings *settings)
{
    return settings->compress.codec != COMPRESS_NONE || settings->rules_compress;
}

struct setting {
    const char *name;          /* without the prefix */
    const char *default_value; /* as a user would type it */
    const char *accepted;      /* completes "expected ..." */
    const char *meaning;
    bool (*parse)(const char *text, void *field);
    size_t field_offset;
};

extern const struct setting settings_table[];
extern const size_t settings_count;

void settings_defaults(struct settings *settings);

/* Empty or blank text changes nothing. A bad value changes nothing and gives false. */
bool settings_assign(struct settings *settings, const struct setting *setting, const char *text);

/*
 * The defaults, overridden by the NAME=VALUE strings of `environment`. Each bad value and each unknown
 * name with our prefix is described to `complain`, which may be NULL, in one line without a newline.
 */
void settings_read(struct settings *settings, char *const *environment,
                   void (*complain)(const char *message, void *context), void *context);

#endif
