// SPDX-License-Identifier: GPL-2.0
function fibonacci(n) {
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

for (let round = 0; round < Number(process.argv[2]); round++) {
	const words = Array.from({ length: 2000 }, (_, i) => `w${i * 7919 % 1009}`);

	JSON.parse(JSON.stringify(words)).sort((a, b) => (a < b ? -1 : 1));
	fibonacci(20);
}
