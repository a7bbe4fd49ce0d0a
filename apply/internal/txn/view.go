package txn

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"fixup/internal/patch"
	"fixup/internal/sys/parallel"
)

// View is a target as it would be with some changes made. Making them here writes nothing.
// Its paths are relative, and have no symbolic link among their folders: see [patch.Resolve].
type View struct {
	tree *tree
	// disk holds what was read. mutex guards it during [View.Preload].
	disk  map[string]found
	mutex sync.Mutex
	// preloaded has the paths that some call of [View.Preload] has taken.
	preloaded sync.Map
	// whole holds the folders that were read with all their content.
	whole map[string]*Node
	// pending holds the changes. None of its paths lies under another. last marks those of [View.SetLast].
	pending       map[string]*Node
	last          map[string]bool
	knownDefaults map[string]defaults
}

// found is what stood at a path.
type found struct {
	node *Node
	info *unix.Stat_t
}

// NewView returns a view with no changes.
func NewView(target string) *View {
	return &View{
		tree:          &tree{path: target},
		disk:          map[string]found{},
		whole:         map[string]*Node{},
		pending:       map[string]*Node{},
		last:          map[string]bool{},
		knownDefaults: map[string]defaults{},
	}
}

// Close lets go of open folders. The view can still be used.
func (v *View) Close() { v.tree.close() }

// onDisk reads a path once, at the depth that it is first asked for.
func (v *View) onDisk(path string, how depth) (found, error) {
	v.mutex.Lock()
	was, known := v.disk[path]
	v.mutex.Unlock()
	if known {
		return was, nil
	}
	at, err := v.tree.entry(path)
	if err == nil {
		was.node, was.info, err = at.read(how)
	}
	if err != nil && !isAbsent(err) {
		return found{}, err
	}
	if how == outline && was.node.IsFile() {
		was.node.Content.inside = path
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.disk[path] = was
	return was, nil
}

// Preload reads files side by side, ahead of their use. Several calls of it, but of nothing else, may run at once.
func (v *View) Preload(paths []string) {
	parallel.Each(len(paths), parallel.Processors(), func(i int) {
		if _, taken := v.preloaded.LoadOrStore(paths[i], true); !taken {
			_, _ = v.onDisk(paths[i], shallow) // whoever needs the file gets the error
		}
	})
}

// Original returns what stands at a path on disk, with all that is under it. A file's content may not be in memory.
func (v *View) Original(path string) (*Node, error) {
	was, err := v.onDisk(path, outline)
	if err != nil || !was.node.IsFolder() {
		return was.node, err
	}
	if whole, known := v.whole[path]; known {
		return whole, nil
	}
	at, err := v.tree.entry(path)
	if err != nil {
		return nil, err
	}
	whole, _, err := at.read(deep)
	if err == nil {
		v.whole[path] = whole
	}
	return whole, err
}

// Load returns a node with a file's content in memory.
func (v *View) Load(node *Node) (*Node, error) {
	if node == nil || node.Content.inMemory() {
		return node, nil
	}
	file, err := v.tree.openContent(node.Content)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	loaded := *node
	loaded.Content, err = readContent(file, node.Content.size)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", node.Content.inside+node.Content.outside, err)
	}
	if loaded.Digest() != node.Digest() {
		return nil, ErrStale
	}
	return &loaded, nil
}

// changed returns the pending change at or above a path, if there is one.
func (v *View) changed(path string) (top string, ok bool) {
	for top = path; top != ""; top, _, _ = cutLast(top) {
		if _, ok := v.pending[top]; ok {
			return top, true
		}
	}
	return "", false
}

// Get returns a file with its content in memory, a link, or a folder without its children.
func (v *View) Get(path string) (*Node, error) {
	if node, ok := v.getPending(path); ok {
		return v.Load(node.WithoutChildren())
	}
	was, err := v.onDisk(path, shallow)
	if err != nil {
		return nil, err
	}
	return v.Load(was.node)
}

func (v *View) getPending(path string) (*Node, bool) {
	top, ok := v.changed(path)
	if !ok || top == path {
		return v.pending[top], ok
	}
	return v.pending[top].find(path[len(top)+1:]), true
}

// Whole returns what stands at a path, with all that is under it. A file's content may not be in memory.
func (v *View) Whole(path string) (*Node, error) {
	if node, ok := v.getPending(path); ok {
		return node.clone(), nil
	}
	node, err := v.Original(path)
	if !node.IsFolder() {
		return node, err
	}
	node = node.clone()
	for changed, content := range v.pending {
		if under, ok := strings.CutPrefix(changed, path+"/"); ok {
			node.put(under, content.clone())
		}
	}
	return node, nil
}

// IsEmpty reports whether a folder with nothing in it stands at a path.
func (v *View) IsEmpty(path string) (bool, error) {
	if node, ok := v.getPending(path); ok {
		return node.IsFolder() && len(node.Children) == 0, nil
	}
	f, err := v.tree.folder(path)
	if err != nil {
		return false, ignoring(err, unix.ENOENT, unix.ENOTDIR)
	}
	names, err := f.names(len(v.pending) + 1)
	for _, name := range names {
		if node, ok := v.pending[path+"/"+name]; !ok || node != nil {
			return false, nil
		}
	}
	if err != nil {
		return false, err
	}
	node, err := v.Whole(path)
	return err == nil && len(node.Children) == 0, err
}

// Set puts a node, or nothing, at a path whose folder exists. If its content was left in another file
// of the target, that very file is linked there where the file system allows it.
func (v *View) Set(path string, node *Node) error {
	if err := validate(path, node); err != nil {
		return err
	}
	above, _, nested := cutLast(path)
	if nested {
		parent, err := v.Get(above)
		if err != nil {
			return err
		}
		if !parent.IsFolder() {
			return fmt.Errorf("%s is not a folder", above)
		}
	}
	node, err := v.adopt(path, node.clone())
	if err != nil {
		return err
	}
	if top, ok := v.changed(above); ok {
		v.pending[top].put(path[len(top)+1:], node)
		return nil
	}
	was, err := v.Original(path)
	if was.IsFolder() {
		maps.DeleteFunc(v.pending, func(changed string, _ *Node) bool { return strings.HasPrefix(changed, path+"/") })
	}
	if err == nil {
		v.pending[path] = node
	}
	return err
}

// SetLast is [View.Set] for a file that shows others that the target has changed. It is swapped in
// after the rest, and its time is at least a second later than that of the file it replaces.
func (v *View) SetLast(path string, node *Node) error {
	v.last[path] = true
	return v.Set(path, node)
}

// order lists the paths of the changes as they are to be swapped.
func (v *View) order() []string {
	var first, last []string
	for _, path := range slices.Sorted(maps.Keys(v.pending)) {
		if v.last[path] {
			last = append(last, path)
		} else {
			first = append(first, path)
		}
	}
	return append(first, last...)
}

// validate trusts nothing: a node may come from an undo file that came with the tree.
func validate(path string, top *Node) error {
	for path, node := range top.All(path) {
		badChild := func(c Child) bool { return c.Node == nil || strings.Contains(string(c.Name), "/") }
		isLeaf := len(node.Children) == 0 && (node.IsFile() || node.Mode.Type() == fs.ModeSymlink)
		if !isLeaf && (node.Mode.Type() != fs.ModeDir || slices.ContainsFunc(node.Children, badChild)) {
			return fmt.Errorf("%s is not a file, a symbolic link or a folder of those", path)
		}
		if err := patch.CheckPath(path); err != nil {
			return err
		}
	}
	return patch.CheckPath(path)
}
