package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"fixup/internal/diagnose"
	"fixup/internal/testbed"
	"fixup/registry"
)

const (
	fixedDir       = "lib/gcc/x86_64-conda-linux-gnu/13.2.0/include-fixed"
	installTools   = "libexec/gcc/x86_64-conda-linux-gnu/13.2.0/install-tools"
	sysrootHeaders = "x86_64-conda-linux-gnu/sysroot/usr/include"
)

// module is a private copy of the GCCcore that lacks include-fixed, as a user who has loaded it sees it.
type module struct {
	place
	t      *testing.T
	prefix string
}

func loadBrokenModule(t *testing.T) module {
	t.Helper()
	prefix := filepath.Join(openTempDir(t), "site apps", "GCCcore", "13.2.0")
	linkedCopy(t, brokenOriginal(t), prefix)
	return module{place{env: []string{"EBROOTGCCCORE=" + prefix}}, t, prefix}
}

func (m module) fixup(args ...string) outcome {
	m.t.Helper()
	return m.run(m.t, "fixup", args...)
}

// alter runs a script in the install, with its fixed headers in $F, mkheaders in $T and the C library's in $S.
func (m module) alter(script string) {
	m.t.Helper()
	install := place{dir: m.prefix, env: []string{"F=" + fixedDir, "T=" + installTools, "S=" + sysrootHeaders}}
	install.bash(m.t, script).exits(0)
}

func (m module) is(id registry.ID, want diagnose.Verdict) outcome {
	m.t.Helper()
	result := m.check(m.t, m.prefix, "--bug", string(id))
	result.finds(id, want)
	return result
}

func (m module) nvcc() outcome {
	m.t.Helper()
	nvcc := filepath.Join(testbed.Toolchain(m.t, "site"), "cuda/bin/nvcc")
	source := inCheckout("patches/include-fixed-missing/floatn.cu")
	return m.run(m.t, nvcc, "-ccbin", filepath.Join(m.prefix, "bin/g++"), "-c", source)
}

func TestRepairOfMissingFixedHeaders(t *testing.T) {
	t.Parallel()
	m := loadBrokenModule(t)
	broken := testbed.Snapshot(t, m.prefix)
	original := testbed.Snapshot(t, filepath.Join(brokenOriginal(t), "lib/gcc"))
	m.nvcc().says("invalid combination of type specifiers")
	m.is("include-fixed-missing", diagnose.Affected).says("renamed by EasyBuild", "bits/floatn.h")
	cuda := filepath.Join(testbed.Toolchain(t, "site"), "cuda/bin")
	withCUDA := place{env: []string{pathWith(filepath.Join(m.prefix, "bin"), cuda)}}
	withCUDA.run(t, "fixup", "check").exits(1).says("include-fixed-missing", "invalid combination of type specifiers")
	m.fixup("apply", "include-fixed-missing", "--dry-run").exits(0).
		says("would apply", "made from: glibc 2.28", "/include-fixed/: README.fixup\n").omits("\n@@")
	unchangedSince(t, broken, m.prefix)

	m.fixup("apply", "include-fixed-missing").exits(0).says("applied include-fixed-missing", "made from: glibc 2.28")
	m.nvcc().exits(0)
	withCUDA.check(t, m.prefix, "--bug", "include-fixed-missing,include-fixed-stale").exits(0)
	m.fixup("apply", "include-fixed-missing").exits(0).says("already applied")
	m.fixup("status").exits(0).says("include-fixed-missing")
	unchangedSince(t, original, filepath.Join(brokenOriginal(t), "lib/gcc"))

	m.fixup("revert").exits(0)
	unchangedSince(t, broken, m.prefix)
}

func TestEachWayOfLosingFixedHeaders(t *testing.T) {
	t.Parallel()
	const stub = `mkdir $F
		cp $F/../include/limits.h $F/../include/syslimits.h $F.renamed-by-easybuild/README.easybuild $F`
	const fixTheLibrary = `for h in floatn.h floatn-common.h; do
		tail -n +10 $F.renamed-by-easybuild/bits/$h >new; mv new $S/bits/$h
	done`
	for name, c := range map[string]struct {
		script string
		want   diagnose.Verdict
	}{
		"absent":         {`rm -r $F.renamed-by-easybuild`, diagnose.Affected},
		"emptied":        {`rm -r $F.renamed-by-easybuild; mkdir $F`, diagnose.Affected},
		"stub":           {stub, diagnose.Affected},
		"by design":      {`rm -r $F.renamed-by-easybuild $T`, diagnose.Clear},
		"nothing to fix": {fixTheLibrary, diagnose.Clear},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := loadBrokenModule(t)
			m.alter(c.script)
			m.is("include-fixed-missing", c.want)
		})
	}
}

