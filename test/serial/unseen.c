/*
 * Ways in which a serial file is reached, or a process ends, where no wrapper sees it. The argument names
 * one. Each leaves the first half of "d" in a.h5 as a ramp. Built with -DMODULE, it writes from a
 * constructor.
 */
#include <dlfcn.h>
#include <hdf5.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK = 1 << 16, COUNT = 8 * CHUNK };
static int ramp[COUNT];
static hid_t file, dataset;

static hid_t create(const char *name, hid_t type, hsize_t chunk)
{
    const hid_t list = H5Pcreate(H5P_DATASET_CREATE), space = H5Screate_simple(1, &(hsize_t){COUNT}, NULL);

    H5Pset_chunk(list, 1, &chunk);
    H5Pset_shuffle(list);
    H5Pset_deflate(list, 4);
    return H5Dcreate2(file, name, type, space, H5P_DEFAULT, list, H5P_DEFAULT);
}

static void start(hsize_t chunk)
{
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);

    for (int i = 0; i < COUNT; i++)
        ramp[i] = i;
    H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110);
    file = H5Fcreate("a.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    dataset = create("d", H5T_NATIVE_INT, chunk);
}

static void put(hid_t id, hsize_t first, hsize_t count)
{
    const hid_t space = H5Dget_space(id);

    H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, NULL, &count, NULL);
    if (H5Dwrite(id, H5T_NATIVE_INT, space, space, H5P_DEFAULT, ramp) < 0)
        exit(1);
}

/* A whole chunk, and then parts that stay in HDF5's cache. */
static void put_half(void)
{
    put(dataset, 0, CHUNK + 9);
    put(dataset, CHUNK + 9, 3 * CHUNK - 18);
    put(dataset, 4 * CHUNK - 9, 9);
}

#ifdef MODULE
__attribute__((constructor)) static void write_while_loading(void)
{
    start(CHUNK);
    put(dataset, 0, COUNT);
}
#else
static void *behind_our_back(const char *name)
{
    Dl_info hdf5;

    dladdr((void *)H5get_libversion, &hdf5);
    return dlsym(dlopen(hdf5.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

#define UNSEEN(function) ((__typeof__(function) *)behind_our_back(#function))

static void closed_by_dlsym(void)
{
    start(CHUNK);
    put_half();
    UNSEEN(H5Dclose)(dataset);
    UNSEEN(H5Fclose)(file);
    _Exit(0);
}

/* The second has the address of the first, and other elements and chunks. */
static void replaced_by_dlsym(void)
{
    start(CHUNK);
    H5Dclose(dataset);
    dataset = create("old", H5T_NATIVE_DOUBLE, CHUNK / 4);
    UNSEEN(H5Dclose)(dataset);
    UNSEEN(H5Ldelete)(file, "old", H5P_DEFAULT);
    UNSEEN(H5Ocopy)(file, "d", file, "copy", H5P_DEFAULT, H5P_DEFAULT);
    H5Ldelete(file, "d", H5P_DEFAULT);
    H5Lmove(file, "copy", file, "d", H5P_DEFAULT, H5P_DEFAULT);
    dataset = H5Dopen2(file, "d", H5P_DEFAULT);
    put_half();
}

/* HDF5 then gives the same identifiers again. */
static void restarted_by_dlsym(void)
{
    start(CHUNK / 2);
    put_half();
    UNSEEN(H5close)();
    start(CHUNK);
    put_half();
}

static void exit_without_hdf5s_handler(void)
{
    H5dont_atexit();
    start(COUNT);
    put_half();
    H5Fflush(file, H5F_SCOPE_GLOBAL);
    put(dataset, COUNT / 2, CHUNK);
}

static void main_thread_ends(void)
{
    start(CHUNK);
    put(dataset, 0, COUNT);
    pthread_exit(NULL);
}

static void *put_and_close(void *second)
{
    put(dataset, second ? COUNT / 4 : 0, COUNT / 4);
    H5Dclose(dataset);
    return NULL;
}

static void two_threads_drop_a_reference(void)
{
    pthread_t threads[2];

    start(COUNT);
    H5Iinc_ref(dataset);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, put_and_close, i ? threads : NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void through_a_virtual_dataset(void)
{
    start(COUNT);
    const hid_t mapping = H5Pcreate(H5P_DATASET_CREATE), space = H5Dget_space(dataset);

    H5Pset_virtual(mapping, space, ".", "d", space);
    put(H5Dcreate2(file, "v", H5T_NATIVE_INT, space, H5P_DEFAULT, mapping, H5P_DEFAULT), 0, COUNT / 4);
    put(dataset, COUNT / 4, COUNT / 4);
}

/* Noise is stored with a few bytes more, and HDF5 ignores those after a chunk that skips all filters. */
static void a_mask_over_a_chunk_of_the_same_size(void)
{
    static unsigned noise[CHUNK];
    hsize_t bytes = 0, first = 0, count = CHUNK;

    start(CHUNK);
    for (unsigned i = 0, state = 1; i < CHUNK; i++)
        state ^= state << 13, state ^= state >> 17, noise[i] = state ^= state << 5;
    const hid_t space = H5Dget_space(dataset);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, NULL, &count, NULL);
    H5Dwrite(dataset, H5T_NATIVE_INT, space, space, H5P_DEFAULT, noise);
    H5Dget_chunk_storage_size(dataset, &first, &bytes);
    H5Dwrite_chunk(dataset, H5P_DEFAULT, 3, &first, bytes, ramp);
    put(dataset, CHUNK, 3 * (hsize_t)CHUNK);
}

static jmp_buf after_error;

static herr_t jump_out(hid_t stack, void *data)
{
    (void)stack, (void)data;
    longjmp(after_error, 1);
}

static void __attribute__((noinline)) fail_deeper(void)
{
    volatile char depth[4096] = {0};

    H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, depth[9] ? ramp : NULL);
}

/* As R's bindings do. */
static void an_error_handler_that_jumps(void)
{
    start(CHUNK);
    H5Eset_auto2(H5E_DEFAULT, jump_out, NULL);
    if (setjmp(after_error) == 0)
        fail_deeper();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    put_half();
    H5Dclose(dataset);
    H5Fclose(file);
    _Exit(0);
}

int main(int argc, char **argv)
{
#define WAY(name)   \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*play)(void);
    } ways[] = {WAY(an_error_handler_that_jumps),
                WAY(closed_by_dlsym),
                WAY(replaced_by_dlsym),
                WAY(restarted_by_dlsym),
                WAY(exit_without_hdf5s_handler),
                WAY(main_thread_ends),
                WAY(two_threads_drop_a_reference),
                WAY(through_a_virtual_dataset),
                WAY(a_mask_over_a_chunk_of_the_same_size)};

    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0) {
            ways[i].play();
            return 0;
        }
    return argc < 2 || !dlopen(argv[1], RTLD_NOW);
}
#endif
