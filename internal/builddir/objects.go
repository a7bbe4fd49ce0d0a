package builddir

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fixup/internal/sys/atomicfile"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
)

// maxFiles bounds the search of a folder for objects.
const maxFiles = 2_000_000

// TrialVariable is set for a test that judges one object in a build folder, which must not be compiled again.
const TrialVariable = "FIXUP_TRIAL"

// longAgo is the date that makes any build tool take an object for out of date.
var longAgo = time.Unix(1, 0)

// Change is a way in which one compiler's code will differ from what it gave without fixup.
type Change struct {
	// Release is the compiler's, by which its objects are known.
	Release string
	// Prefix is where it is installed. Its own objects, such as crtbegin.o, are left alone.
	Prefix string
	// Key is equal for changes that give the same code.
	Key string
	// OnlyLTO limits the change to objects for link-time optimisation.
	OnlyLTO bool
}

// object is a file that a compiler made.
type object struct {
	path string
	date time.Time
	// comment names the compiler.
	comment string
	isLTO   bool
}

// stamp differs once an object has been compiled again.
func (o object) stamp() string {
	return fmt.Sprintf("%.10x", sha256.Sum256(fmt.Append(nil, o.path, o.date.UnixNano())))
}

func (c Change) concerns(o object) bool {
	return strings.Contains(o.comment, " "+c.Release) && (o.isLTO || !c.OnlyLTO)
}

// Expiry is the objects of a folder that were made to look out of date.
type Expiry struct {
	// Objects are their paths.
	Objects []string
	// dates has the real date of each file that was changed.
	dates map[string]time.Time
	// unknownUntil is set if the folder was not searched: no object from before that time is known to be sound.
	unknownUntil time.Time
}

// Expire has the build compile again each object that was not compiled with the changes. It alters only their dates.
// A nil f is a folder that is not configured yet. Call [Folder.Settle] after the build.
func (f *Folder) Expire(changes []Change) (Expiry, error) {
	if f == nil || os.Getenv(TrialVariable) != "" {
		return Expiry{unknownUntil: time.Now()}, nil
	}
	expiry := Expiry{dates: map[string]time.Time{}}
	objects, err := f.objects(changes)
	if err != nil {
		return expiry, err
	}
	for _, change := range changes {
		current := f.loadStamps(change)
		for _, o := range objects {
			if _, done := expiry.dates[o.path]; done || !change.concerns(o) || current[o.stamp()] {
				continue
			}
			expiry.Objects = append(expiry.Objects, o.path)
			expiry.backdate(o.path)
			expiry.backdate(libtoolObject(o.path))
		}
	}
	return expiry, nil
}

// libtoolObject returns the file that stands for an object in a makefile that uses libtool.
func libtoolObject(path string) string {
	dir := strings.TrimSuffix(filepath.Dir(path), ".libs")
	return filepath.Join(dir, strings.TrimSuffix(filepath.Base(path), ".o")+".lo")
}

func (e Expiry) backdate(path string) {
	info, err := os.Stat(path)
	if _, done := e.dates[path]; done || err != nil {
		return
	}
	e.dates[path] = info.ModTime()
	_ = os.Chtimes(path, time.Time{}, longAgo) // if it keeps its date, Settle names it
}

// Settle returns the expired objects that the build did not compile again, and gives them their dates back.
// It remembers all others as compiled with the changes.
func (f *Folder) Settle(expiry Expiry, changes []Change) (left []string) {
	untouched := map[string]bool{}
	for path, date := range expiry.dates {
		if info, err := os.Stat(path); err == nil && (info.ModTime().Equal(longAgo) || info.ModTime().Equal(date)) {
			untouched[path] = true
			_ = os.Chtimes(path, time.Time{}, date) // at worst it is compiled once more
		}
	}
	objects, _ := f.objects(changes) // without a record they are compiled once more
	objects = slices.DeleteFunc(objects, func(o object) bool {
		return untouched[o.path] || o.date.Before(expiry.unknownUntil)
	})
	for _, change := range changes {
		f.saveStamps(change, objects)
	}
	return lists.Filter(expiry.Objects, func(path string) bool { return untouched[path] })
}

func (f *Folder) objects(changes []Change) ([]object, error) {
	if len(changes) == 0 {
		return nil, nil
	}
	var objects []object
	seen := 0
	// With the slash, a link to a folder is followed.
	err := filepath.WalkDir(dirs.Absolute(f.Path)+"/", func(path string, file fs.DirEntry, err error) error {
		seen++
		switch {
		case seen > maxFiles:
			err := fmt.Errorf("%s holds over %d files, too many to search for old objects", f.Path, maxFiles)
			return hint.With(err, "build in a folder of its own")
		case err != nil:
			return nil //nolint:nilerr // the build cannot use what cannot be read
		case file.IsDir() && isForeign(path, changes):
			return fs.SkipDir
		case f.mayBeObject(file):
			if o, ok := readObject(path); ok {
				objects = append(objects, o)
			}
		}
		return nil
	})
	return objects, err
}

// isForeign reports whether a folder holds nothing that the build would compile again.
func isForeign(dir string, changes []Change) bool {
	name := filepath.Base(dir)
	isCompiler := slices.ContainsFunc(changes, func(change Change) bool { return change.Prefix == dir })
	return isCompiler || name == ".git" || name == "meson-private" || strings.HasPrefix(name, "CompilerId")
}

// mayBeObject counts programs too where a rule may compile one straight from its source.
func (f *Folder) mayBeObject(file fs.DirEntry) bool {
	switch {
	case !file.Type().IsRegular():
		return false
	case filepath.Ext(file.Name()) == ".o":
		return true
	case f.System != Make:
		return false
	}
	info, err := file.Info()
	return err == nil && info.Mode()&0o111 != 0
}

func readObject(path string) (object, bool) {
	info, err := os.Stat(path)
	if err != nil {
		return object{}, false
	}
	opened, err := os.Open(path)
	if err != nil {
		return object{}, false
	}
	defer opened.Close()
	file, err := elf.NewFile(opened)
	if err != nil {
		return object{}, false
	}
	o := object{path: path, date: info.ModTime()}
	for _, section := range file.Sections {
		o.isLTO = o.isLTO || strings.HasPrefix(section.Name, ".gnu.lto_")
		if section.Name == ".comment" {
			comment, _ := section.Data() // a damaged object is the linker's to report
			o.comment = string(comment)
		}
	}
	return o, true
}

// stampFile lists the folder's objects that were compiled with a change.
func (f *Folder) stampFile(change Change) string {
	cache, err := dirs.CacheDir()
	if err != nil {
		return ""
	}
	name := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", dirs.Absolute(f.Path), change.Release, change.Key))
	return filepath.Join(cache, "objects", fmt.Sprintf("%.10x", name))
}

func (f *Folder) loadStamps(change Change) map[string]bool {
	text, _ := os.ReadFile(f.stampFile(change)) // without it, every object is from before
	stamps := map[string]bool{}
	for stamp := range strings.FieldsSeq(string(text)) {
		stamps[stamp] = true
	}
	return stamps
}

func (f *Folder) saveStamps(change Change, objects []object) {
	stamps := map[string]bool{}
	for _, o := range objects {
		if change.concerns(o) {
			stamps[o.stamp()] = true
		}
	}
	path := f.stampFile(change)
	if len(stamps) > 0 && path != "" && os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		text := strings.Join(slices.Collect(maps.Keys(stamps)), "\n")
		_ = atomicfile.Write(path, []byte(text), 0o600) // without it they are compiled once more
	}
}
