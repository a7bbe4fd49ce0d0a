package export

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"fixup/internal/compiler"
	"fixup/internal/override"
	"fixup/internal/override/wrapper"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/shell"
	"fixup/registry"
	"fixup/registry/version"
)

// spackLanguages has Spack's names for each language's compiler and flags.
var spackLanguages = []struct {
	language      registry.Language
	driver, flags string
}{
	{registry.C, "c", "cflags"},
	{registry.CXX, "cxx", "cxxflags"},
	{registry.Fortran, "fortran", "fflags"},
}

func spackPackage(family registry.Family) string {
	switch family {
	case registry.GCC:
		return "gcc"
	case registry.Clang:
		return "llvm"
	case registry.NVHPC:
		return "nvhpc"
	case registry.OneAPI:
		return "intel-oneapi-compilers"
	default:
		return ""
	}
}

// writeSpack gives packages.yaml with every package's patch() lines as comments, or one package's lines alone.
func (e *exporter) writeSpack(ctx context.Context) error {
	selection, all, err := e.selectFixes()
	if err != nil {
		return err
	}
	// Spack has its own patches for getting GCC built, and a second copy of one would not apply.
	all = slices.DeleteFunc(all, func(f fix) bool {
		isBuiltIn := f.remedy.Layer == registry.BuiltIn
		return f.entry.Kind == registry.BuildOfGCC && isBuiltIn && !selection.Requested(f.entry)
	})
	trees := lists.Without(selection.Known.Trees, func(tree *registry.Tree) bool {
		return tree.Spack == "" || e.Recipe != "" && tree.Spack != e.Recipe
	})
	if e.Recipe != "" && len(trees) == 0 {
		err := fmt.Errorf("the registry has no patches for a Spack package %q", e.Recipe)
		return hint.With(err, "'fixup export spack' shows those that it has")
	}
	if e.Recipe != "" {
		return e.writePatchLines(&e.out, all, e.Recipe)
	}
	if err := e.writePackages(ctx); err != nil {
		return err
	}
	for _, tree := range trees {
		var lines script
		if err := e.writePatchLines(&lines, all, tree.Spack); err != nil {
			return err
		}
		if lines.Len() > 0 {
			e.out.line()
			e.out.comment("#", "For package.py, as 'fixup export spack ", tree.Spack, "' prints them:")
		}
		for line := range strings.Lines(lines.String()) {
			e.out.comment("#", line)
		}
	}
	return nil
}

