/* The C between Frames.throughC and Frames.calledFromC. It needs no jni.h, since the places of
 * JNI's functions in their table are fixed. */

enum { GET_STATIC_METHOD_ID = 113, CALL_STATIC_VOID_METHOD_A = 143 };

struct jni {
	void (*const *functions)(void);
};

typedef void *method_finder(struct jni *, void *class, const char *name, const char *signature);
typedef void method_caller(struct jni *, void *class, void *method, const void *arguments);

static volatile int calls;

__attribute__((noinline)) static void in_c(struct jni *jni, void *class)
{
	void *method = ((method_finder *)jni->functions[GET_STATIC_METHOD_ID])(
		jni, class, "calledFromC", "()V");

	((method_caller *)jni->functions[CALL_STATIC_VOID_METHOD_A])(jni, class, method, "");
	calls++;
}

void Java_Frames_throughC(struct jni *jni, void *class)
{
	in_c(jni, class);
	calls++;
}