func TestTheCLibraryIsFoundWhereverItIsOnTheSearchPath(t *testing.T) {
	t.Parallel()
	m := loadBrokenModule(t)
	m.alter(`mkdir -p $S/../local/include`)
	m.env = append(m.env, "C_INCLUDE_PATH="+filepath.Join(m.prefix, sysrootHeaders))
	m.is("include-fixed-missing", diagnose.Affected).says("glibc 2.28")
}

func TestRepairOfAnOlderGCCThatLostItsLimits(t *testing.T) {
	t.Parallel()
	prefix := installCopy(t, "gcc-11.3")
	here := place{dir: prefix, stdin: "#include <limits.h>\nint most = INT_MAX;\n"}
	here.bash(t, "rm -r lib/gcc/*/*/include-fixed").exits(0)
	compile := []string{"-x", "c", "-fsyntax-only", "-"}
	here.run(t, condaDriver(prefix, "gcc"), compile...).exits(1)
	fixup(t, "apply", "include-fixed-missing", "--to", prefix).exits(0)
	here.run(t, condaDriver(prefix, "gcc"), compile...).exits(0)
}

func TestWithoutMkheadersOnlyACurrentFolderIsRestored(t *testing.T) {
	t.Parallel()
	m := loadBrokenModule(t)
	m.alter(`rm -r $T`)
	m.fixup("apply", "include-fixed-missing").exits(0).says("restored from the renamed folder")
	m.nvcc().exits(0)
	m.is("include-fixed-stale", diagnose.Clear)
	m.fixup("revert").exits(0)

	m.alter(`{ cat $S/bits/floatn.h; echo '#define NEWER 1'; } >new
		touch -r $S/bits/floatn.h new; mv new $S/bits/floatn.h`)
	before := testbed.Snapshot(t, m.prefix)
	m.fixup("apply", "include-fixed-missing").exits(2).says("no mkheaders", "not provably made from today's")
	unchangedSince(t, before, m.prefix)
}

func TestRepairOfStaleFixedHeaders(t *testing.T) {
	t.Parallel()
	m := loadBrokenModule(t)
	m.fixup("apply", "include-fixed-missing").exits(0)
	// An upgrade of the operating system, to Debian's real and newer glibc.
	m.alter(`rm -r $S; mkdir $S
		dpkg -L libc6-dev linux-libc-dev | sed -n 's|^/usr/include/||p' |
			tar c -C /usr/include --no-recursion -T - | tar x -C $S
		cp -a $S/x86_64-linux-gnu/. $S; rm -r $S/x86_64-linux-gnu`)
	const mismatch = "made from glibc 2.28, but this node has glibc 2.36"
	m.is("include-fixed-stale", diagnose.Affected).says("bits/floatn.h", mismatch)
	m.fixup("status").exits(1).says(mismatch)

	stale := testbed.Snapshot(t, filepath.Join(m.prefix, "lib/gcc"))
	seen := func() outcome {
		source := place{stdin: "#include <bits/floatn.h>\n"}
		return source.run(t, filepath.Join(m.prefix, "bin/gcc"), "-E", "-C", "-x", "c", "-").exits(0)
	}
	seen().says("Copyright (C) 2017-2018")
	m.fixup("apply", "include-fixed-stale").exits(0).says("made from: glibc 2.36")
	seen().says("Copyright (C) 2017-2022").omits("Copyright (C) 2017-2018")
	m.is("include-fixed-stale", diagnose.Clear)
	m.fixup("status").exits(0)
	m.fixup("revert").exits(0)
	unchangedSince(t, stale, filepath.Join(m.prefix, "lib/gcc"))
}

func TestAnotherNodesLibcIsReportedEvenIfNoFixedHeaderDiffers(t *testing.T) {
	t.Parallel()
	m := loadBrokenModule(t)
	m.fixup("apply", "include-fixed-missing").exits(0)
	m.alter(`sed -i 's/\(__GLIBC_MINOR__.\)28/\129/' $S/features.h`)
	m.is("include-fixed-stale", diagnose.Suspected).says("this node has glibc 2.29")
	m.fixup("apply", "include-fixed-stale").exits(0).says("made from: glibc 2.29")
	m.is("include-fixed-stale", diagnose.Clear)
}

