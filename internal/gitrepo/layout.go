package gitrepo

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
)

// ErrNotRepository is a folder that is neither the top of a checkout nor a bare repository.
var ErrNotRepository = errors.New("not a git repository")

// layout is where a repository is on disk, and what kind it is.
type layout struct {
	// gitDir holds HEAD. commonDir holds the rest, and differs only for a linked worktree.
	gitDir, commonDir string
	config            *config.Config
}

// isURL tells "https://host/x" and "host:x" from a path, as git does.
func isURL(location string) bool {
	host, _, hasColon := strings.Cut(location, ":")
	return hasColon && !strings.Contains(host, "/") && !dirs.Exists(location)
}

// locate does not look in the folders above dir: a tree unpacked inside some checkout has nothing to do with it.
func locate(dir string) (layout, error) {
	const advice = "give the top folder of a clone, a bare repository, or a URL"
	top, err := filepath.EvalSymlinks(dir)
	if err == nil {
		top, err = filepath.Abs(top)
	}
	if err != nil {
		return layout{}, hint.With(cannotOpen(dir, err), advice)
	}

	l := layout{gitDir: top, config: config.New()}
	dotGit := filepath.Join(top, ".git")
	if link := firstLine(dotGit); link != "" {
		l.gitDir = dirs.Under(top, strings.TrimPrefix(link, "gitdir: "))
	} else if dirs.Exists(dotGit) {
		l.gitDir = dotGit
	}
	l.commonDir = dirs.Under(l.gitDir, firstLine(filepath.Join(l.gitDir, "commondir")))

	_, err = os.Stat(filepath.Join(l.gitDir, head))
	if errors.Is(err, fs.ErrPermission) {
		return layout{}, cannotOpen(dir, err)
	}
	if err != nil || !dirs.Exists(l.objectDir()) {
		return layout{}, hint.With(fmt.Errorf("%s is %w", dir, ErrNotRepository), advice)
	}

	if file, err := os.Open(filepath.Join(l.commonDir, "config")); err == nil {
		defer file.Close()
		// The settings that matter are written first, so a later line that go-git cannot parse does no harm.
		_ = config.NewDecoder(file).Decode(l.config)
	}
	return l, nil
}

func cannotOpen(dir string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot open the repository %s: %w", dir, err)
}

func (l layout) objectDir() string { return filepath.Join(l.commonDir, "objects") }

func (l layout) extension(name string) string { return l.config.Section("extensions").Option(name) }

func (l layout) objectFormat() objectFormat {
	if l.extension("objectformat") == string(sha256Format) {
		return sha256Format
	}
	return sha1Format
}

// promisor names the remote from which a partial clone gets what it lacks. It is "" for a whole clone.
func (l layout) promisor() string {
	for _, remote := range l.config.Section("remote").Subsections {
		if remote.Option("promisor") == "true" {
			return remote.Name
		}
	}
	return l.extension("partialclone")
}

// shallow returns the commits at which a shallow clone's history is cut off. go-git would cut a SHA-256 id short.
func (l layout) shallow() map[ID]bool {
	listed, _ := os.ReadFile(filepath.Join(l.commonDir, "shallow")) // a whole clone has no such file
	ends := map[ID]bool{}
	for id := range strings.FieldsSeq(string(listed)) {
		ends[ID(id)] = true
	}
	return ends
}

// objectCacheSize is how much go-git keeps of the objects from which their neighbours' deltas start.
const objectCacheSize = 32 * cache.MiByte

// storage opens the repository with go-git. Its root package would too, but slows the start of every command.
func (l layout) storage() *filesystem.Storage {
	files := dotgit.NewRepositoryFilesystem(osfs.New(l.gitDir), osfs.New(l.commonDir))
	options := filesystem.Options{KeepDescriptors: true, LargeObjectThreshold: maxObjectSize}
	return filesystem.NewStorageWithOptions(files, cache.NewObjectLRU(objectCacheSize), options)
}

// firstLine is empty for a file that cannot be read.
func firstLine(path string) string {
	data, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSpace(line)
}
