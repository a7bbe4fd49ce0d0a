package render

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"fixup/internal/diagnose"
	"fixup/internal/remedy"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/shell"
	"fixup/registry"
)

// Advised adds the evidence and the next steps to a refusal to repair. Any other error comes back as it is.
func Advised(err error) error {
	refusal, refused := errors.AsType[*remedy.Refusal](err)
	if !refused {
		return err
	}
	finding := refusal.Finding
	id := finding.Entry.ID
	evidence := lastEvidence(finding)
	var hints []string
	for _, other := range refusal.Lookalikes {
		hints = append(hints, fmt.Sprintf("%s, which is easily taken for it, has a patch for %s: %s",
			other.ID, other.Tree.Kind.Title, applyCommand(other.ID, other.Tree.Dir)))
	}
	switch refusal.Why {
	case remedy.NoPatch:
		hints = append(hints, "'"+showCommand(id)+"' lists its remedies")
	case remedy.NeedsRebuild, remedy.NoRemedy:
		if !finding.Verdict.Fails() {
			err = fmt.Errorf("%w\nthis compiler does not need it, though: %s", err, evidence.Says)
		}
		hints = append(hints, otherRemedies(refusal)...)
	case remedy.Unprovable:
		err = fmt.Errorf("%w: %s", err, evidence.Says)
		hints = append(hints, "apply it on a node where this says affected: "+checkCommand(finding.Target, id))
	case remedy.NotCured, remedy.BroughtIn:
		err = fmt.Errorf("%w: %s", err, joinNonEmpty("\n", evidence.Says, evidence.Output))
		hints = append(hints, "'"+showCommand(id)+"' lists the other remedies")
	}
	return hint.With(err, hints...)
}

// otherRemedies says what can be done for an install that was not repaired.
func otherRemedies(refusal *remedy.Refusal) []string {
	finding := refusal.Finding
	id, cc := string(finding.Entry.ID), finding.Compiler
	var hints []string
	add := func(what string, commands ...string) {
		hints = append(hints, strings.Join(append([]string{what}, commands...), "\n  "))
	}
	if refusal.Why == remedy.NeedsRebuild {
		command := func(verb, option, target string) string {
			return shell.Join(slices.Concat([]string{"fixup", verb}, refusal.Names, []string{option, target})...)
		}
		if !cc.IsSystem() {
			add("to rebuild its compilers proper, prove them and swap them in:",
				withSource(refusal, command("apply", "--to", cc.InstallTarget()))...)
		}
		add("to keep rebuilt ones in a folder of your own:",
			withSource(refusal, command("rebuild", "--for", cc.Path))...)
		add("to patch a source tree before you configure it yourself:",
			command("apply", "--to", "gcc-"+cc.Version.String()))
	}
	for _, other := range finding.Remedies {
		doc := RemedyDocument(finding, other)
		forSpecs := other.Action == diagnose.Override && cc.Family == registry.GCC && !refusal.Specs
		switch {
		case forSpecs && len(doc.Commands) > 0:
			forAll := shell.Join("fixup", "apply", id, "--specs", "--to", cc.InstallTarget())
			add("to avoid it, "+doc.Does+":", doc.Commands[0], forAll+"  # for everyone who uses this compiler")
		case other.Action != diagnose.Rebuild || refusal.Why != remedy.NeedsRebuild:
			add("or: "+doc.Does, doc.Commands...)
		}
	}
	return hints
}
