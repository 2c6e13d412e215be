/*
 * Makes calls that h5sluice leaves to HDF5, most of them wrong, and prints what the program can observe
 * of each: its result, errno, the error stack and how often the error handler ran. It prints to the
 * file that its argument names, so that the comparison does not depend on how mpirun relays output.
 */
#include "common.h"

#include <errno.h>

#define OBSERVE(call) (errno = EDOM, observe(#call, (call)))

static int handler_calls;

static herr_t count_call(hid_t stack, void *context)
{
    (void)stack, (void)context;
    handler_calls++;
    return 0;
}

static herr_t print_frame(unsigned depth, const H5E_error2_t *frame, void *context)
{
    (void)context;
    printf("  %u %s:%u\n", depth, frame->func_name, frame->line);
    return 0;
}

static hid_t observe(const char *call, hid_t result)
{
    int error = errno;
    printf("%s: %s, errno %d, handler %d\n", call, result < 0 ? "failed" : "ok", error, handler_calls);
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, print_frame, NULL);
    handler_calls = 0;
    return result;
}

static void misuse_a_file(const char *path, hid_t access, hid_t creation)
{
    int values[8] = {1, 2, 3, 4, 5, 6, 7, 8}, read_back[8];
    hid_t type = H5T_NATIVE_INT, space = MUST(H5Screate_simple(1, (hsize_t[]){8}, NULL));
    hid_t file = MUST(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hid_t dataset = MUST(H5Dcreate2(file, "d", type, space, H5P_DEFAULT, creation, H5P_DEFAULT));

    OBSERVE(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    OBSERVE(H5Dwrite(dataset, space, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    OBSERVE(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, space, values));
    OBSERVE(H5Dwrite(file, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    OBSERVE(H5Dread(dataset, type, type, H5S_ALL, H5P_DEFAULT, read_back));
    OBSERVE(H5Dset_extent(dataset, (hsize_t[]){9}));
    OBSERVE(H5Dcreate2(file, "d", type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    OBSERVE(H5Dcreate2(file, "e", type, type, H5P_DEFAULT, creation, H5P_DEFAULT));
    OBSERVE(H5Dopen2(file, "missing", H5P_DEFAULT));
    OBSERVE(H5Oopen(file, "missing", H5P_DEFAULT));
    OBSERVE(H5Ldelete(file, "missing", H5P_DEFAULT));
    OBSERVE(H5Ocopy(file, "missing", file, "copy", H5P_DEFAULT, H5P_DEFAULT));
    OBSERVE(H5Dclose(file));
    OBSERVE(H5Fclose(dataset));
    OBSERVE(H5Dclose(dataset));
    OBSERVE(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    printf("%d objects are open\n", (int)H5Fget_obj_count(file, H5F_OBJ_ALL));
    MUST(H5Fclose(file));

    file = MUST(H5Fopen(path, H5F_ACC_RDONLY, access));
    dataset = MUST(H5Dopen2(file, "d", H5P_DEFAULT));
    OBSERVE(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    OBSERVE(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, read_back));
    EXPECT(memcmp(values, read_back, sizeof values) == 0);
    MUST(H5Dclose(dataset));
    MUST(H5Fclose(file));
    H5Sclose(space);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    EXPECT(freopen(argv[1], "w", stdout));
    hid_t mpio = mpio_access(MPI_COMM_WORLD);
    hid_t core = MUST(H5Pcreate(H5P_FILE_ACCESS)), split = MUST(H5Pcreate(H5P_FILE_ACCESS));
    hid_t filtered = MUST(H5Pcreate(H5P_DATASET_CREATE));

    MUST(H5Pset_fapl_core(core, 4096, true));
    MUST(H5Pset_fapl_split(split, ".meta", H5P_DEFAULT, ".raw", H5P_DEFAULT));
    MUST(H5Pset_chunk(filtered, 1, (hsize_t[]){4}));
    MUST(H5Pset_deflate(filtered, 1));
    MUST(H5Eset_auto2(H5E_DEFAULT, count_call, NULL));

    OBSERVE(H5Fopen("missing.h5", H5F_ACC_RDWR, H5P_DEFAULT));
    OBSERVE(H5Fcreate("missing/out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    OBSERVE(H5Fopen("missing.h5", H5F_ACC_RDWR, filtered));
    OBSERVE(H5Fflush(H5I_INVALID_HID, H5F_SCOPE_GLOBAL));
    OBSERVE(H5Idec_ref(H5I_INVALID_HID));
    OBSERVE(H5Oclose(H5I_INVALID_HID));
    misuse_a_file("default.h5", H5P_DEFAULT, filtered);
    misuse_a_file("core.h5", core, filtered);
    misuse_a_file("split", split, filtered);
    misuse_a_file("mpio.h5", mpio, H5P_DEFAULT);

    H5Pclose(mpio);
    MPI_Finalize();
    return 0;
}
