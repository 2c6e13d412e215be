#include "tools/launcher/rules_check.h"

#include "support/settings/rules.h"
#include "support/text.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void print(const struct rules *rules, const char *path)
{
    printf("\n%zu rules in %s\n", rules->count, text_word(path).text);
    for (size_t i = 0; i < rules->count; i++) {
        printf("line %u: ", rules->items[i].line);
        for (const char *at = rules->items[i].text; *at;) {
            const size_t bytes = text_printable_bytes(at);
            printf("%.*s", bytes ? (int)bytes : 1, bytes ? at : *at == '\t' ? " " : "?");
            at += bytes ? bytes : 1;
        }
        putchar('\n');
    }
}

bool rules_check(bool prints, struct failure *failure)
{
    struct failure cause = {0};
    struct rules rules = {0};
    struct settings settings;
    char path[PATH_MAX];
    size_t bytes;

    settings_read(&settings, environ, NULL, NULL);
    if (!*settings.rules_path)
        return true;
    char *text = rules_load(settings.rules_path, &bytes, &cause);
    if (text && rules_parse(&rules, text, bytes, &cause) && prints)
        print(&rules, settings.rules_path);
    rules_free(&rules);
    free(text);
    if (!cause.failed && realpath(settings.rules_path, path))
        setenv(SETTINGS_PREFIX "RULES", path, 1);
    return !cause.failed ||
           FAILURE(failure, "the rules in %.60s: %s", text_word(settings.rules_path).text, cause.cause);
}
