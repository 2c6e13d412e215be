/* Lets the library link without aggregation/deferred.c and overlay.c, which override all of this. */
#include "aggregation/deferred.h"
#include "aggregation/overlay.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define WEAK __attribute__((weak))
#define ABSENT { return FAILURE(failure, "this build has no deferred writes"); }

WEAK bool deferred_start(struct file *file, bool wanted, struct failure *failure) { return !wanted || FAILURE(failure, "this build has no deferred writes"); }
WEAK void deferred_stop(struct file *file) {}
WEAK bool deferred_write(struct dataset *dataset, const char *path, const struct arguments *arguments, struct failure *failure) ABSENT
WEAK bool deferred_write_chunk(struct dataset *dataset, const char *path, const uint64_t *corner, uint32_t mask, const void *stored, size_t bytes, struct failure *failure) ABSENT
WEAK bool deferred_is_pending(struct file *file, uint64_t address, bool *pending, struct failure *failure) ABSENT
WEAK bool deferred_commit(struct file *file, hid_t location, const struct commit_listener *listener, struct failure *failure) ABSENT
WEAK bool overlay_read(struct dataset *dataset, const struct arguments *arguments, bool every_chunk, struct failure *failure) ABSENT
WEAK bool overlay_chunk(struct dataset *dataset, const uint64_t *corner, bool *pending, struct buffer *stored, size_t *bytes, uint32_t *mask, struct failure *failure) ABSENT
WEAK bool overlay_storage_size(struct dataset *dataset, uint64_t *bytes, struct failure *failure) ABSENT
