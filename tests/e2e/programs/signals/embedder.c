/* Starts Python when the monitor is on. Python installs its handler only over the default. */
#include <Python.h>
#include <signal.h>

#include "signals/phase.h"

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
