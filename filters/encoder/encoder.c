#include "filters/encoder/encoder.h"

#include "filters/encoder/choice.h"
#include "filters/encoder/runs.h"

#include <stdlib.h>

enum {
    MIN_PLANE_BYTES = 256,       /* a smaller plane cannot pay for a code of its own */
    NOISE_STEP_BYTES = 16 * KIB, /* as long as zlib's blocks of noise */
};

/* How the regions of a chunk get their parser. */
enum method { METHOD_SURVEY, METHOD_HINDSIGHT, METHOD_THOROUGH };

struct encoder {
    enum method method;
    struct chooser chooser;
    struct blocks blocks;
    struct survey survey;
    struct parsers parsers;
};

struct encoder *encoder_create(void)
{
    struct encoder *encoder = malloc(sizeof *encoder);
    if (encoder)
        blocks_init(&encoder->blocks);
    return encoder;
}

size_t encoder_bound(size_t in_bytes)
{
    return blocks_stored_bytes(in_bytes) + BITS_OVERRUN_BYTES;
}

static void start_parser(struct encoder *encoder, struct choice choice)
{
    struct parse batch = blocks_next_batch(&encoder->blocks, encoder->blocks.in_bytes, choice.run_style);
    parsers_start(&encoder->parsers, choice.parser, &batch, 0);
}

/* Noise is copied, but for its long runs. */
static void store_noise(struct encoder *encoder, size_t end, struct run_style run_style)
{
    struct blocks *blocks = &encoder->blocks;
    size_t begin = blocks->end, out_bytes = 0;

    while (blocks->end < end) {
        size_t run = runs_find_long(blocks->in, blocks->end, end);

        out_bytes += run - blocks->end;
        blocks_add_stored(blocks, run);
        if (run < end) {
            struct parse batch = blocks_next_batch(blocks, end, run_style);
            runs_parse_one(&batch);
            blocks_add_fixed(blocks, &batch);
        }
    }
    choice_note_stored(&encoder->chooser, end - begin, out_bytes);
}

static void encode_with(struct encoder *encoder, struct choice choice, size_t end)
{
    struct blocks *blocks = &encoder->blocks;

    start_parser(encoder, choice);
    while (blocks->end < end) {
        size_t step_end = end - blocks->end < 2 * NOISE_STEP_BYTES ? end : blocks->end + NOISE_STEP_BYTES;

        if (choice.parser == PARSER_RUNS &&
            survey_is_noise(&encoder->survey, blocks->in, blocks->end, step_end)) {
            store_noise(encoder, step_end, choice.run_style);
        } else {
            struct parse batch = blocks_next_batch(blocks, end, choice.run_style);
            struct histogram histogram;

            parsers_run(&encoder->parsers, choice.parser, &batch, &histogram);
            blocks_add(blocks, &batch, &histogram);
        }
    }
}

/* A small plane is parsed greedily, and judged by the result. After one that fails, the lazy parser goes on.
 */
static void encode_in_hindsight(struct encoder *encoder, size_t end)
{
    struct parse batch = blocks_next_batch(&encoder->blocks, end, choice_run_style(encoder->parsers.level));
    struct histogram histogram;

    parsers_run(&encoder->parsers, PARSER_GREEDY_3, &batch, &histogram);
    if (choice_keep_greedy(&encoder->chooser, &histogram))
        blocks_add(&encoder->blocks, &batch, &histogram);
    else
        encoder->method = METHOD_THOROUGH;
}

/* A region is a plane, or an even part of a large one. */
static void encode_plane(struct encoder *encoder, size_t end)
{
    struct blocks *blocks = &encoder->blocks;

    while (blocks->end < end) {
        if (encoder->method == METHOD_SURVEY) {
            size_t region_end =
                survey_region(&encoder->survey, blocks->in, blocks->in_bytes, blocks->end, end);
            encode_with(encoder, choice_make(&encoder->chooser), region_end);
        } else if (encoder->method == METHOD_HINDSIGHT) {
            encode_in_hindsight(encoder, end);
        } else {
            encode_with(encoder, (struct choice){.parser = PARSER_LAZY}, end);
        }
    }
}

static void start_method(struct encoder *encoder, size_t plane_bytes, bool thorough)
{
    encoder->chooser = (struct chooser){
        .blocks = &encoder->blocks, .parsers = &encoder->parsers, .survey = &encoder->survey};
    if (thorough || plane_bytes < MIN_PLANE_BYTES) {
        encoder->method = METHOD_THOROUGH;
    } else if (plane_bytes < MIN_REGION_BYTES) {
        encoder->method = METHOD_HINDSIGHT;
        start_parser(encoder, (struct choice){.parser = PARSER_GREEDY_3});
    } else {
        encoder->method = METHOD_SURVEY;
        survey_start(&encoder->survey, encoder->parsers.level <= MAX_HASTY_LEVEL);
    }
}

size_t encoder_run(struct encoder *encoder, const struct codec_job *job, bool thorough)
{
    struct blocks *blocks = &encoder->blocks;
    size_t plane_count = job->in_bytes / job->plane_count < MIN_PLANE_BYTES ? 1 : job->plane_count;
    size_t plane_bytes = job->in_bytes / plane_count;

    blocks_start(blocks, job->in, job->in_bytes, job->out, job->room_bytes);
    parsers_reset(&encoder->parsers, job->parameter);
    start_method(encoder, plane_bytes, thorough);

    /* The bytes that shuffle leaves over join the last plane. */
    for (size_t plane = 1; plane <= plane_count; plane++)
        encode_plane(encoder, plane < plane_count ? plane * plane_bytes : job->in_bytes);

    /* Many small blocks of noise can pass the bound, and an empty chunk has no block yet. */
    if (!blocks_finish(blocks) || job->in_bytes == 0) {
        blocks_start(blocks, job->in, job->in_bytes, job->out, job->room_bytes);
        blocks_add_stored(blocks, job->in_bytes);
    }
    return (size_t)(blocks->bits.next - job->out);
}
