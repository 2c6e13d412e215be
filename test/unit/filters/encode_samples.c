/* Writes each sample as its planes, and then as deflate data at four levels. Needs no library. */
#include "filters/deflate/encoder/encoder.h"
#include "filters/shuffle.h"
#include "test/unit/filters/samples.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 300007 };

static void emit(const void *data, size_t bytes)
{
    fwrite(&bytes, sizeof bytes, 1, stdout);
    fwrite(data, 1, bytes, stdout);
}

int main(void)
{
    static const size_t sizes[] = {4096, MOST_BYTES};
    static const unsigned levels[] = {1, 4, 6, 7};
    static uint8_t raw[MOST_BYTES], planes[MOST_BYTES], out[2 * MOST_BYTES];
    struct encoder *encoder = encoder_create();

    for (size_t i = 0; i < 2 * sample_count; i++) {
        const size_t bytes = sizes[i % 2], element_bytes = samples[i / 2].element_bytes;

        sample_fill(&samples[i / 2], 0, raw, bytes);
        shuffle_encode_portable(raw, out, bytes, element_bytes);
        shuffle_encode(raw, planes, bytes, element_bytes);
        if (memcmp(out, planes, bytes) != 0)
            return 1;
        shuffle_decode(planes, out, bytes, element_bytes);
        if (memcmp(out, raw, bytes) != 0)
            return 1;
        emit(planes, bytes);
        for (size_t level = 0; level < 4; level++) {
            const struct codec_job job = {.parameter = levels[level],
                                          .plane_count = i % 4 < 2 ? element_bytes : 1,
                                          .element_bytes = element_bytes,
                                          .in = planes,
                                          .in_bytes = bytes};
            struct encoder_part part = {.end = bytes, .out = out};

            encoder_run(encoder, &job, &part, 1);
            emit(out, part.out_bytes);
        }
    }
    free(encoder);
    return 0;
}
