// For comparing names: deep inlining, lambdas, a local class, and code that nothing calls.
#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace shelf
{
template <int N> struct Tag {
	int value;
	bool operator<(const Tag &other) const
	{
		return value < other.value;
	}
};

template <int N> long chain(const std::string &text)
{
	std::map<Tag<N>, std::vector<std::string>> groups;

	for (char letter : text)
		groups[{ letter }].push_back(text.substr(N));
	if constexpr (N > 0)
		return chain<N - 1>(text) + groups.size();
	return groups.size();
}
} // namespace shelf

static volatile long sink;

template <int N> [[gnu::always_inline]] inline void repeat()
{
	sink = sink * 3 + N;
	if constexpr (N > 0) {
		repeat<N - 1>();
		repeat<N - 1>();
	}
}

// --gc-sections drops this, but leaves its DWARF, moved to address 0. It is long enough to reach
// from there over the start of the code that is kept.
void never_called()
{
	repeat<9>();
}

int main(int argc, char **argv)
{
	struct ByLength {
		[[gnu::noinline]] bool operator()(const std::string &a, const std::string &b) const
		{
			return a.size() < b.size();
		}
	};
	std::vector<std::string> words(argv, argv + argc);
	std::function<long()> count = [&] { return shelf::chain<2>(words.front()); };

	std::stable_sort(words.begin(), words.end(), ByLength());
	return count() == 0;
}
