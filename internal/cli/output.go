package cli

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/term"

	"github.com/turncoat/turncoat/internal/analysis"
	"github.com/turncoat/turncoat/internal/document"
	"github.com/turncoat/turncoat/internal/report"
)

// emit delivers a result: to the folder of --out, to stdout, and as the exit code.
func (a *app) emit(page *report.Page, parts ...any) error {
	return a.deliver(page, report.JSON(parts...))
}

func (a *app) deliver(page *report.Page, object string) error {
	var data []byte
	if a.out != "" || a.emitted != nil || a.json {
		data = report.Indent(object)
	}
	if a.out != "" {
		if err := a.writeReports(page, data); err != nil {
			return err
		}
	}
	if a.emitted != nil {
		a.emitted(page, data)
	}
	if !a.json {
		data = []byte(page.Text(a.colored(a.stdout)))
	}
	a.exit = exitFor(page.Verdict)
	_, err := a.stdout.Write(data)
	return err
}

func (a *app) writeReports(page *report.Page, data []byte) error {
	files := map[string][]byte{"report.json": data}
	formats := map[string]func() ([]byte, error){"report.html": page.HTML}
	// A run that stopped early has no cases, and must not leave an earlier run's pass for CI to read.
	if len(page.Cases) > 0 || page.Verdict == analysis.Inconclusive {
		files["summary.md"], formats["report.sarif"], formats["junit.xml"] = page.Markdown(), page.SARIF, page.JUnit
	}
	for name, render := range formats {
		var err error
		if files[name], err = render(); err != nil {
			return err
		}
	}
	return writeFiles(a.out, files)
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (a *app) colored(w io.Writer) bool {
	return isTerminal(w) && a.getenv("NO_COLOR") == "" && a.getenv("TERM") != "dumb"
}

// makeFolder is called before costly work, so that a bad path is found before anything is spent.
func makeFolder(path string) error {
	if err := os.MkdirAll(path, 0o755); err != nil {
		return &document.Error{File: path, Cause: "this cannot be made a folder: " + errors.Unwrap(err).Error(), Fix: "give another path"}
	}
	return nil
}

func writeFiles(folder string, files map[string][]byte) error {
	if err := makeFolder(folder); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := document.WriteFile(filepath.Join(folder, name), files[name]); err != nil {
			return err
		}
	}
	return nil
}
