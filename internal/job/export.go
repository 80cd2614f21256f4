package job

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/base/outdir"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/report/export"
	"github.com/turncoat/turncoat/internal/report/graph"
	"github.com/turncoat/turncoat/internal/run/store"
	"github.com/turncoat/turncoat/internal/sim/engine"
)

// ExportResult is the JSON of `export`.
type ExportResult struct {
	Format   string `json:"format"`
	File     string `json:"file,omitempty"`
	Run      string `json:"run,omitempty"`
	Episodes int    `json:"episodes,omitempty"`
	Records  int    `json:"records,omitempty"` // of a game or a forecast
	Text     string `json:"text,omitempty"`    // of a flowchart
}

// Export writes a run's episodes or records, or a team's flowchart.
func Export(flags *pflag.FlagSet) *Job {
	var format string
	flags.StringVar(&format, "format", "", "csv, jsonl or inspect for a run; mermaid for a team")
	run := func(ctx context.Context, env *Env, args []string) (*Result, error) {
		write := episodeWriter(format)
		switch {
		case format == "mermaid":
			return env.exportTeam(args[0])
		case write == nil:
			return nil, badInput(fmt.Sprintf("unknown format %q", format), "use csv, jsonl or inspect for a run, or mermaid for a team")
		case isTeamFile(args[0]):
			return nil, badFile(args[0], "this is a team, which has no episodes", "use --format mermaid, or give an id from `turncoat runs`")
		case env.JSON && env.Out == "":
			return nil, badInput("--json and the episodes cannot share stdout", "add --out FOLDER, or leave out --json")
		}
		return withStore(ctx, store.OpenExisting, env.Store, func(db *store.Store) (*Result, error) {
			return env.exportRun(ctx, db, args[0], format, write)
		})
	}
	return &Job{Args: arguments("RUN or TEAM"), run: run, keepsReports: true}
}

// episodeWriter is nil for a format that is not one for episodes.
func episodeWriter(format string) func(io.Writer, export.Run) error {
	switch format {
	case "csv":
		return export.CSV
	case "jsonl":
		return export.JSONL
	case "inspect":
		return export.Inspect
	}
	return nil
}

func (env *Env) exportTeam(path string) (*Result, error) {
	system, err := engine.Load(path)
	if err != nil {
		return nil, err
	}
	drawing := graph.Drawing{Team: system.Team, Effects: system.Scenario.Effects()}
	result := ExportResult{Format: "mermaid", Text: drawing.Mermaid()}
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, result.Text)
		return err
	}
	if env.Out != "" {
		result.File = filepath.Join(env.Out, "team.mmd")
	}
	return env.deliverExport(result, write, "the flowchart of "+system.Name(), "turncoat check "+report.Quote(path))
}

func (env *Env) exportRun(
	ctx context.Context, db *store.Store, id, format string, write func(io.Writer, export.Run) error,
) (*Result, error) {
	summary, err := db.Find(ctx, id)
	if err != nil {
		return nil, err
	}
	if summary.Episodes == 0 {
		return env.exportRecords(ctx, db, summary, format)
	}
	result := ExportResult{Format: format, Run: summary.ID, Episodes: summary.Episodes}
	next := "turncoat view --store " + report.Quote(store.Redact(env.Store))
	result.File = filepath.Join(env.Out, "episodes."+format)
	if format == "inspect" {
		result.File = filepath.Join(env.Out, export.InspectName(summary))
		next = "inspect view --log-dir " + report.Quote(env.Out)
	}
	run := export.Run{Summary: summary, Each: func(yield func(store.Episode) error) error {
		left := summary.Episodes
		return db.Each(ctx, summary.ID, func(e store.Episode) error {
			left--
			if left < 0 { // the run is still going, and has gained this one since
				return nil
			}
			return yield(e)
		})
	}}
	return env.deliverExport(result, func(w io.Writer) error { return write(w, run) }, "the episodes of the run "+summary.ID, next)
}

// exportRecords writes what a game or a forecast has in place of episodes.
func (env *Env) exportRecords(ctx context.Context, db *store.Store, run store.Summary, format string) (*Result, error) {
	found, err := records(ctx, db, run)
	switch {
	case err != nil:
		return nil, err
	case found == nil:
		return nil, badInput(fmt.Sprintf("the run %s (%s) has no episodes", run.ID, run.Command), "repeat its command to go on with it")
	case format == "inspect":
		return nil, badInput(fmt.Sprintf("the run %s (%s) has no episodes for Inspect to show", run.ID, run.Command), "use csv or jsonl")
	}
	encode := found.Lines
	if format == "csv" {
		encode = found.CSV
	}
	write := func(w io.Writer) error {
		_, err := w.Write(encode())
		return err
	}
	result := ExportResult{Format: format, Run: run.ID, Records: len(found.Rows), File: filepath.Join(env.Out, "records."+format)}
	return env.deliverExport(result, write, "the records of the run "+run.ID, "turncoat view "+run.ID+env.storeFlag())
}

func (env *Env) deliverExport(result ExportResult, write func(io.Writer) error, what, next string) (*Result, error) {
	if env.Out == "" && !env.JSON {
		return nil, buffered(env.Stdout, write)
	}
	page := &report.Page{Title: "turncoat export", Summary: "Wrote " + what + " to " + result.File + ".", Next: next}
	if env.Out != "" {
		err := env.writeExport(result, write, page)
		if err != nil {
			return nil, err
		}
	}
	return newResult(page, result), nil
}

// writeExport adds an export to --out, and removes nothing. The report of the run itself is worth more than the export's.
func (env *Env) writeExport(result ExportResult, write func(io.Writer) error, page *report.Page) error {
	name := filepath.Base(result.File)
	err := env.folder.Check(name)
	if err != nil {
		return err
	}
	env.folder.AddStream(outdir.Export, name, write)
	hasReport := slices.ContainsFunc(reportFiles(), func(name string) bool { return exists(filepath.Join(env.Out, name)) })
	if !hasReport {
		files, err := newResult(page, result).files(false)
		if err != nil {
			return err
		}
		env.addReports(files)
	}
	moves, err := env.folder.Extend()
	env.logMoves(moves)
	return err
}

func buffered(w io.Writer, write func(io.Writer) error) error {
	buffer := bufio.NewWriterSize(w, 1<<16)
	if err := write(buffer); err != nil {
		return err
	}
	return buffer.Flush()
}
