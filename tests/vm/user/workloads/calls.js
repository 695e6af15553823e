// SPDX-License-Identifier: GPL-2.0
// Four short functions that call each other, beneath a stack of 60 frames in all.
function fourth(x) { return x + 1; }
function third(x) { return fourth(x) + 1; }
function second(x) { return third(x) + 1; }
function first(x) { return second(x) + 1; }

function descend(depth) {
	let sum = 0;

	if (depth)
		return descend(depth - 1) + 1;
	for (let i = 0; i < 100000; i++)
		sum = first(sum) & 255;
	return sum;
}

for (let round = 0; round < Number(process.argv[2]); round++)
	descend(36);
