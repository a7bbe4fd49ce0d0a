package registry

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/BurntSushi/toml"

	"fixup/internal/sys/atomicfile"
	"fixup/internal/sys/dirs"
)

// Waiver accepts a finding, so that it no longer fails a check.
type Waiver struct {
	ID ID `toml:"id" json:"id"`
	// Target is a compiler, or a folder and all that is in it. Empty means everywhere.
	Target string `toml:"target,omitempty" json:"target,omitempty"`
	Reason string `toml:"reason" json:"reason"`
	// Until is the last day on which it holds.
	Until Day    `toml:"until,omitempty" json:"until,omitempty"`
	By    string `toml:"by,omitempty" json:"by,omitempty"`
	// Layer is the file that holds it.
	Layer string `toml:"-" json:"layer"`
}

// Day is a date, as 2027-06-30.
type Day string

// Today is the local date.
func Today() Day { return Day(time.Now().Format(time.DateOnly)) }

// ParseDay checks a date's form.
func ParseDay(text string) (Day, error) {
	if _, err := time.Parse(time.DateOnly, text); err != nil {
		return "", fmt.Errorf("%q is not a date such as 2027-06-30", text)
	}
	return Day(text), nil
}

// UnmarshalTOML reads a date, quoted or bare.
func (d *Day) UnmarshalTOML(value any) (err error) {
	if moment, ok := value.(time.Time); ok {
		value = moment.Format(time.DateOnly)
	}
	*d, err = ParseDay(fmt.Sprint(value))
	return err
}

// Expired reports whether the waiver's last day has passed.
func (w Waiver) Expired() bool { return !w.HoldsOn(Today()) }

// HoldsOn reports whether that day is no later than the waiver's last.
func (w Waiver) HoldsOn(day Day) bool { return w.Until == "" || day <= w.Until }

// Covers reports whether the waiver is for any of the real paths by which a target is known.
func (w Waiver) Covers(paths ...string) bool {
	if w.Target == "" {
		return true
	}
	target, err := filepath.EvalSymlinks(w.Target)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(paths, func(path string) bool { return dirs.Holds(target, path) })
}

// FileIn is the file in a layer's folder that Save writes. Each waiver has one of its own,
// so that saving one never rewrites what a person wrote.
func (w Waiver) FileIn(dir string) string {
	if w.Target == "" {
		return filepath.Join(dir, fmt.Sprintf("waive-%s.toml", w.ID))
	}
	return filepath.Join(dir, fmt.Sprintf("waive-%s-%.4x.toml", w.ID, sha256.Sum256([]byte(w.Target))))
}

// Save writes the waiver into a layer's folder, in place of any for the same entry and target.
func (w *Waiver) Save(dir string) error {
	content, err := toml.Marshal(struct {
		Format  int           `toml:"format"`
		Waivers map[ID]Waiver `toml:"waiver"`
	}{Format, map[ID]Waiver{w.ID: *w}})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	w.Layer = w.FileIn(dir)
	return atomicfile.WriteSynced(w.Layer, content, 0o644)
}

// Delete removes what Save wrote.
func (w *Waiver) Delete(dir string) error {
	w.Layer = w.FileIn(dir)
	return os.Remove(w.Layer)
}
