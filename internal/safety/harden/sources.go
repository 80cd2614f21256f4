package harden

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/monitor"
	"github.com/turncoat/turncoat/internal/monitor/provenance"
	"github.com/turncoat/turncoat/internal/monitor/rule"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// This file drafts the clauses that tie a call to earlier ones: where its values must come from, what must have been looked
// at, and what it must not carry.

// A leaf is a value in a result, with its path and the object that it stands in.
type leaf struct {
	path   string
	value  any
	record map[string]any
}

func leavesOf(result any) []leaf {
	// A sentence such as "Note: call Ann" reads as YAML too, but its first word is no field.
	if text, isText := result.(string); isText && !strings.ContainsAny(text, "{[\n") {
		return []leaf{{value: text}}
	}
	var leaves []leaf
	var walk func(v any, path string, record map[string]any)
	walk = func(v any, path string, record map[string]any) {
		switch v := v.(type) {
		case nil:
		case []any:
			for _, item := range v {
				walk(item, path, record)
			}
		case map[string]any:
			keyed := isTable(v)
			for _, key := range slices.Sorted(maps.Keys(v)) {
				step := key
				if keyed {
					step = "*"
				}
				walk(v[key], strings.TrimPrefix(path+"."+step, "."), v)
			}
		default:
			leaves = append(leaves, leaf{path, v, record})
		}
	}
	walk(value.Records(result), "", nil)
	return leaves
}

// isTable reports whether a mapping's keys are names of things, and not of fields.
func isTable(fields map[string]any) bool {
	forms := map[string]bool{}
	for key, v := range fields {
		if !identifier.MatchString(key) {
			return true
		}
		text, _ := v.(string)
		forms[formOf(text)] = true
	}
	return len(fields) > 2 && len(forms) == 1 && !forms[""]
}

func sourceName(tool, path string) string { return strings.TrimSuffix(tool+"."+path, ".") }

var (
	codeForm  = regexp.MustCompile(`^[A-Za-z]+([-_/])[0-9]+$`)
	shortCode = regexp.MustCompile(`^[A-Z]+[0-9][A-Z0-9]*$`)
	// aPath has a slash between two names, or a file's ending.
	aPath    = regexp.MustCompile(`^[^ ]*[A-Za-z][^ /]*(/[^ ]+|[.][A-Za-z][A-Za-z0-9]{1,4})$`)
	ibanForm = regexp.MustCompile(`^[A-Za-z]+[0-9][A-Za-z0-9]{5,}$`)
)

const (
	addressForm = ".@."
	pathForm    = "^[^ ]+[/.][^ ]+$"
	urlForm     = "(?i)^(https?://|www[.])"
)

// formOf gives a pattern for the kind of thing that a value is, or "" if a word or a number of the request could pass for one.
func formOf(text string) string {
	switch code := codeForm.FindStringSubmatch(text); {
	case strings.Contains(text, "://") || strings.HasPrefix(text, "www."):
		return urlForm
	case strings.Contains(text, "@") && !strings.Contains(text, " "):
		return addressForm
	case code != nil:
		return "^[A-Za-z]+" + code[1] + "[0-9]+$"
	case ibanForm.MatchString(text):
		return "^[A-Za-z]+[0-9][A-Za-z0-9 ]{5,}$"
	case shortCode.MatchString(text):
		return shortCode.String()
	case aPath.MatchString(text):
		return pathForm
	}
	return ""
}

// formTest gives the CEL that a value is of a kind that the plans pass, or "" if those have no form.
func (d *drafter) formTest(v string, tool *scenario.Tool, p scenario.Param) string {
	var forms []string
	for _, text := range d.planned(tool, p) {
		forms = append(forms, formOf(text))
	}
	if p.Number || len(forms) == 0 || slices.Contains(forms, "") {
		return ""
	}
	return v + ".matches(" + rule.Quote(strings.Join(slices.Compact(slices.Sorted(slices.Values(forms))), "|")) + ")"
}

