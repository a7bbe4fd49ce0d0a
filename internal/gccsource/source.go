// Package gccsource reads GCC's source from a tree, a tarball or a git repository. It never changes it.
package gccsource

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"fixup/internal/gitrepo"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/registry/version"
)

// versionFile holds the number of the release.
const versionFile = "gcc/BASE-VER"

// The limits on what one walk reads. GCC 16 has 150,000 files, of 1 GiB in all.
const (
	maxFiles = 1_000_000
	maxBytes = 8 << 30
)

// File is a regular file or a symbolic link.
type File struct {
	// Path is relative to the top of the source, with slashes. It never leads out of it.
	Path string
	Mode fs.FileMode
	// Content is valid until the visit returns. A link's content is its target.
	Content io.Reader
}

// Filter chooses files by their paths. It is also asked about each folder above a file, with a trailing slash.
// A nil Filter takes everything.
type Filter func(path string) bool

// Source is an open source. Goroutines may not share one.
type Source struct {
	// Location is the absolute path, or the URL without any password.
	Location string
	// Dir is set for a plain tree, whose files can be read where they are.
	Dir string

	id    func(ctx context.Context) (string, error)
	walk  func(ctx context.Context, want Filter, visit func(File) error) error
	close func()
}

// Open opens a tree, a tarball, or a git repository by its path or URL.
// With no ref, a checkout is read as it stands and any other repository at HEAD.
func Open(ctx context.Context, location, ref string) (*Source, error) {
	info, err := os.Stat(location)
	if err != nil && strings.Contains(location, ":") {
		return openGit(ctx, location, ref)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read GCC's source: %w", err)
	}
	if location, err = filepath.Abs(location); err != nil {
		return nil, err
	}
	switch {
	case !info.IsDir() && ref != "":
		return nil, hint.With(fmt.Errorf("%s is not a git repository, so it has no refs", location), "leave out --ref")
	case !info.IsDir():
		return openTarball(location)
	case ref == "" && dirs.Exists(filepath.Join(location, versionFile)):
		return openTree(location), nil
	}
	return openGit(ctx, location, ref)
}

// ID changes whenever the content may have. For a tree, it takes a look at every file.
func (s *Source) ID(ctx context.Context) (string, error) { return s.id(ctx) }

func knownID(id string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return id, nil }
}

// Close releases what reading has needed.
func (s *Source) Close() {
	if s.close != nil {
		s.close()
	}
}

// Walk visits the wanted files, in no set order. A visit that returns [fs.SkipAll] ends the walk without an error.
func (s *Source) Walk(ctx context.Context, want Filter, visit func(File) error) error {
	if want == nil {
		want = func(string) bool { return true }
	}
	err := s.walk(ctx, want, visit)
	if err == nil || errors.Is(err, fs.SkipAll) {
		return nil
	}
	return fmt.Errorf("%s: %w", s.Location, err)
}

// Version returns the release that the source is, or leads up to.
func (s *Source) Version(ctx context.Context) (version.Version, error) {
	var text []byte
	want := func(name string) bool { return name == "gcc/" || name == versionFile }
	err := s.Walk(ctx, want, func(file File) (err error) {
		if text, err = io.ReadAll(io.LimitReader(file.Content, 100)); err != nil {
			return err
		}
		return fs.SkipAll
	})
	if err != nil {
		return nil, err
	}
	release, err := version.Parse(strings.TrimSpace(string(text)))
	if err != nil {
		return nil, notGCC(s.Location)
	}
	return release, nil
}

// Extract writes the wanted files under dir, which must hold none of them yet.
// They all get the same time, so that make takes no generated file for older than its source.
func (s *Source) Extract(ctx context.Context, dir string, want Filter) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	now := time.Now()
	folder := "."
	return s.Walk(ctx, want, func(file File) error {
		if path.Dir(file.Path) != folder {
			folder = path.Dir(file.Path)
			if err := root.MkdirAll(folder, 0o777); err != nil {
				return err
			}
		}
		return write(root, file, now)
	})
}

func write(root *os.Root, file File, modified time.Time) error {
	if file.Mode&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(file.Content)
		if err != nil {
			return err
		}
		return root.Symlink(string(target), file.Path)
	}
	out, err := root.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644|file.Mode&0o111)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, file.Content)
	if err = errors.Join(err, out.Close()); err != nil {
		return err
	}
	return root.Chtimes(file.Path, modified, modified)
}

func notGCC(location string) error {
	return hint.With(fmt.Errorf("%s is not GCC's source: it has no %s", location, versionFile),
		"give the top folder of a GCC source tree, a tarball of one, or a git repository")
}

func openGit(ctx context.Context, location, ref string) (*Source, error) {
	repository, err := gitrepo.Open(ctx, location, gitrepo.Network{Limit: gitrepo.DefaultLimit})
	if errors.Is(err, gitrepo.ErrNotRepository) && ref == "" {
		return nil, notGCC(location)
	}
	if err != nil {
		return nil, err
	}
	found, err := repository.Ref(cmp.Or(ref, "HEAD"))
	if err != nil {
		repository.Close()
		return nil, err
	}
	walk := func(_ context.Context, want Filter, visit func(File) error) error {
		keep := func(name string, mode fs.FileMode) bool {
			if mode.IsDir() {
				return want(name + "/")
			}
			return want(name)
		}
		return repository.Walk(found.Commit, keep, func(name string, mode fs.FileMode, data []byte) error {
			return visit(File{name, mode, bytes.NewReader(data)})
		})
	}
	return &Source{
		Location: gitrepo.Redact(location),
		id:       knownID(string(found.Commit.Tree)),
		walk:     walk,
		close:    repository.Close,
	}, nil
}
