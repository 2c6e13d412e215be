#include "tools/launcher/program.h"

#include "support/text.h"
#include "tools/launcher/complain.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* What execvp() searches when PATH is unset. */
#define DEFAULT_PATH "/bin:/usr/bin"

static int executable_error(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return errno;
    if (S_ISDIR(file.st_mode))
        return EISDIR;
    return S_ISREG(file.st_mode) && access(path, X_OK) == 0 ? 0 : EACCES;
}

int program_find(const char *name, char path[PATH_MAX])
{
    if (strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX ? executable_error(path) : ENAMETOOLONG;

    const char *folder = getenv("PATH");
    int error = ENOENT;
    for (folder = folder ? folder : DEFAULT_PATH;; folder++) {
        int length = (int)strcspn(folder, ":");
        if (snprintf(path, PATH_MAX, "%.*s/%s", length ? length : 1, length ? folder : ".", name) <
            PATH_MAX) {
            int found = executable_error(path);
            if (found == 0)
                return 0;
            /* A folder that cannot be searched does not make a missing program a forbidden one. */
            if (found == EACCES && access(path, F_OK) == 0)
                error = EACCES;
        }
        folder += length;
        if (!*folder)
            return error;
    }
}

int program_complain(const char *name, int error)
{
    const struct text_word word = text_word(name);
    if (error != ENOENT)
        return complain(STATUS_NOT_EXECUTABLE, "%s: %s", word.text, strerror(error));
    if (strchr(name, '/'))
        return complain(STATUS_NOT_FOUND, "%s: %s", word.text, strerror(error));
    if (executable_error(name) == 0)
        return complain(STATUS_NOT_FOUND,
                        "%s: command not found; for the one in this folder, put ./ before it", word.text);
    return complain(STATUS_NOT_FOUND, "%s: command not found", word.text);
}

int program_exec(char *const *command)
{
    char path[PATH_MAX];
    int error = program_find(command[0], path);
    if (error)
        return program_complain(command[0], error);

    execvp(path, command);
    if (errno == ENOENT)
        return complain(STATUS_NOT_FOUND, "%s: its interpreter is missing", text_word(command[0]).text);
    return program_complain(command[0], errno);
}

static pid_t spawn_into(int output_fd, const char *const *command)
{
    posix_spawn_file_actions_t actions;
    pid_t child;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int error = posix_spawnp(&child, command[0], &actions, NULL, (char *const *)command, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error ? -1 : child;
}

char *program_output(const char *const *command)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    pid_t child = spawn_into(ends[1], command);
    close(ends[1]);

    char *output = NULL;
    size_t capacity = 0;
    FILE *stream = fdopen(ends[0], "r");
    if (!stream || getdelim(&output, &capacity, '\0', stream) < 0) {
        free(output);
        output = NULL;
    }
    if (stream)
        fclose(stream);
    else
        close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return output;
}
