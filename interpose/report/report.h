/* The figures that H5SLUICE_REPORT asks for: gathered as a file is written, and summed as it closes. */
#ifndef INTERPOSE_REPORT_REPORT_H
#define INTERPOSE_REPORT_REPORT_H

#include "support/mpi/team.h"
#include "support/numbers.h"
#include "support/settings/settings.h"
#include "support/tally.h"

#include <stdbool.h>
#include <stdint.h>

enum { REPORT_REASON_BYTES = 32, REPORT_TEXT_BYTES = 96 };

/* The kinds of the program's calls that are timed whole. No two overlap. */
enum activity {
    ACTIVITY_OPEN,
    ACTIVITY_CREATE,
    ACTIVITY_WRITE,
    ACTIVITY_READ,
    ACTIVITY_RESIZE,
    ACTIVITY_FLUSH,
    ACTIVITY_CLOSE,
    ACTIVITIES
};

/* How a dataset is stored. A text is empty if it does not apply, or is not known. */
struct report_storage {
    char chunk[REPORT_TEXT_BYTES];
    char pipeline[REPORT_TEXT_BYTES];
    uint64_t max_bytes;
    unsigned keep_bits;
    bool holds_floats;
    bool is_variable;
    bool filtered_by_hdf5;
};

/* From samples of what was written. */
struct report_estimate {
    uint64_t sampled_bytes;
    uint64_t raw_bytes;    /* that the samples stand for */
    double present_bytes;  /* what its pipeline makes of those; 0 if there is no better one to try */
    double proposed_bytes; /* with compression, or if it has that, with shuffle */
    uint64_t gzip_bytes;   /* that this rank wrote for our encoder */
    double saved_seconds;  /* of CPU time, against zlib */
};

/* One dataset's line in the report, as one rank sees it. */
struct report_entry {
    uint64_t chunk_bytes;                     /* 0 if it is not chunked */
    uint64_t routed_writes;                   /* calls, deferred ones included */
    uint64_t deferred_writes;                 /* calls */
    uint64_t forwarded_writes;                /* calls */
    uint64_t forwarded_bytes;                 /* in the file's type */
    char forward_reason[REPORT_REASON_BYTES]; /* the route log's word for the last forwarded one */
    struct report_storage storage;
    struct report_estimate estimate;
    double call_seconds[ACTIVITIES];
    struct tally tally;
};

/* The path of the entry whose call_seconds are those of the whole file. */
#define REPORT_WHOLE_FILE ""

struct report;

/* NULL if memory is short. The other functions accept that, and this rank then adds nothing. */
struct report *report_create(void);

/* The entry for the dataset at `path`, zeroed at first and valid until report_finish(); or NULL. */
struct report_entry *report_entry(struct report *report, const char *path);

/* What any rank counts for `old_path`, before or after this call on some of them, is given under `path`. */
void report_rename(struct report *report, const char *old_path, const char *path);

/*
 * Collective. Sums the ranks' entries, has rank 0 store them or keep them for the job's table, and frees
 * `report`. Calls no HDF5.
 */
void report_finish(struct report *report, const struct team *team, const char *file_name,
                   const struct settings *settings);

enum no_gain { NO_GAIN_HDF5, NO_GAIN_MPI, NO_GAIN_SERIAL_OFF };

/* A file is left to HDF5. If the process ends without a file to report, a line gives the first such reason.
 */
void report_note_no_gain(enum no_gain reason, const char *cause);

#endif
