/* What h5sluice adds to the calls that it forwards. */
#ifndef TOOLS_BENCH_CALLS_H
#define TOOLS_BENCH_CALLS_H

enum { CALLS = 9 };

struct call_cost {
    const char *name;
    double direct_seconds;  /* for one call of the library's own function */
    double wrapped_seconds; /* for one call as a program makes it */
};

/* Collective. Only rank 0 gets the figures. */
void calls_measure(struct call_cost costs[CALLS]);

#endif
