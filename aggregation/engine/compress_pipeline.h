/* The pipeline that H5SLUICE_COMPRESS names, as HDF5's creation lists hold it. */
#ifndef AGGREGATION_ENGINE_COMPRESS_PIPELINE_H
#define AGGREGATION_ENGINE_COMPRESS_PIPELINE_H

#include "support/hdf5/real_hdf5.h"
#include "support/settings/settings.h"

enum { COMPRESS_MAX_STAGES = 3 };

struct compress_stage {
    unsigned id;
    unsigned flags;
    size_t value_count;
    const unsigned *values; /* in the request */
};

/* Gives their number. */
size_t compress_pipeline_stages(const struct compress_request *request, struct compress_stage *stages);

bool compress_pipeline_is_in(hid_t list, const struct compress_request *request);

struct pipeline_text {
    char text[96];
};

/* Appends a filter in the words of H5SLUICE_COMPRESS. What does not fit is cut. */
void compress_pipeline_spell(struct pipeline_text *text, unsigned id, const unsigned *values, size_t count);

#endif
