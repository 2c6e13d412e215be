/*
 * The ways to write that the benchmark compares. All run in one process: h5sluice reads its settings
 * whenever a file is opened, and with DISABLE forwards every call.
 */
#ifndef TOOLS_BENCH_WRITER_H
#define TOOLS_BENCH_WRITER_H

#include "support/settings/settings.h"

#include <hdf5.h>
#include <stdbool.h>

enum writer {
    WRITER_HDF5,
    WRITER_ISAL,
    WRITER_LIBDEFLATE,
    WRITER_H5SLUICE,
    WRITER_ONE_THREAD,
    WRITER_UNCOMPRESSED,
    WRITERS
};

extern const char *const writer_names[WRITERS];  /* for options and JSON */
extern const char *const writer_labels[WRITERS]; /* for people */

bool writer_is_routed(enum writer writer);
bool writer_is_rival(enum writer writer);

/* Why the writer cannot take part with these filters, as words to follow "which"; or NULL. */
const char *writer_obstacle(enum writer writer, const struct compress_request *filters);

/* Holds for the files opened next. `defer` turns DEFER on for h5sluice, unless the user has set it. */
void writer_select(enum writer writer, bool defer);

/* Likewise turns BACKGROUND, READS and SERIAL on, or back to what the user has set. */
void writer_switch_on(bool background, bool reads, bool serial);

/* Whether HDF5 itself has the codec. Call it before h5sluice has had the chance to register its own. */
bool writer_hdf5_has_codec(const struct compress_request *filters);

/* False if the codec is missing. */
bool writer_set_filters(hid_t creation, const struct compress_request *filters);

#endif
