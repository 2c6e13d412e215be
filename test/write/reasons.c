/* Each scenario has a call left to HDF5, on a dataset that is named after the reason which the log must give.
 */
#include "faults.h"
#include "scenarios.h"

enum { LENGTH = 100000, FILTER_LZ4 = 32004, FIRST_FEW = 6 };

static int values[LENGTH];

static hid_t line(hsize_t length)
{
    return MUST(H5Screate_simple(1, &length, NULL));
}

static hid_t chunks_of(hsize_t length)
{
    const hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE));

    MUST(H5Pset_chunk(creation, 1, &length));
    return creation;
}

static hid_t gzip_chunks_of(hsize_t length)
{
    const hid_t creation = chunks_of(length);

    MUST(H5Pset_deflate(creation, 1));
    return creation;
}

static hid_t create(hid_t file, const char *name, hid_t space, hid_t creation)
{
    return H5Dcreate2(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT);
}

static herr_t write_first(hid_t dataset, hsize_t count)
{
    const hid_t space = MUST(H5Dget_space(dataset));

    MUST(count ? H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0}, NULL, &count, NULL)
               : H5Sselect_none(space));
    return H5Dwrite(dataset, H5T_NATIVE_INT, space, space, H5P_DEFAULT, values);
}

static void write_new(hid_t file, const char *name, hid_t space, hid_t creation, hsize_t count)
{
    const hid_t dataset = MUST(create(file, name, space, creation));

    MUST(write_first(dataset, count));
    MUST(H5Dclose(dataset));
}

static hid_t serial_file(const char *name, hid_t access)
{
    return MUST(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access));
}

static void writes(const char *name)
{
    const hid_t file = serial_file(name, H5P_DEFAULT);
    const hid_t lz4 = chunks_of(10), own = chunks_of(10), long_list = chunks_of(10);
    const unsigned parameters[300] = {0};

    MUST(H5Pset_filter(lz4, FILTER_LZ4, H5Z_FLAG_MANDATORY, 0, NULL));
    write_new(file, "small-write", line(20), lz4, 5);
    own_filters_add(own, FILTER_TRAILER, 1);
    write_new(file, "no-codec", line(20), own, 5);
    MUST(H5Pset_filter(long_list, FILTER_TRAILER, H5Z_FLAG_OPTIONAL, COUNT_OF(parameters), parameters));
    write_new(file, "too-many-filter-parameters", line(20), long_list, 5);
    MUST(H5Fclose(file));
}

static void write_without_memory(const char *name)
{
    const hid_t file = serial_file(name, H5P_DEFAULT);

    /* What the creation fails to learn, the write tries again. Each pair of allocations fails in turn. */
    for (unsigned pair = 0; pair < FIRST_FEW * FIRST_FEW; pair++) {
        const hid_t space = line(20), creation = gzip_chunks_of(10);

        faults_arm(FAULT_ALLOCATION, pair / FIRST_FEW);
        const hid_t dataset = MUST(create(file, "out-of-memory", space, creation));
        faults_arm(FAULT_ALLOCATION, pair % FIRST_FEW);
        QUIETLY(write_first(dataset, 5));
        faults_disarm();
        MUST(H5Dclose(dataset));
        MUST(H5Ldelete(file, "out-of-memory", H5P_DEFAULT));
    }
    MUST(H5Fclose(file));
}

