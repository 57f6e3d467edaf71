/* Starts Python when the monitor is on. Python installs its handler only over the default. */
#include <signal.h>

#include "signals/phase.h"

void Py_Initialize(void);
int PyRun_SimpleString(const char *script);
int Py_FinalizeEx(void);

int main(void) {
    signal(SIGINT, SIG_DFL);
    finish_phase();
    Py_Initialize();
    CHECK(PyRun_SimpleString("import os, signal, time\n"
                             "try:\n"
                             "    os.kill(os.getpid(), signal.SIGINT)\n"
                             "    time.sleep(60)\n"
                             "except KeyboardInterrupt:\n"
                             "    print('interrupted')\n") == 0);
    return Py_FinalizeEx();
}
