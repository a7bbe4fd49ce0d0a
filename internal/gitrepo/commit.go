package gitrepo

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// ID names an object, in lower-case hexadecimal.
type ID string

// objectFormat is the hash from which a repository's ids are made.
type objectFormat string

const (
	sha1Format   objectFormat = "sha1"
	sha256Format objectFormat = "sha256"

	sha1Digits   = 40
	sha256Digits = 64
	// leastDigits is the shortest id that git prints, and shortDigits the length at which fixup does.
	leastDigits = 7
	shortDigits = 12
	hexDigits   = "0123456789abcdef"
)

// Short is the id as people quote it.
func (id ID) Short() string { return string(id[:min(len(id), shortDigits)]) }

// Valid reports whether it is a whole id.
func (id ID) Valid() bool {
	return (len(id) == sha1Digits || len(id) == sha256Digits) && strings.Trim(string(id), hexDigits) == ""
}

func (id ID) format() objectFormat {
	if len(id) == sha256Digits {
		return sha256Format
	}
	return sha1Format
}

// Citations are commit ids from a message, where they may be cut short.
type Citations []ID

// Include reports whether one of them means that commit.
func (c Citations) Include(id ID) bool {
	return slices.ContainsFunc(c, func(cited ID) bool { return strings.HasPrefix(string(id), string(cited)) })
}

// Commit is what is kept of a commit. A [Repository] has one for each id, so pointers can be compared.
type Commit struct {
	ID, Tree            ID
	Parents             []ID
	Authored, Committed time.Time
	Subject             string
	// PickedFrom and Reverts are what its message says that it copies and undoes.
	PickedFrom, Reverts Citations
}

// IsRevert reports whether the message says that it undoes something.
func (c *Commit) IsRevert() bool {
	return len(c.Reverts) > 0 || strings.HasPrefix(c.Subject, `Revert "`)
}

// Undoes reports whether the message says that it reverts the other commit, or the original of that one.
func (c *Commit) Undoes(other *Commit) bool {
	return c.Reverts.Include(other.ID) ||
		slices.ContainsFunc(other.PickedFrom, c.Reverts.Include) ||
		strings.HasPrefix(c.Subject, `Revert "`+other.Subject+`"`)
}

// Copies reports whether it is the other commit, or a cherry-pick of it.
func (c *Commit) Copies(other *Commit) bool {
	if c.Subject == other.Subject && c.Authored.Equal(other.Authored) {
		return true
	}
	// A revert may quote the trailer of what it reverts.
	return c.PickedFrom.Include(other.ID) && !c.IsRevert()
}

// IsCitedIn reports whether a message has its id, or that of its original, as in "r13-3273-g89b4b0d6ac".
func (c *Commit) IsCitedIn(message string) bool {
	return slices.ContainsFunc(append([]ID{c.ID}, c.PickedFrom...), func(id ID) bool {
		return strings.Contains(message, string(id[:leastDigits]))
	})
}

// ErrNotCommit is an id that names a file or a folder.
var ErrNotCommit = errors.New("not a commit")

// Commit reads a commit that is already at hand, or the commit that a tag object leads to.
func (r *Repository) Commit(id ID) (*Commit, error) {
	if commit := r.commits[id]; commit != nil {
		return commit, nil
	}
	found, err := r.readHeld(id)
	if err != nil {
		return nil, err
	}
	switch found.kind {
	case plumbing.CommitObject:
		commit := parseCommit(id, found.data)
		if r.shallow[id] {
			// Its parents are missing even if another ref brought them, so that git can confirm each answer.
			clear(commit.Parents)
		}
		r.commits[id] = commit
		return commit, nil
	case plumbing.TagObject:
		firstLine, _, _ := bytes.Cut(found.data, []byte("\n"))
		return r.Commit(ID(bytes.TrimPrefix(firstLine, []byte("object "))))
	default:
		return nil, fmt.Errorf("git object %s: %w", id.Short(), ErrNotCommit)
	}
}

// Parent reads one of a commit's parents. For a URL, it fetches more history if need be.
func (r *Repository) Parent(id ID) (*Commit, error) {
	for {
		commit, err := r.Commit(id)
		if !errors.Is(err, ErrMissing) || r.local != nil {
			return commit, err
		}
		if deepened := r.remote.deepen(); !deepened {
			return nil, err
		}
	}
}

// Message returns the whole of a commit's message.
func (r *Repository) Message(commit *Commit) (string, error) {
	found, err := r.readHeld(commit.ID)
	_, message, _ := bytes.Cut(found.data, []byte("\n\n"))
	return string(message), err
}

// Seek makes ready commits that no chosen ref may lead to. Those that do not exist stay missing.
func (r *Repository) Seek(ids ...ID) {
	if r.local == nil {
		r.remote.fetchCommits(r.Lacking(ids...))
	}
}

func parseCommit(id ID, data []byte) *Commit {
	commit := &Commit{ID: id}
	header, message, _ := bytes.Cut(data, []byte("\n\n"))
	for line := range bytes.SplitSeq(header, []byte("\n")) {
		key, value, _ := bytes.Cut(line, []byte(" "))
		switch string(key) {
		case "tree":
			commit.Tree = ID(value)
		case "parent":
			commit.Parents = append(commit.Parents, ID(value))
		case "author":
			commit.Authored = signedAt(value)
		case "committer":
			commit.Committed = signedAt(value)
		}
	}
	subject, _, _ := bytes.Cut(message, []byte("\n"))
	commit.Subject = string(bytes.TrimSpace(subject))
	// The first letter of each phrase varies in case.
	commit.PickedFrom = idsAfter(message, "herry picked from commit")
	commit.Reverts = idsAfter(message, "his reverts commit")
	return commit
}

// signedAt reads the time from "Name <address> seconds zone".
func signedAt(signature []byte) time.Time {
	date := bytes.TrimSpace(signature[bytes.LastIndexByte(signature, '>')+1:])
	digits, _, _ := bytes.Cut(date, []byte(" "))
	seconds, _ := strconv.ParseInt(string(digits), 10, 64) // git too takes a broken date as zero
	return time.Unix(seconds, 0)
}

// idsAfter returns the id that follows each use of a phrase.
func idsAfter(message []byte, phrase string) Citations {
	var ids Citations
	for {
		_, rest, found := bytes.Cut(message, []byte(phrase))
		if !found {
			return ids
		}
		message = bytes.TrimSpace(rest)
		digits := len(message) - len(bytes.TrimLeft(message, hexDigits))
		if digits >= leastDigits {
			ids = append(ids, ID(message[:digits]))
		}
	}
}
