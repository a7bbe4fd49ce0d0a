package builddir

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"fixup/internal/sys/dirs"
)

// maxNinjaLog is the size past which a log is not read, and so shows nothing.
const maxNinjaLog = 256 << 20

// NinjaLog has, by absolute path, the time within which Ninja last wrote each of its outputs.
type NinjaLog map[string]period

type period struct{ from, to time.Time }

// ReadNinjaLog reads the log beside a compilation database. It leaves out what was made before the database or
// build.ninja last changed, since the commands may have been others then. Without a log that can be read, it is empty.
func ReadNinjaLog(database string) NinjaLog {
	dir, err := filepath.Abs(filepath.Dir(database))
	if err != nil {
		return nil
	}
	var configured time.Time
	for _, path := range []string{database, filepath.Join(dir, "build.ninja")} {
		info, err := os.Stat(path)
		if err != nil {
			return nil
		}
		if info.ModTime().After(configured) {
			configured = info.ModTime()
		}
	}
	path := filepath.Join(dir, ".ninja_log")
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxNinjaLog {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	return parseNinjaLog(file, dir, configured)
}

// parseNinjaLog reads lines of start and end in milliseconds, a time in nanoseconds, an output and a hash.
func parseNinjaLog(text io.Reader, dir string, since time.Time) NinjaLog {
	// In this format the time is the output's own. In later ones it is when the command started.
	const exactFormat = 5
	// A file's time comes from a coarse clock.
	const tick = 10 * time.Millisecond
	log := NinjaLog{}
	var format int
	for lines := bufio.NewScanner(text); lines.Scan(); {
		fields := strings.Split(lines.Text(), "\t")
		if len(fields) != 5 {
			_, _ = fmt.Sscanf(lines.Text(), "# ninja log v%d", &format) // any other line says nothing
			continue
		}
		// A number that cannot be read is zero, which fits no file.
		start, _ := strconv.Atoi(fields[0])
		end, _ := strconv.Atoi(fields[1])
		nanoseconds, _ := strconv.ParseInt(fields[2], 10, 64)
		from := time.Unix(0, nanoseconds)
		to := from
		if format > exactFormat {
			to = from.Add(time.Duration(end-start)*time.Millisecond + tick)
		}
		if from.After(since) {
			log[dirs.Under(dir, fields[3])] = period{from, to}
		}
	}
	return log
}

// Made reports whether a file is as Ninja left it.
func (l NinjaLog) Made(path string) bool {
	written, ok := l[path]
	if !ok {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && !info.ModTime().Before(written.from) && !info.ModTime().After(written.to)
}
