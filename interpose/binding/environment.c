#include "interpose/binding/environment.h"

#include "support/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static char log_path[SETTINGS_PATH_BYTES];
static atomic_bool disabled, asks_for_more;

static void complain(const char *message, void *context)
{
    (void)context;
    log_warning("%s", message);
}

void environment_read(struct settings *settings, bool warn)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;

    settings_read(settings, environ, warn && !atomic_flag_test_and_set(&warned) ? complain : NULL, NULL);
    disabled = settings->disable;
    log_is_quiet = settings->quiet;
    asks_for_more =
        settings->compress.codec != COMPRESS_NONE || *settings->rules_path || settings->report.wanted;
    pthread_mutex_lock(&log_lock);
    if (settings->debug != log_categories || strcmp(settings->log_path, log_path) != 0) {
        memcpy(log_path, settings->log_path, sizeof log_path);
        log_configure(settings->debug, log_path);
    }
    pthread_mutex_unlock(&log_lock);
}

bool environment_share(struct settings *settings, const struct team *team, struct failure *failure)
{
    const struct settings own = *settings;
    const bool shared = team_broadcast(team, 0, settings, sizeof *settings, failure);

    settings->threads = own.threads;
    settings->debug = own.debug;
    memcpy(settings->log_path, own.log_path, sizeof own.log_path);
    return shared;
}

static void read_first(void)
{
    int saved_errno = errno;
    struct settings settings;

    environment_read(&settings, false);
    errno = saved_errno;
}

void environment_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_first);
}

bool environment_asks_for_more(void)
{
    return asks_for_more;
}

bool environment_is_disabled(void)
{
    environment_start();
    return disabled;
}
