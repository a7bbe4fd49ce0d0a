package gccbuild

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/fixed"
	"fixup/internal/gccsource"
	"fixup/internal/patch"
	"fixup/internal/sys/atomicfile"
	"fixup/internal/sys/hint"
)

// IsUnpacked reports whether the folder has its source.
func (f *Folder) IsUnpacked() bool { return f.has(originalsFile) }

// Testsuite is the folder that holds the tests that were unpacked.
func (f *Folder) Testsuite() string { return f.path(sourceDir, testsuite) }

// Unpack copies what the build reads out of the source, with those folders of its testsuite.
func (f *Folder) Unpack(ctx context.Context, source *gccsource.Source, testDirs []string) error {
	for _, stale := range []string{builtMark, configuredMark, sourceDir} {
		if err := os.RemoveAll(f.path(stale)); err != nil {
			return err
		}
	}
	want := func(name string) bool {
		return isBuilt(name) || slices.ContainsFunc(testDirs, func(dir string) bool {
			dir = testsuite + dir + "/"
			return strings.HasPrefix(dir, name) || filepath.Dir(name)+"/" == dir
		})
	}
	if err := source.Extract(ctx, f.path(sourceDir), want); err != nil {
		return err
	}
	for _, lib := range f.recipe.libraries {
		if lib.tarball == "" {
			continue
		}
		tarball, err := gccsource.Open(ctx, lib.tarball, "")
		if err != nil {
			return err
		}
		if err := tarball.Extract(ctx, f.path(sourceDir, lib.name), nil); err != nil {
			return err
		}
	}
	return atomicfile.WriteSynced(f.path(originalsFile), []byte("{}"), 0o644)
}

// Revision is the source with some patches, in memory.
type Revision struct {
	// Fuzzy are the hunks of the fixes that went in only without some of their context.
	Fuzzy []patch.Fuzz
	// files has the content of each file that differs from the unpacked source, or nil for one that is gone.
	files map[string][]byte
}

// Revise applies the builder's patches and then the fixes to the source, and names the fixes in the .ident.
// It changes no file.
func (f *Folder) Revise(builderPatches []fixed.Patch, fixes []fixed.Fix) (*Revision, error) {
	originals, err := f.originals()
	if err != nil {
		return nil, err
	}
	onDisk := patch.FS(os.DirFS(f.path(sourceDir)))
	overlay := patch.NewOverlay(func(name string) (*patch.File, error) {
		content, ok := originals[name]
		switch {
		case !ok:
			return onDisk(name)
		case content == nil:
			return nil, nil
		}
		return patch.NewFile(content, 0), nil
	})
	revision := &Revision{files: map[string][]byte{}}
	for _, one := range builderPatches {
		one.Fuzz = new(patch.UsualFuzz)
		if _, err := revision.apply(overlay, one); err != nil {
			return nil, hint.With(fmt.Errorf("the builder's patch %w", err),
				"give the source that the compiler was built from, and its builder's patches in their order")
		}
	}
	for _, fix := range fixes {
		if err := revision.applyFix(overlay, fix); err != nil {
			return nil, err
		}
	}
	return revision, revision.nameFixes(overlay, fixed.IdentSuffix(fixed.Names(fixes)))
}

func (r *Revision) applyFix(overlay *patch.Overlay, fix fixed.Fix) error {
	var states []patch.State
	for _, one := range fix.Patches {
		result, err := r.apply(overlay, one)
		if err != nil {
			return hint.With(err, "it must be a patch for this release of GCC", "if only context differs: --fuzz 2")
		}
		states = append(states, result.State)
		r.Fuzzy = append(r.Fuzzy, result.Fuzzy...)
	}
	if slices.Contains(states, patch.AlreadyApplied) && !slices.Contains(states, patch.Applies) {
		return hint.With(fmt.Errorf("the source already has %s", fix.Name),
			"if the compiler has it too, leave it out; if not, give the source that the compiler was built from")
	}
	return nil
}

// apply applies the part of a patch that the build reads. The result is zero if there is none.
func (r *Revision) apply(overlay *patch.Overlay, stored fixed.Patch) (patch.Result, error) {
	parsed, err := Parse(stored)
	if err != nil {
		return patch.Result{}, err
	}
	parsed = parsed.Remap(func(name string) string {
		if !isBuilt(name) || IsInert(name) {
			return ""
		}
		return name
	})
	if parsed.Empty() {
		return patch.Result{}, nil
	}
	result, err := overlay.Apply(parsed)
	if err != nil {
		return patch.Result{}, err
	}
	if result.State == patch.Conflicts {
		return result, fmt.Errorf("%s does not fit the source:\n%s", stored.Name, result.Conflicts[0])
	}
	for _, change := range result.Changes {
		r.files[change.Path] = nil
		if change.After != nil {
			r.files[change.Path] = append([]byte{}, change.After.Bytes()...)
		}
	}
	return result, nil
}

// nameFixes adds a suffix to the .ident directive that ends all assembly.
// It adds no line, since crashes are known by their line numbers.
func (r *Revision) nameFixes(overlay *patch.Overlay, suffix string) error {
	const parts = `"GCC: ", pkg_version, version_string,`
	if suffix == "" {
		return nil
	}
	for _, name := range []string{"gcc/toplev.cc", "gcc/toplev.c"} {
		file, err := overlay.File(name)
		if err != nil {
			return err
		}
		if file == nil {
			continue
		}
		text := string(file.Bytes())
		if strings.Count(text, parts) == 1 {
			r.files[name] = []byte(strings.Replace(text, parts, parts+` "`+suffix+`",`, 1))
			return nil
		}
	}
	return errors.New("fixup cannot find where this source writes .ident, so its programs could not name their fixes")
}

// CheckOut makes the source on disk that revision. It writes only the files that differ, so that make does no more.
func (f *Folder) CheckOut(revision *Revision) error {
	originals, err := f.originals()
	if err != nil {
		return err
	}
	for name := range revision.files {
		if _, ok := originals[name]; ok {
			continue
		}
		if originals[name], err = readIfThere(f.path(sourceDir, name)); err != nil {
			return err
		}
	}
	saved, err := json.Marshal(originals)
	if err != nil {
		return err
	}
	if err := atomicfile.WriteSynced(f.path(originalsFile), saved, 0o644); err != nil {
		return err
	}
	for name, content := range originals {
		if revised, ok := revision.files[name]; ok {
			content = revised
		}
		if err := update(f.path(sourceDir, name), content); err != nil {
			return err
		}
	}
	return nil
}

func (f *Folder) originals() (map[string][]byte, error) {
	originals := map[string][]byte{}
	saved, err := readIfThere(f.path(originalsFile))
	if saved == nil {
		return originals, err
	}
	return originals, json.Unmarshal(saved, &originals)
}

// readIfThere returns nil for a file that does not exist.
func readIfThere(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

// update gives a file that content, or removes it for nil. One that is right already keeps its time.
func update(path string, content []byte) error {
	present, err := readIfThere(path)
	switch {
	case err != nil:
		return err
	case content == nil:
		return os.RemoveAll(path)
	case present != nil && bytes.Equal(present, content):
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o777) // a new one may be a script
}
