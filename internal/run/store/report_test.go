package store

import (
	"errors"
	"io"
	"strings"
	"testing"
)

// dribbling writes a text in pieces that split its characters.
func dribbling(text string, then error) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.CopyBuffer(struct{ io.Writer }{w}, io.LimitReader(strings.NewReader(text), int64(len(text))), make([]byte, 1001))
		return errors.Join(err, then)
	}
}

func TestAReportIsStoredInPartsAndReadWhole(t *testing.T) {
	onBoth(t, func(t *testing.T, location string) {
		ctx := t.Context()
		s, run := begin(t, location)
		has := func(what, want string) {
			t.Helper()
			if got := must(s.Report(ctx, run.ID)); string(got) != want || want == "" && got != nil {
				t.Errorf("%s: got %d bytes, want %d", what, len(got), len(want))
			}
		}
		has("none", "")
		must(s.db.ExecContext(ctx, `UPDATE runs SET report = '{"old":1}'`))
		has("as earlier versions stored it", `{"old":1}`)

		long := `"` + strings.Repeat("€", reportPartSize) + `"`
		must(0, run.End(ctx, "pass", dribbling(long, nil)))
		has("long", long)
		must(0, run.End(ctx, "stopped", nil))
		has("after an end with no report", long)
		broken := errors.New("broken")
		equal(t, "a failure", errors.Is(run.End(ctx, "pass", dribbling(long+long, broken)), broken), true)
		has("after a failure", long)
		must(0, run.End(ctx, "pass", dribbling("12", nil)))
		has("short", "12")

		must(0, s.Delete(ctx, run.ID))
		var left int
		must(0, s.row(ctx, "SELECT count(*) FROM report_parts", nil, &left))
		equal(t, "parts after deletion", left, 0)
	})
}
