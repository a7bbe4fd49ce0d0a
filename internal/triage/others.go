package triage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"fixup/internal/compiler"
	"fixup/internal/explain"
	"fixup/internal/sys/lazy"
	"fixup/internal/sys/lists"
	"fixup/registry"
	"fixup/registry/fixes"
	"fixup/registry/version"
)

// TryNone is the name in Request.Try that tries no other compiler.
const TryNone = "none"

// maxFound is the most compilers that are tried without being named.
const maxFound = 16

// Other is the command's trial with another compiler.
type Other struct {
	Compiler *compiler.Compiler
	// Driver stands in for the command's first word.
	Driver []string
	// Without are the command's options that it does not have, and so was not given.
	Without []string
	Failure Failure
}

// Works reports whether the trial passed, with the user's test if there is one.
func (o Other) Works() bool { return o.Failure.passed() }

// Fails reports whether the compiler is at fault too. One that rejects the command or the source does neither.
func (o Other) Fails() bool { return o.Failure.blamesCompiler() }

// resolve returns the compilers that a path, a prefix or a module's name stands for.
func resolve(ctx context.Context, finder compiler.Finder, name string) ([]Other, error) {
	targets, err := finder.Resolve(ctx, []string{name}, nil)
	if err == nil && len(targets.Broken) > 0 {
		err = targets.Broken[0].Err
	}
	var others []Other
	for _, cc := range targets.Compilers {
		others = append(others, Other{Compiler: cc})
	}
	return others, err
}

func namedCompilers(ctx context.Context, finder compiler.Finder, names []string) ([]Other, error) {
	var named []Other
	for _, name := range without(names, []string{TryNone}) {
		others, err := resolve(ctx, finder, name)
		if err != nil {
			return nil, fmt.Errorf("--try: %w", err)
		}
		named = append(named, others...)
	}
	return named, nil
}

// foundCompilers returns those on PATH and among modules that could take the user's place:
// of its own family first, and the newest first.
func (s *session) foundCompilers(ctx context.Context) []Other {
	own, language := s.result.Compiler, s.runner.language()
	if own == nil {
		return nil
	}
	seen := map[string]bool{own.Identity(): true}
	var found []Other
	for _, name := range slices.Concat(driversOnPath(language), compilerModules()) {
		others, _ := resolve(ctx, s.Finder, name) // one that does not work is no help
		for _, other := range others {
			if cc := other.Compiler; cc.Arch == own.Arch && cc.Drivers[language] != "" && !seen[cc.Identity()] {
				seen[cc.Identity()] = true
				found = append(found, other)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Other) int {
		byFamily := lists.TrueFirst(a.Compiler.Family == own.Family, b.Compiler.Family == own.Family)
		return cmp.Or(byFamily, b.Compiler.Version.Compare(a.Compiler.Version))
	})
	return found[:min(len(found), maxFound)]
}

// driversOnPath lists each driver for a language once, however many links it has.
func driversOnPath(language registry.Language) []string {
	var drivers []string
	seen := map[string]bool{}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		for _, name := range compiler.DriversIn(dir) {
			driver, _ := compiler.DriverOf(name)
			if driver.MPI || driver.Language != language || !filepath.IsAbs(dir) {
				continue
			}
			path := filepath.Join(dir, name)
			if target, err := filepath.EvalSymlinks(path); err == nil && !seen[target] {
				seen[target] = true
				drivers = append(drivers, path)
			}
		}
	}
	return drivers
}

// compilerModule matches the names that EasyBuild, Spack, OpenHPC and Cray give to the modules of compilers.
var compilerModule = lazy.Regexp(
	`(?i)^(?:gcc(?:core|-native)?|gnu\d*|clang|llvm|intel(?:-oneapi)?(?:-compilers)?|nvhpc|aocc)$`)

// compilerModules lists the newest few releases of each compiler on MODULEPATH. Each takes a while to load.
func compilerModules() []string {
	const newest = 6
	releasesOf := map[string][]string{}
	for _, dir := range filepath.SplitList(os.Getenv("MODULEPATH")) {
		entries, _ := os.ReadDir(dir) // the path often names folders that are not there
		for _, entry := range entries {
			if name := entry.Name(); compilerModule().MatchString(name) {
				releasesOf[name] = append(releasesOf[name], releasesIn(filepath.Join(dir, name))...)
			}
		}
	}
	var modules []string
	for _, name := range slices.Sorted(maps.Keys(releasesOf)) {
		releases := slices.Compact(slices.SortedFunc(slices.Values(releasesOf[name]), newestFirst))
		for _, release := range releases[:min(len(releases), newest)] {
			modules = append(modules, name+"/"+release)
		}
	}
	return modules
}

