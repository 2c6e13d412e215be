/* What one rank's routed reads did in one dataset. Plain bytes, which add up over the ranks. */
#ifndef SUPPORT_READ_TALLY_H
#define SUPPORT_READ_TALLY_H

#include <stdint.h>

enum { READ_TALLY_SAMPLES = 64 };

struct read_tally {
    uint64_t reads;           /* calls */
    uint64_t shared_reads;    /* of those, the ones in which the ranks shared out the decoding */
    uint64_t forwarded_reads; /* further calls, which were left to HDF5 after all */
    uint64_t bytes_out;       /* selected, in the file's type */
    uint64_t bytes_fetched;   /* of stored chunks, from the file */
    uint64_t bytes_moved;     /* received from other ranks */
    uint64_t chunks_decoded;
    uint64_t cache_hits;
    double seconds;

    /*
     * The chunks with the lowest hashes, in order, and how often each was decoded. All ranks favour the same
     * ones, so after adding they are a fair sample of the dataset's, with full counts.
     */
    uint32_t sample_count;
    struct read_sample {
        uint32_t hash;
        uint32_t decodes;
    } samples[READ_TALLY_SAMPLES];
};

/* `hash` stands for the chunk, on every rank. */
void read_tally_count_decode(struct read_tally *tally, uint64_t hash);

void read_tally_add(struct read_tally *sum, const struct read_tally *more);

/* How often a chunk that was decoded at all was decoded, on average; or 0. */
double read_tally_decodes_per_chunk(const struct read_tally *tally);

#endif
