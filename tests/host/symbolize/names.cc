// SPDX-License-Identifier: GPL-2.0
volatile int sink;

namespace shop {
template <typename T> struct Till {
	__attribute__((always_inline)) void ring() { __builtin_trap(); } // @ring
	__attribute__((noinline)) void operator()(int) { ring(); } // @call
};
}

int main()
{
	shop::Till<void(int)>()(sink);
}
