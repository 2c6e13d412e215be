#include "filters/deflate/slices.h"

#include "filters/deflate/adler32.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Parts are this long or up to twice as long, so that learning the window before each costs little. */
enum { LONG_PART_BYTES = ENCODER_MAX_PART_BYTES / 2 };

/* A chunk with shorter planes is cut in two, down to parts of this size. */
enum { LEAST_PART_BYTES = 32 * KIB };

/* More than the bounds of two parts exceed the bound of their sum. */
enum { PART_SLACK_BYTES = 32 };

/* A part costs some dozens of bytes more, which in a chunk that shrinks this much would be a per cent. */
enum { MOST_RATIO = 64 };

struct slicing {
    struct encoder **encoders;
    const struct codec_job *job;
    bool thorough;
    size_t count;
    struct slice {
        struct encoder_part parts[ENCODER_MAX_PARTS];
        uint32_t adlers[ENCODER_MAX_PARTS];
    } * slices;
};

size_t slices_extra_bytes(size_t in_bytes)
{
    return in_bytes < CODEC_SHARED_BYTES ? 0 : in_bytes / LEAST_PART_BYTES * PART_SLACK_BYTES;
}

static bool encode_slice(void *context, size_t index, unsigned worker, struct failure *failure)
{
    const struct slicing *slicing = context;
    struct slice *slice = &slicing->slices[index];
    struct encoder **encoder = &slicing->encoders[worker];

    if (!*encoder && !(*encoder = encoder_create()))
        return OUT_OF_MEMORY(failure, "the deflate encoder");
    encoder_run_parts(*encoder, slicing->job, slicing->thorough, slice->parts, slicing->job->plane_count);
    for (size_t i = 0; i < slicing->job->plane_count; i++)
        slice->adlers[i] =
            adler32_of(slicing->job->in + slice->parts[i].begin, slice->parts[i].end - slice->parts[i].begin);
    return true;
}

/* The parts of the first plane come first, one in each slice. */
static void cut(const struct slicing *slicing)
{
    const struct codec_job *job = slicing->job;
    const size_t plane_bytes = job->in_bytes / job->plane_count, total = slicing->count * job->plane_count;
    uint8_t *out = job->out;

    for (size_t i = 0, begin = 0; i < total; i++) {
        const size_t plane = i / slicing->count, index = i % slicing->count;
        const size_t end =
            i + 1 == total ? job->in_bytes : plane * plane_bytes + plane_bytes * (index + 1) / slicing->count;
        slicing->slices[index].parts[plane] = (struct encoder_part){begin, end, out, 0};
        out += encoder_part_bound(end - begin);
        begin = end;
    }
}

static size_t join(const struct slicing *slicing, uint32_t *adler)
{
    size_t bytes = 0;

    *adler = adler32_of(slicing->job->in, 0);
    for (size_t plane = 0; plane < slicing->job->plane_count; plane++)
        for (const struct slice *slice = slicing->slices; slice < slicing->slices + slicing->count; slice++) {
            const struct encoder_part *part = &slice->parts[plane];
            memmove(slicing->job->out + bytes, part->out, part->out_bytes);
            bytes += part->out_bytes;
            *adler = adler32_join(*adler, slice->adlers[plane], part->end - part->begin);
        }
    return bytes;
}

size_t slices_encode(struct encoder **encoders, const struct codec_job *job, bool thorough, uint32_t *adler)
{
    const size_t plane_bytes = job->in_bytes / job->plane_count;
    struct slicing slicing = {encoders, job, thorough, larger(plane_bytes / LONG_PART_BYTES, 2), NULL};
    size_t bytes = 0;

    if (job->in_bytes < CODEC_SHARED_BYTES || job->plane_count > ENCODER_MAX_PARTS ||
        plane_bytes < 2 * LEAST_PART_BYTES ||
        !(slicing.slices = calloc(slicing.count, sizeof *slicing.slices)))
        return 0;
    cut(&slicing);
    if (crew_run(job->crew, encode_slice, &slicing, slicing.count, &(struct failure){0}))
        bytes = join(&slicing, adler);
    free(slicing.slices);
    return bytes < job->in_bytes / MOST_RATIO ? 0 : bytes;
}
