package gitrepo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"fixup/internal/sys/atomicfile"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/internal/sys/lists"
)

const (
	// cacheFolder carries the version of its format.
	cacheFolder = "git-v1"
	listingFile = "fixup-refs"
	remoteName  = "fixup"
	cacheAdvice = "set FIXUP_CACHE to a folder that you can write to"
	// listLimit is for the first answer, so that a dead network does not use up the whole limit.
	listLimit = time.Minute

	// History comes in steps that grow, as most questions need little of it.
	firstDepth  = 64
	depthGrowth = 4
	lastDepth   = 1 << 22
)

// remote is a server, and the bare repository in fixup's cache that holds what was fetched from it.
type remote struct {
	ctx      context.Context
	network  Network
	url      string
	settings []setting
	format   objectFormat
	cacheDir string
	cache    objectStore

	refs refTable
	// cachedAt is when refs were listed, if that was not now.
	cachedAt time.Time
	// tips are the chosen refs, and depth is how many commits they were last deepened by.
	tips  []ID
	depth int
	spent time.Duration
	// failure is the first fetch that failed. None is tried after it.
	failure error
}

func newRemote(ctx context.Context, network Network, url string) *remote {
	dir, err := dirs.CacheDir()
	name := fmt.Sprintf("%.12x", sha256.Sum256([]byte(Redact(url))))
	return &remote{
		ctx:      ctx,
		network:  network,
		url:      url,
		format:   sha1Format,
		cacheDir: filepath.Join(dir, cacheFolder, name),
		failure:  hint.With(err, cacheAdvice),
	}
}

// promisorOf returns the server that a partial clone came from, with the clone's own proxy and credentials.
func promisorOf(ctx context.Context, network Network, l layout) *remote {
	// These settings can run programs. Asked with -C, git refuses those that another user could have planted.
	listing, listErr := git{}.run(ctx, "-C", l.gitDir, "config", "--local", "--null", "--list")
	url, urlErr := git{}.run(ctx, "-C", l.gitDir, "ls-remote", "--get-url", "--", l.promisor())

	r := newRemote(ctx, network, url)
	r.format = l.objectFormat()
	if err := cmp.Or(listErr, urlErr); err != nil {
		r.failure = fmt.Errorf("cannot tell which server the partial clone came from: %w", err)
	}
	for item := range strings.SplitSeq(listing, "\x00") {
		key, value, _ := strings.Cut(item, "\n")
		if strings.HasPrefix(key, "http.") || strings.HasPrefix(key, "credential.") || key == "core.sshcommand" {
			r.settings = append(r.settings, setting{key, value})
		}
	}
	return r
}

// Redact takes any user name and password out of a URL.
func Redact(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if user, _, hasUser := strings.CutLast(authority, "@"); hasUser {
		return scheme + "://" + strings.TrimPrefix(rest, user+"@")
	}
	return url
}

// listRefs asks the server for its refs, and falls back on the last list that it gave.
func (r *remote) listRefs() error {
	saved := filepath.Join(r.cacheDir, listingFile)
	listing, err := r.ask(git{}, listLimit, "ls-remote", remoteName, head, tagPrefix+"*", branchPrefix+"*")
	if err == nil {
		r.setRefs(listing)
		if len(r.refs) == 0 {
			return nil
		}
		return r.changeCache(func() error { return atomicfile.Write(saved, []byte(listing), 0o600) })
	}

	r.fail(err)
	info, statErr := os.Stat(saved)
	earlier, readErr := os.ReadFile(saved)
	if statErr != nil || readErr != nil {
		return r.failure
	}
	r.setRefs(string(earlier))
	r.cachedAt = info.ModTime()
	return nil
}

func (r *remote) setRefs(listing string) {
	r.refs = parseRefs(listing)
	for _, id := range r.refs {
		r.format = id.format()
	}
}

// fetchTips gets those of the chosen refs that are lacking, with their folders but with no files and no history.
func (r *remote) fetchTips(tips, lacking []ID) {
	r.tips = append(r.tips, tips...)
	r.depth = 0
	if len(lacking) > 0 {
		r.fail(r.fetchHistory(lacking, "--depth=1"))
	}
}

// deepen gets more of the chosen refs' history, and reports whether it is worth looking again.
func (r *remote) deepen() bool {
	if r.failure != nil || r.depth >= lastDepth {
		return false
	}
	r.depth = cmp.Or(r.depth*depthGrowth, firstDepth)
	r.fail(r.fetchHistory(r.tips, fmt.Sprint("--deepen=", r.depth)))
	return r.failure == nil
}

// fetchCommits gets each commit with its parent. It is no failure if the server has no such commit.
func (r *remote) fetchCommits(ids []ID) {
	ids = slices.DeleteFunc(ids, func(id ID) bool { return id.format() != r.format })
	if len(ids) == 0 {
		return
	}
	err := r.fetchHistory(ids, "--depth=2")
	switch {
	case err == nil:
		r.tips = append(r.tips, ids...)
	case !says(err, "not our ref") && !says(err, "Unable to find"):
		r.fail(err)
	case len(ids) > 1:
		// One that does not exist fails the whole request.
		r.fetchCommits(ids[:len(ids)/2])
		r.fetchCommits(ids[len(ids)/2:])
	}
}

