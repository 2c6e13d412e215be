/*
 * Codec libraries are shared with the program if it has them, hidden from it if not, and may be absent.
 * Each case runs in a child, since a library is loaded once. The linker sends our calls of the loader here.
 */
#include "filters/libraries.h"
#include "test/unit/filters/fixtures.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *absent = "none";
static bool has_namespaces = true;

void *real_dlopen(const char *name, int flags) __asm__("__real_dlopen");
void *real_dlmopen(Lmid_t space, const char *name, int flags) __asm__("__real_dlmopen");
void *watched_dlopen(const char *name, int flags) __asm__("__wrap_dlopen");
void *watched_dlmopen(Lmid_t space, const char *name, int flags) __asm__("__wrap_dlmopen");

void *watched_dlopen(const char *name, int flags)
{
    return strstr(name, absent) ? NULL : real_dlopen(name, flags);
}

void *watched_dlmopen(Lmid_t space, const char *name, int flags)
{
    return strstr(name, absent) || !has_namespaces ? NULL : real_dlmopen(space, name, flags);
}

static void *round_trip(void *filters)
{
    struct pipeline pipeline = pipeline_of(DEFLATE_FAST, filters);
    struct pipeline_state *state = pipeline_state_create();
    struct buffer raw = buffer_of_sample(0, 50000), stored = encoded(&pipeline, state, raw);
    struct failure failure = {0};

    assert_decodes_to(&pipeline, state, 0, stored, raw);
    assert_false(
        pipeline_decode(&pipeline, state, 0, stored.data, stored.bytes - 1, raw.data, raw.bytes, &failure));
    buffer_destroy(raw);
    buffer_destroy(stored);
    pipeline_state_destroy(state);
    return NULL;
}

static void the_programs_copy_is_shared(void)
{
    void *handle = dlopen("liblz4.so.1", RTLD_NOW | RTLD_LOCAL);

    assert_ptr_equal(libraries_lz4()->decompress_safe, dlsym(handle, "LZ4_decompress_safe"));
    dlclose(handle);
    round_trip("lz4");
}

static void our_copy_is_hidden_from_the_program(void)
{
    round_trip("shuffle:4 deflate:4 lz4");
    assert_null(dlopen("liblz4.so.1", RTLD_NOW | RTLD_NOLOAD));
    assert_null(dlopen("libdeflate.so.0", RTLD_NOW | RTLD_NOLOAD));

    void *later = dlsym(dlopen("liblz4.so.1", RTLD_NOW), "LZ4_decompress_safe");
    assert_non_null(later);
    assert_ptr_not_equal(later, libraries_lz4()->decompress_safe);
}

static void a_process_without_namespaces_is_served(void)
{
    has_namespaces = false;
    round_trip("shuffle:4 deflate:4 lz4");
}

static void zlib_stands_in_for_libdeflate(void)
{
    absent = "libdeflate";
    round_trip("shuffle:4 deflate:4");
    assert_null(libraries_libdeflate());
}

static void a_filter_without_its_library_is_refused(void)
{
    struct pipeline pipeline = {.deflate_mode = DEFLATE_FAST, .element_bytes = 4};

    absent = "liblz4";
    assert_false(pipeline_append(&pipeline, FILTER_LZ4, NULL, 0));
    round_trip("deflate:4");
}

static void threads_may_race_to_load(void)
{
    pthread_t threads[4];

    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, round_trip, "shuffle:4 deflate:4 lz4"), 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
}

static void run_in_child(void **scenario)
{
    pid_t child = fork();
    int status;

    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", true);
        ((void (*)(void))(*scenario))();
        _exit(0);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

#define IN_CHILD(scenario)                                                                \
    {                                                                                     \
        .name = #scenario, .test_func = run_in_child, .initial_state = (void *)(scenario) \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_CHILD(the_programs_copy_is_shared),
        IN_CHILD(our_copy_is_hidden_from_the_program),
        IN_CHILD(a_process_without_namespaces_is_served),
        IN_CHILD(zlib_stands_in_for_libdeflate),
        IN_CHILD(a_filter_without_its_library_is_refused),
        IN_CHILD(threads_may_race_to_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
