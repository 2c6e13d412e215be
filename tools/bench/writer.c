#include "tools/bench/writer.h"

#include "support/settings/values.h"
#include "tools/bench/job.h"
#include "tools/bench/library.h"

#include <stdlib.h>

const char *const writer_names[WRITERS] = {"hdf5", "h5sluice", "uncompressed"};
const char *const writer_labels[WRITERS] = {"HDF5 alone", "h5sluice", "uncompressed"};

static const H5Z_filter_t codec_ids[] = {
    [COMPRESS_GZIP] = H5Z_FILTER_DEFLATE, [COMPRESS_LZ4] = 32004, [COMPRESS_ZSTD] = 32015};

void writer_select(enum writer writer, bool defer)
{
    static bool defer_is_ours;
    const char *current = getenv("H5SLUICE_DEFER");
    if (!current || values_blank(current))
        defer_is_ours = true;

    setenv("H5SLUICE_DISABLE", writer == WRITER_H5SLUICE ? "0" : "1", 1);
    if (defer_is_ours)
        setenv("H5SLUICE_DEFER", defer ? "1" : "0", 1);
}

bool writer_hdf5_has_codec(const struct compress_request *filters)
{
    htri_t (*available)(H5Z_filter_t) = (htri_t(*)(H5Z_filter_t))library_unwrapped("H5Zfilter_avail");
    htri_t answer = 0;
    H5E_BEGIN_TRY
    {
        answer = available(codec_ids[filters->codec]);
    }
    H5E_END_TRY
    return answer > 0;
}

bool writer_set_filters(hid_t creation, const struct compress_request *filters)
{
    if (H5Zfilter_avail(codec_ids[filters->codec]) <= 0)
        return false;
    if (filters->shuffle)
        CHECKED(H5Pset_shuffle(creation));
    if (filters->codec == COMPRESS_GZIP)
        CHECKED(H5Pset_deflate(creation, filters->level));
    else
        CHECKED(H5Pset_filter(creation, codec_ids[filters->codec], H5Z_FLAG_MANDATORY,
                              filters->codec == COMPRESS_ZSTD, &filters->level));
    if (filters->fletcher32)
        CHECKED(H5Pset_fletcher32(creation));
    return true;
}
