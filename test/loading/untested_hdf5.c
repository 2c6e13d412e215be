/*
 * Stands in front of HDF5 and passes for a version that was never tested. $QUIRK names a way in which it also
 * behaves differently.
 */
#include "common.h"

#include <dlfcn.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static bool has_quirk(const char *name)
{
    const char *quirk = getenv("QUIRK");
    return quirk && strcmp(quirk, name) == 0;
}

herr_t H5get_libversion(unsigned *majnum, unsigned *minnum, unsigned *relnum)
{
    herr_t status = REAL(H5get_libversion)(majnum, minnum, relnum);

    --*relnum;
    return status;
}

herr_t H5Dread_chunk(hid_t dset_id, hid_t dxpl_id, const hsize_t *offset, uint32_t *filters, void *buf)
{
    hsize_t bytes = 0;
    herr_t status = REAL(H5Dread_chunk)(dset_id, dxpl_id, offset, filters, buf);

    if (status >= 0 && has_quirk("fills") && H5Dget_chunk_storage_size(dset_id, offset, &bytes) >= 0)
        memset(buf, 0, bytes);
    if (status < 0 && has_quirk("renames"))
        H5Eclear2(H5E_DEFAULT);
    if (has_quirk("unmasks"))
        *filters = 0;
    return status;
}

herr_t H5Dget_chunk_storage_size(hid_t dset_id, const hsize_t *offset, hsize_t *chunk_bytes)
{
    const herr_t status = REAL(H5Dget_chunk_storage_size)(dset_id, offset, chunk_bytes);

    if (status < 0 && has_quirk("renames"))
        H5Eclear2(H5E_DEFAULT);
    return status;
}

herr_t H5Dwrite_chunk(hid_t dset_id, hid_t dxpl_id, uint32_t filters, const hsize_t *offset, size_t data_size,
                      const void *buf)
{
    void *copy = memcpy(allocate(data_size), buf, data_size);
    herr_t status =
        REAL(H5Dwrite_chunk)(dset_id, dxpl_id, filters, offset, data_size, has_quirk("copies") ? copy : buf);

    free(copy);
    return status;
}
