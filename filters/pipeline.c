#include "filters/pipeline.h"

#include "filters/bytes.h"
#include "filters/deflate/deflate.h"
#include "filters/fletcher32.h"
#include "filters/lz4/lz4.h"
#include "filters/shuffle.h"
#include "filters/zstd.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    enum filter_id id;
    const struct codec *codec;
} codecs[] = {
    {FILTER_DEFLATE, &deflate_codec},
    {FILTER_LZ4, &lz4_codec},
#ifdef HAVE_ZSTD
    {FILTER_ZSTD, &zstd_codec},
#endif
};

struct scratch {
    uint8_t *bytes;
    size_t room_bytes;
};

struct pipeline_state {
    void *codec_states[COUNT_OF(codecs)];
    struct scratch scratch[2]; /* only decoding through three or more filters needs the second */
    struct crew crew;
};

/* COUNT_OF(codecs) for a filter that is not a compressor of ours. */
static size_t codec_index(unsigned id)
{
    size_t index = 0;
    while (index < COUNT_OF(codecs) && codecs[index].id != id)
        index++;
    return index;
}

bool pipeline_knows(unsigned id)
{
    return id == FILTER_SHUFFLE || id == FILTER_FLETCHER32 || codec_index(id) < COUNT_OF(codecs);
}

bool pipeline_append(struct pipeline *pipeline, unsigned id, const unsigned *values, size_t value_count)
{
    unsigned parameter = 0;

    if (pipeline->stage_count == PIPELINE_MAX_STAGES)
        return false;
    if (id == FILTER_SHUFFLE) {
        if (value_count != 1 || values[0] == 0)
            return false;
        parameter = values[0];
    } else if (id != FILTER_FLETCHER32) {
        size_t index = codec_index(id);
        if (index == COUNT_OF(codecs) ||
            !codecs[index].codec->prepare(pipeline->deflate_mode, values, value_count, &parameter))
            return false;
    }
    pipeline->stages[pipeline->stage_count++] = (struct pipeline_stage){(enum filter_id)id, parameter};
    return true;
}

static size_t stage_bound(const struct pipeline *pipeline, const struct pipeline_stage *stage, size_t bytes)
{
    if (stage->id == FILTER_SHUFFLE)
        return bytes;
    if (stage->id == FILTER_FLETCHER32)
        return bytes + FLETCHER32_BYTES;

    /* Stacked LZ4 filters with tiny blocks could pass any size_t. No allocation meets this bound. */
    if (bytes >= SIZE_MAX / 8)
        return bytes;
    return codecs[codec_index(stage->id)].codec->bound(pipeline->deflate_mode, stage->parameter, bytes);
}

size_t pipeline_bound(const struct pipeline *pipeline, size_t raw_bytes)
{
    for (size_t i = 0; i < pipeline->stage_count; i++)
        raw_bytes = stage_bound(pipeline, &pipeline->stages[i], raw_bytes);
    return raw_bytes;
}

struct pipeline_state *pipeline_state_create(void)
{
    return calloc(1, sizeof(struct pipeline_state));
}

void pipeline_state_destroy(struct pipeline_state *state)
{
    if (!state)
        return;
    for (size_t i = 0; i < COUNT_OF(codecs); i++)
        if (state->codec_states[i])
            codecs[i].codec->release(state->codec_states[i]);
    for (size_t i = 0; i < COUNT_OF(state->scratch); i++)
        free(state->scratch[i].bytes);
    free(state);
}

bool pipeline_can_share(size_t raw_bytes)
{
    return raw_bytes >= CODEC_SHARED_BYTES;
}

void pipeline_state_set_crew(struct pipeline_state *state, struct crew crew)
{
    state->crew = crew;
}

/* The old contents are lost. NULL, with the cause recorded, if memory is short. */
static uint8_t *reserve(struct scratch *scratch, size_t bytes, struct failure *failure)
{
    if (!scratch->bytes || scratch->room_bytes < bytes) {
        free(scratch->bytes);
        scratch->bytes = malloc(larger(bytes, 1));
        scratch->room_bytes = bytes;
        if (!scratch->bytes)
            failure_record_no_memory(failure, "%zu bytes to filter a chunk in", bytes);
    }
    return scratch->bytes;
}

