// SPDX-License-Identifier: GPL-2.0
package main

import (
	"fmt"
	"reflect"
	"runtime"
)

// Prints where its caller is, from the start of main.report.
//
//go:noinline
func report() {
	pcs := make([]uintptr, 1)
	runtime.Callers(2, pcs)
	fmt.Println(int64(pcs[0] - reflect.ValueOf(report).Pointer()))
}

func inner() {
	report() // @inner
}

func middle() {
	inner() // @middle
}

//go:noinline
func outer() {
	middle() // @outer
}

func main() {
	outer()
}
