// SPDX-License-Identifier: GPL-2.0
extern "C" void probe(void);

static volatile int sink;

struct Guard {
	~Guard() { sink++; }
};

static __attribute__((noinline)) void fail()
{
	Guard guard;

	if (!sink)
		throw 1;
}

int main()
{
	try {
		fail();
	} catch (int) {
		probe();
		return 0;
	}
	return 1;
}
