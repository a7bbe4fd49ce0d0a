// Package rebuild cures an installed GCC by building its compilers proper again, with fixes.
//
// [PlanSwap] and [PlanOwn] take a second or so, and make every refusal that can be foreseen.
// [Job.Swap] and [Job.Keep] then build, prove the result, and hand it over. They share one build folder.
package rebuild

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/evidence/probe"
	"fixup/internal/fixed"
	"fixup/internal/gccsource"
	"fixup/internal/remedy/rebuild/gccbuild"
	"fixup/internal/remedy/rebuild/origin"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/parallel"
	"fixup/internal/sys/shell"
	"fixup/registry"
	"fixup/registry/fixes"
	"fixup/registry/version"
)

// Options are what the user says of a rebuild.
type Options struct {
	// Source is a tree, a tarball or a git repository, and Ref one of its refs. Without it, it is looked for.
	Source, Ref string
	// Repository is GCC's git repository, by its path or URL. It has the fixes for bugs with no written patch,
	// and the source if that is found nowhere else.
	Repository string
	// BuilderPatchDir is a folder, or "none". It is needed unless the install's record is complete.
	BuilderPatchDir string
	// Jobs of zero means one for each processor.
	Jobs int
	// AcceptGlibc allows a swap although the new programs need a newer C library than the old.
	AcceptGlibc bool
	// Progress, if set, is told how a job is getting on. Calls do not overlap.
	Progress func(Progress)
}

// Request is one compiler and the fixes to add to it.
type Request struct {
	Compiler *compiler.Compiler
	Fixes    []Fix
	// Entries are the whole registry, whose probes Runner tries on the old programs and the new.
	Entries []*registry.Entry
	Runner  *probe.Runner
	Options
}

// Job is a rebuild that is ready to start.
type Job struct {
	Request
	// AllFixes are those of earlier rebuilds, and then the request's.
	AllFixes []fixed.Fix
	// SourceName is where the source was found, without any password.
	SourceName     string
	BuilderPatches []fixed.Patch
	// Programs are the compilers proper that are built. Unrebuilt are those for other languages.
	Programs, Unrebuilt []string
	Folder              *gccbuild.Folder
	// NewGlibc is what the new programs are expected to need, and OldGlibc what the installed ones do.
	OldGlibc, NewGlibc version.Version
	// Report is set once the programs have been built and proven.
	Report *Report

	// location is the source as it was given, with any password.
	location string
	recipe   *gccbuild.Recipe
	isSwap   bool
	// installed are the fixes that the install has from earlier swaps, and digest identifies its programs.
	installed []fixed.Fix
	digest    string
	// startUpFiles are the names of those in the install that are to get [fixed.StartUpIdent].
	startUpFiles []string
}

// otherCompilers are GCC's compilers proper for the languages that fixup does not know.
var otherCompilers = []string{"cc1obj", "cc1objplus", "cc1gm2", "cobol1", "crab1", "d21", "gnat1", "go1"}

// NeedsNewerGlibc reports whether the new programs will not run on every machine that the old ones do.
func (j *Job) NeedsNewerGlibc() bool { return j.NewGlibc.Compare(j.OldGlibc) > 0 }

// PlanSwap plans programs that will replace those of the install, for everyone who uses it.
func PlanSwap(ctx context.Context, request Request) (*Job, error) {
	job := &Job{Request: request, isSwap: true}
	if err := job.plan(ctx, nil); err != nil {
		return nil, err
	}
	return job, errors.Join(job.checkGlibc(), job.checkSwap(ctx))
}

// PlanOwn plans programs of the user's own. They keep the fixes of any that the user already has.
func PlanOwn(ctx context.Context, request Request) (*Job, error) {
	own, err := fixed.Own(request.Compiler)
	if err != nil {
		return nil, err
	}
	job := &Job{Request: request}
	return job, job.plan(ctx, own)
}

// plan takes the user's own programs, which may be nil.
func (j *Job) plan(ctx context.Context, own *fixed.Programs) error {
	cc := j.Compiler
	installed, err := fixed.Installed(cc)
	if err != nil {
		return err
	}
	if err := checkCompiler(cc, installed); err != nil {
		return err
	}
	if installed != nil {
		j.installed = installed.Fixes
	}
	earlier := cmp.Or(own, installed, &fixed.Programs{})
	if err := j.chooseFixes(earlier.Fixes); err != nil {
		return err
	}
	j.Jobs = cmp.Or(j.Jobs, parallel.Processors())
	if j.recipe, err = gccbuild.NewRecipe(ctx, cc); err != nil {
		return err
	}
	j.Programs = j.recipe.Programs
	isAbsent := func(name string) bool { return cc.Proper(name) == "" }
	j.Unrebuilt = lists.Without(otherCompilers, isAbsent)
	j.OldGlibc = j.recipe.Linking.Glibc
	if j.digest, err = dirs.Checksum(dirs.In(cc.ToolDir, j.Programs...)...); err != nil {
		return err
	}
	if err := j.findStartUpFiles(); err != nil {
		return err
	}
	return j.findAll(ctx, earlier)
}

func checkCompiler(cc *compiler.Compiler, installed *fixed.Programs) error {
	switch {
	case cc.Family != registry.GCC || cc.Proper("cc1") == "":
		return fmt.Errorf("only GCC can be rebuilt, and this is %s", cc.Title())
	case cc.Owner != nil:
		// The build runs the install's programs and applies its patches, which its owner can change.
		return hint.With(fmt.Errorf("%s belongs to another user, so it is not rebuilt as root", cc.Prefix),
			fmt.Sprintf("run the same command as its owner: sudo -u '#%d' fixup ...", cc.Owner.Uid))
	case installed != nil && installed.For != nil:
		return hint.With(fmt.Errorf("here %s runs your own rebuilt programs, in %s", cc.Path, installed.Dir),
			"unload the module that fixup exported, and run the command again")
	}
	return nil
}