func (e *exporter) writePackages(ctx context.Context) error {
	setup, err := e.examine(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(setup.Needs, needsWrappers) {
		if err := setup.Install(ctx); err != nil {
			return err
		}
	}
	notice := &e.export.Notice
	notice.Clashes = setup.Notice.Clashes
	notice.Needless = setup.Notice.Needless
	notice.Withheld = setup.Notice.Withheld
	notice.Unprotected = setup.Notice.Unprotected
	notice.Rebuilt = setup.Notice.Rebuilt

	byName := map[string][]*override.Need{}
	for _, need := range setup.Needs {
		name := spackPackage(need.Compiler.Family)
		if name != "" && (len(need.FirstChoices()) > 0 || need.UsesOwnCompiler()) {
			byName[name] = append(byName[name], need)
		}
	}
	out := &e.out
	out.comment("#", "Written by 'fixup export spack', for packages.yaml. Merge it with the entries there.")
	out.unprotected("#", setup.Notice)
	if len(byName) == 0 {
		out.line("packages: {}")
		return nil
	}
	out.line("packages:")
	for _, name := range names(byName) {
		out.line("  ", name, ":\n    externals:")
		for _, need := range byName[name] {
			writeExternal(out, setup, need)
		}
	}
	return nil
}

// needsWrappers reports whether Spack's flags, which only add words to every line of a language, are not enough.
func needsWrappers(need *override.Need) bool {
	isSpacks := spackPackage(need.Compiler.Family) != ""
	return isSpacks && (need.UsesOwnCompiler() || slices.ContainsFunc(need.FirstChoices(), isBeyondFlags))
}

func isBeyondFlags(rule wrapper.Rule) bool {
	change := rule.Override
	hasSpace := func(word string) bool { return strings.ContainsFunc(word, unicode.IsSpace) }
	addsOnly := len(change.Remove)+len(change.Replace)+len(change.Files) == 0
	return !addsOnly || rule.Default || slices.ContainsFunc(change.Flags, hasSpace)
}

func writeExternal(out *script, setup *override.Setup, need *override.Need) {
	cc := need.Compiler
	drivers := cc.Drivers
	if named, _ := compiler.DriverOf(cc.Path); len(drivers) == 0 {
		drivers = map[registry.Language]string{cmp.Or(named.Language, registry.C): cc.Path}
	}
	var lines script
	var languages []string
	for _, known := range spackLanguages {
		driver, ok := drivers[known.language]
		if !ok {
			continue
		}
		if needsWrappers(need) {
			driver = cmp.Or(setup.WrapperOf(driver), driver)
		}
		languages = append(languages, string(known.language))
		lines.line("          ", known.driver, ": ", strconv.Quote(driver))
	}

	spec := spackPackage(cc.Family) + "@" + cc.Version.String()
	prefix := cc.Prefix
	switch cc.Family {
	case registry.GCC:
		spec += " languages='" + strings.Join(languages, ",") + "'"
	case registry.NVHPC:
		spec += " ~blas~lapack~mpi"
		// Spack itself adds Linux_ARCH/VERSION/compilers.
		if compiler.Match("*/Linux_*/*/compilers", prefix) {
			prefix = filepath.Dir(filepath.Dir(filepath.Dir(prefix)))
		}
	default:
	}
	// Without a target, Spack would take a cross compiler for the host's.
	out.line("    - spec: ", strconv.Quote(spec+" target="+string(cc.Arch)))
	out.line("      prefix: ", strconv.Quote(prefix))
	out.WriteString("      extra_attributes:\n        compilers:\n" + lines.String())
	writeFlags(out, need)
}

func writeFlags(out *script, need *override.Need) {
	const indent = "        #"
	if need.UsesOwnCompiler() {
		out.comment(indent, "These wrappers run the compiler that is rebuilt in ", need.Fixed.Dir)
	}
	flags := map[string][]string{}
	for _, rule := range slices.Backward(need.FirstChoices()) {
		id := string(rule.ID)
		words := strings.Join(rule.Override.Flags, " ")
		change := rule.Override.Describe()
		switch {
		case isBeyondFlags(rule):
			out.comment(indent, id, ": Spack's flags cannot ", change, " as needed; these wrappers do.")
		case rule.When == wrapper.OnFailure && !rule.Requested:
			install := []string{"spack", "install", "PACKAGE"}
			for _, key := range spackKeys(rule.Override) {
				install = append(install, key+"="+words)
			}
			out.comment(indent, id, ", for a package that fails with it: ", shell.Join(install...))
		default:
			isUnproven := func(bug override.Bug) bool { return bug.Entry.ID == rule.ID && bug.Unproven }
			mark := unprovenMark(slices.ContainsFunc(need.Bugs, isUnproven))
			out.comment(indent, id, ": ", cmp.Or(rule.Override.Cost, change), mark)
			for _, key := range spackKeys(rule.Override) {
				flags[key] = lists.AppendNew(flags[key], words)
			}
		}
	}
	if len(flags) > 0 {
		out.line("        flags:")
	}
	for _, key := range names(flags) {
		out.line("          ", key, ": ", strconv.Quote(strings.Join(flags[key], " ")))
	}
}

func spackKeys(change registry.Override) []string {
	if change.Link {
		return []string{"ldflags"}
	}
	var keys []string
	for _, known := range spackLanguages {
		if len(change.Languages) == 0 || slices.Contains(change.Languages, known.language) {
			keys = append(keys, known.flags)
		}
	}
	return keys
}

func (f fix) isSpacksOwn() bool { return strings.Contains(f.files[0].ref.Repository, "/spack/spack") }

// writePatchLines gives each release at most one of an entry's alternatives, and none where Spack has its own.
func (e *exporter) writePatchLines(out *script, all []fix, name string) error {
	all = lists.Filter(all, func(f fix) bool { return f.tree.Spack == name })
	// Two entries may share a file.
	byFile := map[string]version.Ranges{}
	for _, alternatives := range byEntry(all) {
		var patched version.Ranges
		if alternatives[0].tree.Name == registry.GCCTree {
			patched = slices.Clone(alternatives[0].entry.Packaged.Spack)
		}
		for _, f := range alternatives {
			if f.isSpacksOwn() {
				patched = append(patched, f.releases...)
			}
		}
		for _, f := range alternatives {
			releases := subtract(f.releases, patched)
			patched = append(patched, f.releases...)
			for _, file := range f.files {
				left := subtract(releases, byFile[file.sha256])
				byFile[file.sha256] = append(byFile[file.sha256], left...)
				if err := e.writePatchLine(out, f, file, left); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (e *exporter) writePatchLine(out *script, f fix, file patchFile, releases version.Ranges) error {
	if len(releases) == 0 {
		return nil
	}
	address, err := e.addressOf(file)
	if err != nil {
		return err
	}
	id := string(f.entry.ID)
	when := spackWhen(releases)
	if when == "" {
		out.comment("    #", id, `: add when="@..." for the releases that need it: see 'fixup upstream `, id, "'.")
	}
	out.WriteString("    patch(" + strconv.Quote(address) + ", sha256=" + strconv.Quote(file.sha256) + when + ")")
	out.comment("  #", id)
	return nil
}

// addressOf returns a patch's URL. One that is at hand it writes to a file first.
func (e *exporter) addressOf(file patchFile) (string, error) {
	if file.isRemote() {
		return file.url, nil
	}
	dir := e.Dir
	if dir == "" {
		data, err := dirs.DataDir()
		if err != nil {
			return "", hint.With(err, "give --dir a folder for the patch files")
		}
		dir = filepath.Join(data, "patches")
	}
	path, err := file.writeTo(dir)
	return (&url.URL{Scheme: "file", Path: path}).String(), err
}

func spackWhen(releases version.Ranges) string {
	var spans []string
	for _, span := range releases {
		if len(span.From)+len(span.To) == 0 {
			return ""
		}
		spans = append(spans, span.From.String()+":"+span.To.String())
	}
	return `, when="@` + strings.Join(spans, ",") + `"`
}
