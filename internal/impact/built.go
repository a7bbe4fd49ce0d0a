package impact

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"fixup/internal/impact/code"
)

// isFresh reports whether a unit has an object that is newer than its source, and that was made at no time when an
// override may have been in force.
func (p *project) isFresh(u *unit) bool {
	builtAt := modified(u.output)
	isStale := builtAt.IsZero() || builtAt.Before(modified(u.file))
	mayBeWrapped := !p.OverriddenSince.IsZero() && !builtAt.Before(p.OverriddenSince)
	return u.ident != "" && !isStale && !mayBeWrapped && builtAt.After(u.specsChanged)
}

// builtObject returns the unit's object in the build folder, if something shows that the faulty compiler made it by
// the unit's own command. With other flags, such as a workaround, it may equal the fixed compiler's and prove nothing.
func (p *project) builtObject(ctx context.Context, u *unit) *code.Object {
	if !u.hasBuiltObject || p.objectsDiffer.Load() {
		return nil
	}
	object, err := code.ReadObject(u.output)
	if err != nil || object.Ident != u.ident {
		return nil
	}
	isItsOwn := u.isMadeByBuild
	if len(object.Options) > 0 {
		isItsOwn = slices.Equal(object.Options, p.recordedOptions(ctx, u))
	}
	if !isItsOwn {
		return nil
	}
	return object
}

// optionsKey is all that decides which options a compiler records.
type optionsKey struct {
	*setup
	ending, forcedLanguage string
}

// recordedOptions returns those that the faulty compiler puts in the debug information under a unit's command.
func (p *project) recordedOptions(ctx context.Context, u *unit) []string {
	key := optionsKey{u.setup, filepath.Ext(u.file), u.source.Forced}
	p.optionsMutex.Lock()
	find := p.options[key]
	if find == nil {
		find = sync.OnceValue(func() []string { return p.optionsOfEmptySource(ctx, u) })
		p.options[key] = find
	}
	p.optionsMutex.Unlock()
	return find()
}

// optionsOfEmptySource returns nil if it cannot be compiled.
func (p *project) optionsOfEmptySource(ctx context.Context, u *unit) []string {
	dir := p.folder("empty", u.id)
	source := filepath.Join(dir, "empty"+filepath.Ext(u.file))
	output := filepath.Join(dir, "empty.o")
	if makeAfresh(dir) != nil || os.WriteFile(source, nil, 0o600) != nil {
		return nil
	}
	args := slices.Concat(u.flags.Words(), []string{"-c", "-w", "-o", output}, u.input(source))
	if p.run(ctx, u.pair, faultySide, u.dir, args) != nil {
		return nil
	}
	object, err := code.ReadObject(output)
	if err != nil {
		return nil
	}
	return object.Options
}
