/* The summary of a file that H5SLUICE_REPORT asks for: gathered as it is written, given as it closes. */
#ifndef INTERPOSE_REPORT_REPORT_H
#define INTERPOSE_REPORT_REPORT_H

#include "support/mpi/team.h"
#include "support/settings/settings.h"
#include "support/tally.h"

#include <stdbool.h>
#include <stdint.h>

enum { REPORT_REASON_BYTES = 32 };

/* One dataset's line in the report, as one rank sees it. */
struct report_entry {
    uint64_t chunk_bytes;                     /* 0 if it is not chunked */
    uint64_t routed_writes;                   /* calls, deferred ones included */
    uint64_t deferred_writes;                 /* calls */
    uint64_t forwarded_writes;                /* calls */
    char forward_reason[REPORT_REASON_BYTES]; /* the route log's word for the last forwarded one */
    struct tally tally;
};

struct report;

/* NULL if memory is short. The other functions accept that, and this rank then adds nothing. */
struct report *report_create(void);

/* The entry for the dataset at `path`, zeroed at first and valid until report_finish(); or NULL. */
struct report_entry *report_entry(struct report *report, const char *path);

/* What any rank counts for `old_path`, before or after this call on some of them, is given under `path`. */
void report_rename(struct report *report, const char *old_path, const char *path);

/* Collective. Sums the ranks' entries, has rank 0 print or store them, and frees `report`. Calls no HDF5. */
void report_finish(struct report *report, const struct team *team, const char *file_name,
                   const struct settings *settings);

#endif
