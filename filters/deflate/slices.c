#include "filters/deflate/slices.h"

#include "filters/deflate/adler32.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

/* A part has to learn the window before it, and costs a trial and a few dozen bytes. */
enum { SLICE_BYTES = 512 * KIB, LEAST_PART_BYTES = 32 * KIB, MOST_PARTS = 16 };

struct slice {
    struct encoder_part parts[MOST_PARTS];
    uint32_t adlers[MOST_PARTS];
};

struct slicing {
    struct slicer *slicer;
    const struct codec_job *job;
    size_t count, part_count;
};

size_t slices_bound(size_t in_bytes)
{
    return encoder_bound(in_bytes) + in_bytes / LEAST_PART_BYTES * encoder_bound(0);
}

static bool encode_slice(void *context, size_t index, unsigned worker, struct failure *failure)
{
    const struct slicing *slicing = context;
    struct slice *slice = &slicing->slicer->slices[index];
    struct encoder **encoder = &slicing->slicer->encoders[worker];

    if (!*encoder && !(*encoder = encoder_create()))
        return OUT_OF_MEMORY(failure, "the deflate encoder");
    encoder_run(*encoder, slicing->job, slice->parts, slicing->part_count);
    for (size_t i = 0; i < slicing->part_count; i++)
        slice->adlers[i] =
            adler32_of(slicing->job->in + slice->parts[i].begin, slice->parts[i].end - slice->parts[i].begin);
    return true;
}

/* Where planes are too many or too short to be cut, a slice is one stretch of the input. */
static struct slicing plan(struct slicer *slicer, const struct codec_job *job)
{
    const size_t count = job->in_bytes < CODEC_SHARED_BYTES ? 1 : larger(job->in_bytes / SLICE_BYTES, 2);
    const bool by_plane = count > 1 && job->plane_count <= MOST_PARTS &&
                          job->in_bytes / job->plane_count / count >= LEAST_PART_BYTES;

    return (struct slicing){slicer, job, count, by_plane ? job->plane_count : 1};
}

/* The parts of the first plane come first, one in each slice. */
static void cut(const struct slicing *slicing)
{
    const struct codec_job *job = slicing->job;
    const size_t plane_bytes = job->in_bytes / slicing->part_count,
                 total = slicing->count * slicing->part_count;
    uint8_t *out = job->out;

    for (size_t i = 0, begin = 0; i < total; i++) {
        const size_t plane = i / slicing->count, index = i % slicing->count;
        const size_t end =
            i + 1 == total ? job->in_bytes : plane * plane_bytes + plane_bytes * (index + 1) / slicing->count;
        slicing->slicer->slices[index].parts[plane] = (struct encoder_part){begin, end, out, 0};
        out += encoder_bound(end - begin);
        begin = end;
    }
}

static size_t join(const struct slicing *slicing, uint32_t *adler)
{
    const struct slice *slices = slicing->slicer->slices;
    size_t bytes = 0;

    *adler = 1;
    for (size_t plane = 0; plane < slicing->part_count; plane++)
        for (const struct slice *slice = slices; slice < slices + slicing->count; slice++) {
            const struct encoder_part *part = &slice->parts[plane];
            memmove(slicing->job->out + bytes, part->out, part->out_bytes);
            bytes += part->out_bytes;
            *adler = adler32_join(*adler, slice->adlers[plane], part->end - part->begin);
        }
    return bytes;
}

bool slices_encode(struct slicer *slicer, struct codec_job *job, uint32_t *adler)
{
    struct slicing slicing = plan(slicer, job);

    if (slicer->slice_room < slicing.count) {
        free(slicer->slices);
        slicer->slices = failure_calloc(job->failure, slicing.count, sizeof *slicer->slices);
        slicer->slice_room = slicer->slices ? slicing.count : 0;
        if (!slicer->slices)
            return false;
    }
    cut(&slicing);
    if (!crew_run(slicing.count > 1 ? job->crew : (struct crew){0}, encode_slice, &slicing, slicing.count,
                  job->failure))
        return false;
    job->out_bytes = join(&slicing, adler);
    return true;
}

void slices_release(struct slicer *slicer)
{
    for (size_t i = 0; i < COUNT_OF(slicer->encoders); i++)
        free(slicer->encoders[i]);
    free(slicer->slices);
}
