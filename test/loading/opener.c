/* opener FILE MODULE... loads all modules privately, as Python does, then runs each one's main() on FILE. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++)
        if (!dlopen(argv[i], RTLD_NOW | RTLD_LOCAL)) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
    for (int i = 2; i < argc; i++) {
        int (*module_main)(int, char **) = dlsym(dlopen(argv[i], RTLD_NOW | RTLD_NOLOAD), "main");
        if (module_main(2, (char *[]){argv[i], argv[1], NULL}) != 0)
            return 1;
    }
    return 0;
}
