/* The limits on processor time that this process's cgroup and those above it set, under cgroup v1 or v2. */
#ifndef SUPPORT_MPI_CPU_QUOTAS_H
#define SUPPORT_MPI_CPU_QUOTAS_H

#include <stddef.h>
#include <stdint.h>

enum { CPU_QUOTAS_MAX = 16 };

struct cpu_quotas {
    size_t count;
    struct cpu_quota {
        double cores;
        uint64_t cgroup; /* the same in every process on this host that shares it */
    } items[CPU_QUOTAS_MAX];
};

/* What cannot be read sets no limit. */
struct cpu_quotas cpu_quotas_read(void);

#endif
