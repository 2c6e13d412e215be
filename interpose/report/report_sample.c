#include "interpose/report/report_sample.h"

#include "interpose/report/report_summary.h"
#include "support/clock.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Two of deflate's windows. A shorter stretch would compress much worse than a large chunk does. */
#define STRETCH_BYTES (64 * KIB)

/* That of REPORT_SAMPLE_PIPELINE. */
enum { GZIP_LEVEL = 4 };

/* Sampling a write costs several times what HDF5 needs for one of this size. */
enum { TINY_WRITE_BYTES = 256 };

/* One part in `first_share` is sampled up to `first_bytes`, and one part in `share` besides. */
static const struct allowance {
    uint64_t first_share, first_bytes, share;
} for_unfiltered = {0, 4 * STRETCH_BYTES, 128}, for_tiny_writes = {10, 4 * STRETCH_BYTES, 128},
  for_unshuffled = {10, 8 * STRETCH_BYTES, 128}, for_timing = {16, 4 * STRETCH_BYTES, 256};

/* zlib is too slow to be timed for every dataset, so this is kept for the whole process. */
static struct {
    _Atomic uint64_t written_bytes, timed_bytes;
    _Atomic int64_t saved_nanoseconds;
} gzip;

static uint64_t bytes_left(const struct allowance *allowance, uint64_t written_bytes, uint64_t sampled_bytes)
{
    const uint64_t first_bytes = allowance->first_share ? written_bytes / allowance->first_share : UINT64_MAX;
    const uint64_t allowed_bytes =
        smaller(first_bytes, allowance->first_bytes) + written_bytes / allowance->share;

    return allowed_bytes - smaller(sampled_bytes, allowed_bytes);
}

static bool has_our_filter(const struct dataset *dataset, enum filter_id id)
{
    for (size_t i = 0; !dataset->refusal && !dataset->needs_hdf5_filters && i < dataset->pipeline.stage_count;
         i++)
        if (dataset->pipeline.stages[i].id == id)
            return true;
    return false;
}

static bool lacks_shuffle(const struct dataset *dataset)
{
    return !dataset->refusal && !dataset->needs_hdf5_filters && dataset->grid.element_bytes > 1 &&
           !has_our_filter(dataset, FILTER_SHUFFLE);
}

static uint64_t written_bytes(const struct report_entry *entry)
{
    return entry->tally.bytes_in + entry->forwarded_bytes;
}

static uint64_t bytes_to_time(const struct dataset *dataset)
{
    return has_our_filter(dataset, FILTER_DEFLATE)
               ? bytes_left(&for_timing, gzip.written_bytes, gzip.timed_bytes)
               : 0;
}

uint64_t report_sample_due(struct report_entry *entry, const struct dataset *dataset)
{
    const uint64_t written = written_bytes(entry), sampled = entry->estimate.sampled_bytes;
    const bool are_tiny = written < TINY_WRITE_BYTES * entry->forwarded_writes;

    if (has_our_filter(dataset, FILTER_DEFLATE)) {
        gzip.written_bytes += written - entry->estimate.gzip_bytes;
        entry->estimate.gzip_bytes = written;
    }
    if (dataset->filter_count == 0)
        return entry->storage.max_bytes >= REPORT_MIN_SAMPLED_BYTES && !entry->storage.is_variable &&
                       !dataset->is_virtual
                   ? bytes_left(are_tiny ? &for_tiny_writes : &for_unfiltered, written, sampled) /
                         STRETCH_BYTES
                   : 0;
    return larger(lacks_shuffle(dataset) ? bytes_left(&for_unshuffled, written, sampled) : 0,
                  bytes_to_time(dataset)) /
           STRETCH_BYTES;
}

struct encoding {
    double share; /* of the raw size; 0 if it failed */
    double seconds;
};

/* With the dataset's filters, or if it has none, with gzip. */
static struct encoding encode(const struct report_sample *sample, const struct dataset *dataset,
                              enum deflate_mode mode, bool adds_shuffle)
{
    struct pipeline pipeline = {.deflate_mode = mode, .element_bytes = sample->element_bytes};
    struct failure failure = {0};
    struct pipeline_state *codecs = engine_codecs(dataset->file->engine, 0, &failure);
    bool works =
        codecs &&
        (!adds_shuffle ||
         pipeline_append(&pipeline, FILTER_SHUFFLE, &(unsigned){(unsigned)sample->element_bytes}, 1)) &&
        (dataset->filter_count > 0 || pipeline_append(&pipeline, FILTER_DEFLATE, &(unsigned){GZIP_LEVEL}, 1));
    size_t bytes = 0;

