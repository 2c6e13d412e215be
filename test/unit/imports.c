/* One module's import is replaced, however it is bound, and nothing else changes. */
#include "support/imports.h"
#include "test/unit/fixtures.h"

#include <dlfcn.h>
#include <stdio.h>

#define MODULES BUILT_LIBDIR "/"

typedef unsigned long function(unsigned long);

enum { REPLACED = 42, MAPS_BYTES = 1 << 16 };

static unsigned long replacement(unsigned long unused)
{
    (void)unused;
    return REPLACED;
}

static void read_protections(const char *path, char *text)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[4096];
    size_t used = 0;

    while (fgets(line, sizeof line, maps))
        if (strstr(line, strrchr(path, '/')))
            used += (size_t)snprintf(text + used, MAPS_BYTES - used, "%s", line);
    fclose(maps);
    assert_true(used > 0);
}

static void replace(void *module, const char *caller, const char *name)
{
    void *previous = NULL;

    for (int repeat = 0; repeat < 2; repeat++) {
        assert_true(imports_replace(module, name, (void *)replacement, &previous));
        assert_ptr_equal(previous, dlsym(module, name));
        assert_int_equal(((function *)dlsym(module, caller))(7), REPLACED);
    }
}

static void replaces_one_import_of_one_module(void **unused)
{
    static const char *const paths[] = {MODULES "lazy.so", MODULES "now.so", MODULES "no_plt.so"};
    static char before[MAPS_BYTES], after[MAPS_BYTES];

    (void)unused;
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        void *module = dlopen(paths[i], RTLD_LAZY);
        void *previous = NULL;

        assert_non_null(module);
        read_protections(paths[i], before);
        replace(module, "calls_compressBound", "compressBound");
        assert_int_equal(((function *)dlsym(module, "calls_adler32"))(7), 7);
        replace(module, "calls_adler32", "adler32");
        assert_false(imports_replace(module, "compress2", (void *)replacement, &previous));
        assert_null(previous);
        read_protections(paths[i], after);
        assert_string_equal(before, after);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(replaces_one_import_of_one_module)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
