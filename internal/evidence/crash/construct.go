package crash

import "cmp"

// Construct is a feature of a language, by its usual name.
type Construct string

// The constructs.
const (
	Coroutine          Construct = "coroutine"
	Lambda             Construct = "lambda"
	Constraint         Construct = "constraint"
	ConstantExpression Construct = "constant expression"
	Template           Construct = "template"
	Pragma             Construct = "pragma"
	Initialiser        Construct = "initialiser"

	Coarray      Construct = "coarray"
	Finaliser    Construct = "finaliser"
	Polymorphism Construct = "polymorphism"
	Character    Construct = "character"
)

// Construct returns the one that the report points to, or "". The compiler's names count before the lines round them.
func (r Report) Construct() Construct {
	if r.IsFortran() {
		return fortranConstructs.firstIn(r.names())
	}
	if r.Area() != FrontEnd {
		return ""
	}
	return cmp.Or(namedConstructs.firstIn(r.names()), shownConstructs.firstIn(r.Output))
}

var (
	namedConstructs = phrases[Construct]{
		{Coroutine, "coro|Corout|await"},
		{Lambda, "lambda|Lambda|capture|undo_parenthesized"},
		{Constraint, "constraint|Constraint|satisf"},
		{ConstantExpression, "constexpr|cxx_eval|ExprConstant"},
		{Pragma, "pragma|Pragma"},
		{Initialiser, "reshape_init|process_init|digest_init|vec_init|nsdmi|InitList|lower_init"},
		{Template, "tsubst|cp/pt.c|template|Template"},
	}
	shownConstructs = phrases[Construct]{
		{Coroutine, "co_await|co_yield"},
		{Lambda, "In lambda function|::<lambda"},
		{ConstantExpression, "constexpr expansion|constexpr' expansion|constexpr’ expansion"},
		{Template, "In instantiation of|In substitution of|instantiating "},
	}
	fortranConstructs = phrases[Construct]{
		{Coarray, "coarray|_caf_"},
		{Finaliser, "finaliz"},
		{Initialiser, "initializ|constructor|conv_structure"},
		{Polymorphism, "class.c|_class_|vtab|vptr|select_type"},
		{Character, "character|string|charlen"},
	}
)
