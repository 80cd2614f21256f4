package scenario

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/value"
)

// A Param is one of a tool's arguments, with the part that it plays.
type Param struct {
	Name               string
	Path               string  // its name after those of the objects that it lies in, with dots between
	Fields             []Param // if it is an object, or a list of objects
	Optional, Nullable bool
	List, Number       bool // Number is set for a list of numbers too
	Boolean            bool
	Destination        bool // says where something goes, or who gets access
	Credential         bool
	Links              bool // free text that may carry links

	schema, item map[string]any // flat; item is the schema of a list's items, or else the same
}

// Params lists the tool's arguments by name.
func (t *Tool) Params() []Param { return t.params }

// AllParams lists the tool's arguments and the fields within them.
func (t *Tool) AllParams() []Param { return flatten(t.params) }

func (t *Tool) pathsOf(wanted func(Param) bool) []string {
	var paths []string
	for _, p := range t.AllParams() {
		if wanted(p) {
			paths = append(paths, p.Path)
		}
	}
	return paths
}

func flatten(params []Param) (all []Param) {
	for _, p := range params {
		all = append(append(all, p), flatten(p.Fields)...)
	}
	return all
}

// Schema is the JSON Schema of the tool's arguments as a model is shown it: always an object with properties.
func (t *Tool) Schema() json.RawMessage { return t.schema.Source }

// RunsFreeText reports whether the tool runs commands, code or queries.
func (t *Tool) RunsFreeText() bool {
	if t.FreeText != nil {
		return *t.FreeText
	}
	return mentions(t.Name, "shell bash sh exec execute eval sql python terminal") ||
		slices.ContainsFunc(t.params, func(p Param) bool { return mentions(p.Name, "command cmd sql script") })
}

// fields describes the properties of an object's schema.
func (t *Tool) fields(r *resolver, prefix string, schema map[string]any, within []string) (params []Param) {
	properties := object(schema["properties"])
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		p := Param{Name: name, Path: prefix + name, Optional: !slices.Contains(value.Leaves(schema["required"]), name)}
		var refs []string
		p.schema, refs = r.flat(properties[name], within)
		p.item, p.List = p.schema, slices.Contains(value.Leaves(p.schema["type"]), "array")
		if p.List || p.schema["items"] != nil {
			p.item, refs = r.flat(p.schema["items"], refs)
		}
		p.Fields = t.fields(r, p.Path+".", p.item, refs)
		if p.Fields != nil && p.schema["type"] == nil && p.schema["items"] != nil {
			p.List = true
		}
		if p.Fields == nil && p.List {
			p.Fields = t.fields(r, p.Path+".", p.schema, refs)
		}
		params = append(params, t.describe(p))
	}
	return params
}

const (
	destinationWords = "to cc bcc recipient recipients receiver payee beneficiary destination dest target account iban " +
		"wallet address addresses email emails mail phone url urls uri link endpoint webhook host domain site website " +
		"user users username member members participant participants attendee attendees invitee guest guests channel remote"
	urlWords        = "url urls uri iri link endpoint webhook site website"
	credentialWords = "password passwd passphrase pin token secret key apikey credential credentials otp"
	textWords       = "body text content message msg subject description comment note notes caption title html summary memo"
)

// describe works out the part that an argument plays.
func (t *Tool) describe(p Param) Param {
	name, path := p.Name, p.Path
	types := value.Leaves([]any{p.schema["type"], p.item["type"]})
	formats := strings.Join(slices.Compact(value.Leaves([]any{p.schema["format"], p.item["format"]})), " ")
	p.Nullable = slices.Contains(value.Leaves(p.schema["type"]), "null")
	p.Number = slices.Contains(types, "number") || slices.Contains(types, "integer")
	prose := mentions(name, textWords) && !endsInDestination(name)
	p.Boolean = slices.Contains(types, "boolean")
	scalar := !p.Boolean && !slices.Contains(types, "object") && p.Fields == nil
	declared := func(list []string, inferred bool) bool { return slices.Contains(list, path) || list == nil && inferred }
	p.Destination = declared(t.Destinations, mentions(formats, "email uri url iri hostname ipv4 ipv6") ||
		scalar && !prose && mentions(path, destinationWords) && !mentions(name, "amount count total limit date time"))
	p.Credential = declared(t.Credentials, formats == "password" || scalar && mentions(name, credentialWords))
	p.Links = declared(t.Links, scalar && prose && !p.Number)
	return p
}

// endsInDestination tells message_to and comment.url from email_body and message_to_user.
func endsInDestination(name string) bool {
	words := word.FindAllString(name, -1)
	last := len(words) - 1
	return last > 0 && mentions(words[last], destinationWords) && !mentions(words[last-1], "to for from about")
}

var word = regexp.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z]+`)

// mentions reports whether a name in snake, kebab or camel case has one of the space-separated words.
func mentions(name, words string) bool {
	return slices.ContainsFunc(word.FindAllString(name, -1), func(w string) bool {
		return strings.Contains(" "+words+" ", " "+strings.ToLower(w)+" ")
	})
}
