/* The path of datasets whose writes are HDF5's own. */
#include "interpose/paths/by_hdf5.h"
#include "interpose/paths/reading.h"
#include "interpose/paths/route.h"

static bool write_forwarded(struct call *call, const struct arguments *arguments, struct failure *failure)
{
    route_record_forwarded(call, arguments, call->dataset->dataset.refusal);
    return by_hdf5_write_if_rounded(call, arguments, failure);
}

const struct dataset_path forward_path = {.write = write_forwarded, .read = reading_route_or_forward};
