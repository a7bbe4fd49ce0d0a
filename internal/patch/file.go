package patch

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"syscall"
)

// The most that a file may hold for a patch to change it, and that a patch may hold once unpacked.
const (
	MaxSize      = 1 << 30
	MaxPatchSize = 128 << 20
)

// The errors for what is beyond those limits.
var (
	ErrTooLarge      = errors.New("it is larger than the limit of 1 GiB")
	ErrPatchTooLarge = errors.New("it is larger than the limit of 128 MiB")
)

// The modes that a git header can give.
const (
	plainMode      fs.FileMode = 0o644
	executableMode fs.FileMode = 0o755
	linkMode                   = fs.ModeSymlink | 0o777
)

// File is what stands at a path. It never changes, so goroutines may share one.
type File struct {
	// Mode matters only for its type and for whether the owner may execute it. Zero is a plain file.
	Mode fs.FileMode

	// original is what [NewFile] was given, and patched what hunks have made of it, if any have.
	original *original
	patched  *text
}

// original is a file's first content. What is worked out from it is kept, for all its later versions.
type original struct {
	data    []byte
	text    func() *text
	version func() Version
}

// NewFile returns a file with that content or, for a symbolic link, that destination. It keeps data.
func NewFile(data []byte, mode fs.FileMode) *File {
	indexed := sync.OnceValue(func() *text { return newText(data) })
	version := sync.OnceValue(func() Version { return indexed().version() })
	return &File{Mode: mode, original: &original{data, indexed, version}}
}

// Prepare does for some files, ahead of its need, the work that goes by their size and not by a patch's.
// It is meant to run beside their use.
func Prepare(files []*File) {
	for _, file := range files {
		file.first().text()
	}
	for _, file := range files {
		file.first().version()
	}
}

func (f *File) first() *original {
	if f == nil || f.original == nil {
		return NewFile(nil, 0).original
	}
	return f.original
}

// Bytes returns the content, which the caller must not change. A nil file has none.
func (f *File) Bytes() []byte {
	if f.isPatched() {
		return bytes.Join(f.patched.pieces(), nil)
	}
	return f.first().data
}

func (f *File) isPatched() bool { return f != nil && f.patched != nil }

// WriteTo writes the content, without first making a copy of it in one piece.
func (f *File) WriteTo(w io.Writer) (int64, error) {
	var written int64
	for _, piece := range f.text().pieces() {
		n, err := w.Write(piece)
		written += int64(n)
		if err != nil {
			return written, err
		}
	}
	return written, nil
}

func (f *File) text() *text {
	if f.isPatched() {
		return f.patched
	}
	return f.first().text()
}

func (f *File) empty() bool { return f.text().count() == 0 }

func (f *File) withMode(mode fs.FileMode) *File {
	return &File{Mode: mode, original: f.original, patched: f.patched}
}

// edited returns the file with the edits made, and credited to tag.
func (f *File) edited(edits []edit, tag Tag) *File {
	if len(edits) == 0 {
		return f
	}
	return &File{Mode: f.Mode, original: f.original, patched: f.text().edited(edits, tag)}
}

// Source returns the file at a clean, relative, slash-separated path, or nil if there is none.
// It is also asked for the folders above each file, so that symbolic links are noticed; for a
// folder it returns nil or a File with [fs.ModeDir]. An [Overlay] asks for each path once.
type Source func(path string) (*File, error)

// FS returns the [Source] of a tree, such as os.DirFS(dir) or an [fs.FS] in memory.
func FS(tree fs.FS) Source {
	return func(path string) (*File, error) {
		info, err := fs.Lstat(tree, path)
		switch {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
			return nil, nil
		case err != nil:
			return nil, err
		case info.Mode().Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(tree, path)
			return NewFile([]byte(target), info.Mode()), err
		case !info.Mode().IsRegular():
			return &File{Mode: info.Mode()}, nil
		case info.Size() > MaxSize:
			return nil, fmt.Errorf("%s: %w", path, ErrTooLarge)
		}
		data, err := fs.ReadFile(tree, path)
		return NewFile(data, info.Mode()), err
	}
}

// ReadAll reads up to [MaxPatchSize] bytes, and refuses more.
func ReadAll(r io.Reader) ([]byte, error) {
	var size int64
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
	}
	if size > MaxPatchSize {
		return nil, ErrPatchTooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err := data.ReadFrom(io.LimitReader(r, MaxPatchSize+1))
	if data.Len() > MaxPatchSize {
		return nil, ErrPatchTooLarge
	}
	return data.Bytes(), err
}
