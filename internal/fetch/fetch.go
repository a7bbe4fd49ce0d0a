// Package fetch gets files that are given by reference, which are other people's patches and GCC's releases.
// It looks in a mirror folder, then in the cache, then on the network, and trusts only the checksum.
package fetch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"fixup/internal/sys/atomicfile"
	"fixup/internal/sys/dirs"
	"fixup/internal/sys/hint"
	"fixup/registry"
)

// MirrorVariable names a folder, filled by "fixup fetch --mirror", that is tried before the network.
const MirrorVariable = "FIXUP_MIRROR"

// maxPatchSize is the most that one fetched patch may hold.
const maxPatchSize = 64 << 20

// ErrNotFetched is a file that is in neither the mirror nor the cache.
var ErrNotFetched = errors.New("has not been fetched")

// Origin is where a file was found.
type Origin string

// The origins of a file.
const (
	Mirror     Origin = "mirror"
	Cache      Origin = "cache"
	Downloaded Origin = "downloaded"
)

// Local returns a patch, bundled or not, without using the network. It writes nothing.
// One that is not on this machine gives [ErrNotFetched].
func Local(ref registry.Patch) ([]byte, error) {
	if ref.Bundled() {
		return ref.File.Read()
	}
	found, err := pinnedPatch(ref).find("")
	return found.data, hint.With(err, "run 'fixup fetch'")
}

// Get returns a patch, bundled or not. It downloads one that [Local] lacks, and caches it.
func Get(ctx context.Context, ref registry.Patch) ([]byte, error) {
	if ref.Bundled() {
		return ref.File.Read()
	}
	file := pinnedPatch(ref)
	found, err := file.get(ctx, "")
	if found.origin == Downloaded {
		_ = file.keep("", found.data) // without a cache, it is downloaded again next time
	}
	return found.data, err
}

// pinned is a file whose content is known by its checksum.
type pinned struct {
	name, sha256 string
	// storedAs is what it is called in a mirror, and in its folder of the cache.
	storedAs, cacheFolder string
	maxSize               int64
	// source is where it comes from, for messages.
	source   string
	download func(context.Context) ([]byte, error)
}

func pinnedPatch(ref registry.Patch) pinned {
	return pinned{
		name:        ref.Name(),
		sha256:      ref.SHA256,
		storedAs:    ref.SHA256,
		cacheFolder: "patches",
		maxSize:     maxPatchSize,
		source:      patchSource(ref),
		download:    func(ctx context.Context) ([]byte, error) { return downloadPatch(ctx, ref) },
	}
}

// instance is a copy of a pinned file. It has data once its checksum is seen to be right. A download has no path.
type instance struct {
	origin Origin
	path   string
	data   []byte
}

// places lists where the file may be on this machine, first in mirror unless that is "".
func (p pinned) places(mirror string) []instance {
	var candidates []instance
	for _, dir := range []string{mirror, os.Getenv(MirrorVariable)} {
		if dir != "" {
			candidates = append(candidates, instance{origin: Mirror, path: filepath.Join(dir, p.storedAs)})
		}
		// A site may also keep patches under their own names.
		if dir != "" && p.name != p.storedAs {
			candidates = append(candidates, instance{origin: Mirror, path: filepath.Join(dir, p.name)})
		}
	}
	if dir, err := p.cacheDir(); err == nil {
		candidates = append(candidates, instance{origin: Cache, path: filepath.Join(dir, p.storedAs)})
	}
	return candidates
}

// find looks in those places. Its error says what is wrong with any copy that it saw.
func (p pinned) find(mirror string) (instance, error) {
	var faults []error
	for _, candidate := range p.places(mirror) {
		data, err := dirs.ReadFile(candidate.path, p.maxSize)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			faults = append(faults, err)
		case checksum(data) != p.sha256:
			faults = append(faults, fmt.Errorf("%s does not have the sha256 that the registry gives", candidate.path))
		default:
			candidate.data = data
			return candidate, nil
		}
	}
	faults = append(faults, fmt.Errorf("%s %w", p.name, ErrNotFetched))
	return instance{}, errors.Join(faults...)
}

// get downloads what find does not find.
func (p pinned) get(ctx context.Context, mirror string) (instance, error) {
	found, notFound := p.find(mirror)
	if notFound == nil {
		return found, nil
	}
	data, err := p.download(ctx)
	if err != nil {
		err = errors.Join(notFound, fmt.Errorf("cannot download it from %s: %w", p.source, err))
		return instance{}, hint.With(err,
			"with no network here, run 'fixup fetch --mirror DIR' on a host that has one, "+
				"and set "+MirrorVariable+"=DIR")
	}
	if got := checksum(data); got != p.sha256 {
		err = fmt.Errorf("%s from %s has the sha256 %s, but the registry says %s", p.name, p.source, got, p.sha256)
		return instance{}, hint.With(err,
			"it was not used: a proxy may have answered in its place, or the file has changed and needs a new review")
	}
	return instance{origin: Downloaded, data: data}, nil
}

// keep stores the file in mirror or, if that is "", in the cache. All who can reach the folder can read it.
func (p pinned) keep(mirror string, data []byte) (err error) {
	dir := mirror
	if dir == "" {
		dir, err = p.cacheDir()
	}
	if err == nil {
		err = os.MkdirAll(dir, 0o755)
	}
	if err == nil {
		err = atomicfile.Write(filepath.Join(dir, p.storedAs), data, 0o644)
	}
	if err != nil {
		err = fmt.Errorf("cannot keep %s: %w", p.name, err)
		return hint.With(err, "name a folder that you can write with --mirror or FIXUP_CACHE")
	}
	return nil
}

func (p pinned) cacheDir() (string, error) {
	dir, err := dirs.CacheDir()
	return filepath.Join(dir, p.cacheFolder), err
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
