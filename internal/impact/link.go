package impact

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/impact/code"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/lists"
	"fixup/internal/sys/proc"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// link is a command that links. Only those matter that make code: by link-time optimisation, or from their own sources.
type link struct {
	*setup
	id int
	// args are the command's, without its output.
	args   compiler.Args
	output string
	// inputs has the units among the arguments, by their index. Only an archive has more than one.
	inputs map[int][]linkInput
}

// linkInput is a unit, or else the file of an archive's member that is no unit.
type linkInput struct {
	unit *unit
	file string
}

// choice says which side's code a unit is to have.
type choice func(*unit) side

// addLink takes in a link, and the units that the same command compiles.
func (p *project) addLink(setup *setup, args compiler.Args, output string, units []*unit) {
	l := &link{setup: setup, id: len(p.units) + len(p.links), args: args, output: output, inputs: map[int][]linkInput{}}
	for _, u := range units {
		u.link = l
		u.output = withoutEnding(u.file) + ".o"
		at := slices.IndexFunc(args, func(arg compiler.Arg) bool {
			return arg.Role == compiler.Input && arg.Value == u.source.Path
		})
		l.inputs[at] = []linkInput{{unit: u}}
	}
	p.links = append(p.links, l)
}

func (l *link) units() []*unit {
	var units []*unit
	for at := range l.args {
		for _, input := range l.inputs[at] {
			if input.unit != nil {
				units = append(units, input.unit)
			}
		}
	}
	return units
}

// addGeneratedLinks takes in the links that a compilation database leaves out, from Ninja and from CMake's makefiles.
// A link that is missed leaves its files unknown.
func (p *project) addGeneratedLinks(ctx context.Context, buildDir string) {
	if dirs.Exists(filepath.Join(buildDir, "build.ninja")) {
		var script strings.Builder
		list := proc.Command{Path: "ninja", Args: []string{"-t", "commands"}, Dir: buildDir, Timeout: p.Timeout}
		list.Stdout = &script
		_, _ = proc.Capture(ctx, list)
		p.addLinksIn(ctx, script.String(), buildDir)
		return
	}
	seen := map[string]bool{}
	for _, u := range slices.Clone(p.units) {
		if u.dir == "" || seen[u.dir] {
			continue
		}
		seen[u.dir] = true
		targets, _ := os.ReadDir(filepath.Join(u.dir, "CMakeFiles"))
		for _, target := range targets {
			script, _ := os.ReadFile(filepath.Join(u.dir, "CMakeFiles", target.Name(), "link.txt"))
			p.addLinksIn(ctx, string(script), u.dir)
		}
	}
}

func (p *project) addLinksIn(ctx context.Context, script, dir string) {
	for command := range strings.Lines(strings.ReplaceAll(script, " && ", "\n")) {
		words, err := shell.Split(command)
		if err != nil || len(words) == 0 || !compiler.IsDriver(compiler.WithoutLaunchers(words)[0]) {
			continue
		}
		if line := compiler.Parse(registry.GCC, words[1:]); line.Links() && len(line.Sources) == 0 {
			_, _ = p.add(ctx, compiler.Command{Dir: dir, Words: words}, nil)
		}
	}
}

// keepsLinkAssembly reports whether both sides put a link's temporary files beside its output, as GCC does since 11.
func (p *pair) keepsLinkAssembly() bool {
	return p.side[faultySide].cc.Family == registry.GCC && p.side[fixedSide].cc.Family == registry.GCC && p.atLeast(11)
}

// compareLinks gives a state to the units whose code is made at a link.
func (p *project) compareLinks(ctx context.Context) {
	pending := lists.Without(p.units, func(u *unit) bool { return u.state != "" || u.isHeader })
	if len(pending) == 0 {
		return
	}
	objects := newBytecode(pending)
	for _, l := range p.links {
		if l.unusable == nil && ctx.Err() == nil {
			p.findInputs(ctx, l, objects)
			p.compareLink(ctx, l)
		}
	}
	for _, u := range pending {
		if u.state == "" {
			u.giveUp(&Obstacle{Reason: NoLink})
		}
	}
}

