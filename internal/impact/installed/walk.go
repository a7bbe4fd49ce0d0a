package installed

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
)

// batch is some files in one folder of an install.
type batch struct {
	install *Install
	dir     string
	names   []string
}

const batchSize = 32

// walker divides folders into installs, and hands out their files.
type walker struct {
	ctx      context.Context
	progress func(path string)
	batches  chan batch
	// roots are the folders as they were given.
	roots []string
	// covered are the real paths of the roots, and of the links to folders that have been followed.
	covered  []string
	installs []*Install
}

func newWalker(ctx context.Context, folders []string, progress func(string)) (*walker, error) {
	w := &walker{ctx: ctx, progress: progress, batches: make(chan batch, batchSize)}
	realPaths := make([]string, len(folders))
	for i, folder := range folders {
		if _, err := os.Stat(folder); err != nil {
			err = fmt.Errorf("cannot scan %s: %w", folder, errors.Unwrap(err))
			return nil, hint.With(err, "give the folder of your installed software")
		}
		realPaths[i] = dirs.Real(dirs.Absolute(folder))
	}
	for i, folder := range folders {
		holds := func(other string) bool { return other != realPaths[i] && dirs.Holds(other, realPaths[i]) }
		if slices.ContainsFunc(realPaths, holds) || slices.Contains(w.covered, realPaths[i]) {
			continue
		}
		w.roots = append(w.roots, filepath.Clean(folder))
		w.covered = append(w.covered, realPaths[i])
	}
	return w, nil
}

// walk returns every install, and every other folder with files. It closes the channel of batches.
func (w *walker) walk() []*Install {
	defer close(w.batches)
	for _, root := range w.roots {
		if dirs.IsFile(root) {
			w.batches <- batch{w.begin(root, nil), filepath.Dir(root), []string{filepath.Base(root)}}
		} else {
			w.folder(root, nil)
		}
	}
	return w.installs
}

func (w *walker) begin(path string, record *Record) *Install {
	install := newInstall(path, record)
	w.installs = append(w.installs, install)
	if w.progress != nil {
		w.progress(path)
	}
	return install
}

// folder scans dir, which is part of an install unless that is nil.
func (w *walker) folder(dir string, within *Install) {
	entries, err := readDir(dir)
	within = w.installAt(dir, entries, within)

	// Files that lie in no install are taken together with those beside them.
	owner := within
	own := func() *Install {
		if owner == nil {
			owner = w.begin(dir, nil)
		}
		return owner
	}
	if err != nil {
		own().add(dir, finding{doubt: Unreadable})
	}

	var files []string
	for _, entry := range entries {
		name, kind := entry.Name(), entry.Type()
		switch {
		case w.ctx.Err() != nil:
			return
		case kind.IsRegular() && mayBeBinary(name):
			files = append(files, name)
		case kind.IsDir() && !slices.Contains(foldersWithoutSoftware, name):
			w.folder(filepath.Join(dir, name), within)
		case kind == fs.ModeSymlink && (within == nil || within.Path == dir && isBinaryFolder(entry)):
			w.link(filepath.Join(dir, name), within)
		}
		if name == "cc1" && within != nil {
			within.HasCompiler = true
		}
	}
	for names := range slices.Chunk(files, batchSize) {
		w.batches <- batch{own(), dir, names}
	}
}

// readDir does not wait on a named pipe, and does not sort.
func readDir(dir string) ([]fs.DirEntry, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.ReadDir(-1)
}

// installAt returns the install that starts at dir, if one does, and otherwise within.
func (w *walker) installAt(dir string, entries []fs.DirEntry, within *Install) *Install {
	if record, err := readRecord(dir, entries); record != nil {
		install := w.begin(dir, record)
		if err != nil {
			install.add(record.File, finding{doubt: Damaged})
		}
		return install
	}
	if within == nil && slices.ContainsFunc(entries, isBinaryFolder) {
		return w.begin(dir, nil)
	}
	return within
}

// link follows a link to a folder that the scan would not reach otherwise.
func (w *walker) link(path string, within *Install) {
	target := dirs.Real(dirs.Absolute(path))
	overlaps := func(dir string) bool { return dirs.Holds(dir, target) || dirs.Holds(target, dir) }
	if dirs.IsDir(target) && !slices.ContainsFunc(w.covered, overlaps) {
		w.covered = append(w.covered, target)
		w.folder(path, within)
	}
}

var (
	binaryFolders = []string{"bin", "sbin", "lib", "lib64", "libexec"}
	// .fixup holds the programs that a repair replaced.
	foldersWithoutSoftware = []string{".fixup", ".git", ".spack-db", "__pycache__"}
)

func isBinaryFolder(entry fs.DirEntry) bool {
	return !entry.Type().IsRegular() && slices.Contains(binaryFolders, entry.Name())
}

// mayBeBinary spares the opening of the kinds of file that most of an install is.
func mayBeBinary(name string) bool {
	switch filepath.Ext(name) {
	case ".h", ".hh", ".hpp", ".hxx", ".tcc", ".c", ".cc", ".cpp", ".f90", ".cmake", ".pc", ".la",
		".py", ".pyc", ".pyi", ".pm", ".pod", ".rds", ".js", ".lua", ".tcl",
		".txt", ".md", ".rst", ".html", ".css", ".json", ".xml", ".yaml", ".pdf", ".png", ".svg", ".mo", ".gz":
		return false
	}
	return true
}
