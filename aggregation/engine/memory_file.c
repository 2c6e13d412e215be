#include "aggregation/engine/memory_file.h"

#include "support/numbers.h"

#include <stdio.h>

#define GROWTH_BYTES (16 * KIB)

/* From 1.14.4, a number with most of its bits unused, as N-bit has them, passes for damage in the earliest
 * format. */
static herr_t allow_narrow_numbers(hid_t list)
{
    enum { UNUSUAL_UNUSED_BITS = 1 }; /* H5F_RFIC_UNUSUAL_NUM_UNUSED_NUMERIC_BITS */
    return h5.Pset_relax_file_integrity_checks
               ? h5.Pset_relax_file_integrity_checks(list, UNUSUAL_UNUSED_BITS)
               : 0;
}

hid_t memory_file_open(void *image, size_t image_bytes, struct failure *failure)
{
    /* The driver first tries the name on disk, so it is one that cannot exist. Open files may not share it.
     */
    static unsigned long serial;
    char name[64];
    snprintf(name, sizeof name, "/dev/null/h5sluice-%lu", serial++);

    hid_t list = h5.Pcreate(*h5.file_access);
    hid_t file = H5I_INVALID_HID;
    H5F_libver_t earliest;
    H5F_libver_t latest; /* its number depends on the version */
    if (list >= 0 && h5.Pset_fapl_core(list, GROWTH_BYTES, false) >= 0 && allow_narrow_numbers(list) >= 0 &&
        h5.Pget_libver_bounds(list, &earliest, &latest) >= 0 &&
        h5.Pset_libver_bounds(list, H5F_LIBVER_EARLIEST, latest) >= 0) {
        if (!image)
            file = h5.Fcreate(name, ACCESS_TRUNCATE, H5P_DEFAULT, list);
        else if (h5.Pset_file_image(list, image, image_bytes) >= 0)
            file = h5.Fopen(name, ACCESS_READ_WRITE, list);
    }
    real_hdf5_check(file, "making a scratch file in memory", failure);
    real_hdf5_release(list);
    return file;
}
