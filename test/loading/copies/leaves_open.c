/* A module that never closes its file. HDF5 does that as it is unloaded. */
#include <hdf5.h>

int create(void)
{
    const hid_t file = H5Fcreate("open.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    return file > 0 && H5Gcreate2(file, "group", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT) > 0;
}