// chooseFixes adds the request's fixes to earlier ones. One with an earlier one's name takes its place.
func (j *Job) chooseFixes(earlier []fixed.Fix) error {
	j.AllFixes = slices.Clone(earlier)
	for _, fix := range j.Fixes {
		if err := checkReach(j.Compiler, fix.Fix); err != nil {
			return OrUpgrade(err, fix.Name, fix.FixedIn)
		}
		// The ident would claim the entry's fix.
		if _, isBug := fixes.Number(fix.Name); isBug && fix.Entry == "" {
			return hint.With(fmt.Errorf("the patch %s has the name of a bug", fix.Name), "end its name in .patch")
		}
		hasName := func(other fixed.Fix) bool { return other.Name == fix.Name }
		if slices.ContainsFunc(j.installed, hasName) {
			return hint.With(fmt.Errorf("%s already has a fix named %s", j.Compiler.Prefix, fix.Name),
				"revert that one first, or give this one another name")
		}
		j.AllFixes = append(slices.DeleteFunc(j.AllFixes, hasName), fix.Fix)
	}
	return nil
}

// findAll looks for the source, the builder's patches and the tools. Its error names all that is missing.
func (j *Job) findAll(ctx context.Context, earlier *fixed.Programs) error {
	source, noSource := j.findSource(ctx, earlier)
	if noSource == nil {
		defer source.Close()
	}
	noPatches := j.findBuilderPatches(earlier)
	if j.location == "" && j.BuilderPatchDir == "" && origin.PackageOf(j.Compiler) != nil {
		noPatches = nil // the advice on the source covers them
	}
	needs, glibc, err := j.recipe.Check(ctx, source)
	if err != nil {
		return err
	}
	j.NewGlibc = glibc
	sourceID := ""
	if noSource == nil {
		sourceID, noSource = source.ID(ctx)
	}
	if j.Folder, err = gccbuild.FolderFor(j.recipe, sourceID, j.BuilderPatches); err != nil {
		return err
	}
	if noSource == nil && !j.Folder.IsUnpacked() {
		noSource = checkRelease(ctx, source, j.Compiler)
	}
	return errors.Join(noSource, noPatches, gccbuild.Lacking(append(needs, j.Folder.LackingSpace()...)))
}

func (j *Job) findSource(ctx context.Context, earlier *fixed.Programs) (*gccsource.Source, error) {
	j.location = j.Source
	if j.location == "" && j.Ref == "" && dirs.Exists(earlier.Source) {
		j.location = earlier.Source
		j.Ref = earlier.Ref
	}
	if j.location == "" {
		j.location = origin.FindSource(j.Compiler)
	}
	if j.location == "" && j.Repository != "" && (j.Ref != "" || origin.PackageOf(j.Compiler) == nil) {
		j.location = j.Repository
		j.Ref = cmp.Or(j.Ref, "releases/gcc-"+j.Compiler.Version.String())
	}
	if j.location == "" {
		return nil, withSourceHints(fmt.Errorf("cannot find the source of %s", j.Compiler.Title()), j.Compiler)
	}
	source, err := gccsource.Open(ctx, j.location, j.Ref)
	if err != nil {
		return nil, err
	}
	j.SourceName = source.Location
	return source, nil
}

func checkRelease(ctx context.Context, source *gccsource.Source, cc *compiler.Compiler) error {
	release, err := source.Version(ctx)
	if err != nil || release.Compare(cc.Version) == 0 {
		return err
	}
	err = fmt.Errorf("%s is the source of GCC %s, and the compiler is %s", source.Location, release, cc.Version)
	return withSourceHints(err, cc)
}

// withSourceHints says how to get the source that cc was built from.
func withSourceHints(err error, cc *compiler.Compiler) error {
	packaged := origin.PackageOf(cc)
	if packaged == nil {
		return hint.With(err, "download it: "+shell.Join("fixup", "fetch", "gcc-"+cc.Version.String()),
			"or give a tree, a tarball or a git repository with --source")
	}
	const advice = "a distribution's GCC is not built from the release's tarball, so prepare its source package"
	return hint.With(err, strings.Join(append([]string{advice}, packaged.Commands...), "\n  "),
		"then add: "+packaged.Options())
}

// findBuilderPatches keeps those that are on record, whatever the request says: it may be for many installs at once.
func (j *Job) findBuilderPatches(earlier *fixed.Programs) error {
	recorded := earlier.BuilderPatches
	var noRecord error
	if len(earlier.Fixes) == 0 {
		recorded, noRecord = origin.RecordedPatches(j.Compiler)
	}
	if j.BuilderPatchDir == "" {
		j.BuilderPatches = recorded
		return noRecord
	}
	given, err := origin.GivenPatches(j.BuilderPatchDir)
	isGiven := func(one fixed.Patch) bool {
		return slices.ContainsFunc(given, func(other fixed.Patch) bool { return bytes.Equal(other.Data, one.Data) })
	}
	j.BuilderPatches = append(lists.Without(recorded, isGiven), given...)
	return err
}

// checkGlibc refuses only a swap. A user's own programs are for the machines that the user builds on.
func (j *Job) checkGlibc() error {
	if !j.isSwap || j.AcceptGlibc || !j.NeedsNewerGlibc() {
		return nil
	}
	return hint.With(
		fmt.Errorf("programs built here will need glibc %s, and the old ones need only %s", j.NewGlibc, j.OldGlibc),
		"build on the oldest system that uses this install",
		fmt.Sprintf("or, if all of them have glibc %s, add --accept-glibc", j.NewGlibc))
}
