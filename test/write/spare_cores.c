/* Rank 0 writes alone, on a communicator of its own, and prints how many cores each new thread may use. */
#include "scenarios.h"

#include <dirent.h>
#include <sched.h>

enum { MOST_THREADS = 64 };

static size_t list_threads(pid_t *threads)
{
    DIR *folder = opendir("/proc/self/task");
    size_t count = 0;

    EXPECT(folder);
    for (const struct dirent *entry; count < MOST_THREADS && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            threads[count++] = (pid_t)strtol(entry->d_name, NULL, 10);
    closedir(folder);
    return count;
}

static void alone(const char *name)
{
    pid_t threads[MOST_THREADS];
    cpu_set_t cores;
    int members = 0;

#pragma omp parallel reduction(+ : members)
    members++;
    EXPECT(members > 0);
    if (rank_in(MPI_COMM_WORLD) != 0)
        return;

    struct grid grid = grid_create(name, MPI_COMM_SELF, (struct grid_shape){{512, 1024}, {64, 1024}});
    const size_t before = list_threads(threads);
    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    for (size_t i = list_threads(threads); i-- > before;) {
        EXPECT(sched_getaffinity(threads[i], sizeof cores, &cores) == 0);
        printf("thread on %d cores\n", CPU_COUNT(&cores));
    }
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {SCENARIO(alone)};
    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
