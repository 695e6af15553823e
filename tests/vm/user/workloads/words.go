// SPDX-License-Identifier: GPL-2.0

// With an argument, a workload. Without, one sample under two known frames.
package main

import (
	"os"
	"sort"
	"strconv"
	"syscall"
)

//go:noinline
func inner() {
	syscall.RawSyscall(syscall.SYS_GETPRIORITY, 0, 0, 0)
}

//go:noinline
func outer() {
	inner()
}

func main() {
	if len(os.Args) == 1 {
		outer()
		return
	}
	rounds, _ := strconv.Atoi(os.Args[1])
	for round := 0; round < rounds; round++ {
		words := make([]string, 5000)
		for i := range words {
			words[i] = strconv.Itoa(i * 7919 % 5003)
		}
		sort.Strings(words)
	}
}
