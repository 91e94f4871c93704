// A library with fault handlers of its own. With EARLY_HANDLERS set, it installs them as soon as it is loaded.

#include <dlfcn.h>
#include <jni.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, FOREIGN_FAULT = 70, WRONG_MASK = 71 };

static char *volatile guarded;
static volatile int faults;

static void on_fault(int signal, siginfo_t *info, void *context) {
    if (signal == SIGSEGV && guarded && info->si_addr == guarded) {
        sigset_t mask;
        pthread_sigmask(SIG_BLOCK, NULL, &mask);
        if (!sigismember(&mask, SIGUSR1) || !sigismember(&mask, SIGSEGV)) _exit(WRONG_MASK);
        faults++;
        mprotect(guarded, PAGE, PROT_READ);
        return;
    }
    // Under -XX:+AllowUserSignalHandlers, the VM's own faults come here first.
    int (*of_vm)(int, siginfo_t *, void *, int) = dlsym(RTLD_DEFAULT, "JVM_handle_linux_signal");
    const char *mode = getenv("EARLY_HANDLERS");
    if (!mode || strcmp(mode, "forward") != 0 || !of_vm(signal, info, context, 0)) _exit(FOREIGN_FAULT);
}

JNIEXPORT void JNICALL Java_Signals_installHandlers(JNIEnv *env, jclass class) {
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaddset(&action.sa_mask, SIGUSR1);
    int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    for (int i = 0; i < 4; i++) sigaction(signals[i], &action, NULL);
}

__attribute__((constructor)) static void on_load(void) {
    if (getenv("EARLY_HANDLERS")) Java_Signals_installHandlers(NULL, NULL);
}

JNIEXPORT jint JNICALL Java_Signals_touchGuardedPage(JNIEnv *env, jclass class) {
    guarded = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char zero = *(volatile char *)guarded;
    return faults + zero;
}
