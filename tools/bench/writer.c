#include "tools/bench/writer.h"

#include "support/settings/values.h"
#include "tools/bench/job.h"
#include "tools/bench/library.h"
#include "tools/bench/rivals.h"

#include <stdlib.h>
#include <string.h>

const char *const writer_names[WRITERS] = {"hdf5",     "isal",       "libdeflate",
                                           "h5sluice", "one-thread", "uncompressed"};
const char *const writer_labels[WRITERS] = {"HDF5 alone", "HDF5 + ISA-L",       "HDF5 + libdeflate",
                                            "h5sluice",   "h5sluice, 1 thread", "uncompressed"};

static const enum rival rivals[WRITERS] = {
    [WRITER_ISAL] = RIVAL_ISAL, [WRITER_LIBDEFLATE] = RIVAL_LIBDEFLATE};

static const H5Z_filter_t codec_ids[] = {
    [COMPRESS_GZIP] = H5Z_FILTER_DEFLATE, [COMPRESS_LZ4] = 32004, [COMPRESS_ZSTD] = 32015};

bool writer_is_routed(enum writer writer)
{
    return writer == WRITER_H5SLUICE || writer == WRITER_ONE_THREAD;
}

bool writer_is_rival(enum writer writer)
{
    return rivals[writer] != RIVAL_NONE;
}

const char *writer_obstacle(enum writer writer, const struct compress_request *filters)
{
    if (!rivals_is_built(rivals[writer]))
        return "this program was built without";
    return writer_is_rival(writer) && (filters->codec != COMPRESS_GZIP || filters->level == 0)
               ? "stands in only for gzip:1 to gzip:9"
               : NULL;
}

/* A variable that the benchmark sets for some turns. */
struct variable {
    const char *name;
    bool remembered;
    char *users_value; /* NULL if it was unset or blank */
};

/* Sets it to 1 if that is `wanted`, and else as the user had it. Only `overrules` replaces the user's. */
static void set_to_one(struct variable *variable, bool wanted, bool overrules)
{
    const char *current = getenv(variable->name);
    if (!variable->remembered && current && !values_blank(current))
        variable->users_value = strdup(current);
    variable->remembered = true;

    if (wanted && (overrules || !variable->users_value))
        setenv(variable->name, "1", 1);
    else if (variable->users_value)
        setenv(variable->name, variable->users_value, 1);
    else
        unsetenv(variable->name);
}

void writer_select(enum writer writer, bool defer)
{
    static struct variable deferral = {.name = "H5SLUICE_DEFER"};
    static struct variable threads = {.name = "H5SLUICE_THREADS"};

    setenv("H5SLUICE_DISABLE", writer_is_routed(writer) ? "0" : "1", 1);
    set_to_one(&deferral, defer, false);
    set_to_one(&threads, writer == WRITER_ONE_THREAD, true);
    rivals_select(rivals[writer]);
}

void writer_switch_on(bool background, bool reads, bool serial)
{
    static struct variable switches[] = {
        {.name = "H5SLUICE_BACKGROUND"}, {.name = "H5SLUICE_READS"}, {.name = "H5SLUICE_SERIAL"}};

    set_to_one(&switches[0], background, false);
    set_to_one(&switches[1], reads, false);
    set_to_one(&switches[2], serial, true);
}

bool writer_hdf5_has_codec(const struct compress_request *filters)
{
    htri_t (*available)(H5Z_filter_t) = (htri_t(*)(H5Z_filter_t))library_unwrapped("H5Zfilter_avail");
    htri_t answer = 0;
    H5E_BEGIN_TRY
    {
        answer = available(codec_ids[filters->codec]);
    }
    H5E_END_TRY
    return answer > 0;
}

bool writer_set_filters(hid_t creation, const struct compress_request *filters)
{
    if (H5Zfilter_avail(codec_ids[filters->codec]) <= 0)
        return false;
    if (filters->shuffle)
        CHECKED(H5Pset_shuffle(creation));
    if (filters->codec == COMPRESS_GZIP)
        CHECKED(H5Pset_deflate(creation, filters->level));
    else
        CHECKED(H5Pset_filter(creation, codec_ids[filters->codec], H5Z_FLAG_MANDATORY,
                              filters->codec == COMPRESS_ZSTD, &filters->level));
    if (filters->fletcher32)
        CHECKED(H5Pset_fletcher32(creation));
    return true;
}
