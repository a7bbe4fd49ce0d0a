package origin

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"fixup/internal/compiler"
	"fixup/internal/fetch"
	"fixup/internal/fixed"
	"fixup/internal/spack"
	"fixup/internal/testbed"
	"fixup/registry/version"
)

// site makes files under a new folder, and returns a compiler whose prefix is inside it.
func site(t *testing.T, prefix string, files map[string]string) (*compiler.Compiler, string) {
	t.Helper()
	root := t.TempDir()
	const variables = "HOME FIXUP_CACHE FIXUP_MIRROR SPACK_ROOT EASYBUILD_PREFIX EASYBUILD_SOURCEPATH"
	for name := range strings.FieldsSeq(variables) {
		t.Setenv(name, filepath.Join(root, name))
	}
	for name, content := range files {
		testbed.Write(t, filepath.Join(root, strings.Replace(name, "PREFIX/", prefix+"/", 1)), content, 0o644)
	}
	return &compiler.Compiler{Prefix: filepath.Join(root, prefix), Version: version.Version{12, 2, 0}}, root
}

// told is the patches' contents, or the error.
func told(patches []fixed.Patch, err error) string {
	if err != nil {
		return err.Error()
	}
	text := "patches:"
	for _, one := range patches {
		text += " " + string(one.Data)
	}
	return text
}

