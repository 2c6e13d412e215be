/*
 * steps STEP... where a step is ACTION:NAME and ./NAME.so is a module. The action is `close`; or it opens the
 * module, with `now` or `lazy` and perhaps `+global` or `+deep`; or it names a function, whose result is
 * printed. With `+threads`, several threads call the function at once.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { THREADS = 4 };

static pthread_barrier_t barrier;

static void *must(void *handle)
{
    if (!handle) {
        fprintf(stderr, "%s\n", dlerror());
        exit(1);
    }
    return handle;
}

static void *call_with_others(void *function)
{
    pthread_barrier_wait(&barrier);
    printf("%d\n", ((int (*)(void))function)());
    return NULL;
}

static void call(void *function, unsigned count)
{
    pthread_t threads[THREADS];

    pthread_barrier_init(&barrier, NULL, count);
    for (unsigned i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, call_with_others, function);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&barrier);
}

static void take_step(char *action, const char *path)
{
    const int options =
        (strstr(action, "+global") ? RTLD_GLOBAL : 0) | (strstr(action, "+deep") ? RTLD_DEEPBIND : 0);
    const unsigned threads = strstr(action, "+threads") ? THREADS : 1;

    *strchrnul(action, '+') = '\0';
    if (strcmp(action, "now") == 0 || strcmp(action, "lazy") == 0) {
        must(dlopen(path, options | (*action == 'n' ? RTLD_NOW : RTLD_LAZY)));
        return;
    }
    void *module = must(dlopen(path, RTLD_LAZY | RTLD_NOLOAD));
    if (strcmp(action, "close") == 0)
        dlclose(module);
    else
        call(must(dlsym(module, action)), threads);
    dlclose(module);
}

int main(int argc, char **argv)
{
    char path[64];

    for (int i = 1; i < argc; i++) {
        char *colon = strchr(argv[i], ':');
        *colon = '\0';
        snprintf(path, sizeof path, "./%s.so", colon + 1);
        take_step(argv[i], path);
    }
    puts("end");
    return 0;
}
