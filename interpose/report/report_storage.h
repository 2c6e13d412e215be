/* How a dataset is stored, in the report's words. */
#ifndef INTERPOSE_REPORT_REPORT_STORAGE_H
#define INTERPOSE_REPORT_REPORT_STORAGE_H

#include "aggregation/engine/dataset.h"
#include "interpose/report/report.h"

/* For a dataset that has been described, routed or not. Reads no metadata. */
void report_storage_describe(struct report_storage *storage, const struct dataset *dataset);

#endif