    for (const struct filter *filter = dataset->filters;
         works && filter < dataset->filters + dataset->filter_count; filter++)
        works = pipeline_append(&pipeline, filter->id, filter->values, filter->value_count);
    void *stored = works ? malloc(pipeline_bound(&pipeline, sample->used_bytes)) : NULL;
    const double start = clock_cpu_seconds(CLOCK_THREAD_CPUTIME_ID);
    works = stored &&
            pipeline_encode(&pipeline, codecs, sample->bytes, sample->used_bytes, stored, &bytes, &failure);
    const double seconds = clock_cpu_seconds(CLOCK_THREAD_CPUTIME_ID) - start;
    free(stored);
    return (struct encoding){works ? (double)bytes / (double)sample->used_bytes : 0, seconds};
}

/* The stretch stands for one in `parts` of the bytes that no other does yet. */
static void weigh(struct report_sample *sample, struct report_entry *entry, const struct dataset *dataset,
                  uint64_t parts)
{
    struct report_estimate *estimate = &entry->estimate;
    const uint64_t raw_bytes =
        (written_bytes(entry) - smaller(estimate->raw_bytes, written_bytes(entry))) / parts;
    const enum deflate_mode mode = dataset->filter_count > 0 ? dataset->pipeline.deflate_mode : DEFLATE_FAST;
    const struct encoding present =
        dataset->filter_count > 0 ? encode(sample, dataset, mode, false) : (struct encoding){1, 0};
    const struct encoding proposed = dataset->filter_count == 0 || lacks_shuffle(dataset)
                                         ? encode(sample, dataset, mode, true)
                                         : (struct encoding){0};

    if (present.share > 0 && proposed.share > 0) {
        estimate->present_bytes += (double)raw_bytes * present.share;
        estimate->proposed_bytes += (double)raw_bytes * proposed.share;
    }
    if (bytes_to_time(dataset) >= sample->used_bytes) {
        const struct encoding zlib = encode(sample, dataset, DEFLATE_ZLIB, false);
        gzip.saved_nanoseconds +=
            present.share > 0 && zlib.share > 0 ? (int64_t)((zlib.seconds - present.seconds) * 1e9) : 0;
        gzip.timed_bytes += sample->used_bytes;
    }
    estimate->sampled_bytes += sample->used_bytes;
    estimate->raw_bytes += raw_bytes;
    sample->used_bytes = 0;
}

/* Each stretch comes from an equal part, at a place that moves on by the golden ratio: equator and pole
 * differ. */
static void take_stretches(struct report_sample *sample, struct report_entry *entry,
                           const struct dataset *dataset, struct request *request, uint64_t stretches)
{
    const size_t element_bytes = sample->element_bytes = request->conversion.file_bytes;
    const uint64_t limit_bytes =
        dataset->filter_count > 0 ? smaller(dataset->grid.chunk_bytes, STRETCH_BYTES) : STRETCH_BYTES;
    const size_t stretch_bytes = limit_bytes / element_bytes * element_bytes;
    const uint64_t parts =
        stretch_bytes
            ? larger(1, smaller(stretches * (STRETCH_BYTES / stretch_bytes), request->bytes / stretch_bytes))
            : 0;

    for (uint64_t part = 0; part < parts; part++) {
        const uint64_t part_elements = request->bytes / element_bytes / parts;
        const size_t elements = smaller(part_elements, (stretch_bytes - sample->used_bytes) / element_bytes);
        const uint64_t percent = (50 + entry->estimate.sampled_bytes / stretch_bytes * 62) % 101;
        const uint64_t first = part * part_elements + (part_elements - elements) * percent / 100;
        if (!request_read(request, first * element_bytes, sample->bytes + sample->used_bytes,
                          elements * element_bytes, &(struct failure){0}))
            return;
        sample->used_bytes += elements * element_bytes;
        if (sample->used_bytes == stretch_bytes)
            weigh(sample, entry, dataset, parts - part);
    }
}

void report_sample_take(struct report_sample *sample, struct report_entry *entry,
                        const struct dataset *dataset, const struct arguments *arguments, uint64_t stretches)
{
    struct request request;

    if (request_open_whole(&request, dataset, arguments, &(struct failure){0}) && request.bytes > 0 &&
        (sample->bytes || (sample->bytes = malloc(STRETCH_BYTES))))
        take_stretches(sample, entry, dataset, &request, stretches);
    request_close(&request);
}

/* What is left of a filtered dataset is shorter than its chunks, and would mislead. */
void report_sample_end(struct report_sample *sample, struct report_entry *entry,
                       const struct dataset *dataset)
{
    if (sample->used_bytes > 0 && dataset->filter_count == 0)
        weigh(sample, entry, dataset, 1);
    if (gzip.saved_nanoseconds > 0)
        entry->estimate.saved_seconds =
            quotient_or_0((double)gzip.saved_nanoseconds * 1e-9, (double)gzip.timed_bytes) *
            (double)entry->estimate.gzip_bytes;
    free(sample->bytes);
    *sample = (struct report_sample){0};
}
