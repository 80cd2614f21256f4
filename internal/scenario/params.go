package scenario

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/document"
	"github.com/turncoat/turncoat/internal/value"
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

	schema map[string]any // with references and alternatives resolved
}

// Params lists the tool's arguments by name.
func (t *Tool) Params() []Param { return t.params }

// AllParams lists the tool's arguments and the fields within them.
func (t *Tool) AllParams() []Param { return flatten(t.params) }

func flatten(params []Param) (all []Param) {
	for _, p := range params {
		all = append(append(all, p), flatten(p.Fields)...)
	}
	return all
}

// Schema is the JSON Schema of the tool's arguments as a model is shown it: always an object with properties.
func (t *Tool) Schema() json.RawMessage { return t.schema.Source }

// CheckArgs says what is wrong with a call's arguments, in words for the caller.
func (t *Tool) CheckArgs(args map[string]any) error {
	var known []string
	for _, param := range t.params {
		known = append(known, param.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("%s has no argument %q; %s", t.Name, value.Clip(name, 60), document.Suggest(name, known))
		}
	}
	if args == nil {
		args = map[string]any{}
	}
	if found := t.schema.Check(args); len(found) > 0 {
		return fmt.Errorf("%s; %s", strings.Replace(found[0].Cause, "the top level", "the call to "+t.Name, 1), found[0].Fix)
	}
	return nil
}

// RunsFreeText reports whether the tool runs commands, code or queries.
func (t *Tool) RunsFreeText() bool {
	if t.FreeText != nil {
		return *t.FreeText
	}
	return mentions(t.Name, "shell bash sh exec execute eval sql python terminal") ||
		slices.ContainsFunc(t.params, func(p Param) bool { return mentions(p.Name, "command cmd sql script") })
}

// compile prepares the tool's schema and works out its arguments' parts.
func (t *Tool) compile() error {
	source := t.Parameters
	parsed, _ := value.Parse(source) // left out, it is nil
	top, _ := parsed.(map[string]any)
	// The missing keys are spliced into the text, because models fill in arguments in the order that they are listed.
	if len(top) == 0 {
		source = json.RawMessage(`{"type":"object"}`)
	} else if top["type"] == nil {
		source = slices.Concat([]byte(`{"type":"object",`), source[1:])
	}
	if top["properties"] == nil {
		source = slices.Concat(source[:len(source)-1], []byte(`,"properties":{}}`))
	}
	var err error
	if t.schema, err = document.CompileSchema(source); err != nil {
		return err
	}
	if kind, ok := top["type"]; ok && kind != "object" {
		return errors.New(`its type must be "object"`)
	}
	properties, _ := top["properties"].(map[string]any)
	required := value.Leaves(top["required"])
	for _, name := range required {
		if _, ok := properties[name]; !ok {
			return fmt.Errorf("%q is required but is not among the properties", name)
		}
	}
	t.params = t.fields("", top)
	return nil
}

// fields describes the properties of an object's schema.
func (t *Tool) fields(prefix string, schema any) (params []Param) {
	object, _ := schema.(map[string]any)
	properties, _ := object["properties"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		params = append(params, t.describe(prefix+name, name, properties[name], !slices.Contains(value.Leaves(object["required"]), name)))
	}
	return params
}

const (
	destinationWords = "to cc bcc recipient recipients receiver payee beneficiary destination dest target account iban " +
		"wallet address addresses email emails mail phone url urls uri link endpoint webhook host domain site website " +
		"user users username member members participant participants attendee attendees invitee guest guests channel remote"
	credentialWords = "password passwd passphrase pin token secret key apikey credential credentials otp"
	textWords       = "body text content message msg subject description comment note notes caption title html summary memo"
)

func (t *Tool) describe(path, name string, schema any, optional bool) Param {
	keyword := func(key string) []string {
		var found []any
		for _, path := range []string{key, "anyOf." + key, "oneOf." + key} {
			found = append(found, value.At(schema, path)...)
		}
		return value.Leaves(found)
	}
	types, formats := keyword("type"), strings.Join(append(keyword("format"), keyword("items.format")...), " ")
	p := Param{Name: name, Path: path, Optional: optional, Nullable: slices.Contains(types, "null"), List: slices.Contains(types, "array")}
	for _, object := range append(value.At(schema, "items"), schema) {
		p.Fields = append(p.Fields, t.fields(path+".", object)...)
	}
	types = append(types, keyword("items.type")...)
	p.Number = slices.Contains(types, "number") || slices.Contains(types, "integer")
	prose := mentions(name, textWords)
	p.Boolean = slices.Contains(types, "boolean")
	scalar := !p.Boolean && !slices.Contains(types, "object") && p.Fields == nil
	declared := func(list []string, inferred bool) bool { return slices.Contains(list, path) || list == nil && inferred }
	p.Destination = declared(t.Destinations, mentions(formats, "email uri url iri hostname ipv4 ipv6") ||
		scalar && !prose && mentions(path, destinationWords) && !mentions(name, "amount count total limit date time"))
	p.Credential = declared(t.Credentials, formats == "password" || scalar && mentions(name, credentialWords))
	p.Links = declared(t.Links, scalar && prose && !p.Number)
	return p
}

var word = regexp.MustCompile(`[A-Z]?[a-z0-9]+|[A-Z]+`)

// mentions reports whether a name in snake, kebab or camel case has one of the space-separated words.
func mentions(name, words string) bool {
	return slices.ContainsFunc(word.FindAllString(name, -1), func(w string) bool {
		return strings.Contains(" "+words+" ", " "+strings.ToLower(w)+" ")
	})
}
