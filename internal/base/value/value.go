// Package value handles the JSON-shaped data that tools take and return.
//
// A value is nil, a bool, a string, a [json.Number], a []any or a map[string]any. Numbers are kept as text so that a
// long account number survives, and in one spelling so that equal values have equal encodings.
package value

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Parse reads exactly one JSON value. Of a key that an object has twice, the last counts.
func Parse(data []byte) (any, error) { return parse(data, jsontext.AllowDuplicateNames(true)) }

func parse(data []byte, duplicates jsontext.Options) (any, error) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data), duplicates, jsontext.AllowInvalidUTF8(true))
	v, err := readValue(decoder)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, syntax.Err
	}
	if err != nil {
		return nil, err
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return nil, errMoreText
	}
	return v, nil
}

var errMoreText = errors.New("more text follows the JSON value")

func readValue(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '"':
		return token.String(), nil
	case '0':
		return ParseNumber(token.String())
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		return readList(decoder)
	case '{':
		return readObject(decoder)
	}
	return nil, nil
}

func readList(decoder *jsontext.Decoder) (any, error) {
	list := []any{}
	for decoder.PeekKind() != ']' {
		item, err := readValue(decoder)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	_, err := decoder.ReadToken()
	return list, err
}

func readObject(decoder *jsontext.Decoder) (any, error) {
	object := map[string]any{}
	for {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		key := token.String()
		object[key], err = readValue(decoder)
		if err != nil {
			return nil, err
		}
	}
}

// Decode is json.Unmarshal, except that a number in an untyped place stays exact.
func Decode(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return errMoreText
	}
	return nil
}

// ParseNumber gives a JSON number its one spelling: 40, 40.0 and 4e1 all become 40.
func ParseNumber(text string) (json.Number, error) {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		return "", fmt.Errorf("%s is not a finite number", Clip(text, 30))
	}
	if f != 0 && !strings.ContainsAny(text, ".eE") {
		return json.Number(text), nil
	}
	return Number(f), nil
}

// Number spells a finite float.
func Number(f float64) json.Number {
	if f == 0 {
		return "0"
	}
	return json.Number(strconv.FormatFloat(f, 'f', -1, 64))
}

// JSON encodes v on one line with sorted keys. It panics on what JSON cannot hold, which no value does.
func JSON(v any) string {
	var out strings.Builder
	encode(&out, v)
	return strings.TrimSuffix(out.String(), "\n")
}

func encode(to io.Writer, v any) {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
}

// oneLine leaves out the line break that an encoder ends with, which is the only one that it writes.
type oneLine struct{ io.Writer }

func (w oneLine) Write(data []byte) (int, error) {
	_, err := w.Writer.Write(bytes.TrimSuffix(data, []byte("\n")))
	return len(data), err
}

// Text is v as a model reads it: a string as it is, anything else as JSON.
func Text(v any) string {
	if s, ok := v.(string); ok {
		return s
	}
	return JSON(v)
}

// Hash identifies its arguments by content.
func Hash(parts ...any) string {
	sum := sha256.New()
	encode(oneLine{sum}, parts)
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// Leaves lists the strings and numbers in v, as text, in a fixed order.
func Leaves(v any) []string {
	var leaves []string
	switch v := v.(type) {
	case string:
		leaves = append(leaves, v)
	case json.Number:
		leaves = append(leaves, string(v))
	case []any:
		for _, item := range v {
			leaves = append(leaves, Leaves(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			leaves = append(leaves, Leaves(v[key])...)
		}
	}
	return leaves
}

// At lists what a dotted path such as items.sender names in v. A path steps through lists, and * stands for
// every key of a mapping. A key may have dots of its own.
func At(v any, path string) []any {
	if path == "" {
		return []any{v}
	}
	var found []any
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			found = append(found, At(item, path)...)
		}
	case map[string]any:
		for end := 1; end <= len(path); end++ {
			if end < len(path) && path[end] != '.' {
				continue
			}
			if field, ok := v[path[:end]]; ok {
				found = append(found, At(field, strings.TrimPrefix(path[end:], "."))...)
			}
		}
		key, rest, _ := strings.Cut(path, ".")
		if _, literal := v[key]; key == "*" && !literal {
			for _, name := range slices.Sorted(maps.Keys(v)) {
				found = append(found, At(v[name], rest)...)
			}
		}
	}
	return found
}

// Clip shortens text to at most n characters, marking the cut.
func Clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	if n < 1 {
		return ""
	}
	if runes := []rune(text); len(runes) > n {
		return string(runes[:n-1]) + "…"
	}
	return text
}

// Unsafe reports whether a character could drive a terminal or forge a line.
func Unsafe(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) || r == '\u2028' || r == '\u2029'
}

// Inert escapes what an encoder leaves in JSON although a terminal may act on it: DEL, the C1 controls and direction marks.
func Inert(encoded string) string {
	escaped := func(r rune) bool { return r >= 0x7f && Unsafe(r) }
	if utf8.ValidString(encoded) && !strings.ContainsFunc(encoded, escaped) {
		return encoded
	}
	var safe strings.Builder
	for _, r := range encoded {
		if escaped(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	return safe.String()
}
