package crash

import (
	"slices"
	"strings"

	"fixup/internal/sys/lazy"
)

// riskyOptions bring many crashes for their use, the rarest first. A last * stands for any text.
const riskyOptions = `-fplugin=* -fpass-plugin=* -mllvm -fipa-pta -fgraphite* -floop-nest-optimize
	-floop-parallelize-all
	-ftree-parallelize-loops=* -fdevirtualize-at-ltrans -fselective-scheduling* -fschedule-insns -fsched-pressure
	-fmodulo-sched -funroll-all-loops -fzero-call-used-regs=* -fstack-check* -fnon-call-exceptions -fsplit-stack
	-ftrivial-auto-var-init=* -fanalyzer -fmodules -fmodules-ts -fcoarray=* -coarray* -fsanitize=*
	--coverage -fprofile-arcs -fprofile-generate* -fprofile-use* -fprofile-instr-* -fcoverage-mapping
	-fopenmp -qopenmp -fiopenmp -qsmp* -homp -mp -mp=* -fopenacc -acc -acc=* -hacc -stdpar*
	-flto* -ipo -Mipa* -qipa* -qhot* -fdefault-integer-8 -i8 -qintsize=8 -standard-semantics
	-mips16 -mthumb -march=native -mcpu=native -xHost -xCORE* -xSSE* -xAVX* -ax* -mavx512* -msve-vector-bits=*
	-Ofast -ffast-math -frounding-math -check -fcheck=* -fbounds-check -Mbounds -Mlist -finit-* -init=*
	-gsplit-dwarf -gz* -fdebug-types-section -G -lineinfo -march=* -mcpu=* -g -g3 -ggdb*`

const mostRiskyOptions = 4

// RiskyOptions returns up to four options, of the commands round the crash, that are worth leaving out.
// The likeliest comes first. Those that ask for LTO are not among them if the crash is in LTO.
func (r Report) RiskyOptions() []string {
	given := r.options()
	if r.InLTO() {
		given = slices.DeleteFunc(given, func(option string) bool { return hasAny(option, "-flto|-ipo") })
	}
	var risky []string
	for form := range strings.FieldsSeq(riskyOptions) {
		prefix, isOpen := strings.CutSuffix(form, "*")
		at := slices.IndexFunc(given, func(option string) bool {
			return option == form || isOpen && strings.HasPrefix(option, prefix)
		})
		if at >= 0 && !slices.Contains(risky, given[at]) {
			risky = append(risky, given[at])
		}
	}
	return risky[:min(len(risky), mostRiskyOptions)]
}

var levelOption = lazy.Regexp(`^-O(?:[0-4sgz]|fast)$`)

// Level is the last -O option of the commands round the crash, or "".
func (r Report) Level() string {
	for _, option := range slices.Backward(r.options()) {
		if levelOption().MatchString(option) {
			return option
		}
	}
	return ""
}

// options leaves out those that a driver gives to its own stages, which no user can take off.
func (r Report) options() []string {
	var options []string
	for line := range strings.Lines(r.Output) {
		if hasAny(line, "/llc |/opt ") {
			continue
		}
		isClangsStage := strings.Contains(line, " -cc1 ")
		for word := range strings.FieldsSeq(line) {
			isDrivers := isClangsStage && word == "-mllvm"
			if word[0] == '-' && !isDrivers {
				options = append(options, word)
			}
		}
	}
	return options
}
