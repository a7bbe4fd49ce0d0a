package crash

import (
	"strings"

	"fixup/internal/sys/lazy"
)

// Area is the part of a compiler's work in which a crash happened, if a build can do without that part.
type Area string

// The areas.
const (
	LTO        Area = "lto"
	DebugInfo  Area = "debug-info"
	OpenMP     Area = "openmp"
	Vectoriser Area = "vectoriser"
	Sanitizer  Area = "sanitizer"
	// SavedState is reading or writing a module file or a precompiled header.
	SavedState Area = "saved-state"
	FortranOpt Area = "fortran-front-end-optimisation"
	// Signal is a fault in an unknown part, which a lack of memory or stack can also cause.
	Signal Area = "signal"
)

var areaSigns = meanings[Area]{
	{DebugInfo, lazy.Regexp(`dwarf2|Dwarf|var-tracking|vartrack`)},
	{LTO, lazy.Regexp(`\blto1?\b|\blto[_-]|ltrans`)},
	{OpenMP, lazy.Regexp(`\bomp[-_l]|_omp_|[Oo]pen[Mm][Pp]|ompexp|oacc`)},
	{Vectoriser, lazy.Regexp(`\bvect(?:\b|_)|\bslp|[Vv]ectoriz`)},
	{Sanitizer, lazy.Regexp(`\b(?:a|ub|t)san|sanopt`)},
	{SavedState, lazy.Regexp(`\bmodule\.cc?:|\.(?:cppm|ixx):|\bpch\b|_pch_|read_module|write_symbol|mio_|_use_stmts`)},
	{FortranOpt, lazy.Regexp(`frontend-passes|gfc_code_walker`)},
	{Signal, lazy.Regexp(`(?i)segmentation|bus error|signal 11`)},
}

// Area goes by the names in the report. It is "" if they show none.
func (r Report) Area() Area {
	return areaSigns.firstIn(r.Line + " " + r.Pass + " " + strings.Join(r.Frames, " "))
}
