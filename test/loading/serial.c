/* serial STEM: threads write and check a compressed file each, through a thread-safe serial HDF5. No MPI. */
#include "common.h"

#include <pthread.h>
#include <unistd.h>

enum { THREADS = 4, DATASETS = 50, VALUES = 1000 };

static void *write_file(void *path)
{
    int values[VALUES], read_back[VALUES];
    hid_t file = MUST(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    hid_t space = MUST(H5Screate_simple(1, (hsize_t[]){VALUES}, NULL));
    hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE));

    MUST(H5Pset_chunk(creation, 1, (hsize_t[]){100}));
    MUST(H5Pset_deflate(creation, 1));
    for (int round = 0; round < DATASETS; round++) {
        char name[16];
        snprintf(name, sizeof name, "%d", round);
        for (int i = 0; i < VALUES; i++)
            values[i] = round + i;
        hid_t dataset =
            MUST(H5Dcreate2(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
        MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
        MUST(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, read_back));
        EXPECT(memcmp(values, read_back, sizeof values) == 0);
        MUST(H5Dclose(dataset));
    }
    MUST(H5Pclose(creation));
    MUST(H5Sclose(space));
    MUST(H5Fclose(file));
    return NULL;
}

int main(int argc, char **argv)
{
    char paths[THREADS][4096];
    pthread_t threads[THREADS];

    EXPECT(argc == 2);
    for (int i = 0; i < THREADS; i++) {
        snprintf(paths[i], sizeof paths[i], "%s.%d.%d", argv[1], (int)getpid(), i);
        EXPECT(pthread_create(&threads[i], NULL, write_file, paths[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    puts("ok");
    return 0;
}
