// Package installed says which installed software was built by a compiler with a wrong-code bug.
//
// It reads the marks that compilers leave in ELF files and static libraries, and the records of EasyBuild and Spack.
// It runs nothing. An install is clear only if every one of its binaries could be read and is.
package installed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"fixup/internal/sys/hint"
	"fixup/internal/sys/parallel"
	"fixup/registry"
)

// State says whether a faulty compiler built an install.
type State string

// The states.
const (
	Exposed State = "exposed"
	Unknown State = "unknown"
	Clear   State = "clear"
)

// Install is one piece of software.
type Install struct {
	Path string
	// Record is nil unless EasyBuild or Spack made it.
	Record *Record
	// HasCompiler says that it holds a GCC, whose repairs a reinstall would undo.
	HasCompiler bool
	// Binaries counts its programs, libraries, objects and archives.
	Binaries int
	// Compilers are those that compiled its code, by their idents, sorted.
	Compilers []string
	// Bugs and Doubts have the files behind an exposed and an unknown state.
	Bugs   map[registry.ID]Files
	Doubts map[Doubt]Files

	mutex sync.Mutex
	// archivedBy are the idents of the compilers whose code is in its exposed static libraries.
	archivedBy map[string]bool
	// presumed are the files in which a compiler, by its ident, was taken to give only the start-up files.
	presumed map[string]Files
}

// Files is how many files have something in common, and the first of them by path.
type Files struct {
	Count int
	First string
}

func (f Files) with(more Files) Files {
	if f.Count == 0 {
		return more
	}
	return Files{f.Count + more.Count, min(f.First, more.First)}
}

// Doubt is why a file cannot be judged.
type Doubt string

// The doubts.
const (
	Unreadable Doubt = "unreadable"
	Damaged    Doubt = "damaged"
	// Unmarked is code that does not say what compiled it.
	Unmarked Doubt = "unmarked"
	// StartUp is another compiler's code that was linked with a faulty GCC's start-up files,
	// whose ident would hide any other code from that GCC.
	StartUp Doubt = "start-up-files"
	// StaticLibrary is a program that may have been linked with an exposed archive of its own or of a dependency's.
	StaticLibrary Doubt = "static-library"
)

// State is exposed if any file is, and else unknown if any is in doubt.
func (i *Install) State() State {
	switch {
	case len(i.Bugs) > 0:
		return Exposed
	case len(i.Doubts) > 0:
		return Unknown
	}
	return Clear
}

// BugIDs lists the bugs to which it is exposed, sorted.
func (i *Install) BugIDs() []registry.ID { return slices.Sorted(maps.Keys(i.Bugs)) }

func newInstall(path string, record *Record) *Install {
	return &Install{
		Path:       path,
		Record:     record,
		Bugs:       map[registry.ID]Files{},
		Doubts:     map[Doubt]Files{},
		archivedBy: map[string]bool{},
		presumed:   map[string]Files{},
	}
}

// add counts one file. Several goroutines may call it.
func (i *Install) add(path string, found finding) {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	file := Files{1, path}
	if found.isBinary {
		i.Binaries++
	}
	if found.doubt != "" {
		i.Doubts[found.doubt] = i.Doubts[found.doubt].with(file)
	}
	for _, id := range found.bugs {
		i.Bugs[id] = i.Bugs[id].with(file)
	}
	for _, ident := range found.compilers {
		if at, known := slices.BinarySearch(i.Compilers, ident); !known {
			i.Compilers = slices.Insert(i.Compilers, at, ident)
		}
	}
	for _, ident := range found.archivedBy {
		i.archivedBy[ident] = true
	}
	for _, ident := range found.presumed {
		i.presumed[ident] = i.presumed[ident].with(file)
	}
}

// Scan judges all that is installed under the folders by those bugs.
// Each install comes after those that its record depends on, and otherwise in order of path.
// progress, if not nil, is given the path of each install as it is found.
func Scan(ctx context.Context, folders []string, bugs []*registry.Entry, progress func(string)) ([]*Install, error) {
	w, err := newWalker(ctx, folders, progress)
	if err != nil {
		return nil, err
	}
	system := marksIn("/usr/lib64/crt1.o", "/usr/lib/crt1.o")
	var readers sync.WaitGroup
	for range parallel.Waiters {
		readers.Go(func() {
			j := newJudge(bugs, system)
			for batch := range w.batches {
				if ctx.Err() == nil {
					j.addBatch(batch)
				}
			}
		})
	}
	installs := w.walk()
	readers.Wait()
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	installs = slices.DeleteFunc(installs, func(i *Install) bool {
		return i.Record == nil && i.Binaries == 0 && len(i.Doubts) == 0
	})
	if len(installs) == 0 {
		err := fmt.Errorf("there is no program, library or record of an install in %s", folders[0])
		if len(folders) > 1 {
			err = errors.New("there is no program, library or record of an install in those folders")
		}
		return nil, hint.With(err, "give the folder of your installed software, or a project's build folder with -p")
	}
	slices.SortFunc(installs, func(a, b *Install) int { return cmp.Compare(a.Path, b.Path) })
	needs := dependenciesAmong(installs)
	installs = inDependencyOrder(installs, needs)
	doubtStaticLinks(installs, needs)
	return installs, nil
}

// doubtStaticLinks withdraws the presumption that a faulty compiler gave a program only its start-up files,
// where that compiler's static libraries were at hand. The installs are in the order of their dependencies.
func doubtStaticLinks(installs []*Install, needs map[*Install][]*Install) {
	for _, install := range installs {
		for _, dependency := range needs[install] {
			maps.Copy(install.archivedBy, dependency.archivedBy)
		}
		for ident, files := range install.presumed {
			if install.archivedBy[ident] {
				install.Doubts[StaticLibrary] = install.Doubts[StaticLibrary].with(files)
			}
		}
	}
}
