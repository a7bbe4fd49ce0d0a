package override

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"fixup/internal/compiler"
	"fixup/internal/override/store"
	"fixup/internal/override/wrapper"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// CacheFiles is the variable that lists further files by whose content ccache tells compiles apart.
const CacheFiles = "CCACHE_EXTRAFILES"

// installer writes a Setup's wrappers.
type installer struct {
	*Setup
	// store is opened only if there is something to write.
	store func() (*store.Store, error)
	// hosts has the wrapper of each compiler that nvcc could use.
	hosts map[string]string
}

// Install writes the wrappers, tests that they are reached, and fills in Lists and Variables.
func (s *Setup) Install(ctx context.Context) error {
	in := installer{Setup: s, hosts: map[string]string{}}
	in.store = sync.OnceValues(func() (*store.Store, error) {
		opened, err := store.Open(s.request.Dir)
		if err == nil {
			opened.Exported = s.command == nil
		}
		return opened, err
	})
	if err := in.installHooks(ctx); err != nil {
		return err
	}
	isNVCC := func(found *program) bool { return found.compiler.Family == registry.NVCC }
	others := lists.Without(s.programs.sorted(), isNVCC)
	if err := in.installDrivers(others); err != nil {
		return err
	}
	for _, found := range others {
		if found.wrapper != "" {
			in.hosts[found.path] = found.wrapper
		}
	}
	if err := in.installDrivers(lists.Filter(s.programs.sorted(), isNVCC)); err != nil {
		return err
	}
	s.setVariables()
	s.Notice.Reconfigure = s.unreachedInFolder()
	return nil
}

func (in installer) put(folder store.Folder) (string, error) {
	opened, err := in.store()
	if err != nil {
		return "", err
	}
	return opened.Put(folder)
}

// installDrivers makes a folder of wrappers for each real folder that holds a program in need of one.
func (in installer) installDrivers(all []*program) error {
	byDir := map[string][]*program{}
	for _, found := range all {
		dir := filepath.Dir(found.path)
		byDir[dir] = append(byDir[dir], found)
	}
	for _, dir := range slices.Sorted(maps.Keys(byDir)) {
		if err := in.installFolder(dir, byDir[dir]); err != nil {
			return err
		}
	}
	return nil
}

func (in installer) installFolder(dir string, candidates []*program) error {
	folder := store.NewFolder()
	var wrapped []*program
	for _, found := range candidates {
		plan := in.driverPlan(found)
		in.plans = append(in.plans, plan)
		if len(plan.Rules)+len(plan.Hosts) == 0 && plan.Fixed == nil && !found.displacesAnother() {
			continue
		}
		wrapped = append(wrapped, found)
		name := filepath.Base(found.path)
		folder.Wrappers["bin/"+name] = plan
		if found.onPath {
			folder.Link(filepath.Join(wrapper.PathFolder, name), "bin/"+name)
		}
	}
	if len(wrapped) == 0 {
		return nil
	}
	mirrorInstall(folder, dir)
	path, err := in.put(folder)
	if err != nil {
		return err
	}
	for _, found := range wrapped {
		found.wrapper = filepath.Join(path, "bin", filepath.Base(found.path))
		if found.onPath {
			in.addTo("PATH", filepath.Join(path, wrapper.PathFolder))
		}
		// In front of a wrapper, ccache would not see that the compiler has been repaired or upgraded.
		in.addTo(CacheFiles, found.need.driver())
	}
	return nil
}

// mirrorInstall links to what builds find from a compiler's path, such as ar or CUDA's headers. Above bin it takes
// only the parts of an install: every user can list the wrappers' folder, and a compiler may be in ~/bin.
func mirrorInstall(folder store.Folder, dir string) {
	if dir == "/usr/bin" || dir == "/bin" {
		return // the system's are found anyway
	}
	folder.Mirror("bin", dir, allBut(""))
	if filepath.Base(dir) == "bin" {
		parts := []string{"include*", "lib*", "share", "*-linux*", "targets", "nvvm*", "extras", "version.*"}
		folder.Mirror(".", filepath.Dir(dir), func(name string) bool { return compiler.MatchAny(parts, name) })
	}
}

// displacesAnother reports whether --for gives the program a name that on PATH leads to another.
func (p *program) displacesAnother() bool {
	if !p.onPath {
		return false
	}
	usual := locate(filepath.Base(p.path))
	return usual != "" && !dirs.Same(usual, p.path)
}

func (s *Setup) addTo(list, item string) {
	s.Lists[list] = lists.AppendNew(s.Lists[list], item)
}

func (in installer) driverPlan(found *program) wrapper.Plan {
	plan := found.need.plan(slices.Concat(found.need.Rules(), found.need.otherTargets))
	plan.Program = found.path
	plan.Compiler.Arch = found.arch
	plan.Compiler.Scripted = found.compiler.Wrapped
	plan.Hooks = found.need.hooks
	if found.compiler.Family == registry.NVCC {
		plan.Hosts = in.hosts
	}
	return plan
}

// plan returns what the plans of a compiler's wrappers and hooks have in common.
func (n *Need) plan(rules []wrapper.Rule) wrapper.Plan {
	cc := n.Compiler
	stamps := stampsIn(cc.ToolDir)
	stamp := sha256.Sum256(fmt.Append(nil, cc.Identity(), wrapper.Stamp(n.driver()), stamps))
	plan := wrapper.Plan{
		Compiler: wrapper.Compiler{Family: cc.Family, Path: n.driver(), Stamp: fmt.Sprintf("%.8x", stamp)},
		Rules:    withoutProse(rules),
	}
	switch {
	case n.UsesOwnCompiler():
		maps.Copy(stamps, stampsIn(n.Fixed.Dir))
		plan.Fixed = &wrapper.Fixed{Dir: n.Fixed.Dir, Names: n.Fixed.Names(), Stamps: stamps}
	case slices.ContainsFunc(rules, func(rule wrapper.Rule) bool { return rule.Fixed }):
		plan.Fixed = &wrapper.Fixed{Names: n.Fixed.Names(), Stamps: stamps}
	}
	return plan
}

// stampsIn returns the stamp of each compiler proper in a folder, by its path.
func stampsIn(dir string) map[string]string {
	stamps := map[string]string{}
	for _, name := range compiler.ProperNames() {
		path := filepath.Join(dir, name)
		if stamp := wrapper.Stamp(path); stamp != "" {
			stamps[path] = stamp
		}
	}
	return stamps
}

// withoutProse drops what every compile would have to read for nothing.
func withoutProse(rules []wrapper.Rule) []wrapper.Rule {
	rules = slices.Clone(rules)
	for i := range rules {
		override := &rules[i].Override
		override.Cost = ""
		override.OptIn = ""
		override.Cures = nil
	}
	return rules
}
