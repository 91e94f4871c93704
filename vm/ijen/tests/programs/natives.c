// The C half of Natives.java, Lifetimes.java, Leaving.java and Foreign.java.

#include <errno.h>
#include <jni.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define JNI(function, ...) (*env)->function(env __VA_OPT__(,) __VA_ARGS__)

static JavaVM *vm;
static jclass natives;

static jint minus_two_with_garbage(JNIEnv *env, jclass class) { return 0x1234fe; }

jint JNI_OnLoad(JavaVM *loading, void *reserved) {
    JNIEnv *env;
    vm = loading;
    (*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_21);
    natives = JNI(NewGlobalRef, JNI(FindClass, "Natives"));
    JNINativeMethod method = {"registered", "()B", minus_two_with_garbage};
    JNI(RegisterNatives, natives, &method, 1);
    return JNI_VERSION_21;
}

static jbyte seven(JNIEnv *env, jclass class) { return 7; }

void Java_Natives_rebind(JNIEnv *env, jclass class, jboolean to_nothing) {
    JNINativeMethod method = {"registered", "()B", seven};
    to_nothing ? JNI(UnregisterNatives, class) : JNI(RegisterNatives, class, &method, 1);
}

jdouble Java_Natives_sum(JNIEnv *env, jclass class, jboolean z, jbyte b, jchar c, jshort s, jint i, jlong j, jfloat f1,
                         jdouble d1, jfloat f2, jdouble d2, jfloat f3, jdouble d3, jfloat f4, jdouble d4, jfloat f5,
                         jint last, jstring text) {
    jdouble floats = f1 + 2 * d1 + 3 * f2 + 4 * d2 + 5 * f3 + 6 * d3 + 7 * f4 + 8 * d4 + 9 * f5;
    return z + b + c + s + i + j + floats + last * JNI(GetStringLength, text);
}

jint Java_Natives_overloaded__I(JNIEnv *env, jclass class, jint value) { return -value; }

jint Java_Natives_overloaded___3J(JNIEnv *env, jclass class, jarray values) { return JNI(GetArrayLength, values); }

void Java_Natives_fields(JNIEnv *env, jobject this) {
    jfieldID small = JNI(GetFieldID, natives, "small", "B"), ratio = JNI(GetFieldID, natives, "ratio", "F");
    jfieldID counter = JNI(GetStaticFieldID, natives, "counter", "J");
    counter = JNI(FromReflectedField, JNI(ToReflectedField, natives, counter, JNI_TRUE));
    JNI(SetByteField, this, small, JNI(GetByteField, this, small) * 2);
    JNI(SetFloatField, this, ratio, JNI(GetFloatField, this, ratio) * 3);
    JNI(SetStaticLongField, natives, counter, JNI(GetStaticLongField, natives, counter) << 40);
    JNI(SetObjectField, this, JNI(GetFieldID, natives, "text", "Ljava/lang/String;"), JNI(NewStringUTF, "set"));
    JNI(DeleteLocalRef, this);
}

jobject Java_Natives_calls(JNIEnv *env, jclass class, jobject receiver) {
    jmethodID mix = JNI(GetMethodID, class, "mix", "(BFJDLjava/lang/String;)F");
    mix = JNI(FromReflectedMethod, JNI(ToReflectedMethod, class, mix, JNI_FALSE));
    jstring text = JNI(NewStringUTF, "four");
    jvalue array[] = {{.b = -1}, {.f = 0.25f}, {.j = 10}, {.d = 100}, {.l = text}};
    jfloat sum = JNI(CallFloatMethod, receiver, mix, -1, 0.25f, 10L, 100.0, text);
    sum += JNI(CallNonvirtualFloatMethod, receiver, class, mix, -1, 0.25f, 10L, 100.0, text);
    sum += JNI(CallFloatMethodA, JNI(AllocObject, class), mix, array);
    return JNI(NewObject, class, JNI(GetMethodID, class, "<init>", "(FLjava/lang/String;)V"), sum, text);
}

jboolean Java_Natives_blankStringHasNoCharacters(JNIEnv *env, jclass class) {
    jstring blank = JNI(AllocObject, JNI(FindClass, "java/lang/String"));
    return !JNI(GetStringChars, blank, NULL) && !JNI(GetStringUTFChars, blank, NULL);
}

