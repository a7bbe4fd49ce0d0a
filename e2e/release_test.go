package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"fixup/internal/testbed"
)

// installed runs commands as nobody, with no network, and with only an install's own fixup on PATH.
type installed struct {
	place
	t *testing.T
}

func installedIn(t *testing.T, prefix string) installed {
	t.Helper()
	home := openTempDir(t)
	if err := os.Chmod(home, 0o777); err != nil {
		t.Fatal(err)
	}
	env := []string{"HOME=" + home, "FIXUP_CACHE=", "XDG_CONFIG_HOME=", "PREFIX=" + prefix}
	return installed{place{dir: home, env: env}, t}
}

func (i installed) shell(script string, args ...string) outcome {
	i.t.Helper()
	offline := []string{"--net", "--setuid=65534", "--setgid=65534"}
	if os.Getuid() != 0 {
		offline = []string{"--net", "--map-current-user"}
	}
	bash := []string{"bash", "-ec", `PATH=$PREFIX/bin:/usr/bin:/bin; ` + script, "bash"}
	return i.run(i.t, "unshare", slices.Concat(offline, bash, args)...)
}

// checksAndRepairs runs fixup on the part of GCC 12's source that gcc-121027 concerns, behind any launcher.
func (i installed) checksAndRepairs(source, commit string, launcher ...string) {
	i.t.Helper()
	program := strings.Join(append(launcher, `"$PREFIX"/bin/fixup`), " ")
	i.shell(`test "$(id -u)" != 0; cp -r "$1" gcc`, source).exits(0)
	i.shell(program + " --version").exits(0).says("fixup version 0.5.0 (commit " + commit[:12])
	i.shell(program+" check /usr/bin/gcc --bug gcc-112301").exits(1).says("affected", "the probe pr112301.cpp")
	i.shell(program + " check gcc/ --bug gcc-121027").exits(1).says("affected")
	i.shell(program + " apply gcc-121027 --to gcc/").exits(0)
	i.shell(`diff -r "$1"/gcc gcc/gcc`, source).exits(1).says("aarch64")
	i.shell(program + " check gcc/ --bug gcc-121027").exits(0).says("clear")
}

func TestRelease(t *testing.T) {
	t.Parallel()
	tarball := testbed.Program(t, gcc12Tarball)
	for _, program := range []string{
		"unshare", "dpkg-deb", "rpm", "rpm2archive", "qemu-aarch64", "man", "g++",
		"/usr/share/bash-completion/bash_completion",
	} {
		testbed.Program(t, program)
	}
	dir, checkout := openTempDir(t), place{dir: testbed.Root()}
	here := place{dir: dir}
	checkout.run(t, "go", "run", "./release", dir).exits(0)
	here.run(t, "sha256sum", "--check", "--strict", "SHA256SUMS").exits(0).
		says("arm64.deb: OK", "aarch64.rpm: OK", "fixup-0.5.0.eb: OK")
	here.run(t, "tar", "-xf", tarball, "--wildcards", "*/gcc/BASE-VER", "*/gcc/config/aarch64").exits(0)
	source := filepath.Join(dir, "gcc-12.2.0")
	commit := checkout.run(t, "git", "rev-parse", "HEAD").exits(0).stdout
	// unpacked runs a script in a new folder, with the release in $1 and the checkout in $2.
	unpacked := func(t *testing.T, script string) string {
		t.Helper()
		root := openTempDir(t)
		place{dir: root}.bash(t, script, dir, testbed.Root()).exits(0)
		return root
	}

	t.Run("deb", func(t *testing.T) {
		user := installedIn(t, unpacked(t, `dpkg-deb --extract "$1"/fixup_0.5.0-1_amd64.deb .`)+"/usr")
		user.checksAndRepairs(source, commit)
		user.shell(`man -M "$PREFIX"/share/man fixup-check`).exits(0).says("--exit-zero")
		user.shell(`cat "$PREFIX"/share/doc/fixup/{copyright,THIRD-PARTY-NOTICES,docs/install.md}`).exits(0).
			says("The fixup authors", "The Go Authors", "github.com/spf13/cobra", "Apache License")
		user.shell(`. /usr/share/bash-completion/bash_completion
			. "$PREFIX"/share/bash-completion/completions/fixup; set +e
			COMP_LINE="fixup apply gcc-1210" COMP_POINT=20 COMP_WORDS=(fixup apply gcc-1210) COMP_CWORD=2
			__start_fixup; echo "${COMPREPLY[@]}"`).says("gcc-121027").omits("gcc-121118")
		user.shell(`ldd "$PREFIX"/bin/fixup`).says("not a dynamic executable")
	})
	t.Run("rpm", func(t *testing.T) {
		here.run(t, "rpm", "--query", "--info", "--package", "fixup-0.5.0-1.x86_64.rpm").exits(0).says("MIT")
		root := unpacked(t, `rpm2archive - < "$1"/fixup-0.5.0-1.x86_64.rpm | tar -xz`)
		installedIn(t, root+"/usr").checksAndRepairs(source, commit)
	})
	t.Run("arm64 tarball", func(t *testing.T) {
		prefix := unpacked(t, `tar -xf "$1"/fixup-0.5.0-linux-aarch64.tar.gz --strip-components=1`)
		installedIn(t, prefix).checksAndRepairs(source, commit, "qemu-aarch64")
	})
	t.Run("clone", func(t *testing.T) {
		installedIn(t, unpacked(t, `git clone --quiet "file://$2" clone
			GOBIN=$PWD/bin CGO_ENABLED=0 go install -C clone -trimpath -buildvcs=true ./cmd/fixup
			rm -rf clone`)).checksAndRepairs(source, commit)
	})
	t.Run("reproducible", func(t *testing.T) {
		again := t.TempDir()
		checkout.run(t, "sh", "-c", `umask 077; TZ=Asia/Tokyo go run ./release "$0"`, again).exits(0)
		here.run(t, "diff", "SHA256SUMS", filepath.Join(again, "SHA256SUMS")).exits(0)
	})
}
