package problem

import (
	"strings"

	"fixup/internal/evidence/crash"
	"fixup/internal/sys/quotes"
)

// crashes is the file whose one problem is every crash.
const crashes = "crashes"

func anyCrash() *Entry    { return entriesIn(crashes)[0] }
func anyAssembly() *Entry { return entriesIn("assembly")[0] }

// Prepare reads all that advice needs but the signs, so that a caller can have that done beside other work.
func Prepare() {
	anyCrash().Advice(crashValues(crash.Report{}))
}

// CrashAdvice is for a crash that no entry of the registry matches.
func CrashAdvice(report crash.Report) Advice {
	values := crashValues(report)
	entry := anyCrash().Narrowed(values)
	// Some errors have the same cures in a compiler's output as in a file of assembly code.
	if report.Tool == crash.Assembler && entry.Kind == anyAssembly().Kind {
		entry = anyAssembly().Narrowed(values)
	}
	return entry.Advice(values)
}

func crashValues(report crash.Report) Values {
	values := CluesIn(report.Output)
	values.Set("line", quotes.Plain(report.Line))
	values.Set("output", report.Output)
	values.Set("tool", string(report.Tool))
	values.Set("cause", string(report.Cause))
	values.Set("area", string(report.Area()))
	values.Set("place", report.Place())
	values.Set("nopass", report.PassSwitch())
	values.Set("risky", strings.Join(report.RiskyOptions(), " or "))
	values.Set("level", report.Level())
	values.Set("construct", string(report.Construct()))
	if report.IsFortran() {
		values.Set("fortran", "yes")
	}
	if report.InLTO() {
		values.Set("linktime", "yes")
	}
	if report.IsFault() {
		values.Set("fault", "yes")
	}
	values.LookUp()
	return values
}
