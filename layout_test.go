package turncoat

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const internal = "github.com/turncoat/turncoat/internal/"

// folders has those under internal, from the top down. A folder imports only from itself and from those below it.
var folders = strings.Fields("cli job studies safety apps report run sim monitor spec llm base")

// forbidden says why a package may not import another, or gives "". Both are named from within internal.
func forbidden(from, to string) string {
	fromFolder, _, _ := strings.Cut(from, "/")
	toFolder, _, _ := strings.Cut(to, "/")
	switch {
	case fromFolder == "testkit":
		return ""
	case toFolder == "testkit":
		return "only tests may use testkit"
	case !slices.Contains(folders, fromFolder):
		return "its folder has no place in the layout"
	case slices.Index(folders, toFolder) < slices.Index(folders, fromFolder):
		return "a folder imports only from those below it"
	case fromFolder == "monitor" && from != "monitor/review" && toFolder == "llm":
		return "the monitor asks no model"
	}
	return ""
}

func TestImportsFollowTheLayout(t *testing.T) {
	check := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		from := strings.TrimPrefix(filepath.ToSlash(filepath.Dir(path)), "internal/")
		for _, spec := range file.Imports {
			to, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), internal)
			if why := forbidden(from, to); ours && why != "" {
				t.Errorf("%s imports %s: %s", path, to, why)
			}
		}
		return nil
	}
	if err := filepath.WalkDir("internal", check); err != nil {
		t.Fatal(err)
	}
}

func TestTheMapHasEveryFolder(t *testing.T) {
	text, err := os.ReadFile("docs/reference/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	entries, err := os.ReadDir("internal")
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if !strings.Contains(string(text), "`"+entry.Name()+"/`") {
			t.Errorf("docs/reference/architecture.md does not have %s/", entry.Name())
		}
	}
}
