/* Divides by zero. */
int main(void) {
    volatile double zero = 0;
    return 1 / zero < 0;
}
