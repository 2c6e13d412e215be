/* A module that imports a function with a symbol version and one without. */
#include <zlib.h>

#pragma GCC visibility push(default)
unsigned long calls_compressBound(unsigned long bytes);
unsigned long calls_adler32(unsigned long sum);
#pragma GCC visibility pop

unsigned long calls_compressBound(unsigned long bytes)
{
    return compressBound(bytes);
}

unsigned long calls_adler32(unsigned long sum)
{
    return adler32(sum, (const Bytef *)"", 0);
}
