package check

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/fixed"
	"fixup/internal/sys/cache"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// Compiler returns a finding for each entry in scope that could concern the compiler, in the registry's order or in
// that of Scope.Bugs. Clear ones are among them only under Scope.All or Scope.Bugs.
func (c *Checker) Compiler(ctx context.Context, cc *compiler.Compiler, scope Scope) ([]diagnose.Finding, error) {
	outline, err := c.outline(scope)
	if err != nil {
		return nil, err
	}
	planned, err := c.taskUnderFlags(ctx, cc, scope)
	if err != nil {
		return nil, err
	}
	examined, err := c.examine(ctx, planned.Compiler, scope, planned.lines)
	if err != nil {
		return nil, err
	}
	return outline.decide(examined.Cases, cc.RealPaths), nil
}

// Facts returns what a compiler shows of one of the registry's entries, with no waivers.
func (c *Checker) Facts(ctx context.Context, cc *compiler.Compiler, entry *registry.Entry) (diagnose.Facts, error) {
	examined, err := c.examine(ctx, cc, ScopeOf(entry), nil)
	if err != nil {
		return diagnose.Facts{}, err
	}
	return examined.Cases[0].Facts, nil
}

// examined is the facts on one target.
type examined struct {
	// Checked is how many entries could concern it. Cases are those that are to be listed.
	Checked int
	Cases   []Case
}

// examine returns the facts on a compiler, from the cache if it can.
func (c *Checker) examine(ctx context.Context, cc *compiler.Compiler, scope Scope, lines []line) (examined, error) {
	key := fmt.Sprintf("%q %q %q %q %q %q %t %q %q",
		cc.Path, cc.Args, cc.Env, cc.Identity(), c.layers, scope.Bugs, scope.All, scope.Languages, lines)
	slot := cache.For[examined](c.Finder.Cache, key)
	if cached, ok := slot.Get(); ok {
		return c.withCompiler(cached, cc), nil
	}
	known, err := c.Registry()
	if err != nil {
		return examined{}, err
	}
	gathering := &gathering{Checker: c, known: known, cc: cc, scope: scope}
	cases, err := gathering.gather(ctx, lines)
	if err != nil {
		return examined{}, err
	}
	found := examined{Checked: len(cases)}
	found.Cases = listed(cases, scope)
	hidesFiles := slices.ContainsFunc(lines, func(l line) bool { return l.args(cc).NameHiddenFiles() })
	if cc.Cacheable() && !hidesFiles && !gathering.transient {
		for i := range found.Cases {
			found.Cases[i].Facts.Compiler = nil
		}
		slot.Put(found, slices.Concat(gathering.dependencies(), c.layers, known.Files()))
	}
	return c.withCompiler(found, cc), nil
}

// withCompiler adds the facts that the cache does not hold: the compiler, and what the user has rebuilt of it.
func (c *Checker) withCompiler(found examined, cc *compiler.Compiler) examined {
	var own *fixed.Programs
	if !c.forRepair && len(found.Cases) > 0 {
		own, _ = fixed.Own(cc) // a record that cannot be read only changes the advice
	}
	for i, one := range found.Cases {
		found.Cases[i].Facts.Compiler = cc
		found.Cases[i].Facts.RebuiltForUser = own.Has(one.Entry.ID)
	}
	return found
}

// dependencies lists the files that the facts came from, and every folder in which a new header would hide one.
func (g *gathering) dependencies() []string {
	cc := g.cc
	searched := lists.Distinct(slices.Concat(cc.Includes[registry.C], cc.Includes[registry.CXX]))
	files := slices.Concat(g.files, cc.Files, cc.AbsentIncludes, searched)
	files = append(files, filepath.Join(cc.Prefix, apply.StateDir))

	realDirs := map[string]string{}
	for _, header := range g.headers {
		dir, name := filepath.Split(header)
		if _, seen := realDirs[dir]; !seen {
			realDirs[dir], _ = filepath.EvalSymlinks(dir)
		}
		if filepath.IsAbs(realDirs[dir]) {
			files = append(files, filepath.Join(realDirs[dir], name))
		}
	}

	subfolders := map[string]bool{}
	for _, dir := range searched {
		for _, used := range realDirs {
			inside, ok := strings.CutPrefix(used, dir+"/")
			if ok && !slices.Contains(searched, used) {
				subfolders[inside] = true
			}
		}
	}
	for _, dir := range searched {
		// The compiler reads this one unasked.
		files = append(files, filepath.Join(dir, "stdc-predef.h"))
		for subfolder := range subfolders {
			path := filepath.Join(dir, subfolder)
			if dirs.Exists(filepath.Dir(path)) {
				files = append(files, path)
			}
		}
	}
	return files
}
