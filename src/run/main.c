/* talp-run: preloads the monitor, switches it on and becomes the program. */
#include "src/run/arguments.h"
#include "src/run/environment.h"
#include "src/run/message.h"
#include "src/run/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    (void)argc;
    run_arguments arguments = run_read_arguments(argv);
    const char *program = arguments.command[0];

    run_obstacle obstacle = run_preload_obstacle(program);
    if (obstacle.reason)
        run_warn("%s%s %s, so libtalp.so cannot be preloaded into it; it runs unmeasured",
                 obstacle.interpreter ? "the script's interpreter " : "",
                 obstacle.interpreter ? obstacle.interpreter : program, obstacle.reason);
    free(obstacle.interpreter);
    if (run_is_launcher(program))
        run_warn("ranks on other nodes may go unmeasured; write '%s ... talp-run PROGRAM' instead",
                 program);

    if (!obstacle.is_other_system)
        run_set_environment(arguments.flags);
    free(arguments.flags);
    execvp(program, arguments.command);
    int cause = errno;
    bool missing = cause == ENOENT || cause == ENOTDIR;
    bool is_here = missing && !strchr(program, '/') && access(program, X_OK) == 0;
    run_fail(missing ? RUN_NOT_FOUND : RUN_CANNOT_EXECUTE, "cannot run %s: %s", program,
             is_here ? "it is not on PATH; put ./ before it" : strerror(cause));
}
