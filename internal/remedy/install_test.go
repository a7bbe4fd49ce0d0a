package remedy

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/testbed"
	"fixup/registry"
	"fixup/registry/version"
)

func builtIn(t *testing.T) *registry.Registry {
	t.Helper()
	known, err := registry.Load()
	if err != nil {
		t.Fatal(err)
	}
	return known
}

func findingOn(t *testing.T, id, release string, verdict diagnose.Verdict) diagnose.Finding {
	t.Helper()
	parsed, err := version.Parse(release)
	if err != nil {
		t.Fatal(err)
	}
	cc := &compiler.Compiler{Family: registry.GCC, Version: parsed, Prefix: t.TempDir()}
	finding := diagnose.Finding{Entry: builtIn(t).Find(id), Compiler: cc, Verdict: verdict, Present: verdict}
	if verdict == diagnose.Mitigated {
		finding.Present = diagnose.Affected
	}
	return finding
}

func TestTheRequestDecidesWhichRemedyIsChosen(t *testing.T) {
	build, flags, allFlags := Request{MayBuild: true}, Request{Specs: true}, Request{All: true, Specs: true}
	for name, c := range map[string]struct {
		id, release string
		request     Request
		want        diagnose.Action
	}{
		"a header is patched in place":         {"gcc-99754", "11.2.0", build, diagnose.RepairInstall},
		"GCC's code is rebuilt":                {"gcc-121027", "12.2.0", build, diagnose.Rebuild},
		"but not without consent":              {"gcc-121027", "12.2.0", Request{}, ""},
		"flags only on request":                {"gcc-107254", "12.2.0", flags, diagnose.Override},
		"all flags in place of rebuilds":       {"gcc-107254", "12.2.0", allFlags, diagnose.Override},
		"but headers are still patched":        {"gcc-99754", "11.2.0", allFlags, diagnose.RepairInstall},
		"a partial cure when it is named":      {"gcc-121118", "14.3.0", flags, diagnose.Override},
		"but not among all that is repairable": {"gcc-121118", "14.3.0", allFlags, ""},
	} {
		_, got := (&planning{request: c.request}).remedyFor(findingOn(t, c.id, c.release, diagnose.Affected))
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatBecomesOfAnEntryOnAnInstall(t *testing.T) {
	const left, built = "left alone", "built"
	for name, c := range map[string]struct {
		verdict   diagnose.Verdict
		request   Request
		oneOfMany bool
		want      string
	}{
		"affected":                  {diagnose.Affected, Request{MayBuild: true}, false, built},
		"hidden by flags":           {diagnose.Mitigated, Request{MayBuild: true}, false, built},
		"flags in force already":    {diagnose.Mitigated, Request{Specs: true}, false, left},
		"clear":                     {diagnose.Clear, Request{MayBuild: true}, false, left},
		"clear, in a site":          {diagnose.Clear, Request{}, true, left},
		"affected, with no consent": {diagnose.Affected, Request{}, true, "needs a rebuild"},
		"not shown on this machine": {diagnose.Suspected, Request{Specs: true}, false, "could not be proven"},
	} {
		finding := findingOn(t, "gcc-121118", "12.2.0", c.verdict)
		in := &install{
			planning: &planning{request: c.request}, job: &Job{}, compiler: finding.Compiler,
			history: &apply.History{}, oneOfMany: c.oneOfMany,
		}
		err := in.addEntry(t.Context(), finding)
		refusal, refused := errors.AsType[*Refusal](err)
		var got string
		switch {
		case refused:
			got = refusal.Error()
		case err == nil && len(in.job.Unneeded) == 1 && len(in.toBuild) == 0:
			got = left
		case err == nil && len(in.toBuild) == 1:
			got = built
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestOrdinaryCodeMustDoNoWorse(t *testing.T) {
	for name, c := range map[string]struct {
		before, after samples
		passes        bool
	}{
		"all compile":      {samples{"c": "", "c++": ""}, samples{"c": "", "c++": ""}, true},
		"one never did":    {samples{"c": "", "c++": "error"}, samples{"c": "", "c++": "error"}, true},
		"one has stopped":  {samples{"c": "", "c++": ""}, samples{"c": "", "c++": "error"}, false},
		"none proves much": {samples{"c": "error"}, samples{"c": "error"}, false},
	} {
		if err := noWorse(c.before, c.after); (err == nil) != c.passes {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestASwapThatCannotBePlannedStillOffersTheOtherRemedies(t *testing.T) {
	planner := plainPlanner(t)
	t.Setenv("HOME", t.TempDir())
	names := []string{"gcc-107254", "gcc-gather-slp-ice"}
	for to, cause := range map[string]string{
		testbed.Toolchain(t, "gcc-12.2"): "cannot find the source",
		testbed.Program(t, "gcc-12"):     "package manager",
	} {
		_, err := planner.Apply(t.Context(), Request{Names: names, To: to, MayBuild: true})
		refusal, refused := errors.AsType[*Refusal](err)
		if !refused || !slices.Equal(refusal.Names, names) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", to, err)
		}
	}
}

func TestAnEntrysPatchIsFetchedOnceForACompiler(t *testing.T) {
	planner := plainPlanner(t)
	fetches := 0
	planner.Progress = func(Step) { fetches++ }
	planning, err := planner.start(Request{})
	if err != nil {
		t.Fatal(err)
	}
	cc := &compiler.Compiler{Path: "gcc", Family: registry.GCC, Version: registry.Version{12, 2, 0}}
	for range 2 {
		fix, err := planning.fixFor(t.Context(), cc, item{entry: planning.known.Find("gcc-107254")})
		if err != nil || len(fix.Patches) == 0 || fetches != 1 {
			t.Errorf("%d fetches gave %d patches: %v", fetches, len(fix.Patches), err)
		}
	}
}
