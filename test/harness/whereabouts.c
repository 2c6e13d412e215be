/* Each rank prints its number, the first rank that shares its memory, its host's name, clock and TMPDIR. */
#include "common.h"

#include <time.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Comm node;
    struct timespec now;
    char host[256];

    MPI_Init(&argc, &argv);
    int rank = rank_in(MPI_COMM_WORLD), first = rank;

    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Bcast(&first, 1, MPI_INT, 0, node);
    MPI_Comm_free(&node);
    EXPECT(gethostname(host, sizeof host) == 0 && clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    EXPECT(getenv("TMPDIR"));
    printf("%d %d %s %lld %s\n", rank, first, host, (long long)now.tv_sec, getenv("TMPDIR"));
    MPI_Finalize();
    return 0;
}
