/* check_grids NAME.expected...: serial HDF5 must find each model's values in its file. See grid.h. */
#include "own_filters.h"

static bool check(const char *expected_path)
{
    FILE *expected = fopen(expected_path, "rb");
    char path[80], name[64];

    EXPECT(expected && fscanf(expected, "%79s %63s", path, name) == 2 && fgetc(expected) == '\n');
    hid_t file = MUST(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    hid_t dataset = MUST(H5Dopen2(file, name, H5P_DEFAULT)), space = MUST(H5Dget_space(dataset));
    size_t bytes = MUST(H5Sget_simple_extent_npoints(space)) * sizeof(int);
    char *values = allocate(bytes), *model = allocate(bytes + 1);
    bool same = H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0 &&
                fread(model, 1, bytes + 1, expected) == bytes && memcmp(values, model, bytes) == 0;

    printf("%s %s\n", same ? "right" : "WRONG", name);
    free(values);
    free(model);
    fclose(expected);
    H5Sclose(space);
    H5Dclose(dataset);
    H5Fclose(file);
    return same;
}

int main(int argc, char **argv)
{
    bool all_right = argc > 1;

    own_filters_register();
    for (int i = 1; i < argc; i++)
        all_right &= check(argv[i]);
    return !all_right;
}
