/* Fits only while nobody else has used up the loader's spare static TLS. */
static _Thread_local __attribute__((tls_model("initial-exec"))) int words[384] = {[383] = 42};

int *last_word(void) {
    return &words[383];
}
