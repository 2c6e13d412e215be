/* What a sequence is doing, told when it is replayed, and its seed, told when it fails. */
#ifndef DIFFERENTIAL_STORY_H
#define DIFFERENTIAL_STORY_H

#include "common.h"

/*
 * From here to story_end(), an exit, a crash or a hang prints "FAILED seed=N". In a replay a crash or a hang
 * also prints the stack, and the steps are told by the ranks that pass `aloud`.
 */
void story_begin(uint64_t seed, bool replay, bool aloud);
void story_end(void);

/* Tells that the sequence is not hanging. */
void story_go_on(void);

void story_tell(const char *format, ...) __attribute__((format(printf, 1, 2)));
void story_tell_sizes(const char *label, int count, const hsize_t *sizes);

/* Reports a wrong result and goes on; story_failures() counts the sequences that had one. */
void story_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
unsigned story_failures(void);

#endif
