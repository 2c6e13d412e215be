/*
 * The file's record of a chunk that H5SLUICE_COMPRESS has split. It is the first line of the dataset's object
 * comment, and any comment of the program's follows it:
 *
 *     h5sluice: chunks of 2400x1000 are stored as 240x1000
 */
#ifndef INTERPOSE_POLICY_SPLIT_RECORD_H
#define INTERPOSE_POLICY_SPLIT_RECORD_H

#include "interpose/policy/chunk_shape.h"

/* Holds any record, with its newline and a terminator. */
enum { SPLIT_RECORD_BYTES = 64 + sizeof "x18446744073709551615" * 2 * MAX_DIMENSIONS };

/* Collective. For a new dataset, which has no comment yet. */
bool split_record_write(hid_t dataset, const struct chunking *stored, const uint64_t *own_chunk);

/* The program's own chunk. False unless there is a record that fits the dataset. Reads the object header. */
bool split_record_read(const struct real_hdf5 *table, hid_t dataset, struct chunking *own);

/* The length of the record with which `comment` starts, or 0. */
size_t split_record_length(const char *comment);

#endif
