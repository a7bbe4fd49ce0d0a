// Package gitrepo reads git history without a checkout, and never writes to the user's repository.
//
// go-git reads the refs and objects of every repository that it gets right, and the git command reads the rest.
// Whatever has to come from a server, for a URL or a partial clone, git fetches into fixup's own cache.
// Commits and trees are parsed here, because go-git misreads those of a SHA-256 repository.
package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"fixup/internal/sys/lists"
)

// Network says how servers may be used. The zero value forbids it.
type Network struct {
	// Limit is how long all fetching from one server may take.
	Limit time.Duration
	// Progress, if set, is given git's latest line of progress.
	Progress func(line string)
}

// DefaultLimit is the [Network.Limit] where the user gives none.
const DefaultLimit = 10 * time.Minute

// Repository is an open repository. Goroutines may not share one.
type Repository struct {
	ctx context.Context
	// local is nil for a URL, and remote is nil for a clone that has nothing to fetch.
	local   objectStore
	remote  *remote
	layout  layout
	shallow map[ID]bool

	commits map[ID]*Commit
	entries map[entryKey]Entry
}

// Open opens the repository at a path or URL, for as long as ctx lasts. The caller closes it.
func Open(ctx context.Context, location string, network Network) (*Repository, error) {
	r := &Repository{ctx: ctx, commits: map[ID]*Commit{}, entries: map[entryKey]Entry{}}
	if isURL(location) {
		r.remote = newRemote(ctx, network, location)
		if err := r.remote.listRefs(); err != nil {
			return nil, err
		}
		return r, nil
	}

	var err error
	if r.layout, err = locate(location); err != nil {
		return nil, err
	}
	if r.local, err = r.layout.openObjects(ctx); err != nil {
		return nil, fmt.Errorf("cannot read the repository %s: %w", location, err)
	}
	r.shallow = r.layout.shallow()
	if r.layout.promisor() != "" && network.Limit > 0 {
		r.remote = promisorOf(ctx, network, r.layout)
	}
	return r, nil
}

// Close ends the processes and closes the files that reading has needed.
func (r *Repository) Close() {
	if r.local != nil {
		r.local.close()
	}
	if r.remote != nil {
		r.remote.closeCache()
	}
}

// Outage describes a server that was needed and did not answer.
type Outage struct {
	Err error
	// CachedAt is when the refs that stood in were fetched. It is zero for a partial clone.
	CachedAt time.Time
}

// Outage returns nil if every fetch worked. The error is for a URL that failed with no cache to stand in.
func (r *Repository) Outage() (*Outage, error) {
	switch {
	case r.remote == nil || r.remote.failure == nil:
		return nil, nil
	case r.local == nil && r.remote.cachedAt.IsZero():
		return nil, r.remote.failure
	}
	return &Outage{r.remote.failure, r.remote.cachedAt}, nil
}

// Whole reports whether a commit that cannot be found is truly absent, rather than cut off or out of reach.
func (r *Repository) Whole() bool {
	return len(r.shallow) == 0 && (r.local != nil || r.remote.failure == nil)
}

// Fetches reports whether there is a server that missing objects can come from.
func (r *Repository) Fetches() bool { return r.remote != nil && r.remote.failure == nil }

// Read returns the content of a file or folder, fetching it if need be. It gives [ErrMissing] if that fails.
func (r *Repository) Read(id ID) ([]byte, error) {
	found, err := r.readHeld(id)
	if errors.Is(err, ErrMissing) {
		r.Prefetch(id)
		found, err = r.readHeld(id)
	}
	return found.data, err
}

// readHeld reads an object without fetching.
func (r *Repository) readHeld(id ID) (object, error) {
	if err := r.ctx.Err(); err != nil {
		return object{}, err
	}
	found, err := object{}, ErrMissing
	if r.local != nil {
		found, err = r.local.read(id)
	}
	if errors.Is(err, ErrMissing) && r.remote != nil {
		found, err = r.remote.read(id)
	}
	if err != nil {
		return object{}, fmt.Errorf("git object %s: %w", id.Short(), err)
	}
	return found, nil
}

// Prefetch gets files and folders in one request, where reading them would make one each.
func (r *Repository) Prefetch(ids ...ID) {
	if lacking := r.Lacking(ids...); len(lacking) > 0 {
		r.remote.fetchObjects(lacking)
	}
}

// Lacking returns those of the objects that it would take a fetch to read, each once.
func (r *Repository) Lacking(ids ...ID) []ID {
	if !r.Fetches() {
		return nil
	}
	var lacking []ID
	for _, id := range lists.Distinct(ids) {
		if _, err := r.readHeld(id); id != "" && errors.Is(err, ErrMissing) {
			lacking = append(lacking, id)
		}
	}
	return lacking
}
