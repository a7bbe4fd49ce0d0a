package logscan

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/sys/unix"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"fixup/internal/sys/unpack"
)

// Logs lists the files under a build folder that are logs by their names, and the folders that could not be read.
// Among them are those in which configure, CMake and Meson keep what the compiler really said.
func Logs(ctx context.Context, dir string) (logs []string, faults []error) {
	logName := regexp.MustCompile(`(?i)(` + strings.Join([]string{
		`\.(log(\.\d+)?|err|out|stderr|stdout|[oe]\d{3,})`,
		`(^|[-_.])(log|out|output)(-?\d+)?\.txt`,
		`^log(\.(build|\w*make))?`,
		`^CMakeConfigureLog\.yaml`,
	}, "|") + `)(\.(gz|xz|zst|bz2))?$`)
	// The slash makes the walk enter a folder that is named through a link.
	_ = filepath.WalkDir(dir+"/", func(path string, item fs.DirEntry, err error) error {
		switch {
		case err != nil:
			faults = append(faults, err)
		case item.IsDir() && (item.Name() == ".git" || item.Name() == ".fixup"):
			return fs.SkipDir
		case logName.MatchString(item.Name()) && item.Name() != "a.out" && isRegular(path):
			logs = append(logs, path)
		}
		return ctx.Err() // the caller asks the context too
	})
	return logs, faults
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

const (
	// margin is the context that a page has on each side of the part that is searched.
	margin   = 128 << 10
	pageSize = 2 << 20
	// pagesInFlight lets one page be read, and others be searched, while the rules are tried on the oldest.
	pagesInFlight = 4
	pipeSize      = 1 << 20
)

// searchedPage is a page with the index's work on it, which is there once ready is closed.
type searchedPage struct {
	*page
	ready     chan struct{}
	places    []int
	lineFeeds int
}

// Read scans a log of any size, which may be compressed or in UTF-16.
// If it cannot be read to its end, the result covers what could.
func (s *Scanner) Read(ctx context.Context, log io.Reader) (Result, error) {
	pages := make(chan *searchedPage, pagesInFlight)
	buffers := make(chan []byte, pagesInFlight)
	defer close(buffers)
	for range pagesInFlight {
		buffers <- nil
	}
	var readErr error
	go func() {
		defer close(pages)
		readErr = paginate(log, buffers, func(p *page) { pages <- s.startSearch(p) })
	}()
	scan := s.newScan()
	linesBefore := 0
	for {
		select {
		case <-ctx.Done():
			return Result{}, ctx.Err()
		case p, more := <-pages:
			if !more {
				return scan.finishLog(), readErr
			}
			<-p.ready
			p.cursor = lineCursor{at: p.from, linesBefore: linesBefore}
			scan.read(p.page, p.places)
			linesBefore += p.lineFeeds
			buffers <- p.data
		}
	}
}

func (s *Scanner) startSearch(p *page) *searchedPage {
	searched := &searchedPage{page: p, ready: make(chan struct{})}
	go func() {
		defer close(searched.ready)
		searched.places = s.index.search(p)
		searched.lineFeeds = bytes.Count(p.data[p.from:p.to], []byte{'\n'})
	}()
	return searched
}

// paginate reads a log into the buffers, as pages that overlap by their margins.
func paginate(log io.Reader, buffers <-chan []byte, send func(*page)) error {
	if file, ok := log.(*os.File); ok {
		// A wider pipe means fewer switches between the writer and us. Any other file refuses, which is fine.
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETPIPE_SZ, pipeSize)
	}
	unpacked, err := unpack.NewReader(log)
	if err != nil {
		return err
	}
	defer unpacked.Close()
	text := fromUTF16(unpacked)
	var overlap []byte
	var offset int64
	for buffer := range buffers {
		if buffer == nil {
			buffer = make([]byte, pageSize)
		}
		kept := copy(buffer, overlap)
		read, err := fill(text, buffer[kept:])
		size := kept + read
		endLinesAtReturns(buffer[kept:size])
		if err != nil {
			send(&page{data: buffer[:size], from: kept / 2, to: size, offset: offset})
			if errors.Is(err, io.EOF) {
				return nil
			}
			return err
		}
		send(&page{data: buffer, from: kept / 2, to: pageSize - margin, offset: offset})
		overlap = buffer[pageSize-2*margin:]
		offset += pageSize - 2*margin
	}
	return nil
}

// fill is io.ReadFull, except that it keeps a log's end apart from a truncated archive's, and makes spaces plain.
func fill(text io.Reader, buffer []byte) (size int, err error) {
	for size < len(buffer) && err == nil {
		var read int
		read, err = text.Read(buffer[size:])
		// The last read may have ended inside a character.
		start := max(size-1, 0)
		size = start + plainSpaces(buffer[start:size+read])
	}
	return size, err
}

// plainSpaces replaces the no-break spaces of text from a web page, which would hide anchors, and returns its length.
func plainSpaces(text []byte) int {
	if !bytes.Contains(text, []byte(noBreakSpace)) {
		return len(text)
	}
	return copy(text, bytes.ReplaceAll(text, []byte(noBreakSpace), []byte{' '}))
}

// endLinesAtReturns makes lines of text that has only carriage returns.
func endLinesAtReturns(text []byte) {
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 {
		copy(text, bytes.ReplaceAll(text, []byte{'\r'}, []byte{'\n'}))
	}
}

// fromUTF16 leaves other text alone, because passing it through a transformer costs more than the search.
func fromUTF16(text io.Reader) io.Reader {
	buffered := bufio.NewReader(text)
	if mark, _ := buffered.Peek(2); string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	}
	return buffered
}