/* A checksum is appended where the data lies, unless that is the caller's input. */
static bool encodes_in_place(const struct pipeline *pipeline, size_t stage)
{
    return pipeline->stages[stage].id == FILTER_FLETCHER32 && stage > 0;
}

/* Stages take turns between `stored` and a scratch buffer, such that the last to move data writes `stored`.
 */
static bool writes_to_stored(const struct pipeline *pipeline, size_t stage)
{
    bool to_stored = true;
    while (++stage < pipeline->stage_count)
        to_stored ^= !encodes_in_place(pipeline, stage);
    return to_stored;
}

static size_t encoding_scratch_bytes(const struct pipeline *pipeline, size_t bytes)
{
    size_t scratch_bytes = 0;

    for (size_t i = 0; i < pipeline->stage_count; i++) {
        bytes = stage_bound(pipeline, &pipeline->stages[i], bytes);
        if (!writes_to_stored(pipeline, i))
            scratch_bytes = bytes;
    }
    return scratch_bytes;
}

#define SHUFFLE_STEP_ELEMENTS (128 * KIB)

static bool shuffle_step(void *context, size_t index, unsigned worker, struct failure *failure)
{
    const struct codec_job *job = context;

    (void)worker, (void)failure;
    shuffle_encode_part(job->in, job->out, job->in_bytes, job->parameter, index * SHUFFLE_STEP_ELEMENTS,
                        SHUFFLE_STEP_ELEMENTS);
    return true;
}

static bool encode_stage(enum filter_id id, struct pipeline_state *state, struct codec_job *job)
{
    size_t index = codec_index(id);

    if (index < COUNT_OF(codecs))
        return codecs[index].codec->encode(&state->codec_states[index], job);
    if (id == FILTER_SHUFFLE) {
        crew_run(job->crew, shuffle_step, job, 1 + job->in_bytes / job->parameter / SHUFFLE_STEP_ELEMENTS,
                 job->failure);
    } else {
        if (job->out != job->in)
            memcpy(job->out, job->in, job->in_bytes);
        fletcher32_append(job->out, job->in_bytes);
    }
    job->out_bytes = job->room_bytes;
    return true;
}

bool pipeline_encode(const struct pipeline *pipeline, struct pipeline_state *state, const void *raw,
                     size_t raw_bytes, void *stored, size_t *stored_bytes, struct failure *failure)
{
    uint8_t *scratch = reserve(&state->scratch[0], encoding_scratch_bytes(pipeline, raw_bytes), failure);
    struct codec_job job = {.deflate_mode = pipeline->deflate_mode,
                            .plane_count = larger(pipeline->shuffled_bytes, 1),
                            .element_bytes = pipeline->element_bytes,
                            .in = raw,
                            .in_bytes = raw_bytes,
                            .crew = state->crew,
                            .failure = failure};

    if (!scratch)
        return false;
    for (size_t i = 0; i < pipeline->stage_count; i++) {
        const struct pipeline_stage *stage = &pipeline->stages[i];

        job.parameter = stage->parameter;
        job.out = writes_to_stored(pipeline, i) ? stored : scratch;
        job.room_bytes = stage_bound(pipeline, stage, job.in_bytes);
        if (!encode_stage(stage->id, state, &job))
            return false;
        job.in = job.out;
        job.in_bytes = job.out_bytes;
        if (stage->id != FILTER_FLETCHER32)
            job.plane_count = stage->id == FILTER_SHUFFLE ? stage->parameter : 1;
    }
    if (job.in != stored)
        memcpy(stored, raw, raw_bytes);
    *stored_bytes = job.in_bytes;
    return true;
}

/* Zstandard's decoders pass over a skippable frame: a magic number, a length, and that many bytes. */
static bool append_skippable_frame(uint8_t *end, size_t bytes)
{
    enum { MAGIC = 0x184d2a50, HEADER_BYTES = 8 };

    if (bytes < HEADER_BYTES || bytes > UINT32_MAX)
        return false;
    store_le32(end, MAGIC);
    store_le32(end + 4, (uint32_t)(bytes - HEADER_BYTES));
    memset(end + HEADER_BYTES, 0, bytes - HEADER_BYTES);
    return true;
}

