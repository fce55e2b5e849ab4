// Calls each function a known number of times, one of them in a child too.
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

volatile long watched;

namespace shapes
{
KEPT int area(int side)
{
	return side * side;
}

KEPT int area(int width, int height)
{
	return width * height;
}

template <class A, class B> KEPT int pair(A a, B b)
{
	return a + b;
}
} // namespace shapes

extern "C" KEPT int twice(int value)
{
	return 2 * value;
}

int main()
{
	for (int i = 0; i < 5; i++)
		watched = twice(i) + shapes::area(i) + shapes::area(i, 2) + shapes::pair(i, 'a');

	pid_t child = fork();
	int status = 1;

	if (child == 0)
		_exit(twice(21) != 42);
	return child < 0 || waitpid(child, &status, 0) < 0 || status != 0;
}
