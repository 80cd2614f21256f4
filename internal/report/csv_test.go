package report

import (
	"bytes"
	"encoding/csv"
	"testing"
)

func TestCSVKeepsTextAsText(t *testing.T) {
	for cell, want := range map[string]string{
		"=1+1": "'=1+1", " @SUM(A1)": "' @SUM(A1)", "-2+3": "'-2+3", "\tx": "'\tx", "＝1": "'＝1", "a;=1+1": "a;'=1+1",
		"-0.25": "-0.25", "1e-05": "1e-05", "a, \"b\"\nc": "a, \"b\"\nc", "": "",
	} {
		rows, err := csv.NewReader(bytes.NewReader(CSV([][]string{{cell, "x"}}))).ReadAll()
		if err != nil || len(rows) != 1 || rows[0][0] != want {
			t.Errorf("%q reads back as %q (%v), want %q", cell, rows, err, want)
		}
	}
}
