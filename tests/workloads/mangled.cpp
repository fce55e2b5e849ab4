// True stack: geometry::Grid<long, 3>::step [inlined] <- geometry::Grid<long, 3>::run <- main
#include <ctime>

namespace geometry
{
template <typename Cell, int Rank> struct Grid {
	volatile Cell sum;

	__attribute__((always_inline)) void step(int by)
	{
		for (int i = 0; i < 1000000; i++)
			sum = sum + by;
	}

	__attribute__((noinline)) void run(const char *text)
	{
		while (std::clock() < CLOCKS_PER_SEC / 5)
			step(*text);
	}
};
} // namespace geometry

int main(int, char **argv)
{
	static geometry::Grid<long, 3> grid;

	grid.run(argv[0]);
	return grid.sum == 0;
}
