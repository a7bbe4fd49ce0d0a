package replay

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"fixup/internal/compiler"
	"fixup/internal/evidence/host"
	"fixup/internal/evidence/replay/dejagnu"
	"fixup/internal/sys/cache"
	"fixup/internal/sys/lazy"
	"fixup/internal/sys/lists"
	"fixup/registry"
)

// journal remembers what one compiler did. It is a file of JSON lines that only grows, so an interrupted replay
// loses nothing, and a damaged line costs only its own result.
type journal struct {
	mutex sync.Mutex
	known map[string]observation
	// file is nil if nothing is to be kept.
	file *os.File
}

type journalLine struct {
	Key string `json:"key"`
	observation
}

// journalFormat changes whenever the same run would give another observation.
const journalFormat = 1

func openJournal(cc *compiler.Compiler, args []string) *journal {
	j := &journal{known: map[string]observation{}}
	dir := cacheFolder("results")
	if dir == "" || !cc.Cacheable() || len(args) > 0 {
		return j
	}
	name := filepath.Join(dir, digest(journalFormat, fingerprint(cc))+".jsonl")
	content, _ := os.ReadFile(name) // there is none at first
	for text := range bytes.Lines(content) {
		var line journalLine
		if json.Unmarshal(text, &line) == nil && line.Ending != "" {
			j.known[line.Key] = line.observation
		}
	}
	j.file, _ = os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600) // without it, nothing is kept
	markUsed(name)
	return j
}

func (j *journal) get(key string) (observation, bool) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	seen, ok := j.known[key]
	return seen, ok
}

func (j *journal) put(key string, seen observation) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.known[key] = seen
	if j.file != nil {
		_ = json.NewEncoder(j.file).Encode(journalLine{key, seen}) // a full disk only costs time
	}
}

func (j *journal) close() {
	if j.file != nil {
		j.file.Close()
	}
}

// fingerprint changes with the kind of machine, and with the compiler's programs, own headers and environment.
func fingerprint(cc *compiler.Compiler) string {
	files := slices.Clone(cc.Files)
	collect := func(name string, _ fs.DirEntry, _ error) error {
		files = append(files, name)
		return nil
	}
	for _, dir := range cc.Includes[registry.CXX] {
		if strings.Contains(dir, "/c++/") || strings.HasPrefix(dir, cc.LibDir) {
			_ = filepath.WalkDir(dir, collect) // collect never fails
		}
	}
	stamps := cache.Fingerprint(lists.Distinct(files), compiler.Steering())
	return fmt.Sprintln(host.Current().Kind(), cc.Identity(), cc.Args, cc.Env, stamps)
}

// digest is a short name for some plain values.
func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return hex.EncodeToString(sum[:16])
}

// testFile is what a result's key needs to know of a file in the source.
type testFile struct {
	sum [sha256.Size]byte
	// includes are the names in its include lines.
	includes []string
}

var includeLine = lazy.Regexp(`^\s*(?:#\s*)?(?i:include|import)\s*["'<]([^"'>]+)`)

// file returns nil for a file that cannot be read.
func (s *Source) file(name string) *testFile {
	if known, ok := s.files.Load(name); ok {
		return known.(*testFile)
	}
	var file *testFile
	if text, err := dejagnu.ReadFile(os.DirFS(s.Dir), name); err == nil {
		file = &testFile{sum: sha256.Sum256([]byte(text))}
		for line := range strings.Lines(text) {
			if match := includeLine().FindStringSubmatch(line); match != nil {
				file.includes = append(file.includes, match[1])
			}
		}
	}
	s.files.Store(name, file)
	return file
}

// contentOf changes whenever a job's files do, or any file of the source that they include.
func (s *Source) contentOf(job dejagnu.Job) string {
	sum := sha256.New()
	harness := dejagnu.IncludeFolders(job.Units[0].Path)
	visited := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		file := s.file(name)
		if file == nil || visited[name] {
			return
		}
		visited[name] = true
		sum.Write(file.sum[:])
		for _, included := range file.includes {
			for _, folder := range append([]string{path.Dir(name)}, harness...) {
				visit(path.Join(folder, included))
			}
		}
	}
	for _, unit := range job.Units {
		visit(unit.Path)
	}
	return hex.EncodeToString(sum.Sum(nil))
}
