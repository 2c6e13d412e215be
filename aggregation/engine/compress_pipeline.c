#include "aggregation/engine/compress_pipeline.h"

#include "filters/pipeline.h"
#include "support/numbers.h"

#include <stdio.h>
#include <string.h>

/* With the flags that H5Pset_shuffle(), H5Pset_deflate() and H5Pset_fletcher32() give. */
size_t compress_pipeline_stages(const struct compress_request *request, struct compress_stage *stages)
{
    static const unsigned ids[] = {
        [COMPRESS_GZIP] = FILTER_DEFLATE, [COMPRESS_LZ4] = FILTER_LZ4, [COMPRESS_ZSTD] = FILTER_ZSTD};
    size_t count = 0;

    if (request->codec == COMPRESS_NONE)
        return 0;
    if (request->shuffle)
        stages[count++] = (struct compress_stage){FILTER_SHUFFLE, H5Z_FLAG_OPTIONAL, 0, NULL};
    stages[count++] = request->codec == COMPRESS_PLUGIN
                          ? (struct compress_stage){request->plugin, H5Z_FLAG_OPTIONAL, request->value_count,
                                                    request->values}
                          : (struct compress_stage){ids[request->codec], H5Z_FLAG_OPTIONAL,
                                                    request->codec != COMPRESS_LZ4, &request->level};
    if (request->fletcher32)
        stages[count++] = (struct compress_stage){FILTER_FLETCHER32, H5Z_FLAG_MANDATORY, 0, NULL};
    return count;
}

void compress_pipeline_spell(struct pipeline_text *text, unsigned id, const unsigned *values, size_t count)
{
    static const struct {
        const char *name;
        unsigned id;
        bool has_level;
    } names[] = {
        {"gzip", FILTER_DEFLATE, true},
        {"shuffle", FILTER_SHUFFLE, false},
        {"fletcher32", FILTER_FLETCHER32, false},
        {"lz4", FILTER_LZ4, false},
        {"zstd", FILTER_ZSTD, true},
        {"szip", H5Z_FILTER_SZIP, false},
        {"nbit", H5Z_FILTER_NBIT, false},
        {"scaleoffset", H5Z_FILTER_SCALEOFFSET, false},
    };
    const size_t used = strlen(text->text);
    char word[32];

    snprintf(word, sizeof word, "%u", id);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names[i].id == id && names[i].has_level && count > 0)
            snprintf(word, sizeof word, "%s:%u", names[i].name, values[0]);
        else if (names[i].id == id)
            snprintf(word, sizeof word, "%s", names[i].name);
    }
    snprintf(text->text + used, sizeof text->text - used, "%s%s", used ? "+" : "", word);
}

/* A plugin rewrites its parameters for the dataset, so only its number tells. */
static bool has_stage(hid_t list, unsigned index, const struct compress_stage *stage)
{
    size_t value_count = 1;
    unsigned level = 0;

    return h5.Pget_filter2(list, index, NULL, &value_count, &level, 0, NULL, NULL) == (int)stage->id &&
           (stage->value_count == 0 || !pipeline_knows(stage->id) || level == stage->values[0]);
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

void compress_pipeline_mark_added(struct compress_stage *first)
{
    if (pipeline_knows(first->id))
        first->flags = H5Z_FLAG_MANDATORY;
}

bool compress_pipeline_was_added(hid_t list)
{
    unsigned flags = 0;
    const int id = h5.Pget_filter2(list, 0, &flags, NULL, NULL, 0, NULL, NULL);

    return !(flags & H5Z_FLAG_OPTIONAL) || !pipeline_knows((unsigned)id);
}
