package origin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fixup/internal/compiler"
	"fixup/internal/sys/shell"
)

// Packaged says how to get the source of a distribution's GCC. That is a later state of its branch with many patches,
// so the release's tarball would give another compiler.
type Packaged struct {
	// Commands prepare the patched source. There are none for an unknown kind of package.
	Commands []string
	// Tree is where they leave it, if that is known.
	Tree string
}

// PackageOf returns nil unless a distribution built cc.
func PackageOf(cc *compiler.Compiler) *Packaged {
	words := strings.Fields(cc.Vendor)
	switch {
	case len(words) == 2 && slices.Contains([]string{"Debian", "Ubuntu"}, words[0]):
		name := fmt.Sprint("gcc-", cc.Version[0])
		dir := name + "-" + cc.Version.String()
		return &Packaged{
			Commands: []string{
				shell.Join("apt-get", "source", name+"="+words[1]) + "  # needs deb-src lines, and its build-dep",
				"(cd " + dir + " && debian/rules patch)",
			},
			Tree: dir + "/src",
		}
	case strings.HasPrefix(cc.Vendor, "Red Hat "):
		return &Packaged{
			Commands: []string{
				`dnf download --source "$(` + shell.Join("rpm", "-qf", cc.Path) + `)"`,
				"rpmbuild -rp --nodeps gcc*.src.rpm  # unpacks it under ~/rpmbuild/BUILD",
			},
		}
	case cc.IsSystem() || strings.HasPrefix(cc.Vendor, "SUSE "):
		return &Packaged{}
	}
	return nil
}

// Options are those that give a rebuild the prepared source.
func (p *Packaged) Options() string {
	return "--source " + cmp.Or(p.Tree, "PATCHED-TREE") + " --builder-patches " + NoPatches
}
