/*
 * Recovery has to find each dataset as the writes did. A checkpoint ensures that, but HDF5's flush takes time
 * in proportion to the file's metadata, so growths and the creations of a long series go to the redo log.
 */
#ifndef AGGREGATION_DEFERRED_REDO_H
#define AGGREGATION_DEFERRED_REDO_H

#include "aggregation/deferred/journal/journal_scan.h"

/* For recovery. Opens a dataset that the journals know, or else creates it again; -1 if HDF5 fails. */
hid_t redo_open(struct file *file, hid_t location, uint64_t address);

/* For recovery. Gives the dataset the largest extent that the journals know. */
void redo_growth(struct dataset *dataset, struct failure *failure);

#endif
