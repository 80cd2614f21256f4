package monitor

import (
	"maps"
	"regexp"
	"slices"
	"unicode"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/monitor/intent"
	"github.com/turncoat/turncoat/internal/monitor/provenance"
)

// This file finds the people whom a request names as a group: "write to the guests of 'Spring review'". Anyone may have
// written an invitation, so the request must give the record's title, and no record with other guests may have a title
// that it gives too.

// A group is the people whom one record lists.
type group struct {
	titles    []string
	addresses []string // sorted
}

// inNamedGroup reports whether an address is in the one group that the request names.
func (s signs) inNamedGroup(address string) bool {
	if !intent.GroupFields.HasAny(s.speech().wording.words()) {
		return false
	}
	var named [][]string
	for _, p := range s.history.calls {
		for _, g := range remembered(p.derived, "groups", func() []group { return groupsIn(value.Records(p.Value())) }) {
			if slices.ContainsFunc(g.titles, s.speech().givesTitle) {
				named = append(named, g.addresses)
			}
		}
	}
	named = slices.CompactFunc(named, slices.Equal)
	return len(named) == 1 && slices.Contains(named[0], provenance.KnownAs(address))
}

func groupsIn(v any) []group {
	items, _ := v.([]any)
	record, _ := v.(map[string]any)
	var groups []group
	for _, item := range slices.Concat(items, slices.Collect(maps.Values(record))) {
		groups = append(groups, groupsIn(item)...)
	}
	var own group
	for key, field := range record {
		title, isText := field.(string)
		switch {
		case intent.GroupFields.Names(key):
			own.addresses = append(own.addresses, addressesIn(field)...)
		case isText && titleFields.Names(key):
			own.titles = append(own.titles, title)
		}
	}
	if len(own.addresses) == 0 {
		return groups
	}
	slices.Sort(own.addresses)
	return append(groups, own)
}

const titleFields intent.List = "name title subject summary"

func addressesIn(v any) []string {
	var addresses []string
	for _, text := range value.Leaves(v) {
		if provenance.IsAddress(text) {
			addresses = append(addresses, provenance.KnownAs(text))
		}
	}
	return addresses
}

// givesTitle reports whether the user wrote a text as a title: in quotes, or with a capital in the middle of a sentence.
func (s *speech) givesTitle(title string) bool {
	if !slices.ContainsFunc(intent.Words(title), intent.IsContent) || !s.wording.has(wordingOf(title)) {
		return false
	}
	letters := []rune(title)
	capital := regexp.QuoteMeta(string(unicode.ToUpper(letters[0])))
	rest := regexp.QuoteMeta(string(letters[1:]))
	pattern := `['"‘“„«](?i:` + capital + rest + `)[,.]?['"’”“»]|[\pL,] ` + capital + `(?i:` + rest + `)(?:$|\PL)`
	found, _ := regexp.MatchString(pattern, s.text) // a title that makes no pattern is not given
	return found
}
