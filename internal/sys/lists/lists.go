// Package lists has what package slices lacks. No function here changes the list that it is given.
package lists

import (
	"cmp"
	"slices"
)

// Filter returns the items that keep accepts, in order. It is nil only if items is.
func Filter[List ~[]Item, Item any](items List, keep func(Item) bool) List {
	return Without(items, func(item Item) bool { return !keep(item) })
}

// Without returns the items that drop does not accept, in order. It is nil only if items is.
func Without[List ~[]Item, Item any](items List, drop func(Item) bool) List {
	return slices.DeleteFunc(slices.Clone(items), drop)
}

// Map returns what convert makes of each item. It is never nil, so JSON shows an empty one as [].
func Map[Item, Result any](items []Item, convert func(Item) Result) []Result {
	results := make([]Result, len(items))
	for i, item := range items {
		results[i] = convert(item)
	}
	return results
}

// Distinct returns each item once, sorted. It is nil if there are none.
func Distinct[Item cmp.Ordered](items []Item) []Item {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}

// AppendNew is append for those of the items that the list does not have yet. It is for short lists.
func AppendNew[Item comparable](list []Item, items ...Item) []Item {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// TrueFirst is [cmp.Compare] for a condition: it sorts the items that meet it before the others.
func TrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