func TestHealthyInstallsAreNotFlagged(t *testing.T) {
	t.Parallel()
	targets := []string{debianGCC12(t)}
	for _, name := range []string{"gcc-9.5", "gcc-11.2", "gcc-12.4", "gcc-13.2", "gcc-15.2", "a64-14.3"} {
		targets = append(targets, testbed.Toolchain(t, name))
	}
	place{}.check(t, append(targets, "--bug", "include-fixed-missing,include-fixed-stale")...).exits(0)
}

func TestAWorseOrUnsafeMkheadersChangesNothing(t *testing.T) {
	t.Parallel()
	for complaint, addition := range map[string]string{
		"would not compile":               `echo "#error broken" >${incdir}/stdio.h`,
		"no telling where it would write": `rm -rf /no/such/install/include-fixed`,
		"mkheaders failed":                `no-such-tool`,
	} {
		m := loadBrokenModule(t)
		m.alter(`{ cat $T/mkheaders; echo '` + addition + `'; echo true; } >new; mv new $T/mkheaders`)
		before := testbed.Snapshot(t, filepath.Join(m.prefix, "lib/gcc"))
		m.fixup("apply", "include-fixed-missing").exits(2).says("kept ", complaint)
		unchangedSince(t, before, filepath.Join(m.prefix, "lib/gcc"))
	}
}

func TestRepairOfAReadOnlyGroupInstall(t *testing.T) {
	t.Parallel()
	home := openTempDir(t)
	prefix, link := filepath.Join(home, "real"), filepath.Join(home, "link")
	place{}.bash(t, `cp -a "$1" "$2"; ln -s real "$3"
		find "$2" -type d -exec chmod g+s {} +; chmod -R a-w "$2"`, brokenOriginal(t), prefix, link).exits(0)
	owner := place{unprivileged: true, env: []string{"FIXUP_NO_CACHE=1"}}
	if os.Getuid() == 0 {
		owner.run(t, "fixup", "apply", "include-fixed-missing", "--to", link).exits(2).says("root")
		place{}.run(t, "chown", "-R", strconv.Itoa(nobody)+":"+strconv.Itoa(nobody), prefix).exits(0)
	}
	before := testbed.Snapshot(t, prefix)
	owner.run(t, "sh", "-c", `umask 077; exec fixup apply include-fixed-missing --to "$0"`, link).exits(0)
	for path, description := range testbed.Snapshot(t, prefix) {
		mode, _, _ := strings.Cut(description, " ")
		var right bool
		switch {
		case strings.HasPrefix(path, "/"+fixedDir+"/"):
			right = mode == "-r--r--r--" || mode == "dgr-xr-xr-x"
		case strings.HasPrefix(path, "/bin/") && mode != "->":
			right = strings.HasPrefix(before[path], mode+" ") // a driver is stamped, for ccache
		default:
			right = before[path] == "" || before[path] == description
		}
		if !right {
			t.Errorf("%s is %s, and was %s", path, description, before[path])
		}
	}
	owner.run(t, "fixup", "revert", "--to", link).exits(0)
	unchangedSince(t, before, prefix)
}

func TestAReadOnlyFileSystemIsRefused(t *testing.T) {
	t.Parallel()
	needMounts(t)
	m := loadBrokenModule(t)
	const script = `mount --bind -o ro "$0" "$0" && exec fixup apply include-fixed-missing`
	m.run(t, "unshare", "-rm", "sh", "-c", script, m.prefix).exits(2).says("read-only")
}

// The transaction's own tests kill it at every step. This one kills the whole command while the proof runs.
func TestAKillDuringTheProofIsRolledBack(t *testing.T) {
	t.Parallel()
	m := loadBrokenModule(t)
	broken := testbed.Snapshot(t, m.prefix)
	m.env = append(m.env, "TMPDIR="+t.TempDir())
	command := m.command(t, "fixup", "apply", "include-fixed-missing")
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the folder is swapped in", func() bool {
		_, err := os.Stat(filepath.Join(m.prefix, fixedDir))
		return err == nil
	})
	if err := command.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = command.Wait() // it was killed
	m.nvcc().exits(0)
	m.fixup("check", m.prefix).exits(2).says("cut short", "fixup status")
	m.fixup("status").exits(0).says("nothing applied")
	unchangedSince(t, broken, m.prefix)
}
