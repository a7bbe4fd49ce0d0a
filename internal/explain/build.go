package explain

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"

	"fixup/internal/builddir"
	"fixup/internal/compiler"
	"fixup/internal/evidence/logscan"
	"fixup/registry"
)

// Build is how to run a failed build again. Its zero value is a build of which nothing is known.
type Build struct {
	// Installer is Spack, EasyBuild or pip, if one of them ran it.
	Installer logscan.Builder
	builddir.Folder
	// Compiler may be GCC, and is named by the log or the folder. It has not been run, and is "" if none is named.
	Compiler string
}

// Compile is how to find one failed compile. Its zero value is a compile of which nothing is known.
type Compile struct {
	// Words are the command, if the log shows it, and Dir is where it ran.
	Words []string
	Dir   string
	// File is its object or source. InDatabase is set if the build's compile_commands.json has its command.
	File       string
	InDatabase bool
}

func firstFailedBuild(logs []scannedLog) Build {
	for _, log := range logs {
		for _, match := range log.Matches {
			if !match.ConfigureTest {
				build := buildOf(log, match.Step)
				build.Compiler = compilerOf(build.Folder, log, match.Step)
				return build
			}
		}
	}
	return Build{}
}

// compilerOf prefers the failed command's compiler to the folder's, and that to the one that CMake checked.
func compilerOf(folder builddir.Folder, log scannedLog, step logscan.Step) string {
	names := slices.Clone(step.Command[:min(len(step.Command), 1)])
	if folder.System != "" {
		for _, recorded := range folder.Compilers() {
			names = append(names, recorded.Command...)
		}
	}
	for _, name := range append(names, log.Build.Compiler) {
		driver, isDriver := compiler.DriverOf(name)
		if isDriver && (driver.Family == "" || driver.Family == registry.GCC) {
			return name
		}
	}
	return ""
}

// buildOf believes the folders on this machine before the log, which may come from another.
func buildOf(log scannedLog, step logscan.Step) Build {
	var system builddir.System
	switch log.Build.Builder {
	case logscan.Make:
		system = builddir.Make
	case logscan.Ninja:
		system = builddir.Ninja
	default:
		return Build{Installer: log.Build.Builder}
	}
	for _, dir := range []string{log.Build.Dir, step.Dir} {
		if _, err := os.Stat(dir); err != nil {
			continue
		}
		if folder := builddir.Around(dir); folder.System != "" {
			return Build{Folder: folder}
		}
	}
	if folder, found := folderOfTarget(filepath.Dir(log.name), step.Target); found {
		return Build{Folder: folder}
	}
	return Build{System: system, Path: cmp.Or(log.Build.Dir, ".")}
}

// folderOfTarget looks beside the log, in the current folder and one below for a build that has the target's folder.
// Of several, it takes the one in which that changed last.
func folderOfTarget(logDir, target string) (folder builddir.Folder, found bool) {
	dirs := []string{logDir, "."}
	if filepath.Dir(target) != "." {
		below, _ := filepath.Glob("*") // the pattern is sound
		dirs = append(dirs, below...)
	}
	var latest time.Time
	for _, dir := range dirs {
		candidate, isBuild := builddir.At(dir)
		info, err := os.Stat(filepath.Join(dir, filepath.Dir(target)))
		if isBuild && err == nil && info.ModTime().After(latest) {
			folder = candidate
			latest = info.ModTime()
		}
	}
	return folder, !latest.IsZero()
}

func compileOf(build Build, step logscan.Step) Compile {
	if step.Command != nil {
		driver, _ := compiler.DriverOf(step.Command[0])
		args := compiler.Parse(driver.Family, step.Command[1:]).Args.WithoutReports()
		return Compile{
			Words: append(step.Command[:1:1], args.Words()...),
			Dir:   builddir.Shorten(cmp.Or(step.Dir, build.Path, ".")),
		}
	}
	for _, file := range []string{step.Target, step.Source} {
		if file == "" || build.Path == "" {
			continue
		}
		if _, err := builddir.Compile(build.Path, file); err == nil {
			return Compile{File: file, InDatabase: true}
		}
	}
	return Compile{File: cmp.Or(step.Target, step.Source)}
}
