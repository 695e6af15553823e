// SPDX-License-Identifier: GPL-2.0
/* Multiplies matrices with the kernels that oneDNN generates. */
#include <dnnl.h>

#define N 150

int main(void)
{
	static float a[N * N], b[N * N], c[N * N];

	for (int round = 0; round < 20; round++)
		if (dnnl_sgemm('N', 'N', N, N, N, 1, a, N, b, N, 0, c, N) ||
		    dnnl_sgemm('T', 'N', N, N - 7, N, 1, a, N, b, N, 1, c, N))
			return 1;
	return 0;
}
