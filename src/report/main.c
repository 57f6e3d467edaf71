#include "src/report/command.h"

int main(int argc, char **argv) {
    return talp_report_main(argc, argv);
}