func releasesIn(folder string) []string {
	entries, _ := os.ReadDir(folder) // a lone modulefile has no releases
	var releases []string
	for _, entry := range entries {
		if releaseOf(entry.Name()) != nil {
			releases = append(releases, strings.TrimSuffix(entry.Name(), ".lua"))
		}
	}
	return releases
}

func newestFirst(a, b string) int {
	return cmp.Or(releaseOf(b).Compare(releaseOf(a)), cmp.Compare(a, b))
}

// releaseOf reads the start of a modulefile's name, such as 13.2.0-abc123.lua. It is nil for "default".
func releaseOf(modulefile string) version.Version {
	number, _, _ := strings.Cut(strings.TrimSuffix(modulefile, ".lua"), "-")
	release, err := version.Parse(number)
	if err != nil {
		return nil
	}
	return release
}

// tryOthers keeps the trials that ended, if the budget runs out.
func (s *session) tryOthers(ctx context.Context, others []Other) error {
	if len(s.Try) == 0 {
		others = s.foundCompilers(ctx)
	}
	_, mpiFlags := s.Finder.MPICommand(ctx, s.runner.program)
	var group errgroup.Group
	group.SetLimit(s.Jobs)
	for i := range others {
		group.Go(func() error { return s.tryOther(ctx, &others[i], mpiFlags) })
	}
	err := group.Wait()
	others = slices.DeleteFunc(others, func(other Other) bool { return other.Driver == nil })
	slices.SortStableFunc(others, func(a, b Other) int { return lists.TrueFirst(a.Works(), b.Works()) })
	s.result.Others = others
	return err
}

// tryOther tries once more if the compiler refuses options: a build would not give it another compiler's.
func (s *session) tryOther(ctx context.Context, other *Other, mpiFlags []string) error {
	cc := driver{words: other.Compiler.Driver(s.runner.language()), env: other.Compiler.Env, last: mpiFlags}
	failure, err := s.runner.tryWith(ctx, cc, nil)
	cc.lacks = failure.unknownOptions()
	if err == nil && cc.lacks != nil {
		failure, err = s.runner.tryWith(ctx, cc, nil)
	}
	if err != nil {
		return err
	}
	other.Driver = cc.words
	other.Without = cc.lacks
	other.Failure = failure
	return nil
}

// Standing is what other releases of GCC show of a candidate. Less is better.
type Standing int

// The standings.
const (
	// Supported is a bug whose fix is in a release that works.
	Supported Standing = iota
	// Open is a bug of which no other compiler tells anything.
	Open
	// Doubtful is a bug whose own test crashes a release that works.
	Doubtful
	// RuledOut is a bug whose fix is in a release that crashes in the same function.
	RuledOut
)

// Candidate is an upstream bug that crashes at the same place.
type Candidate struct {
	explain.Candidate
	Standing Standing
	// By is the release that settled the standing. It is nil for Open.
	By version.Version
}

func candidates(result *Result, language registry.Language) []Candidate {
	cc := result.Compiler
	if cc.Family != registry.GCC {
		return nil
	}
	clues := explain.Clues{
		Crash:    result.Failure.Crash,
		Releases: []version.Version{cc.Version},
		Language: language,
		Arch:     cc.Arch,
	}
	var weighed []Candidate
	for _, candidate := range explain.Candidates(fixes.Embedded(), clues) {
		weighed = append(weighed, weigh(candidate, clues.Crash.Function, result.Others))
	}
	slices.SortStableFunc(weighed, func(a, b Candidate) int { return cmp.Compare(a.Standing, b.Standing) })
	return weighed
}

// weigh lets the strongest evidence against a candidate stand or, without any, the oldest release that supports it.
func weigh(candidate explain.Candidate, function string, others []Other) Candidate {
	weighed := Candidate{Candidate: candidate, Standing: Open}
	for _, other := range others {
		release, standing := other.Compiler.Version, Open
		switch hasFix := candidate.HasFix(release); {
		case other.Compiler.Family != registry.GCC:
		case hasFix && other.Failure.Crash.Function == function:
			standing = RuledOut
		case hasFix && other.Works():
			standing = Supported
		case other.Works() && candidate.KindOn(release, other.Compiler.Arch) != "":
			standing = Doubtful
		}
		supports := standing == Supported &&
			(weighed.Standing == Open || weighed.Standing == Supported && release.Compare(weighed.By) < 0)
		if supports || standing > max(weighed.Standing, Open) {
			weighed.Standing = standing
			weighed.By = release
		}
	}
	return weighed
}
