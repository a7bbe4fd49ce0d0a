package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestImpactListsWhatASiteMustRebuild(t *testing.T) {
	t.Parallel()
	site := place{dir: t.TempDir(), env: []string{
		"BAD=" + conda(t, "gcc-12.2", "gcc"),
		"GOOD=" + conda(t, "gcc-15.2", "gcc"),
	}}
	for name, text := range map[string]string{
		"m.c":                             "int main(void) { return 0; }",
		"app/easybuild/app-1.eb":          "name = 'app'\nversion = '1'\ndependencies = [('zlib', '1')]",
		"zlib/easybuild/zlib's-1.eb":      "name = 'zlib'\nversion = '1'",
		"GCCcore/easybuild/GCCcore-12.eb": "name = 'GCCcore'\nversion = '12'",
		"spacked/.spack/spec.json":        `{"spec": {"nodes": [{"name": "spacked", "hash": "abcdefg"}]}}`,
	} {
		site.write(t, name, text+"\n")
	}
	site.bash(t, `mkdir -p healthy/bin protected/bin undone/bin cut/bin
		$BAD m.c -o app/app; cp app/app GCCcore/cc1; cp app/app spacked; $BAD -c m.c -o zlib/m.o
		$GOOD -s m.c -o healthy/bin/m; head -c 999 healthy/bin/m >cut/bin/m
		fixup run --for $BAD --only gcc-107254 -- $BAD -g -O3 m.c -o protected/bin/m
		echo '#pragma GCC optimize("tree-loop-vectorize")' | cat - m.c >u.c
		fixup run --for $BAD --only gcc-107254 -- $BAD -g -O3 u.c -o undone/bin/u`).exits(0)

	scanned := site.run(t, "fixup", "impact", ".", "--bug", "gcc-107254", "--format", "json").exits(1)
	got := map[string]string{}
	type survey struct {
		Installs []struct {
			Path, State string
			Bugs        []string
		}
	}
	for _, install := range decode[survey](scanned).Installs {
		got[filepath.Base(install.Path)] = strings.Join(append([]string{install.State}, install.Bugs...), " ")
	}
	const exposed = "exposed gcc-107254"
	want := map[string]string{
		"app": exposed, "zlib": exposed, "spacked": exposed, "GCCcore": exposed, "undone": exposed,
		"healthy": "clear", "protected": "clear", "cut": "unknown",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	place{stdin: scanned.stdout}.run(t, "fixup", "report", "-").exits(1).says("6 of 8 installs exposed or unknown")

	site.run(t, "fixup", "impact", ".").exits(1).
		says("fixup apply --all --to "+site.dir, `  eb --rebuild 'zlib'\''s-1.eb'`+"\n  eb --rebuild app-1.eb\n",
			"spack install --overwrite --no-cache --yes-to-all /abcdefg\n").
		omits("eb --rebuild GCCcore")
	site.run(t, "fixup", "impact", "healthy").exits(0).says("1 install: 0 exposed, 0 unknown, 1 clear")
	site.run(t, "fixup", "impact", "healthy", "--bug", "gcc-10725").exits(2).says("hint: ")
}
