/*
 * One write to a serial file. Enough whole chunks that are new are filtered on the threads and stored at
 * once, and the rest of the write goes to HDF5. Fewer are left to HDF5, and encoded ahead. Which it is never
 * depends on the threads, so neither does the file.
 */
#ifndef AGGREGATION_SERIAL_SERIAL_WRITE_H
#define AGGREGATION_SERIAL_SERIAL_WRITE_H

#include "aggregation/request/request.h"
#include "aggregation/serial/gzip_filter.h"

/* Starts zeroed. Nothing in it is needed for the values to be right. */
struct serial_writes {
    struct encoded_ahead ahead;
    bool has_stored; /* some chunk, where HDF5 might only have cached it */
    unsigned misses; /* writes in a row that looked promising, and had no new whole chunk */
    unsigned skips;  /* of such writes, before the next is examined */

    /* Of a dataset that the program created as contiguous, and so without a cache. */
    bool was_contiguous;
    uint64_t cached_bytes, first_cached,
        last_cached; /* what HDF5 has been given, and the range of its chunks */
};

/* False if the write is surely HDF5's alone. Quick, and raises no HDF5 error. */
bool serial_write_is_promising(struct serial_writes *writes, const struct dataset *dataset,
                               const struct arguments *arguments);

/* False if HDF5 has yet to make all of it. Otherwise it is made, or has failed. */
bool serial_write(struct serial_writes *writes, struct dataset *dataset, const struct arguments *arguments,
                  struct failure *failure);

/*
 * For a write that goes to HDF5. True if it finishes chunks that would only stay in a cache that the program
 * never asked for, and the file has had its share of BUFFER. Then the second must follow the write.
 */
bool serial_write_finishes_chunks(struct serial_writes *writes, const struct dataset *dataset,
                                  const struct arguments *arguments);
void serial_write_evict_finished(struct serial_writes *writes, const struct dataset *dataset);

#endif
