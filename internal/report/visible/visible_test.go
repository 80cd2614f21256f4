package visible

import "testing"

func TestOnlyUnsafeCharactersAreSpelledOut(t *testing.T) {
	if got := Text("é'\x1b\u202e\n\t", '\t'); got != `é'\x1b\u202e\n`+"\t" {
		t.Errorf("got %q", got)
	}
}