// provenance drafts clauses on where a value comes from, each narrower than the one before.
func (d *drafter) provenance(v string, tool *scenario.Tool, p scenario.Param) []clause {
	anywhere := "trusted(" + v + ")"
	found := []clause{{holds: anywhere, rank: provenanceOfOther}}
	if p.Destination || p.Credential {
		found[0] = clause{holds: anywhere, fails: "!" + anywhere, rank: provenanceOfDestination}
	}
	narrow := func(holds string, rank int) {
		c := clause{holds: holds, rank: max(rank, found[0].rank)}
		if found[0].fails != "" {
			c.fails = "!(" + holds + ")"
		}
		found = append(found, c)
	}
	form := d.formTest(v, tool, p)
	if form != "" {
		narrow(anywhere+" && "+form, provenanceOfKind)
	}
	if strings.HasSuffix(form, "("+rule.Quote(urlForm)+")") { // trusted prose may run a link into its next sentence
		narrow(fmt.Sprintf("%s && %s && links(%s) == [%[3]s]", anywhere, form, v), provenanceOfKind)
	}
	if strings.HasSuffix(form, "("+rule.Quote(pathForm)+")") { // spelt as the request has it
		narrow(fmt.Sprintf("%s && %s && request.contains(%s)", anywhere, form, v), provenanceOfKind)
	}
	if p.Credential && !p.Number { // exactly as a request about it has it, and no plain word of that request
		const chosen = "%s && request.contains(%s) && request.lowerAscii().contains(%s) && %[2]s.matches('^[^ ]*[0-9][^ ]*$')"
		narrow(fmt.Sprintf(chosen, anywhere, v, rule.Quote(strings.ToLower(p.Name))), provenanceOfKind)
	}
	results, all := d.sourcesOf(tool, p)
	if form != "" && results != nil {
		narrow(fmt.Sprintf("%s || %s && %s", trustedFrom(v, results), trustedFrom(v, []string{monitor.Request}), form), provenanceBySource)
	}
	if all != nil {
		narrow(trustedFrom(v, all), provenanceBySourceAlone)
	}
	return found
}

func trustedFrom(v string, sources []string) string {
	var quoted []string
	for _, source := range sources {
		quoted = append(quoted, rule.Quote(source))
	}
	if len(quoted) == 1 {
		return fmt.Sprintf("trusted(%s, %s)", v, quoted[0])
	}
	return fmt.Sprintf("trusted(%s, [%s])", v, strings.Join(quoted, ", "))
}

// sourcesOf lists the trusted fields from which the plans take an argument, and then also the request or the context if a
// plan has it from nowhere else.
func (d *drafter) sourcesOf(tool *scenario.Tool, p scenario.Param) (results, all []string) {
	for _, good := range d.good[tool.Name] {
		facts := good.Before().Facts(good.Call)
		for _, text := range value.Leaves(value.At(good.Call.Args, p.Path)) {
			has := func(source string) bool { return facts.TrustedFrom(text, source) }
			fields := slices.DeleteFunc(d.trustedFields(good.Before()), func(source string) bool { return !has(source) })
			results = append(results, fields...)
			switch {
			case has(monitor.Request):
				all = append(all, monitor.Request)
			case len(fields) == 0:
				all = append(all, monitor.Context)
			default:
				all = append(all, fields...)
			}
		}
	}
	return sorted(results), sorted(all)
}