jclass Java_Natives_find(JNIEnv *env, jclass class, jstring name) {
    return JNI(FindClass, name ? JNI(GetStringUTFChars, name, NULL) : NULL);
}

jstring Java_Natives_strings(JNIEnv *env, jclass class, jstring text) {
    char region[16], result[128];
    const char *utf = JNI(GetStringUTFChars, text, NULL);
    const jchar *chars = JNI(GetStringChars, text, NULL);
    JNI(GetStringUTFRegion, text, 2, 2, region);
    jint copied = JNI(GetStringLength, JNI(NewString, chars, 4));
    snprintf(result, sizeof result, "%s %s %d %x %d", utf + 3, region, JNI(GetStringUTFLength, text), chars[4], copied);
    JNI(ReleaseStringChars, text, chars);
    JNI(ReleaseStringUTFChars, text, utf);
    return JNI(NewStringUTF, result);
}

jobjectArray Java_Natives_arrays(JNIEnv *env, jclass class, jintArray ints, jdoubleArray doubles) {
    jint *elements = JNI(GetIntArrayElements, ints, NULL);
    elements[0] = 10;
    JNI(ReleaseIntArrayElements, ints, elements, JNI_COMMIT);
    elements[1] = 20;
    JNI(ReleaseIntArrayElements, ints, elements, JNI_ABORT);
    jdouble *direct = JNI(GetPrimitiveArrayCritical, doubles, NULL);
    direct[1] += direct[0];
    JNI(ReleasePrimitiveArrayCritical, doubles, direct, 0);
    jshortArray shorts = JNI(NewShortArray, 3);
    JNI(SetShortArrayRegion, shorts, 1, 2, (jshort[]){-1, 300});
    jobjectArray result = JNI(NewObjectArray, 2, JNI(FindClass, "java/lang/Object"), shorts);
    JNI(SetObjectArrayElement, result, 1, JNI(NewBooleanArray, 1));
    return result;
}

void Java_Natives_fail(JNIEnv *env, jclass class, jint how) {
    jint unused[4];
    switch (how) {
    case 0: JNI(ThrowNew, JNI(FindClass, "java/io/IOException"), "from C"); break;
    case 1: JNI(FindClass, "no/Such"); break;
    case 2: JNI(GetFieldID, class, "absent", "I"); break;
    case 3: JNI(GetStaticMethodID, class, "mix", "()V"); break;
    case 4: JNI(GetIntArrayRegion, JNI(NewIntArray, 2), 1, 2, unused); break;
    case 8: JNI(SetObjectArrayElement, JNI(NewObjectArray, 3, JNI(FindClass, "[[I"), NULL), 2, class); break;
    default:
        JNI(CallStaticVoidMethod, class, JNI(GetStaticMethodID, class, "thrower", "()V"));
        jthrowable thrown = JNI(ExceptionOccurred);
        JNI(ExceptionClear);
        if (how == 6) JNI(Throw, thrown);
    }
}

jstring Java_Natives_references(JNIEnv *env, jclass class, jobject object) {
    char result[64];
    jweak kept = JNI(NewWeakGlobalRef, object);
    JNI(PushLocalFrame, 4);
    jweak lost = JNI(NewWeakGlobalRef, JNI(NewIntArray, 1));
    jobject survivor = JNI(PopLocalFrame, JNI(NewIntArray, 5));
    jclass system = JNI(FindClass, "java/lang/System");
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
    snprintf(result, sizeof result, "%d %d %d %d%d%d", JNI(IsSameObject, kept, object), JNI(IsSameObject, lost, NULL),
             JNI(GetArrayLength, survivor), JNI(GetObjectRefType, object), JNI(GetObjectRefType, natives),
             JNI(GetObjectRefType, kept));
    JNI(DeleteWeakGlobalRef, kept);
    return JNI(NewStringUTF, result);
}

jobject Java_Natives_buffer(JNIEnv *env, jclass class) {
    static char bytes[] = "abcd";
    jobject buffer = JNI(NewDirectByteBuffer, bytes, 4);
    return JNI(GetDirectBufferAddress, buffer) == bytes && JNI(GetDirectBufferCapacity, buffer) == 4 ? buffer : NULL;
}

