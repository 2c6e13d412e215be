#include "tools/bench/trial.h"

#include "tools/bench/job.h"
#include "tools/bench/memory.h"
#include "tools/bench/rivals.h"
#include "tools/bench/scratch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each rank reads its share of whole chunks, whatever it wrote. */
static void read_back(const struct grid *grid, struct trial *trial)
{
    const struct box share = grid_share(grid, 0, job_rank, job_ranks);
    const size_t bytes = shape_elements(&share.shape) * grid->source->element_bytes;
    unsigned char *expected = job_allocate(grid->variables, bytes);
    unsigned char *found = job_allocate(grid->variables, bytes);
    for (unsigned i = 0; i < grid->variables; i++) {
        const struct grid one = grid_of_variable(grid, i);
        grid_copy_box(&one, &share, expected + i * bytes);
    }
    for (size_t i = 0; i < grid->variables * bytes; i++)
        found[i] = (unsigned char)~expected[i];

    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (bytes > 0) {
        hid_t file = CHECKED(H5Fopen(scratch_path(SCRATCH_DATA), H5F_ACC_RDONLY, H5P_DEFAULT));
        hid_t in_memory = CHECKED(H5Screate_simple(share.shape.dims, share.shape.length, NULL));
        for (unsigned i = 0; i < grid->variables; i++) {
            hid_t dataset = CHECKED(H5Dopen2(file, program_variable_name(i).text, H5P_DEFAULT));
            hid_t in_file = CHECKED(H5Dget_space(dataset));
            box_select(&share, in_file);
            CHECKED(H5Dread(dataset, grid->source->type, in_memory, in_file, H5P_DEFAULT, found + i * bytes));
            H5Sclose(in_file);
            H5Dclose(dataset);
        }
        H5Sclose(in_memory);
        H5Fclose(file);
    }
    trial->read_seconds = MPI_Wtime() - start;
    trial->correct = memcmp(found, expected, grid->variables * bytes) == 0;
    free(found);
    free(expected);
}

/* For a pattern of reads, HDF5 alone writes the file. */
static void prepare_turn(const struct workload *workload, enum writer writer)
{
    const struct pattern *pattern = workload->pattern;
    const bool routed = writer_is_routed(writer);

    scratch_empty();
    if (pattern->reads) {
        struct workload whole = {workload->options, &patterns[0], .grid = workload->grid};
        whole.pattern->prepare(&whole.writes, &whole.grid);
        writer_select(WRITER_HDF5, false);
        program_run(&whole, writer == WRITER_UNCOMPRESSED ? writer : WRITER_HDF5);
        writes_free(&whole.writes);
    }
    writer_select(writer, pattern->defers);
    writer_switch_on(routed && pattern->work_seconds > 0, routed && pattern->reads,
                     routed && workload->options->serial);
}

struct trial trial_run(const struct workload *workload, enum writer writer)
{
    struct trial trial;
    prepare_turn(workload, writer);
    double resident_bytes = memory_reset_peak();

    MPI_Barrier(MPI_COMM_WORLD);
    bool correct = true;
    trial.write_seconds =
        workload->pattern->reads ? program_read(workload, &correct) : program_run(workload, writer);
    trial.growth_bytes = memory_peak_bytes() - resident_bytes;
    trial.peak_bytes = resident_bytes + trial.growth_bytes;

    writer_select(WRITER_HDF5, false);
    read_back(&workload->grid, &trial);
    trial.correct &= correct;
    return trial;
}

static bool report_shows_routing(const struct pattern *pattern)
{
    const char *key = pattern->reads ? "\"routed_reads\":" : "\"routed_writes\":";
    char report[16384] = "";
    FILE *file = fopen(scratch_path(SCRATCH_REPORT), "r");
    if (!file)
        return false;
    report[fread(report, 1, sizeof report - 1, file)] = '\0';
    fclose(file);
    for (const char *entry = report; (entry = strstr(entry, key)); entry++)
        if (strtol(entry + strlen(key), NULL, 10) > 0)
            return true;
    return false;
}

/* Rank 0 writes the first element of one variable. */
static void write_one_element(struct workload workload, enum writer writer)
{
    struct box first = {.shape.dims = workload.grid.shape.dims};
    for (int d = 0; d < first.shape.dims; d++)
        first.shape.length[d] = job_rank == 0;

    workload.grid.variables = 1;
    workload.writes = (struct writes){1, job_allocate(1, sizeof(struct write))};
    workload.writes.each[0] = write_box(&workload.grid, &first);
    program_run(&workload, writer);
    writes_free(&workload.writes);
}

void trial_rehearse(const struct workload *workload, enum writer writer)
{
    const char *current = getenv("H5SLUICE_REPORT");
    char *users_report = strdup(current ? current : "");
    if (!users_report)
        job_abort("out of memory");
    prepare_turn(workload, writer);
    setenv("H5SLUICE_REPORT", scratch_path(SCRATCH_REPORT), 1);
    if (workload->pattern->reads)
        program_read(workload, &(bool){true});
    else
        write_one_element(*workload, writer);
    setenv("H5SLUICE_REPORT", users_report, 1);
    free(users_report);

    job_require(
        !writer_is_rival(writer) || workload->pattern->reads || job_largest(rivals_have_answered()) > 0,
        EXIT_FAILURE, "this HDF5 does not call compress2, so %s cannot answer it; leave that out with --only",
        writer_names[writer]);
    const bool wanted = writer_is_routed(writer);
    job_require(job_rank > 0 || report_shows_routing(workload->pattern) == wanted, EXIT_FAILURE, "%s",
                wanted
                    ? "h5sluice does not route this write, so there is nothing to compare; "
                      "H5SLUICE_DEBUG=route says why"
                    : "h5sluice routes this write although it is disabled, so there is nothing to compare");
}
