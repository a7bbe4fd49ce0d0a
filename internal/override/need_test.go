package override

import (
	"slices"
	"strings"
	"testing"

	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/fixed"
	"fixup/internal/override/wrapper"
	"fixup/registry"
)

// bugOf plans for a built-in entry, on a GCC 12.2 that has the bug.
func bugOf(t *testing.T, id string, request Request, programs *fixed.Programs) Bug {
	t.Helper()
	known, err := registry.Load()
	if err != nil {
		t.Fatal(err)
	}
	selection, err := Select(known, request)
	if err != nil {
		t.Fatal(err)
	}
	entry, err := known.Lookup(id)
	if err != nil {
		t.Fatal(err)
	}
	need := &Need{Compiler: &compiler.Compiler{Family: registry.GCC, Version: registry.Version{12, 2}}, Fixed: programs}
	return selection.bugOf(entry, diagnose.Overrides(entry, need.Compiler), need)
}

func TestWhenEachBugGetsItsOverride(t *testing.T) {
	const never wrapper.When = ""
	for _, c := range []struct {
		id      string
		request Request
		want    wrapper.When
	}{
		{"gcc-107254", Request{}, wrapper.Always},
		{"gcc-107254", Request{Skip: []string{"gcc-107254"}}, never},
		{"gcc-107254", Request{Only: []string{"gcc-121118"}}, never},
		{"gcc-107254", Request{OldDefaults: true}, wrapper.Always},
		{"gcc-112301", Request{}, never},
		{"gcc-112443", Request{}, never},
		{"gcc-112443", Request{Only: []string{"gcc-112443"}}, wrapper.Always},
		{"gcc-121118", Request{}, wrapper.OnFailure},
		{"gcc-121118", Request{Only: []string{"gcc-121118"}}, wrapper.OnFailure},
		{"gcc10-fno-common", Request{}, never},
		{"gcc10-fno-common", Request{OldDefaults: true}, wrapper.Always},
		{"gcc11-limits", Request{OldDefaults: true}, wrapper.OnFailure},
		{"gcc11-limits", Request{OldDefaults: true, Skip: []string{"gcc11-limits"}}, never},
		{"gcc11-limits", Request{OldDefaults: true, Bugs: []string{"gcc11-limits"}}, wrapper.Always},
	} {
		got := never
		if rules := bugOf(t, c.id, c.request, nil).Rules; len(rules) > 0 {
			got = rules[0].When
		}
		if got != c.want {
			t.Errorf("%s under %+v: got %q, want %q", c.id, c.request, got, c.want)
		}
	}
}

func TestOnlyItsOwnPatchCuresABug(t *testing.T) {
	programs := &fixed.Programs{Fixes: []fixed.Fix{{Name: "gcc-107254", Entry: "gcc-107254"}, {Name: "gcc-107451"}}}
	if bug := bugOf(t, "gcc-107254", Request{}, programs); !bug.Cured || !bug.Rules[0].Fixed {
		t.Errorf("with its patch: %+v", bug)
	}
	if bug := bugOf(t, "gcc-107451", Request{}, programs); bug.Cured || bug.Rules[0].Fixed {
		t.Errorf("with a patch that only has its name: %+v", bug)
	}
}

func TestClashes(t *testing.T) {
	rule := func(id registry.ID, when wrapper.When, flags, remove string) wrapper.Rule {
		override := registry.Override{Flags: strings.Fields(flags), Remove: strings.Fields(remove)}
		return wrapper.Rule{ID: id, When: when, Override: override}
	}
	found := clashes(registry.GCC, []wrapper.Rule{
		rule("retry", wrapper.OnFailure, "-fx", ""),
		rule("always", wrapper.Always, "-fno-x -flto", ""),
		rule("same", wrapper.Always, "-fno-y", ""),
		rule("removes", wrapper.Always, "", "-flto"),
	})
	var got []string
	for _, clash := range found {
		got = append(got, string(clash.Winner+">"+clash.Loser))
	}
	if want := []string{"always>removes", "always>retry"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestCompilersInACommand(t *testing.T) {
	for command, want := range map[string]string{
		"gcc -c a.c":                          "gcc",
		"ccache g++-12 a.cpp":                 "g++-12",
		"make gcc FC=/x/f95 CFLAGS=gcc CC=":   "/x/f95",
		"cmake -DCMAKE_C_COMPILER:PATH=/x/cc": "/x/cc",
		"nvcc -ccbin g++ a.cu":                "nvcc g++",
	} {
		var got []string
		for _, mention := range compilersIn(strings.Fields(command)) {
			got = append(got, mention.compiler())
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s names %q", command, got)
		}
	}
}
