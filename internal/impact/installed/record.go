package installed

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"fixup/internal/easyconfig"
	"fixup/internal/spack"
	"fixup/internal/sys/dirs"
	"fixup/registry"
	"fixup/registry/version"
)

// Builder is a tool that installs software.
type Builder string

// The builders.
const (
	EasyBuild Builder = "easybuild"
	Spack     Builder = "spack"
)

// Record is what EasyBuild or Spack wrote about an install.
type Record struct {
	Builder Builder
	// File is the easyconfig, or Spack's spec.json.
	File string
	// Hash is Spack's name for the install. It is "" if File could not be read.
	Hash string

	// id is what the dependencies of other records call it.
	id           string
	dependencies []string
	// compilers are those that it says it was built with, if it names any.
	compilers []mark
}

// readRecord returns nil if dir is not the top of a builder's install. A record that is damaged comes with an error.
func readRecord(dir string, entries []fs.DirEntry) (*Record, error) {
	for _, entry := range entries {
		switch entry.Name() {
		case "easybuild":
			if path := easyconfigIn(filepath.Join(dir, "easybuild")); path != "" {
				return readEasyconfig(path)
			}
		case ".spack":
			if path := spack.SpecIn(dir); dirs.IsFile(path) {
				return readSpec(path)
			}
		}
	}
	return nil, nil
}

// easyconfigIn returns the newest easyconfig in an install's folder of records, or "".
func easyconfigIn(folder string) string {
	entries, _ := readDir(folder) // the walk reports a folder that cannot be read
	var newest fs.FileInfo
	for _, entry := range entries {
		if !easyconfig.IsName(entry.Name()) || !entry.Type().IsRegular() {
			continue
		}
		if info, err := entry.Info(); err == nil && (newest == nil || info.ModTime().After(newest.ModTime())) {
			newest = info
		}
	}
	if newest == nil {
		return ""
	}
	return filepath.Join(folder, newest.Name())
}

func readEasyconfig(path string) (*Record, error) {
	record := &Record{Builder: EasyBuild, File: path}
	file, err := easyconfig.Read(path)
	if err != nil {
		return record, err
	}
	record.id = file.Name + "/" + file.Version
	for _, dependency := range file.Dependencies() {
		record.dependencies = append(record.dependencies, dependency.Name+"/"+dependency.Version)
	}
	if toolchain := file.Toolchain(); toolchain.Name == "GCC" || toolchain.Name == "GCCcore" {
		record.addCompiler("gcc", toolchain.Version)
	}
	return record, nil
}

func readSpec(path string) (*Record, error) {
	record := &Record{Builder: Spack, File: path}
	nodes, err := spack.Read(path)
	if err != nil {
		return record, err
	}
	if nodes[0].Hash == "" {
		return record, errors.New("its package has no hash")
	}

	root := nodes[0]
	record.Hash = root.Hash
	record.id = root.Hash
	record.addCompiler(root.Compiler.Name, root.Compiler.Version)
	isCompiler := map[string]bool{}
	for _, dependency := range root.Dependencies {
		isCompiler[dependency.Hash] = slices.ContainsFunc(dependency.Parameters.Virtuals, func(name string) bool {
			return name == "c" || name == "cxx" || name == "fortran"
		})
	}
	for _, node := range nodes[1:] {
		record.dependencies = append(record.dependencies, node.Hash)
		if isCompiler[node.Hash] {
			record.addCompiler(node.Name, node.Version)
		}
	}
	return record, nil
}

func (r *Record) addCompiler(name, release string) {
	families := map[string]registry.Family{"gcc": registry.GCC, "clang": registry.Clang, "llvm": registry.Clang}
	if family, number := families[name], version.Find(release); family != "" && number != nil {
		ident := family.Title() + " " + number.String()
		r.compilers = append(r.compilers, mark{ident: ident, family: family, version: number})
	}
}

// names reports whether the record says that this release built the install. A nil record names none.
func (r *Record) names(m mark) bool {
	return r != nil && slices.ContainsFunc(r.compilers, m.sameRelease)
}

// dependenciesAmong finds each install's dependencies by its record. EasyBuild's names leave the toolchain open,
// so every install of that software and version counts.
func dependenciesAmong(installs []*Install) map[*Install][]*Install {
	byID := map[string][]*Install{}
	for _, install := range installs {
		if install.Record != nil {
			id := install.Record.id
			name, _, _ := strings.Cut(id, "/")
			byID[id] = append(byID[id], install)
			byID[name+"/"] = append(byID[name+"/"], install) // for a dependency whose version is not known
		}
	}
	needs := map[*Install][]*Install{}
	for _, install := range installs {
		if install.Record != nil {
			for _, id := range install.Record.dependencies {
				needs[install] = append(needs[install], byID[id]...)
			}
		}
	}
	return needs
}

// inDependencyOrder moves each install after those that it needs. A cycle is broken where it is first met.
func inDependencyOrder(installs []*Install, needs map[*Install][]*Install) []*Install {
	var ordered []*Install
	seen := map[*Install]bool{}
	var visit func(*Install)
	visit = func(install *Install) {
		if seen[install] {
			return
		}
		seen[install] = true
		for _, dependency := range needs[install] {
			visit(dependency)
		}
		ordered = append(ordered, install)
	}
	for _, install := range installs {
		visit(install)
	}
	return ordered
}
