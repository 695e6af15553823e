// SPDX-License-Identifier: GPL-2.0

// Spins in C, under known frames of Go, for as many rounds as it is told.
package main

/*
__attribute__((noinline)) static void spin(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		;
}

__attribute__((noinline)) int work(void)
{
	spin();
	return 1;
}
*/
import "C"

import (
	"os"
	"strconv"
)

//go:noinline
func inner() {
	C.work()
}

//go:noinline
func outer() {
	inner()
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	for i := 0; i < rounds; i++ {
		outer()
	}
}
