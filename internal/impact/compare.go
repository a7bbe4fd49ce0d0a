package impact

import (
	"context"
	"os"
	"slices"
	"sync/atomic"

	"fixup/internal/compiler"
	"fixup/internal/fixed"
	"fixup/internal/impact/code"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/parallel"
	"fixup/registry"
)

// compare gives every unit but the headers its state.
func (p *project) compare(ctx context.Context) error {
	// Some workers only wait for a provider, so there are more of them than jobs.
	workers := 4 * p.Jobs
	var done atomic.Int64
	parallel.Each(len(p.units), workers, func(i int) {
		if u := p.units[i]; u.state == "" && !u.isHeader && !u.isLTO() && ctx.Err() == nil {
			p.compareUnit(ctx, u)
		}
		p.Progress(Progress{Compared: int(done.Add(1)), Total: len(p.units)})
	})
	if p.objectsDiffer.Load() {
		parallel.Each(len(p.units), workers, func(i int) {
			if u := p.units[i]; u.state == sameAsBuilt && ctx.Err() == nil {
				p.compareUnit(ctx, u)
			}
		})
	}
	for _, u := range p.units {
		if u.state == sameAsBuilt {
			u.state = Same
		}
	}
	p.compareLinks(ctx)
	return ctx.Err()
}

// sameAsBuilt is the state of a unit whose object in the build folder equals the fixed compiler's.
// That is Same, unless another unit shows that those objects are not what the commands make.
const sameAsBuilt State = "same as built"

func (p *project) compareUnit(ctx context.Context, u *unit) {
	defer os.RemoveAll(p.folder("work", u.id))
	var fixedObject *code.Object
	built := p.builtObject(ctx, u)
	if built != nil {
		fixedObject = p.fixedObject(ctx, u)
	}
	if fixedObject != nil && fixedObject.Sum == built.Sum {
		u.state = sameAsBuilt
		return
	}

	assemblies, err := p.assemblies(ctx, u, nil)
	switch {
	case err != nil:
		u.giveUp(err)
	case code.Equal(assemblies[faultySide], assemblies[fixedSide]):
		u.state = Same
		if fixedObject != nil && fixedObject.InstructionSum != built.InstructionSum {
			p.objectsDiffer.Store(true)
		}
	default:
		u.state = Touched
		u.symbols = placed(code.Differing(assemblies[:fixedSide], assemblies[fixedSide:]), u.dir)
		u.fixes = p.fixesThatTouch(ctx, u)
	}
}

// fixedObject returns nil if it cannot be made. The full comparison then says why.
func (p *project) fixedObject(ctx context.Context, u *unit) *code.Object {
	dir := p.folder("work", u.id)
	var err error
	if u.makesModules {
		dir, err = p.object(ctx, u, fixedSide)
	} else {
		_, err = p.compile(ctx, job{unit: u, by: fixedSide, form: asBareObject, workDir: dir})
	}
	if err != nil {
		return nil
	}
	object, _ := code.ReadObject(u.productIn(dir))
	return object
}

// assemblies compiles a unit on each side. Both use one folder, since its path can get into the code.
func (p *project) assemblies(ctx context.Context, u *unit, extra []string) ([]*code.Assembly, error) {
	var assemblies []*code.Assembly
	for _, by := range sides {
		j := job{unit: u, by: by, form: asAssembly, workDir: p.folder("work", u.id), extra: extra}
		path, err := p.compile(ctx, j)
		if err != nil {
			return nil, err
		}
		assembly, err := readAssembly(path, by)
		if err != nil {
			return nil, err
		}
		assemblies = append(assemblies, assembly)
	}
	return assemblies, nil
}

func readAssembly(path string, by side) (*code.Assembly, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, &Obstacle{by.failure(), err.Error()}
	}
	defer file.Close()
	return code.ReadAssembly(file)
}

// placed makes the symbols' paths absolute.
func placed(symbols []code.Symbol, dir string) []code.Symbol {
	symbols = slices.Clone(symbols)
	for i, symbol := range symbols {
		if symbol.File != "" {
			symbols[i].File = dirs.Under(dir, symbol.File)
		}
	}
	return symbols
}

// fixesThatTouch leaves out each fix whose bug's workaround does not end the difference, as that has another cause.
// If that leaves none, several act at once.
func (p *project) fixesThatTouch(ctx context.Context, u *unit) []string {
	if len(u.pair.fixes) < 2 {
		return u.Fixes
	}
	suspects := lists.Without(u.pair.fixes, func(fix fixed.Fix) bool {
		flags := p.workaround(fix.Entry, u.Compiler)
		if flags == nil {
			return false
		}
		assemblies, err := p.assemblies(ctx, u, flags)
		return err == nil && !code.Equal(assemblies[faultySide], assemblies[fixedSide])
	})
	if len(suspects) == 0 {
		return u.Fixes
	}
	return fixed.Names(suspects)
}

// workaround returns flags that keep a compiler wholly away from an entry's bug, or nil.
func (p *project) workaround(id registry.ID, cc *compiler.Compiler) []string {
	at := slices.IndexFunc(p.Entries, func(entry *registry.Entry) bool { return entry.ID == id })
	if at < 0 {
		return nil
	}
	for _, remedy := range p.Entries[at].Remedies {
		onlyAdds := remedy.Kind == registry.FlagsRemedy && len(remedy.Remove)+len(remedy.Replace) == 0
		if onlyAdds && remedy.Fits(cc.Family, cc.Version) && !remedy.Partial() {
			return remedy.Flags
		}
	}
	return nil
}
