package impact

import (
	"os"
	"path/filepath"
	"slices"

	"fixup/internal/compiler"
	"fixup/internal/sys/dirs"
)

// findHeaderProviders gives each unit the precompiled header that its flags name, if the project makes it.
func (p *project) findHeaderProviders() {
	headers := map[string]*unit{}
	for _, u := range p.units {
		if u.isHeader && u.state != Unknown {
			headers[u.output] = u
		}
	}
	if len(headers) == 0 {
		return
	}
	for _, u := range p.units {
		if u.isHeader || u.state == Unknown {
			continue
		}
		if header, _ := u.headerAmong(headers); header != nil {
			u.providers = []*unit{header}
		}
	}
}

// headerAmong returns the precompiled header that the flags name, and which of them does.
// GCC's -include names it without its ending. Clang's -include-pch names the file itself.
func (s *setup) headerAmong(headers map[string]*unit) (header *unit, at int) {
	for at, arg := range s.flags {
		if header := headers[dirs.Under(s.dir, arg.Value)]; header != nil {
			return header, at
		}
		if arg.Name != "-include" {
			continue
		}
		for _, dir := range s.searchDirs("-iquote", "-I") {
			if header := headers[dirs.Under(dir, arg.Value)+".gch"]; header != nil {
				return header, at
			}
		}
		// Only the first header can be a precompiled one.
		break
	}
	return nil, 0
}

// searchDirs returns the command's own folder, and then those that some options name.
func (s *setup) searchDirs(options ...string) []string {
	found := []string{s.dir}
	for _, option := range options {
		for _, arg := range s.flags {
			if arg.Name == option {
				found = append(found, dirs.Under(s.dir, arg.Value))
			}
		}
	}
	return found
}

// placeWithHeader places a compile of C or C++, so that it never reads a precompiled header in the build folder.
func placeWithHeader(j job, provided map[*unit]string) (placement, error) {
	placed := placement{dir: j.dir, flags: slices.Clone(j.flags), source: j.source.Path}
	if len(j.providers) == 0 {
		// After any other header, even an empty one, a compiler reads the rest as text.
		empty := compiler.Parse(j.Compiler.Family, []string{"-include", os.DevNull})
		placed.flags = slices.Concat(empty.Args, j.flags)
		return placed, nil
	}

	header := j.providers[0]
	own := header.productIn(provided[header])
	_, at := j.headerAmong(map[string]*unit{header.output: header})
	if j.flags[at].Name != "-include" {
		placed.flags[at] = j.flags[at].WithValue(own)
		return placed, nil
	}
	// The text must lie beside the precompiled header, for a compile that cannot use that.
	text := withoutEnding(header.output)
	if !dirs.Exists(text) {
		text = header.file
	}
	stub := filepath.Join(j.workDir, dirs.Stem(own))
	placed.flags[at] = j.flags[at].WithValue(stub)
	if err := os.Symlink(own, stub+".gch"); err != nil {
		return placed, err
	}
	return placed, os.WriteFile(stub, []byte("#include \""+text+"\"\n"), 0o600)
}

func withoutEnding(path string) string { return path[:len(path)-len(filepath.Ext(path))] }
