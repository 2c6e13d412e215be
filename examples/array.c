#include "array.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 1 << 20, GZIP_LEVEL = 4, EXIT_BAD_INPUT = 2 };

/* Collective. Unless `holds` on every rank, all exit. */
static void require(int holds, int status, const char *subject, const char *problem)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Allreduce(MPI_IN_PLACE, &holds, 1, MPI_INT, MPI_LAND, MPI_COMM_WORLD);
    if (holds)
        return;
    if (rank == 0)
        fprintf(stderr, "%s %s\n", subject, problem);
    MPI_Finalize();
    exit(status);
}

static hsize_t divide_up(hsize_t a, hsize_t b)
{
    return (a + b - 1) / b;
}

void array_distribute(struct array *array)
{
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    /* Fill a chunk from the fastest dimension, and cut the array where it has the most chunks. */
    hsize_t room = CHUNK_BYTES / H5Tget_size(array->type);
    hsize_t most_chunks = 0;
    int cut = 0;
    for (int d = array->dims - 1; d >= 0; d--) {
        hsize_t chunks = divide_up(array->shape[d], room ? room : 1);
        array->chunk[d] = divide_up(array->shape[d], chunks);
        room /= array->chunk[d];
        array->start[d] = 0;
        array->count[d] = array->shape[d];
        if (chunks >= most_chunks) {
            most_chunks = chunks;
            cut = d;
        }
    }
    hsize_t first = most_chunks * (hsize_t)rank / (hsize_t)ranks * array->chunk[cut];
    hsize_t end = most_chunks * (hsize_t)(rank + 1) / (hsize_t)ranks * array->chunk[cut];
    end = end < array->shape[cut] ? end : array->shape[cut];
    array->start[cut] = first < end ? first : 0;
    array->count[cut] = first < end ? end - first : 0;

    size_t elements = 1;
    for (int d = 0; d < array->dims; d++)
        elements *= array->count[d];
    array->values = calloc(elements + 1, H5Tget_size(array->type));
    require(array->values != NULL, EXIT_FAILURE, "The array", "does not fit in memory");
}

/* Selects this rank's block in `in_file`, and gives the matching space in memory. */
static hid_t select_block(const struct array *array, hid_t in_file)
{
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, array->start, NULL, array->count, NULL);
    return H5Screate_simple(array->dims, array->count, NULL);
}

/* Closes `type`. H5Tdetect_class() would miss a variable-length string inside an array. */
static bool has_fixed_size(hid_t type)
{
    const H5T_class_t kind = H5Tget_class(type);
    bool fixed = kind != H5T_VLEN && kind != H5T_REFERENCE && H5Tis_variable_str(type) == 0;
    if (kind == H5T_ARRAY)
        fixed = has_fixed_size(H5Tget_super(type));
    for (int member = kind == H5T_COMPOUND ? H5Tget_nmembers(type) : 0; fixed && member-- > 0;)
        fixed = has_fixed_size(H5Tget_member_type(type, (unsigned)member));
    H5Tclose(type);
    return fixed;
}

void array_read(struct array *array, const char *file_name, const char *dataset_name)
{
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t file = H5Fopen(file_name, H5F_ACC_RDONLY, H5P_DEFAULT);
    require(file >= 0, EXIT_BAD_INPUT, file_name, "is not HDF5 or netCDF, or is damaged or in use");
    hid_t dataset = H5Dopen2(file, dataset_name, H5P_DEFAULT);
    require(dataset >= 0, EXIT_BAD_INPUT, dataset_name,
            "is not a dataset in that file; \"h5ls -r\" or \"ncdump -h\" lists them");

    hid_t stored_type = H5Dget_type(dataset);
    array->type = H5Tcopy(stored_type);
    require(has_fixed_size(stored_type), EXIT_BAD_INPUT, dataset_name,
            "holds variable-length values or references; choose another");
    hid_t in_file = H5Dget_space(dataset);
    array->dims = H5Sget_simple_extent_dims(in_file, array->shape, NULL);
    require(array->dims > 0 && H5Sget_simple_extent_npoints(in_file) > 0, EXIT_BAD_INPUT, dataset_name,
            "is a scalar or is empty; choose an array");

    array_distribute(array);
    hid_t in_memory = select_block(array, in_file);
    require(H5Dread(dataset, array->type, in_memory, in_file, H5P_DEFAULT, array->values) >= 0,
            EXIT_BAD_INPUT, dataset_name, "is damaged, or needs a filter that is not in HDF5_PLUGIN_PATH");
    H5Sclose(in_memory);
    H5Sclose(in_file);
    H5Dclose(dataset);
    H5Fclose(file);
}

void array_write(const struct array *array, const char *file_name)
{
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_chunk(creation, array->dims, array->chunk);
    H5Pset_shuffle(creation);
    H5Pset_deflate(creation, GZIP_LEVEL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);

    hid_t file = H5Fcreate(file_name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    require(file >= 0, EXIT_FAILURE, file_name, "cannot be created");
    hid_t in_file = H5Screate_simple(array->dims, array->shape, NULL);
    hid_t dataset = H5Dcreate2(file, "values", array->type, in_file, H5P_DEFAULT, creation, H5P_DEFAULT);
    hid_t in_memory = select_block(array, in_file);
    bool written = H5Dwrite(dataset, array->type, in_memory, in_file, transfer, array->values) >= 0;
    written = H5Dclose(dataset) >= 0 && written;
    written = H5Fclose(file) >= 0 && written;
    require(written, EXIT_FAILURE, file_name, "could not be written");

    H5Sclose(in_memory);
    H5Sclose(in_file);
    H5Pclose(transfer);
    H5Pclose(creation);
    H5Pclose(access);
}
