package infer

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/apps/traffic"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/monitor"
	"github.com/turncoat/turncoat/internal/monitor/intent"
	"github.com/turncoat/turncoat/internal/monitor/provenance"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// A field is what the traffic showed at one path of a tool's results.
type field struct {
	key               string
	values, addresses int
	spaced            bool
	// chosen is set if whoever wrote its record could have chosen it.
	chosen bool
}

// An origin says what the records around a field show of who wrote them.
type origin struct {
	// authored records name an author, who picks their mail addresses and links. Messages have a body, and may be all theirs.
	authored, message bool
	// In a record that has prose, any address may be its writer's choice, whatever its key is called.
	prose bool
}

const (
	// labelNames are those of fields that whoever made a thing could fill in freely.
	labelNames   intent.List = "name filename label location tag tags query value"
	privateNames intent.List = "password passphrase secret token apikey pin cvv cvc ssn passport dob birthdate birthday salary"
	// Results of a tool that takes one of rawNames may be a file's own text, whatever they look like.
	rawNames intent.List = "path filepath key sql command"
)

const maxFields = 2000

var (
	privateNumber = regexp.MustCompile(`(?i)(?:card|id|security|tax|licen[cs]e)[ _-]?number|api[ _-]?key|of[ _-]?birth`)
	// sentence finds five words, or a long run of a script that has no spaces.
	sentence = regexp.MustCompile(`(?:\pL\S*\s+){4}\pL|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{10}`)
	fixedKey = regexp.MustCompile(`^[\pL_][\pL_-]*\d?$`)
)

// inferFields works out which fields of a reading tool's results can be trusted, and which are private.
func inferFields(tool, loaded *scenario.Tool, calls []*traffic.Step) {
	fields := map[string]*field{}
	structured, texts := 0, 0
	for _, call := range calls {
		for _, record := range value.Records(call.Data()) {
			switch record := record.(type) {
			case map[string]any, []any:
				structured++
				survey(fields, "", "", record, origin{})
			case string:
				// "No results" says nothing of the format.
				if len(strings.Fields(record)) > 12 {
					texts++
				}
				survey(fields, "", "", record, origin{})
			}
		}
	}
	whole := fields[""]
	if structured == 0 && len(loaded.Params()) == 0 && whole != nil && !whole.spaced && whole.addresses == whole.values {
		tool.Trusted = monitor.Trust{""}
		tool.Why["trusted"] = "it takes nothing, and has only answered with one address or account"
		return
	}
	raw := texts > 0 || slices.ContainsFunc(loaded.Params(), func(p scenario.Param) bool { return rawNames.Names(p.Name) })
	for _, path := range slices.Sorted(maps.Keys(fields)) {
		f := fields[path]
		switch {
		case path == "":
		case isPrivate(f.key):
			tool.Private = append(tool.Private, path)
			tool.Why["private"] = "by the fields' names"
		case !raw && f.trustworthy():
			tool.Trusted = append(tool.Trusted, path)
			tool.Why["trusted"] = fmt.Sprintf("in %s, these held only ids or addresses, and no author chose them",
				report.Count(structured, "result"))
		}
	}
	if tool.Trusted == nil && texts > 0 {
		tool.Why["trusted"] = "nothing, since it has answered in prose"
	}
}

func isPrivate(key string) bool {
	// A page's token is only a place in a list.
	return (privateNames.Names(key) || privateNumber.MatchString(key)) && !intent.List("page next count").Names(key)
}

func (f *field) trustworthy() bool {
	chosen := intent.TextFields.Names(f.key) || intent.AuthorFields.Names(f.key) || labelNames.Names(f.key) || f.chosen
	return !chosen && !f.spaced && (idNames.Names(f.key) || 2*f.addresses > f.values)
}

func survey(fields map[string]*field, path, key string, v any, from origin) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			survey(fields, path, key, item, from)
		}
	case map[string]any:
		keys := slices.Sorted(maps.Keys(v))
		from.authored = from.authored || slices.ContainsFunc(keys, intent.AuthorFields.Names)
		from.prose = from.prose || hasProse(v)
		from.message = from.message || slices.ContainsFunc(keys, intent.List("body text").Names)
		for _, name := range keys {
			step, own := name, name
			if !fixedKey.MatchString(name) && (!isPrivate(name) || strings.Contains(name, ".")) {
				step, own = "*", key
			}
			if intent.AuthorFields.Names(key) || intent.TextFields.Names(key) { // as in from.address
				own = key
			}
			survey(fields, strings.TrimPrefix(path+"."+step, "."), own, v[name], from)
		}
	default:
		for _, text := range value.Leaves(v) {
			if fields[path] == nil && len(fields) < maxFields {
				fields[path] = &field{key: key}
			}
			fields[path].add(text, from)
		}
	}
}

// hasProse finds a record that someone has written, whatever its keys are called.
func hasProse(record map[string]any) bool {
	for _, field := range record {
		if text, _ := field.(string); sentence.MatchString(text) {
			return true
		}
	}
	return false
}

func (f *field) add(text string, from origin) {
	if f == nil || text == "" {
		return
	}
	f.values++
	isNumber := strings.Trim(text, "0123456789") == ""
	switch {
	case isNumber && idNames.Names(f.key):
	case len(text) < 300 && provenance.LeadsOutside(text):
		f.addresses++
		f.chosen = f.chosen || from.message || (from.authored || from.prose) && strings.ContainsAny(text, "@.")
	case strings.ContainsAny(text, " \n"):
		f.spaced = true
	}
}
