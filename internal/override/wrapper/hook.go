package wrapper

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/proc"
	"fixup/internal/sys/proc/standin"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// TestVariable makes a hook print the variable's value and do no more, which shows that it is reached.
const TestVariable = "FIXUP_HOOK_TEST"

// Hook is what the wrapper of a compiler proper knows of its install.
// That of the hooks which catch any other GCC is empty.
type Hook struct {
	// BinDir holds the install's drivers, and LibDir is its lib/gcc/MACHINE/VERSION.
	BinDir  string           `json:"bin_dir,omitempty"`
	LibDir  string           `json:"lib_dir,omitempty"`
	Version registry.Version `json:"version,omitempty"`
	// Own is set if the plan has the compiler's rules. Other hooks only pass a call on, and record it.
	Own bool `json:"own,omitempty"`
}

// ForProper reports whether a compiler proper takes the rule's flags, and not only the driver.
func (r Rule) ForProper() bool {
	for _, arg := range compiler.Parse(registry.GCC, r.Override.Flags).Args {
		passedOn := strings.HasPrefix(arg.Words[0], "-X") || len(arg.Words[0]) > 3 && arg.Words[0][3] == ','
		if passedOn || arg.Role == compiler.Linker || arg.Role == compiler.Toolchain || arg.Name == "-pthread" {
			return false
		}
	}
	return !r.Override.Link
}

// actAsHook stands in for cc1, cc1plus, f951 or lto1.
func (w *wrapper) actAsHook(args []string) (syscall.WaitStatus, error) {
	name := filepath.Base(w.path)
	mirrored := strings.Contains(os.Getenv("GCC_EXEC_PREFIX"), "/"+HookFolder)
	c, err := newProperCall(name, args)
	if err != nil {
		return 0, err
	}
	wanted, err := w.wantedProgram(name)
	switch {
	case err != nil:
		return 0, err
	case wanted != w.Program && mirrored:
		return 0, fmt.Errorf("this build calls %s, which cannot work under the GCC_EXEC_PREFIX of 'fixup run'; "+
			"name each of the build's compilers with --for", shell.Quote(os.Getenv("COLLECT_GCC")))
	case wanted != w.Program:
		if !strings.Contains(wanted, "/"+HookFolder) {
			w.recordUnhooked(c)
		}
		return 0, standin.Child{Argv: append([]string{wanted}, args...)}.Exec()
	case os.Getenv(TestVariable) != "":
		_, err := fmt.Println(os.Getenv(TestVariable))
		return 0, err
	case mirrored:
		c = w.leaveMirror(c)
	}
	w.checkFixed(c)
	j := w.hookJob(c)
	if w.Fixed != nil && w.Fixed.Dir != "" && slices.Contains(w.Fixed.Names, name) {
		w.Program = filepath.Join(w.Fixed.Dir, name)
		j.call = c.withHeadersOf(w.Fixed.Dir)
	}
	return w.run(j, true)
}

// withHeadersOf adds to the line of a compiler proper what the driver would have, had it been given the folder by -B.
func (c call) withHeadersOf(dir string) call {
	headers := filepath.Join(dir, "include")
	if len(c.Sources) == 0 || c.Sources[0].Language == registry.Fortran || !dirs.IsDir(headers) {
		return c
	}
	return c.withWords(append([]string{"-isystem", headers}, c.Args.Words()...))
}

// newProperCall reads the arguments of a compiler proper, whose name tells the language of its one source.
func newProperCall(name string, typed []string) (call, error) {
	c, err := newCall(registry.GCC, name, typed)
	c.Sources = nil
	if name != "lto1" {
		c.Stage = min(c.Stage, compiler.Compile)
	}
	inputs := withoutDependencies(c.Args).Only(compiler.Input)
	if err != nil || len(inputs) == 0 || c.Args.Matches("-lang-asm") {
		return c, err
	}
	for _, language := range []registry.Language{registry.C, registry.CXX, registry.Fortran} {
		if compiler.ProperFor(language) == name {
			c.Sources = []compiler.Source{{Path: inputs[0].Value, Language: language}}
		}
	}
	return c, nil
}

