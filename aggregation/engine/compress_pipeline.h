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

/*
 * A pipeline that we add to a dataset that asked for none has its first filter mandatory, where programs have
 * shuffle and gzip optional. That tells who chose it, in any later run. A plugin may need to be optional, so
 * one that stands first always counts as added.
 */
void compress_pipeline_mark_added(struct compress_stage *first);
bool compress_pipeline_was_added(hid_t list);

struct pipeline_text {
    char text[96];
};

/* Appends a filter in the words of H5SLUICE_COMPRESS. What does not fit is cut. */
void compress_pipeline_spell(struct pipeline_text *text, unsigned id, const unsigned *values, size_t count);

#endif
