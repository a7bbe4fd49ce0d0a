package cli

import (
	"runtime"
	"runtime/debug"
)

// putOffCollecting moves the first garbage collection from 4 MB to 64. A series or a check needs nearly all
// that it has read until its end, so earlier ones would free little and add a tenth to its time.
func putOffCollecting() {
	usual := debug.SetGCPercent(1600)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
