package cache

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Fingerprint changes whenever one of the files does, or one of some NAME=value settings.
// Unlike a Slot, it does not depend on fixup's own binary.
func Fingerprint(paths, environment []string) string {
	sum, _ := checksum([]byte(strings.Join(slices.Concat(paths, environment), "\x00")), paths)
	return hex.EncodeToString(sum)
}

// stamp changes whenever a file does. No user can set the change time, so an edit
// that keeps the size and puts the modification time back is still seen.
type stamp struct {
	inode, size, modified, changed int64
}

func stampOf(path string) (stamp, bool) {
	var status syscall.Stat_t
	if syscall.Stat(path, &status) != nil {
		return stamp{}, false
	}
	return stamp{int64(status.Ino), status.Size, status.Mtim.Nano(), status.Ctim.Nano()}, true
}

// settled is the time after which another change would give another stamp.
func (s stamp) settled() time.Time {
	tick := 10 * time.Millisecond
	if s.changed%int64(time.Second) == 0 {
		tick = 2 * time.Second // Lustre keeps whole seconds
	}
	return time.Unix(0, s.changed).Add(tick)
}

// checksum hashes body with the paths' present stamps, and says when the last of those settled.
func checksum(body []byte, paths []string) (sum []byte, settled time.Time) {
	stamps := make([]byte, 0, 32*len(paths))
	for _, path := range paths {
		stamp, _ := stampOf(path)
		for _, field := range []int64{stamp.inode, stamp.size, stamp.modified, stamp.changed} {
			stamps = binary.LittleEndian.AppendUint64(stamps, uint64(field))
		}
		if stamp.settled().After(settled) {
			settled = stamp.settled()
		}
	}
	hash := sha256.New()
	hash.Write(body)
	hash.Write(stamps)
	return hash.Sum(nil), settled
}
