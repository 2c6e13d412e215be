/* A call on one routed dataset. */
#ifndef INTERPOSE_WRAPPERS_VISIT_H
#define INTERPOSE_WRAPPERS_VISIT_H

#include "interpose/registry/open_datasets.h"

struct visit {
    struct call call;
    struct open_dataset *handle;
    struct dataset *dataset;
    struct failure failure;
};

/* False, with nothing to end, unless the dataset is routed. */
bool visit_begin(struct visit *visit, const struct library *library, const char *function, hid_t id);

bool visit_defers(const struct visit *visit);
herr_t visit_finish(struct visit *visit);

#endif
