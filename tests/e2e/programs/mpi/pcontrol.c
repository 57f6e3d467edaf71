/* Gives MPI_Pcontrol more arguments of each class than registers hold. With AS_TOOL it is a tool
 * that prints them. */
#include <stdarg.h>
#include <stdio.h>

int MPI_Pcontrol(int level, ...);

#ifdef AS_TOOL
int MPI_Pcontrol(int level, ...) {
    va_list rest;
    va_start(rest, level);
    for (int pair = 0; pair < level; pair++) {
        printf("%g ", va_arg(rest, double));
        printf("%s ", va_arg(rest, const char *));
    }
    printf("%Lg\n", va_arg(rest, long double));
    va_end(rest);
    return level;
}
#else
int main(void) {
    return MPI_Pcontrol(10, 0.5, "a", 1.5, "b", 2.5, "c", 3.5, "d", 4.5, "e", 5.5, "f", 6.5, "g",
                        7.5, "h", 8.5, "i", 9.5, "j", 10.5L) != 10;
}
#endif
