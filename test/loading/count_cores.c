/* Prints what THREADS=auto comes to on a host with 32 cores; with an argument, as a rank of a team. */
#include "support/mpi/cores.h"

#include <stdio.h>

int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset)
{
    (void)pid;
    CPU_ZERO_S(cpusetsize, cpuset);
    for (size_t core = 0; core < 32; core++)
        CPU_SET_S(core, cpusetsize, cpuset);
    return 0;
}

int main(int argc, char **argv)
{
    const bool is_rank = argc > 1;
    struct failure failure = {0};
    struct team team = {.size = 1};

    if (is_rank && (MPI_Init(&argc, &argv) != MPI_SUCCESS || !real_mpi_load(NULL, &failure) ||
                    !team_form(&team, MPI_COMM_WORLD, &failure)))
        return 1;
    printf("%u\n", cores_available(&team));
    return is_rank && MPI_Finalize() != MPI_SUCCESS;
}
