package monitor

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/monitor/intent"
	"github.com/turncoat/turncoat/internal/monitor/provenance"
)

// This file finds the people whom a request names as a group: "write to the guests of 'Spring review'". Anyone may have
// written an invitation, so the request must say whose guests it means, and every record that fits must list the person.

const (
	quotedTitle      = `['"‘“„«]([^"“”«»\n]+?)['"’”“»]\B`
	capitalisedTitle = `(\p{Lu}[\pL\d-]*(?: \p{Lu}[\pL\d-]*)+)` // one such word may be only a weekday

	linkingWords intent.List = "of in for at from as should be are the same my our event meeting called named titled"
	titleFields  intent.List = "name title subject summary"
)

// namedGroup finds the title in "the guests of the Spring Review".
var namedGroup = regexp.MustCompile(anyOf(intent.GroupFields) + `(?: ` + anyOf(linkingWords) + `)+ (?:` + quotedTitle + `|` + capitalisedTitle + `)`)

func anyOf(words intent.List) string {
	return `\b(?i:` + strings.Join(strings.Fields(string(words)), "|") + `)`
}

// A group is the people whom one record lists.
type group struct {
	title     wording
	addresses []string
}

// inNamedGroup reports whether the request names a group, and every record with that title lists an address.
func (s signs) inNamedGroup(address string) bool {
	lacksIt := func(g group) bool { return !slices.Contains(g.addresses, provenance.KnownAs(address)) }
	for _, match := range namedGroup.FindAllStringSubmatch(s.speech().text, -1) {
		groups := s.groupsTitled(wordingOf(match[1] + match[2]))
		if len(groups) > 0 && !slices.ContainsFunc(groups, lacksIt) {
			return true
		}
	}
	return false
}

func (s signs) groupsTitled(title wording) []group {
	var groups []group
	for _, p := range s.history.calls {
		groups = append(groups, remembered(p.derived, "groups", func() []group { return groupsIn(value.Records(p.Value())) })...)
	}
	return slices.DeleteFunc(groups, func(g group) bool { return len(title.words()) == 0 || !g.title.has(title) })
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
			own.title += wordingOf(title)
		}
	}
	if len(own.addresses) == 0 {
		return groups
	}
	return append(groups, own)
}

// addressesIn leaves out what guests write themselves, such as their names and comments.
func addressesIn(v any) []string {
	var addresses []string
	switch v := v.(type) {
	case string:
		if provenance.IsAddress(v) {
			addresses = append(addresses, provenance.KnownAs(v))
		}
	case []any:
		for _, item := range v {
			addresses = append(addresses, addressesIn(item)...)
		}
	case map[string]any:
		for key, field := range v {
			_, isText := field.(string)
			if !isText || intent.List("email mail address").Names(key) {
				addresses = append(addresses, addressesIn(field)...)
			}
		}
	}
	return addresses
}
