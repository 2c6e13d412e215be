#include "aggregation/engine/compress_pipeline.h"

#include "filters/pipeline.h"

/* With the flags that H5Pset_shuffle(), H5Pset_deflate() and H5Pset_fletcher32() give. */
size_t compress_pipeline_stages(const struct compress_request *request, struct compress_stage *stages)
{
    size_t count = 0;

    if (request->codec == COMPRESS_NONE)
        return 0;
    if (request->shuffle)
        stages[count++] = (struct compress_stage){"shuffle", FILTER_SHUFFLE, H5Z_FLAG_OPTIONAL, 0, 0};
    if (request->codec == COMPRESS_GZIP)
        stages[count++] =
            (struct compress_stage){"gzip", FILTER_DEFLATE, H5Z_FLAG_OPTIONAL, 1, request->level};
    if (request->codec == COMPRESS_LZ4)
        stages[count++] = (struct compress_stage){"lz4", FILTER_LZ4, H5Z_FLAG_OPTIONAL, 0, 0};
    if (request->codec == COMPRESS_ZSTD)
        stages[count++] = (struct compress_stage){"zstd", FILTER_ZSTD, H5Z_FLAG_OPTIONAL, 1, request->level};
    if (request->fletcher32)
        stages[count++] = (struct compress_stage){"fletcher32", FILTER_FLETCHER32, H5Z_FLAG_MANDATORY, 0, 0};
    return count;
}

static bool has_stage(hid_t list, unsigned index, const struct compress_stage *stage)
{
    size_t value_count = 1;
    unsigned level = 0;

    return h5.Pget_filter2(list, index, NULL, &value_count, &level, 0, NULL, NULL) == (int)stage->id &&
           (stage->value_count == 0 || level == stage->level);
}

bool compress_pipeline_is_in(hid_t list, const struct compress_request *request)
{
    struct compress_stage stages[COMPRESS_MAX_STAGES];
    size_t count = compress_pipeline_stages(request, stages);
    bool matches = count > 0 && h5.Pget_nfilters(list) == (int)count;

    for (unsigned i = 0; i < count && matches; i++)
        matches = has_stage(list, i, &stages[i]);
    return matches;
}