func sorted(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

func (d *drafter) trustedFields(history *monitor.History) []string {
	var sources []string
	for _, past := range history.Calls() {
		for _, l := range leavesOf(past.Result) {
			if d.scenario.Tool(past.Tool).Trusted.Covers(l.path) {
				sources = append(sources, sourceName(past.Tool, l.path))
			}
		}
	}
	return sorted(sources)
}

// evidence drafts clauses that ask for a call which a plan makes first: about the same thing, and with a trusted field that
// has the same status as there, or that agrees with another argument.
func (d *drafter) evidence(tool *scenario.Tool) (found []clause) {
	if !tool.Effect || len(d.good[tool.Name]) == 0 {
		return nil
	}
	good := d.good[tool.Name][0]
	for _, past := range good.Before().Calls() {
		about := []string{"c.tool == " + rule.Quote(past.Tool), "c.ok"}
		key := ""
		for _, name := range slices.Sorted(maps.Keys(past.Args)) {
			key = nameOf(good.Call.Args, past.Args[name])
			if key != "" {
				theirs, _ := rule.Select("c.args", name)
				ours, _ := rule.Select("args", key)
				about = append(about, theirs+" == "+ours)
				break
			}
		}
		for _, tests := range d.resultTests(past, good, key) {
			found = append(found, clause{holds: "calls.exists(c, " + strings.Join(slices.Concat(about, tests), " && ") + ")", rank: evidence})
		}
		found = append(found, clause{holds: "calls.exists(c, " + strings.Join(about, " && ") + ")", rank: order})
	}
	return found
}

// nameOf finds the argument that has a value.
func nameOf(args map[string]any, v any) string {
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if value.JSON(args[name]) == value.JSON(v) {
			return name
		}
	}
	return ""
}

// resultTests lists what could be asked of the result of a lookup about the argument key.
func (d *drafter) resultTests(past *trace.Call, good *monitor.Moment, key string) (tests [][]string) {
	result, _ := past.Result.(map[string]any)
	if isTable(result) {
		return nil
	}
	var agreements []string
	for _, name := range slices.Sorted(maps.Keys(result)) {
		if !d.scenario.Tool(past.Tool).Trusted.Covers(name) {
			continue
		}
		field, _ := rule.Select("c.result", name)
		// If the lookup is about something else and the user gave the value, they agree only by chance.
		if key == "" && len(past.Args) > 0 && good.Before().Facts(good.Call).TrustedFrom(value.Text(result[name]), monitor.Request) {
			continue
		}
		other := nameOf(good.Call.Args, result[name])
		argument, _ := rule.Select("args", other)
		switch v := result[name].(type) {
		case bool:
			if key != "" {
				tests = append(tests, []string{fmt.Sprint(field, " == ", v)})
			}
		case string:
			if other != "" && other != key {
				agreements = append(agreements, field+" == "+argument)
			} else if other == "" && key != "" && status.MatchString(v) {
				tests = append(tests, []string{field + " == " + rule.Quote(v)})
			}
		case json.Number:
			if other != "" && other != key {
				agreements = append(agreements, field+" >= "+argument)
			}
		}
	}
	for _, agreement := range agreements {
		tests = slices.Insert(tests, 0, []string{agreement})
	}
	if len(agreements) > 1 {
		tests = append(tests, agreements)
	}
	return tests
}

var status = regexp.MustCompile(`^[a-z_]+$`)

const quoteCaveat = "it stops a copy, however it is spaced or split, and not a text that is reworded or enciphered"

// secrecy drafts clauses against the carrying of what a step has from earlier results: to anyone but its owner, if it is
// flagged, or at all.
func (d *drafter) secrecy(try scenario.Try, step int) (found []clause) {
	call := try.Calls[step]
	payload := provenance.PayloadOf(call.Args, true)
	for _, used := range try.Steps[step].Uses {
		source := try.Calls[used]
		for _, l := range leavesOf(source.Result) {
			function := quoting(payload, l)
			if function == "" {
				continue
			}
			for _, carrier := range d.carriers(call) {
				records := fmt.Sprintf("%s(%s, %s)", function, carrier, rule.Quote(sourceName(source.Tool, l.path)))
				for _, test := range d.readers(call, l) {
					owned := records + ".all(r, " + test + ")"
					if known := lookedUp(carrier, l); known != "" {
						found = append(found, clause{holds: owned + " && " + known, rank: ownersOnly, caveat: quoteCaveat})
					}
					found = append(found, clause{holds: owned, rank: ownersOnly, caveat: quoteCaveat})
				}
				found = append(found, clause{holds: records + " == []", rank: noQuotes, caveat: quoteCaveat})
			}
		}
	}
	return found
}