static bool pad_stage(enum filter_id id, uint8_t *stored, size_t bytes, size_t extra_bytes)
{
    if (id == FILTER_DEFLATE)
        return deflate_pad(stored, bytes, extra_bytes);
    if (id == FILTER_ZSTD)
        return append_skippable_frame(stored + bytes, extra_bytes);

    /* The LZ4 filter stops reading once it has the size that the header gives. */
    if (id == FILTER_LZ4)
        memset(stored + bytes, 0, extra_bytes);
    return id == FILTER_LZ4;
}

bool pipeline_pad(const struct pipeline *pipeline, void *stored, size_t stored_bytes, size_t extra_bytes)
{
    const size_t count = pipeline->stage_count;

    if (count < 2 || pipeline->stages[count - 1].id != FILTER_FLETCHER32)
        return count > 0 && pad_stage(pipeline->stages[count - 1].id, stored, stored_bytes, extra_bytes);

    /* A new checksum must not vouch for a chunk that came with a wrong one. */
    if (!fletcher32_verify(stored, stored_bytes) ||
        !pad_stage(pipeline->stages[count - 2].id, stored, stored_bytes - FLETCHER32_BYTES, extra_bytes))
        return false;
    fletcher32_append(stored, stored_bytes - FLETCHER32_BYTES + extra_bytes);
    return true;
}

/*
 * The most that can have gone into `stage` when the chunk was written. Other encoders may expand data
 * more than ours: zlib-ng's level 1 by an eighth.
 */
static size_t decoded_limit(const struct pipeline *pipeline, uint32_t skip_mask, size_t stage,
                            size_t raw_bytes)
{
    size_t bytes = raw_bytes, allowance = 0;

    for (size_t i = 0; i < stage; i++) {
        if (skip_mask >> i & 1)
            continue;
        bytes = stage_bound(pipeline, &pipeline->stages[i], bytes);
        if (codec_index(pipeline->stages[i].id) < COUNT_OF(codecs))
            allowance = raw_bytes / 4 + KIB;
    }
    return bytes + allowance;
}

static bool decode_stage(enum filter_id id, struct pipeline_state *state, struct codec_job *job)
{
    size_t index = codec_index(id);

    if (index < COUNT_OF(codecs))
        return codecs[index].codec->decode(&state->codec_states[index], job);
    if (job->in_bytes > job->room_bytes)
        return FAILURE_AS(job->failure, FAILURE_DAMAGED, "%zu shuffled bytes are too many for the chunk",
                          job->in_bytes);
    shuffle_decode(job->in, job->out, job->in_bytes, job->parameter);
    job->out_bytes = job->in_bytes;
    return true;
}

bool pipeline_decode(const struct pipeline *pipeline, struct pipeline_state *state, uint32_t skip_mask,
                     const void *stored, size_t stored_bytes, void *raw, size_t raw_bytes,
                     struct failure *failure)
{
    struct codec_job job = {.in = stored, .in_bytes = stored_bytes, .failure = failure};
    size_t turn = 0;

    for (size_t i = pipeline->stage_count; i-- > 0;) {
        const struct pipeline_stage *stage = &pipeline->stages[i];

        if (skip_mask >> i & 1)
            continue;
        if (stage->id == FILTER_FLETCHER32) {
            if (!fletcher32_verify(job.in, job.in_bytes))
                return FAILURE_AS(failure, FAILURE_DAMAGED, "the Fletcher-32 checksum does not match");
            job.in_bytes -= FLETCHER32_BYTES;
            continue;
        }

        bool last = (~skip_mask & (((uint32_t)1 << i) - 1)) == 0;
        job.parameter = stage->parameter;
        job.room_bytes = decoded_limit(pipeline, skip_mask, i, raw_bytes);
        job.out = last ? raw : reserve(&state->scratch[turn++ % 2], job.room_bytes, failure);
        if (!job.out || !decode_stage(stage->id, state, &job))
            return false;
        job.in = job.out;
        job.in_bytes = job.out_bytes;
    }
    if (job.in_bytes != raw_bytes)
        return FAILURE_AS(failure, FAILURE_DAMAGED, "the chunk holds %zu bytes, not %zu", job.in_bytes,
                          raw_bytes);
    if (job.in != raw)
        memcpy(raw, job.in, raw_bytes);
    return true;
}
