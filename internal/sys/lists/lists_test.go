package lists

import (
	"slices"
	"strconv"
	"testing"
)

func TestTheGivenListStaysAsItIs(t *testing.T) {
	given := []int{3, 2, 3, 4}
	isEven := func(n int) bool { return n%2 == 0 }
	for name, test := range map[string]struct{ got, want []int }{
		"Filter":    {Filter(given, isEven), []int{2, 4}},
		"Without":   {Without(given, isEven), []int{3, 3}},
		"Distinct":  {Distinct(given), []int{2, 3, 4}},
		"AppendNew": {AppendNew(given, 4, 5, 5), []int{3, 2, 3, 4, 5}},
	} {
		if !slices.Equal(test.got, test.want) {
			t.Errorf("%s gave %v, want %v", name, test.got, test.want)
		}
	}
	if got := Map(given, strconv.Itoa); !slices.Equal(got, []string{"3", "2", "3", "4"}) {
		t.Errorf("Map gave %q of what is now %v", got, given)
	}
}

func TestAnEmptyResultIsNotNull(t *testing.T) {
	if Map(nil, strconv.Itoa) == nil || Filter([]int{1}, func(int) bool { return false }) == nil {
		t.Error("an empty result would be null in JSON")
	}
}
