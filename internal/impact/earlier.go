package impact

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/registry"
)

// products tells what a traced build has made from what was there before, whose compiles it did not show.
type products struct {
	since time.Time
	// archived has each archive that the build gave to ar, with the new files that went into it.
	archived map[string][]string
}

func (p *products) isNew(path string) bool { return !modified(path).Before(p.since) }

// noteArchiver takes in a program that the build has started, if that is ar.
func (p *products) noteArchiver(started proc.Exec) {
	if !compiler.MatchAny([]string{"ar", "*-ar", "*-ar-*"}, filepath.Base(started.Args[0])) {
		return
	}
	words, _ := compiler.Expand(registry.GCC, started.Args[1:], started.Dir) // then ar fails too
	at := slices.IndexFunc(words, func(word string) bool { return filepath.Ext(word) == ".a" })
	if at < 0 {
		return
	}
	archive := dirs.Under(started.Dir, words[at])
	if !isUnder(archive, ".", started.Dir) {
		return
	}
	files := p.archived[archive]
	for _, word := range words[at+1:] {
		if file := dirs.Under(started.Dir, word); p.isNew(file) {
			files = append(files, file)
		}
	}
	p.archived[archive] = files
}

// isUnder reports whether a file lies in one of the project's folders, unlike the compiler's and the system's.
func isUnder(file string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		return strings.HasPrefix(resolved(file), dirs.Real(dirs.Absolute(folder))+"/")
	})
}

// olderCode returns the project's objects and libraries that the build used and did not make,
// and each such member of an archive that it did make, as ARCHIVE(MEMBER).
func (p *products) olderCode(ctx context.Context, links []*link) []string {
	used := slices.Collect(maps.Keys(p.archived))
	for _, l := range links {
		used = append(used, l.ownInputs()...)
	}
	slices.Sort(used)
	var older []string
	for _, file := range slices.Compact(used) {
		switch {
		case !dirs.Exists(file):
		case !p.isNew(file):
			older = append(older, file)
		case filepath.Ext(file) == ".a":
			older = append(older, p.olderMembers(ctx, file)...)
		}
	}
	return older
}

// ownInputs returns the objects and libraries of the project's that a link takes.
func (l *link) ownInputs() []string {
	var files []string
	for _, arg := range l.args {
		if arg.Role != compiler.Input && arg.Name != "-l" {
			continue
		}
		file := l.fileOf(arg)
		if compiler.MatchAny([]string{"*.o", "*.a", "*.so", "*.so.*"}, file) && isUnder(file, ".", l.dir) {
			files = append(files, file)
		}
	}
	return files
}

// olderMembers gives the archive itself if it cannot be listed.
func (p *products) olderMembers(ctx context.Context, archive string) []string {
	members, err := archiver{program: "ar"}.list(ctx, archive)
	if err != nil {
		return []string{archive}
	}
	files, wasSeen := p.archived[archive]
	if !wasSeen {
		// It was copied or renamed.
		files = slices.Concat(slices.Collect(maps.Values(p.archived))...)
	}
	newOnes := map[string]int{}
	for _, file := range lists.Distinct(files) {
		newOnes[filepath.Base(file)]++
	}
	var older []string
	for _, member := range members {
		name := filepath.Base(member)
		newOnes[name]--
		if newOnes[name] < 0 {
			older = append(older, archive+"("+name+")")
		}
	}
	return older
}
