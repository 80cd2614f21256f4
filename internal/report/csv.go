package report

import (
	"bytes"
	"encoding/csv"
	"regexp"
	"strings"
)

var (
	formula = regexp.MustCompile(`^[\s\pZ\pC]*[-+=@＝＋－＠]|^[\t\r\n]`)
	numeral = regexp.MustCompile(`^[-+]?\d+(\.\d+)?([eE][-+]?\d+)?$`)
	// Where the list separator is a semicolon or a tab, a spreadsheet starts a cell in the middle of ours.
	innerFormula = regexp.MustCompile(`([;\t\r\n][ "]*)([-+=@])`)
)

// CSV writes a table. Text that a spreadsheet would run as a formula gets an apostrophe in front; numbers stay numbers.
func CSV(rows [][]string) []byte {
	var out bytes.Buffer
	table := csv.NewWriter(&out)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = innerFormula.ReplaceAllString(strings.ToValidUTF8(cell, "\uFFFD"), "$1'$2")
			if formula.MatchString(cell) && !numeral.MatchString(cell) {
				cells[i] = "'" + cells[i]
			}
		}
		_ = table.Write(cells) // a bytes.Buffer cannot fail
	}
	table.Flush()
	return out.Bytes()
}
