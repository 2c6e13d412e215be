#include "filters/deflate/encoder/encoder.h"

#include "filters/deflate/encoder/choice.h"
#include "filters/deflate/encoder/runs.h"

#include <stdlib.h>

/* A smaller plane cannot pay for a code of its own. */
enum { MIN_PLANE_BYTES = 256 };

/* How the regions of a chunk get their parser. */
enum method { METHOD_SURVEY, METHOD_HINDSIGHT, METHOD_THOROUGH };

struct encoder {
    enum method method;
    size_t plane_count, plane_bytes;
    bool greedy_is_ready, has_skipped; /* in hindsight: it has tables, and they lack a plane */
    struct chooser chooser;
    struct blocks blocks;
    struct survey survey;
    struct region regions[MAX_PLANNED_REGIONS];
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

    while (blocks->end < end) {
        size_t run = runs_find_long(blocks->in, blocks->end, end);

        blocks_add_stored(blocks, run);
        if (run < end) {
            struct parse batch = blocks_next_batch(blocks, end, run_style);
            runs_parse_one(&batch);
            blocks_add_fixed(blocks, &batch);
        }
    }
}

/* Only the runs parser needs the region. */
static void encode_with(struct encoder *encoder, struct choice choice, const struct region *region,
                        size_t end)
{
    struct blocks *blocks = &encoder->blocks;

    if (blocks->end < end)
        start_parser(encoder, choice);
    while (blocks->end < end) {
        size_t step_end = end - blocks->end < 2 * NOISE_STEP_BYTES ? end : blocks->end + NOISE_STEP_BYTES;

        if (choice.parser == PARSER_RUNS && survey_is_noise(region, blocks->in, blocks->end, step_end)) {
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
    struct blocks *blocks = &encoder->blocks;
    struct parse batch = blocks_next_batch(blocks, end, choice_run_style(encoder->parsers.level));
    const struct findings *found = &encoder->regions->total;
    struct histogram histogram;

    survey_region(&encoder->survey, blocks->in, blocks->in_bytes, blocks->end, end, encoder->regions);
    /* Unshuffled numbers repeat in pieces that are too short for the survey's anchors. */
    const enum parser parser =
        encoder->plane_count > 1 ? choice_for_small_plane(&encoder->chooser, found) : PARSER_GREEDY_3;
    if (parser == PARSER_GREEDY_3 &&
        (!encoder->greedy_is_ready || (encoder->has_skipped && found->copied_bytes))) {
        parsers_start(&encoder->parsers, parser, &batch, found->copied_bytes ? 0 : blocks->end);
        encoder->greedy_is_ready = true;
    }
    encoder->has_skipped |= parser == PARSER_RUNS;
    parsers_run(&encoder->parsers, parser, &batch, &histogram);
    if (parser == PARSER_RUNS || choice_keep_greedy(&encoder->chooser, &histogram))
        blocks_add(blocks, &batch, &histogram);
    else
        encoder->method = METHOD_THOROUGH;
}

/* The bytes that shuffle leaves over join the last plane. */
static size_t plane_end(const struct encoder *encoder, size_t position)
{
    size_t planes = position / encoder->plane_bytes + 1;
    return planes < encoder->plane_count ? planes * encoder->plane_bytes : encoder->blocks.in_bytes;
}

static void encode_region(struct encoder *encoder, const struct region *region,
                          const struct schedule *schedule)
{
    encode_with(encoder, schedule->head, region, schedule->cut);
    encode_with(encoder, schedule->tail, region, region->end);
}

/* A region is a plane, or an even part of a large one. Gives the end of those that were planned together. */
static size_t encode_regions(struct encoder *encoder, size_t begin)
{
    struct blocks *blocks = &encoder->blocks;
    struct schedule schedules[MAX_PLANNED_REGIONS];
    size_t count = 0, max_count = encoder->plane_bytes < MIN_PLANNED_BYTES ? 1 : MAX_PLANNED_REGIONS;

    for (; count < max_count && begin < blocks->in_bytes; begin = encoder->regions[count++].end)
        survey_region(&encoder->survey, blocks->in, blocks->in_bytes, begin, plane_end(encoder, begin),
                      &encoder->regions[count]);
    choice_make(&encoder->chooser, encoder->regions, count, schedules);
    for (size_t i = 0; i < count; i++)
        encode_region(encoder, &encoder->regions[i], &schedules[i]);
    return begin;
}

static void encode_planes(struct encoder *encoder)
{
    struct blocks *blocks = &encoder->blocks;

    for (size_t begin = 0; begin < blocks->in_bytes;) {
        size_t end = plane_end(encoder, begin);

        if (encoder->method == METHOD_SURVEY)
            end = encode_regions(encoder, begin);
        while (encoder->method == METHOD_HINDSIGHT && blocks->end < end)
            encode_in_hindsight(encoder, end);
        encode_with(encoder, (struct choice){.parser = PARSER_LAZY}, NULL, end);
        begin = end;
    }
}

static void start_method(struct encoder *encoder, const struct codec_job *job, size_t plane_bytes,
                         bool thorough)
{
    encoder->chooser =
        (struct chooser){&encoder->blocks, &encoder->parsers, .in_bytes = encoder->blocks.in_bytes,
                         .is_shuffled = job->plane_count > 1};
    if (thorough || plane_bytes < MIN_PLANE_BYTES) {
        encoder->method = METHOD_THOROUGH;
    } else {
        encoder->method = plane_bytes < MIN_REGION_BYTES ? METHOD_HINDSIGHT : METHOD_SURVEY;
        encoder->greedy_is_ready = encoder->has_skipped = false;
        survey_start(&encoder->survey, encoder->parsers.level <= MAX_HASTY_LEVEL);
    }
}

size_t encoder_run(struct encoder *encoder, const struct codec_job *job, bool thorough)
{
    struct blocks *blocks = &encoder->blocks;

    encoder->plane_count = job->in_bytes / job->plane_count < MIN_PLANE_BYTES ? 1 : job->plane_count;
    encoder->plane_bytes = job->in_bytes / encoder->plane_count;
    blocks_start(blocks, job->in, job->in_bytes, job->out, job->room_bytes);
    parsers_reset(&encoder->parsers, job->parameter);
    start_method(encoder, job, encoder->plane_bytes, thorough);
    encode_planes(encoder);

    /* Many small blocks of noise can pass the bound, and an empty chunk has no block yet. */
    if (!blocks_finish(blocks) || job->in_bytes == 0) {
        blocks_start(blocks, job->in, job->in_bytes, job->out, job->room_bytes);
        blocks_add_stored(blocks, job->in_bytes);
    }
    return (size_t)(blocks->bits.next - job->out);
}

_Static_assert(ENCODER_MAX_PARTS <= (int)MAX_PLANNED_REGIONS && ENCODER_MAX_PART_BYTES <= (int)REGION_BYTES,
               "each part is one region of one plan");

size_t encoder_part_bound(size_t in_bytes)
{
    return encoder_bound(in_bytes) + blocks_stored_bytes(0);
}

static void start_part(struct encoder *encoder, const struct codec_job *job, const struct encoder_part *part)
{
    blocks_start(&encoder->blocks, job->in, part->end, part->out,
                 encoder_part_bound(part->end - part->begin));
    blocks_skip_to(&encoder->blocks, part->begin, part->end == job->in_bytes);
}

static void plan_parts(struct encoder *encoder, const struct codec_job *job, const struct encoder_part *parts,
                       size_t count, struct schedule *schedules)
{
    encoder->chooser.in_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        /* The window before the part is surveyed only for the repeats that reach into it. */
        if (parts[i].begin >= WINDOW_BYTES)
            survey_region(&encoder->survey, job->in, job->in_bytes, parts[i].begin - WINDOW_BYTES,
                          parts[i].begin, &encoder->regions[i]);
        survey_region(&encoder->survey, job->in, job->in_bytes, parts[i].begin, parts[i].end,
                      &encoder->regions[i]);
        encoder->chooser.in_bytes += parts[i].end - parts[i].begin;
    }
    choice_make(&encoder->chooser, encoder->regions, count, schedules);
}

void encoder_run_parts(struct encoder *encoder, const struct codec_job *job, bool thorough,
                       struct encoder_part *parts, size_t count)
{
    struct blocks *blocks = &encoder->blocks;
    struct schedule schedules[ENCODER_MAX_PARTS];

    blocks_start(blocks, job->in, job->in_bytes, parts->out, 0);
    parsers_reset(&encoder->parsers, job->parameter);
    start_method(encoder, job, MIN_PLANNED_BYTES, thorough);
    if (!thorough)
        plan_parts(encoder, job, parts, count, schedules);
    for (size_t i = 0; i < count; i++) {
        start_part(encoder, job, &parts[i]);
        if (thorough)
            encode_with(encoder, (struct choice){.parser = PARSER_LAZY}, NULL, parts[i].end);
        else
            encode_region(encoder, &encoder->regions[i], &schedules[i]);
        if (!blocks_finish(blocks)) {
            start_part(encoder, job, &parts[i]);
            blocks_add_stored(blocks, parts[i].end);
        }
        parts[i].out_bytes = (size_t)(blocks->bits.next - parts[i].out);
    }
}
