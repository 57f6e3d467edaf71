#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

#include "src/base/guard.h"
#include "src/job/signals/signals.h"
#include "tests/unit/unit.h"

static const int flag_sets[] = {0, SA_SIGINFO, SA_NODEFER, SA_ONSTACK, SA_NODEFER | SA_RESETHAND};

static volatile int seen;
static volatile int seen_guarded;
static sigjmp_buf way_out;

static void save_nothing(talp_saved_state reason, bool is_fatal) {
    (void)reason;
    (void)is_fatal;
}

static void look(int number) {
    (void)number;
    seen = talp_signals_in_handler();
    seen_guarded = TALP_GUARDED(talp_signals_in_handler);
}

static void look_and_jump(int number) {
    look(number);
    siglongjmp(way_out, 1);
}

static void handle(int number, void (*handler)(int), int flags) {
    seen = seen_guarded = -1;
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

/* Below the frame that the last signal left on the stack, which it does not overwrite. */
__attribute__((noinline)) static bool asks_from_deeper(void) {
    volatile char unused[65536];
    unused[0] = talp_signals_in_handler();
    return unused[0];
}

static void a_handler_from_before_is_adopted(void) {
    handle(SIGCHLD, look, 0);
    raise(SIGCHLD);
    CU_ASSERT_EQUAL(seen, false);
    talp_signals_install(save_nothing);
    raise(SIGCHLD);
    CU_ASSERT_EQUAL(seen, true);
}

static void a_handler_returns(void) {
    talp_signals_install(save_nothing);
    for (size_t at = 0; at < sizeof flag_sets / sizeof *flag_sets; at++) {
        handle(SIGRTMIN, look, flag_sets[at]);
        raise(SIGRTMIN);
        CU_ASSERT(seen == true && seen_guarded == true);
        CU_ASSERT_FALSE(asks_from_deeper());
    }
}

static void a_handler_jumps_out(void) {
    talp_signals_install(save_nothing);
    for (volatile size_t at = 0; at < sizeof flag_sets / sizeof *flag_sets; at++) {
        handle(SIGALRM, look_and_jump, flag_sets[at]);
        if (!sigsetjmp(way_out, true))
            raise(SIGALRM);
        CU_ASSERT(seen == true && seen_guarded == true);
        CU_ASSERT_FALSE(flag_sets[at] & SA_NODEFER ? talp_signals_in_handler()
                                                   : asks_from_deeper());
    }
}

static void a_jump_leaves_the_signal_blocked(void) {
    talp_signals_install(save_nothing);
    handle(SIGUSR2, look_and_jump, 0);
    if (!sigsetjmp(way_out, false))
        raise(SIGUSR2);
    CU_ASSERT_EQUAL(seen, true);
    CU_ASSERT_FALSE(talp_signals_in_handler());
}

static bool is_interrupted_while_waiting(void) {
    talp_guard_allow_signals();
    raise(SIGUSR1);
    talp_guard_block_signals();
    return talp_signals_in_handler();
}

static void a_handler_interrupts_guarded_code(void) {
    talp_signals_install(save_nothing);
    handle(SIGUSR1, look, 0);
    CU_ASSERT_FALSE(TALP_GUARDED(is_interrupted_while_waiting));
    CU_ASSERT_EQUAL(seen, true);
}

static void nothing(int number) {
    (void)number;
}

static void look_after_another(int number) {
    raise(SIGURG);
    look(number);
}

static void a_handler_is_interrupted_by_another(void) {
    talp_signals_install(save_nothing);
    handle(SIGURG, nothing, 0);
    handle(SIGUSR1, look_after_another, 0);
    raise(SIGUSR1);
    CU_ASSERT_EQUAL(seen, true);
    CU_ASSERT_FALSE(asks_from_deeper());
}

static void fill_stack(int number) {
    volatile char frame[16384];
    for (size_t at = 0; at < sizeof frame; at++)
        frame[at] = (char)number;
}

static void wait_in_guard(int number) {
    volatile int kept = number;
    TALP_GUARDED(is_interrupted_while_waiting);
    seen = kept == number;
}

static void the_guard_protects_a_handlers_frames_on_the_signal_stack(void) {
    talp_signals_install(save_nothing);
    handle(SIGUSR1, fill_stack, SA_ONSTACK);
    handle(SIGHUP, wait_in_guard, SA_ONSTACK);
    raise(SIGHUP);
    CU_ASSERT_EQUAL(seen, true);
}

CU_TestInfo unit_tests[] = {
    UNIT_TEST(a_handler_from_before_is_adopted),
    UNIT_TEST(a_handler_returns),
    UNIT_TEST(a_handler_jumps_out),
    UNIT_TEST(a_jump_leaves_the_signal_blocked),
    UNIT_TEST(a_handler_interrupts_guarded_code),
    UNIT_TEST(a_handler_is_interrupted_by_another),
    UNIT_TEST(the_guard_protects_a_handlers_frames_on_the_signal_stack),
    CU_TEST_INFO_NULL,
};
