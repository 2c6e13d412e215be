#include "filters/deflate/encoder/encoder.h"

#include "filters/deflate/encoder/choice.h"

#include <stdlib.h>

/* A smaller plane cannot pay for a code of its own. */
enum { MIN_PLANE_BYTES = 256 };

/* The longest element whose runs are looked for. */
enum { MAX_PERIOD = 1024 };

struct encoder {
    struct chooser chooser;
    struct blocks blocks;
    struct survey survey;
    struct region region;
    struct search search;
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
    return blocks_stored_bytes(in_bytes) + blocks_stored_bytes(0) + BITS_OVERRUN_BYTES;
}

/* Noise is copied, but for its long runs. */
static void store_noise(struct blocks *blocks, size_t end)
{
    while (blocks->end < end) {
        struct parse batch = blocks_next_batch(blocks, end);
        const size_t run = runs_find_long(&batch);

        blocks_add_stored(blocks, run);
        if (run < end) {
            batch = blocks_next_batch(blocks, end);
            runs_parse_one(&batch);
            blocks_add_fixed(blocks, &batch);
        }
    }
}

static void encode_region(struct encoder *encoder, const struct region *region)
{
    struct blocks *blocks = &encoder->blocks;
    struct choice choice = choice_make(&encoder->chooser, region);
    const size_t end = region->end, bytes_before = region->is_surveyed ? blocks_estimated_bytes(blocks) : 0;

    while (blocks->end < end) {
        const size_t step_end =
            end - blocks->end < 2 * NOISE_STEP_BYTES ? end : blocks->end + NOISE_STEP_BYTES;

        if (choice.parser.kind == PARSER_RUNS && survey_is_noise(region, blocks->in, blocks->end, step_end)) {
            store_noise(blocks, step_end);
        } else {
            struct parse batch = blocks_next_batch(blocks, end);

            parsers_run(&encoder->search, choice.parser, &batch);
            if (choice_confirm(&encoder->chooser, region, &choice, &batch))
                blocks_add(blocks, &batch);
        }
    }
    if (region->is_surveyed)
        choice_settle(&encoder->chooser, region, choice,
                      larger(blocks_estimated_bytes(blocks), bytes_before) - bytes_before);
}

/* A region is a plane, or an even part of a large one. The bytes that shuffle leaves over join the last. */
static void encode_planes(struct encoder *encoder, const struct codec_job *job)
{
    const size_t plane_count = job->in_bytes / job->plane_count < MIN_PLANE_BYTES ? 1 : job->plane_count;
    const size_t plane_bytes = job->in_bytes / plane_count;
    struct blocks *blocks = &encoder->blocks;
    struct region *region = &encoder->region;

    for (size_t begin = blocks->end; begin < blocks->in_bytes; begin = region->end) {
        const size_t planes = begin / plane_bytes + 1;
        const size_t end = smaller(planes < plane_count ? planes * plane_bytes : SIZE_MAX, blocks->in_bytes);

        survey_region(&encoder->survey, job->in, job->in_bytes, begin, end, region);

        /* A plane may well resemble the one before, but little of a long one can reach it. */
        encoder->search.begin =
            plane_bytes > 3 * WINDOW_BYTES ? smaller(planes - 1, plane_count - 1) * plane_bytes : 0;
        if (blocks->end < region->end)
            encode_region(encoder, region);
    }
}

static void start_part(struct blocks *blocks, const struct codec_job *job, const struct encoder_part *part)
{
    blocks_start(blocks, job->in, part->end, part->out, encoder_bound(part->end - part->begin));
    blocks_skip_to(blocks, part->begin, part->end == job->in_bytes);
}

static void encode_part(struct encoder *encoder, const struct codec_job *job, struct encoder_part *part)
{
    struct blocks *blocks = &encoder->blocks;
    const bool has_elements = job->plane_count < 2 && job->element_bytes - 1 < MAX_PERIOD;

    start_part(blocks, job, part);
    blocks->plane_bytes = job->in_bytes / job->plane_count;
    blocks->period = has_elements ? job->element_bytes : 1;
    blocks->deep_distance = job->parameter <= MAX_HASTY_LEVEL ? 8 : 4;

    const struct parse parse = blocks_next_batch(blocks, part->end);
    search_start(&encoder->search, &parse, job->parameter);

    /* The window before the part is surveyed only for the repeats that reach into it. */
    survey_start(&encoder->survey, blocks->period, job->parameter <= MAX_HASTY_LEVEL);
    if (part->begin > 0)
        survey_region(&encoder->survey, job->in, job->in_bytes,
                      part->begin - smaller(part->begin, WINDOW_BYTES), part->begin, &encoder->region);
    encode_planes(encoder, job);

    /* Many small blocks of noise can be longer than a copy, and an empty chunk has no block yet. */
    if (!blocks_finish(blocks) || job->in_bytes == 0 ||
        (size_t)(blocks->bits.next - part->out) > blocks_stored_bytes(part->end - part->begin)) {
        start_part(blocks, job, part);
        blocks_add_stored(blocks, part->end);
    }
    part->out_bytes = (size_t)(blocks->bits.next - part->out);
}

/*
 * Of the promised 3%. The rest is for the errors of the trials, and at the hasty levels for the far matches
 * of three bytes, of which zlib makes more than the reference does.
 */
static double allowance(const struct codec_job *job)
{
    if (job->deflate_mode == DEFLATE_SMALL)
        return 0;
    return job->parameter <= MAX_HASTY_LEVEL ? 0.012 : 0.02;
}

void encoder_run(struct encoder *encoder, const struct codec_job *job, struct encoder_part *parts,
                 size_t count)
{
    encoder->chooser = (struct chooser){&encoder->blocks, &encoder->search, job->parameter,
                                        job->plane_count > 1, .allowance = allowance(job)};
    for (size_t i = 0; i < count; i++)
        encode_part(encoder, job, &parts[i]);
}
