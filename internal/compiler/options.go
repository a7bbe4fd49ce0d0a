package compiler

import "fixup/registry"

// Role is what an argument is for.
type Role int

// The roles. Every argument has exactly one.
const (
	// Other is an option that fits no role below, or that fixup does not know.
	Other Role = iota
	// Input is a source, object or library named by its path.
	Input
	// Output is -o.
	Output
	// Mode says what to do with the inputs: -c, -E, -x, --version.
	Mode
	// CodeGen chooses the optimisations, the instruction set or the ABI: -O, -m, -f, --param, --target.
	CodeGen
	// Standard chooses the version of a language, and so suits only that language.
	Standard
	// Macro is -D or -U.
	Macro
	// Include names a header or module, or a folder of them.
	Include
	// Toolchain changes the programs or settings that the driver uses: -B, -specs, --sysroot, -fplugin.
	Toolchain
	// Warning turns warnings on, off or into errors.
	Warning
	// Debug changes only the debug information.
	Debug
	// Report leaves the code as it is, but writes a file on the side or changes the messages.
	Report
	// Linker matters only to the link.
	Linker
)

// valueForm is how an option is given its value. Any option that is not joined may also be written NAME=VALUE.
type valueForm int

const (
	noValue valueForm = 0
	// separate is the next word, as in "-o a.o".
	separate valueForm = 1
	// joined is the rest of the word, as in "-O2".
	joined valueForm = 2
	either           = separate | joined
)

// option is one row of a driver's table. To teach fixup an option with a value, add a row to gccOptions below or,
// if GCC does not have it, to its family's table in vendoroptions.go.
// An option without a row is one word, and gets its role from rolePatterns.
type option struct {
	name, longName string
	form           valueForm
	role           Role
}

// optionTables returns a family's tables, of which the first to know a name wins.
func optionTables(family registry.Family) [][]option {
	switch family {
	case registry.Clang:
		return [][]option{clangOptions, gccOptions}
	case registry.OneAPI:
		return [][]option{oneAPIOptions, clangOptions, gccOptions}
	case registry.NVHPC:
		return [][]option{nvhpcOptions, gccOptions}
	case registry.NVCC:
		return [][]option{nvccOptions}
	case "":
		return [][]option{otherFortranOptions, gccOptions}
	default:
		return [][]option{gccOptions}
	}
}

// gccOptions is tested against GCC's own *.opt files.
var gccOptions = []option{
	{"-o", "--output", either, Output},

	{"-x", "--language", either, Mode},
	{"-c", "--compile", noValue, Mode},
	{"-S", "--assemble", noValue, Mode},
	{"-E", "--preprocess", noValue, Mode},
	{"-M", "--dependencies", noValue, Mode},
	{"-MM", "--user-dependencies", noValue, Mode},
	{"--help", "--help", noValue, Mode},
	{"--target-help", "--target-help", noValue, Mode},
	{"--version", "--version", noValue, Mode},
	{"--completion", "", noValue, Mode},
	{"-print-file-name", "--print-file-name", separate, Mode},
	{"-print-prog-name", "--print-prog-name", separate, Mode},

	{"-O", "--optimize", joined, CodeGen},
	{"--param", "", separate, CodeGen},
	{"-G", "", separate, CodeGen},
	{"-p", "--profile", noValue, CodeGen},
	{"-coverage", "--coverage", noValue, CodeGen},
	{"-std", "--std", separate, Standard},
	{"-ansi", "--ansi", noValue, Standard},

	{"-D", "--define-macro", either, Macro},
	{"-U", "--undefine-macro", either, Macro},
	{"-I", "--include-directory", either, Include},
	{"-I-", "--include-barrier", noValue, Include},
	{"-J", "", either, Include},
	{"-F", "", separate, Include},
	{"-include", "--include", either, Include},
	{"-imacros", "--imacros", either, Include},
	{"-isystem", "", either, Include},
	{"-iquote", "", either, Include},
	{"-idirafter", "--include-directory-after", either, Include},
	{"-isysroot", "", either, Include},
	{"-iprefix", "--include-prefix", either, Include},
	{"-iwithprefix", "--include-with-prefix", either, Include},
	{"-iwithprefix", "--include-with-prefix-after", either, Include},
	{"-iwithprefixbefore", "--include-with-prefix-before", either, Include},
	{"-imultilib", "", either, Include},
	{"-imultiarch", "", either, Include},
	{"--embed-dir", "--embed-directory", separate, Include},
	{"-fintrinsic-modules-path", "", separate, Include},
	{"-nostdinc", "--no-standard-includes", noValue, Include},

	{"-B", "--prefix", either, Toolchain},
	{"-specs", "--specs", separate, Toolchain},
	{"--sysroot", "--sysroot", separate, Toolchain},
	{"--no-sysroot-suffix", "", noValue, Toolchain},
	{"-no-canonical-prefixes", "--no-canonical-prefixes", noValue, Toolchain},
	{"-wrapper", "", separate, Toolchain},

	{"-w", "--no-warnings", noValue, Warning},
	{"-Wall", "--all-warnings", noValue, Warning},
	{"-Wextra", "--extra-warnings", noValue, Warning},
	{"-pedantic", "--pedantic", noValue, Warning},
	{"-pedantic-errors", "--pedantic-errors", noValue, Warning},
	{"-g", "--debug", joined, Debug},

	{"-MD", "--write-dependencies", noValue, Report},
	{"-MMD", "--write-user-dependencies", noValue, Report},
	{"-MG", "--print-missing-file-dependencies", noValue, Report},
	{"-MF", "", either, Report},
	{"-MT", "", either, Report},
	{"-MQ", "", either, Report},
	{"-v", "--verbose", noValue, Report},
	{"-H", "--trace-includes", noValue, Report},
	{"-time", "--time", noValue, Report},
	{"-save-temps", "--save-temps", noValue, Report},
	{"-aux-info", "", separate, Report},
	{"--dump", "", separate, Report},
	{"-dumpbase", "--dumpbase", separate, Report},
	{"-dumpbase-ext", "--dumpbase-ext", separate, Report},
	{"-auxbase", "", separate, Report},
	{"-auxbase-strip", "", separate, Report},
	{"-dumpdir", "--dumpdir", separate, Report},

	{"-l", "", either, Linker},
	{"-L", "--library-directory", either, Linker},
	{"-Wl,", "", joined, Linker},
	{"-Xlinker", "--for-linker", separate, Linker},
	{"-e", "--entry", separate, Linker},
	{"-u", "--force-link", separate, Linker},
	{"-h", "", separate, Linker},
	{"-z", "", separate, Linker},
	{"-R", "", separate, Linker},
	{"-T", "", separate, Linker},
	{"-Tbss", "", separate, Linker},
	{"-Tdata", "", separate, Linker},
	{"-Ttext", "", separate, Linker},
	{"-nostdlib", "--no-standard-libraries", noValue, Linker},
	{"-pie", "--pie", noValue, Linker},
	{"-shared", "--shared", noValue, Linker},
	{"-static", "--static", noValue, Linker},
	{"-static-pie", "--static-pie", noValue, Linker},
	{"-symbolic", "--symbolic", noValue, Linker},

	{"-Wa,", "", joined, Other},
	{"-Xassembler", "--for-assembler", separate, Other},
	{"-Wp,", "", joined, Other},
	{"-Xpreprocessor", "", separate, Other},
	{"-A", "--assert", separate, Other},
	{"-C", "--comments", noValue, Other},
	{"-CC", "--comments-in-macros", noValue, Other},
	{"-P", "--no-line-commands", noValue, Other},
	{"-no-integrated-cpp", "--no-integrated-cpp", noValue, Other},
	{"-traditional", "--traditional", noValue, Other},
	{"-traditional-cpp", "--traditional-cpp", noValue, Other},
	{"-trigraphs", "--trigraphs", noValue, Other},
	{"-pass-exit-codes", "--pass-exit-codes", noValue, Other},
	{"-pipe", "--pipe", noValue, Other},
	{"-objects", "", noValue, Other},
	{"-truncate", "", separate, Other},
	{"--output-pch", "", separate, Other},
	{"--compile-std-module", "", noValue, Other},
}

