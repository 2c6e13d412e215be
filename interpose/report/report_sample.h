/* Estimates what compression would save on a dataset that has none, from stretches of what is written. */
#ifndef INTERPOSE_REPORT_REPORT_SAMPLE_H
#define INTERPOSE_REPORT_REPORT_SAMPLE_H

#include "aggregation/request/request.h"
#include "interpose/report/report.h"

/* Small writes wait here until they make a stretch. It starts zeroed. */
struct report_sample {
    unsigned char *bytes;
    size_t used_bytes;
    size_t element_bytes;
};

/* For a write from request_open_whole(), which `entry` has already counted. Nothing that fails is told. */
void report_sample_take(struct report_sample *sample, struct report_entry *entry, struct engine *engine,
                        struct request *request);

void report_sample_end(struct report_sample *sample, struct report_entry *entry, struct engine *engine);

#endif
