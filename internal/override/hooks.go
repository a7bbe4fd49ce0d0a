package override

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/fixed"
	"fixup/internal/override/store"
	"fixup/internal/override/wrapper"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/registry"
)

// GCC's driver can be led to hooks in three ways:
//
//   - by -B, which the driver's wrapper adds;
//   - by COMPILER_PATH, however it is called, if it is installed where it was configured to be;
//   - by GCC_EXEC_PREFIX, if it was moved. That must name a mirror of every GCC that the build calls,
//     so it is set only for the length of a run.
const (
	compilerPath = "COMPILER_PATH"
	execPrefix   = "GCC_EXEC_PREFIX"
)

// hooked is an install of GCC with its hooks.
type hooked struct {
	cc *compiler.Compiler
	// dir holds MACHINE/VERSION/cc1 and its like.
	dir string
}

// installHooks writes hooks for each GCC that has overrides, and notes each compiler that a full path would bypass.
func (in installer) installHooks(ctx context.Context) error {
	var installs []hooked
	for _, need := range plainFirst(in.Needs) {
		if !need.wantsHooks() {
			continue
		}
		cc := need.Compiler
		install, err := in.hook(cc, need.plan(need.rulesForProper()), true)
		if err != nil {
			return err
		}
		driver := slices.Concat(cc.Driver(registry.C), fixed.Flags(install.dir))
		if reached := in.reaches(ctx, cc, driver, nil); reached {
			need.hooks = install.dir
		}
		if !includes(installs, cc) {
			installs = append(installs, install)
			in.addTo(compilerPath, install.dir)
		}
	}
	missed := in.missed(ctx, installs, "")
	if in.command != nil && len(installs) > 0 {
		var err error
		if missed, err = in.routeForRun(ctx, installs, missed); err != nil {
			return err
		}
	} else if in.command != nil && len(in.request.For) == 0 {
		_ = in.hookOthers() // compilers that need nothing still work where no wrapper can be kept
	}
	for _, need := range in.Needs {
		need.reachedByPath = includes(installs, need.Compiler) && !includes(missed, need.Compiler)
		if need.mustBeReached() && !need.reachedByPath {
			in.Notice.Unreached = append(in.Notice.Unreached, need.driver())
		}
	}
	return nil
}

// routeForRun adds the routes that only a run can have, and returns the installs that are still missed.
func (in installer) routeForRun(ctx context.Context, installs, missed []hooked) ([]hooked, error) {
	if err := in.hookOthers(); err != nil {
		return nil, err
	}
	if len(missed) == 0 || os.Getenv(execPrefix) != "" {
		return missed, nil
	}
	mirror, all, err := in.mirror(ctx, installs)
	if err != nil {
		return nil, err
	}
	if stillMissed := in.missed(ctx, all, mirror); len(stillMissed) > 0 {
		return missed, nil
	}
	in.execPrefix = mirror
	return nil, nil
}

func (n *Need) rulesForProper() []wrapper.Rule {
	return lists.Filter(n.Rules(), wrapper.Rule.ForProper)
}

func (n *Need) wantsHooks() bool {
	return canHook(n.Compiler) && (len(n.rulesForProper()) > 0 || n.UsesOwnCompiler())
}

// plainFirst puts a compiler before the scripts around it, so that it is its rules that a call by full path gets.
func plainFirst(needs []*Need) []*Need {
	isScript := func(need *Need) bool { return need.Compiler.Wrapped }
	return append(lists.Without(needs, isScript), lists.Filter(needs, isScript)...)
}

func canHook(cc *compiler.Compiler) bool { return cc.Proper("cc1") != "" && cc.LibDir != "" }

func includes(installs []hooked, cc *compiler.Compiler) bool {
	return slices.ContainsFunc(installs, func(install hooked) bool { return install.cc.ToolDir == cc.ToolDir })
}

// mustBeReached reports whether a call that bypassed the wrappers would go wrong in silence.
func (n *Need) mustBeReached() bool {
	isWrongCode := func(rule wrapper.Rule) bool { return rule.WrongCode }
	return n.UsesOwnCompiler() || slices.ContainsFunc(n.FirstChoices(), isWrongCode)
}

// release returns the MACHINE/VERSION under which a driver looks for its programs.
func release(cc *compiler.Compiler) string {
	return filepath.Join(filepath.Base(filepath.Dir(cc.LibDir)), filepath.Base(cc.LibDir))
}

func (in installer) hook(cc *compiler.Compiler, plan wrapper.Plan, own bool) (hooked, error) {
	driver, err := filepath.EvalSymlinks(cc.Inner)
	if err != nil {
		return hooked{}, err
	}
	plan.Hook = &wrapper.Hook{BinDir: filepath.Dir(driver), LibDir: cc.LibDir, Version: cc.Version, Own: own}
	folder := store.NewFolder()
	for _, name := range compiler.ProperNames() {
		plan.Program = cc.Proper(name)
		if plan.Program != "" {
			folder.Wrappers[filepath.Join(wrapper.HookFolder, release(cc), name)] = plan
		}
	}
	path, err := in.put(folder)
	return hooked{cc: cc, dir: filepath.Join(path, wrapper.HookFolder)}, err
}

// hookOthers catches a GCC that was not examined, so that the summary can name it.
func (in installer) hookOthers() error {
	folder := store.NewFolder()
	for _, language := range compiler.Languages() {
		if name := compiler.ProperFor(language); name != "" {
			folder.Wrappers[filepath.Join(wrapper.HookFolder, name)] = wrapper.Plan{Hook: &wrapper.Hook{}}
		}
	}
	path, err := in.put(folder)
	if err == nil {
		in.addTo(compilerPath, filepath.Join(path, wrapper.HookFolder))
	}
	return err
}