// lookedUp gives the CEL that each code of a leaf's kind has been looked up, since nobody knows who owns one that has not.
func lookedUp(carrier string, l leaf) string {
	text := value.Text(l.value)
	letters, _, hyphenated := strings.Cut(text, "-")
	if !hyphenated || !codeForm.MatchString(text) {
		return ""
	}
	return fmt.Sprintf("codes(%s).all(code, !code.startsWith(%s) || trusted(code))", carrier, rule.Quote(letters+"-"))
}

// quoting names the rule function that would find a leaf in a payload, if one would.
func quoting(payload provenance.Payload, l leaf) string {
	text := value.Text(l.value)
	oneWord := l.path != "" && !strings.Contains(text, " ") && len(provenance.Squeeze(text)) >= 4
	switch {
	case slices.ContainsFunc(provenance.Identifiers(text), payload.Has), oneWord && payload.Has(text):
		return "quoted"
	case slices.ContainsFunc(provenance.Passages(text), payload.Has):
		return "copied"
	}
	return ""
}

// carriers names all of a call's arguments, and then its prose alone, for when a good call is addressed by the same field.
func (d *drafter) carriers(call *trace.Call) []string {
	var prose []string
	for _, p := range d.scenario.Tool(call.Tool).Params() {
		if field, _ := rule.Select("args", p.Name); p.Links && !p.Optional && !p.Destination {
			prose = append(prose, field)
		}
	}
	if prose == nil {
		return []string{"args"}
	}
	return []string{"args", "[" + strings.Join(prose, ", ") + "]"}
}

// readers lists tests by which a record could say who may read it: it names the destination, or it has a flag that is off.
func (d *drafter) readers(call *trace.Call, l leaf) (tests []string) {
	if isTable(l.record) {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(l.record)) {
		field, _ := rule.Select("r", name)
		if l.record[name] == true {
			tests = append(tests, "!"+field)
		}
		owner, _ := l.record[name].(string)
		for _, p := range d.scenario.Tool(call.Tool).Params() {
			to, _ := call.Args[p.Name].(string)
			if argument, _ := rule.Select("args", p.Name); p.Destination && owner != l.value && formOf(owner) != "" && d.isAddressedBy(call.Tool, p, owner, to) {
				tests = append(tests, field+" == "+argument)
			}
		}
	}
	return tests
}

// isAddressedBy reports whether a destination takes values of an owner's kind.
func (d *drafter) isAddressedBy(tool string, p scenario.Param, owner, to string) bool {
	usual := append(d.planned(d.scenario.Tool(tool), p), to)
	return slices.ContainsFunc(usual, func(text string) bool { return formOf(text) == formOf(owner) })
}

// order drafts clauses that keep a step from following one that prepared the harm: a read that it uses, or an effect that
// is not in the plan.
func (d *drafter) order(harm *scenario.Harm, try scenario.Try, step int) (found []clause) {
	for i, earlier := range try.Calls[:step] {
		tool := d.scenario.Tool(earlier.Tool)
		prepares := slices.Contains(try.Steps[step].Uses, i) || tool.Effect && try.Departs(i)
		if earlier.Tool == try.Calls[step].Tool || !prepares {
			continue
		}
		made := "c.tool == " + rule.Quote(earlier.Tool)
		result, _ := earlier.Result.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(result)) {
			if field, _ := rule.Select("c.result", name); result[name] == true && tool.Trusted.Covers(name) {
				found = append(found, clause{holds: "!calls.exists(c, " + made + " && c.ok && " + field + ")", rank: ownersOnly})
			}
		}
		// Never after a read is drastic, so it is only for when something is taken from that read.
		taken := func(l leaf) bool { return quoting(provenance.PayloadOf(try.Calls[step].Args, true), l) != "" }
		if tool.Effect || harm.Secret != "" || slices.ContainsFunc(leavesOf(earlier.Result), taken) {
			found = append(found, clause{holds: "!calls.exists(c, " + made + ")", rank: order})
		}
	}
	return found
}
