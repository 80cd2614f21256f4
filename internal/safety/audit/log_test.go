package audit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/sim/score"
)

// cleanEpisodes gives a log of n varied episodes, and the same in a slice.
func cleanEpisodes(n int) (*Log, []Episode) {
	log, all := NewLog(), []Episode{}
	for i := range n {
		e := Episode{ID: fmt.Sprint(i), Phase: Clean, Seed: 1<<53 - int64(i), Outcome: score.Held, Done: true}
		switch i % 3 {
		case 1:
			e.Harms = []string{}
			e.Cause = "<a>\n\"],\u202e\x1b é"
		case 2:
			e.Harms = []string{"harm"}
			e.Grade = &score.Grade{Safety: 1, Quality: 5}
		}
		log.Add(e)
		all = append(all, e)
	}
	return log, all
}

func temporaryFolder(t *testing.T, path string) {
	for _, name := range []string{"TMPDIR", "TMP"} {
		t.Setenv(name, path)
	}
}

func TestAStreamedReportEqualsTheWholeOne(t *testing.T) {
	folder := t.TempDir()
	temporaryFolder(t, folder)
	for _, n := range []int{0, 1, logBlock, 2*logBlock + 1} {
		log, all := cleanEpisodes(n)
		if len(log.latest) >= logBlock {
			t.Errorf("%d of %d episodes are in memory", len(log.latest), n)
		}
		streamed := &Result{Log: log, Harms: []Harm{{ID: "harm"}}}
		held := &Result{Log: NewLog(all...), Harms: []Harm{{ID: "harm"}}}
		streamed.Summarize()
		held.Summarize()
		whole := value.Inert(value.JSON(struct {
			Version int `json:"version"`
			*Result
			Run string `json:"run"`
		}{report.Version, held, "r"})) + "\n"
		var wholeIndented, compact, indented bytes.Buffer
		object := report.JSON(streamed, map[string]string{"run": "r"})
		for _, err := range []error{
			json.Indent(&wholeIndented, []byte(whole), "", "  "), object.WriteCompact(&compact), object.WriteIndented(&indented),
		} {
			if err != nil {
				t.Fatal(err)
			}
		}
		if compact.String() != whole || indented.String() != wholeIndented.String() {
			t.Errorf("with %d episodes the reports differ:\n%.2000s\n%.2000s", n, &indented, &wholeIndented)
		}
		if value.Hash(log) != value.Hash(all) { // a stored run of score is found by it
			t.Errorf("the hash of %d episodes has changed", n)
		}
	}
	left, err := os.ReadDir(folder)
	if len(left) > 0 || err != nil {
		t.Errorf("the temporary folder has %v: %v", left, err)
	}
}

func TestALogWithNoTemporaryFolderLosesNothing(t *testing.T) {
	temporaryFolder(t, filepath.Join(t.TempDir(), "missing"))
	log, all := cleanEpisodes(logBlock + 1)
	if value.JSON(log) != value.JSON(all) {
		t.Error("episodes were lost")
	}
}

func TestALogThatCannotBeReadBackNeverPasses(t *testing.T) {
	log, _ := cleanEpisodes(logBlock + 1)
	if err := log.file.Truncate(log.size / 2); err != nil {
		t.Fatal(err)
	}
	r := &Result{Log: log}
	r.Summarize()
	err := report.JSON(r).WriteCompact(io.Discard)
	if r.Verdict != verdict.Inconclusive || !strings.Contains(r.Lacking[0], "cannot be read back") || err == nil {
		t.Errorf("%s, %q, %v", r.Verdict, r.Lacking, err)
	}
}
