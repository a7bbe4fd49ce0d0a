package rebuild

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fixup/apply"
	"fixup/internal/compiler"
	"fixup/internal/fixed"
	"fixup/internal/patch"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/registry"
)

// Keep builds and proves the programs of a job from [PlanOwn], and makes them the user's own.
// They go in a new folder under parent or, if that is "", in the user's data folder.
func (j *Job) Keep(ctx context.Context, parent string) error {
	original := fixed.OriginalOf(j.Compiler)
	if err := j.build(ctx); err != nil {
		return err
	}
	built := *j.Report.Programs
	defer os.RemoveAll(built.Dir)
	built.For = original
	var err error
	j.Report.Programs, err = fixed.Keep(j.Compiler, built, parent)
	return err
}

// Swap builds and proves the programs of a job from [PlanSwap]. It returns the repair that puts them in the install,
// which it has not changed. The caller adds the drivers to stamp, and calls [Job.CleanUp] afterwards.
func (j *Job) Swap(ctx context.Context) (apply.Repair, error) {
	if err := j.build(ctx); err != nil {
		return apply.Repair{}, err
	}
	digest, err := dirs.Checksum(dirs.In(j.Compiler.ToolDir, j.Programs...)...)
	if err != nil || digest != j.digest {
		err = errors.Join(fmt.Errorf("the programs of %s were changed during the build", j.Compiler.Prefix), err)
		return apply.Repair{}, hint.With(err, "run the command again, to add these fixes to those")
	}
	return j.repair(j.Report.Programs)
}

// CleanUp removes the copies from which the programs were swapped in.
func (j *Job) CleanUp() {
	if j.Report != nil {
		os.RemoveAll(j.Report.Programs.Dir)
	}
}

func (j *Job) repair(programs *fixed.Programs) (apply.Repair, error) {
	manifest, err := programs.Manifest()
	if err != nil {
		return apply.Repair{}, err
	}
	names := fixed.Names(j.added())
	repair := apply.Repair{
		Name:  strings.Join(names, "+"),
		Files: []apply.File{{Path: j.inPrefix(j.Compiler.ToolDir, fixed.ManifestName), Data: manifest}},
		Facts: map[string]string{
			"fixes":             strings.Join(fixed.Names(j.AllFixes), ", "),
			"source":            strings.TrimSpace(j.SourceName + " " + j.Ref),
			"builder's patches": fmt.Sprint(len(j.BuilderPatches)),
		},
	}
	if len(names) > 1 {
		repair.Includes = names
	}
	for _, name := range j.Programs {
		repair.Programs = append(repair.Programs, j.replacing(j.Compiler.ToolDir, name, programs.Dir))
	}
	for _, name := range j.startUpFiles {
		repair.Programs = append(repair.Programs, j.replacing(j.Compiler.LibDir, name, programs.Dir))
	}
	repair.Patches, err = headerPatches(j.added(), func(name string) string {
		if installed := userHeader(j.Compiler, name); installed != "" {
			return installed
		}
		return pluginHeader(j.Compiler, name)
	})
	return repair, err
}

// added are the fixes that the install does not have.
func (j *Job) added() []fixed.Fix { return j.AllFixes[len(j.installed):] }

func (j *Job) inPrefix(dir, name string) string {
	return strings.TrimPrefix(filepath.Join(dir, name), j.Compiler.Prefix+"/")
}

// replacing puts a file in one of the install's folders, from another folder.
func (j *Job) replacing(dir, name, from string) apply.Program {
	return apply.Program{Path: j.inPrefix(dir, name), From: filepath.Join(from, name)}
}

// findStartUpFiles lists the files in LibDir that would bring the builder's .ident into every program.
// A user's own folder gets no libgcc, since builds take the place of that for the install's.
func (j *Job) findStartUpFiles() error {
	patterns := []string{"crt*.o"}
	if j.isSwap {
		patterns = append(patterns, "libgcc.a", "libgcc_eh.a")
	}
	cc := j.Compiler
	if !strings.HasPrefix(cc.LibDir, cc.Prefix+"/") {
		return nil
	}
	entries, err := os.ReadDir(cc.LibDir)
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !compiler.MatchAny(patterns, entry.Name()) {
			continue
		}
		content, err := os.ReadFile(filepath.Join(cc.LibDir, entry.Name()))
		if err != nil {
			return err
		}
		if !bytes.Equal(fixed.AsStartUp(content), content) {
			j.startUpFiles = append(j.startUpFiles, entry.Name())
		}
	}
	return err
}

// addStartUpFiles puts copies with their own .ident in dir, which -B makes the driver search first.
func (j *Job) addStartUpFiles(dir string) error {
	for _, name := range j.startUpFiles {
		content, err := os.ReadFile(filepath.Join(j.Compiler.LibDir, name))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), fixed.AsStartUp(content), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// checkSwap fails now, and not after the build, if a header does not take its patch or the install cannot be changed.
func (j *Job) checkSwap(ctx context.Context) error {
	repair, err := j.repair(&fixed.Programs{Fixes: j.AllFixes})
	if err != nil {
		return err
	}
	// The programs are not built yet, and any other file shows as well whether these may be replaced.
	for i := range repair.Programs {
		repair.Programs[i].From = dirs.Real(j.Compiler.Path)
	}
	plan, err := apply.NewPlan(ctx, j.Compiler.Prefix, repair)
	if err != nil {
		return err
	}
	return plan.Permitted()
}

// addHeaders puts the headers that the new fixes change in dir/include, which -B makes the driver search first.
func (j *Job) addHeaders(dir string) error {
	cc := j.Compiler
	patches, err := headerPatches(j.added(), func(name string) string { return userHeader(cc, name) })
	if err != nil {
		return err
	}
	overlay := patch.NewOverlay(patch.FS(os.DirFS(cc.Prefix)))
	for _, moved := range patches {
		parsed, err := patch.Input(moved).Parse()
		if err != nil {
			return err
		}
		result, err := overlay.Apply(parsed)
		if err != nil {
			return err
		}
		if result.State == patch.Conflicts {
			return fmt.Errorf("%s does not fit the installed headers:\n%s", moved.Name, result.Conflicts[0])
		}
		for _, change := range result.Changes {
			if err := j.addHeader(dir, change); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *Job) addHeader(dir string, change patch.Change) error {
	if change.After == nil {
		return fmt.Errorf("a fix removes the installed header %s, which a rebuild cannot do", change.Path)
	}
	// One folder that is searched may lie inside another, and then comes later in the list.
	searched := slices.Concat(j.Compiler.Includes[registry.C], j.Compiler.Includes[registry.CXX])
	name := filepath.Join(j.Compiler.Prefix, change.Path)
	for _, folder := range slices.Backward(searched) {
		if inside, ok := strings.CutPrefix(name, folder+"/"); ok {
			path := filepath.Join(dir, "include", inside)
			return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, change.After.Bytes(), 0o666))
		}
	}
	return fmt.Errorf("%s is in no folder that the compiler searches", name)
}