// missed returns the installs whose drivers, called by their full paths, do not come to their hooks.
func (in installer) missed(ctx context.Context, installs []hooked, mirror string) []hooked {
	env := []string{compilerPath + "=" + in.list(compilerPath)}
	if mirror != "" {
		env = append(env, execPrefix+"="+mirror)
	}
	return lists.Without(installs, func(install hooked) bool {
		return in.reaches(ctx, install.cc, []string{install.cc.Inner}, env)
	})
}

// reaches tries whether a driver comes to a hook that is meant for it.
func (in installer) reaches(ctx context.Context, cc *compiler.Compiler, driver, env []string) bool {
	const answer = "fixup's hook"
	command := proc.Command{
		Path:    driver[0],
		Args:    slices.Concat(driver[1:], []string{"-E", "-x", "c", os.DevNull}),
		Env:     slices.Concat(cc.Env, env, []string{wrapper.TestVariable + "=" + answer}),
		Hidden:  []string{wrapper.SessionVariable},
		Timeout: compiler.DefaultTimeout,
	}
	if in.command == nil {
		command.User = cc.Owner // unlike a run, an export gives no leave to run the compiler as root
	}
	result, err := proc.Capture(ctx, command)
	return err == nil && result.OK() && strings.Contains(string(result.Stdout), answer)
}

// mirror returns a value for GCC_EXEC_PREFIX, and the installs that work under it: those given, and every other GCC
// that the build is known to be able to call.
func (in installer) mirror(ctx context.Context, installs []hooked) (string, []hooked, error) {
	all := slices.Clone(installs)
	onPath := programs{}
	onPath.addPath()
	onPath.identify(ctx, in.finder)
	for _, found := range append(in.programs.sorted(), onPath.sorted()...) {
		cc := found.compiler
		if found.err != nil || !canHook(cc) || includes(all, cc) {
			continue
		}
		plan := wrapper.Plan{Compiler: wrapper.Compiler{Family: cc.Family, Path: cc.Path}}
		install, err := in.hook(cc, plan, false)
		if err != nil {
			return "", nil, err
		}
		all = append(all, install)
	}

	const prefix = wrapper.HookFolder + "/lib/gcc"
	folder := store.NewFolder()
	for i, install := range slices.Backward(all) {
		install.addTo(folder, filepath.Join(wrapper.HookFolder, "installs", strconv.Itoa(i)), prefix)
	}
	// gcc-ar takes the variable for the folder that it is in, and so looks one level lower.
	folder.Links[wrapper.HookFolder+"/lib/lib"] = "."
	folder.Links[wrapper.HookFolder+"/lib/libexec"] = "../libexec"
	path, err := in.put(folder)
	return filepath.Join(path, prefix) + "/", all, err
}

// addTo puts at top a copy of the install, made of links but with the hooks, and links to that where a driver with the
// given prefix looks. From there "../.." leads to the rest of the install, so that several can share the prefix.
func (h hooked) addTo(folder store.Folder, top, prefix string) {
	toolDir, _ := filepath.Rel(h.cc.Prefix, h.cc.ToolDir) // all these paths are absolute
	libDir, _ := filepath.Rel(h.cc.Prefix, h.cc.LibDir)
	within := "."
	for name := range strings.SplitSeq(toolDir, "/") {
		folder.Mirror(filepath.Join(top, within), filepath.Join(h.cc.Prefix, within), allBut(name))
		within = filepath.Join(within, name)
	}
	folder.Mirror(filepath.Join(top, toolDir), h.cc.ToolDir, allBut(""))
	for _, name := range compiler.ProperNames() {
		if hook := filepath.Join(h.dir, release(h.cc), name); dirs.Exists(hook) {
			folder.Links[filepath.Join(top, toolDir, name)] = hook
		}
	}
	fromPrefix, _ := filepath.Rel(filepath.Dir(filepath.Dir(h.cc.LibDir)), h.cc.ToolDir)
	folder.Link(filepath.Join(prefix, release(h.cc)), filepath.Join(top, libDir))
	folder.Link(filepath.Join(prefix, fromPrefix), filepath.Join(top, toolDir))
}

func allBut(unwanted string) func(string) bool {
	return func(name string) bool { return name != unwanted }
}

// unreachedInFolder returns a compiler that the build folder has recorded by its full path, and that will therefore
// miss an override. It is nil if there is none.
func (s *Setup) unreachedInFolder() *Reconfigure {
	if len(compilersIn(s.command)) > 0 {
		return nil
	}
	for _, recorded := range s.recorded {
		path := recorded.Command[compiler.DriverIndex(recorded.Command)]
		found := s.lookUp(path)
		isFullPath := strings.Contains(path, "/") && wrapper.Behind(path) == path
		if found != nil && isFullPath && found.need.missesByPath() {
			return &Reconfigure{Dir: s.folder.Path, System: s.folder.System, Compiler: path, Recorded: s.recorded}
		}
	}
	return nil
}

// missesByPath reports whether a call by full path lacks one of the overrides.
func (n *Need) missesByPath() bool {
	isMissed := func(rule wrapper.Rule) bool { return !n.reachedByPath || !rule.ForProper() }
	return n.UsesOwnCompiler() && !n.reachedByPath || slices.ContainsFunc(n.FirstChoices(), isMissed)
}
