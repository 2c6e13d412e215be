/* A library with the symbols and the words by which a parallel HDF5 1.10.6 is known. */
const char version[] = "HDF5 library version: 1.10.6";
const char warning[] = "Warning! ***HDF5 library version mismatched error***";

int H5get_libversion(unsigned *major, unsigned *minor, unsigned *release)
{
    *major = 1;
    *minor = 10;
    *release = 6;
    return 0;
}

int H5Pset_fapl_mpio(void)
{
    return -1;
}
