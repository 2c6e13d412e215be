/* From stretches of what is written, estimates what a better pipeline would save, and what our gzip has
 * saved. */
#ifndef INTERPOSE_REPORT_REPORT_SAMPLE_H
#define INTERPOSE_REPORT_REPORT_SAMPLE_H

#include "aggregation/request/request.h"
#include "interpose/report/report.h"

/* Starts zeroed. */
struct report_sample {
    unsigned char *bytes; /* small writes wait here until they make a stretch */
    size_t used_bytes;
    size_t element_bytes;
};

/* After `entry` has counted a write: how many stretches to take from it. Quick, and calls no HDF5. */
uint64_t report_sample_due(struct report_entry *entry, const struct dataset *dataset);

/* Nothing that fails is told. */
void report_sample_take(struct report_sample *sample, struct report_entry *entry,
                        const struct dataset *dataset, const struct arguments *arguments, uint64_t stretches);

/* Calls no HDF5. */
void report_sample_end(struct report_sample *sample, struct report_entry *entry,
                       const struct dataset *dataset);

#endif
