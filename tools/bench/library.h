/* Getting libh5sluice.so into this process, and getting round it. */
#ifndef TOOLS_BENCH_LIBRARY_H
#define TOOLS_BENCH_LIBRARY_H

/* The path of the libh5sluice.so that is loaded, or NULL. */
const char *library_loaded(void);

/*
 * Before MPI starts. Returns if the library is loaded, and otherwise starts this program again with it in
 * LD_PRELOAD. A NULL `library` is the one that was installed or built with this program.
 */
void library_ensure(const char *library, char **argv);

typedef void (*any_function)(void);

/* HDF5's or MPI's own function of that name, whatever wraps it. */
any_function library_unwrapped(const char *name);

#endif
