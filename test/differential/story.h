/* What a sequence is doing, told when it is replayed, and its seed, told when it fails. */
#ifndef DIFFERENTIAL_STORY_H
#define DIFFERENTIAL_STORY_H

#include "common.h"

/* From here to story_end(), an exit, a crash or a hang prints "FAILED seed=N". */
void story_begin(uint64_t seed, bool aloud);
void story_end(void);

void story_tell(const char *format, ...) __attribute__((format(printf, 1, 2)));
void story_tell_sizes(const char *label, int count, const hsize_t *sizes);

/* Reports a wrong result and goes on; story_failures() counts the sequences that had one. */
void story_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
unsigned story_failures(void);

#endif
