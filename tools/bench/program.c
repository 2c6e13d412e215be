#include "tools/bench/program.h"

#include "tools/bench/job.h"

#include <stdio.h>
#include <stdlib.h>

struct variable_name program_variable_name(unsigned variable)
{
    struct variable_name name = {"values"};
    if (variable > 0)
        snprintf(name.text, sizeof name.text, "values%u", variable);
    return name;
}

/* Keeps this rank's core busy. Gives the seconds that it took. */
static double work(double seconds)
{
    const double start = MPI_Wtime();
    double spent = 0;
    while (spent < seconds)
        spent = MPI_Wtime() - start;
    return spent;
}

double program_run(const struct workload *workload, enum writer writer)
{
    const struct interface *interface = workload->options->netcdf ? &program_netcdf : &program_hdf5;
    const struct pattern *pattern = workload->pattern;
    struct output output = {workload, writer,
                            .variables = job_allocate(workload->grid.variables, sizeof *output.variables)};
    double start = MPI_Wtime();

    interface->create(&output);
    for (size_t i = 0; i < workload->writes.count; i++) {
        const struct write *write = &workload->writes.each[i];
        if (write->variable == 0)
            start += work(pattern->work_seconds);
        if (write->variable == 0 && pattern->reopens) {
            interface->close(&output);
            interface->open(&output);
        }
        interface->write(&output, write);
    }
    interface->close(&output);
    free(output.variables);
    return MPI_Wtime() - start;
}