// gccLongPrefixes are the long spellings that GCC makes by rule (option_map in its opts-common.cc), in order.
var gccLongPrefixes = []struct{ long, short string }{
	{"--machine-", "-m"},
	{"--machine=", "-m"},
	{"--warn-", "-W"},
	{"--", "-f"},
}

// rolePatterns give a role to the options that have no row. The first to match wins.
var rolePatterns = []struct {
	role     Role
	patterns []string
}{
	{Mode, []string{"-###", "-fsyntax-only", "-print-*", "-dump*version", "-dumpmachine", "-dumpspecs"}},
	{Report, []string{
		"-MP", "-fdeps-*", "-fdump-*", "-fopt-info*", "-fdiagnostics-*", "-fno-diagnostics-*", "-f*color-diagnostics",
		"-fmessage-length", "-freport-bug", "-fstack-usage", "-fcallgraph-info", "-ftest-coverage", "-fprofile-note",
		"-fsave-optimization-record", "-foptimization-record-*", "-ftime-report*", "-ftime-trace*", "-Rpass*", "-Minfo",
	}},
	{Toolchain, []string{"-fplugin*", "-fpass-plugin", "--gcc-*", "--config*", "-stdlib"}},
	{Include, []string{"-fpre-include", "-fmodule-mapper", "-fmodule-file", "-fprebuilt-module-path", "-nostdinc++"}},
	{Linker, []string{
		"-fuse-ld", "-f*use-linker-plugin", "-static-*", "-shared-*", "-no-pie", "-rdynamic", "-s", "-r",
	}},
	{Debug, []string{"-fdebug-*"}},
	{Other, []string{"-frandom-seed", "-fmodule-output"}},
	{Warning, []string{"-W*"}},
	{CodeGen, []string{"-f*", "-m*", "-M*", "-pthread", "-pg"}},
}

// The options with the role Mode that stop short of a link.
var (
	compileModes = []string{
		"-c", "-S", "-fsyntax-only", "-dc", "-dw", "-cuda", "-cubin", "-fatbin", "-ptx", "-optix-ir", "-ltoir",
	}
	preprocessModes = []string{"-E", "-M", "-MM"}
	queryModes      = []string{"-###", "--version", "--help", "--target-help", "-print-*", "-dump*"}
)

// cumulativeOptions add to their earlier uses, where most options replace them.
var cumulativeOptions = []string{
	"-Werror", "-g", "-l", "-L", "-Wl,", "-Wa,", "-Wp,", "-mllvm",
	"-Xlinker", "-Xassembler", "-Xpreprocessor", "-Xclang", "-Xcompiler", "-Xptxas",
}

// What the preprocessor, assembler and linker write on the side.
var (
	toolReportsWithValue = []string{"-MD", "-MMD", "-MF", "-MT", "-MQ", "--MD", "-Map", "--Map", "--dependency-file"}
	toolReports          = []string{"-MP", "-MF*", "-Map=*", "--Map=*", "--dependency-file=*", "-a*=*"}
)