static void write_to_a_file(const char *name)
{
    const hid_t file = serial_file(name, H5P_DEFAULT);

    QUIETLY(EXPECT(H5Dwrite(file, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0));
    MUST(H5Fclose(file));
}

#if H5_VERSION_GE(2, 0, 0)
static void writes_of_hdf5_2(const char *name)
{
    const hsize_t over_4_gib = (1 << 30) + 1;
    const hid_t access = MUST(H5Pcreate(H5P_FILE_ACCESS));

    MUST(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    hid_t file = serial_file(name, access);
    write_new(file, "chunk-too-large", line(over_4_gib), gzip_chunks_of(over_4_gib), 0);
    MUST(H5Fclose(file));

    const hid_t native = MUST(H5VLget_connector_id_by_value(H5_VOL_NATIVE));
    MUST(H5Pset_vol(access, H5VL_PASSTHRU, &(H5VL_pass_through_info_t){native, NULL}));
    file = serial_file(name, access);
    write_new(file, "other-connector", line(20), gzip_chunks_of(10), 5);
    MUST(H5Fclose(file));
}
#endif

static herr_t read_from(hid_t file, const char *name, hid_t memory_space, hid_t list)
{
    const hid_t dataset = MUST(H5Dopen2(file, name, H5P_DEFAULT));
    herr_t result;

    QUIETLY(result = H5Dread(dataset, H5T_NATIVE_INT, memory_space, H5S_ALL, list, values));
    MUST(H5Dclose(dataset));
    return result;
}

static void reads(const char *name)
{
    hid_t file = serial_file(name, H5P_DEFAULT);
    const hid_t checked = chunks_of(LENGTH), list = MUST(H5Pcreate(H5P_DATASET_XFER));
    static const int wrongly_summed[LENGTH + 1] = {1};

    write_new(file, "arguments", line(LENGTH), gzip_chunks_of(1000), LENGTH);
    write_new(file, "out-of-memory", line(LENGTH), gzip_chunks_of(1000), LENGTH);
    write_new(file, "nothing-stored", line(LENGTH), gzip_chunks_of(1000), 0);
    MUST(H5Pset_fletcher32(checked));
    const hid_t damaged = MUST(create(file, "damage-forgiven", line(LENGTH), checked));
    MUST(H5Dwrite_chunk(damaged, H5P_DEFAULT, 0, (hsize_t[]){0}, sizeof wrongly_summed, wrongly_summed));
    MUST(H5Dclose(damaged));
    MUST(H5Fclose(file));

    file = MUST(H5Fopen(name, H5F_ACC_RDONLY, H5P_DEFAULT));
    EXPECT(read_from(file, "arguments", line(7), H5P_DEFAULT) < 0);
    for (unsigned spared = 0; spared < FIRST_FEW * FIRST_FEW; spared++) {
        faults_arm(FAULT_ALLOCATION, spared);
        MUST(read_from(file, "out-of-memory", H5S_ALL, H5P_DEFAULT));
        faults_disarm();
    }
    MUST(H5Pset_data_transform(list, "x+1"));
    MUST(read_from(file, "nothing-stored", H5S_ALL, list));
    MUST(H5Pset_edc_check(list, H5Z_DISABLE_EDC));
    MUST(read_from(file, "damage-forgiven", H5S_ALL, list));
    EXPECT(values[0] == 2);
    MUST(H5Fclose(file));
}

static void create_only(hid_t file, const char *name, hid_t space, hid_t creation)
{
    MUST(H5Dclose(MUST(create(file, name, space, creation))));
}

/* The test's rules file has a line for those that need one. */
static void creations(const char *name)
{
    const hid_t file = serial_file(name, H5P_DEFAULT);
    const hsize_t over_1_gib = (1 << 28) + 1;

    create_only(file, "already-filtered", line(LENGTH), gzip_chunks_of(10));
    create_only(file, "no-pipeline", line(LENGTH), H5P_DEFAULT);
    create_only(file, "below-compress-min-bytes", line(1), H5P_DEFAULT);
    create_only(file, "below-min-bytes", line(100), H5P_DEFAULT);
    create_only(file, "no-dimensions", MUST(H5Screate(H5S_SCALAR)), H5P_DEFAULT);
    create_only(file, "empty", line(0), H5P_DEFAULT);
    create_only(file, "chunk-too-large", line(over_1_gib), chunks_of(over_1_gib));
    create_only(file, "filter-unavailable", line(LENGTH), H5P_DEFAULT);

    /* szip needs a block of elements in each chunk. */
    create_only(file, "refused-by-hdf5", line(LENGTH), chunks_of(2));
    MUST(H5Fclose(file));
}

/* Only rank 0 has the filter that the dataset's rule names. */
static void creation_on_two_ranks(const char *name)
{
    if (rank_in(MPI_COMM_WORLD) > 0)
        MUST(H5Zunregister(FILTER_TRAILER));
    const hid_t file = create_file(name, MPI_COMM_WORLD);

    create_only(file, "refused-on-another-rank", line(LENGTH), H5P_DEFAULT);
    MUST(H5Fclose(file));
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(writes),
        SCENARIO(write_without_memory),
        SCENARIO(write_to_a_file),
#if H5_VERSION_GE(2, 0, 0)
        SCENARIO(writes_of_hdf5_2),
#endif
        SCENARIO(reads),
        SCENARIO(creations),
        SCENARIO(creation_on_two_ranks),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
