// The C side of Hosting.java.
#include <jni.h>
#include <pthread.h>
#include <semaphore.h>
#include <xmmintrin.h>

#define FLUSH_TO_ZERO 0x8040

static JavaVM *vm;
static jclass hosting;
static pthread_key_t key;
static sem_t entered, released;

// What some compilers link into a library that is built for fast math.
__attribute__((constructor)) static void set_fast_math(void) {
    _mm_setcsr(_mm_getcsr() | FLUSH_TO_ZERO);
}

JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM *own, void *unused) {
    vm = own;
    sem_init(&entered, 0, 0);
    sem_init(&released, 0, 0);
    set_fast_math();
    return JNI_VERSION_1_8;
}

static void call(JNIEnv *env, const char *name, int argument) {
    (*env)->CallStaticVoidMethod(env, hosting, (*env)->GetStaticMethodID(env, hosting, name, "(I)V"), argument);
}

// Returns whether the caller's own mode has survived the calls.
JNIEXPORT jboolean JNICALL Java_Hosting_callWithFastMath(JNIEnv *env, jclass class, jlong upcall) {
    unsigned before = _mm_getcsr();
    hosting = class;
    set_fast_math();
    call(env, "showArithmetic", 1);
    ((void (*)(int)) upcall)(2);
    jboolean is_kept = (_mm_getcsr() & FLUSH_TO_ZERO) == FLUSH_TO_ZERO;
    _mm_setcsr(before);
    return is_kept;
}

static void last_jni_call(void *env) {
    call(env, "last", -1);
    (*vm)->DetachCurrentThread(vm);
}

static void *attached(void *unused) {
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **) &env, 0);
    pthread_setspecific(key, env);
    call(env, "first", -1);
    return 0;
}

static void last_upcall(void *upcall) {
    ((void (*)(int)) upcall)(-1);
}

static void *upcalling(void *upcall) {
    pthread_setspecific(key, upcall);
    last_upcall(upcall);
    return 0;
}

// Runs a thread that calls Java in its body and again in the destructor of a key: by the upcall, or else through JNI.
JNIEXPORT void JNICALL Java_Hosting_callAtThreadExit(JNIEnv *env, jclass class, jlong upcall) {
    pthread_t thread;
    hosting = (*env)->NewGlobalRef(env, class);
    pthread_key_create(&key, upcall ? last_upcall : last_jni_call);
    pthread_create(&thread, 0, upcall ? upcalling : attached, (void *) upcall);
    pthread_join(thread, 0);
}

// Stays in a critical region until it is released, and then writes to the array.
JNIEXPORT void JNICALL Java_Hosting_hold(JNIEnv *env, jclass class, jintArray array, jint value) {
    jint *elements = (*env)->GetPrimitiveArrayCritical(env, array, 0);
    sem_post(&entered);
    sem_wait(&released);
    elements[1] = elements[0] + value;
    (*env)->ReleasePrimitiveArrayCritical(env, array, elements, 0);
}

JNIEXPORT void JNICALL Java_Hosting_awaitHolder(JNIEnv *env, jclass class) {
    sem_wait(&entered);
}

JNIEXPORT void JNICALL Java_Hosting_releaseHolder(JNIEnv *env, jclass class) {
    sem_post(&released);
}
