/*
 * Values of settings, read as people type them: in any letter case and with spaces around words.
 * Each parser stores into the field named beside it and gives true, or leaves it and gives false.
 */
#ifndef SUPPORT_SETTINGS_VALUES_H
#define SUPPORT_SETTINGS_VALUES_H

#include <stdbool.h>

/* These complete "expected ...". */
#define VALUES_SWITCH "1, yes, on, true, 0, no, off or false"
#define VALUES_PIPELINE                                                                           \
    "none, or one of lz4, gzip[:0-9], zstd[:1-22], bitshuffle, blosc2, zfp, szip and a plugin's " \
    "NUMBER[:VALUE,...], joined by + to shuffle and fletcher32 if wanted"

bool values_blank(const char *text);

/* `word` is in lower case. */
bool values_is(const char *text, const char *word);

bool values_switch(const char *text, void *field);        /* bool */
bool values_count(const char *text, void *field);         /* uint64_t */
bool values_threshold(const char *text, void *field);     /* uint64_t */
bool values_size(const char *text, void *field);          /* uint64_t; K, KB and KiB are all 1,024 */
bool values_positive_size(const char *text, void *field); /* uint64_t */
bool values_time(const char *text, void *field);          /* uint64_t nanoseconds; seconds by default */
bool values_threads(const char *text, void *field);       /* unsigned */
bool values_owner(const char *text, void *field);         /* enum owner_policy */
bool values_deflate(const char *text, void *field);       /* enum deflate_mode */
bool values_compress(const char *text, void *field);      /* struct compress_request */
bool values_debug(const char *text, void *field);         /* unsigned */
bool values_log(const char *text, void *field);           /* char[SETTINGS_PATH_BYTES] */
bool values_report(const char *text, void *field);        /* struct report_request */
bool values_rules(const char *text, void *field);         /* char[SETTINGS_PATH_BYTES] */
bool values_chunk(const char *text, void *field);         /* struct chunk_request */
bool values_keep_bits(const char *text, void *field);     /* unsigned; 0 keeps all */

#endif
