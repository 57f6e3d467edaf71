/* talp-run: preloads the monitor, switches it on and becomes the program. */
#include "src/base/program.h"
#include "src/run/arguments.h"
#include "src/run/environment.h"
#include "src/run/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool is_launcher(const char *command) {
    static const char *const launchers[] = {"mpirun", "mpiexec", "orterun", "prterun",
                                            "srun",   "aprun",   "jsrun"};
    const char *name = basename(command);
    size_t size = strcspn(name, "."); /* mpirun.mpich */
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++)
        if (size == strlen(launchers[i]) && strncmp(name, launchers[i], size) == 0)
            return true;
    return false;
}

int main(int argc, char **argv) {
    (void)argc;
    run_arguments arguments = run_read_arguments(argv);
    const char *program = arguments.command[0];

    talp_obstacle obstacle = talp_preload_obstacle(program);
    if (obstacle.reason)
        run_warn("%s%s %s, so libtalp.so cannot be preloaded into it; it runs unmeasured",
                 *obstacle.interpreter ? "the script's interpreter " : "",
                 *obstacle.interpreter ? obstacle.interpreter : program, obstacle.reason);
    if (is_launcher(program))
        run_warn("ranks on other nodes may go unmeasured; write '%s ... talp-run PROGRAM' instead",
                 program);

    if (!obstacle.is_other_system)
        run_set_environment(arguments.flags);
    /* An env on the way to the interpreter would say it again. */
    if (obstacle.reason)
        unsetenv("TALP_RUN_PID");
    free(arguments.flags);
    execvp(program, arguments.command);
    int cause = errno;
    bool missing = cause == ENOENT || cause == ENOTDIR;
    bool is_here = missing && !strchr(program, '/') && access(program, X_OK) == 0;
    run_fail(missing ? RUN_NOT_FOUND : RUN_CANNOT_EXECUTE, "cannot run %s: %s", program,
             is_here ? "it is not on PATH; put ./ before it" : strerror(cause));
}
