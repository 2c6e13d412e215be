#include "aggregation/geometry/convertor.h"

#include "support/log.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <string.h>

void convertor_seek(struct convertor *convertor, uint64_t position)
{
    TRACE(LOG_POSITION, "from=%" PRIu64 " to=%" PRIu64 " into_element=%" PRIu64, convertor->position,
          position, position % convertor->element_bytes);
    convertor->position = position;
}

struct span convertor_next(struct convertor *convertor, uint64_t limit)
{
    const size_t element_bytes = convertor->element_bytes;
    const uint64_t split_bytes = convertor->position % element_bytes;
    struct span span = layout_span(convertor->layout, convertor->position / element_bytes, &convertor->hint);

    span.offset = (convertor->origin + span.offset) * element_bytes + split_bytes;
    span.length = span.length * element_bytes - split_bytes;
    span.stride *= element_bytes;
    if (split_bytes > 0 || span.length >= limit) {
        span.length = smaller(span.length, limit);
        span.count = 1;
    } else if (span.count * span.length > limit) {
        span.count = limit / span.length;
    }
    convertor->position += span.count * span.length;
    return span;
}

static inline void copy_runs(unsigned char *to, size_t to_stride, const unsigned char *from,
                             size_t from_stride, size_t length, size_t count)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, length);
}

static void copy_span(unsigned char *to, size_t to_stride, const unsigned char *from, size_t from_stride,
                      struct span span)
{
    TRACE(LOG_COPY, "offset=%" PRIu64 " run_bytes=%" PRIu64 " runs=%" PRIu64 " stride_bytes=%" PRIu64,
          span.offset, span.length, span.count, span.stride);

    /* With a constant length, the copy of a lone float or double is one move and not a call. */
    if (span.length == sizeof(float))
        copy_runs(to, to_stride, from, from_stride, sizeof(float), span.count);
    else if (span.length == sizeof(double))
        copy_runs(to, to_stride, from, from_stride, sizeof(double), span.count);
    else
        copy_runs(to, to_stride, from, from_stride, span.length, span.count);
}

static void merge_span(unsigned char *array, const unsigned char *stream, struct span span,
                       const uint8_t *kept, size_t element_bytes)
{
    for (size_t run = 0; run < span.count; run++) {
        unsigned char *to = array + span.offset + run * span.stride;
        size_t in_element = span.offset % element_bytes;
        for (size_t i = 0; i < span.length; i++, stream++) {
            if (!kept[in_element])
                to[i] = *stream;
            if (++in_element == element_bytes)
                in_element = 0;
        }
    }
}

void convertor_pack(struct convertor *convertor, const void *array, void *stream, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        struct span span = convertor_next(convertor, bytes - done);
        copy_span((unsigned char *)stream + done, span.length, (const unsigned char *)array + span.offset,
                  span.stride, span);
        done += span.count * span.length;
    }
}

void convertor_unpack(struct convertor *convertor, void *array, const void *stream, size_t bytes,
                      const uint8_t *kept)
{
    for (size_t done = 0; done < bytes;) {
        struct span span = convertor_next(convertor, bytes - done);
        const unsigned char *from = (const unsigned char *)stream + done;
        if (kept)
            merge_span(array, from, span, kept, convertor->element_bytes);
        else
            copy_span((unsigned char *)array + span.offset, span.stride, from, span.length, span);
        done += span.count * span.length;
    }
}
