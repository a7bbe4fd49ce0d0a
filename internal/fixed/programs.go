// Package fixed describes rebuilt compilers proper: those that a site swapped into an install, and a user's own.
// It builds nothing, and its look-ups read only a few small files.
package fixed

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// ManifestName is the file that lies beside rebuilt programs and describes them.
const ManifestName = "fixup-rebuild.json"

// manifestFormat is the version of that file's format.
const manifestFormat = 1

// maxManifestSize bounds a manifest, most of which is patches.
const maxManifestSize = 64 << 20

// Patch is a patch as it was built in. It needs no strip level: the folders of GCC's source are known by name.
type Patch struct {
	Name    string `json:"name"`
	Data    []byte `json:"data"`
	Reverse bool   `json:"reverse,omitempty"`
	// Fuzz is as in [apply.Patch].
	Fuzz *int `json:"fuzz,omitempty"`
}

// Moved returns the patch with each of its paths, as it is written, replaced by what move returns.
func (p Patch) Moved(move func(path string) string) apply.Patch {
	return apply.Patch{Name: p.Name, Data: p.Data, Reverse: p.Reverse, Fuzz: p.Fuzz, Strip: new(0), Remap: move}
}

// PatchesOf returns the patches of some repairs, in order.
func PatchesOf(repairs ...apply.Repair) []Patch {
	patches := []Patch{}
	for _, repair := range repairs {
		for _, one := range repair.Patches {
			patches = append(patches, Patch{Name: one.Name, Data: one.Data, Reverse: one.Reverse, Fuzz: one.Fuzz})
		}
	}
	return patches
}

// Fix is one change that the programs have.
type Fix struct {
	// Name is an entry's id, or a patch's name.
	Name string `json:"name"`
	// Entry is set only for that entry's own patch.
	Entry   registry.ID `json:"entry,omitempty"`
	Patches []Patch     `json:"patches"`
}

// Programs is one proven set of compilers proper.
type Programs struct {
	// Dir holds them. Those of a user's never change once they are there.
	Dir    string `json:"-"`
	Format int    `json:"format"`
	// Sizes has the size of each program, by its name.
	Sizes map[string]int64 `json:"sizes"`
	Fixes []Fix            `json:"fixes"`
	// Source, Ref and BuilderPatches are what else they were built from.
	Source         string    `json:"source"`
	Ref            string    `json:"ref,omitempty"`
	BuilderPatches []Patch   `json:"builder_patches"`
	BuiltAt        time.Time `json:"built_at"`
	// For is set for a user's own.
	For *Original `json:"for,omitempty"`
}

// Installed returns the programs that were swapped into cc's install, or nil if it has its builder's.
func Installed(cc *compiler.Compiler) (*Programs, error) {
	if cc.Family != registry.GCC || cc.ToolDir == "" {
		return nil, nil
	}
	return read(cc.ToolDir)
}

// read returns nil if dir has no manifest, or if its programs have since been replaced or removed.
func read(dir string) (*Programs, error) {
	path := filepath.Join(dir, ManifestName)
	data, err := dirs.ReadFile(path, maxManifestSize)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	programs := &Programs{Dir: dir}
	if err := json.Unmarshal(data, programs); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if programs.Format != manifestFormat {
		return nil, hint.With(fmt.Errorf("%s has format %d", path, programs.Format), "use a newer fixup")
	}
	if !programs.whole() {
		return nil, nil
	}
	return programs, nil
}

func (p *Programs) whole() bool {
	for name, size := range p.Sizes {
		if info, err := os.Stat(filepath.Join(p.Dir, name)); err != nil || info.Size() != size {
			return false
		}
	}
	return len(p.Sizes) > 0
}

// Manifest returns the content of the file that describes the programs.
func (p *Programs) Manifest() ([]byte, error) {
	stored := *p
	stored.Format = manifestFormat
	data, err := json.MarshalIndent(stored, "", "  ")
	return append(data, '\n'), err
}

// Names lists the programs, as in cc1 and f951.
func (p *Programs) Names() []string {
	return lists.Without(compiler.ProperNames(), func(name string) bool { return p.Sizes[name] == 0 })
}

// Has reports whether the programs have that entry's own patch. A nil p has none.
func (p *Programs) Has(id registry.ID) bool { return slices.Contains(p.IDs(), id) }

// IDs lists the entries whose own patches the programs have. A nil p has none.
func (p *Programs) IDs() []registry.ID {
	if p == nil {
		return nil
	}
	var ids []registry.ID
	for _, fix := range p.Fixes {
		if fix.Entry != "" {
			ids = append(ids, fix.Entry)
		}
	}
	return ids
}

// Flags make a driver use the programs. They belong on link lines too, for lto1.
// GCC silently goes back to the installed programs if the folder is gone.
func (p *Programs) Flags() []string { return Flags(p.Dir) }

// Flags make a driver take its compilers proper from dir.
func Flags(dir string) []string { return []string{"-B" + dir + "/"} }

// Names returns the name of each fix.
func Names(fixes []Fix) []string {
	return lists.Map(fixes, func(fix Fix) string { return fix.Name })
}

// Comparison is one compiler without and with some fixes.
type Comparison struct {
	// Faulty and Fixed are the flags that choose each. One of them may be empty.
	Faulty, Fixed []string
	Fixes         []Fix
}

// Pair returns the builder's programs and the most fixed ones, or nil if cc has not been rebuilt.
func Pair(cc *compiler.Compiler) (*Comparison, error) {
	installed, err := Installed(cc)
	if err != nil {
		return nil, err
	}
	own, err := Own(cc)
	if err != nil || own == nil && installed == nil {
		return nil, err
	}
	var pair Comparison
	if installed != nil {
		dir, err := replacedDir(cc)
		if err != nil {
			return nil, err
		}
		pair.Faulty = Flags(dir)
		pair.Fixes = installed.Fixes
	}
	if own != nil {
		pair.Fixed = own.Flags()
		pair.Fixes = own.Fixes
	}
	return &pair, nil
}

// replacedDir is where the first swap keeps the builder's programs.
func replacedDir(cc *compiler.Compiler) (string, error) {
	history, err := apply.ReadHistory(cc.Prefix)
	if err != nil {
		return "", err
	}
	inside, err := filepath.Rel(cc.Prefix, filepath.Join(cc.ToolDir, "cc1"))
	if err != nil {
		return "", err
	}
	for _, record := range history.Repairs {
		for _, file := range record.Files {
			if file.Path == inside && file.Kept != "" {
				_, err := os.Stat(file.Kept)
				return filepath.Dir(file.Kept), err
			}
		}
	}
	return "", fmt.Errorf("%s has rebuilt programs, but no record of those that they replaced", cc.Prefix)
}
