/* For the report: times each of the program's calls whole, whether it is routed or forwarded. */
#ifndef INTERPOSE_REGISTRY_TIMING_H
#define INTERPOSE_REGISTRY_TIMING_H

#include "interpose/registry/open_files.h"

/* Times the rest of the block, as a call on `id`, or with a negative one as that which opens a file. */
#define TIME_THIS_CALL(library, id, activity)                             \
    const bool is_timed __attribute__((cleanup(timing_end_if), unused)) = \
        (open_files_reporting > 0 || (id) < 0) && timing_begin(library, id, activity)

bool timing_begin(const struct library *library, hid_t id, enum activity activity);
void timing_end(void);

static inline void timing_end_if(const bool *is_timed)
{
    if (*is_timed)
        timing_end();
}

/* The present call has opened this file, or this dataset. */
void timing_note_file(struct open_file *file);
void timing_note_dataset(struct open_file *file, struct report_entry *entry);

/* As a file closes, before its report is made. */
void timing_end_in(const struct open_file *file);

#endif