// fetchHistory gets commits without their files. Each gets a name in the cache, so that later fetches offer it.
func (r *remote) fetchHistory(commits []ID, depth string) error {
	var refspecs []string
	for _, id := range lists.Distinct(commits) {
		refspecs = append(refspecs, fmt.Sprintf("+%s:refs/kept/%[1]s", id))
	}
	return r.changeCache(func() error {
		err := r.fetch(refspecs, nil, noFiles, depth)
		if says(err, "unadvertised object") {
			// An old server gives out only what its refs name.
			everyRef := []string{"+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"}
			return r.fetch(everyRef, nil, noFiles, fmt.Sprint("--depth=", lastDepth))
		}
		if !says(err, "does not support shallow") {
			return err
		}
		// A server of plain files gives all or nothing, and not to a repository that is marked as partial.
		if _, err := (git{dir: r.cacheDir}).run(r.ctx, "config", "--remove-section", "remote."+remoteName); err != nil {
			return err
		}
		return r.fetch(refspecs, nil)
	})
}

const noFiles = "--filter=blob:none"

// fetchObjects gets files and folders.
func (r *remote) fetchObjects(ids []ID) {
	wants := lists.Map(ids, func(id ID) string { return string(id) })
	// Told of a commit that we have, the server would take it that we have its files too.
	offerNothing := []setting{{"fetch.negotiationAlgorithm", "noop"}}
	r.fail(r.changeCache(func() error { return r.fetch(wants, offerNothing, noFiles) }))
}

func (r *remote) fetch(wants []string, settings []setting, options ...string) error {
	g := git{
		dir:      r.cacheDir,
		settings: append(settings, setting{"core.hooksPath", os.DevNull}),
		stdin:    strings.NewReader(strings.Join(wants, "\n") + "\n"),
		// A fetch that itself fetches what it misses can go on without end.
		env: []string{"GIT_NO_LAZY_FETCH=1"},
	}
	args := []string{
		"fetch", "--progress", "--no-tags", "--no-write-fetch-head", "--no-auto-gc", "--recurse-submodules=no",
		"--stdin", remoteName,
	}
	_, err := r.ask(g, r.network.Limit, append(args, options...)...)
	return err
}

// ask runs a git command that talks to the server, within its own limit and the time that is left.
func (r *remote) ask(g git, limit time.Duration, args ...string) (string, error) {
	if r.failure != nil {
		return "", r.failure
	}
	tooSlow := fmt.Errorf("no answer in %s", limit)
	if left := r.network.Limit - r.spent; left <= limit {
		limit = left
		tooSlow = hint.With(fmt.Errorf("the time limit of %s ran out", r.network.Limit), "raise it with --timeout")
	}
	ctx, cancel := context.WithTimeoutCause(r.ctx, limit, tooSlow)
	defer cancel()

	if r.network.Progress != nil {
		g.progress = func(line string) { r.network.Progress("fetching " + Redact(r.url) + ": " + line) }
		g.progress("connecting")
	}
	g.settings = slices.Concat(g.settings, r.settings, []setting{{"remote." + remoteName + ".url", r.url}})
	start := time.Now()
	output, err := g.run(ctx, args...)
	r.spent += time.Since(start)
	return output, err
}

func (r *remote) fail(err error) {
	if err != nil && r.failure == nil {
		r.failure = hint.With(fmt.Errorf("cannot fetch from %s: %w", Redact(r.url), err),
			"check the address, the network and git's proxy and credentials, or use a full local clone")
	}
}

func (r *remote) read(id ID) (object, error) {
	if r.cache == nil {
		l, err := locate(r.cacheDir)
		if err != nil {
			return object{}, ErrMissing // nothing was fetched yet
		}
		if r.cache, err = l.openObjects(r.ctx); err != nil {
			return object{}, hint.With(err, "remove the cache "+r.cacheDir)
		}
	}
	return r.cache.read(id)
}

func (r *remote) closeCache() {
	if r.cache != nil {
		r.cache.close()
		r.cache = nil
	}
}

// changeCache changes the cache, which it makes if need be, while no other fixup does.
func (r *remote) changeCache(change func() error) error {
	r.closeCache()
	lock, err := lockFolder(r.ctx, r.cacheDir)
	if err != nil {
		return hint.With(fmt.Errorf("cannot write to the cache: %w", err), cacheAdvice)
	}
	defer lock.Close()

	// With our own lock held, any of git's is from a fetch that was killed.
	for _, pattern := range []string{"*.lock", "refs/kept/*.lock", "objects/pack/tmp_*"} {
		stale, _ := filepath.Glob(filepath.Join(r.cacheDir, pattern))
		for _, name := range stale {
			os.Remove(name)
		}
	}
	if !dirs.Exists(filepath.Join(r.cacheDir, "objects")) {
		if err := initBare(r.ctx, r.cacheDir, r.format); err != nil {
			return err
		}
	}
	return change()
}

// lockFolder makes a folder and waits for its lock, which lasts until the file is closed.
func lockFolder(ctx context.Context, dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, "fixup-lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	// On a file system without locks, as on some clusters, git's own have to do.
	if err := dirs.Lock(ctx, lock, nil); err != nil && ctx.Err() != nil {
		lock.Close()
		return nil, ctx.Err()
	}
	return lock, nil
}
