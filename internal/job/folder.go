package job

import (
	"cmp"
	"io"
	"maps"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/apps/draft"
	"github.com/turncoat/turncoat/internal/base/outdir"
	"github.com/turncoat/turncoat/internal/base/verdict"
)

// reportFiles are written by every command, and gateFiles by those that judge cases.
func reportFiles() []string { return []string{"report.html", "report.json"} }
func gateFiles() []string   { return []string{"junit.xml", "report.sarif", "summary.md"} }

// named gives a job's files, where they depend on nothing.
func named(patterns ...string) func(*Env) []string {
	return func(*Env) []string { return patterns }
}

// writesReports reports whether the job's reports are to replace those in --out.
func (j *Job) writesReports(env *Env) bool { return env.Out != "" && !j.keepsReports && !env.dryRun }

// withdrawReports opens --out and deletes the older reports, so that however the job ends no older pass is left.
func (j *Job) withdrawReports(env *Env) error {
	env.Out = cmp.Or(env.Out, j.defaultOut)
	if env.Out == "" {
		return nil
	}
	env.folder = outdir.Open(env.Out)
	env.folder.Spare(inputs(env.Words)...)
	if !j.writesReports(env) {
		return nil
	}
	return env.folder.Withdraw()
}

// claimFiles refuses a job that could write over a file that is not Turncoat's to replace.
func (j *Job) claimFiles(env *Env) error {
	if j.drafts {
		if err := env.folder.CheckInputs(draft.TeamFile, draft.ScenarioFile); err != nil {
			return err
		}
	}
	for _, name := range j.spares {
		env.folder.Spare(filepath.Join(env.Out, name))
	}
	claims := reportFiles()
	if j.gate {
		claims = append(claims, gateFiles()...)
	}
	if j.files != nil {
		claims = append(claims, j.files(env)...)
	}
	return env.folder.Claim(claims...)
}

// commit writes the reports to --out, with the files that the job has added.
func (j *Job) commit(env *Env, result *Result) error {
	// CI should see any run that stopped early, but only a gate has claimed the names for that.
	stopped := result.Page.Verdict == verdict.Inconclusive && env.folder.Check(gateFiles()...) == nil
	files, err := result.files(j.gate || stopped)
	if err != nil {
		return err
	}
	env.addReports(files)
	moves, err := env.folder.Commit()
	env.logMoves(moves)
	return err
}

// reports has, by a file's name, what writes it.
type reports map[string]func(io.Writer) error

// files gives a result's reports, with or without those for CI systems.
func (r *Result) files(gate bool) (reports, error) {
	html, err := r.Page.HTML()
	files := reports{"report.html": outdir.Writing(html), "report.json": r.WriteJSON}
	if err != nil || !gate {
		return files, err
	}
	junit, errJUnit := r.Page.JUnit()
	sarif, errSARIF := r.Page.SARIF()
	files["summary.md"] = outdir.Writing(r.Page.Markdown())
	files["junit.xml"] = outdir.Writing(junit)
	files["report.sarif"] = outdir.Writing(sarif)
	return files, cmp.Or(errJUnit, errSARIF)
}

func (env *Env) addReports(files reports) {
	for name, write := range files {
		env.folder.AddStream(outdir.Report, name, write)
	}
}

// Refuse is for a job whose flags or arguments were not understood. It leaves --out as any other failure does.
func (j *Job) Refuse(env *Env, cause error) {
	// Parsing stopped at the first bad flag, so these two are looked for again.
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	flags.StringVar(&env.Out, "out", env.Out, "")
	flags.BoolVar(&env.dryRun, "dry-run", false, "")
	flags.BoolP("help", "h", false, "")
	_ = flags.Parse(env.Words) // the cause is the error to report
	if err := j.withdrawReports(env); err != nil {
		env.warn(err.Error())
	}
	j.reportFailure(env, cause)
}

// reportFailure tells whoever reads --out that the job failed. It makes no folder, leaves earlier results where they
// are, and passes over each name that an input or a file of the user's has.
func (j *Job) reportFailure(env *Env, cause error) {
	if !j.writesReports(env) || !isFolder(env.Out) {
		return
	}
	files, err := Failure(cause).files(true)
	if err == nil {
		maps.DeleteFunc(files, func(name string, _ func(io.Writer) error) bool { return env.folder.Check(name) != nil })
		env.folder.Discard()
		env.addReports(files)
		_, err = env.folder.Extend()
	}
	if err != nil {
		env.warn("the failure could not be recorded in " + env.Out + ": " + err.Error())
	}
}

// addFiles holds files for --out, if there is one. They are written together with the reports.
func (env *Env) addFiles(kind outdir.Kind, files map[string][]byte) {
	if env.Out == "" {
		return
	}
	for name, data := range files {
		env.folder.Add(kind, name, data)
	}
}

func (env *Env) logMoves(moves []outdir.Move) {
	for _, move := range moves {
		env.logf("the earlier %s is kept as %s", move.From, move.To)
	}
}

// makeFolder makes --out before costly work, so that a bad path is found before anything is spent.
func (env *Env) makeFolder() error {
	if env.Out == "" {
		return nil
	}
	return outdir.Make(env.Out)
}