func (p *project) compareLink(ctx context.Context, l *link) {
	units := slices.DeleteFunc(l.units(), func(u *unit) bool { return !u.isLTO() })
	if len(units) == 0 {
		return
	}
	faulty, err := p.linkAssemblies(ctx, l, faultySide)
	var mended []*code.Assembly
	if err == nil {
		mended, err = p.linkAssemblies(ctx, l, fixedSide)
	}
	if err == nil && !slices.EqualFunc(faulty, mended, code.Equal) {
		err = blame(code.Differing(faulty, mended), units, l)
	}
	for _, u := range units {
		switch {
		case u.state == Touched:
		case err != nil:
			u.giveUp(err)
		case u.state == "":
			u.state = Same
		}
	}
}

// blame marks the units that the differing functions have code from. It is an error if any difference has no such unit.
func blame(symbols []code.Symbol, units []*unit, l *link) error {
	var untraced error
	if len(symbols) == 0 {
		untraced = &Obstacle{LinkDiffers, l.output}
	}
	for _, symbol := range symbols {
		isTraced := false
		for _, u := range units {
			isSource := func(file string) bool {
				return dirs.Under(u.dir, file) == u.file || dirs.Under(l.dir, file) == u.file
			}
			if slices.ContainsFunc(symbol.Files, isSource) {
				isTraced = true
				u.state = Touched
				u.fixes = u.Fixes
				u.symbols = append(u.symbols, placed([]code.Symbol{symbol}, u.dir)...)
			}
		}
		if !isTraced {
			untraced = &Obstacle{LinkDiffers, l.output}
		}
	}
	return untraced
}

// linkAssemblies returns the code of each partition that a side makes at the link.
func (p *project) linkAssemblies(ctx context.Context, l *link, by side) ([]*code.Assembly, error) {
	dir := p.folder("work", l.id)
	defer os.RemoveAll(dir)
	if _, err := p.relink(ctx, l, by, func(*unit) side { return by }, "-save-temps", "-fno-verbose-asm"); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var assemblies []*code.Assembly
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".s" {
			continue
		}
		assembly, err := readAssembly(filepath.Join(dir, file.Name()), by)
		if err != nil {
			return nil, err
		}
		assemblies = append(assemblies, assembly)
	}
	if len(assemblies) == 0 {
		return nil, &Obstacle{NoLink, l.output}
	}
	return assemblies, nil
}

// relink does a link again in its work folder, with each unit's object from the side that choose gives.
// It returns the path of what it made.
func (p *project) relink(ctx context.Context, l *link, by side, choose choice, extra ...string) (string, error) {
	dir := p.folder("work", l.id)
	if err := makeAfresh(dir); err != nil {
		return "", err
	}
	var args []string
	for at, arg := range l.args {
		files, err := p.objectsOf(ctx, l.inputs[at], choose)
		switch {
		case err != nil:
			return "", err
		case isArchive(arg) && len(files) > 0:
			archive := filepath.Join(dir, strconv.Itoa(at)+".a")
			if err := l.side[by].archive(ctx, archive, files); err != nil {
				return "", &Obstacle{by.failure(), fmt.Sprintf("archiving %s: %v", arg.Value, err)}
			}
			args = append(args, archive)
		case len(files) > 0:
			args = append(args, files...)
		case arg.Name != "-x":
			args = append(args, arg.Words...)
		}
	}
	product := filepath.Join(dir, filepath.Base(l.output))
	args = slices.Concat(args, extra, []string{"-w", "-frandom-seed=" + l.output, "-o", product})
	return product, p.run(ctx, l.pair, by, l.dir, args)
}

func (p *project) objectsOf(ctx context.Context, inputs []linkInput, choose choice) ([]string, error) {
	files := make([]string, len(inputs))
	for i, input := range inputs {
		files[i] = input.file
		if input.unit == nil {
			continue
		}
		dir, err := p.object(ctx, input.unit, choose(input.unit))
		if err != nil {
			return nil, err
		}
		files[i] = input.unit.productIn(dir)
	}
	return files, nil
}
