package check

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/evidence/probe"
	"fixup/internal/evidence/upstream"
	"fixup/internal/fetch"
	"fixup/internal/patch"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// Tree is [Checker.Compiler] for a source tree. It never uses the network.
func (c *Checker) Tree(ctx context.Context, tree *compiler.Tree, scope Scope) ([]diagnose.Finding, error) {
	outline, err := c.outline(scope)
	if err != nil {
		return nil, err
	}
	examined, err := c.examineTree(ctx, tree, scope)
	if err != nil {
		return nil, err
	}
	return outline.decide(examined.Cases, tree.RealPaths), nil
}

func (c *Checker) examineTree(ctx context.Context, tree *compiler.Tree, scope Scope) (examined, error) {
	known, err := c.Registry()
	if err != nil {
		return examined{}, err
	}
	entries, err := scope.named(known)
	if err != nil {
		return examined{}, err
	}
	if len(entries) == 0 {
		entries = lists.Filter(known.Entries, func(entry *registry.Entry) bool {
			return inScopeOfTree(entry, tree, scope)
		})
	}
	cases := make([]Case, len(entries))
	for i, entry := range entries {
		cases[i] = Case{Entry: entry, Facts: diagnose.Facts{Source: &diagnose.Source{Tree: tree}}}
		if err := c.readSource(ctx, &cases[i]); err != nil {
			return examined{}, fmt.Errorf("%s: %w", entry.ID, err)
		}
	}
	return examined{Checked: len(entries), Cases: listed(cases, scope)}, nil
}

// inScopeOfTree leaves out, unless all are wanted, the bugs that the source cannot show and a patch cannot cure.
func inScopeOfTree(entry *registry.Entry, tree *compiler.Tree, scope Scope) bool {
	patchable := len(entry.Patches(tree.Kind.Name)) > 0
	switch {
	case !entry.Concerns(scope.Languages...):
		return false
	case scope.All:
		return patchable || diagnose.IsBugOf(entry, tree)
	}
	return !entry.Quiet() && (patchable || diagnose.IsBugOf(entry, tree) && entry.Kind == registry.BuildOfGCC)
}

// readSource fills in a case from the tree's files, and then, while it is open, from its history and this machine.
func (c *Checker) readSource(ctx context.Context, one *Case) error {
	entry, source := one.Entry, one.Facts.Source
	for _, remedy := range diagnose.PatchesFor(entry, source.Tree) {
		if err := tryPatches(remedy, source); err != nil {
			return err
		}
	}
	source.FixedFile = fixedUpstream(entry, source.Tree)
	if source.Applied != nil || source.FixedFile != "" {
		return nil
	}
	if entry.Upstream.Tree == source.Tree.Kind.Name {
		// A repository that cannot be read only means less evidence.
		if history, err := upstream.InCheckout(ctx, source.Tree.Dir, entry); err == nil {
			source.History = history
		}
	}
	if entry.Kind == registry.BuildOfGCC && one.decide().Present != diagnose.Clear {
		return c.probeBuildHost(ctx, entry, source)
	}
	return ctx.Err()
}

// tryPatches applies a remedy's patches in memory, and notes how they stand to the tree.
func tryPatches(remedy *registry.Remedy, source *diagnose.Source) error {
	overlay := patch.NewOverlay(patch.FS(os.DirFS(source.Tree.Dir)))
	changed := ""
	for _, reference := range remedy.Patches {
		data, err := fetch.Local(reference)
		if errors.Is(err, fetch.ErrNotFetched) {
			source.Unfetched = true
			return nil
		} else if err != nil {
			return err
		}
		parsed, err := patch.Parse(reference.Name(), data)
		if err != nil {
			return err
		}
		result, err := overlay.Apply(parsed)
		if err != nil {
			return err
		}
		if result.State == patch.Conflicts {
			source.Conflict = cmp.Or(source.Conflict, &result.Conflicts[0])
			return nil
		}
		if len(result.Changes) > 0 {
			changed = cmp.Or(changed, result.Changes[0].Path)
		}
	}
	if changed == "" {
		source.Applied = remedy
	} else if source.Applies == nil {
		source.Applies = remedy
		source.FaultyFile = changed
	}
	return nil
}

// fixedUpstream returns a file in which the tree has the text of upstream's own fix, or "".
func fixedUpstream(entry *registry.Entry, tree *compiler.Tree) string {
	for _, remedy := range entry.Patches(tree.Kind.Name) {
		files := slices.Sorted(maps.Keys(remedy.FixedText))
		lacksText := func(file string) bool {
			content, _ := os.ReadFile(filepath.Join(tree.Dir, file)) // a missing file lacks it
			return !bytes.Contains(content, []byte(remedy.FixedText[file]))
		}
		if len(files) > 0 && !slices.ContainsFunc(files, lacksText) {
			return files[0]
		}
	}
	return ""
}

// probeBuildHost tries a bug in building GCC on the compiler that would build it here.
func (c *Checker) probeBuildHost(ctx context.Context, entry *registry.Entry, source *diagnose.Source) error {
	source.BuildArch = c.host.Arch
	choices, err := compiler.InEnvironment()
	if err != nil || len(choices) == 0 || len(entry.Probes) == 0 || !entry.Targets(c.host.Arch) {
		return err
	}
	cc, err := c.Finder.Identify(ctx, choices[0].Command...)
	if err != nil {
		return err
	}
	source.BuildCompiler = cc.Path
	source.BuildProbes, err = c.Runner.Run(ctx, cc, probe.Jobs(entry.Probes...))
	return err
}
