#include "interpose/report/report_sample.h"

#include "support/numbers.h"

#include <stdlib.h>

/* Two of deflate's windows. A shorter stretch would compress much worse than a chunk does. */
#define STRETCH_BYTES (64 * KIB)

/* A rank samples this much of each dataset, and then one part in SHARE. */
#define FIRST_BYTES (4 * STRETCH_BYTES)
enum { SHARE = 128 };

/* That of REPORT_SAMPLE_PIPELINE. */
enum { GZIP_LEVEL = 4 };

/* The stretch stands for `raw_bytes` of what was written. */
static void weigh(struct report_sample *sample, struct report_estimate *estimate, struct engine *engine,
                  uint64_t raw_bytes)
{
    struct pipeline pipeline = {.deflate_mode = DEFLATE_FAST, .element_bytes = sample->element_bytes};
    struct failure failure = {0};
    struct pipeline_state *codecs = engine_codecs(engine, 0, &failure);
    const bool can_run =
        codecs &&
        pipeline_append(&pipeline, FILTER_SHUFFLE, &(unsigned){(unsigned)sample->element_bytes}, 1) &&
        pipeline_append(&pipeline, FILTER_DEFLATE, &(unsigned){GZIP_LEVEL}, 1);
    void *stored = can_run ? malloc(pipeline_bound(&pipeline, sample->used_bytes)) : NULL;
    size_t bytes;

    if (stored &&
        pipeline_encode(&pipeline, codecs, sample->bytes, sample->used_bytes, stored, &bytes, &failure)) {
        estimate->sampled_bytes += sample->used_bytes;
        estimate->raw_bytes += raw_bytes;
        estimate->present_bytes += (double)raw_bytes;
        estimate->proposed_bytes += (double)raw_bytes * (double)bytes / (double)sample->used_bytes;
    }
    free(stored);
    sample->used_bytes = 0;
}

static uint64_t unrepresented_bytes(const struct report_entry *entry)
{
    return entry->forwarded_bytes - smaller(entry->estimate.raw_bytes, entry->forwarded_bytes);
}

void report_sample_take(struct report_sample *sample, struct report_entry *entry, struct engine *engine,
                        struct request *request)
{
    const size_t element_bytes = request->conversion.file_bytes;
    const size_t stretch_bytes = STRETCH_BYTES / element_bytes * element_bytes;
    const uint64_t allowed_bytes = FIRST_BYTES + entry->forwarded_bytes / SHARE;
    const uint64_t due =
        (allowed_bytes - smaller(entry->estimate.sampled_bytes, allowed_bytes)) / STRETCH_BYTES;

    if (due == 0 || stretch_bytes == 0 || (!sample->bytes && !(sample->bytes = malloc(STRETCH_BYTES))))
        return;
    sample->element_bytes = element_bytes;

    /* Each stretch comes from the middle of an equal part. */
    const uint64_t parts = larger(1, smaller(due, request->bytes / stretch_bytes));
    const uint64_t part_elements = request->bytes / element_bytes / parts;
    for (uint64_t part = 0; part < parts; part++) {
        const size_t elements = smaller(part_elements, (stretch_bytes - sample->used_bytes) / element_bytes);
        const uint64_t first = part * part_elements + (part_elements - elements) / 2;
        if (!request_read(request, first * element_bytes, sample->bytes + sample->used_bytes,
                          elements * element_bytes, &(struct failure){0}))
            return;
        sample->used_bytes += elements * element_bytes;
        if (sample->used_bytes == stretch_bytes)
            weigh(sample, &entry->estimate, engine, unrepresented_bytes(entry) / (parts - part));
    }
}

void report_sample_end(struct report_sample *sample, struct report_entry *entry, struct engine *engine)
{
    if (sample->used_bytes > 0)
        weigh(sample, &entry->estimate, engine, unrepresented_bytes(entry));
    free(sample->bytes);
    *sample = (struct report_sample){0};
}
