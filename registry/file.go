package registry

import (
	"errors"
	"io/fs"
	"path/filepath"

	"fixup"
	"fixup/internal/sys/dirs"
)

// File is a probe or patch that an entry names, by its path from the registry file's folder.
type File struct {
	Path string
	// Dir is that folder. It is empty for the built-in registry.
	Dir string
}

// MarshalText writes the path.
func (f File) MarshalText() ([]byte, error) { return []byte(f.Path), nil }

// UnmarshalText reads the path.
func (f *File) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return errors.New("the file name is empty")
	}
	f.Path = filepath.Clean(string(text))
	return nil
}

// OnDisk returns where the file is, or "" if it is built in.
func (f File) OnDisk() string {
	if f.Dir == "" || f.Path == "" {
		return ""
	}
	if filepath.IsAbs(f.Path) {
		return f.Path
	}
	return filepath.Join(f.Dir, f.Path)
}

// Read returns the file's bytes.
func (f File) Read() ([]byte, error) {
	if f.Dir == "" {
		return fs.ReadFile(fixup.Registry, f.Path)
	}
	return dirs.ReadFile(f.OnDisk(), MaxFileSize)
}

// MaxFileSize is the limit for a registry file, and for each file that it names.
const MaxFileSize = 16 << 20
