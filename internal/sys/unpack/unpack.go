// Package unpack reads a stream that may be compressed, whatever its file is called.
package unpack

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Format is a kind of compression.
type Format string

// The formats that NewReader knows.
const (
	None  Format = ""
	Gzip  Format = "gzip"
	Bzip2 Format = "bzip2"
	XZ    Format = "xz"
	Zstd  Format = "zstd"
)

// Endings lists those that the names of compressed files usually have.
func Endings() []string { return []string{".gz", ".bz2", ".xz", ".zst"} }

// headSize is how many bytes Detect needs.
const headSize = 10

// Detect names the compression of a stream that starts with head.
func Detect(head []byte) Format {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	switch {
	case starts("\x1f\x8b\x08"):
		return Gzip
	case starts("\xfd7zXZ\x00"):
		return XZ
	case starts("\x28\xb5\x2f\xfd"), starts("\x50\x2a\x4d\x18"): // the second is how pzstd starts
		return Zstd
	case starts("BZh") && len(head) >= headSize:
		// "BZh" could start a text, so the mark of a first block, or of the end, must follow.
		if mark := string(head[4:10]); mark == "1AY&SY" || mark == "\x17rE8P\x90" {
			return Bzip2
		}
	}
	return None
}

// NewReader returns what r holds, decompressed if it is gzip, bzip2, xz or zstd.
// Closing the result does not close r.
func NewReader(r io.Reader) (io.ReadCloser, error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch Detect(head) {
	case Gzip:
		return gzip.NewReader(buffered)
	case Bzip2:
		return io.NopCloser(bzip2.NewReader(buffered)), nil
	case XZ:
		decoder, err := xz.NewReader(buffered)
		return io.NopCloser(decoder), err
	case Zstd:
		decoder, err := zstd.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	default:
		return io.NopCloser(buffered), nil
	}
}

// NewTextReader is [NewReader] for text: a byte-order mark is dropped, and UTF-16 that has one becomes UTF-8.
func NewTextReader(r io.Reader) (io.ReadCloser, error) {
	unpacked, err := NewReader(r)
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{transform.NewReader(unpacked, unicode.BOMOverride(transform.Nop)), unpacked}, nil
}

// ReadAtMost reads all of r, but stops with an error once it has more than limit bytes.
func ReadAtMost(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", limit>>20)
	}
	return data, err
}

// ReadText returns a file's text as [NewTextReader] gives it, up to a limit as in [ReadAtMost].
func ReadText(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := NewTextReader(file)
	if err != nil {
		return "", err
	}
	defer text.Close()
	data, err := ReadAtMost(text, limit)
	return string(data), err
}
