package crash

import "strings"

// PassOptions returns the options that govern a pass of GCC's, narrowest first, or nil if it is not listed.
func PassOptions(pass string) []string {
	_, rest, listed := strings.Cut(passOptions, "\n"+pass+" ")
	if !listed {
		return nil
	}
	options, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(options)
}

// PassSwitch is the widest flag that switches off the pass in which GCC crashed, or "" if none is known.
func (r Report) PassSwitch() string {
	for _, pass := range []string{r.Pass, strings.TrimRight(r.Pass, "0123456789")} {
		if options := PassOptions(pass); options != nil && r.Stage != "" {
			return "-fno-" + strings.TrimPrefix(options[len(options)-1], "-f")
		}
	}
	return ""
}

// passOptions has a pass and its options on each line.
const passOptions = `
vect -ftree-loop-vectorize
slp -ftree-slp-vectorize
ifcvt -ftree-loop-if-convert
pre -fcode-hoisting -ftree-tail-merge -ftree-partial-pre -ftree-pre
fre -ftree-fre
vrp -ftree-vrp
ccp -ftree-ccp
sink -ftree-sink
forwprop -ftree-forwprop
reassoc -ftree-reassoc
phiopt -fssa-phiopt
ivopts -fivopts
store-merging -fstore-merging
icf -fipa-icf
modref -fipa-modref
pta -fipa-pta
dom -ftree-dominator-opts
evrp -ftree-vrp
esra -ftree-sra
cddce -ftree-dce
cdce -ftree-builtin-call-dce
copyprop -ftree-copy-prop
ch_vect -ftree-ch
lim -fmove-loop-stores -ftree-loop-im
ldist -ftree-loop-distribute-patterns -ftree-loop-distribution
lsplit -fsplit-loops
lversion -fversion-loops-for-strides
linterchange -floop-interchange
unrolljam -floop-unroll-and-jam
unswitch -funswitch-loops
cunroll -fpeel-loops
sccp -ftree-scev-cprop
pcom -fpredictive-commoning
aprefetch -fprefetch-loop-arrays
graphite -floop-nest-optimize -fgraphite-identity
thread -fthread-jumps
ethread -fthread-jumps
threadfull -fthread-jumps
strlen -foptimize-strlen
tailc -foptimize-sibling-calls
tailr -foptimize-sibling-calls
switchconv -ftree-switch-conversion
switchlower -fbit-tests -fjump-tables
isolate-paths -fisolate-erroneous-paths-dereference
fnsplit -fpartial-inlining
einline -fearly-inlining
inline -finline-functions-called-once -finline-functions -finline-small-functions
cp -fipa-cp-clone -fipa-bit-cp -fipa-vrp -fipa-cp
devirt -fdevirtualize-speculatively -fdevirtualize
local-pure-const -fipa-pure-const
static-var -fipa-reference
alias -ftree-pta
ealias -ftree-pta
profile_estimate -fguess-branch-probability
expand -ftree-ter -ftree-coalesce-vars
subreg -fsplit-wide-types
fwprop -fforward-propagate
cprop -fgcse
hoist -fgcse
gcse -fgcse-after-reload
ce -fif-conversion2 -fif-conversion
loop2_invariant -fmove-loop-invariants
loop2_unroll -funroll-loops
loop2_doloop -fbranch-count-reg
late_combine -flate-combine-instructions
sms -fmodulo-sched
sched2 -fschedule-insns2
sched -fschedule-insns2 -fschedule-insns
sched_fusion -fschedule-fusion
reload -flra-remat -fcaller-saves -fipa-ra
cmpelim -fcompare-elim
pro_and_epilogue -fshrink-wrap-separate -fshrink-wrap
csa -fcombine-stack-adjustments
jump -fcrossjumping
rnreg -frename-registers
cprop_hardreg -fcprop-registers
rtl_dce -fdce
ud_dce -fdce
bbro -freorder-blocks
bbpart -freorder-blocks-and-partition
peephole -fpeephole2
vartrack -fvar-tracking-assignments -fvar-tracking
`
