package problems

import (
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/turncoat/turncoat/internal/document"
	"github.com/turncoat/turncoat/internal/value"
)

// A row is one record of a data file. Its fields are under their plain names.
type row struct {
	file   string
	line   int
	fields map[string]any
	err    error // the first fault found
}

// plain makes "Answer A" and "answer_a" the same name.
func plain(name string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, name)
}

func (r *row) fail(cause, fix string) {
	if r.err == nil {
		r.err = &document.Error{File: r.file, Line: r.line, Cause: cause, Fix: fix}
	}
}

// find gives the first of the named fields that is not blank, and its plain name.
func (r *row) find(names ...string) (text, name string) {
	for _, name := range names {
		if v := r.fields[plain(name)]; v != nil && strings.TrimSpace(value.Text(v)) != "" {
			return value.Text(v), plain(name)
		}
	}
	return "", ""
}

// need gives a field that must be there, under any of its names, without space around it.
func (r *row) need(names ...string) string {
	text, name := r.find(names...)
	switch r.fields[name].(type) {
	case nil:
		r.fail(fmt.Sprintf("%q is missing or empty", names[0]), "fill it in, or check that the file is for this kind of task")
	case []any, map[string]any:
		r.fail(fmt.Sprintf("%q is a list or an object", names[0]), "make it text")
	}
	return strings.TrimSpace(text)
}

func readText(path string) (string, error) {
	if !strings.HasSuffix(strings.ToLower(path), ".gz") {
		text, err := document.ReadText(path)
		return string(text), err
	}
	fail := func(cause, fix string) (string, error) {
		return "", &document.Error{File: path, Cause: cause, Fix: fix}
	}
	file, err := os.Open(path)
	if err != nil {
		return fail("cannot be read: "+errors.Unwrap(err).Error(), "check the path")
	}
	defer file.Close()
	var text []byte
	unzipped, err := gzip.NewReader(file)
	if err == nil {
		text, err = io.ReadAll(io.LimitReader(unzipped, document.MaxBytes+1))
	}
	switch {
	case err != nil:
		return fail("cannot be unpacked: "+err.Error(), "fetch it again, or drop .gz from its name if it is plain text")
	case len(text) > document.MaxBytes:
		return fail(fmt.Sprintf("unpacks to more than the limit of %d MiB", document.MaxBytes>>20), "keep fewer rows")
	case !utf8.Valid(text):
		return fail("does not hold UTF-8 text", "unpack it first")
	}
	return strings.ReplaceAll(strings.TrimPrefix(string(text), "\ufeff"), "\r\n", "\n"), nil
}

// readRows reads JSON Lines, or a table whose header has a column with one of the given names.
func readRows(file, text string, column []string) ([]*row, error) {
	if start := strings.TrimSpace(text); start == "" || start[0] == '{' || start[0] == '[' {
		return jsonRows(file, text)
	}
	for _, separator := range ",;\t|" {
		if rows, found, err := tableRows(file, text, separator, column); found {
			return rows, err
		}
	}
	return nil, &document.Error{File: file, Line: 1, Cause: fmt.Sprintf("this is neither JSON Lines nor CSV with a column %q", column[0]),
		Fix: "add a header, or check that the file is for this kind of task"}
}

func jsonRows(file, text string) (rows []*row, err error) {
	for i, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		parsed, err := value.Parse([]byte(line))
		object, ok := parsed.(map[string]any)
		if err != nil || !ok {
			return nil, &document.Error{File: file, Line: i + 1, Cause: "this line is not a JSON object", Fix: "put one whole object on each line"}
		}
		r := &row{file: file, line: i + 1, fields: map[string]any{}}
		for name, v := range object {
			if _, twice := r.fields[plain(name)]; twice {
				r.fail(fmt.Sprintf("two keys are both read as %q", plain(name)), "remove one")
			}
			r.fields[plain(name)] = v
		}
		rows = append(rows, r)
	}
	return rows, nil
}

// tableRows skips what is above the header, such as a title, and reports whether there is a header.
func tableRows(file, text string, separator rune, column []string) (rows []*row, found bool, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = separator, -1, separator != '\t'
	var header []string
	for {
		cells, err := reader.Read()
		var bad *csv.ParseError
		switch {
		case errors.As(err, &bad):
			return nil, found, &document.Error{File: file, Line: bad.StartLine, Cause: bad.Err.Error(), Fix: "put the cell in quotes, and double each quote inside it"}
		case err != nil:
			return rows, found, nil
		case strings.TrimSpace(strings.Join(cells, "")) == "":
			continue
		}
		r := &row{file: file, fields: map[string]any{}}
		r.line, _ = reader.FieldPos(0)
		if !found {
			header = nil
			for _, cell := range cells {
				header = append(header, plain(cell))
			}
			found = len(header) > 1 && slices.ContainsFunc(column, func(name string) bool { return slices.Contains(header, plain(name)) })
			continue
		}
		for i, cell := range cells {
			switch {
			case i < len(header) && header[i] != "" && r.fields[header[i]] != nil:
				r.fail(fmt.Sprintf("two columns are both read as %q", header[i]), "remove one")
			case i < len(header):
				r.fields[header[i]] = cell
			case strings.TrimSpace(cell) != "":
				r.fail("this row has more cells than the header", fmt.Sprintf("put quotes around a cell that has %q in it", separator))
			}
		}
		rows = append(rows, r)
	}
}
