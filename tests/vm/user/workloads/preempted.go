// SPDX-License-Identifier: GPL-2.0

// Collects garbage beside a loop that only a signal can stop.
package main

import (
	"runtime"
	"sync/atomic"
)

var started, done int32

//go:noinline
func spin() {
	for atomic.LoadInt32(&done) == 0 {
		atomic.StoreInt32(&started, 1)
	}
}

func spinner() {
	spin()
}

func main() {
	go spinner()
	for atomic.LoadInt32(&started) == 0 {
		runtime.Gosched()
	}
	for i := 0; i < 10; i++ {
		runtime.GC()
	}
}
