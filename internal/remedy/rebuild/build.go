package rebuild

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"fixup/internal/fixed"
	"fixup/internal/gccsource"
	"fixup/internal/patch"
	"fixup/internal/remedy/rebuild/gccbuild"
	"fixup/internal/remedy/rebuild/proof"
	"fixup/internal/remedy/specs"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/shell"
)

// Report is what was built, and what was seen of it.
type Report struct {
	Programs *fixed.Programs
	// Compared counts the inputs on which programs without the new fixes gave the installed ones' code.
	// It is zero if an earlier job in the same folder has shown that.
	Compared int
	// Probes counts the registry's probes that were tried. Cured names the fixes whose bugs were seen to go.
	Probes int
	Cured  []string
	proof.Soundness
	// Fuzzy are the hunks of the fixes that went in only without some of their context.
	Fuzzy []patch.Fuzz
	// FolderSize is in bytes.
	FolderSize int64
}

// building is a job under way, with its folder locked.
type building struct {
	*Job
	progress *reporter
	prover   *proof.Prover
	probes   *probes
	report   Report
}

// build sets the report, whose programs are proven and lie in a folder of their own inside the build folder.
func (j *Job) build(ctx context.Context) error {
	b := &building{Job: j, progress: &reporter{job: j}}
	b.progress.start(Starting)
	unlock, err := j.Folder.Lock(ctx, func() { b.progress.start(Waiting) })
	if err != nil {
		return err
	}
	defer unlock()
	withoutOverrides, err := specs.WithoutOverrides(j.Compiler, filepath.Join(j.Folder.Scratch(), specs.Name))
	if err != nil {
		return err
	}
	b.prover = &proof.Prover{
		Flags:     withoutOverrides,
		Compiler:  j.Compiler,
		Cross:     j.recipe.IsCross(),
		HostCC:    j.recipe.CC,
		Testsuite: j.Folder.Testsuite(),
		Scratch:   j.Folder.Scratch(),
		Jobs:      j.Jobs,
		Progress:  b.progress.count,
	}
	if err := b.unpack(ctx); err != nil {
		return err
	}
	// Whatever can fail quickly comes before the long part.
	withFixes, err := j.Folder.Revise(j.BuilderPatches, j.AllFixes)
	if err != nil {
		for _, fix := range j.Fixes {
			err = OrUpgrade(err, fix.Name, fix.FixedIn)
		}
		return err
	}
	b.progress.start(Probing)
	if b.probes, err = j.probeInstalled(ctx); err != nil {
		return err
	}
	if err := b.proveSource(ctx); err != nil {
		return err
	}
	dir, err := b.make(ctx, withFixes, BuildingFixes)
	if err != nil {
		return err
	}
	if err := b.proveFixes(ctx, dir); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	b.report.FolderSize = j.Folder.Size()
	b.report.Fuzzy = withFixes.Fuzzy
	j.Report = &b.report
	return nil
}

func (b *building) unpack(ctx context.Context) error {
	if b.Folder.IsUnpacked() {
		return b.prover.CheckTests()
	}
	b.progress.start(Unpacking)
	source, err := gccsource.Open(ctx, b.location, b.Ref)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := b.Folder.Unpack(ctx, source, proof.TestDirs()); err != nil {
		return err
	}
	return b.prover.CheckTests()
}

// make builds one revision of the source, and returns the folder of its programs.
func (b *building) make(ctx context.Context, revision *gccbuild.Revision, step Step) (string, error) {
	if err := b.Folder.CheckOut(revision); err != nil {
		return "", err
	}
	if !b.Folder.IsConfigured() {
		b.progress.start(Configuring)
		if err := b.Folder.Configure(ctx, b.Jobs); err != nil {
			return "", err
		}
	}
	b.progress.start(step)
	if err := b.Folder.Make(ctx, b.Jobs, b.progress.count); err != nil {
		return "", err
	}
	return b.Folder.Output()
}

// proveSource shows that the source, with no new fix, is what the installed programs were built from.
func (b *building) proveSource(ctx context.Context) error {
	if b.Folder.Matches(b.digest) {
		return nil
	}
	asInstalled, err := b.Folder.Revise(b.BuilderPatches, b.installed)
	if err != nil {
		return err
	}
	dir, err := b.make(ctx, asInstalled, Building)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b.progress.start(Comparing)
	b.report.Compared, err = b.prover.Same(ctx, dir)
	if err == nil {
		err = b.probes.same(ctx, dir)
	}
	if _, differs := errors.AsType[*proof.DifferenceError](err); differs {
		return hint.With(
			fmt.Errorf("%s is not what the compiler was built from: with no fix added, %w", b.SourceName, err),
			"give its builder's own source with --source, and all of its builder's patches with --builder-patches",
			"this build is of no more use: "+shell.Join("rm", "-r", b.Folder.Dir))
	}
	if err != nil {
		return err
	}
	return b.Folder.RecordMatch(b.digest)
}

// proveFixes completes the folder of the programs with the fixes, and proves them.
func (b *building) proveFixes(ctx context.Context, dir string) (err error) {
	if err := b.checkLinking(dir); err != nil {
		return err
	}
	if err := b.addHeaders(dir); err != nil {
		return err
	}
	if err := b.addStartUpFiles(dir); err != nil {
		return err
	}
	b.progress.start(Probing)
	b.report.Probes = len(b.probes.jobs)
	if b.report.Cured, err = b.probes.cured(ctx, dir); err != nil {
		return err
	}
	b.progress.start(Testing)
	if b.report.Soundness, err = b.prover.Sound(ctx, dir, fixed.Names(b.AllFixes)); err != nil {
		return err
	}
	digest, err := dirs.Checksum(dirs.In(dir, b.Programs...)...)
	if err != nil {
		return err
	}
	if b.report.Programs, err = b.describe(dir); err != nil {
		return err
	}
	// Once these are swapped in, the next job need not compare them with their own source.
	return b.Folder.RecordMatch(digest)
}

// checkLinking reads the real programs, of which the plan had only a forecast.
func (b *building) checkLinking(dir string) error {
	linking, err := gccbuild.ReadLinking(dirs.In(dir, b.Programs...)...)
	if err != nil {
		return err
	}
	if more := linking.Beyond(b.recipe.Linking); len(more) > 0 {
		err := fmt.Errorf("the new programs need %s, and the installed ones do not", strings.Join(more, ", "))
		return hint.With(err, "build on the system that the compiler was built for")
	}
	b.NewGlibc = linking.Glibc
	return b.checkGlibc()
}

func (j *Job) describe(dir string) (*fixed.Programs, error) {
	programs := &fixed.Programs{
		Dir:            dir,
		Sizes:          map[string]int64{},
		Fixes:          j.AllFixes,
		Source:         j.SourceName,
		Ref:            j.Ref,
		BuilderPatches: j.BuilderPatches,
		BuiltAt:        time.Now().UTC(),
	}
	for _, name := range j.Programs {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		programs.Sizes[name] = info.Size()
	}
	return programs, nil
}
