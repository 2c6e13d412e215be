/*
 * Writes that return once their data is copied to the queue. A write that one of these does not take, or not
 * all of, can be done again in the usual way, since to apply a piece twice does no harm.
 */
#ifndef AGGREGATION_DEFERRED_BACKGROUND_BACKGROUND_WRITE_H
#define AGGREGATION_DEFERRED_BACKGROUND_BACKGROUND_WRITE_H

#include "aggregation/request/request.h"
#include "support/numbers.h"

/* Filtering less than 64 KiB takes no longer than handing it over. A small BUFFER holds only small writes. */
static inline uint64_t background_write_least_bytes(const struct file *file)
{
    return smaller(64 * KIB, 1 + file->settings.buffer_bytes / KIB);
}

/* Local. Whether this rank could filter the dataset's chunks in the background. */
bool background_write_suits(const struct dataset *dataset);

/* Local. Takes this rank's pieces, if they hold whole chunks or have to follow others that do. */
bool background_write_alone(struct dataset *dataset, const char *path, struct request *request);

/*
 * Collective, where the dataset suits every rank, and the same result on all. The chunks go to their owners,
 * who take them. With writes `pending` the file's chunks are out of date, so each must be written whole.
 */
bool background_write_jointly(struct dataset *dataset, const char *path, struct request *request,
                              bool pending);

#endif
