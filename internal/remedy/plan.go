package remedy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fixup/apply"
	"fixup/internal/check"
	"fixup/internal/compiler"
	"fixup/internal/diagnose"
	"fixup/internal/fetch"
	"fixup/internal/remedy/rebuild"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/registry"
)

// Apply plans a request. It fails only if there is no job worth showing: a site's batch may hold failed ones.
func (p Planner) Apply(ctx context.Context, request Request) (*Batch, error) {
	var named items
	var err error
	if !request.All {
		named, err = p.read(request)
	}
	if err != nil {
		return nil, err
	}
	onlyPatches := !request.All && len(named.patches()) == len(named)
	if onlyPatches {
		batch, err := planPatches(ctx, request, named)
		if !errors.Is(err, errForInstall) {
			return batch, err
		}
	}
	planning, err := p.start(request)
	if err != nil {
		return nil, err
	}
	if onlyPatches {
		return planning.onInstalls(ctx, cmp.Or(request.To, "."), named)
	}
	return planning.onTarget(ctx, named)
}

// errForInstall means that some patch files are for GCC's source, and that their target is an installed GCC.
var errForInstall = errors.New("the target is an install")

// planPatches plans patch files for a plain folder.
func planPatches(ctx context.Context, request Request, named items) (*Batch, error) {
	if request.Specs {
		err := errors.New("--specs writes an entry's flags, and no entry is named")
		return nil, hint.With(err, "give an entry's id, or leave --specs out")
	}
	job := &Job{Target: cmp.Or(request.To, ".")}
	if namesCompiler(job.Target) {
		return nil, errForInstall
	}
	job.plan, job.Err = apply.NewPlan(ctx, job.Target, named.patches()...)
	if lacksFile(job.Err) && holdsGCC(job.Target) {
		return nil, errForInstall
	}
	return single(job)
}

// namesCompiler reports whether a target is no folder, but a program or perhaps a module.
func namesCompiler(target string) bool {
	if dirs.IsDir(target) {
		return false
	}
	_, err := proc.LookPath(target)
	return err == nil || os.Getenv("MODULEPATH") != "" && filepath.IsLocal(target) && !dirs.Exists(target)
}

func lacksFile(err error) bool {
	refusal, refused := errors.AsType[*apply.ConflictError](err)
	isNoFile := func(conflict apply.Conflict) bool { return conflict.Kind == apply.NoFile }
	return refused && slices.ContainsFunc(refusal.Conflicts, isNoFile)
}

func holdsGCC(prefix string) bool {
	has := func(dir string) bool { return dirs.IsDir(filepath.Join(prefix, dir)) }
	return has("bin") && (has("lib/gcc") || has("lib64/gcc"))
}

// planning is what all the jobs of one request share.
type planning struct {
	request  Request
	progress func(Step)
	known    *registry.Registry
	// usual gives the verdicts that check prints. fresh goes by the files alone, as a proof must.
	usual, fresh *check.Checker
	// fixes has those that have been fetched.
	fixes map[fixKey]rebuild.Fix
}

func (p Planner) start(request Request) (*planning, error) {
	checker, err := p.Checker()
	if err != nil {
		return nil, err
	}
	known, err := checker.Registry()
	if err != nil {
		return nil, err
	}
	return &planning{
		request:  request,
		progress: p.Progress,
		known:    known,
		usual:    checker,
		fresh:    checker.ForRepair(),
		fixes:    map[fixKey]rebuild.Fix{},
	}, nil
}

// onTarget chooses between a source tree and installs.
func (p *planning) onTarget(ctx context.Context, named items) (*Batch, error) {
	to := p.request.To
	tree := compiler.TreeAt(cmp.Or(to, "."), p.known.Trees)
	switch {
	case to != "" && tree != nil:
		return single(p.onTree(ctx, tree, named))
	case to != "":
		return p.onInstalls(ctx, to, named)
	case p.request.Specs:
		tree = nil
	}
	module := compiler.LoadedModule()
	forModule := module != "" && len(named.patches()) == 0
	switch {
	case tree != nil && (!forModule || p.request.All || patchesTree(named, tree)):
		return single(p.onTree(ctx, tree, named))
	case forModule:
		batch, err := p.onInstalls(ctx, module, named)
		if refusal, refused := errors.AsType[*Refusal](err); refused && tree != nil {
			refusal.Lookalikes = p.lookalikes(refusal.Finding.Entry, tree)
		}
		return batch, err
	}
	err := errors.New("there is nothing here to repair: " +
		"this folder is not a source tree that the entries patch, and no GCCcore module is loaded")
	return nil, hint.With(err,
		"name the source tree or the install with --to; fixup never changes the system's compiler without it")
}

func patchesTree(named items, tree *compiler.Tree) bool {
	return slices.ContainsFunc(named, func(each item) bool {
		if each.entry == nil {
			return each.bug != nil && tree.Kind.Name == registry.GCCTree
		}
		return len(each.entry.Patches(tree.Kind.Name)) > 0
	})
}

// load gets a remedy's patches. The record says where they came from, and how far they were proven on this release.
func (p *planning) load(
	ctx context.Context, entry *registry.Entry, remedy *registry.Remedy, release registry.Version,
) (apply.Repair, error) {
	repair := apply.Repair{Name: string(entry.ID)}
	for _, reference := range remedy.Patches {
		p.progress(Step{Stage: Fetching, Subject: reference.Name()})
		data, err := fetch.Get(ctx, reference)
		if err != nil {
			return repair, err
		}
		repair.Patches = append(repair.Patches, apply.Patch{Name: reference.Name(), Data: data})
	}
	repair.Facts = map[string]string{remedyFact: provenance(entry, remedy), proofFact: remedy.ProofFor(release)}
	return repair, nil
}

// The facts that are recorded with a repair.
const (
	remedyFact = "remedy"
	proofFact  = "proof"
)

func provenance(entry *registry.Entry, remedy *registry.Remedy) string {
	var names []string
	for _, reference := range remedy.Patches {
		names = append(names, reference.Name())
	}
	origin := "fixup's own"
	switch first := remedy.Patches[0]; {
	case !first.Bundled():
		origin = "from " + cmp.Or(first.Repository, first.URL)
	case first.File.OnDisk() != "":
		origin = "from " + entry.Layer
	}
	return fmt.Sprintf("%s (%s)", strings.Join(names, ", "), origin)
}

func failing(findings []diagnose.Finding) []diagnose.Finding {
	passes := func(finding diagnose.Finding) bool { return !finding.Verdict.Fails() }
	return lists.Without(findings, passes)
}
