package cli

import (
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// putOffCollecting moves the first garbage collection from 4 MB to 64. A series or a check needs nearly all
// that it has read until its end, so earlier ones would free little and add a tenth to its time.
func putOffCollecting() {
	usual := debug.SetGCPercent(1600)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// useHugePages puts the next megabytes of the heap in huge pages, where Linux gives them only on request.
// Page faults otherwise take a sixth of the time of a series, or more. The runtime has no setting for this.
func useHugePages() {
	usual := debug.SetGCPercent(-1)
	defer debug.SetGCPercent(usual)
	room := make([]byte, 24<<20)
	_ = unix.Madvise(room, unix.MADV_HUGEPAGE) // without them it is only slower
	runtime.GC()                               // frees the room, and its pages keep the advice
}
