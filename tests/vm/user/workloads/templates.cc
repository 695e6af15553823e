// SPDX-License-Identifier: GPL-2.0
// Work for the compiler. It includes nothing, so the guest needs no headers.
template <int N> struct Mix {
	static long run(const long *values, int count)
	{
		long sum = N;

		for (int i = 0; i < count; i++)
			sum += values[i] % (N + 2) ? values[i] * N : sum >> 3;
		return sum + Mix<N - 1>::run(values + 1, count - 1);
	}
};

template <> struct Mix<0> {
	static long run(const long *, int)
	{
		return 0;
	}
};

long mix(const long *values, int count)
{
	return Mix<DEPTH>::run(values, count);
}