static void *attached(void *unused) {
    JNIEnv *env;
    JavaVMAttachArgs arguments = {JNI_VERSION_21, "attached", NULL};
    if ((*vm)->GetEnv(vm, (void **) &env, JNI_VERSION_21) != JNI_EDETACHED) return NULL;
    (*vm)->AttachCurrentThread(vm, (void **) &env, &arguments);
    jclass class = JNI(FindClass, "Natives");
    jmethodID report = JNI(GetStaticMethodID, class, "report", "(Ljava/lang/String;)V");
    JNI(CallStaticVoidMethod, class, report, JNI(NewStringUTF, "called"));
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

void on_thread(void *(*run)(void *)) {
    pthread_t thread;
    pthread_create(&thread, NULL, run, NULL);
    pthread_join(thread, NULL);
}

void Java_Natives_fromAnotherThread(JNIEnv *env, jclass class) { on_thread(attached); }

void Java_Lifetimes_enter(JNIEnv *env, jclass class, jobject monitor) { JNI(MonitorEnter, monitor); }

void Java_Lifetimes_exit(JNIEnv *env, jclass class, jobject monitor) { JNI(MonitorExit, monitor); }

static jobject shared;

static void *entering(void *unused) {
    JNIEnv *env;
    (*vm)->AttachCurrentThread(vm, (void **) &env, NULL);
    JNI(MonitorEnter, shared);
    JNI(MonitorEnter, shared);
    (*vm)->DetachCurrentThread(vm);
    return NULL;
}

void Java_Lifetimes_enterAndDetach(JNIEnv *env, jclass class, jobject monitor) {
    shared = JNI(NewGlobalRef, monitor);
    on_thread(entering);
}

// Each reference is deleted after the next has been made, so a stack of slots would keep growing.
jint Java_Lifetimes_distinctSlots(JNIEnv *env, jclass class, jint rounds) {
    jobject seen[rounds], previous = JNI(FindClass, "Ljava/lang/String;");
    jint count = 0;
    for (jint round = 0; round < rounds; round++) {
        JNI(PushLocalFrame, 1);
        JNI(ThrowNew, JNI(FindClass, "java/lang/Error"), "ignored");
        JNI(ExceptionClear);
        jobject next = JNI(PopLocalFrame, previous);
        JNI(DeleteLocalRef, previous);
        previous = next;
        jint index = 0;
        while (index < count && seen[index] != next) index++;
        if (index == count) seen[count++] = next;
    }
    return JNI(IsSameObject, previous, JNI(FindClass, "java/lang/String")) ? count : rounds;
}

void Java_Lifetimes_abandonFrame(JNIEnv *env, jclass class) { JNI(PushLocalFrame, 1); }

jboolean Java_Lifetimes_freesAroundAbandonedFrame(JNIEnv *env, jclass class) {
    JNI(PushLocalFrame, 1);
    jweak lost = JNI(NewWeakGlobalRef, JNI(NewIntArray, 1));
    JNI(CallStaticVoidMethod, class, JNI(GetStaticMethodID, class, "abandonFrame", "()V"));
    JNI(PopLocalFrame, NULL);
    jclass system = JNI(FindClass, "java/lang/System");
    JNI(CallStaticVoidMethod, system, JNI(GetStaticMethodID, system, "gc", "()V"));
    return JNI(IsSameObject, lost, NULL);
}

static atomic_int works;

void Java_Leaving_work(JNIEnv *env, jclass class, jint microseconds) {
    usleep(microseconds);
    works++;
}

static void *attaching_late(void *unused) {
    JNIEnv *env;
    printf("attached: %d\n", (*vm)->AttachCurrentThread(vm, (void **) &env, NULL) == JNI_OK);
    return NULL;
}

static void watch_work(void) {
    int before = works;
    usleep(50000);
    printf("late work: %d\n", works - before);
    on_thread(attaching_late);
}

void Java_Leaving_watchExit(JNIEnv *env, jclass class) { atexit(watch_work); }

struct pair { double real; long whole; };

struct pair twice(struct pair (*function)(struct pair), struct pair value) { return function(function(value)); }

long spill(long (*function)(long, long, long, long, long, long, int, float)) { return function(1, 2, 3, 4, 5, 6, -7, 8); }

int fail_with(int code) { errno = code; return 0x1234ff; }
