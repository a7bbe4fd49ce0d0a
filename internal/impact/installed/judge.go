package installed

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"fixup/internal/compiler"
	"fixup/registry"
)

// finding is what one file adds to its install.
type finding struct {
	isBinary  bool
	compilers []string
	bugs      []registry.ID
	doubt     Doubt
	// archivedBy are its compilers, if it is a static library that is exposed.
	archivedBy []string
	// presumed are the compilers that were taken to have given it only start-up files.
	presumed []string
}

// judge judges files by some bugs. Goroutines may not share one.
type judge struct {
	bugs []*registry.Entry
	// system has the compiler of this machine's C library, if that names one.
	system   []mark
	byIdent  map[string][]*registry.Entry
	comments map[string]comment

	// These serve each file in turn.
	file   descriptor
	reader blockReader
	object object
	found  finding
}

func newJudge(bugs []*registry.Entry, system []mark) *judge {
	return &judge{bugs: bugs, system: system, byIdent: map[string][]*registry.Entry{}, comments: map[string]comment{}}
}

// addBatch adds each file of a batch to its install.
func (j *judge) addBatch(b batch) {
	var folder descriptor
	if err := folder.open(unix.AT_FDCWD, b.dir, unix.O_PATH); err != nil {
		b.install.add(b.dir, finding{doubt: Unreadable})
		return
	}
	defer folder.close()
	for _, name := range b.names {
		if found := j.named(folder, name, b.install.Record); found.isBinary || found.doubt != "" {
			b.install.add(filepath.Join(b.dir, name), found)
		}
	}
}

// named judges a file in a folder. The result is valid until the next call.
func (j *judge) named(folder descriptor, name string, record *Record) finding {
	if err := j.file.open(folder.fd, name, unix.O_RDONLY|unix.O_NONBLOCK); err != nil {
		return finding{doubt: Unreadable}
	}
	defer j.file.close()
	found := j.content(&j.file, j.file.size, record)
	if j.file.failure != nil {
		found.doubt = Unreadable
	}
	return found
}

// content asks for a file's size only if it is a binary.
func (j *judge) content(file io.ReaderAt, size func() int64, record *Record) finding {
	found := &j.found
	*found = finding{compilers: found.compilers[:0], bugs: found.bugs[:0], presumed: found.presumed[:0]}
	switch head := j.reader.start(file); {
	case hasMagic(head, thinArchiveMagic):
		return finding{isBinary: true, doubt: Unmarked} // its members are other files
	case hasMagic(head, archiveMagic):
		j.addArchive(found, region{&j.reader, 0, uint64(size())}, record)
	case hasMagic(head, elfMagic):
		j.add(found, j.open(region{&j.reader, 0, uint64(size())}), record)
	}
	return *found
}

func (j *judge) addArchive(found *finding, archive region, record *Record) {
	found.isBinary = true
	// An object with no ident and no source file was assembled, unless the whole archive has been stripped.
	var assembled region
	for member, err := range members(archive) {
		if err != nil {
			found.doubt = Damaged
			break
		}
		head := member.view(0, uint64(len(elfMagic)))
		if hasMagic(head, bitcodeMagic) {
			found.doubt = Unmarked
		}
		if !hasMagic(head, elfMagic) {
			continue
		}
		o := j.open(member)
		if len(o.marks) == 0 && o.hasCode && o.countSources(1) == 0 && o.err == nil {
			assembled = member
		} else {
			j.add(found, o, record)
		}
	}
	if assembled.size > 0 && len(found.compilers) == 0 {
		j.add(found, j.open(assembled), record)
	}
	if len(found.bugs) > 0 {
		found.archivedBy = found.compilers
	}
}

// add judges one object, which is a whole file or a member of one.
func (j *judge) add(found *finding, o *object, record *Record) {
	if o.hasCode && o.err == nil {
		j.addCode(found, o, record)
	}
	if o.err != nil {
		found.doubt = Damaged
	}
	found.isBinary = found.isBinary || o.hasCode || o.err != nil
}

func (j *judge) addCode(found *finding, o *object, record *Record) {
	made := j.attribute(o, record)
	for _, m := range made.presumed {
		found.presumed = append(found.presumed, m.ident)
	}
	for _, m := range made.startUp {
		if slices.ContainsFunc(j.bugsOf(m), func(bug *registry.Entry) bool { return isExposed(o, m, bug) }) {
			found.doubt = StartUp
		}
	}
	hasOnlyStartUp := o.hasRepairedStartUp && len(o.marks) == 1 && o.marks[0].marksCLibrary()
	if hasOnlyStartUp || len(o.marks) == 0 && !o.isAllDescribed() {
		found.doubt = Unmarked
	}
	// A record can show that a file is exposed, but not that it is clear: it may have been built elsewhere.
	if len(made.compilers) == 0 && record != nil {
		made.compilers = record.compilers
	}
	for _, m := range made.compilers {
		if !slices.Contains(found.compilers, m.ident) {
			found.compilers = append(found.compilers, m.ident)
		}
		if m.family != "" && m.version == nil {
			found.doubt = Unmarked
			continue
		}
		for _, bug := range j.bugsOf(m) {
			if !slices.Contains(found.bugs, bug.ID) && isExposed(o, m, bug) {
				found.bugs = append(found.bugs, bug.ID)
			}
		}
	}
}

// bugsOf returns the bugs that are in a compiler's release, and that its ident does not name as fixed.
func (j *judge) bugsOf(m mark) []*registry.Entry {
	bugs, known := j.byIdent[m.ident]
	if known {
		return bugs
	}
	for _, bug := range j.bugs {
		if bug.Affects.Contains(m.family, m.version) && !slices.Contains(m.fixes, string(bug.ID)) {
			bugs = append(bugs, bug)
		}
	}
	if len(j.byIdent) < maxCompilers {
		j.byIdent[m.ident] = bugs
	}
	return bugs
}

// isExposed reports whether the code that one compiler put in an object may have been miscompiled by a bug of its.
func isExposed(o *object, m mark, bug *registry.Entry) bool {
	if !bug.Targets(o.arch()) || len(bug.Languages) > 0 && !slices.ContainsFunc(bug.Languages, o.mayHave) {
		return false
	}
	lacksWorkaround := func(p producer) bool {
		return p.sameRelease(m) && (p.language == "" || bug.Concerns(p.language)) && !hasWorkaround(p, bug)
	}
	return o.isStripped() || o.hasProducer(lacksWorkaround) || !producedAUnit(o, m) || !o.isAllDescribed()
}

// hasWorkaround reports whether a unit was compiled with flags that are proven to avoid the whole of a bug.
func hasWorkaround(p producer, bug *registry.Entry) bool {
	line := compiler.Parse(p.family, strings.Fields(p.options))
	return slices.ContainsFunc(bug.Remedies, func(remedy *registry.Remedy) bool {
		isWhole := remedy.Kind == registry.FlagsRemedy && !remedy.Link && len(remedy.Cures)+len(remedy.Files) == 0
		isProven := !remedy.Unproven && remedy.ProofFor(p.version) != ""
		return isWhole && isProven && remedy.Fits(p.family, p.version) && line.InForce(remedy.Override)
	})
}