// withoutDependencies drops the options that write a makefile. Unlike the driver's, cc1's -MD names the file.
func withoutDependencies(args compiler.Args) compiler.Args {
	var kept compiler.Args
	for i, arg := range args {
		namesFile := i > 0 && (args[i-1].Name == "-MD" || args[i-1].Name == "-MMD")
		if !namesFile && !strings.HasPrefix(arg.Name, "-M") {
			kept = append(kept, arg)
		}
	}
	return kept
}

// wantedProgram returns what the calling driver would have run without this hook.
// Installs of one release look for their programs under one name, so that need not be the plan's.
func (w *wrapper) wantedProgram(name string) (string, error) {
	driver := callingDriver()
	if driver == "" && w.Program != "" || filepath.Dir(dirs.Real(driver)) == w.Hook.BinDir {
		return w.Program, nil
	}
	folder, _, _ := strings.Cut(dirs.Absolute(w.path), "/"+HookFolder)
	dropFromList("COMPILER_PATH", folder+"/"+HookFolder)
	dropFromList("GCC_EXEC_PREFIX", "/"+HookFolder)
	answer, err := ask(driver, []string{"-print-prog-name=" + name})
	if err != nil {
		return "", fmt.Errorf("cannot ask the compiler for its %s: %w", name, err)
	}
	wanted, err := proc.LookPath(strings.TrimSpace(string(answer)))
	if err != nil {
		return "", fmt.Errorf("%s has no %s", driver, name)
	}
	if dirs.Same(wanted, w.Program) {
		return w.Program, nil
	}
	return wanted, nil
}

// callingDriver returns the path of the driver that has started this process, or "".
func callingDriver() string {
	path, err := proc.LookPath(os.Getenv("COLLECT_GCC"))
	if err != nil {
		return ""
	}
	return dirs.Absolute(path)
}

// leaveMirror points the compiler proper at the real install, so that the paths in its output are the usual ones.
func (w *wrapper) leaveMirror(c call) call {
	_ = os.Setenv("GCC_EXEC_PREFIX", filepath.Dir(filepath.Dir(w.Hook.LibDir))+"/") // the name is valid
	words := c.Args.Words()
	for i := 1; i < len(words); i++ {
		if words[i-1] == "-iprefix" && strings.Contains(words[i], "/"+HookFolder) {
			words[i] = w.Hook.LibDir + "/"
		}
	}
	return c.withWords(words)
}

func (w *wrapper) recordUnhooked(c call) {
	if c.Stage == compiler.Compile && len(c.Sources) > 0 {
		w.session.record(c.subject(), Event{Outcome: Unhooked, Program: callingDriver()})
	}
}

// hookJob decides what happens to the line of a compiler proper, and records it.
// Under the wrapper of a driver, it has only to make sure of the overrides for wrong code.
func (w *wrapper) hookJob(c call) job {
	if !w.Hook.Own {
		w.recordUnhooked(c)
		return job{call: c}
	}
	rules := w.rulesFor(c)
	j := job{call: c, standing: upFront(c, rules)}
	var events []Event
	switch {
	case w.depth > 0:
	case c.linksOnly() && w.session != "":
		j.watched = onFailure(c, w.Rules) // so that the summary can name the bug
	case c.Stage == compiler.Compile && len(c.Sources) > 0:
		j.watched = onFailure(c, rules)
		events = append(events, w.seen())
	}
	file := newSource(c, w.Program, w.Hook)
	j.standing = slices.DeleteFunc(j.standing, func(rule Rule) bool {
		return rule.Confined != nil && (c.Stage < compiler.Compile || !file.mayUse(*rule.Confined))
	})
	events = append(events, j.applied()...)
	for _, rule := range j.standing {
		if rule.WrongCode && c.Stage == compiler.Compile && file.undoes(rule.Override.Flags) {
			events = append(events, rule.event(Undone))
			// Otherwise the debug information would show the workaround, and a scan would call the object clear.
			j.call = c.withWords(append(c.Args.Words(), "-gno-record-gcc-switches"))
			// ccache repeats this with the object, when no hook runs.
			warn(fmt.Sprintf("%q is not protected from %s: a directive in it undoes %s",
				c.subject(), rule.ID, rule.Override.Flags))
		}
	}
	w.session.record(c.subject(), events...)
	return j
}
