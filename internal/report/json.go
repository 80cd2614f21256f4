package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/turncoat/turncoat/internal/base/value"
)

// Version is the version of the JSON reports.
const Version = 1

// An Array is a field of a report that may be too long to hold in memory. It is encoded as the report is written.
type Array struct {
	Key string
	// Each visits the items in order, until visit fails. It may be called several times.
	Each func(visit func(item any) error) error
}

// A Divided value has an [Array] among its fields. Its parts together have the fields of its own JSON, in their order.
type Divided interface{ Parts() []any }

// An Object is a report in JSON.
type Object struct{ pieces []piece }

// A piece is some fields, as an encoded object, or else one array.
type piece struct {
	fields string
	array  Array
}

// JSON gives one object that has the version and then the fields of each part.
func JSON(parts ...any) *Object {
	o := &Object{pieces: []piece{{fields: fmt.Sprintf(`{"version":%d}`, Version)}}}
	o.add(parts)
	return o
}

func (o *Object) add(parts []any) {
	for _, part := range parts {
		switch part := part.(type) {
		case Divided:
			o.add(part.Parts())
		case Array:
			o.pieces = append(o.pieces, piece{array: part})
		default:
			fields := value.JSON(part)
			if len(fields) > len("{}") && fields[0] == '{' {
				o.pieces = append(o.pieces, piece{fields: value.Inert(fields)})
			}
		}
	}
}

// WriteCompact writes the object on one line.
func (o *Object) WriteCompact(w io.Writer) error { return o.write(w, layout{}) }

// WriteIndented writes the object for people to read.
func (o *Object) WriteIndented(w io.Writer) error {
	return o.write(w, layout{newline: "\n", indent: "  ", space: " "})
}

// A layout is the white space of some JSON.
type layout struct{ newline, indent, space string }

// apply lays out an encoded value whose first line is already indented by a prefix.
func (l layout) apply(encoded, prefix string) []byte {
	if l.indent == "" {
		return []byte(encoded)
	}
	var out bytes.Buffer
	_ = json.Indent(&out, []byte(encoded), prefix, l.indent) // it is valid
	return out.Bytes()
}

// write leaves it to the buffer to remember an error of w.
func (o *Object) write(w io.Writer, l layout) error {
	out := bufio.NewWriterSize(w, 1<<16)
	separator := "{"
	for _, p := range o.pieces {
		_, _ = out.WriteString(separator)
		separator = ","
		if p.fields != "" {
			object := l.apply(p.fields, "")
			_, _ = out.Write(object[len("{") : len(object)-len(l.newline+"}")])
		} else if err := p.array.write(out, l); err != nil {
			return err
		}
	}
	_, _ = out.WriteString(l.newline + "}\n")
	return out.Flush()
}

func (a Array) write(out *bufio.Writer, l layout) error {
	_, _ = out.WriteString(l.newline + l.indent + value.JSON(a.Key) + ":" + l.space + "[")
	prefix := l.indent + l.indent
	separator, end := "", "]"
	err := a.Each(func(item any) error {
		_, _ = out.WriteString(separator + l.newline + prefix)
		separator, end = ",", l.newline+l.indent+"]"
		_, err := out.Write(l.apply(value.Inert(value.JSON(item)), prefix))
		return err
	})
	_, _ = out.WriteString(end)
	return err
}
