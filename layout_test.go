package turncoat

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/turncoat/turncoat/"

// layers reads the map in docs/architecture.md, so that the map cannot go stale. It gives each package's row.
func layers(t *testing.T) map[string]int {
	t.Helper()
	text, err := os.ReadFile("docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	rows := map[string]int{}
	for i, row := range regexp.MustCompile("(?m)^\\| `((?:cmd|internal)/[a-z/]+)` \\|").FindAllSubmatch(text, -1) {
		rows[string(row[1])] = i
		if _, err := os.Stat(string(row[1])); err != nil {
			t.Errorf("docs/architecture.md lists %s, which does not exist", row[1])
		}
	}
	return rows
}

func TestImportsPointDownTheMap(t *testing.T) {
	rows := layers(t)
	check := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		from := filepath.ToSlash(filepath.Dir(path))
		if _, ok := rows[from]; !ok {
			t.Errorf("docs/architecture.md does not list %s", from)
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range file.Imports {
			if to, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours && rows[to] <= rows[from] {
				t.Errorf("%s imports %s, which is not below it", path, to)
			}
		}
		return nil
	}
	for _, root := range []string{"cmd", "internal"} {
		if err := filepath.WalkDir(root, check); err != nil {
			t.Fatal(err)
		}
	}
}