func TestEasyBuildsRecord(t *testing.T) {
	const record = "PREFIX/easybuild/"
	listing := func(names string) string { return "name = 'GCCcore'\npatches = [" + names + "]\n" }
	for want, files := range map[string]map[string]string{
		"patches: Z A": {
			record + "G.eb":    listing("'z.patch', 'a.patch'"),
			record + "a.patch": "A",
			record + "z.patch": "Z",
		},
		"patches: HOOKED": {
			record + "G.eb":        listing(""),
			record + "reprod/G.eb": listing("'/site/hook.patch'"),
			record + "hook.patch":  "HOOKED",
		},
		"lost.patch, which cannot be found": {record + "G.eb": listing("'lost.patch'")},
		"moved.patch, which is not beside it": {
			record + "G.eb": listing("'moved.patch'"), "EASYBUILD_SOURCEPATH/moved.patch": "OTHER",
		},
		"stray.patch, which its easyconfig does not list": {record + "G.eb": listing(""), record + "stray.patch": "S"},

		"new.def, which is no patch inside": {record + "G.eb": listing("('new.def', 'gcc')"), record + "new.def": ""},
		"m.patch, which is no patch inside": {record + "G.eb": listing("('m.patch', '../mpfr')")},
		"0 easyconfigs":                     {record + "log": ""},
		"no record":                         {"PREFIX/bin/gcc": ""},
	} {
		cc, _ := site(t, "software/GCCcore/12.2.0", files)
		if got := told(RecordedPatches(cc)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func sum(content string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(content))) }

func spec(contents ...string) string {
	var sums []string
	for _, content := range contents {
		sums = append(sums, `"`+sum(content)+`"`)
	}
	gcc := `{"name": "gcc", "patches": [` + strings.Join(sums, ",") + `]}`
	return `{"spec": {"nodes": [` + gcc + `, {"patches": ["other"]}]}}`
}

func cached(content, ending string) string {
	return "spack/var/spack/cache/_source-cache/archive/" + sum(content)[:2] + "/" + sum(content) + ending
}

func TestSpacksRecord(t *testing.T) {
	const recipe = "PREFIX/.spack/repos/builtin/packages/gcc/"
	files := map[string]string{
		"PREFIX/.spack/spec.json":   spec("DOWNLOADED", "LOCAL"),
		recipe + "local.patch":      "LOCAL",
		recipe + "unused.patch":     "UNUSED",
		recipe + "package.py":       `version("12.2.0", sha256="` + sum("SOURCE") + `")`,
		cached("DOWNLOADED", ""):    "DOWNLOADED",
		cached("SOURCE", ".tar.xz"): "SOURCE",
	}
	cc, root := site(t, "spack/opt/spack/gcc-12.2.0-hash", files)
	if got := told(RecordedPatches(cc)); got != "patches: DOWNLOADED LOCAL" {
		t.Error(got)
	}
	if got := FindSource(cc); got != filepath.Join(root, cached("SOURCE", ".tar.xz")) {
		t.Errorf("the source is %q", got)
	}

	files[recipe+"local.patch"] = "EDITED"
	cc, _ = site(t, "spack/opt/spack/gcc-12.2.0-hash", files)
	if got := told(RecordedPatches(cc)); !strings.Contains(got, sum("LOCAL")) {
		t.Error(got)
	}
}

func TestFindSource(t *testing.T) {
	for _, place := range []string{
		"sources/g/GCCcore/gcc-12.2.0.tar.gz", "EASYBUILD_SOURCEPATH/GCCcore/gcc-12.2.0.tar.bz2",
		"FIXUP_MIRROR/gcc-12.2.0.tar.gz", "SPACK_ROOT/var/spack/cache/gcc/gcc-12.2.0.tar.xz",
	} {
		files := map[string]string{place: "", "PREFIX/easybuild/G.eb": "", "sources/g/GCCcore/gcc-12.3.0.tar.gz": ""}
		if cc, root := site(t, "software/GCCcore/12.2.0", files); FindSource(cc) != filepath.Join(root, place) {
			t.Errorf("found %q, want %s", FindSource(cc), place)
		}
	}
}

func TestGivenPatches(t *testing.T) {
	_, root := site(t, "", map[string]string{
		"plain/2.DIFF": "B", "plain/1.patch": "A", "plain/README": "no",
		"quilt/series": "z.patch\r\n# a.patch\r\n", "quilt/z.patch": "Z", "quilt/a.patch": "A",
		"empty/README": "",
	})
	for folder, want := range map[string]string{
		"plain": "patches: A B",
		"quilt": "patches: Z",
		"empty": "no file named *.patch or *.diff",
	} {
		if got := told(GivenPatches(filepath.Join(root, folder))); !strings.HasSuffix(got, want) {
			t.Errorf("%s gives %q", folder, got)
		}
	}
}

func FuzzPatchSums(f *testing.F) {
	f.Add([]byte(spec("A", "B")))
	f.Add([]byte(`{"spec": {"nodes": [{"parameters": {"patches": ["../x"]}}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		nodes, err := spack.Parse(string(data))
		if err != nil {
			return
		}
		sums, _ := patchSums(nodes[0])
		for _, sum := range sums {
			if len(sum) != 64 || strings.ContainsAny(sum, "/.*") {
				t.Errorf("%q would be used in a path", sum)
			}
		}
	})
}

func TestADistributionsSourceIsNotTheReleasesTarball(t *testing.T) {
	mirror := t.TempDir()
	t.Setenv(fetch.MirrorVariable, mirror)
	testbed.Write(t, filepath.Join(mirror, "gcc-12.2.0.tar.gz"), "", 0o644)
	for _, c := range []struct{ vendor, prefix, want string }{
		{"Debian 12.2.0-14", "/opt/copy", "apt-get source gcc-12=12.2.0-14 "},
		{"Ubuntu 12.2.0-3ubuntu1", "/usr", "--source gcc-12-12.2.0/src --builder-patches none"},
		{"Red Hat 12.2.1-7", "/opt/rh/gcc-toolset-12/root/usr", "dnf download --source"},
		{"", "/usr", "--source PATCHED-TREE"},
		{"conda-forge gcc 12.2.0-19", "/opt/conda", ""},
	} {
		cc := &compiler.Compiler{Vendor: c.vendor, Prefix: c.prefix, Version: version.Version{12, 2, 0}}
		advice := ""
		if packaged := PackageOf(cc); packaged != nil {
			advice = fmt.Sprint(packaged.Commands, packaged.Options())
		}
		if found := FindSource(cc); !strings.Contains(advice, c.want) || (found == "") != (c.want != "") {
			t.Errorf("%s in %s: found %q, and advised %q", c.vendor, c.prefix, found, advice)
		}
	}
}
